"""The reference is the base commit, weak evidence is no pass, and a decision covers what was shown."""
import itertools
import json
import random
import re
import uuid

import pytest
from reports import AUDITS, HOME, load_portal_reports, make_sha
from team import CART, FAIL, PASS, RETRY, UNJUDGED, make_page

WORK_MS = {"scriptEvaluation": 1800, "other": 680, "styleLayout": 700, "scriptParseCompile": 150}
WORK_MS |= {"paintCompositeRender": 80, "parseHTML": 60}


def set_work(report, work_ms, slowdown, rng):
    items = [{"group": group, "duration": ms * slowdown * rng.gauss(1, 0.04)} for group, ms in work_ms.items()]
    report["audits"]["mainthread-work-breakdown"] = {"details": {"items": items}}
    report["environment"]["benchmarkIndex"] = 1500 / slowdown


def add_to_metric(metric, amount, probability=1):
    rng = random.Random(2)

    def edit_report(report, _run_index):
        if rng.random() < probability:
            report["audits"][AUDITS[metric]]["numericValue"] += amount

    return edit_report


def upgrade_browser(report, _run_index):
    report["userAgent"] = "Mozilla/5.0 HeadlessChrome/199.0.0.0 Safari/537.36"


def make_recorded_page(name, first_job_index, variant="unchanged", added_lcp=0):
    """Returns a page whose jobs are the portal's, from `first_job_index` on."""
    texts = itertools.islice(itertools.cycle(load_portal_reports(name, variant)), 3 * first_job_index, None)

    def edit_report(report, _run_index):
        recorded = json.loads(next(texts))
        report |= {key: recorded[key] for key in ("audits", "environment")}
        report["audits"][AUDITS["lcp"]]["numericValue"] += added_lcp

    return make_page(f"http://portal.test/{name}", lcp=[0] * 3, edit=edit_report)


def get_accept_file(team):
    return json.loads(team.lab.call("gate", team.last, "--format", "json").stdout)["accept_file"]["text"]


def test_a_branch_is_not_charged_for_a_subthreshold_step_of_its_base(team):
    team.add_history()
    assert team.gate_with_retries(make_page(weight=670_000)) == PASS
    assert team.gate_with_retries(make_page(weight=674_000), branch="a", base=team.last) == PASS


def test_an_unchanged_stale_branch_passes_after_two_subthreshold_improvements(team):
    base_sha = team.add_history()[-1]
    team.add_history(make_page(weight=615_000))
    team.add_history(make_page(weight=590_000))
    assert team.gate_with_retries(branch="a", base=base_sha) == PASS


@pytest.mark.parametrize("branch", ["a", "main"])
def test_a_build_that_undoes_the_improvement_of_its_base_fails(team, branch):
    slow_page = make_page(lcp=3900, weight=1_040_000)
    team.add_history(slow_page)
    assert team.gate_with_retries(slow_page, branch=branch, base=team.upload()) == FAIL


def test_creep_names_the_commits_that_added_bytes(team):
    team.add_history()
    changed_shas = [team.add_history(make_page(weight=640_000 + 28_000 * count), builds=3)[0] for count in range(1, 8)]
    assert team.get_culprit_shas("bytes") == {changed_shas[5]}
    contributors = re.findall(r"(\w{7}) \(\+28 kB\)", team.lab.gate(team.last, FAIL))
    assert len(contributors) == 3 and set(contributors) < {commit[:7] for commit in changed_shas}


def test_a_lasting_step_of_single_runs_opens_a_regression(team):
    rng = random.Random(0)

    def edit_report(report, _run_index):
        slowdown = rng.choice((0.9, 1, 1, 1.1, 1.5, 2))
        set_work(report, WORK_MS, slowdown, rng)
        report["audits"][AUDITS["lcp"]]["numericValue"] += 150 * slowdown

    for lcp in [2400] * 5 + [3250] + [2400] * 5 + [1300] + [2400] * 2 + [3250] * 20:
        team.add_nightly_batch(make_page(lcp=[lcp], edit=edit_report))
    assert team.lab.count("regressions WHERE metric = 'lcp' AND state = 'open'") == 1


@pytest.mark.parametrize("metric, amount", [("cls", 0.1), ("bytes", 80_000)])
def test_an_unchanged_bimodal_page_passes(team, metric, amount):
    bimodal_page = make_page(lcp=[2400] * 3, edit=add_to_metric(metric, amount, probability=0.3))
    team.lab.ingest()
    exit_codes = [team.gate_with_retries(bimodal_page) for _ in range(25)]
    assert FAIL not in exit_codes and exit_codes.count(PASS) >= 23


def test_a_bundle_split_is_not_taken_for_a_fast_machine(team):
    rng = random.Random(1)

    def make_busy_page(work_ms, tbt):
        def edit_report(report, _run_index):
            slowdown = rng.uniform(0.85, 1.25)
            set_work(report, work_ms, slowdown, rng)
            report["audits"][AUDITS["tbt"]]["numericValue"] = tbt * slowdown * rng.gauss(1, 0.04)

        return make_page(edit=edit_report)

    team.add_history(make_busy_page(WORK_MS, 850), builds=14)
    split_work_ms = WORK_MS | {"scriptEvaluation": 540, "scriptParseCompile": 30, "parseHTML": 10}
    assert team.gate_with_retries(make_busy_page(split_work_ms, 550), branch="a") == PASS


def test_a_busy_machine_does_not_fail_a_budget(team):
    team.add_history(make_recorded_page("article", 0), builds=26)
    team.lab.ingest(*team.lab.write_config('[[pages.budget]]\npage = "/*"\ntbt = "600ms"\n'))
    assert team.gate_with_retries(make_recorded_page("article", 26), branch="a") != FAIL


def test_the_accept_file_of_a_timing_covers_the_other_timings_that_it_slows(team):
    base_sha = team.add_history(make_recorded_page("article", 20), builds=16)[-1]
    assert team.gate_with_retries(make_recorded_page("article", 5, "guess-language"), branch="a", base=base_sha) == FAIL
    accept_files = {"language.toml": get_accept_file(team)}
    assert (
        team.gate_with_retries(make_recorded_page("article", 11, "guess-language"), base=base_sha, accept=accept_files)
        == PASS
    )
    assert (
        team.gate_with_retries(make_recorded_page("article", 13, "guess-language"), branch="b", base=team.last) != FAIL
    )


def test_a_regression_in_a_warming_series_fails(team):
    team.add_history(builds=2)
    assert team.gate_with_retries(make_page(lcp=7400), branch="a") == FAIL


def test_a_regression_on_a_busy_machine_does_not_pass(team):
    team.add_history(make_recorded_page("catalog", 0), builds=30)
    assert team.gate_with_retries(make_recorded_page("catalog", 30, added_lcp=1000), branch="idle") == FAIL
    assert team.gate_with_retries(make_recorded_page("catalog", 35, added_lcp=1000), branch="busy") != PASS


def test_a_page_that_hangs_in_two_runs_of_five_does_not_pass(team):
    def hang_page(report, run_index):
        if run_index < 2:
            report["runtimeError"] = {"code": "PAGE_HUNG", "message": "The page stopped responding."}

    team.add_history()
    assert team.gate_with_retries(make_page(edit=hang_page), branch="a") == UNJUDGED
    assert team.lab.count("runs WHERE outcome = 'timeout'") == 4


def test_a_branch_is_not_blamed_for_an_unmeasured_base_commit(team):
    ancestors = [make_sha("unmeasured"), team.add_history()[-1]]
    assert team.gate_with_retries(make_page(weight=840_000), branch="a", base=ancestors) == UNJUDGED
    assert ancestors[0][:7] in team.lab.gate(team.last, UNJUDGED)
    assert team.gate_with_retries(branch="b", base=ancestors) == PASS


def test_a_browser_step_is_not_blamed_on_a_branch_that_adds_4_kb(team):
    team.add_history()
    assert team.gate_with_retries(make_page(lcp=3100, weight=644_000, edit=upgrade_browser), branch="a") == UNJUDGED


def test_a_regression_that_came_with_a_browser_is_not_learned_as_noise(team):
    slow_page = make_page(lcp=3300, edit=upgrade_browser)
    team.add_history()
    assert [team.gate_with_retries(slow_page) for _ in range(4)] == [UNJUDGED] * 4
    assert team.gate_with_retries(make_page(edit=upgrade_browser)) == PASS
    assert team.gate_with_retries(slow_page, branch="a") == FAIL


def test_a_second_accept_file_for_one_browser_step_allows_nothing_more(team):
    base_sha = team.add_history()[-1]
    upgraded_page, accept_files = make_page(lcp=3100, edit=upgrade_browser), []
    for branch in "ab":
        assert team.gate_with_retries(upgraded_page, branch=branch, base=base_sha) == UNJUDGED
        accept_files.append({f"{branch}.toml": get_accept_file(team)})
    assert team.gate_with_retries(upgraded_page, base=base_sha, accept=accept_files[0]) == PASS
    assert (
        team.gate_with_retries(
            make_page(lcp=3900, edit=upgrade_browser), branch="b", base=team.last, accept=accept_files[1]
        )
        == FAIL
    )


def test_accepting_one_step_does_not_reset_the_creep_limit(team):
    team.add_history()
    assert [team.gate_with_retries(make_page(weight=640_000 + 28_000 * count)) for count in range(1, 6)] == [PASS] * 5
    assert team.gate_with_retries(make_page(weight=830_000)) == FAIL
    team.accept(team.last)
    assert FAIL in [team.gate_with_retries(make_page(weight=830_000 + 28_000 * count)) for count in range(1, 5)]


def test_a_renamed_page_keeps_its_history(team):
    labels = {"base": team.add_history(make_page(), make_page(CART))[-1]}
    labels["accept"] = {"rename.toml": 'reason = "Rename"\n[[allow]]\npage = "/cart"\nrenamed = "/basket"\n'}
    assert team.gate_with_retries(make_page(), make_page(HOME + "basket"), branch="a", **labels) == PASS
    assert team.gate_with_retries(make_page(), make_page(HOME + "basket", lcp=5400), branch="b", **labels) == FAIL


def test_a_redirect_to_a_generated_identifier_is_one_redirect(team):
    def redirect_page(report, _run_index):
        report |= dict.fromkeys(["finalUrl", "mainDocumentUrl", "finalDisplayedUrl"], f"{HOME}order/{uuid.uuid4()}")

    base_sha = team.add_history()[-1]
    assert team.gate_with_retries(make_page(edit=redirect_page), branch="a", base=base_sha) == UNJUDGED
    accept_files = {"order.toml": get_accept_file(team)}
    assert team.gate_with_retries(make_page(edit=redirect_page), branch="a", base=base_sha, accept=accept_files) == PASS


def test_k_sets_the_significance_level(team):
    team.add_history(make_recorded_page("catalog", 0), builds=40)
    counts = []
    for k in (1, 6):
        team.lab.ingest(gate__k=k)
        counts.append(team.lab.count("checks WHERE metric = 'tbt' AND status IN ('fail', 'suspect')"))
    assert counts[0] > counts[1]


def test_a_printed_accept_file_matches_only_the_page_that_failed(team):
    filtered_url = CART + "?view=all"
    base_sha = team.add_history(make_page(CART), make_page(filtered_url))[-1]
    assert (
        team.gate_with_retries(make_page(CART, weight=740_000), make_page(filtered_url), branch="a", base=base_sha)
        == FAIL
    )
    labels = {"branch": "a", "base": base_sha, "accept": {"cart.toml": get_accept_file(team)}}
    assert team.gate_with_retries(make_page(CART, weight=740_000), make_page(filtered_url), **labels) == PASS
    assert (
        team.gate_with_retries(make_page(CART, weight=740_000), make_page(filtered_url, weight=740_000), **labels)
        == FAIL
    )


def test_a_suggested_command_accepts_only_the_item_beside_it(team):
    team.add_history(make_page(), make_page(CART))
    assert team.gate_with_retries(make_page(weight=740_000)) == FAIL
    (line,) = (line for line in team.lab.gate(team.last, FAIL).splitlines() if "gone on purpose" in line)
    team.accept(*line.split("tidemark accept ")[1].split(" --reason")[0].replace("'", "").split())
    verdict = team.lab.run_json("gate", team.last, code=FAIL)
    assert verdict["problems"] == [] and verdict["checks"][0]["metric"] == "bytes"


def test_accepting_the_first_commit_of_a_range_ends_its_regression(team):
    team.add_history()
    first_sha = team.upload(make_page(lcp=[3400, 3400, 2400, 2400, 2400]))
    assert team.gate_with_retries(make_page(lcp=3400)) == FAIL and team.get_culprit_shas("lcp") == {first_sha}
    assert "lcp" in team.accept(first_sha)
    assert team.gate(team.last) == PASS and not team.get_culprit_shas("lcp")
    team.lab.run("accept", first_sha, "--undo")
    assert team.gate(team.last) == FAIL


@pytest.mark.parametrize("slow_lcp, expected", [(2900, RETRY), (3300, FAIL)])
def test_one_good_attempt_does_not_clear_a_failed_one(team, slow_lcp, expected):
    team.add_history(make_page(lcp=[2300, 2400, 2500]), builds=6)
    sha = team.upload(make_page(lcp=[slow_lcp] * 3), branch="a", id="1")
    assert team.gate(sha) == FAIL
    team.upload(make_page(lcp=[2300, 2400, 2500]), branch="a", commit=sha, id="2")
    assert team.gate(sha) == expected
