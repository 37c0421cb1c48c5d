"""Telling a slow machine from a slow page."""
import random
import subprocess

import pytest
from harness import REPOSITORY
from reports import HOME, make_sha
from team import RETRY, CART, FAIL, PASS, UNJUDGED, make_page

WORK = {"scriptEvaluation": 300, "styleLayout": 150, "scriptParseCompile": 30, "paintCompositeRender": 40}
WORK |= {"parseHTML": 40, "other": 400}
noise = random.Random()


@pytest.fixture(autouse=True)
def create_random():
    noise.seed(2)


def load(url=HOME, machine=1, index=None, script=0, layout=0, everything=1, groups=True, browser=None, **metrics):
    """A page whose TBT follows from its work. `machine` slows that, and the benchmark unless `index` is given."""

    def edit(report, run):
        slowness = (machine() if callable(machine) else machine) * noise.uniform(0.95, 1.05)
        added = {"scriptEvaluation": script[run] if isinstance(script, list) else script, "styleLayout": layout}
        work = {
            group: (ms * everything + added.get(group, 0)) * slowness * noise.uniform(0.95, 1.05)
            for group, ms in WORK.items()
        }
        items = [{"group": group, "duration": ms} for group, ms in work.items() if groups]
        report["audits"]["mainthread-work-breakdown"] = {"details": {"items": items}}
        report["audits"]["total-blocking-time"]["numericValue"] = work["scriptEvaluation"] + work["styleLayout"] - 250
        report["environment"]["benchmarkIndex"] = 3000 / (index or slowness)
        if browser:
            report["userAgent"] = f"Mozilla/5.0 HeadlessChrome/{browser}.0.0.0 Safari/537.36"

    return make_page(url, edit=edit, **metrics)


def make_busy():
    return noise.choice([1, 1, 1.3, 1.8, 2.5])


@pytest.mark.parametrize("branch", ["main", "a"])
@pytest.mark.parametrize("usual", [1, make_busy], ids=["never seen", "seen"])
def test_a_slow_machine_is_no_regression(team, usual, branch):
    team.add_history(load(machine=usual), builds=12)
    assert team.gate_with_retries(load(machine=2.4), branch=branch) == PASS
    verdict = team.lab.run_json("gate", team.last)
    (tbt,) = (check for check in verdict["checks"] if check["metric"] == "tbt")
    assert tbt["value"] > 750 and tbt["status"] == "pass" and verdict["slowness"] > 1.5
    assert "times as slow as usual." in team.lab.gate(team.last, 0)
    assert min(team.lab.query_column("SELECT slowness FROM runs WHERE sha = ?", team.last)) > 1.4


def test_weeks_of_a_slow_machine_are_no_creep_and_their_end_is_no_gain(team):
    team.add_history(load(), builds=14)
    for machine in (1.2, 1.5, 1.9, 1):
        team.add_history(load(machine=machine), builds=10)
    assert set(team.lab.query_column("SELECT verdict FROM builds")) == {"warming", "pass"}


@pytest.mark.parametrize("change, cause", [({"script": 250}, "running scripts"), ({"layout": 250}, "style and layout")])
def test_a_step_inside_a_wide_band_fails_and_names_the_work(team, change, cause):
    team.add_history(load(machine=make_busy), builds=4)
    for machine in (1, 2.5, 1.3, 1.8) * 3:
        team.upload(load(machine=machine))
    assert team.gate_with_retries(load(**change), branch="a") == FAIL
    ((value, upper, excess),) = team.lab.query_rows("SELECT value, upper, excess FROM checks WHERE status = 'fail'")
    assert value < upper and excess == pytest.approx(250 * 1.55, rel=0.3)  # On the usual machine.
    output = team.lab.gate(team.last, 1)
    assert f"{cause} takes" in output and "standard errors" in output


def test_a_slow_server_is_named(team):
    def waits(report, _):
        report["audits"]["server-response-time"]["numericValue"] = 900

    team.add_history()
    assert "the server answers" in team.lab.gate(team.upload(make_page(lcp=3300, edit=waits)), 1)


def test_a_slow_machine_hides_no_regression_and_closes_none(team):
    team.add_history(load(machine=make_busy), builds=12)
    assert team.gate_with_retries(load(machine=2, script=500)) == FAIL
    guilty = team.last
    assert [team.gate_with_retries(load(machine=machine, script=500)) for machine in (1, 2.5, 1)] == [FAIL] * 3
    assert team.get_culprit_shas("tbt") == {guilty}
    assert team.gate_with_retries(load(machine=2.5, script=500), branch="a") == PASS
    team.accept(guilty)
    assert [team.gate_with_retries(load(machine=machine, script=500)) for machine in (2.5, 1)] == [PASS] * 2
    assert team.gate_with_retries(load(script=1500)) == FAIL
    assert team.gate_with_retries(load(machine=1.8, script=500)) == PASS


@pytest.mark.parametrize("pages", [[HOME], [HOME, CART]], ids=["one page", "every page"])
def test_more_of_everything_is_not_taken_for_a_slow_machine(team, pages):
    team.add_history(load(machine=make_busy), load(CART, machine=make_busy), builds=12)
    changed = (load(url, everything=2 if url in pages else 1) for url in (HOME, CART))
    assert team.gate_with_retries(*changed, branch="a") == FAIL


def test_a_burst_that_the_benchmark_missed_is_cleared_by_measuring_again(team):
    team.add_history(load(machine=make_busy), builds=12)
    assert team.gate(team.upload(load(machine=2.4, index=1), branch="a")) == RETRY
    assert team.gate_with_retries(load(), branch="a", commit=team.last) == PASS


def test_a_page_that_is_slow_in_two_loads_of_five_has_regressed(team):
    team.add_history(load(machine=make_busy), builds=12)
    assert team.gate_with_retries(load(script=[0, 300, 0, 300, 0]), branch="a") == FAIL


def test_runs_without_groups_are_adjusted_by_the_benchmark(team):
    team.add_history(load(machine=make_busy, groups=False), builds=12)
    assert team.gate_with_retries(load(machine=2.4, groups=False), branch="a") == PASS
    assert team.gate_with_retries(load(script=300, groups=False), branch="b") == FAIL


def test_a_machine_slower_than_any_seen_cannot_fail(team):
    team.add_history(load())
    assert team.gate_with_retries(load(machine=3, script=2000), branch="a") == UNJUDGED
    output = team.lab.gate(team.last, 3)
    assert "too busy to tell" in output and "Fix the" not in output


@pytest.mark.parametrize("branch", ["main", "a"])
def test_a_step_that_comes_with_a_new_browser_waits_for_accept(team, branch):
    team.add_history(load(browser=150))
    assert team.gate_with_retries(load(browser=151, script=300, weight=900_000), branch="heavier") == FAIL
    assert [team.gate_with_retries(load(browser=151, script=300), branch=branch) for _ in range(2)] == [UNJUDGED] * 2
    assert "the browser changed from" in team.lab.gate(team.last, 3) and not team.get_culprit_shas("tbt")
    team.accept(team.last)
    assert team.gate_with_retries(load(browser=151, script=300), branch=branch) == PASS


def test_five_attempts_end_it_even_if_other_pages_come_into_suspect_status(team):
    uneven = [2400, 3900, 2400, 3900, 2400]
    team.add_history(make_page(), make_page(CART))
    attempts = [
        (make_page(lcp=uneven if attempt < 3 else 2400), make_page(CART, lcp=uneven if attempt > 3 else 2400))
        for attempt in range(5)
    ]
    codes = [team.gate(team.upload(*pages, branch="a", commit=make_sha("x"))) for pages in attempts]
    assert codes[:2] == [RETRY, FAIL] and codes[-1] == PASS


def test_the_next_commit_settles_a_suspect_check_and_the_first_is_blamed(team):
    team.add_history(load(machine=make_busy), builds=12)
    first = team.upload(load(script=[300, 300, 300, 0, 0]))
    assert team.gate(first) == RETRY and not team.get_culprit_shas("tbt")
    assert team.gate_with_retries(load(script=300)) == FAIL
    assert team.get_culprit_shas("tbt") == {first}


def test_suspect_lists_the_urls_that_the_job_loaded(team):
    lab = team.lab
    lab.ingest(*lab.write_config("[[pages.rewrite]]\nmatch = '^http://localhost'\nreplace = 'https://shop.example'\n"))
    team.add_history(make_page(), make_page(CART))
    local = "http://localhost:4173/"
    commit = team.upload(
        make_page(local), make_page(local + "cart?token=SECRET", lcp=[2400, 3900, 2400, 3900, 2400]), branch="a"
    )
    (shown,) = lab.run_json("gate", commit, code=4)["measure_again"]
    assert shown.startswith(local + "cart?token=~") and "SECRET" not in shown
    assert lab.gate(commit, 4, "--format", "urls") == local + "cart?token=SECRET\n"
    assert "Not sure yet: look 1 of at most 5" in lab.gate(commit, 4)


def test_a_wild_run_is_shown(team):
    team.add_history()
    output = team.lab.gate(team.upload(make_page(lcp=[2400] * 4 + [9000])), 0)
    assert f"a wild run of {HOME}: lcp " in output and "No check is worse than noise" in output


def test_the_example_lab_measures_a_suspect_page_again(team):
    lab = team.lab
    for _ in range(8):
        team.add_nightly_batch(make_page(), make_page(CART))
    # The stand-in hands out these reports in turn.
    queue = [make_page(lcp=[2400]), make_page(CART, lcp=[3900])] * 2 + [
        make_page(lcp=[2400]),
        make_page(CART, lcp=[2400]),
    ] * 3
    team.measure("../queue", queue + [make_page(CART)] * 4, hours=12)
    script = 'for last; do :; done; mv "queue/$(ls -v queue | head -1)" "${last#--output-path=}"; echo "$1" >> measured'
    lab.write("../bin/lighthouse", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    env = lab.env | {"PATH": f"{lab.directory}/bin:{lab.env['PATH']}"}
    subprocess.run([REPOSITORY / "config/lab.sh", lab.drop, HOME, CART], cwd=lab.directory, env=env, check=True)
    assert (lab.directory / "measured").read_text().split()[10:] == [CART] * 5
    assert lab.query_column("SELECT verdict FROM builds ORDER BY time DESC LIMIT 2") == ["pass", "pass"]
    team.add_nightly_batch(make_page(), make_page(CART))
    assert lab.count("builds WHERE verdict = 'broken'") == 0


def test_replay_tells_the_rate_of_false_alarms_and_what_would_be_caught(team):
    def jumpy():
        return make_page(CART, lcp=[2400 + noise.uniform(-700, 700) for _ in range(3)])

    for home in (
        [make_page()] * 12 + [make_page(lcp=4000), make_page(), make_page(lcp=4000, weight=900_000)] + [make_page()] * 6
    ):
        team.upload(home, jumpy())
    team.lab.ingest()
    replayed = team.lab.run_json("replay")
    assert (replayed["false_alarms"]["base_builds"], replayed["false_alarms"]["percent"]) == (16, 6.25)
    quiet, noisy = (row for row in replayed["sensitivity"] if row["metric"] == "lcp")
    assert (quiet["smallest_regression"], quiet["more_runs_help"]) == (pytest.approx(quiet["level"] / 10), False)
    assert noisy["smallest_regression"] > 500 and noisy["more_runs_help"]
    # What it promises to catch, it does.
    slower = noisy["smallest_regression"] * 1.5
    assert (
        team.gate_with_retries(
            make_page(), make_page(CART, lcp=[2400 + slower + step for step in (-400, 0, 400)]), branch="a"
        )
        == FAIL
    )
