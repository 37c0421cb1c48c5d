"""Nothing is lost, and nothing is counted twice, whatever goes wrong around the daemon."""
import contextlib
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import time

import pytest
from harness import SANITIZED, NOBODY, wait_until
from reports import convert_to_bytes, make_lighthouse_report, make_sha


def wait_for_runs(lab, count):
    wait_until(lambda: lab.count("runs WHERE outcome = 'clean'") >= count)
    assert lab.count("runs") == count


def get_daemon_state(lab):
    return lab.run_json("status")["daemon"]


def test_two_hundred_kills_change_nothing(lab):
    for number in range(150):
        lab.add_build(number, runs=1 if SANITIZED else 3, hour=number * 7 % 150, lcp=2000 + number * 37 % 500)
    started = time.monotonic()
    lab.ingest("--db", "clean.db")
    whole, clean = time.monotonic() - started, lab.dump_views(lab.directory / "clean.db")
    chance = random.Random(1)
    for kill in range(1, 41 if SANITIZED else 201):
        victim = lab.spawn(
            chance.choice(["watch", "ingest"]), "drop", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        time.sleep(chance.uniform(0, whole))  # The moment of the kill, not a wait.
        victim.kill()
        victim.wait()
        if kill % 4 == 0:
            lab.ingest()
            assert lab.query_rows("PRAGMA integrity_check") == [("ok",)]
            assert lab.dump_views() == clean
            for file in lab.directory.glob("tidemark.db*"):
                file.unlink()


@pytest.mark.parametrize("command", ["accept", "exclude"])
def test_a_decision_survives_a_power_cut(lab, command):
    lab.add_build(1)
    lab.watch()
    faults = lab.set_fault("power-cut")
    shutil.copy(lab.db, faults / "after.db")
    lab.run(command, make_sha(1), "--reason", "must survive")
    (faults / "synced-wal").rename(faults / "after.db-wal")
    assert lab.query_rows("SELECT reason FROM decisions", db=faults / "after.db") == [("must survive",)]


def test_a_file_written_slowly_in_place(lab):
    lab.watch()
    content = convert_to_bytes(make_lighthouse_report())
    with open(lab.write(f"main/{make_sha(1)}/a.json"), "wb", buffering=0) as file:
        file.write(content[:4000])
        assert "a.json is incomplete" in lab.gate(make_sha(1), 3)
        file.write(content[4000:])
        wait_for_runs(lab, 1)
    lab.gate(make_sha(1), 0)


def test_a_file_overwritten_while_it_is_read(lab):
    faults = lab.set_fault("hang")
    lab.write("slow.json", make_lighthouse_report(lcp=1111))
    ingest = lab.spawn("ingest", "drop")
    wait_until((faults / "hanging").exists)
    lab.write("slow.json", make_lighthouse_report(lcp=2222))
    lab.set_fault("hang", on=False)
    assert ingest.wait(30) == 0
    assert lab.query_rows("SELECT status, reason FROM artifacts") == [("incomplete", "it changed while it was read")]
    lab.ingest()
    assert lab.query_column("SELECT lcp FROM runs") == [2222]


@pytest.mark.parametrize(
    "upload",
    [
        "rsync -a out/ drop/",
        "rsync -rt --delay-updates out/ drop/",
        "cp -rp out/main drop/",
        "rsync -a --inplace out/ drop/",
        "tar -C out -c main | tar -C drop -x",
        "mv out/main drop/",
        "cp -rl out/main drop/",
    ],
)
def test_real_uploads(lab, upload):
    for number in range(5):
        lab.add_build(number, branch="../out/main", runs=3)
    for file in (lab.directory / "out").rglob("*"):
        os.utime(file, (1e9, 1e9))
    lab.watch(drop__scan_interval="1h")
    subprocess.run(upload, shell=True, cwd=lab.directory, check=True)
    wait_for_runs(lab, 15)
    wait_until(lambda: lab.query_column("SELECT DISTINCT status FROM artifacts") == ["ingested"])


@pytest.mark.parametrize("locked", ["shard/b.json", "shard"])
def test_what_is_unreadable_blocks_until_it_can_be_read(lab, locked):
    lab.drop_root()
    lab.add_build(1, hour=0)
    lab.write(f"main/{make_sha(1)}/shard/b.json", make_lighthouse_report())
    (lab.drop / "main" / make_sha(1) / locked).chmod(0)
    lab.watch(drop__scan_interval="1h")
    assert "permission" in lab.gate(make_sha(1), 3)
    assert lab.query_column("SELECT path FROM artifacts WHERE status = 'rejected'") == [f"main/{make_sha(1)}/{locked}"]
    (lab.drop / "main" / make_sha(1) / locked).chmod(0o755)
    wait_for_runs(lab, 2)
    lab.gate(make_sha(1), 0)


def test_a_directory_above_the_build_that_cannot_be_listed_blocks_it(lab):
    lab.drop_root()
    lab.add_build(1)
    lab.ingest()
    (lab.drop / "main").chmod(0)
    assert "main is rejected" in lab.gate(make_sha(1), 3)
    (lab.drop / "main").chmod(0o755)
    lab.gate(make_sha(1), 0)


def test_fifos_links_and_the_database_in_the_drop_directory(lab):
    lab.db = lab.drop / "store.json"
    lab.env["TIDEMARK_DB"] = str(lab.db)
    lab.write("../outside/secret.json", make_lighthouse_report())
    os.mkfifo(lab.drop / "pipe.json")
    for name, target in {
        "loop": ".",
        "self.json": "self.json",
        "out": "../outside",
        "out.json": "../outside/secret.json",
    }.items():
        (lab.drop / name).symlink_to(target)
    lab.watch()
    lab.gate(lab.add_build(1), 0)
    assert lab.count("runs") == 1
    assert dict(lab.query_rows("SELECT path, status FROM artifacts WHERE status != 'ingested'")) == {
        "loop": "ignored"
    } | dict.fromkeys(["out", "out.json", "pipe.json", "self.json"], "rejected")


def test_an_inotify_overflow(lab):
    lab.watch(drop__scan_interval="1h")
    lab.daemon.send_signal(signal.SIGSTOP)
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        for number in range(int(limit.read())):
            (lab.drop / f"noise{number % 2}").write_bytes(b"")
    lab.add_build(1)
    lab.daemon.send_signal(signal.SIGCONT)
    wait_for_runs(lab, 1)
    assert "overflowed" in lab.read_log()


@pytest.mark.parametrize("events", ["true", "false"])
def test_scans_do_without_events(lab, events):
    lab.set_fault("no-watches")
    lab.watch(drop__scan_interval="50ms", drop__events=events)
    assert ("max_user_watches" in get_daemon_state(lab)) == (events == "true")
    short = lab.write(f"main/{make_sha(1)}/a.json", b"{")
    wait_until(lambda: lab.count("artifacts"))
    lab.write(short, make_lighthouse_report())
    wait_for_runs(lab, 1)
    lab.gate(lab.add_build(2), 0)


def test_the_drop_directory_vanishes_and_comes_back(lab):
    lab.add_history(3)
    lab.write("job/build.json", {"sha": make_sha(1), "branch": "main"})
    lab.add_build(1, directory="job")
    lab.watch()
    before = lab.dump_views()
    shutil.copytree(lab.drop, lab.directory / "copy")
    shutil.rmtree(lab.drop)
    wait_until(lambda: "missing" in get_daemon_state(lab))
    lab.stop()
    lab.watch()
    assert "is missing" in lab.run("status") and not lab.drop.exists()
    (lab.directory / "copy").rename(lab.drop)
    lab.gate(make_sha(1), 0)
    assert lab.dump_views() == before
    lab.add_build(2)
    wait_for_runs(lab, 5)


@pytest.fixture
def systemd(lab):
    """Stands in for the service manager, and gives the daemon's messages one by one."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(lab.directory / "notify"))
        listener.settimeout(30)
        lab.env |= {"NOTIFY_SOCKET": str(lab.directory / "notify"), "WATCHDOG_USEC": "600000"}
        yield lambda expected: wait_until(lambda: expected in listener.recv(4096).decode())


def test_a_hung_read_blocks_neither_other_files_nor_the_watchdog_nor_sigterm(lab, systemd):
    faults = lab.set_fault("hang")
    lab.watch()
    systemd("READY=1")
    lab.write("slow.json", make_lighthouse_report())
    wait_until((faults / "hanging").exists)
    lab.add_build(1)
    wait_for_runs(lab, 1)
    for _ in range(12):  # More than the socket can have queued before the read hung.
        systemd("WATCHDOG=1")
    lab.gate(make_sha(1), 3, "--timeout", "0")
    lab.daemon.terminate()
    systemd("STOPPING=1")


def test_a_read_that_hangs_is_given_up_and_tried_again_later(lab):
    lab.set_fault("hang")
    lab.write(f"main/{make_sha(1)}/slow.json", make_lighthouse_report())
    lab.add_build(1, hour=0)
    assert "the read timed out" in lab.ingest()
    assert lab.count("runs") == 1
    lab.set_fault("hang", on=False)
    assert lab.run_json("gate", make_sha(1))["clean_runs"] == 2


def test_sighup_reloads_and_keeps_the_old_settings_if_the_new_are_bad(lab, systemd):
    lab.add_history(10)
    lab.watch(*lab.write_config("gate.window = 6"))
    for text, size in [("gate.window = 8", 8), ("gate.windw = 5", 8)]:
        lab.write_config(text)
        lab.daemon.send_signal(signal.SIGHUP)
        systemd("RELOADING=1")
        systemd("READY=1")
        assert lab.query_column("SELECT DISTINCT size FROM windows") == [size]
    assert "kept the old settings" in lab.read_log()


def test_a_full_disk(lab):
    lab.add_history()
    commit = lab.add_build(1, hour=20)
    lab.set_fault("none")
    lab.watch()
    lab.set_fault("full-disk")
    lab.add_build(1, hour=20, runs=4, bytes=900_000)
    assert "disk is full" in lab.gate(commit, 2)
    assert "disk is full" in get_daemon_state(lab) and "disk is full" in lab.read_log()
    lab.set_fault("full-disk", on=False)
    wait_for_runs(lab, 13)
    assert lab.query_column("SELECT DISTINCT status FROM artifacts") == ["ingested"]
    lab.gate(commit, 1)


def test_a_reader_that_holds_a_transaction_open(lab):
    lab.watch()
    with contextlib.closing(sqlite3.connect(f"file:{lab.db}?mode=ro", uri=True, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM runs").fetchone() == (0,)
        lab.add_history(20)
        wait_for_runs(lab, 20)
        lab.stop()
        assert reader.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_a_second_daemon_is_refused_and_commands_work_beside_the_first(lab):
    lab.watch()
    assert "already running" in lab.run("watch", "drop", "--set", "gate.window=5", code=2)
    lab.add_history(40, runs=3)
    others = [
        lab.spawn("ingest", "drop"),
        lab.spawn("exclude", make_sha("none"), "--reason", "x"),
        lab.spawn("export", "copy.db"),
    ]
    assert [other.wait(60) for other in others] == [0, 0, 0]
    wait_for_runs(lab, 120)
    assert lab.query_column("SELECT DISTINCT size FROM windows") == [12]
    lab.ingest(gate__window=7)
    lab.gate(lab.add_build(1), 0)
    assert lab.query_column("SELECT DISTINCT size FROM windows") == [7]


@pytest.mark.parametrize("kind", ["foreign", "newer", "text", "cut", "scribbled"])
def test_an_unusable_database_is_refused_untouched(lab, kind):
    lab.add_history()
    lab.ingest()
    if kind in ("foreign", "newer"):
        subprocess.run(
            ["sqlite3", lab.db, f"PRAGMA {'application_id' if kind == 'foreign' else 'user_version'} = 999"], check=True
        )
    content = lab.db.read_bytes()
    content = {
        "text": b"hello\n" * 999,
        "cut": content[:20_480],
        "scribbled": content[:16_384] + b"\xff" * 40_960 + content[57_344:],
    }.get(kind, content)
    lab.db.write_bytes(content)
    cause = {"newer": "newer tidemark", "cut": "corrupt", "scribbled": "corrupt"}.get(kind, "not a tidemark database")
    for command in (["ingest", "drop"], ["watch", "drop"], ["gate", make_sha(1)]):
        assert cause in lab.run(*command, code=2)
    assert lab.db.read_bytes() == content


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_a_user_who_may_only_read(lab):
    def query():
        return subprocess.run(
            ["sqlite3", "-cmd", ".timeout 5000", lab.db, "SELECT count(*) FROM runs"],
            user=NOBODY,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    lab.open_to_nobody()
    lab.add_history()
    lab.watch()
    lab.gate(lab.add_build(1, bytes=900_000), 1, user=NOBODY)
    assert query() == "9\n"
    assert "keeping up" in lab.run("status", user=NOBODY)
    assert "owner" in lab.run("exclude", make_sha(1), "--reason", "x", code=2, user=NOBODY)
    lab.stop()
    assert query() == "9\n"
    lab.gate(make_sha(1), 1, user=NOBODY)
    assert "no daemon is running" in lab.gate(lab.add_build(2), 3, "--wait", user=NOBODY)
    lab.db.chmod(0o600)
    assert "join the group" in lab.run("status", code=2, user=NOBODY)
