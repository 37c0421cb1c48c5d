"""Nothing of the user's is destroyed, no result is passed over, and no trouble is kept quiet."""
import contextlib
import shutil
import signal
import sqlite3
import subprocess

import pytest
from harness import REPOSITORY, wait_until
from reports import HOME, make_html_report, make_lighthouse_report, make_sha, create_zip
from team import FAIL, PASS, UNJUDGED, USAGE_ERROR, make_page


def test_export_replaces_only_a_copy_of_its_own_kind(team):
    lab = team.lab
    team.add_history(builds=3)
    (lab.directory / "notes.txt").write_text("mine")
    lab.run("ingest", lab.drop, "--db", "other.db")
    for _ in range(2):
        lab.run("export", "backup.db")
        lab.run("export", "--baseline", "copy.db")
    for *flags, name in (["notes.txt"], ["other.db"], ["copy.db"], ["--baseline", "backup.db"]):
        before = (lab.directory / name).read_bytes()
        assert name in lab.run("export", *flags, name, code=USAGE_ERROR)
        assert (lab.directory / name).read_bytes() == before


def test_export_replaces_no_running_daemons_database(lab):
    lab.run("ingest", lab.drop, "--db", "other.db")
    lab.watch()
    assert "in use" in lab.run("export", lab.db, "--db", "other.db", code=USAGE_ERROR)


def test_what_is_written_is_as_private_as_the_database(team):
    lab = team.lab
    team.add_history(builds=2)
    lab.db.chmod(0o640)
    for arguments in (["export", "out/backup.db"], ["export", "--baseline", "out/copy.db"], ["report", "out"]):
        (lab.directory / "out").mkdir(exist_ok=True)
        lab.run(*arguments, umask=0)
    assert {path.stat().st_mode & 0o777 for path in (lab.directory / "out").rglob("*") if path.is_file()} == {0o640}


@pytest.mark.parametrize("name", ["index.html", "style.css"])
def test_report_replaces_no_file_that_it_did_not_write(team, name):
    team.add_history(builds=2)
    mine = team.lab.write(f"../www/{name}", b"mine")
    assert name in team.lab.run("report", "www", code=USAGE_ERROR)
    assert mine.read_text() == "mine"


def test_a_typo_in_the_base_branch_deletes_no_history(team):
    team.add_history()
    team.upload(branch="old")
    team.wait(days=399)
    team.upload()
    for base in ("main", "mian", "main"):
        team.lab.ingest(base_branches=base, retention__branch_builds="90d")
        team.lab.run("prune")
    assert team.lab.query_column("SELECT branch FROM builds") == ["main"] * 9


def test_prune_keeps_an_archive_that_holds_more_than_results(lab):
    lab.ingest(retention__files="1ms")
    more = lab.write(f"{make_sha(1)}.zip", create_zip({"a.json": make_lighthouse_report(), "app.js": b"the only copy"}))
    results = lab.write(f"{make_sha(2)}.zip", create_zip({"a.json": make_lighthouse_report()}))
    lab.ingest()
    lab.run("prune")
    assert more.exists() and not results.exists()


def test_prune_empties_no_backfill_that_was_ingested_first(lab):
    old = lab.write(f"../archive/main/{make_sha(1)}/a.json", make_lighthouse_report())
    lab.run("ingest", "archive", "--set", "retention.files=1ms")
    assert "may be a backfill" in lab.run("prune")
    lab.watch()
    lab.run("prune")
    assert old.exists()


def test_a_directory_that_was_ingested_under_a_project_stays_in_it(team):
    for _ in range(3):
        team.upload()
    team.lab.ingest("--project", "shop")
    team.lab.watch()
    assert team.gate_with_retries(make_page(weight=900_000)) == FAIL


def test_a_link_blocks_its_build_unless_it_leads_to_a_file_beside_it(team):
    lab = team.lab
    team.add_history()
    directory = lab.drop / "a" / team.upload(branch="a")
    (directory / "latest.json").symlink_to(next(directory.iterdir()).name)
    assert team.gate(team.last) == PASS
    for target in ("../elsewhere/slow.json", "staging/slow.json"):
        (directory / "slow.json").symlink_to(lab.write(target, make_lighthouse_report(bytes=900_000)))
        assert "slow.json" in lab.gate(team.last, UNJUDGED)
        (directory / "slow.json").unlink()


def test_html_twins_are_no_runs_and_a_spoilt_one_blocks_nothing(lab):
    for number in range(3):
        report = make_lighthouse_report()
        lab.write(f"main/{make_sha(1)}/lhr-{number}.json", report)
        lab.write(f"main/{make_sha(1)}/lhr-{number}.html", make_html_report(report))
    lab.ingest()
    assert "3 of 3 runs clean" in lab.gate(make_sha(1), PASS)
    formatted = make_html_report(report).replace(b'"lighthouseVersion"', b"lighthouseVersion")
    lab.write(f"main/{make_sha(1)}/lhr-2.html", formatted)
    lab.gate(make_sha(1), PASS)
    lab.write(f"main/{make_sha(1)}/lhr-3.html", formatted)
    lab.gate(make_sha(1), UNJUDGED)


def test_a_killed_job_does_not_spoil_the_next_download(team):
    lab = team.lab
    team.add_history()
    shutil.copy(lab.db, lab.directory / "job.db")
    with contextlib.closing(sqlite3.connect(lab.directory / "job.db")) as killed:
        killed.executescript("PRAGMA journal_mode = WAL; DELETE FROM _run; DROP TABLE _history_entry")
        left = {path: path.read_bytes() for path in lab.directory.glob("job.db-*")}
    lab.run("export", "--baseline", "published.db")
    shutil.copy(lab.directory / "published.db", lab.directory / "job.db")
    for path, content in left.items():
        path.write_bytes(content)
    team.measure("../job", [make_page(weight=900_000)])
    assert left and team.gate("job", "--db", "job.db", "--branch", "a", "--sha", make_sha("job")) == FAIL


def test_status_names_a_site_that_cannot_be_written_and_a_deleted_one_comes_back(lab):
    lab.add_history()
    lab.write("../site", b"in the way")
    lab.watch(report__dir=lab.directory / "site")
    wait_until(lambda: lab.run_json("status")["daemon"].startswith("in trouble"))
    (lab.directory / "site").unlink()
    wait_until(lambda: lab.run_json("status")["daemon"] == "keeping up")
    (lab.directory / "site").rename(lab.directory / "gone")
    wait_until(lambda: all((lab.directory / "site" / name).exists() for name in ("baseline.db", "index.html")))


def test_status_names_settings_that_were_refused(lab):
    lab.watch(*lab.write_config("gate.k = 3"))
    for text, state in (("gate.kk = 3", "the next start will fail"), ("gate.k = 4", "keeping up")):
        lab.write_config(text)
        lab.daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: state in lab.run_json("status")["daemon"])


def test_the_example_lab_fails_when_every_run_does(lab):
    lab.write("../bin/lighthouse", b"#!/bin/sh\nexit 1\n").chmod(0o755)
    env = lab.env | {"PATH": f"{lab.directory}/bin:{lab.env['PATH']}"}
    assert subprocess.run([REPOSITORY / "config/lab.sh", lab.drop, HOME], env=env).returncode == 1
    assert list(lab.drop.rglob("done")) == []
