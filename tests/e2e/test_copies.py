"""Backups, gating from another machine, and retention."""
import random
import shutil

import pytest
from harness import SANITIZED, wait_until
from reports import HOME, get_hours_ago, make_lighthouse_report, make_sha

PULL_REQUEST = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_HEAD_REF": "cart"}


def test_a_backup_of_a_live_database(lab):
    lab.add_history()
    lab.watch()
    for _ in range(2):
        lab.run("export", "backup.db")
    assert [file.name for file in lab.directory.glob("*backup*")] == ["backup.db"]
    assert lab.dump_views(lab.directory / "backup.db") == lab.dump_views()
    assert "the database itself" in lab.run("export", lab.db, code=2)


@pytest.mark.parametrize("seed", range(4))
def test_a_baseline_gives_the_daemons_verdict(lab, seed):
    chance, pages = random.Random(seed), [HOME, HOME + "cart"]
    for number in range(50):
        lcp = chance.choice([2000, 2020, 2050, 2030, 2010, 2600]) + (900 if number > 45 and seed % 2 else 0)
        lab.add_build(number, branch=chance.choice(["main"] * 4 + ["cart"]), pages=pages, lcp=lcp)
    lab.ingest(**{"hook.command": "['notify', 'HOOK-SECRET']"})
    lab.run("export", "--baseline", "baseline.db")
    assert b"HOOK-SECRET" not in (lab.directory / "baseline.db").read_bytes()
    for number, (lcp, hour) in enumerate([(2600, 48.5), (2600, 60), (2950, 61), (5000, 62), (2000, 63)]):
        commit = lab.add_build(
            f"pr {number}", branch="cart", pages=pages[: 1 if number == 4 else 2], lcp=lcp, hour=hour
        )
        shutil.copytree(lab.drop / "cart" / commit, lab.directory / f"{number}/.lighthouseci")
        lab.ingest()
        verdict = lab.query_column("SELECT verdict FROM builds WHERE sha = ?", commit)[0]
        code = 3 if number == 4 else {"fail": 1, "suspect": 4}.get(verdict, 0)
        there = lab.run_json(
            "gate",
            f"{number}/.lighthouseci",
            "--db",
            "baseline.db",
            code=code,
            env=PULL_REQUEST | {"GITHUB_SHA": commit},
        )
        here = lab.run_json("gate", commit, code=code)
        assert there | {"build": None} == here | {"build": None}


def test_a_copy_evaluates_with_the_attempts_from_before_its_start(lab):
    lab.add_history()
    for attempt in range(9):
        commit = lab.add_build("slow", lcp=3000 + 100 * attempt)
    lab.ingest()
    lab.run("export", "--baseline", "baseline.db")
    checks = lab.run_json("gate", commit, code=1)["checks"]
    assert (checks[0]["metric"], checks[0]["value"]) == ("lcp", 3700)  # The P75 of the last five attempts.
    assert lab.run_json("gate", commit, "--db", "baseline.db", code=1)["checks"] == checks


def test_a_baseline_of_forty_pages_is_small_and_knows_stale_reports(lab):
    pages = [f"{HOME}{number}" for number in range(40)]
    builds = 35 if SANITIZED else 130
    for build in range(builds):
        lab.write(
            f"main/{make_sha(build)}/all.json",
            [
                {
                    key: value
                    for key, value in make_lighthouse_report(page, build, lcp=2000 + build % 7).items()
                    if key != "entities"
                }
                for page in pages
            ],
        )
    lab.ingest()
    lab.run("export", "--baseline", "baseline.db")
    assert (lab.directory / "baseline.db").stat().st_size < 2_000_000
    lab.drop_root()
    assert "already counts" in lab.gate(
        f"drop/main/{make_sha(builds - 30)}",
        3,
        "--db",
        "baseline.db",
        env=PULL_REQUEST | {"GITHUB_SHA": make_sha("new")},
    )


def test_retention_is_off_by_default_and_deletes_only_what_is_stored(lab):
    lab.add_history()
    lab.add_build("old branch", branch="cart")
    lab.add_build("new branch", branch="cart", hour=get_hours_ago(-1))
    kept = [
        lab.write(name, content)
        for name, content in {
            "cut.json": b"{",
            "other.json": {},
            "notes.txt": b"",
            "x/build.json": {},
            "changed.json": make_lighthouse_report(),
        }.items()
    ]
    lab.ingest()
    lab.run("exclude", make_sha("old branch"), "--reason", "stays")
    shutil.copytree(lab.drop / "cart" / make_sha("old branch"), lab.directory / "stale")
    assert "off" in lab.run("prune")
    lab.ingest(retention__files="1ms", retention__branch_builds="1ms")
    lab.write("changed.json", make_lighthouse_report())
    before, files = lab.dump_views(), set(lab.drop.rglob("*"))
    assert len(lab.run_json("prune", "--dry-run")["files"]) == 10
    assert (lab.dump_views(), set(lab.drop.rglob("*"))) == (before, files)
    assert lab.run_json("prune")["builds"] == 1
    assert {file for file in lab.drop.rglob("*") if file.is_file()} == set(kept)
    assert lab.query_column("SELECT sha FROM builds WHERE branch = 'cart'") == [make_sha("new branch")]
    assert lab.dump_views()["window_samples"] == before["window_samples"] and lab.count("decisions") == 1
    assert "already counts" in lab.gate("stale", 3, "--sha", make_sha("newer"))


def test_the_daemon_prunes(lab):
    lab.watch(retention__files="1ms")
    lab.gate(lab.add_build(1), 0)
    wait_until(lambda: not list(lab.drop.rglob("*.json")))
    lab.gate(make_sha(1), 0)
