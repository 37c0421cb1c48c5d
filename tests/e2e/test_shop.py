"""The main job on 32 recorded builds of a small shop."""
import csv
import json
import statistics
import subprocess

import pytest
from harness import wait_until
from reports import AUDITS, DATA

BUILDS = list(csv.DictReader((DATA / "shop.tsv").read_text().splitlines(), delimiter="\t"))
# The second and third builds ran on machines far slower than the first, which one attempt cannot pass.
UNSETTLED = {row["sha"] for row in BUILDS[1:3]}
UNDOES_IMPROVEMENT = BUILDS[26]["sha"]  # It restores the picture that `small-hero` had replaced.
FIRST = {row["change"]: row["sha"] for row in reversed(BUILDS)}


def unpack(lab):
    subprocess.run(["tar", "-xf", DATA / "shop.tar.xz", "-C", lab.drop], check=True)


@pytest.fixture
def shop(lab):
    unpack(lab)
    lab.ingest()
    return lab


def test_the_daemon_evaluates_every_build(lab):
    lab.watch()
    unpack(lab)
    for row in BUILDS:
        code = {"none": 0, "small-hero": 0, "http-500": 3, "login": 3}.get(row["change"], 1)
        code = 4 if row["sha"] in UNSETTLED else 1 if row["sha"] == UNDOES_IMPROVEMENT else code
        verdict = lab.run_json("gate", row["sha"][:7], code=code)["verdict"]
        assert (verdict == "improvement") == (row["change"] == "small-hero")

    values = lab.query_rows(
        "SELECT sha, page, metric, p75 FROM build_metrics WHERE metric IN ('lcp', 'tbt', 'cls', 'bytes')"
    )
    assert len(values) == 4 * (2 * 32 - 2)
    for commit, page, metric, p75 in values:
        files = (lab.drop / "main" / commit).glob("product*" if page.endswith("product") else "home*")
        runs = [json.loads(file.read_text())["audits"][AUDITS[metric]]["numericValue"] for file in files]
        assert p75 == pytest.approx(statistics.quantiles(runs, method="inclusive")[2], rel=1e-12)
    wait_until(lambda: all(f"build {row['sha'][:7]}-" in lab.read_log() for row in BUILDS))
    assert "/vendor/tag.js is new" in lab.read_log()


def test_compare_names_what_changed(shop):
    assert "/vendor/tag.js is new (95 kB)" in shop.run("compare", "96d1761", "65feeec")


def test_checks_say_why(shop):
    def reason(change, metric):
        return shop.query_column(
            "SELECT reason FROM checks WHERE sha = ? AND metric = ? ORDER BY page", FIRST[change], metric
        )[0]

    assert "/hero-large.jpg is new (452 kB); image bytes +364 kB" in reason("large-hero", "lcp")
    assert "/vendor/tag.js is new (95 kB)" in reason("tag", "bytes")
    assert "/app.28.js takes" in reason("heavy-app", "tbt") and "is new" not in reason("heavy-app", "tbt")
    output = shop.gate(FIRST["tag"], 1)
    assert output.count("/vendor/tag.js is new") == output.count("/vendor/tag.js is new (95 kB), on 2 pages") == 1
    explained = set(shop.query_column("SELECT sha FROM checks WHERE reason IS NOT NULL"))
    assert explained == {row["sha"] for row in BUILDS if row["change"] != "none"} | {UNDOES_IMPROVEMENT} | UNSETTLED


def test_excluding_a_commit_and_undoing_it(shop):
    before, commit = shop.dump_views(), BUILDS[26]["sha"]
    assert commit in shop.query_column("SELECT sha FROM window_samples")
    shop.run("exclude", commit[:9].upper(), "--reason", "it's a bad runner")
    assert commit not in shop.query_column("SELECT sha FROM window_samples")
    assert shop.query_rows("SELECT kind, sha, reason FROM decisions") == [("exclude", commit, "it's a bad runner")]
    assert "it's a bad runner" in shop.gate(commit, 3)
    shop.run("exclude", commit, "--undo")
    assert shop.dump_views() == before
    assert "no such exclude" in shop.run("exclude", commit, "--undo", code=2)


def test_a_regression_stays_open_until_it_is_accepted(shop):
    before = shop.dump_views()
    query = "SELECT DISTINCT metric, last_good_sha, builds, state FROM regressions WHERE first_sha = ?"
    assert shop.query_rows(query, FIRST["heavy-app"]) == [("tbt", BUILDS[26]["sha"], 5, "open")]
    assert shop.query_rows(query, FIRST["late-banner"])[0][2:] == (1, "fixed")
    shop.run("accept", FIRST["heavy-app"], "--reason", "a richer app")
    for row in BUILDS[27:]:
        shop.gate(row["sha"], 0, "--allow-suspect")
    assert shop.query_rows(query, FIRST["heavy-app"]) == [("tbt", BUILDS[26]["sha"], 1, "accepted")]
    assert shop.query_rows("SELECT size, median > 200 FROM windows WHERE metric = 'tbt'") == [(5, True)] * 2
    shop.run("accept", FIRST["heavy-app"], "--undo")
    assert shop.dump_views() == before


def test_replay_changes_nothing_and_agrees_with_new_settings(shop):
    before = shop.dump_views()
    assert shop.run_json("replay")["changed"] == []
    replayed = shop.run_json("replay", "--set", "gate.rule=plain", "--sweep")
    assert shop.run_json("replay", "--set", "profiles=desktop")["verdicts"] == {"broken": 32}
    assert shop.dump_views() == before
    assert {(cell["window"], cell["k"]) for cell in replayed["sweep"]} >= {(6, 2), (12, 3), (30, 4)}
    assert all(0 < cell["failed_by_third"] <= cell["steps"] for cell in replayed["sweep"])
    shop.ingest(gate__rule="plain")
    assert replayed["changed"]
    assert dict(shop.query_rows("SELECT verdict, count(*) FROM builds GROUP BY 1")) == replayed["verdicts"]
