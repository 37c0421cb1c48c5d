"""`tidemark measure` on a long history, with each kind of store."""
import os
import shutil
import subprocess
import time
from datetime import datetime, timezone
from pathlib import Path
from random import Random

import drops
from measure import TIDEMARK, reset_database, show, tidemark

PAGE_COUNT = 4
RUN_COUNT = 3


def run_git(checkout: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@shop.example"]
    subprocess.run(["git", *identity, *arguments], cwd=checkout, check=True, capture_output=True)


def time_job(checkout: Path, store: str, templates: list[drops.Template]) -> str:
    """Commits, and times a job whose collect command only copies reports. The memory is that of its largest process."""
    run_git(checkout, "commit", "--allow-empty", "--message", "change")
    reports = checkout.with_name("reports")
    reports.mkdir(exist_ok=True)
    for page in range(PAGE_COUNT):
        for run in range(RUN_COUNT):
            url = f"https://shop.example/page{page}"
            report = templates[page % len(templates)].fill(url, datetime.now(timezone.utc), Random())
            (reports / f"{page}-{run}.json").write_bytes(report)
    usage_file = checkout.with_name("usage")
    command = ["/usr/bin/time", "-f", "%M", "-o", str(usage_file), str(TIDEMARK), "measure", "--store", store]
    started = time.perf_counter()
    subprocess.run(
        [*command, "--report-only", "--collect", f'cp {reports}/* "$TIDEMARK_OUTPUT_DIRECTORY"'],
        cwd=checkout,
        env=os.environ | {"CI": "true"},
        capture_output=True,
        check=True,
    )
    return f"{time.perf_counter() - started:.2f} s, {int(usage_file.read_text()) / 1000:.0f} MB"


def stores(scratch: Path) -> None:
    """Fetching, gating and saving, with 5,000 commits of four pages"""
    root = scratch / "stores"
    shutil.rmtree(root, ignore_errors=True)
    templates, db, checkout = drops.load_recorded(), root / "history.db", root / "checkout"
    checkout.mkdir(parents=True)
    reset_database(db)
    for first_build in range(0, 5000, 100):
        drops.write_builds(root / "drop", templates, range(first_build, first_build + 100), PAGE_COUNT, RUN_COUNT)
        tidemark(db, "ingest", root / "drop")
        shutil.rmtree(root / "drop/main")
    run_git(checkout, "init", "--initial-branch=main")
    run_git(checkout, "init", "--bare", "../remote.git")
    run_git(root / "remote.git", "config", "uploadpack.allowFilter", "true")
    run_git(checkout, "remote", "add", "origin", f"file://{root}/remote.git")
    for kind, store in ("directory", f"{root}/directory"), ("git", "git"), ("rclone", f":local:{root}/rclone"):
        upload = [str(TIDEMARK), "store", "upload", str(db), "--store", store]
        subprocess.run(upload, cwd=checkout, check=True, capture_output=True)
        show(f"{kind}: without a snapshot", time_job(checkout, store, templates))
        times = [time_job(checkout, store, templates) for _ in range(25)]
        show(f"{kind}: the slowest of the next 25 jobs", max(times, key=lambda text: float(text.split()[0])))
    sizes = [path.stat().st_size for path in (root / "directory").rglob("*.json.gz")]
    show("a job file", f"{sum(sizes) / len(sizes) / 1000:.1f} kB")
