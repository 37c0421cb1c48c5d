"""Which build a run belongs to."""
import shutil

import pytest
from reports import HOME, get_hours_ago, make_lighthouse_report, make_sha

CART = HOME + "cart"


def builds(lab):
    return lab.query_rows("SELECT sha, branch, clean_runs FROM builds ORDER BY time, sha")


def test_a_late_shard_joins_its_build_and_keeps_its_name(lab):
    lab.add_build(1, directory=f"main/{make_sha(1)}/one", hour=5)
    lab.ingest()
    names = lab.query_column("SELECT build FROM builds")
    lab.add_build(1, directory=f"main/{make_sha(1)}/two", pages=[HOME, CART], hour=1)
    lab.ingest()
    assert builds(lab) == [(make_sha(1), "main", 3)]
    assert lab.query_column("SELECT build FROM builds") == names


def test_a_flat_cron_directory_has_a_batch_for_each_night(lab):
    for night, lcp in enumerate([2000] * 6 + [3000] * 6):
        lab.add_build(night, directory=".", runs=5, hour=24 * night, lcp=lcp)
    assert "12 scheduled batches" in lab.ingest()
    assert lab.query_column("SELECT verdict FROM builds ORDER BY time")[5:] == ["pass"] + ["fail"] * 6
    assert lab.query_column("SELECT state FROM regressions") == ["open"]
    last = lab.query_column("SELECT build FROM builds ORDER BY time")[-1]
    lab.gate(last, 1)
    lab.run("accept", last, "--reason", "intentional")
    lab.gate(last, 0)
    lab.run("exclude", last, "--reason", "maintenance")
    assert lab.count("runs WHERE outcome = 'bad_sha'") == 5


def test_a_plain_directory_never_enters_a_window(lab):
    lab.add_build(1, directory="pr-123")
    assert "drop.layout" in lab.ingest() and "never enters a window" in lab.run("status")
    assert lab.count("windows") == 0
    assert "drop.layout" in lab.gate("drop/pr-123", 3)


def test_rerunning_an_old_commit_does_not_close_a_regression(lab):
    lab.add_history()
    lab.add_build("good")
    lab.add_build("bad", runs=5, lcp=3000)
    lab.add_build("good")
    lab.ingest()
    assert lab.count(f"builds WHERE sha = '{make_sha('good')}'") == 2
    assert lab.query_column("SELECT state FROM regressions") == ["open"]


def test_done_and_id_each_start_a_new_build(lab):
    directory = f"main/{make_sha(1)}/"
    for name, content in [
        ("1.json", make_lighthouse_report()),
        ("done", b""),
        ("2.json", make_lighthouse_report()),
        ("3.json", make_lighthouse_report()),
    ]:
        lab.write(directory + name, content)
        lab.ingest()
    assert lab.query_column("SELECT runs FROM builds ORDER BY time") == [1, 2]
    assert "timed out" in lab.gate(make_sha(1), 3, "--wait", "--timeout", "0")
    lab.write(directory + "done")
    lab.gate(make_sha(1), 0, "--wait")
    for attempt in (1, 2):
        lab.write(f"main/{make_sha(2)}/{attempt}/build.json", {"id": attempt})
        lab.write(f"main/{make_sha(2)}/{attempt}/a.json", make_lighthouse_report())
    lab.ingest()
    assert lab.count(f"builds WHERE sha = '{make_sha(2)}'") == 2


def test_a_stale_report_cannot_pass_a_new_commit(lab):
    lab.add_history()
    lab.add_build("old")
    lab.ingest()
    shutil.copytree(lab.drop / "main" / make_sha("old"), lab.drop / "main" / make_sha("new"))
    assert f"already counts for commit {make_sha('old')[:7]}" in lab.gate(make_sha("new"), 3)
    lab.add_build("new", hour=100, runs=5, lcp=3000)
    lab.gate(make_sha("new"), 1)
    assert lab.query_column("SELECT date(time) FROM builds WHERE sha = ?", make_sha("new")) == ["2024-01-05"]


def test_renaming_a_staging_directory_moves_its_runs(lab):
    lab.add_build(1, directory="staging", runs=2)
    lab.ingest()
    (lab.drop / "main").mkdir()
    (lab.drop / "staging").rename(lab.drop / "main" / make_sha(1))
    lab.ingest()
    assert builds(lab) == [(make_sha(1), "main", 2)]


def test_deleting_or_touching_files_changes_no_history(lab):
    lab.add_history()
    lab.ingest()
    before = lab.dump_views()
    for file in lab.drop.rglob("*.json"):
        file.touch()
    lab.ingest()
    shutil.rmtree(lab.drop / "main")
    lab.ingest()
    assert lab.dump_views() == before


def test_a_late_build_json_takes_the_runs_that_had_none(lab):
    lab.add_build(1, directory="2024-01-01")
    lab.ingest()
    assert lab.count("windows") > 0
    lab.write(
        "2024-01-01/build.json",
        {"sha": make_sha(1).upper(), "branch": " cart ", "time": "2024-03-01 12:00", "runner": "big"},
    )
    lab.ingest()
    assert lab.query_rows("SELECT sha, branch, time FROM builds") == [(make_sha(1), "cart", "2024-03-01 12:00:00.000")]
    assert lab.count("windows") == 0 and lab.count("runs WHERE lab LIKE '% on big'") == 1


@pytest.mark.parametrize("manifest_first", [True, False])
def test_a_changed_build_json_never_relabels_the_last_build(lab, manifest_first):
    for number in (1, 2, 3):
        uploads = [
            ("build.json", {"sha": make_sha(number), "branch": "main"}),
            ("a.json", make_lighthouse_report(hour=number)),
        ]
        for name, content in (uploads if manifest_first else uploads[::-1]) + [("done", b"")]:
            lab.write("latest/" + name, content)
            lab.ingest()
    assert builds(lab) == [(make_sha(number), "main", 1) for number in (1, 2, 3)]


def test_a_broken_build_json_holds_its_runs_back(lab):
    lab.write("build.json", b'{"sha": "9fceb02", "branch": cart"}')
    lab.write("sub/a.json", make_lighthouse_report())
    assert "held back" in lab.ingest()
    assert lab.count("runs") == 0
    assert "build.json is" in lab.gate("9fceb02", 3)
    lab.write("build.json", {"sha": "9fceb02", "branch": "cart"})
    lab.ingest()
    assert builds(lab) == [("9fceb02", "cart", 1)]


@pytest.mark.parametrize("commit", ["", "0" * 40, "$GIT_SHA", "abc"])
def test_a_malformed_commit_is_bad_sha(lab, commit):
    lab.write("build.json", {"sha": commit})
    lab.write("a.json", make_lighthouse_report())
    lab.ingest()
    assert lab.query_column("SELECT outcome FROM runs") == ["bad_sha"]


def test_commits_can_be_excluded_before_they_arrive(lab):
    lab.run("exclude", make_sha(1)[:7], "--reason", "known bad")
    for number in (1, 2, 3):
        lab.add_build(number, pages=[HOME, CART])
    lab.ingest(bad_shas=make_sha(2)[:8].upper())
    lab.run("exclude", make_sha(3), "--page", "/cart", "--reason", "one page")
    assert lab.query_rows("SELECT sha, page FROM runs WHERE outcome = 'clean'") == [(make_sha(3), HOME)]
    assert "nearest is" in lab.run("exclude", make_sha(3), "--page", "/crat", "--reason", "typo", code=2)


@pytest.mark.parametrize("time", [None, "1970-01-02T00:00:00.000Z", "2999-01-01T00:00:00.000Z"])
def test_a_wrong_clock_is_ordered_by_arrival(lab, time):
    lab.add_build("earlier", hour=get_hours_ago(1))
    lab.write(f"main/{make_sha(1)}/a.json", make_lighthouse_report() | {"fetchTime": time})
    lab.ingest()
    lab.add_build("later", hour=get_hours_ago(-1))
    lab.ingest()
    assert [row[0] for row in builds(lab)] == [make_sha("earlier"), make_sha(1), make_sha("later")]
    assert "ordered by its arrival" in lab.gate(make_sha(1), 0)


def test_flags_label_a_directory_which_then_is_no_drop_directory(lab):
    lab.write("a.json", make_lighthouse_report())
    lab.ingest("--sha", make_sha(1), "--branch", "cart", "--project", "shop")
    assert lab.query_rows("SELECT project, sha, branch FROM builds") == [("shop", make_sha(1), "cart")]
    assert lab.run_json("status")["drop_folder"] is None
    assert "variable not set" in lab.run("ingest", "drop", "--branch", "", code=2)


def test_a_backfill_does_not_replace_the_drop_directory(lab):
    lab.ingest()
    lab.write("../old/main/1234abc/a.json", make_lighthouse_report())
    lab.run("ingest", "old")
    lab.gate(lab.add_build(1), 0)
    assert lab.count("builds") == 2


def test_a_dry_run_stores_nothing(lab):
    lab.add_build(1, branch="shop/main")
    assert "project shop on main" in lab.ingest("--dry-run", drop__layout="{project}/{branch}/{sha}")
    assert not lab.db.exists()


def test_gate_finds_a_late_file_of_an_old_commit(lab):
    for number in range(300):
        lab.add_build(number)
    lab.ingest()
    lab.gate(lab.add_build("new"), 0)
    lab.add_build(299, directory=f"main/{make_sha(299)}/late", hour=300, lcp=9000)
    lab.add_build(10, directory=f"main/{make_sha(10)}/late", hour=11, lcp=9000)
    lab.gate(make_sha(10), 4)
    assert lab.count("builds WHERE verdict = 'suspect'") == 2
