"""A scratch directory with a drop directory and a database, and the real binary run in it."""
import contextlib
import functools
import http.server
import json
import os
import shutil
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

from reports import HOME, convert_to_bytes, make_lighthouse_report, make_sha

REPOSITORY = Path(__file__).parent.parent.parent
BUILD = Path(os.environ.get("TIDEMARK_BUILD", REPOSITORY / "build"))
SANITIZED = bool(os.environ.get("TIDEMARK_SANITIZERS"))
NOBODY = 65534
VIEWS = ["runs", "builds", "build_metrics", "checks", "windows", "window_samples", "regressions", "drift"]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


@contextlib.contextmanager
def serve_directory(directory):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def create_set_options(**values):
    """settings(gate__k=4) gives --set gate.k=4."""
    return [word for key, value in values.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


class Lab:
    def __init__(self, directory):
        self.directory, self.drop, self.db = directory, directory / "drop", directory / "tidemark.db"
        self.drop.mkdir()
        self.binary = BUILD / "tidemark"
        self.user = None
        self.daemon = None
        self.hour = 0
        # A sanitizer's finding must not pass for one of tidemark's own exit codes.
        self.env = {
            "PATH": f"{BUILD}:{os.environ['PATH']}",
            "TIDEMARK_DB": str(self.db),
            "HOME": str(directory),
            "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=66:malloc_context_size=4:handle_sigill=1",
            "UBSAN_OPTIONS": "exitcode=66",
            "TSAN_OPTIONS": f"suppressions={shutil.copy(Path(__file__).with_name('tsan.supp'), directory / '.tsan')}",
        }

    def write(self, path, content=b""):
        target = self.drop / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(convert_to_bytes(content))
        return target

    def add_build(self, name, branch="main", pages=(HOME,), runs=1, hour=None, directory=None, **metrics):
        """Drops a build an hour after the last, and returns its commit."""
        self.hour += 1
        for number, page in enumerate(pages):
            for run in range(runs):
                report = make_lighthouse_report(page, self.hour if hour is None else hour, **metrics)
                self.write(f"{directory or f'{branch}/{make_sha(name)}'}/{self.hour}-{number}-{run}.json", report)
        return make_sha(name)

    def add_history(self, builds=8, **options):
        for number in range(builds):
            self.add_build(f"history {self.hour}", lcp=2000 + 10 * (number % 3), **options)

    def call(self, *arguments, env=None, **options):
        return subprocess.run(
            [self.binary, *map(str, arguments)],
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=120,
            **{"user": self.user, "cwd": self.directory} | options,
        )

    def get_exit_code(self, *arguments):
        done = self.call(*arguments)
        print(done.stdout + done.stderr)
        return done.returncode

    def run(self, *arguments, code=0, **options):
        done = self.call(*arguments, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr if code == 2 else done.stdout

    def run_json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options))

    def ingest(self, *arguments, **values):
        return self.run("ingest", self.drop, *arguments, *create_set_options(**values))

    def gate(self, target, code, *arguments, **options):
        return self.run("gate", target, *arguments, code=code, **options)

    def query_rows(self, query, *values, db=None):
        with contextlib.closing(sqlite3.connect(f"file:{db or self.db}?mode=ro", uri=True, timeout=30)) as connection:
            return connection.execute(query, values).fetchall()

    def query_column(self, query, *values):
        return [row[0] for row in self.query_rows(query, *values)]

    def count(self, rows):
        return self.query_rows(f"SELECT count(*) FROM {rows}")[0][0]

    def dump_views(self, db=None):
        return {view: sorted(self.query_rows(f"SELECT * FROM {view}", db=db), key=repr) for view in VIEWS}

    def write_config(self, text):
        (self.directory / "tidemark.toml").write_text(text)
        return "--config", "tidemark.toml"

    def set_fault(self, name, on=True):
        faults = self.directory / "faults"
        faults.mkdir(exist_ok=True)
        self.env |= {"LD_PRELOAD": str(BUILD / "tests/libfaults.so"), "TIDEMARK_FAULTS": str(faults)}
        (faults / name).touch() if on else (faults / name).unlink()
        return faults

    def spawn(self, *arguments, **options):
        return subprocess.Popen(
            [self.binary, *map(str, arguments)], cwd=self.directory, env=self.env, user=self.user, **options
        )

    def watch(self, *arguments, until_caught_up=True, **values):
        """Starts the daemon, and waits for its first scan to end."""
        with open(self.directory / "log", "w") as log:
            self.daemon = self.spawn("watch", self.drop, *arguments, *create_set_options(**values), stderr=log)
        wait_until(
            lambda: "watching" in self.read_log() or "missing" in self.read_log() or self.daemon.poll() is not None
        )
        assert self.daemon.poll() is None, self.read_log()
        if until_caught_up:
            wait_until(lambda: not self.run_json("status")["daemon"].startswith(("starting", "working")))

    def read_log(self):
        return (self.directory / "log").read_text()

    def stop(self):
        daemon, self.daemon = self.daemon, None
        daemon.terminate()
        assert daemon.wait(30) == 0, self.read_log()

    def open_to_nobody(self):
        """Lets another user run the binary, wherever the checkout is."""
        self.binary = Path(shutil.copy(self.binary, self.directory))

    def drop_root(self):
        """Permissions mean nothing to root, so from here on tidemark runs as another user."""
        if os.geteuid() == 0:
            self.open_to_nobody()
            self.user = NOBODY
            os.chown(self.directory, NOBODY, NOBODY)
