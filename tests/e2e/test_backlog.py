"""What a gate waits for beside the daemon, and what the daemon keeps for each old build."""
import gzip
import subprocess
from pathlib import Path

import pytest

from harness import wait_until
from reports import convert_to_bytes, make_lighthouse_report, make_sha, create_zip


def hang_at(lab, directory, **labels):
    """The daemon gives a read up only after ten seconds, so a gate that returns sooner has not waited for it."""
    faults = lab.set_fault("hang")
    lab.add_history()
    lab.ingest()
    if labels:
        lab.write(f"{directory}/build.json", labels)
    lab.write(f"{directory}/slow.json", make_lighthouse_report(hour=8.5, bytes=900_000))
    commit = lab.add_build("mine", branch="cart", bytes=900_000)
    lab.watch(until_caught_up=False)
    wait_until((faults / "hanging").exists)
    return commit


@pytest.mark.parametrize(
    "directory, labels",
    [(f"other/{make_sha(1)}", {}), (f"main/{make_sha(1)}", {"project": "help"}), ("job", {"sha": make_sha(1)})],
)
def test_a_gate_does_not_wait_for_what_cannot_bear_on_its_build(lab, directory, labels):
    commit = hang_at(lab, directory, **labels)
    for target in (f"drop/cart/{commit}", commit):
        lab.gate(target, 1, "--timeout", "4s")
    assert lab.count("artifacts WHERE path LIKE '%slow.json'") == 0
    lab.set_fault("hang", on=False)
    wait_until(lambda: lab.count("runs") == 10)


@pytest.mark.parametrize(
    "directory, labels, code",
    [
        (f"main/{make_sha(1)}", {}, 0),
        ("job", {"sha": make_sha(1), "branch": "main"}, 0),
        (f"cart/{make_sha('mine')}/2", {}, 1),
    ],
)
def test_a_gate_waits_for_its_base_and_its_own_files_and_leaves_them_to_the_daemon(lab, directory, labels, code):
    commit = hang_at(lab, directory, **labels)
    assert "waiting for the daemon" in lab.gate(commit, 3, "--timeout", "1s")
    gate = lab.spawn("gate", commit, stdout=subprocess.DEVNULL)
    lab.set_fault("hang", on=False)
    assert gate.wait(30) == code and lab.count("runs") == 10


def test_an_archive_that_is_packed_again_and_again_is_refused_by_its_ratio(lab):
    member = gzip.compress(b" " * 900_000 + convert_to_bytes(make_lighthouse_report()))
    lab.write(
        f"main/{make_sha(1)}/a.zip",
        create_zip({"inner.zip": create_zip({f"{n}.json.gz": member for n in range(400)}, 0)}),
    )
    assert "over 1100 times its size" in lab.ingest() and lab.count("runs") == 0


def test_old_builds_are_not_watched_and_a_rerun_of_one_is_still_evaluated(lab):
    lab.add_history()
    for number in range(500):
        (lab.drop / "main" / make_sha(number)).mkdir()
    lab.watch(drop__scan_interval="1h")
    watches = "".join(path.read_text() for path in Path(f"/proc/{lab.daemon.pid}/fdinfo").iterdir())
    assert 400 <= watches.count("inotify wd") <= 402
    # In place, so that not even its directory's time tells.
    for number, target in [(6, make_sha("history 6")), (7, f"drop/main/{make_sha('history 7')}")]:
        (file,) = (lab.drop / "main" / make_sha(f"history {number}")).iterdir()
        file.write_bytes(convert_to_bytes(make_lighthouse_report(hour=20 + number, bytes=900_000)))
        lab.gate(target, 1)


def test_a_gate_finds_a_new_build_in_a_branch_directory_that_is_not_watched(lab):
    lab.add_history()
    commit = lab.add_build("mine", branch="cart")
    for number in range(500):
        (lab.drop / f"pr-{number}").mkdir()
    lab.watch(drop__scan_interval="1h")
    lab.gate(commit, 0)
    lab.add_build("mine", branch="pr-0", bytes=900_000)
    lab.gate(commit, 1)


def test_one_more_file_joins_a_large_build(lab):
    lab.add_history()
    lab.write(f"main/{make_sha(1)}/all.json", [make_lighthouse_report(hour=9) for _ in range(400)])
    lab.watch(drop__scan_interval="1h")
    lab.write(f"main/{make_sha(1)}/a.json", make_lighthouse_report(hour=9))
    wait_until(lambda: lab.query_column("SELECT runs FROM builds WHERE sha = ?", make_sha(1)) == [401])
    lab.write(f"main/{make_sha(1)}/b.json", make_lighthouse_report(hour=9))
    assert lab.run_json("gate", make_sha(1))["runs"] == 402
