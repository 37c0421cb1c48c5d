"""Databases that released versions wrote."""
import contextlib
import itertools
import lzma
import shutil
import signal
import sqlite3
import tarfile

import pytest
from harness import wait_until
from reports import DATA, HOME, load_recorded, make_sha, make_view, make_webpagetest_result
from team import CART, FAIL, PASS, make_page


def restore(lab, name):
    lab.db.write_bytes(lzma.decompress((DATA / name).read_bytes()))


def change(db, script):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def read_schema(lab, db):
    return lab.query_rows(
        'SELECT m.type, m.name, c.name, c.type, c."notnull", c.dflt_value, c.pk, i.name FROM sqlite_master m'
        " LEFT JOIN pragma_table_info(m.name) c LEFT JOIN pragma_index_info(m.name) i ORDER BY m.name, c.name, i.seqno",
        db=db,
    )


def test_format_1_opens_whole(lab):
    restore(lab, "format-1.db.xz")
    change(lab.db, "CREATE VIEW mine AS SELECT count(*) FROM runs")
    runs, values = lab.query_rows("SELECT * FROM runs"), lab.query_rows("SELECT * FROM build_metrics")
    decisions = lab.query_rows("SELECT * FROM decisions")
    lab.ingest()
    assert (lab.query_column("SELECT * FROM mine"), lab.count("builds"), len(decisions)) == ([320], 32, 2)
    assert sorted(row[:-3] for row in lab.query_rows("SELECT * FROM runs")) == sorted(runs)
    assert sorted(row[:-1] for row in lab.query_rows("SELECT * FROM build_metrics")) == sorted(values)
    assert [row[:-1] for row in lab.query_rows("SELECT * FROM decisions")] == decisions
    assert lab.count("runs WHERE browser LIKE '%Chrome %'") == 320
    assert lab.count("other_metrics WHERE metric = 'script_bytes' AND value > 0") == 300
    lab.gate("cfe9409", 0)
    lab.run("accept", "221effc", "--undo")
    assert "/app.32.js takes" in lab.gate("cfe9409", 1)

    change(lab.db, "DROP VIEW mine")
    lab.run("ingest", lab.drop, "--db", "new.db")
    assert read_schema(lab, lab.db) == read_schema(lab, lab.directory / "new.db")


def test_format_2_opens_whole_and_its_accepts_hold(team):
    """tests/data/README.md tells the history."""
    lab = team.lab
    restore(lab, "format-2.db.xz")
    queries = ["SELECT * FROM decisions", "SELECT sha, page, outcome, lcp, bytes FROM runs"]
    queries.append("SELECT build, page, metric, p75 FROM build_metrics")
    old_rows = [sorted(lab.query_rows(query), key=repr) for query in queries]
    lab.ingest()
    assert all(old_rows) and [sorted(lab.query_rows(query), key=repr) for query in queries] == old_rows
    assert lab.query_rows("SELECT project, metric, state FROM regressions WHERE state = 'accepted' ORDER BY 1") == [
        ("default", "tbt", "accepted"),
        ("default", "tbt", "accepted"),
        ("shop", "bytes", "accepted"),
    ]
    lab.hour, team.names = 100, itertools.count(10_000)
    main = make_page(weight=740_000), make_page(CART, final=HOME + "login")
    heavier = main[0] | {"bytes": 900_000}, main[1]
    assert [team.gate_with_retries(*heavier, branch=name, project="shop") for name in ("meant", "other")] == [
        PASS,
        FAIL,
    ]
    assert team.gate_with_retries(*main, project="shop") == PASS
    lab.run("ingest", lab.drop, "--db", "new.db")
    assert read_schema(lab, lab.db) == read_schema(lab, lab.directory / "new.db")


def test_its_runs_keep_their_identities(lab):
    restore(lab, "format-1.db.xz")
    with tarfile.open(DATA / "shop.tar.xz") as archive:
        archive.extractall(lab.drop / "stale")
    lab.write("stale/build.json", {"sha": make_sha("new"), "branch": "main"})
    lab.ingest()
    assert lab.query_rows("SELECT outcome, count(*) FROM runs WHERE sha = ?", make_sha("new")) == [("duplicate", 320)]


def test_identities_never_change(lab):
    for name in ("v13-default", "v9-moto-g4", "v13-secrets", "v13-no-fcp"):
        lab.write(f"{name}.json", load_recorded(name))
    lab.write("webpagetest.json", make_webpagetest_result(make_view(), make_view(2300)))
    lab.ingest()
    assert lab.query_column("SELECT identity FROM _run ORDER BY identity") == [
        -8414682663371215747,
        -5216656418601199736,
        -2241804816758430701,
        -1887274295500822857,
        2172232887251325829,
        3231114946967852027,
    ]


def test_what_it_had_accepted_or_adopted_stays_so(team):
    """tests/data/README.md tells the history."""
    lab = team.lab
    restore(lab, "format-1-decisions.db.xz")
    lab.ingest()
    lab.hour, team.names = 400, itertools.count(10_000)
    assert lab.query_rows("SELECT metric, state, history FROM regressions ORDER BY since") == [
        ("bytes", "accepted", "commits"),
        ("lcp", "adopted", "scheduled"),
    ]
    assert set(lab.query_column("SELECT verdict FROM builds")) == {"fail", "pass", "warming"}
    main = make_page(weight=740_000, tbt=None), make_page(CART, final=HOME + "login")
    heavier = main[0] | {"bytes": 900_000}, main[1]
    assert [team.gate_with_retries(*heavier, branch=name) for name in ("meant", "other")] == [PASS, FAIL]
    assert team.gate_with_retries(*main) == PASS


def test_secrets_that_format_1_kept_are_removed_and_their_series_go_on(team):
    lab, secret = team.lab, "FAKE9xQ2mVb7Lk0sT4wZr8Ye"
    restore(lab, "format-1-secrets.db.xz")
    assert secret.encode() in lab.db.read_bytes()
    lab.ingest()
    assert [path.name for path in lab.directory.glob("tidemark.db*") if secret.encode() in path.read_bytes()] == []
    lab.hour, team.names = 400, itertools.count(10_000)
    commit = team.upload(
        make_page(f"{HOME}account?refreshtoken=new", weight=740_000), make_page(f"{HOME}share/{secret}")
    )
    result = make_webpagetest_result(make_view(2250, date=1_705_500_000), location="Dulles:Chrome")
    lab.write(f"main/{commit}/webpagetest.json", result)
    lab.ingest()
    assert {check["status"] for check in lab.run_json("gate", commit)["checks"]} == {"pass"}


def test_it_can_be_read_and_backed_up_without_being_upgraded(lab):
    restore(lab, "format-1.db.xz")
    change(lab.db, "REPLACE INTO _meta VALUES ('settings', 'retired = 1\n[gate]\nalso_retired = 2')")
    lab.run("export", "backup.db")
    lab.run("export", "--baseline", "baseline.db")
    assert lab.run_json("status")["series"] == 2
    assert [lab.query_rows("PRAGMA user_version", db=db) for db in (lab.db, lab.directory / "backup.db")] == [
        [(1,)]
    ] * 2
    assert lab.dump_views(lab.directory / "backup.db") == lab.dump_views()
    lab.gate("cfe9409", 0, "--db", "baseline.db")
    lab.gate("cfe9409", 0)


def test_a_kill_during_the_upgrade_leaves_the_old_database(lab):
    restore(lab, "format-1.db.xz")
    shutil.copy(lab.db, lab.directory / "other.db")
    lab.run("ingest", lab.drop, "--db", "other.db")
    old, new = lab.dump_views(), lab.dump_views(lab.directory / "other.db")
    for writes in range(1, 10_000, 97):
        (lab.set_fault("kill") / "kill").write_text(str(writes))
        code = lab.spawn("ingest", lab.drop).wait(60)
        assert lab.query_rows("PRAGMA integrity_check") == [("ok",)]
        if lab.query_rows("PRAGMA user_version") != [(1,)]:
            break
        assert code == -signal.SIGKILL and lab.dump_views() == old
    assert writes > 100 and lab.dump_views() == new


@pytest.mark.parametrize("older", ["UPDATE _meta SET value = 1 WHERE key = 'rules'", "PRAGMA user_version = 1"])
def test_a_baseline_copy_of_another_version_is_refused_by_name(team, older):
    team.add_history()
    team.lab.run("export", "--baseline", "copy.db")
    change(team.lab.directory / "copy.db", older)
    assert "is a baseline copy of format" in team.lab.gate(team.last, 2, "--db", "copy.db")


def test_rows_that_other_rules_derived_are_made_again_but_not_under_their_daemon(team):
    lab = team.lab
    team.add_history()
    views = lab.dump_views()
    lab.watch()
    wait_until(lambda: lab.run_json("status")["daemon"] == "keeping up")
    change(lab.db, "UPDATE _meta SET value = 1 WHERE key = 'rules'; DELETE FROM _value")
    assert "restart the daemon" in lab.gate(team.last, 2)
    lab.stop()
    lab.watch()
    assert lab.dump_views() == views


def test_a_name_that_is_not_known_is_an_error(team):
    team.add_history()
    team.lab.run("exclude", team.last, "--reason", "a test")
    change(team.lab.db, "UPDATE _decision SET kind = 'ignore'")
    assert "damaged record" in team.lab.run("replay", code=2)
