"""Different pages never share a series, and no secret is stored."""
import pytest
from reports import HOME, START, load_recorded, make_sha, make_view, make_webpagetest_result
from team import RETRY, FAIL, PASS, UNJUDGED, make_page

SECRET = "FAKE9xQ2mVb7Lk0sT4wZr8Ye"
NEIGHBOURS = [
    ("http://localhost:3000/", "http://localhost:4000/"),
    (HOME + "list?categoryKey=hats", HOME + "list?categoryKey=shoes"),
    (HOME + "app#inbox", HOME + "app#settings"),
    (HOME, HOME + "?utm_source=mail"),
]


def apply_settings(**values):
    return lambda report, run: report["configSettings"].update(values)


def gate_webpagetest(team, results):
    """`results` gives the steps of each test by its location, or by its location and a name."""
    commit = make_sha(next(team.names))
    team.lab.ingest()
    for _ in range(5):
        team.lab.hour += 1
        for index, steps in results.items():
            date = START.timestamp() + 3600 * team.lab.hour
            views = [{"steps": [step | {"date": date + run} for step in steps]} for run in range(3)]
            result = make_webpagetest_result(*views, location=index.split()[0])
            team.lab.write(f"main/{commit}/{next(team.names)}.json", result)
        if (code := team.gate(commit)) != RETRY:
            break
    return code


@pytest.mark.parametrize("fast, slow", NEIGHBOURS)
def test_a_slower_neighbour_hides_no_regression(team, fast, slow):
    team.add_history(make_page(fast), make_page(slow, lcp=4400))
    assert team.lab.count("(SELECT DISTINCT page FROM runs)") == 2
    assert team.gate_with_retries(make_page(fast), make_page(slow, lcp=4400), branch="a") == PASS
    assert team.gate_with_retries(make_page(fast, lcp=3800), make_page(slow, lcp=4400), branch="b") == FAIL
    team.measure("../alone", [make_page(fast, weight=800_000)])
    assert team.gate_on_snapshot("alone") == FAIL


@pytest.mark.parametrize("shards", [1, 2])
def test_a_port_and_a_token_that_change_with_each_job_still_make_one_page(team, shards):
    for job in range(8):
        team.upload(
            *[make_page(f"http://localhost:{41000 + 2 * job + n}/?token={make_sha((job, n))}") for n in range(shards)]
        )
    team.lab.ingest()
    assert team.gate_with_retries(make_page("http://localhost:42001/?token=abc", weight=740_000), branch="a") == FAIL
    assert team.lab.query_column("SELECT DISTINCT page FROM runs") == ["http://localhost/"]


def test_cached_and_cold_loads_are_kept_apart(team):
    cached = apply_settings(disableStorageReset=True)
    team.add_history(make_page(), make_page(lcp=900, weight=10_000, edit=cached))
    assert team.gate_with_retries(make_page(), make_page(edit=cached), branch="a") == FAIL


@pytest.mark.parametrize(
    "fast, slow, names",
    [
        ("Dulles:Chrome", "Dulles:Firefox", ["Step_1"] * 2),
        ("Dulles:Chrome", "Mumbai:Chrome", ["Step_1"] * 2),
        ("Dulles:Chrome a", "Dulles:Chrome b", ["cart", "search"]),
    ],
)
def test_browsers_places_and_one_step_scripts_are_kept_apart(team, fast, slow, names):
    def results(lcp):
        return {fast: [make_view(lcp, eventName=names[0])], slow: [make_view(4000, eventName=names[1])]}

    assert [gate_webpagetest(team, results(1000 + build)) for build in range(7)] == [PASS] * 7
    assert gate_webpagetest(team, results(3000)) == FAIL


def test_a_step_ends_at_its_document_and_not_at_its_final_url(team):
    def results(beacon, document="cart"):
        cart = make_view(900, eventName="cart", URL=HOME + "cart", final_url=beacon, document_URL=HOME + document)
        return {"Dulles:Chrome": [make_view(eventName="home"), cart]}

    assert [gate_webpagetest(team, results(f"https://{n}.ads.example/ping")) for n in range(3)] == [PASS] * 3
    assert gate_webpagetest(team, results(HOME + "cart", "login")) == UNJUDGED


@pytest.mark.parametrize("shown", ["login", "account#/login"])
def test_a_redirect_inside_the_app_is_no_improvement(team, shown):
    team.add_history(make_page(HOME + "account"))
    signed_out = make_page(
        HOME + "account", 1200, edit=lambda report, run: report.update(finalDisplayedUrl=HOME + shown)
    )
    assert team.gate_with_retries(signed_out, branch="a") == UNJUDGED


def test_a_page_that_ends_on_another_site_is_broken_until_accepted(team):
    elsewhere = make_page(final="https://sso.example/signin")
    team.add_history(elsewhere, builds=1)
    assert "sso.example" in team.lab.gate(team.last, UNJUDGED)
    team.accept(team.last)
    assert team.gate_with_retries(elsewhere) == PASS


def test_an_error_page_in_a_hosted_export_is_not_clean(lab):
    document = {"full_url": HOME, "code": 503, "b_in": 300, "req_type": "Document"}
    first = {"steps": [{"document_URL": HOME, "LargestContentfulPaint": 400, "requests": [document]}]}
    data = {"id": "x", "testUrl": HOME, "latency": 150, "screenWidth": 360, "runs": {"1": {"firstView": first}}}
    lab.write("test.json", {"version": "26.03", "error": None, "data": data})
    lab.ingest()
    assert lab.query_rows("SELECT outcome, reason FROM runs") == [("failed", "the page answered HTTP 503")]


def test_a_change_of_blocked_urls_is_among_the_causes(team):
    team.add_history(make_page(edit=apply_settings(blockedUrlPatterns=["*ads.example*"])))
    assert "*ads.example*" in team.lab.gate(team.upload(make_page(weight=900_000), branch="a"), FAIL)


def list_files_containing(lab, text):
    lab.run("report", "site")
    lab.run("export", "--baseline", "copy.db")
    kept = [path for path in lab.directory.rglob("*") if path.is_file() and lab.drop not in path.parents]
    return [path.name for path in kept if text.encode() in path.read_bytes()]


def test_no_secret_in_a_url_is_stored_even_where_it_tells_pages_apart(team):
    names = "secretkey clientsecret refreshtoken idtoken csrftoken sessiontoken passphrase credentials hmac sid code"
    urls = [f"?{name}=FAKE9xQ2" for name in [*names.split(), "SAMLResponse", "_vercel_share"]]
    urls += [f"?t={SECRET}", f"?{SECRET}", f"#{SECRET}", f"#/reset/{SECRET}", f"share/{SECRET}"]
    team.add_history(*[make_page(HOME + url, lcp=[2400]) for url in urls], builds=3)
    assert team.lab.count("(SELECT DISTINCT page FROM runs)") == len(urls)
    assert list_files_containing(team.lab, "FAKE9xQ2") == []


def test_what_a_rewrite_removes_is_not_published(lab):
    lab.write("a.json", load_recorded("v13-default").replace(b"http://shop.test/", b"http://shop.test/share/for-ann/"))
    lab.ingest(*lab.write_config("[[pages.rewrite]]\nmatch = '/share/[^/]+'\nreplace = '/share'"))
    assert lab.query_column("SELECT page FROM runs") == ["http://shop.test/share/"]
    assert [name for name in list_files_containing(lab, "for-ann") if not name.startswith("tidemark.db")] == []
