"""The database of a Lighthouse CI server."""
import contextlib
import json
import sqlite3

import pytest
from reports import make_lighthouse_report, make_sha
from team import USAGE_ERROR

TABLES = """
CREATE TABLE projects(id UUID PRIMARY KEY, name, slug, token, adminToken, baseBranch);
CREATE TABLE builds(id UUID PRIMARY KEY, projectId, lifecycle, hash, branch, ancestorHash, externalBuildUrl,
  author, runAt, createdAt);
CREATE TABLE runs(id UUID PRIMARY KEY, projectId, buildId, lhr TEXT);
INSERT INTO projects VALUES ('p', 'The Shop', 'shop', 'PRIVATE-1', 'PRIVATE-2', 'main');
"""


@pytest.fixture
def add_build(lab):
    with contextlib.closing(sqlite3.connect(lab.directory / "lhci.db", isolation_level=None)) as server:
        server.executescript(TABLES)

        def add(number, branch="main", base=None, lifecycle="sealed", reports=None, **metrics):
            time = f"2024-01-01 {number:02}:05:00.000 +00:00"
            ancestor = make_sha(number - 1 if base is None else base)
            row = (f"b{number}", "p", lifecycle, make_sha(number), branch, ancestor, "", "PRIVATE-3", time, time)
            server.execute("REPLACE INTO builds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            for run, text in enumerate(
                reports or [json.dumps(make_lighthouse_report(hour=number, **metrics)) for _ in range(3)]
            ):
                server.execute("REPLACE INTO runs VALUES (?, 'p', ?, ?)", (f"r{number}-{run}", f"b{number}", text))

        yield add


def test_a_history_is_imported_once_and_can_be_adopted(lab, add_build):
    for number in range(1, 9):
        add_build(number, bytes=200_000 if number < 3 else 300_000)
    add_build(9, "cart", base=2, bytes=300_000)
    add_build(10, lifecycle="unsealed", bytes=300_000)
    before = (lab.directory / "lhci.db").read_bytes()
    output = lab.run("import", "lhci.db")
    assert "27 new reports" in output and "--project shop" in output
    assert (lab.directory / "lhci.db").read_bytes() == before
    assert not any(b"PRIVATE" in path.read_bytes() for path in lab.directory.glob("tidemark.db*"))
    assert lab.query_rows("SELECT project, branch, time, base_sha, verdict FROM builds WHERE sha = ?", make_sha(9)) == [
        ("shop", "cart", "2024-01-01 09:05:00.000", make_sha(2)[:12], "fail")
    ]
    lab.gate(make_sha(8), 1)
    lab.run(*output.split("tidemark ")[-1].split())
    lab.gate(make_sha(8), 0)

    add_build(10, bytes=300_000)
    (lab.directory / "later.db").write_bytes((lab.directory / "lhci.db").read_bytes())
    assert lab.run_json("import", "later.db")["new_reports"] == 3 and lab.count("runs") == 30


def test_a_bad_report_loses_no_other(lab, add_build):
    add_build(1, reports=[None, "{", json.dumps(make_lighthouse_report())])
    assert len(lab.run_json("import", "lhci.db", "--project", "default")["unusable_files"]) == 2
    assert lab.query_rows("SELECT project, clean_runs FROM builds") == [("default", 1)]


def test_wrong_files_are_named(lab, add_build):
    assert "tidemark import" in lab.run("ingest", "lhci.db", code=USAGE_ERROR)
    for name in ("absent.db", lab.write("text.db", b"no database at all, and long enough").name, "drop/text.db"):
        assert "Lighthouse CI server" in lab.run("import", name, code=USAGE_ERROR)
    assert not lab.db.exists() and not (lab.directory / "absent.db").exists()
