#!/usr/bin/env python3
"""The benchmarks of docs/performance.md. usage: run.py [NAME]...

They need about 25 GB in $TMPDIR. With $TIDEMARK_BENCH_DIRECTORY set, the generated files stay there for the next run.
"""
import contextlib
import functools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import drops
from company import write_company
from costs import costs
from drops import load_recorded, make_sha, write_builds
from measure import (
    REPOSITORY,
    TIDEMARK,
    connect,
    reset_database,
    measure_median,
    query_number,
    time_call,
    show,
    tidemark,
    run_daemon,
)
from stores import stores

SHARED = REPOSITORY.parent / "shared"
LIMIT = REPOSITORY / "build/tests/bench_limit"
VIEWS = ["runs", "builds", "build_metrics", "checks", "windows", "window_samples", "regressions", "drift", "artifacts"]


def generate_once(scratch: Path, name: str, write: Callable[[Path], object]) -> Path:
    if not (scratch / name).exists():
        write(scratch / f"{name}.new")
        (scratch / f"{name}.new").rename(scratch / name)
        os.sync()
    return scratch / name


def generate_whole_reports(scratch: Path, builds: int = 100) -> Path:
    return generate_once(scratch, f"whole-{builds}", lambda drop: write_builds(drop, load_recorded(), range(builds)))


def generate_slim_reports(scratch: Path, builds: int, pages: int = 4, runs: int = 5, flat: bool = False) -> Path:
    return generate_once(
        scratch,
        f"slim-{builds}-{pages}-{runs}-{flat}",
        lambda drop: write_builds(drop, load_recorded(slim=True), range(builds), pages, runs, flat),
    )


def ingest_with_peak(drop: Path, db: Path, command: str = "ingest") -> tuple[float, float]:
    """Seconds, and megabytes of memory at the peak."""
    peak = db.with_name("peak")
    taken = time_call("time", "-f", "%M", "-o", peak, TIDEMARK, command, drop, "--db", db)
    return taken, int(peak.read_text()) * 1024 / 1e6


def compute_medians(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    """The two of a pair are taken one after the other, so that a slow minute hits both."""
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def compare_with_limit(what: str, drop: Path, db: Path) -> None:
    rounds = [(time_call(LIMIT, drop), tidemark(reset_database(db), "ingest", drop)) for _ in range(7)]
    limit, ours = compute_medians(rounds)
    runs = query_number(db, "SELECT count(*) FROM runs WHERE outcome != 'duplicate'")
    show(what, f"{ours:.3f} s, {ours / limit:.2f}x the limit, {db.stat().st_size / runs:.0f} B for each of {runs} runs")


def peers(scratch: Path) -> None:
    """Ingest beside Node and DuckDB, whichever are on the PATH"""
    if not SHARED.exists():
        return show("skipped", "the peers are in ../shared/tools")
    drop = generate_once(scratch, "peers", functools.partial(time_call, sys.executable, SHARED / "tools/make_drop.py"))
    subprocess.run([sys.executable, SHARED / "tools/ingest_bench.py", TIDEMARK, drop, "--rounds", "9"], check=True)


def formats(scratch: Path) -> None:
    """Ingest beside reading, unpacking and indexing the same bytes"""
    db, source = scratch / "formats.db", generate_whole_reports(scratch, 50)
    compare_with_limit("2,000 Lighthouse reports", generate_whole_reports(scratch), db)
    for kind in [*drops.CONVERSIONS, "zip"]:
        compare_with_limit(
            f"1,000 as {kind}", generate_once(scratch, kind, functools.partial(drops.convert, source, kind=kind)), db
        )
    others = sorted(SHARED.glob("corpus/lighthouse/v*-default.json"))
    if others:
        templates = [drops.Template(json.loads(path.read_bytes())) for path in others]
        drop = generate_once(scratch, "versions", lambda drop: write_builds(drop, templates, range(50), len(templates)))
        compare_with_limit(f"{len(others)} public reports, Lighthouse 3 to 13", drop, db)
        results = sorted(SHARED.glob("corpus/webpagetest/*.json"))
        drop = generate_once(scratch, "webpagetest", functools.partial(drops.write_webpagetest_copies, results=results))
        compare_with_limit("public WebPageTest results", drop, db)


def measure_arrival_delays(drop: Path, db: Path, builds: range, while_true: Callable[[], bool]) -> str:
    """From the closing of a build's last file until its check is in the views."""
    delays, templates = [], load_recorded()
    with contextlib.closing(connect(db)) as reader:
        for build in builds:
            write_builds(drop, templates, [build], pages=1)
            closed = time.perf_counter()
            query = (
                "SELECT 1 FROM checks JOIN build_metrics m USING (build, metric) WHERE checks.sha = ? AND m.runs = 5"
            )
            while not reader.execute(query, [make_sha(build)]).fetchall():
                time.sleep(0.0005)
            delays.append(1000 * (time.perf_counter() - closed))
            time.sleep(random.uniform(0, 0.05))
            if not while_true():
                break
    slowest = statistics.quantiles(delays, n=100, method="inclusive")[98]
    return f"median {statistics.median(delays):.1f} ms, 99th percentile {slowest:.0f} ms, of {len(delays)} builds"


def daemon(scratch: Path) -> None:
    """The daemon: backlog, delay and memory"""
    db, backlog = scratch / "daemon.db", generate_whole_reports(scratch)

    def through_watch() -> float:
        with run_daemon(backlog, reset_database(db)) as running:
            return running.catch_up()

    ingest, watch = compute_medians(
        [(tidemark(reset_database(db), "ingest", backlog), through_watch()) for _ in range(7)]
    )
    show("2,000 reports through watch", f"{watch:.3f} s, {watch / ingest:.2f}x ingest")
    with run_daemon(backlog, reset_database(db)) as running:
        running.catch_up()
        time.sleep(3)
        show("memory", f"{running.megabytes('VmHWM'):.0f} MB at the peak, {running.megabytes('VmRSS'):.0f} MB idle")

    live, large = Path(tempfile.mkdtemp(dir=scratch)), generate_slim_reports(scratch, 10_000)
    with run_daemon(live, reset_database(db)) as running:
        running.catch_up()
        show("delay when idle", measure_arrival_delays(live, db, range(20_000, 20_200), lambda: True))
        large.rename(live / "2020-01-01")
        (live / "2020-01-01/build.json").write_text('{"project": "backlog", "branch": "main"}')
        try:
            show(
                "delay while 200,000 files drain",
                measure_arrival_delays(
                    live, db, range(20_200, 20_400), lambda: query_number(db, "SELECT max(id) FROM _run") < 200_000
                ),
            )
        finally:
            (live / "2020-01-01/build.json").unlink()
            (live / "2020-01-01").rename(large)
    shutil.rmtree(live)


def restart(scratch: Path) -> None:
    """The daemon with 200,000 old files"""
    db, drop = reset_database(scratch / "restart.db"), generate_slim_reports(scratch, 10_000)
    tidemark(db, "ingest", drop)
    find = measure_median(3, lambda: time_call("find", drop, "-type", "f", "-size", "-1"))
    with run_daemon(drop, db) as running:
        ready = running.catch_up()
        read = running.figure("io", "rchar") / 1e6
        show("restart", f"{ready:.2f} s, {ready / find:.1f}x find; {read:.0f} MB read, database included")
        before = running.cpu_seconds()
        time.sleep(60)
        show(
            "idle for a minute",
            f"{(running.cpu_seconds() - before) / 0.6:.2f}% of a core, {running.megabytes('VmRSS'):.0f} MB",
        )


def measure_common_costs(drop: Path, db: Path, builds: int) -> dict[str, float]:
    recent, templates, page = make_sha(builds - 3), load_recorded(slim=True), "page = 'https://shop.example/page1'"
    new_builds = iter(range(builds, builds + 18))

    def new_build() -> float:
        write_builds(drop, templates, [build := next(new_builds)])
        return tidemark(db, "gate", make_sha(build))

    def exclude() -> float:
        return (tidemark(db, "exclude", recent, "--reason", "bench") + tidemark(db, "exclude", recent, "--undo")) / 2

    costs = {
        "status": measure_median(9, lambda: tidemark(db, "status")),
        "exclude": measure_median(9, exclude),
        "changes": measure_median(9, lambda: tidemark(db, "changes")),
        "export --baseline": measure_median(5, lambda: tidemark(db, "export", "--baseline", db.with_name("baseline"))),
        "gate, no daemon": measure_median(5, lambda: tidemark(db, "gate", recent)),
    }
    for view in ["runs", "builds", "build_metrics", "checks", "window_samples"]:
        query = f"SELECT * FROM {view} WHERE sha = '{recent}'"
        costs[f"{view} by commit"] = measure_median(9, lambda: time_call("sqlite3", "-readonly", db, query))
    for view in ["runs", "build_metrics", "checks", "windows", "window_samples", "regressions", "drift"]:
        query = f"SELECT * FROM {view} WHERE {page} LIMIT 100"
        costs[f"{view} by page, 100 rows"] = measure_median(9, lambda: time_call("sqlite3", "-readonly", db, query))
    costs["a new build and its gate, no daemon"] = measure_median(9, new_build)
    with run_daemon(drop, db) as running:
        running.catch_up()
        costs["gate"] = measure_median(9, lambda: tidemark(db, "gate", recent))
        costs["a new build and its gate"] = measure_median(9, new_build)
    for build in range(builds, builds + 18):
        shutil.rmtree(drop / "main" / make_sha(build))
    return costs


def scale(scratch: Path) -> None:
    """From 10,000 runs to 1,000,000"""
    costs = []
    for builds in (500, 5000, 50_000):
        db, drop = reset_database(scratch / "scale.db"), generate_slim_reports(scratch, builds)
        measure_median(
            2, functools.partial(time_call, LIMIT, drop)
        )  # Into the page cache, which keeps what is read twice.
        taken, megabytes = ingest_with_peak(drop, db)
        show(
            f"first ingest of {20 * builds:,}",
            f"{taken:.2f} s, {taken / builds * 5e4:.1f} µs and {db.stat().st_size / builds / 20:.0f} B"
            f" a run, {megabytes:.0f} MB",
        )
        if builds != 5000:
            costs.append(measure_common_costs(drop, db, builds))
    for what, small in costs[0].items():
        show(what, f"{1000 * small:.1f} ms, then {1000 * costs[1][what]:.1f} ms: {costs[1][what] / small:.1f}x")
    empty = Path(tempfile.mkdtemp(dir=scratch))
    for setting in ("gate.window=20", "profiles=any"):
        show(f"changing {setting}", f"{tidemark(db, 'ingest', empty, '--set', setting):.1f} s")
    empty.rmdir()
    reset_database(db)


def shapes(scratch: Path) -> None:
    """Every command and whole view on other shapes of history, in seconds"""
    db = scratch / "shapes.db"
    for what, drop in {
        "1 page, 50,000 builds": generate_slim_reports(scratch, 50_000, 1, 1),
        "2,000 pages, 20 builds": generate_slim_reports(scratch, 20, 2000, 1),
        "100,000 files in one directory": generate_slim_reports(scratch, 5000, flat=True),
        "40 pages, 1,000 builds": generate_slim_reports(scratch, 1000, 40, 1),
    }.items():
        time_call(LIMIT, drop)
        times = {"ingest": tidemark(reset_database(db), "ingest", drop), "again": tidemark(db, "ingest", drop)}
        with contextlib.closing(connect(db)) as reader:
            (last,) = reader.execute("SELECT build FROM builds ORDER BY time DESC").fetchone()
        shutil.rmtree(scratch / "site", ignore_errors=True)
        for arguments in (
            ["gate", last],
            ["status"],
            ["changes", "--since", "2020-01-01"],
            ["replay"],
            ["report", scratch / "site"],
            ["accept", last, "--reason", "bench"],
            ["exclude", last, "--reason", "bench"],
            ["export", scratch / "copy"],
            ["prune"],
        ):
            times[str(arguments[0])] = tidemark(db, *arguments)
        times |= {view: time_call("sqlite3", "-readonly", db, f"SELECT * FROM {view}") for view in VIEWS}
        print(f"  {what}\n    " + ", ".join(f"{name} {taken:.2f}" for name, taken in times.items()), flush=True)


def site(scratch: Path) -> None:
    """The site of 3 projects with 40 pages each, and a commit a day for two years"""
    db, drop, directory = (
        reset_database(scratch / "site.db"),
        generate_once(scratch, "company", write_company),
        scratch / "site",
    )
    tidemark(db, "ingest", drop)

    def afresh() -> float:
        shutil.rmtree(directory, ignore_errors=True)
        return tidemark(db, "report", directory)

    taken = measure_median(3, afresh)
    sizes = [path.stat().st_size for path in directory.rglob("*.html")]
    show("report", f"{taken:.2f} s for {len(sizes)} pages of {sum(sizes) / 1e6:.0f} MB")
    show("report again", f"{tidemark(db, 'report', directory):.2f} s")
    with tempfile.TemporaryDirectory(dir=scratch) as new, run_daemon(
        Path(new), db, f"report.dir={directory}"
    ) as running:
        for step, branch in enumerate(["", "cart", "main"]):
            before, written = running.cpu_seconds(), (directory / "index.html").stat().st_mtime_ns
            if branch:
                again = Path(shutil.copytree(drop / "main" / make_sha(729), scratch / "again")) / "reports.jsonl"
                again.write_text(again.read_text().replace("+00:00", f"-00:0{step}"))
                Path(new, branch).mkdir()
                again.parent.rename(Path(new, branch, make_sha(-step)))
            while (directory / "index.html").stat().st_mtime_ns == written:
                time.sleep(0.01)
            pages = sum(path.stat().st_mtime_ns > written for path in directory.rglob("*.html"))
            what = f"after a build on {branch}" if branch else "at its start"
            show(f"the daemon {what}", f"{running.cpu_seconds() - before:.2f} s of CPU, {pages} pages written")


def moving(scratch: Path) -> None:
    """From a Lighthouse CI server, and from format 1"""
    for builds in (100, 1000):
        server = generate_once(
            scratch, f"lhci-{builds}.db", functools.partial(drops.write_lhci_database, builds=builds)
        )
        taken, megabytes = ingest_with_peak(server, reset_database(scratch / "moving.db"), "import")
        show(f"import of {server.stat().st_size / 1e9:.1f} GB", f"{taken:.1f} s, {megabytes:.0f} MB")
    if "TIDEMARK_0_1" not in os.environ:
        return show("skipped", "the upgrade needs $TIDEMARK_0_1, the path of that version's program")
    for builds in (5000, 50_000):
        db, drop = reset_database(scratch / "moving.db"), generate_slim_reports(scratch, builds)
        time_call(os.environ["TIDEMARK_0_1"], "ingest", drop, "--db", db)
        with tempfile.TemporaryDirectory() as empty:
            taken, megabytes = ingest_with_peak(Path(empty), db)
        show(f"upgrade of {20 * builds:,} runs", f"{taken:.1f} s, {megabytes:.0f} MB")


def growth(scratch: Path) -> None:
    """One file at a size, and at ten times that"""
    slim, chance = load_recorded(slim=True)[0], random.Random(1)

    def runs(count: int) -> list[bytes]:
        return [slim.fill("https://shop.example/", drops.START, chance) for _ in range(count)]

    def long_report(megabytes: int) -> bytes:
        return b'{"timing": [' + b'{"name": "step", "duration": 12.5},' * (28_500 * megabytes) + b"0]," + runs(1)[0][1:]

    makers: dict[str, Callable[[int], bytes]] = {
        "a report of 20 MB.json": lambda times: long_report(20 * times),
        "a list of 5,000 runs.json": lambda times: b"[" + b",".join(runs(5000 * times)) + b"]",
        "10,000 members.zip": lambda times: drops.create_zip_bytes(runs(10_000 * times)),
        "10,000 copies of one run.zip": lambda times: drops.create_zip_bytes(runs(1) * 10_000 * times),
    }
    for name, make in makers.items():
        metrics = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory(dir=scratch) as drop:
                Path(drop, name).write_bytes(make(times))
                taken, megabytes = ingest_with_peak(Path(drop), reset_database(scratch / "growth.db"))
            metrics.append(f"{taken:.2f} s, {megabytes:.0f} MB")
        show(Path(name).stem, "; then ".join(metrics))


def replay(scratch: Path) -> None:
    """Replay of a history file"""
    chance = random.Random(1)
    pages = {
        f"page{page}": {
            metric: [round(chance.gauss(2400, 100), 2) for _ in range(2000)]
            for metric in ("lcp", "fcp", "tbt", "inp", "bytes")
        }
        for page in range(100)
    }
    (scratch / "history.json").write_text(json.dumps(pages))
    for flags in (["--format", "csv"], ["--sweep"]):
        show(
            f"1,000,000 values, {' '.join(flags)}",
            f"{time_call(TIDEMARK, 'replay', scratch / 'history.json', *flags):.2f} s",
        )


def gate(scratch: Path) -> None:
    """False alarms and caught regressions on real runs"""
    subprocess.run([sys.executable, Path(__file__).with_name("accuracy.py")])
    if not SHARED.exists():
        return show("not measured", "16 pages, GitHub's runners and daily series need ../shared")
    portal, runners = SHARED / "history/portal.tar.xz", SHARED / "series/github-runners.tar.xz"
    for tool, *arguments in (
        ["pr_bench.py", str(portal)],
        ["pr_bench.py", str(portal), "--shards", "4"],
        ["pr_bench.py", str(runners)],
        ["gate_bench.py"],
    ):
        print(" ", tool, *(Path(word).name for word in arguments), flush=True)
        subprocess.run([sys.executable, SHARED / "tools" / tool, TIDEMARK, *arguments, "--references"], check=True)


def main() -> None:
    benchmarks = {
        bench.__name__: bench
        for bench in (peers, formats, daemon, restart, scale, shapes, site, costs, moving, growth, replay, stores, gate)
    }
    if not set(sys.argv[1:]) <= set(benchmarks):
        raise SystemExit(f"the benchmarks are: {' '.join(benchmarks)}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(os.environ.get("TIDEMARK_BENCH_DIRECTORY", temporary))
        for name in sys.argv[1:] or benchmarks:
            print(f"{name}: {benchmarks[name].__doc__}", flush=True)
            benchmarks[name](scratch)


if __name__ == "__main__":
    main()
