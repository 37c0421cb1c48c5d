"""The static site."""
import json
import re

import pytest

from harness import wait_until
from pages import Page, follow_every_link, open_on_phone
from reports import HOME, get_hours_ago, make_html_report, make_lighthouse_report, make_sha
from team import CART, make_page

HOSTILE = '"><img src=x onerror=alert(1)><script>alert(1)</script>'


def report(lab, directory="site", **settings):
    lab.ingest(**settings)
    lab.run("report", directory)
    follow_every_link(lab.directory / directory)
    return lab.directory / directory


def read_index(lab, **settings):
    return Page(report(lab, **settings) / "index.html")


def add_recent_build(lab, builds):
    """So that no series has gone quiet."""
    lab.hour = int(get_hours_ago(builds))


def eventful_site(lab):
    page = HOME + HOSTILE
    lab.add_history(pages=[page])
    lab.add_build("excluded", pages=[page])
    lab.add_build("accepted", pages=[page], runs=5, lcp=3000)
    lab.write(f"main/{make_sha('bad')}/build.json", {"url": "javascript:alert(1)", "release": HOSTILE})
    for run in range(5):
        slow_report = make_lighthouse_report(page, 20, lcp=6000, bytes=900_000)
        lab.write(f"main/{make_sha('bad')}/a{run}.json", slow_report | {"lighthouseVersion": "13.9.9"})
    lab.write(f"main/{make_sha('bad')}/b.json", make_lighthouse_report(page, 20, "v13-desktop"))
    lab.write(f"x/{make_sha('branch')}/build.json", {"branch": HOSTILE, "url": "https://ci.example/7"})
    lab.add_build("branch", branch="x", pages=[page])
    lab.ingest()
    lab.run("exclude", make_sha("excluded"), "--reason", HOSTILE)
    lab.run("accept", make_sha("accepted"), "--reason", "intentional")
    return report(lab)


def test_the_site_is_whole_and_uploaded_text_stays_text(lab):
    site = eventful_site(lab)
    assert follow_every_link(site) == {"https://ci.example/7", "data:,"}
    for path in site.rglob("*.html"):
        tags = Page(path).tags
        assert tags.count("script") == 2 and "img" not in tags and "time" in tags
    index = Page(site / "index.html")
    assert HOSTILE in index.text and index.headline.startswith("1 open regression")
    (series,) = map(Page, site.glob("series/*"))
    assert re.findall(r'<use href="#(\w+)"', series.chart("lcp")) == ["excluded", "accepted", "broken"]
    assert "version 13.9.9" in series.text and "Bytes by type" in series.text and "Slowness of the" in series.text
    (user,) = lab.query_column("SELECT DISTINCT user FROM decisions")
    for each in (series, Page(site / "changes.html"), Page(site / f"builds/{make_sha('accepted')}.html")):
        assert f"intentional{user}" in each.text
    bad = Page(site / f"builds/{make_sha('bad')}.html")
    assert "off_profile" in bad.text and "Fix the regression" in bad.text and "3000 ms6000 ms+3000 ms" in bad.text
    assert f"../builds/{make_sha('accepted')}.html" in bad.links


@pytest.mark.parametrize(
    "headline, cause, metrics",
    [
        ("1 page over a budget", "over the budget of 2050 ms", {"lcp": 2190, "runs": 15}),
        ("1 project not judged", "off_profile", {"template": "v13-desktop"}),
        ("1 page broken", "redirects to /login", {"final": HOME + "login"}),
    ],
)
def test_what_is_wrong_on_main_is_open_from_its_first_commit_until_it_ends(lab, headline, cause, metrics):
    add_recent_build(lab, 8)
    lab.add_history()
    assert read_index(lab, metrics__lcp__budget=2050).headline == "Nothing is open"
    first, *_ = [lab.add_build(number, **metrics) for number in range(3)]
    index = read_index(lab)
    row = index.markup.split('class="items"')[1].split("</table>")[0]
    assert index.headline == headline and cause in row and f"builds/{first}.html" in row and " ago" in row
    assert (
        f"since {first[:7]}" in lab.run("status") and lab.run_json("status")["open_items"][0]["since"]["sha"] == first
    )
    lab.add_build("sound")
    assert read_index(lab).headline == "Nothing is open"


def test_an_excluded_build_is_no_alarm_and_hides_none(lab):
    add_recent_build(lab, 10)
    lab.add_history()
    commit = lab.add_build("wild", lcp=9000)
    lab.ingest()
    lab.run("exclude", commit, "--reason", "the lab was on fire")
    assert read_index(lab).headline == "Nothing is open"
    build = Page(lab.directory / f"site/builds/{commit}.html")
    assert build.headline.startswith("excluded") and "on fire" in build.text
    assert "broken" not in build.text and "exclusion back" not in build.text
    lab.add_build("before it", hour=lab.hour - 0.5, final=HOME + "login")
    assert read_index(lab).headline == "1 page broken"


def test_a_commit_has_one_verdict_and_a_page_on_two_runners_is_one_page(team):
    lab = team.lab
    add_recent_build(lab, 18)

    def commit(name, weights):
        for runner, weight in zip("ab", weights):
            team.upload(
                make_page(weight=weight),
                commit=make_sha(name),
                directory=f"main/{make_sha(name)}/{runner}",
                runner=runner,
            )

    for number in range(7):
        commit(number, [640_000] * 2)
    commit("both", [900_000] * 2)
    commit("one", [900_000, 640_000])
    site = report(lab)
    assert f"bytes worse on {HOME}: up to +260 kB (+41%) on phone" in lab.run("changes", "--since", "2020-01-01")
    assert "2 pages" not in Page(site / "index.html").text
    assert re.findall(
        rf'badge (\w+)">\w+</span><td><a href="../builds/{make_sha("one")}', Page(site / "builds/index.html").markup
    ) == ["fail"]
    assert Page(site / f"builds/{make_sha('one')}.html").headline == f"fail {make_sha('one')[:7]} on main"


def test_pages_are_ranked_with_their_change_over_a_week_a_month_and_a_quarter(team):
    for days, lcp in [(61, 2000), (23, 2200), (7, 2500), (0, 3000)]:
        for _ in range(3):
            team.upload(
                make_page(lcp=1000), make_page(CART, lcp=[lcp] * 5, edit=lambda report, _: make_steady(report, lcp))
            )
        team.wait(days)
    table = read_index(team.lab).markup.split('class="pages')[1]
    assert table.index(CART) < table.index(HOME + "<") and "rated middling" in table and "rated good" in table
    assert re.findall(r"<i class=.*?>(.*?)</i>", table)[:3] == ["+20%", "+36%", "+50%"]


def make_steady(report, lcp):
    report["audits"]["largest-contentful-paint"]["numericValue"] = lcp


def add_long_history(lab):
    for number in range(300):
        lab.add_build(number, bytes=900_000 if number > 20 and number % 2 else 640_000)
    return report(lab)


def test_a_long_history_is_all_there(lab):
    site = add_long_history(lab)
    (series,) = map(Page, site.glob("series/*"))
    assert "All 300 builds, 2024-01-01 to 2024-01-13" in series.text
    assert series.markup.split("<h2>Events")[1].count("badge fail") == 140
    assert max(map(float, re.findall(r'class="tick".*?>([\d.]+)<', series.chart("score")))) == 100


def test_a_range_that_leaves_the_chart_has_a_sign(team):
    team.add_history()
    team.upload(make_page(lcp=[2400, 2400, 2400, 2400, 9000]))
    (series,) = map(Page, report(team.lab).glob("series/*"))
    assert series.chart("lcp").count('href="#above"') == 1


def test_every_kind_of_page_fits_a_phone_and_keeps_its_labels(lab):
    site = eventful_site(lab)
    paths = [
        site / "index.html",
        *site.glob("series/*"),
        site / f"builds/{make_sha('bad')}.html",
        site / "builds/index.html",
    ]
    script = """page => [page.documentElement.scrollWidth <= 360, page.querySelector("#age") === null,
        [...page.querySelectorAll("table:not(.items) thead")].filter(head => head.offsetHeight > 0).length]"""
    assert open_on_phone(site, paths, script) == [[True, True, 2], [True, True, 2], [True, True, 2], [True, True, 1]]


def test_a_long_chart_works_by_keyboard_and_touch_and_an_old_site_says_so(lab):
    site = add_long_history(lab)
    written = site / "written.js"
    written.write_text(re.sub(r"\d+", lambda now: str(int(now[0]) - 72 * 3600_000), written.read_text()))
    script = """page => {
      const charts = page.querySelector("#bytes .charts"), reading = page.querySelector("#bytes .reading");
      const seen = [], note = () => seen.push(reading.querySelector("a").textContent);
      for (const key of ["ArrowLeft", "Home", "PageDown"])
        note(charts.dispatchEvent(new KeyboardEvent("keydown", {key})));
      const svg = charts.lastChild.querySelector("svg");
      note(svg.dispatchEvent(new PointerEvent("pointerdown", {clientX: svg.getBoundingClientRect().left + 2})));
      note(reading.querySelectorAll("button")[1].click());
      const stops = [...page.querySelectorAll("#bytes *")].filter(each => each.tabIndex >= 0).length;
      const age = page.querySelector("#age").textContent.slice(0, 37);
      return [seen, reading.lastChild.textContent.slice(18), stops, age] }"""
    assert open_on_phone(site, site.glob("series/*"), script) == [
        [
            [make_sha(number)[:7] for number in (298, 0, 15, 270, 271)],
            "900 kB, fail",
            1,
            "This site was last written 3 days ago",
        ]
    ]
    script = """page => {
      const search = page.querySelector("input"), rows = () => [...page.querySelectorAll("tbody tr:not([hidden])")];
      search.value = "FAIL"; search.dispatchEvent(new Event("input"));
      const time = page.querySelectorAll("th button")[2]; time.click(); time.click();
      return [rows().length, rows()[0].querySelector("a").textContent] }"""
    assert open_on_phone(site, [site / "builds/2024-01.html"], script) == [[140, f"{make_sha(21)[:7]} on main"]]


def test_an_empty_database_says_how_to_start(lab):
    assert "How to start" in read_index(lab).text
    lab.add_build(1, branch="cart")
    assert read_index(lab).headline == "The base branch has no measurements yet"


def test_runs_link_to_their_reports_and_verdicts_to_the_site(lab):
    lab.add_history()
    run = make_lighthouse_report(hour=20, bytes=900_000)
    lab.write(f"cart/{make_sha(1)}/a #1.json", run)
    lab.write(f"cart/{make_sha(1)}/a #1.html", make_html_report(run))
    site = report(lab, report__files_url="https://files.example/drop", report__url="https://perf.example")
    assert (
        f"https://files.example/drop/cart/{make_sha(1)}/a%20%231.html"
        in Page(site / f"builds/{make_sha(1)}.html").links
    )
    lab.run("export", "--baseline", "copy.db")
    lab.write("../job/a.json", make_lighthouse_report(hour=21, bytes=900_000))
    (series,) = site.glob("series/*")
    for arguments, last in ([make_sha(1)], f"builds/{make_sha(1)}.html"), (
        ["job", "--db", "copy.db", "--branch", "x"],
        "index.html",
    ):
        text = lab.run("gate", *arguments, "--format", "markdown", code=1)
        assert re.findall(r"\]\(https://perf.example/(.*?)\)", text) == [f"series/{series.name}#bytes", last]
    assert "without a password" in lab.run("ingest", lab.drop, "--set", "report.url=https://me:pw@perf.example", code=2)


def test_the_daemon_writes_only_what_has_changed_and_misses_nothing(lab):
    def contents(site):
        pages = [path for path in site.rglob("*.html") if path != site / "index.html"]
        return {str(path.relative_to(site)): re.sub("<time.*?</time>", "", path.read_text()) for path in pages}

    def written_after(change):
        before = {path: path.stat().st_ino for path in site.rglob("*.html")}
        change()
        lab.gate(make_sha("history 0"), 0)
        lab.run("report", "afresh")
        wait_until(lambda: contents(site) == contents(lab.directory / "afresh"))
        return {path.stem for path in site.rglob("*.html") if before.get(path) != path.stat().st_ino} - {
            "index",
            "2024-01",
        }

    site = lab.directory / "site"
    lab.add_history()
    lab.watch(report__dir=site)
    wait_until((site / "index.html").exists)
    (series,) = site.glob("series/*")
    assert written_after(lambda: lab.add_build(1, branch="cart")) == {make_sha(1)}
    assert written_after(lambda: lab.add_build(2, bytes=900_000)) == {make_sha(2), series.stem, "changes"}
    assert make_sha(2) in written_after(lambda: lab.run("accept", make_sha(2), "--reason", "intentional"))
    assert {make_sha("late"), make_sha("history 4")} <= written_after(lambda: lab.add_build("late", hour=4.5))


def test_the_daemon_keeps_the_site_current(lab):
    lab.add_history()
    lab.write("site/builds/my-20240101.html", b"the user's own")
    lab.watch(report__dir="drop/site")
    commit = lab.add_build(1, branch="cart", runs=5, lcp=3000)
    lab.write(f"cart/{commit}/done")
    site = lab.drop / "site"
    verdict = site / f"verdicts/{commit}.json"
    wait_until(lambda: verdict.exists() and json.loads(verdict.read_text())["settled"])
    assert json.loads(verdict.read_text())["exit_code"] == 1
    wait_until(lambda: (site / "index.html").exists() and commit[:7] in (site / "index.html").read_text())
    assert lab.query_rows("SELECT count(*) FROM windows", db=site / "baseline.db") == [(6,)]
    lab.ingest(retention__branch_builds="1ms")
    wait_until(lambda: not verdict.exists() and not list(site.glob(f"builds/{commit[:7]}*")))
    assert (site / "builds/my-20240101.html").exists() and lab.count("artifacts WHERE path LIKE 'site%'") == 0
