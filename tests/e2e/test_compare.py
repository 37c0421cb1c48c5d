"""Two builds side by side."""
from reports import HOME, make_sha
from team import CART, USAGE_ERROR, make_page


def get_differences(team, *builds):
    pages = team.lab.run_json("compare", *builds)["pages"]
    return {
        (each["page"], row["metric"]): row["difference"]
        for each in pages
        for row in each["metrics"]
        if row["difference"] != "noise"
    }


def test_a_difference_is_told_from_noise_either_way(team):
    first, second, *_ = team.add_history(make_page(), make_page(CART))
    changed = team.upload(
        make_page(lcp=3400, weight=540_000), make_page(CART, lcp=[2400, 2400, 2400, 3400, 3400]), branch="a"
    )
    assert get_differences(team, first, second) == {}
    expected = {(HOME, "lcp"): "worse", (HOME, "bytes"): "better", (CART, "lcp"): "unclear"}
    assert get_differences(team, first, changed) == expected
    assert get_differences(team, changed, first) == expected | {(HOME, "lcp"): "better", (HOME, "bytes"): "worse"}


def test_one_build_is_compared_with_its_base(team):
    first, *_, last = team.add_history()
    for labels, base in (({"base": first}, first), ({}, last)):
        assert team.lab.run_json("compare", team.upload(branch="a", **labels))["before"]["sha"] == base
    assert "no base build" in team.lab.run("compare", first, code=USAGE_ERROR)
    assert "no build" in team.lab.run("compare", first, make_sha("absent"), code=USAGE_ERROR)


def test_one_run_and_no_history_prove_nothing_of_a_timing(team):
    team.lab.ingest()
    builds = [team.upload(make_page(lcp=[lcp]), branch="a") for lcp in (2400, 3400)]
    assert get_differences(team, *builds) == {(HOME, "lcp"): "unclear"}


def test_a_page_that_only_one_has_is_named_and_stays_text(team):
    before = team.add_history(builds=1)[0]
    text = team.lab.run("compare", before, team.upload(make_page(), make_page(HOME + "<b>|x")), "--format", "markdown")
    assert "only after" in text and "<b>" not in text
