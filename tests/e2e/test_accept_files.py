"""A decision that is committed with the change."""
import pytest
from reports import HOME, make_sha
from team import CART, FAIL, PASS, UNJUDGED, USAGE_ERROR, make_page

HEAVY = make_page(weight=740_000)
HERO = 'reason = "The new hero picture"\n[[allow]]\npage = "/"\nbytes = "100 kB"\n'


def commit_file(team, text, name="hero.toml"):
    team.lab.write(f"../.tidemark/accept/{name}", text.encode())


def merge(team, *pages, flags=()):
    """The base branch's job: it labels its directory in the checkout, and uploads it under any name."""
    base, team.last = team.last, make_sha(next(team.names))
    team.measure("../out", pages)
    team.lab.run("label", "out", "--sha", team.last, "--branch", "main", "--base", base, *flags)
    (team.lab.directory / "out").rename(team.lab.drop / f"upload-{next(team.names)}")
    return team.gate(team.last)


def test_it_counts_for_the_branch_and_once_on_the_base_branch(team):
    on_tip = ["--base", team.add_history()[-1]]
    commit_file(team, HERO)
    assert team.run_branch_job(HEAVY, flags=on_tip) == PASS and "hero.toml" in team.output
    assert team.run_branch_job(make_page(weight=940_000), flags=on_tip) == FAIL
    assert [merge(team, HEAVY), merge(team, HEAVY)] == [PASS, PASS]
    assert team.lab.query_rows("SELECT reason, file FROM decisions") == [("The new hero picture", "hero.toml")]
    assert team.run_branch_job(HEAVY, flags=on_tip) == PASS
    assert team.run_branch_job(make_page(weight=840_000), flags=["--base", team.last]) == FAIL
    assert merge(team, make_page(weight=840_000)) == FAIL


def test_new_files_add_up_and_what_is_left_over_is_spent(team):
    team.add_history()
    commit_file(team, HERO)
    commit_file(team, HERO.replace("100", "300"), "video.toml")
    assert team.run_branch_job(make_page(weight=1_040_000)) == PASS
    assert merge(team, HEAVY) == PASS
    assert merge(team, make_page(weight=840_000)) == FAIL


def test_it_waits_for_the_first_base_build_that_measures_its_page(team):
    team.add_history(make_page(), make_page(CART))
    commit_file(team, HERO)
    assert [merge(team, make_page(CART), flags=["--pages", "/cart"]) for _ in range(6)] == [PASS] * 6
    assert team.run_branch_job(HEAVY, make_page(CART), flags=["--base", team.last]) == PASS
    assert merge(team, HEAVY, make_page(CART)) == PASS


def test_it_takes_no_regression_that_was_open_before_it(team):
    team.add_history()
    accident = team.upload(make_page(weight=840_000))
    commit_file(team, HERO)
    assert merge(team, make_page(weight=940_000)) == FAIL
    assert team.get_culprit_shas("bytes") == {accident}
    assert merge(team, HEAVY) == PASS


def set_new_browser(report, run):
    report["userAgent"] = "Mozilla/5.0 HeadlessChrome/999.0.0.0"


CHANGES = {
    "heavier": [HEAVY, make_page(CART)],
    "slower": [make_page(lcp=3400), make_page(CART)],
    "redirect": [make_page(final=HOME + 'log"in`'), make_page(CART)],
    "gone": [make_page()],
    "renamed": [make_page(HOME + "home"), make_page(HOME + "basket")],
    "lighter": [make_page(lcp=900, weight=100_000), make_page(CART)],
    "lost metric": [make_page(tbt=None), make_page(CART)],
    "new lab": [make_page(template="v9-moto-g4"), make_page(CART, template="v9-moto-g4")],
    "new browser": [make_page(lcp=3400, edit=set_new_browser), make_page(CART)],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seen_on", ["a branch", "the base branch"])
def test_the_file_that_the_gate_prints_lets_the_change_pass(team, change, seen_on):
    pages = CHANGES[change]
    team.add_history(make_page(), make_page(CART))
    if seen_on == "a branch":
        code, output = team.run_branch_job(*pages), team.output
    else:
        code = team.gate_with_retries(*pages)
        output = team.lab.gate(team.last, code)
    assert code in (FAIL, UNJUDGED)
    commit_file(team, output[output.index("reason = ") :].split("tidemark: ")[0])
    assert team.run_branch_job(*pages, flags=["--base", team.last]) == PASS
    assert [merge(team, *pages) for _ in range(3)] == [PASS] * 3


def test_a_file_that_is_added_counts_for_reports_that_were_gated_before(team):
    team.add_history()
    team.measure("../job", [HEAVY])
    arguments = ["job", "--branch", "pr", "--sha", make_sha("job")]
    assert team.gate(*arguments) == FAIL
    commit_file(team, "\ufeff" + HERO.replace("\n", "\r\n"))
    assert team.gate(*arguments) == PASS


@pytest.mark.parametrize(
    "text, message",
    [
        (HERO.replace("bytes", "bites"), "hero.toml, line 4"),
        (HERO.replace("100 kB", "lots"), "hero.toml, line 4"),
        (HERO.replace("allow", "alow"), "hero.toml, line 2"),
        (HERO.replace('"/"', '"cart"'), "hero.toml, line 3"),
        (HERO.replace('"/"', "“/”"), "hero.toml, line 3"),
        (HERO.replace('bytes = "100 kB"', ""), "hero.toml, line 2"),
        (HERO.split("\n", 1)[1], "reason"),
    ],
)
def test_a_misspelt_file_is_an_error_that_names_its_line(team, text, message):
    team.add_history(builds=1)
    commit_file(team, text)
    assert team.run_branch_job() == USAGE_ERROR and message in team.output
    commit = team.upload(branch="pr", accept={"hero.toml": text})
    assert message in team.lab.gate(commit, UNJUDGED)


def test_a_file_that_would_be_passed_over_is_an_error(team):
    commit_file(team, HERO, "hero.toml.txt")
    assert "NAME.toml" in team.lab.run("label", "drop", "--sha", make_sha(1), "--branch", "main", code=USAGE_ERROR)
