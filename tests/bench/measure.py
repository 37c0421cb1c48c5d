"""Runs the binary, and takes times and memory."""
import contextlib
import os
import socket
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent.parent
TIDEMARK = REPOSITORY / "build/tidemark"


def show(what: str, figure: str) -> None:
    print(f"  {what:58} {figure}", flush=True)


def time_call(*command: object, codes: tuple[int, ...] = (0,)) -> float:
    started = time.perf_counter()
    done = subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    taken = time.perf_counter() - started
    if done.returncode not in codes:
        raise SystemExit(f"{command} exited with {done.returncode}: {done.stderr}")
    return taken


def tidemark(db: Path, *arguments: object) -> float:
    return time_call(TIDEMARK, *arguments, "--db", db, codes=(0, 1, 4) if arguments[0] == "gate" else (0,))


def measure_median(rounds: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(rounds))


def reset_database(db: Path) -> Path:
    for file in db.parent.glob(db.name + "*"):
        file.unlink()
    return db


def connect(db: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"file:{db}?mode=ro", uri=True, timeout=60)


def query_number(db: Path, query: str) -> int:
    with contextlib.closing(connect(db)) as connection:
        return int(connection.execute(query).fetchone()[0])


class Daemon:
    def __init__(self, drop: Path, db: Path, *settings: str) -> None:
        self.db, self.started = db, time.perf_counter()
        flags = [f"--set={setting}" for setting in settings]
        self.process = subprocess.Popen([TIDEMARK, "watch", drop, "--db", db, *flags], stderr=subprocess.DEVNULL)

    def catch_up(self) -> float:
        """Asks over the control socket, as `gate` does. Returns the time since the start."""
        while True:
            with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(
                FileNotFoundError, ConnectionRefusedError
            ):
                client.connect(f"{self.db}.sock")
                client.send(b"c")
                if (response := client.recv(4096)) != b"ok":
                    raise SystemExit(f"the daemon answered {response!r}")
                return time.perf_counter() - self.started
            time.sleep(0.001)

    def proc(self, name: str) -> Path:
        return Path(f"/proc/{self.process.pid}/{name}")

    def figure(self, file: str, name: str) -> int:
        lines = self.proc(file).read_text().splitlines()
        return int(next(line for line in lines if line.startswith(name)).split()[1])

    def megabytes(self, name: str) -> float:
        return self.figure("status", name) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = self.proc("stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def run_daemon(drop: Path, db: Path, *settings: str) -> Iterator[Daemon]:
    daemon = Daemon(drop, db, *settings)
    try:
        yield daemon
    finally:
        daemon.process.terminate()
        daemon.process.wait()
