"""A build is evaluated against what it was built on, by what it intended to measure, and over all its projects."""
import itertools
import xml.etree.ElementTree as xml

import pytest
from reports import HOME, make_sha
from team import RETRY, CART, FAIL, PASS, UNJUDGED, make_page

HEAVY, LIGHT = make_page(weight=740_000), make_page(weight=540_000)


def assert_both_exit(team, pages, base):
    return team.gate_with_retries(*pages, branch="pr", base=base), team.run_branch_job(*pages, flags=["--base", base])


def test_a_stale_branch_is_not_blamed_for_a_gain_that_it_lacks(team):
    fork = team.add_history()[-1]
    first_gain = team.add_history(LIGHT)[0]
    assert assert_both_exit(team, [make_page()], fork) == (PASS, PASS)
    assert f"Judged against its base, {fork[:7]}" in team.output
    assert assert_both_exit(team, [make_page()], first_gain) == (FAIL, FAIL)


def test_a_stale_branch_hides_behind_no_accept_and_owes_no_page_that_it_lacks(team):
    fork = team.add_history()[-1]
    team.accept(team.upload(HEAVY))
    team.add_history(HEAVY, make_page(CART))
    assert assert_both_exit(team, [HEAVY], fork) == (FAIL, FAIL)
    assert assert_both_exit(team, [make_page()], fork) == (PASS, PASS)


def test_a_branch_inherits_a_step_that_only_a_later_commit_confirmed(team):
    before = team.add_history()[-1]
    first = team.upload(make_page(lcp=[3400, 3400, 2400, 2400, 2400]))
    assert team.gate(first) == RETRY
    team.add_history(make_page(lcp=3400))
    assert team.get_culprit_shas("lcp") == {first}
    assert assert_both_exit(team, [make_page(lcp=3400)], first) == (PASS, PASS)
    assert assert_both_exit(team, [make_page(lcp=3400)], before) == (FAIL, FAIL)


def test_the_nearest_measured_ancestor_is_the_base_also_if_it_is_measured_later(team):
    fork = team.add_history()[-1]
    team.add_history(LIGHT)
    commit = team.upload(branch="pr", base=[make_sha("later"), fork])
    assert team.gate(commit) == PASS
    team.upload(LIGHT, commit=make_sha("later"))
    assert team.gate(commit) == FAIL
    team.lab.run("exclude", make_sha("later"), "--reason", "wrong")
    assert team.gate(commit) == PASS
    assert team.run_branch_job(flags=["--base", make_sha("never")]) == UNJUDGED and "the latest level" in team.output


def test_a_base_that_is_too_old_for_a_copy_is_told_to_rebase(team):
    fork = team.add_history()[-1]
    for _ in range(3):
        team.wait(days=35)
        team.add_history(LIGHT, builds=60)
    team.add_history()
    assert assert_both_exit(team, [make_page()], fork) == (PASS, UNJUDGED) and "rebase" in team.output
    assert team.gate_with_retries(HEAVY, branch="pr", base=fork) == FAIL


@pytest.mark.parametrize("order", itertools.permutations(range(3)), ids=str)
def test_base_commits_are_ordered_by_descent(team, order):
    chain = [team.add_history()[-1], make_sha("a"), make_sha("b"), make_sha("c")]
    for number in order:
        team.upload(HEAVY if number > 0 else make_page(), commit=chain[number + 1], base=chain[number])
        team.lab.ingest()
    assert team.lab.query_rows("SELECT first_sha, state FROM regressions") == [(make_sha("b"), "open")]


def test_commits_that_name_each_other_are_still_evaluated(team):
    team.add_history()
    team.upload(HEAVY, commit=make_sha("a"), base=make_sha("b"))
    team.upload(HEAVY, commit=make_sha("b"), base=[make_sha("b"), make_sha("a")])
    assert team.gate(make_sha("a")) == team.gate(make_sha("b")) == FAIL


def test_only_the_pages_that_a_build_intentional_to_measure_are_expected(team):
    team.add_history(make_page(), make_page(CART), make_page(HOME + "help"))
    assert team.gate_with_retries(make_page(CART), branch="a", pages=["/cart"]) == PASS
    assert team.gate_with_retries(make_page(CART), branch="b", pages=["/cart", "/help"]) == UNJUDGED
    assert team.gate_with_retries(make_page(CART), branch="c", pages=["/cart", "/offers"]) == UNJUDGED
    assert team.gate_with_retries(make_page(HOME + "offers"), branch="d", pages=["/offers"]) == PASS
    assert team.run_branch_job(make_page("https://preview.example/cart"), flags=["--pages", "/cart"]) == UNJUDGED
    assert team.run_branch_job(make_page(CART), make_page(), flags=["--pages", "/cart,/"]) == PASS


def test_a_page_that_no_build_intentional_to_measure_does_not_retire(team):
    team.add_history(make_page(), make_page(CART))
    for _ in range(12):
        team.wait(days=3)
        assert team.gate_with_retries(make_page(CART), pages=["/cart"]) == PASS
    assert team.gate_with_retries(make_page(CART)) == UNJUDGED


def test_a_commit_has_one_verdict_over_its_projects(team):
    def commit(admin):
        name = make_sha(next(team.names))
        for project, pages in (("admin", admin), ("shop", make_page())):
            team.upload(pages, commit=name, directory=f"main/{name}/{project}", project=project)
        return name

    for _ in range(2):
        commit(make_page())
    team.lab.ingest()
    last = commit(HEAVY)
    assert team.lab.gate(last, FAIL).startswith(f"fail: {last[:7]} on main of admin")
    assert team.gate(team.lab.drop / "main" / last) == FAIL and team.gate(last, "--project", "shop") == PASS
    assert {check["project"] for check in team.lab.run_json("gate", last, code=FAIL)["checks"]} == {"admin", "shop"}
    assert [suite.get("failures") for suite in xml.fromstring(team.lab.gate(last, FAIL, "--format", "junit"))] == [
        "1",
        "0",
    ]
    team.accept(last)
    assert team.gate(last) == PASS
