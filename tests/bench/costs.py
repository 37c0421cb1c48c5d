"""Paths whose cost should not grow with what is already stored, or with what others have dropped."""
import contextlib
import gzip
import itertools
import json
import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path

import drops
from drops import load_recorded, make_sha, write_builds
from measure import TIDEMARK, reset_database, measure_median, query_number, show, tidemark, run_daemon

SLIM = load_recorded(slim=True)
CUT = '{"lighthouseVersion": '
UNTIL_DIRECTORIES_ARE_OLD = 31  # Seconds. A gate scans while a directory that is not watched has changed so lately.
CHANCE = random.Random(1)


@contextlib.contextmanager
def create_workspace(scratch: Path) -> Iterator[tuple[Path, Path]]:
    """A drop directory and a database."""
    with tempfile.TemporaryDirectory(dir=scratch) as directory:
        Path(directory, "drop").mkdir()
        yield Path(directory, "drop"), Path(directory, "t.db")


def write_run(path: Path, url: str, hour: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(SLIM[0].fill(url, drops.START + timedelta(hours=hour), CHANCE))


def time_one_more_file(scratch: Path, pages: int, runs: int, branch: str) -> float:
    """Until its build is evaluated again."""
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, SLIM, range(6), pages, 3)
        write_builds(drop / branch / make_sha(6), SLIM, [6], pages, runs, flat=True)
        with run_daemon(drop, db) as daemon:
            daemon.catch_up()
            numbers = itertools.count()

            def add() -> float:
                number, started = next(numbers), time.perf_counter()
                hour = 6 + (pages * runs / 10 + number) / 3600
                write_run(
                    drop / branch / make_sha(6) / f"{number}.json", f"https://shop.example/page{number % pages}", hour
                )
                daemon.catch_up()
                return time.perf_counter() - started

            return measure_median(101, add)


def time_one_more_bad_file(scratch: Path, bad_files: int) -> float:
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, SLIM, range(bad_files), 1, 1)
        for build in range(bad_files):
            (drop / "main" / make_sha(build) / "cut.json").write_text(CUT)
        time.sleep(UNTIL_DIRECTORIES_ARE_OLD)
        with run_daemon(drop, db) as daemon:
            daemon.catch_up()

            def add() -> float:
                started = time.perf_counter()
                (drop / "main" / make_sha(bad_files - 1) / f"{started}.json").write_text(CUT)
                daemon.catch_up()
                return time.perf_counter() - started

            return measure_median(15, add)


def rerun(scratch: Path, builds: int) -> float:
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, SLIM, range(builds))
        old, again = iter(range(20, 200, 20)), db.with_name("again")
        with run_daemon(drop, db) as daemon:
            daemon.catch_up()
            time.sleep(UNTIL_DIRECTORIES_ARE_OLD)

            def add() -> float:
                build = next(old)
                write_builds(again, SLIM, [builds + build], flat=True)
                for file in again.iterdir():
                    file.rename(drop / "main" / make_sha(build) / file.name)
                return tidemark(db, "gate", make_sha(build))

            taken = measure_median(9, add)
            watches = sum(path.read_text().count("inotify wd") for path in daemon.proc("fdinfo").iterdir())
            show(f"watches with {builds:,} builds", str(watches))
            return taken


def time_gate_with_old_branches(scratch: Path, branches: int) -> float:
    with create_workspace(scratch) as (drop, db):
        for commit in range(3 * branches):
            directory = drop / (f"pr-{commit // 3}" if commit % 3 else "main") / make_sha(commit)
            write_run(directory / "a.json", "https://shop.example/", commit)
        time.sleep(UNTIL_DIRECTORIES_ARE_OLD)
        with run_daemon(drop, db) as daemon:
            daemon.catch_up()
            return measure_median(9, lambda: tidemark(db, "gate", make_sha(3 * branches - 1)))


def time_gate_with_archive_bomb(scratch: Path) -> None:
    bomb = drops.create_zip_bytes([gzip.compress(b"[" + b" " * 200_000_000 + b"]")] * 50)
    for branch in ("other", "main"):
        with create_workspace(scratch) as (drop, db):
            write_builds(drop, SLIM, range(10))
            with run_daemon(drop, db) as daemon:
                daemon.catch_up()
                (drop / branch / make_sha(99)).mkdir(parents=True)
                started = time.perf_counter()
                (drop / branch / make_sha(99) / "a.zip").write_bytes(bomb)
                taken = tidemark(db, "gate", make_sha(9))
                daemon.catch_up()
                refused = time.perf_counter() - started
                assert query_number(db, "SELECT count(*) FROM artifacts WHERE status = 'rejected'") == 1
                show(
                    f"gate beside a {len(bomb) // 1000} kB bomb on {branch}",
                    f"{taken:.2f} s; refused in {refused:.2f} s",
                )


def get_children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_gates_in_backlog(scratch: Path) -> None:
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, SLIM, range(4000))
        for commit in range(5000, 5050):
            write_run(drop / "cart" / make_sha(commit) / "a.json", "https://shop.example/page0", commit)
        for whose, project in [("their base", "default"), ("another project", "other")]:
            (drop / "main/build.json").write_text(json.dumps({"project": project}))
            before = get_children_cpu()
            tidemark(reset_database(db), "ingest", drop)
            alone, before = get_children_cpu() - before, get_children_cpu()
            with run_daemon(drop, reset_database(db)) as daemon:
                while not Path(f"{db}.sock").exists():
                    time.sleep(0.001)
                gates = [
                    subprocess.Popen(
                        [TIDEMARK, "gate", make_sha(commit), "--db", db],
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                    )
                    for commit in range(5000, 5050)
                ]
                for gate in gates:
                    gate.wait()
                answered = time.perf_counter() - daemon.started
                drained = daemon.catch_up()
            show(
                f"50 gates in a backlog of 80,000 files of {whose}",
                f"{get_children_cpu() - before:.1f} s of CPU against {alone:.1f};"
                f" answered in {answered:.1f} of {drained:.1f} s",
            )


def time_report_with_bad_files(scratch: Path) -> None:
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, SLIM, range(1000))
        times = []
        for _ in range(2):
            tidemark(db, "ingest", drop)
            times.append(measure_median(3, lambda: tidemark(db, "report", tempfile.mkdtemp(dir=db.parent))))
            for build in range(1000):
                (drop / "main" / make_sha(build) / "cut.json").write_text(CUT)
        show("report, then with 1,000 bad files", f"{times[0]:.2f} s, then {times[1]:.2f} s")


def time_runner_job(scratch: Path) -> None:
    with create_workspace(scratch) as (drop, db):
        write_builds(drop, load_recorded(), range(40), 40, 2)
        for request in range(1000):
            for page in range(40):
                url = f"https://pr-{request}.preview.example/page{page}"
                write_run(drop / f"pr-{request}" / make_sha(-request - 1) / f"{page}.json", url, 40 + request / 100)
        tidemark(db, "ingest", drop)
        copy, job = db.with_name("copy.db"), db.with_name("job")
        taken = tidemark(db, "export", "--baseline", copy)
        show("baseline.db of 40 pages after 1,000 previews", f"{copy.stat().st_size / 1e6:.2f} MB in {taken:.2f} s")
        write_builds(job, load_recorded(), [60], 40, 3, flat=True)

        def gate() -> float:
            return tidemark(Path(shutil.copy(copy, db.with_name("used.db"))), "gate", job)

        label = measure_median(5, lambda: tidemark(db, "label", job, "--sha", make_sha(60), "--branch", "cart"))
        show(
            "label; gate of 120 reports on that copy", f"{1000 * label:.0f} ms; {1000 * measure_median(9, gate):.0f} ms"
        )
        show(
            "compare of 40 pages",
            f"{1000 * measure_median(9, lambda: tidemark(db, 'compare', make_sha(10), make_sha(39))):.0f} ms",
        )


def format_ms(times: Iterable[float]) -> str:
    return ", ".join(f"{1000 * taken:.1f}" for taken in times) + " ms"


def costs(scratch: Path) -> None:
    """Costs that should stay flat"""
    os.chdir(scratch)  # Outside any checkout.
    sizes = (500, 5000, 20_000)
    shapes = {"5 runs a page": [(runs // 5, 5) for runs in sizes]}
    shapes |= {f"{pages} pages": [(pages, runs // pages) for runs in sizes] for pages in (40, 4)}
    for what, branch in itertools.product(shapes, ("main", "cart")):
        times = format_ms(time_one_more_file(scratch, *shape, branch) for shape in shapes[what])
        show(f"one more file in 500, 5,000, 20,000 runs, {what}, {branch}", times)
    show("one more bad file beside 100, 10,000", format_ms(time_one_more_bad_file(scratch, n) for n in (100, 10_000)))
    show(
        "a re-run of an old commit and its gate, at 500, 5,000 builds",
        format_ms(rerun(scratch, n) for n in (500, 5000)),
    )
    show("gate beside 100, 5,000 old branches", format_ms(time_gate_with_old_branches(scratch, n) for n in (100, 5000)))
    for part in (time_gate_with_archive_bomb, time_gates_in_backlog, time_report_with_bad_files, time_runner_job):
        part(scratch)
