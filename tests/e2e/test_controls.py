"""`gate DIR --control DIR`: runs of the base commit from the candidate's own job."""
import pytest
from reports import make_sha
from team import RETRY, FAIL, PASS, UNJUDGED, USAGE_ERROR, make_page
from test_evaluation import upgrade_browser


def gate_with_controls(team, candidate, control, *flags, branch="a"):
    """Measures both sides again for as long as the gate asks, and stores the last output in `team.output`."""
    team.lab.ingest()
    team.last = make_sha(next(team.names))
    for attempt in range(5):
        directory = f"{team.last}/{attempt}"
        team.measure(f"../{directory}/control", [control], hours=0.02)
        team.measure(f"../{directory}/candidate", [candidate], hours=0.02)
        labels = ["--sha", team.last, "--branch", branch, *flags]
        result = team.lab.call("gate", f"{directory}/candidate", "--control", f"{directory}/control", *labels)
        team.output = result.stdout + result.stderr
        print(team.output)
        if result.returncode != RETRY:
            break
    return result.returncode


def test_control_runs_decide_without_any_history(team):
    assert gate_with_controls(team, make_page(), make_page()) == PASS
    assert gate_with_controls(team, make_page(lcp=3400), make_page()) == FAIL and "control runs" in team.output
    verdict = team.lab.run_json("gate", team.last, code=FAIL)
    assert [check["median"] for check in verdict["checks"][:1]] == [pytest.approx(2400, abs=60)]
    assert [check["reason"] for check in verdict["checks"][1:]] == [None] * 5 and "5 of 5 runs clean" in team.output
    assert team.lab.count("runs WHERE outcome = 'control'") == team.lab.count("runs WHERE outcome = 'clean'")
    assert team.lab.count("builds WHERE branch != 'a'") == 0


def test_one_attempt_of_five_runs_a_side_fails_a_doubled_lcp(team):
    team.measure("../control", [make_page()])
    team.measure("../candidate", [make_page(lcp=4800)], hours=0.02)
    team.lab.ingest()
    labels = ["--sha", make_sha(2), "--branch", "a", "--base", make_sha(1)]
    assert team.gate("./candidate", "--control", "./control", *labels) == FAIL


def test_control_runs_remove_the_confounders(team):
    base_sha = team.add_history()[-1]
    upgraded_page = make_page(lcp=3100, edit=upgrade_browser)
    assert gate_with_controls(team, upgraded_page, upgraded_page, "--base", base_sha) == PASS
    assert (
        gate_with_controls(team, make_page(lcp=4100, edit=upgrade_browser), upgraded_page, "--base", base_sha) == FAIL
    )
    assert gate_with_controls(team, make_page(weight=840_000), make_page(), "--base", make_sha("unmeasured")) == FAIL


def test_a_shift_that_control_runs_clear_moves_the_accepted_level(team):
    base_sha = team.add_history()[-1]
    upgraded_page = make_page(lcp=3100, edit=upgrade_browser)
    assert gate_with_controls(team, upgraded_page, upgraded_page, "--base", base_sha, branch="main") == PASS
    assert team.gate_with_retries(upgraded_page, branch="a", base=team.last) == PASS
    assert team.lab.count("regressions") == 0


@pytest.mark.parametrize(
    "candidate, control, exit_code, cause",
    [
        (make_page(weight=840_000), make_page(weight=840_000), FAIL, "this build's bytes"),
        (make_page(lcp=3400), make_page(lcp=3400, edit=upgrade_browser), FAIL, "another version"),
        (
            make_page(lcp=3400, edit=upgrade_browser),
            make_page(lcp=3400, template="v13-desktop"),
            UNJUDGED,
            "No control run",
        ),
    ],
)
def test_the_verdict_of_the_history_stands_if_control_runs_are_refused(team, candidate, control, exit_code, cause):
    assert gate_with_controls(team, candidate, control, "--base", team.add_history()[-1]) == exit_code
    assert cause in team.output


def test_the_control_directory_must_be_apart_from_other_runs(team):
    commit = team.add_history()[-1]
    team.measure("../job/base", [make_page()])
    for target, control, cause in [
        ("job", "job/base", "overlaps"),
        ("job", f"drop/main/{commit}", "drop directory"),
        ("job", "absent", "No such file"),
        (commit, "job", "requires a directory"),
    ]:
        assert cause in team.lab.gate(target, USAGE_ERROR, "--control", control)
