"""The promises of docs/gate.md, case by case."""
import json

import pytest
from harness import wait_until
from reports import HOME, make_sha
from team import RETRY, CART, FAIL, PASS, TIMEOUT, UNJUDGED, USAGE_ERROR, make_page

USUAL, SLOW, HEAVY = make_page(), make_page(lcp=4800), make_page(weight=740_000)
UNEVEN = make_page(lcp=[2400, 3900, 2400, 3900, 2400])
BOTH = USUAL, make_page(CART)


# A build is evaluated against what it was built on


def make_page_with_ads(*weights):
    return make_page(edit=lambda report, run: report["audits"]["total-byte-weight"].update(numericValue=weights[run]))


def test_a_red_main_neither_fails_a_branch_nor_excuses_a_worse_one(team):
    team.add_history()
    assert team.gate_with_retries(HEAVY) == FAIL
    guilty = team.last
    assert team.gate_with_retries(HEAVY, branch="a") == PASS
    assert f"as on the base branch since {guilty[:7]}" in team.lab.gate(team.last, 0)
    assert team.gate_with_retries(make_page(weight=840_000), branch="b") == FAIL
    assert team.gate_with_retries(HEAVY) == FAIL
    assert f"since {guilty[:7]}" in team.lab.gate(team.last, 1)


def test_each_step_has_its_own_commit_and_a_revert_closes_its_own(team):
    team.add_history()
    first = team.add_history(make_page(weight=940_000), builds=2)[0]
    second = team.add_history(make_page(weight=1_020_000), builds=2)[0]
    assert team.get_culprit_shas("bytes") == {first, second}
    team.add_history(make_page(weight=720_000), builds=2)
    assert team.get_culprit_shas("bytes") == {second}


@pytest.mark.parametrize("before, after", [(make_page(weight=790_000), USUAL), (make_page(lcp=6000), USUAL)])
def test_a_gain_is_guarded_once_a_second_commit_shows_it(team, before, after):
    team.add_history(before)
    team.add_history(after, builds=2)
    assert team.gate_with_retries(before, branch="a") == FAIL
    assert team.gate_with_retries(before) == FAIL


def test_giving_back_one_lucky_build_passes_and_says_so(team):
    team.add_history()
    team.upload(make_page(lcp=1800))
    assert team.gate_with_retries(branch="a") == PASS
    assert "gives back a gain" in team.lab.gate(team.last, 0)
    assert team.gate_with_retries() == PASS


def test_a_page_that_may_be_empty_is_broken_until_it_recovers_or_is_accepted(team):
    empty = make_page(lcp=500, weight=40_000)
    team.add_history()
    assert [team.gate_with_retries(empty) for _ in range(6)] == [UNJUDGED] * 6
    assert team.gate_with_retries() == PASS
    assert team.gate_with_retries(empty) == UNJUDGED
    assert "not empty" in team.accept(team.last)
    assert [team.gate_with_retries(empty), team.gate_with_retries()] == [PASS, FAIL]


def test_a_creep_is_a_regression(team):
    team.add_history(builds=12)
    codes = [team.gate_with_retries(make_page(lcp=2400 * 1.012**build)) for build in range(30)]
    assert codes[:18] == [PASS] * 18 and codes[-1] == FAIL


def test_an_old_commit_under_its_short_name_closes_nothing(team):
    old = team.add_history()[6]
    guilty = team.upload(HEAVY)
    team.upload(commit=old[:7])
    assert team.get_culprit_shas("bytes") == {guilty}


def test_the_date_of_a_branchs_commit_picks_no_old_level(team):
    team.add_history(HEAVY)
    team.add_history()
    assert team.gate_with_retries(HEAVY, branch="a", time="2024-01-01T07:30:00Z") == FAIL


@pytest.mark.parametrize("deployed", [USUAL, SLOW], ids=["as before", "as slow"])
def test_a_nightly_lab_neither_fixes_nor_adopts_a_commits_regression(team, deployed):
    team.add_history()
    for _ in range(6):
        assert team.gate_with_retries(SLOW) == FAIL
        team.add_nightly_batch(deployed)


def test_a_nightly_regression_stays_open(team):
    for pages in [USUAL] * 6 + [SLOW] * 9:
        team.add_nightly_batch(pages)
    assert team.lab.query_rows("SELECT state, history FROM regressions") == [("open", "scheduled")]


def test_a_branch_uses_the_nightly_lab_only_for_pages_that_no_commit_has(team):
    team.add_history(*BOTH)
    help_page = make_page(HOME + "help")
    for _ in range(6):
        team.add_nightly_batch(SLOW, help_page)
    assert team.gate_with_retries(*BOTH, branch="a") == PASS
    assert team.gate_with_retries(SLOW, make_page(CART), branch="b") == FAIL
    assert team.gate_with_retries(*BOTH, help_page | {"bytes": 900_000}, branch="c") == FAIL


# Exit 0 is earned


def test_a_suspect_check_on_main_is_no_pass_and_excuses_no_branch(team):
    team.add_history()
    suspect_rows = team.upload(UNEVEN)
    assert team.gate(suspect_rows) == RETRY
    assert team.gate_with_retries(make_page(lcp=3900), branch="a") == UNJUDGED
    slow = team.last
    assert f"{suspect_rows[:7]} on the base branch may be just as slow" in team.lab.gate(slow, 3)
    team.add_history(builds=2)
    assert team.gate_with_retries(make_page(lcp=3900), branch="a", commit=slow) == FAIL


def test_a_lost_page_is_missed_until_someone_says_that_it_is_gone(team):
    team.add_history(*BOTH)
    assert [team.gate_with_retries() for _ in range(4)] == [UNJUDGED] * 4
    last = team.last
    assert team.lab.query_column("SELECT verdict FROM builds WHERE sha = ?", last) == ["broken"]
    assert team.gate_with_retries(branch="a") == UNJUDGED
    assert f"{CART} is gone" in team.accept(last)
    assert team.gate_with_retries() == PASS


def test_a_page_retires_after_both_a_month_and_ten_builds_and_comes_back_to_its_level(team):
    team.add_history(*BOTH)
    team.add_history(builds=10)
    assert team.gate_with_retries() == UNJUDGED
    team.wait(days=31)
    assert team.gate_with_retries() == PASS
    heavy_cart = USUAL, make_page(CART, weight=900_000)
    team.measure("../job", heavy_cart)
    assert team.gate_on_snapshot("job") == UNJUDGED  # Any commit since the page was last measured may be the cause.
    assert team.gate_with_retries(*heavy_cart) == FAIL


def test_a_lost_device_is_missed(team):
    team.lab.ingest(profiles="moto-g4-fast-3g,desktop")
    team.add_history(USUAL, make_page(template="v13-desktop"))
    assert team.gate_with_retries(branch="a") == UNJUDGED
    assert "in the lab 'lighthouse desktop" in team.lab.gate(team.last, 3)


@pytest.mark.parametrize("quiet_days", [0, 40])
@pytest.mark.parametrize("branch", ["main", "a"])
def test_a_new_lab_is_no_free_pass(team, branch, quiet_days):
    team.add_history()
    team.wait(days=quiet_days)
    other = make_page(lcp=9000, template="v9-moto-g4")
    assert team.gate_with_retries(other, branch=branch) == UNJUDGED
    team.accept(team.last)
    assert team.gate_with_retries(other, branch=branch) == PASS


def test_a_cpu_factor_that_each_job_calibrates_is_one_lab(team):
    def calibrated(factor, **metrics):
        return make_page(
            edit=lambda report, _: report["configSettings"]["throttling"].update(cpuSlowdownMultiplier=factor),
            **metrics,
        )

    for build in range(8):
        team.upload(calibrated(3.7 + 0.07 * build))
    team.lab.ingest()
    assert team.gate_with_retries(calibrated(4.01, lcp=6000)) == FAIL


def test_a_young_series_is_held_to_its_bytes(team):
    team.add_history(builds=1)
    assert [team.gate_with_retries(branch="a"), team.gate_with_retries(HEAVY, branch="b")] == [PASS, FAIL]


@pytest.mark.parametrize("timeouts, codes", [(1, [PASS]), (2, [RETRY, UNJUDGED])])
def test_a_timeout_is_a_slow_run(team, timeouts, codes):
    team.add_history()
    stalls = make_page(edit=lambda report, run: report.update(runWarnings=[TIMEOUT] * (run < timeouts)))
    assert [team.gate(team.upload(stalls, branch="a", commit=make_sha("stalls"))) for _ in codes] == codes


def test_gate_makes_no_database_and_takes_no_empty_file_for_one(team):
    team.measure("../job", [SLOW])
    (team.lab.directory / "empty.db").touch()
    for name in ("mistyped.db", "empty.db"):
        assert team.gate("job", "--db", name, "--branch", "main", "--sha", make_sha("x")) == USAGE_ERROR
    assert [(file.name, file.stat().st_size) for file in team.lab.directory.glob("*.db*")] == [("empty.db", 0)]


# Only a fix or a person ends a regression


def test_reverted_regressions_are_not_remembered_as_noise(team):
    for _ in range(3):
        team.add_history(builds=6)
        assert team.gate(team.upload(HEAVY)) == FAIL


def test_accept_moves_only_what_failed_and_prints_it(team):
    team.add_history(*BOTH)
    assert team.gate_with_retries(HEAVY, make_page(CART, lcp=1900)) == FAIL
    assert team.accept(team.last).splitlines()[1:] == [f"  {HOME} bytes at 740 kB"]
    assert [team.gate_with_retries(HEAVY, make_page(CART)) for _ in range(3)] == [PASS] * 3


def test_accept_does_not_cover_a_shard_that_arrives_later(team):
    team.add_history(*BOTH)
    commit = team.upload(HEAVY, commit=make_sha("x"), directory=f"main/{make_sha('x')}/1")
    assert team.gate(commit) == FAIL
    team.accept(commit)
    team.upload(make_page(CART, weight=2_000_000), directory=f"main/{commit}/2")
    assert team.gate(commit) == FAIL


def test_accept_before_a_date_does_not_cover_a_later_step(team):
    team.add_history()
    team.add_history(HEAVY, builds=2)
    team.accept("--before", "2024-01-03")
    team.wait(days=4)
    assert [team.gate_with_retries(make_page(weight=2_000_000)) for _ in range(6)] == [FAIL] * 6


def test_an_accept_on_a_branch_ends_after_two_weeks(team):
    team.add_history()
    assert team.gate_with_retries(HEAVY, branch="updates") == FAIL
    team.accept(team.last)
    team.wait(days=13)
    assert team.gate_with_retries(HEAVY, branch="updates") == PASS
    team.wait(days=2)
    assert team.gate_with_retries(HEAVY, branch="updates") == FAIL


def test_a_build_that_got_faster_but_is_over_budget_is_not_told_to_fix_a_regression(team):
    team.lab.ingest(metrics__lcp__budget="1500")
    team.add_history()
    output = team.lab.gate(team.upload(make_page(lcp=1800)), 1)
    assert "A budget holds" in output and "Fix the regression" not in output


# Measuring again adds evidence


def test_one_lucky_retry_does_not_clear_a_failure(team):
    team.add_history()
    for pages in (SLOW, SLOW, SLOW, SLOW, USUAL):
        team.upload(pages, branch="a", commit=make_sha("x"))
    assert team.gate(make_sha("x")) == FAIL


def test_measuring_again_counts_without_done_or_a_pause(team):
    team.add_history(make_page_with_ads(500_000, 500_000, 500_000, 500_000, 600_000), builds=1)
    codes = []
    for _ in range(5):
        team.measure(
            f"a/{make_sha('x')}", [make_page_with_ads(500_000, 600_000, 600_000, 600_000, 600_000)], hours=0.05
        )
        codes.append(team.gate(make_sha("x")))
    assert codes == [RETRY] * 4 + [UNJUDGED]


# A build has one verdict


def test_the_gate_the_view_the_log_the_hook_and_the_site_agree(team, tmp_path):
    lab, events = team.lab, tmp_path / "events"
    team.add_history(*BOTH)
    team.upload(HEAVY, make_page(CART))
    lab.watch(hook__command=json.dumps(["tee", str(events)]), report__dir=tmp_path / "site", drop__settle="1ms")
    commit = team.upload(directory="../staged")  # It ends the regression, but has lost a page.
    (lab.directory / "staged").rename(lab.drop / "main" / commit)
    assert lab.run_json("gate", commit, code=3)["verdict"] == "broken"
    assert lab.query_column("SELECT verdict FROM builds WHERE sha = ?", commit) == ["broken"]
    wait_until(lambda: "on main: broken; 5 of 5 runs clean; it has no clean run of" in lab.read_log())
    for file in (events, tmp_path / f"site/verdicts/{commit}.json"):
        wait_until(lambda: file.exists() and '"verdict": "broken"' in file.read_text())


def test_a_slow_job_gets_from_a_copy_the_level_of_its_time(team):
    team.add_history(*BOTH)
    team.measure("../half", [USUAL])
    team.measure("../whole", BOTH)
    team.add_history(make_page(weight=400_000), make_page(CART), builds=6)
    assert [team.gate_on_snapshot("half"), team.gate_on_snapshot("whole")] == [UNJUDGED, PASS]
    assert team.gate_on_snapshot("whole", branch="main") == UNJUDGED
    assert "was exported" in team.lab.gate(team.last, 0, "--db", "copy.db")


def test_a_young_series_whose_runs_differ_in_weight_is_not_held_to_one_value(team):
    team.add_history(make_page_with_ads(500_000, 500_000, 500_000, 500_000, 600_000), builds=1)
    assert (
        team.gate_with_retries(make_page_with_ads(500_000, 600_000, 600_000, 600_000, 600_000), branch="a") == UNJUDGED
    )
    assert team.gate_with_retries(make_page(weight=700_000), branch="b") == FAIL
