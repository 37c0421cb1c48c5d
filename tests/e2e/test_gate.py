"""Verdicts, exit codes and their output."""
import itertools
import json
import os
import pty
import shutil
import time
import xml.etree.ElementTree as xml

import pytest
from harness import wait_until
from reports import HOME, make_lighthouse_report, make_sha
from team import CART, make_page


@pytest.fixture
def warm(lab):
    lab.add_history(pages=[HOME, CART], runs=5)
    lab.ingest()
    return lab


def gate_both_rules(lab, name, runs=5, **options):
    return lab.add_build(name, pages=[HOME, CART], runs=runs, **options)


@pytest.mark.parametrize("value, code, status", [(205, 0, "pass"), (260, 1, "fail"), (150, 0, "improvement")])
def test_the_band_alone(lab, value, code, status):
    (lab.directory / "h.json").write_text(
        '{"inp": [999, 188,192,190,195,187,191,189,193,190,188,194,190], "lcp": [1, 2]}'
    )
    (check,) = lab.run_json("gate", "--history", "h.json", f"inp={value}", code=code)["checks"]
    assert (check["status"], check["lower"], check["upper"]) == (status, 160, 220)
    lab.run("gate", "--history", "h.json", "inp=205", "--set", "gate.rule=plain", code=1)
    assert "2 values of lcp" in lab.run("gate", "--history", "h.json", "lcp=1", code=3)
    assert not lab.db.exists()


def test_replaying_a_history_file(lab):
    (lab.directory / "h.json").write_text(json.dumps({"=a,b": {"tbt": [100] * 5 + [400] * 3, "cls": [0]}}))
    rows = lab.run("replay", "h.json", "--format", "csv", "--set", "gate.accept_after=2").splitlines()
    assert rows[0] == "page,metric,index,value,status"
    assert rows[6:] == [
        f'"\'=a,b",{row}' for row in ("tbt,5,400,fail", "tbt,6,400,fail", "tbt,7,400,pass", "cls,0,0,warming")
    ]


def test_one_odd_run_does_not_rescue_a_slow_page(warm):
    commit = gate_both_rules(warm, 1, runs=4, lcp=3700)
    for template in ("v13-desktop", "v13-load-timeout"):
        warm.write(f"main/{commit}/{template}.json", make_lighthouse_report(hour=warm.hour, template=template, lcp=500))
    assert warm.run_json("gate", commit, code=1)["checks"][0]["value"] == 3700


@pytest.mark.parametrize("branch", ["main", "cart"])
def test_runs_that_disagree_are_suspect(team, branch):
    team.add_history()
    commit = team.upload(make_page(lcp=[2400, 3900, 2400, 3900, 2400]), branch=branch)
    team.lab.gate(commit, 4)
    assert team.lab.run_json("gate", commit, "--allow-suspect")["verdict"] == "suspect"


def test_a_branch_is_not_blamed_for_what_main_has(warm):
    gate_both_rules(warm, "bad", lcp=3000)
    gate_both_rules(warm, "still bad", lcp=3000)
    assert warm.run_json("gate", gate_both_rules(warm, "pr", branch="cart", lcp=3050))["verdict"] == "inherited"
    warm.gate(gate_both_rules(warm, "worse", branch="cart", lcp=4000), 1)
    windows = warm.query_rows("SELECT * FROM windows")
    warm.run("accept", make_sha("worse"), "--reason", "intentional")
    warm.gate(gate_both_rules(warm, "next", branch="cart", lcp=4050), 0)
    warm.gate(gate_both_rules(warm, "other", branch="search", lcp=4050), 1)
    assert warm.query_rows("SELECT * FROM windows") == windows


def test_accepting_one_page_or_metric(warm):
    commit = gate_both_rules(warm, 1, lcp=3000, tbt=400)
    assert "still fail" in warm.run("accept", commit, "--page", CART, "--reason", "cart")
    warm.run("accept", commit, "--metric", "TBT", "--reason", "tbt")
    assert warm.query_rows("SELECT page, metric FROM checks WHERE status = 'fail'") == [(HOME, "lcp")]


def test_accepting_a_commit_does_not_cover_its_later_builds(warm):
    warm.run("accept", gate_both_rules(warm, 1, lcp=3000), "--reason", "intentional")
    warm.gate(gate_both_rules(warm, 1, lcp=4000), 1)


def test_accept_before_adopts_only_lasting_changes(lab):
    for number, lcp in enumerate([2000] * 6 + [3000] * 7 + [4500] + [3000] * 2 + [4500] * 6):
        lab.add_build(number, hour=24 * number, runs=5, lcp=lcp)
    lab.ingest()
    before = lab.dump_views()
    lab.run("accept", "--before", "2024-01-16", "--reason", "backfill")
    assert lab.query_column("SELECT state FROM regressions ORDER BY since") == ["accepted", "fixed", "open"]
    lab.run("accept", "--before", "2024-01-16", "--undo")
    assert lab.dump_views() == before


@pytest.mark.parametrize("branch", ["main", "cart"])
@pytest.mark.parametrize(
    "change, cause",
    [({"final": HOME + "login?next=1"}, "redirects to /login"), ({"tbt": None}, "tbt is no longer measured")],
)
def test_a_redirect_or_lost_metric_is_broken_until_accepted(warm, branch, change, cause):
    assert cause in warm.gate(gate_both_rules(warm, 1, branch=branch, **change), 3)
    assert warm.count(f"build_metrics WHERE sha = '{make_sha(1)}' AND metric = 'tbt'") == 0
    warm.run("accept", make_sha(1), "--reason", "intentional")
    warm.gate(gate_both_rules(warm, 2, branch=branch, **change), 0)


def test_half_the_runs_failing_is_broken(warm):
    commit = gate_both_rules(warm, 1, runs=2)
    for number, code in enumerate([0, 3]):
        warm.write(f"main/{commit}/x{number}.json", make_lighthouse_report(hour=warm.hour, template="v13-no-fcp"))
        assert ("2 of 4 runs failed" in warm.gate(commit, code)) == (code == 3)
    warm.ingest(gate__min_runs=6)
    assert warm.count("windows WHERE size > 0") == 0


def test_budgets(warm):
    warm.ingest(*warm.write_config('metrics.score.budget = 50\n[[pages.budget]]\npage = "/cart"\nlcp = "2.05s"\n'))
    for _ in range(3):
        commit = gate_both_rules(warm, 1, lcp=2190)
    warm.run("accept", commit, "--reason", "does not lift it")
    assert "over the budget of 2050 ms" in warm.gate(commit, 1)
    assert warm.query_rows("SELECT DISTINCT page, metric FROM checks WHERE status = 'fail'") == [(CART, "lcp")]


def test_what_cannot_be_evaluated_says_why(warm):
    assert "no build of it" in warm.gate(make_sha("absent"), 3)
    assert "not a commit" in warm.gate("abc", 2)
    assert "profiles" in warm.gate(gate_both_rules(warm, 1, template="v13-desktop"), 3)
    assert "pages.rewrite" in warm.gate(warm.add_build(2, branch="a", pages=["https://pr-2.shop.example/"]), 3)
    assert "its lab is new" in warm.gate(gate_both_rules(warm, 3, branch="b", template="v9-moto-g4"), 3)
    warm.run("accept", make_sha(3), "--reason", "another Lighthouse")
    warm.gate(make_sha(3), 0)
    assert CART in warm.gate(warm.add_build(4, branch="c"), 3)
    assert warm.run_json("gate", make_sha(4), "--allow-missing")["verdict"] == "broken"


def test_a_rerun_without_a_clean_run_does_not_hide_behind_the_first(warm):
    warm.gate(gate_both_rules(warm, 1), 0)
    warm.write(f"main/{make_sha(1)}/again/build.json", {"id": 2})
    warm.gate(gate_both_rules(warm, 1, directory=f"main/{make_sha(1)}/again", template="v13-desktop"), 3)


def test_pages_that_are_always_new(lab):
    lab.ingest()
    for number, code in enumerate([0, 3, 3]):
        output = lab.gate(lab.add_build(number, pages=[f"{HOME}?cb={number}"]), code)
    assert "pages.rewrite" in output
    lab.ingest(*lab.write_config("[[pages.rewrite]]\nmatch = '(.*)\\?cb=\\d+'\nreplace = '$1'\n"))
    lab.gate(make_sha(2), 0)
    assert lab.query_rows("SELECT DISTINCT page, size FROM windows") == [(HOME, 3)]


def test_a_short_file_blocks_until_it_is_deleted_or_a_new_build_starts(warm):
    start = time.monotonic()
    commit = gate_both_rules(warm, 1)
    short = warm.write(f"main/{commit}/short.json", b'{"a')
    warm.gate(commit, 3)
    short.unlink()
    warm.gate(commit, 0)
    warm.write(short, b'{"a')
    warm.gate(commit, 3)
    # The file belongs to the build whose arrival is nearer to its own, which must be the first.
    end = time.monotonic()
    wait_until(lambda: time.monotonic() - end > end - start)
    warm.gate(gate_both_rules(warm, 1), 0)


def test_one_commit_on_two_branches(warm):
    gate_both_rules(warm, 1)
    gate_both_rules(warm, 1, branch="cart", lcp=3000)
    assert "on main" in warm.gate(make_sha(1), 0)
    warm.gate(make_sha(1), 0, "--branch", "main")
    warm.gate(make_sha(1), 1, "--branch", "cart")


def test_gating_directories(warm):
    gate_both_rules(warm, 1, branch="cart", lcp=3000)
    warm.gate(f"drop/cart/{make_sha(1)}/", 1)
    assert "no usable" in warm.gate("drop/cart/1234abc/", 3)
    assert "No such file" in warm.gate("./nowhere", 2)
    assert "several builds" in warm.gate("drop/main", 2)
    windows = warm.query_rows("SELECT * FROM windows")
    gate_both_rules(warm, 2, directory="../out/main", lcp=3000)
    warm.gate("out", 1)
    warm.gate("out", 1)
    assert warm.count("builds WHERE sha IS NULL") == 1 and warm.query_rows("SELECT * FROM windows") == windows
    shutil.rmtree(warm.directory / "out/main")
    assert "no usable" in warm.gate("out", 3)
    gate_both_rules(warm, 3, directory="../out")
    warm.gate("out", 0, "--sha", make_sha(3), "--branch", "main")
    assert make_sha(3) in warm.query_column("SELECT sha FROM window_samples")


def test_a_directory_elsewhere_is_of_the_only_project_unless_it_names_another(lab):
    lab.add_history()
    lab.ingest("--project", " shop ")
    lab.add_build(1, directory="../a")
    assert lab.run_json("gate", "a")["project"] == "shop"
    lab.add_build(2, directory="../b")
    lab.write("../b/build.json", {"project": "blog"})
    assert lab.run_json("gate", "b", code=3)["project"] == "blog"


def test_wait_ends_with_done(warm):
    warm.watch()
    gate = warm.spawn("gate", make_sha(1), "--wait")
    warm.add_build(1, hour=50)
    wait_until(lambda: warm.count(f"builds WHERE sha = '{make_sha(1)}'"))
    warm.add_build(1, hour=50, pages=[CART], runs=5, lcp=3000)
    warm.write(f"main/{make_sha(1)}/done")
    assert gate.wait(30) == 1


def test_one_tag_on_forty_pages_is_one_change(lab):
    pages = [f"{HOME}{number}" for number in range(40)]
    lab.add_history(6, pages=pages, runs=5)
    for run, (number, url) in itertools.product(range(5), enumerate(pages)):
        report = make_lighthouse_report(url, 10)
        report["audits"]["total-byte-weight"]["numericValue"] = 330_000
        report["audits"]["network-requests"]["details"]["items"].append(
            {"url": "https://tags.example/tag.js?id=1", "transferSize": 95_000 + 1000 * number}
        )
        lab.write(f"main/{make_sha('tag')}/{number}-{run}.json", report)
    lab.ingest()
    (change,) = lab.run_json("changes", "--since", "2024-01-01")["changes"]
    assert change["sha"] == make_sha("tag") and len(change["pages"]) == 40
    assert [cause.split(" (")[0] for cause in change["causes"]] == ["https://tags.example/tag.js is new"]
    assert "Nothing" in lab.run("changes", "--since", "7d")


def test_drift_is_mentioned_and_fails_nothing(warm):
    for number in range(19):
        commit = gate_both_rules(warm, number, lcp=2000 * (1 + 0.01 * number))
    assert "has crept" in warm.gate(commit, 0)
    assert warm.query_rows("SELECT page, metric, percent > 7 FROM drift ORDER BY page") == [
        (HOME, "lcp", 1),
        (CART, "lcp", 1),
    ]


def test_a_series_that_has_stopped_retires(warm):
    gate_both_rules(warm, 1, lcp=3000)
    warm.add_history(10)
    warm.add_build(2, hour=24 * 29)
    warm.ingest()
    assert CART in warm.run("status")
    warm.add_build(3, hour=24 * 32)
    warm.ingest()
    assert CART not in warm.run("status")
    assert warm.query_column("SELECT state FROM regressions ORDER BY page") == ["fixed", "retired"]


def test_uploaded_text_stays_text(lab):
    url = HOME + "<b>|`x`](javascript:1)\x1b[31m\uffff&"
    lab.add_history(pages=[url])
    lab.ingest()
    lab.write(f"x/{make_sha(1)}/build.json", {"branch": "@all\n# <i>"})
    commit = lab.add_build(1, branch="x", pages=[url], runs=5, lcp=3000)
    assert "\x1b" not in lab.gate(commit, 1)
    suite = xml.fromstring(lab.gate(commit, 1, "--format", "junit"))
    assert (suite.get("tests"), suite.get("failures")) == ("6", "1")
    assert suite.find(".//testcase[failure]").get("classname").startswith(HOME + "<b>|")
    markdown = lab.gate(commit, 1, "--format", "markdown")
    rows = [line for line in markdown.splitlines() if line.startswith("| ")]
    assert rows[1].startswith("| **fail** |") and {row.count("|") for row in rows} == {7}
    outside_code = "".join(markdown.split("`")[::2])
    assert not any(text in outside_code for text in ("<b>", "<i>", "@all", "javascript"))
    assert xml.fromstring(lab.gate(make_sha(2), 3, "--format", "junit")).get("errors") == "1"


def test_colour_only_on_a_terminal(warm):
    commit = gate_both_rules(warm, 1, lcp=3000)
    ours, theirs = pty.openpty()
    assert warm.spawn("gate", commit, stdout=theirs).wait(30) == 1
    assert os.read(ours, 100).startswith(b"\x1b[1;31mfail")
    assert "\x1b" not in warm.gate(commit, 1)
