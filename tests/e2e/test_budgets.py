"""Budgets by pattern, what is ignored, and the metrics that are evaluated on request."""
import pytest
from reports import HOME, make_view, make_webpagetest_result
from team import CART, FAIL, PASS, UNJUDGED, make_page


def configure(team, text):
    team.lab.ingest(*team.lab.write_config(text))


def test_the_pattern_that_spells_the_most_out_holds(team):
    budgets = [("/blog/one", 3000), ("/blog/*", 2000), ("/*", 5000)]
    configure(team, "".join(f'[[pages.budget]]\npage = "{name}"\nlcp = {limit}\n' for name, limit in budgets))
    commit = team.upload(make_page(), make_page(HOME + "blog/one/?from=home"), make_page(HOME + "blog/two"))
    checks = team.lab.run_json("gate", commit, code=FAIL)["checks"]
    assert [check["page"] for check in checks if check["status"] == "fail"] == [HOME + "blog/two"]


@pytest.mark.parametrize(
    "line, code", [('form_factor = "mobile"', FAIL), ('form_factor = "desktop"', PASS), ('project = "blog"', PASS)]
)
def test_a_budget_can_be_for_one_project_or_form_factor(team, line, code):
    configure(team, f'[[pages.budget]]\npage = "/*"\nlcp = 1000\n{line}')
    assert team.gate_with_retries() == code


@pytest.mark.parametrize("budget, named", [('"/crat"\nlcp = 1000', "/crat: no page"), ('"/"\ninp = 200', "no inp")])
def test_a_budget_that_holds_nothing_is_named(team, budget, named):
    configure(team, f'[[pages.budget]]\npage = {budget}\n[[pages.budget]]\npage = "/cart"\nttfb = 9000')
    team.add_history(make_page(), make_page(CART), builds=2)
    assert team.run_branch_job(make_page(), make_page(CART)) == PASS
    for output in (team.output, team.lab.run("status")):
        assert named in output and "/cart: no" not in output


def test_a_branch_answers_for_a_budget_only_as_far_as_its_base_kept_it(team):
    configure(team, "metrics.bytes.budget = 600000")
    fork = team.add_history()[-1]
    team.add_history(make_page(weight=590_000))
    assert team.gate_with_retries(branch="stale", base=fork) == PASS
    assert team.gate_with_retries(make_page(weight=605_000), branch="new") == FAIL


def test_an_ignored_metric_cannot_fail_a_run(team):
    def no_lcp(report, run):
        report["audits"]["largest-contentful-paint"] = {"scoreDisplayMode": "error"}

    team.add_history(make_page(), make_page(CART, edit=no_lcp))
    assert team.gate(team.last) == UNJUDGED
    configure(team, '[[pages.ignore]]\npage = "/cart"\nmetrics = ["LCP"]')
    assert team.gate(team.last) == PASS
    assert team.gate_with_retries(make_page(), make_page(CART, lcp=9000), branch="a") == PASS
    assert team.gate_with_retries(make_page(), make_page(CART, weight=740_000, edit=no_lcp), branch="b") == FAIL
    assert team.gate_with_retries(make_page(edit=no_lcp), make_page(CART), branch="c") == UNJUDGED


def test_an_ignored_page_is_neither_evaluated_nor_missed(team):
    configure(team, '[[pages.ignore]]\npage = "/ca*"')
    team.add_history(make_page(), make_page(CART))
    assert [
        team.gate_with_retries(make_page(), make_page(CART, weight=9e6, final=HOME)),
        team.gate_with_retries(make_page()),
    ] == [PASS, PASS]
    assert team.gate_with_retries(make_page(CART), branch="a") == UNJUDGED


def add_other_metrics(hero=300, script=50_000, seo=1):
    def edit(report, run):
        timings = [{"name": "start", "startTime": 5}, {"name": "hero.shown", "duration": hero}] if hero else []
        report["audits"]["user-timings"] = {"details": {"items": timings}}
        rows = [{"resourceType": kind, "transferSize": script} for kind in ("script", "third-party")]
        report["audits"]["resource-summary"] = {"details": {"items": rows}}
        report["categories"]["seo"] = {"score": seo}

    return make_page(edit=edit)


def test_other_metrics_are_stored_and_evaluated_on_request(team):
    lab = team.lab
    team.add_history(add_other_metrics())
    stored = dict(lab.query_rows("SELECT metric, value FROM other_metrics"))
    assert (
        stored.items()
        >= {"timing.hero.shown": 300, "script_bytes": 50_000, "third_party_bytes": 50_000, "seo": 100}.items()
    )
    worse = add_other_metrics(hero=900, script=90_000, seo=0.9)
    assert team.gate_with_retries(worse, branch="a") == PASS
    commit = team.last

    configure(
        team, 'gate.metrics = ["script_bytes", "seo", "timing.hero.shown"]\nmetrics.third_party_bytes.budget = "60 kB"'
    )
    checks = lab.run_json("gate", commit, code=FAIL)["checks"]
    failed = {check["metric"]: check["value"] for check in checks if check["status"] != "pass"}
    assert failed == {"script_bytes": 90_000, "seo": 90, "timing.hero.shown": 900, "third_party_bytes": 90_000}
    assert team.run_branch_job(add_other_metrics()) == PASS and team.run_branch_job(add_other_metrics(hero=900)) == FAIL
    lab.write("../.tidemark/accept/a.toml", team.output[team.output.index("reason = ") :].encode())
    assert team.run_branch_job(add_other_metrics(hero=900)) == PASS
    lab.run("report", "site")
    assert any("timing.hero.shown" in path.read_text() for path in (lab.directory / "site/series").iterdir())


@pytest.mark.parametrize(
    "budget", ["metrics.timing.hero.shown.budget = 500", '[[pages.budget]]\npage = "/"\n"timing.hero.shown" = "0.5s"']
)
def test_a_measure_with_a_budget_must_not_vanish(team, budget):
    configure(team, budget)
    team.add_history(add_other_metrics(), builds=1)
    assert [team.gate_with_retries(add_other_metrics(hero), branch="a") for hero in (400, 600, None)] == [
        PASS,
        FAIL,
        UNJUDGED,
    ]


def test_a_run_keeps_its_first_fifty_measures(lab):
    lab.write(
        "a.json", make_webpagetest_result(make_view(**{f"userTimingMeasure.m{number}": number for number in range(60)}))
    )
    lab.ingest()
    assert lab.query_rows("SELECT count(*), max(value) FROM other_metrics WHERE metric LIKE 'timing.%'") == [(50, 49)]
