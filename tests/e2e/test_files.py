"""Every shape of file that people drop."""
import gzip
import json
import os
import re
import resource
import subprocess
import zipfile
import zlib

import pytest
from harness import SANITIZED
from reports import (
    HOME,
    convert_to_bytes,
    make_html_report,
    make_lighthouse_report,
    load_recorded,
    make_sha,
    create_tar,
    make_view,
    make_webpagetest_result,
    create_zip,
)

DIRECTORY = f"main/{make_sha(1)}/"
REPORT = make_lighthouse_report(lcp=2345.5)
TEXT = json.dumps(REPORT, indent=2)


def get_status(lab, name, content, **values):
    lab.write(DIRECTORY + name, content)
    lab.ingest(**values)
    return lab.query_rows("SELECT status, reason FROM artifacts ORDER BY path DESC")[0]


def test_recorded_runs_get_their_outcomes(lab):
    expected = {
        "v13-default": "clean",
        "v13-devtools-throttling": "clean",
        "v13-secrets": "clean",
        "v9-moto-g4": "clean",
        "v13-cpu-2x": "off_profile",
        "v13-desktop": "off_profile",
        "v13-http-404": "failed",
        "v13-no-fcp": "failed",
        "v13-load-timeout": "timeout",
        "v13-load-timeout-de": "timeout",
        "v9-load-timeout": "timeout",
    }
    for name in [*expected, "v13-seo-only"]:
        lab.write(f"{name}.json", load_recorded(name))
    lab.ingest()
    assert dict(lab.query_rows("SELECT replace(artifact, '.json', ''), outcome FROM runs")) == expected
    assert lab.query_rows("SELECT path FROM artifacts WHERE status != 'ingested'") == [("v13-seo-only.json",)]
    assert lab.query_rows("SELECT lcp, inp, requests, tool_version, lab FROM runs WHERE artifact LIKE 'v9-moto%'")[0][
        :3
    ] == (pytest.approx(1917.1465), None, 12)
    assert lab.count("(SELECT DISTINCT lab FROM runs WHERE outcome = 'clean')") == 3


SHAPES = {
    "node.json": {"artifacts": {"fetchTime": "x"}, "report": TEXT, "lhr": REPORT},
    "words.json": (TEXT + "\nDone in 12.3s.\n").encode(),
    "lines.ndjson": b'{"level": "info"}\r\n' + convert_to_bytes(REPORT) + b"\r\n\r\n",
    "lines.jsonl.gz": gzip.compress(convert_to_bytes(REPORT) + b"\n"),
    "inside.json": {"data": {"id": "x", "runs": [], "lighthouse": REPORT}, "statusCode": 200},
    "report.htm": make_html_report(REPORT),
    "psi.json": {"id": HOME, "loadingExperience": {"metrics": {}}, "lighthouseResult": REPORT},
    "list.json": [REPORT, {"other": 1}, 3],
    "report.HTML": make_html_report(REPORT),
    "bom.json": b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
    "sorted.json": json.dumps(REPORT, sort_keys=True).encode(),
    "strings.json": json.loads(TEXT, parse_float=str, parse_int=str),
    "surrogate.json": TEXT.replace('"selector": "', '"selector": "\\ud83d')
    .replace('"runWarnings": []', '"runWarnings": ["\\udc00"]')
    .encode(),
    "café (1).JSON": REPORT,
    os.fsdecode(b"caf\xe9/r\xe9sultat.json"): REPORT,
    "a.json.gz": gzip.compress(TEXT.encode()),
    "a.zip": create_zip({"out\\é.json": REPORT, "__MACOSX/._a.json": b"\0\5", "notes.txt": b"x"}),
    "a.tar": create_tar({"./out/a.json": REPORT}),
    "ci.zip": create_zip({"a.tgz": create_tar({".lighthouseci/lhr-1.json": REPORT}, "w:gz")}),
    "a.tar.gz": create_tar({"inner.zip": create_zip({"a.json": REPORT})}, "w:gz"),
}


@pytest.mark.parametrize("name", SHAPES, ids=ascii)
def test_every_shape_gives_the_clean_result(lab, name):
    assert get_status(lab, name, SHAPES[name])[0] == "ingested"
    assert lab.query_rows("SELECT sha, page, outcome, lcp, tbt FROM runs") == [
        (make_sha(1), HOME, "clean", 2345.5, 74.5)
    ]
    assert "No new" in lab.ingest()


def flip_byte(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


TWO = {"a.json": REPORT, "b.json": make_lighthouse_report()}
UNUSABLE = {
    "empty.json": (b"", "incomplete", "empty"),
    "cut.json": (TEXT[:5000].encode(), "incomplete", "cut short"),
    "reserved.json": (TEXT[:5000].encode() + bytes(5000), "incomplete", "not yet written"),
    "cut.html": (make_html_report(REPORT)[:5000], "incomplete", "cut short"),
    "utf16.json": (TEXT.encode("utf-16"), "rejected", "UTF-16"),
    "utf16.html": (make_html_report(REPORT).decode().encode("utf-16-be"), "rejected", "UTF-16"),
    "psi.json": ({"error": {"code": 429, "message": "Quota"}}, "rejected", "429"),
    "pending.json": ({"data": {"statusCode": 101, "runs": 3}, "statusCode": 101}, "incomplete", "queued"),
    "error.json": ({"statusCode": 400, "statusText": "Invalid API Key"}, "rejected", "400"),
    "hosted-error.json": ({"data": None, "error": "no such test"}, "rejected", "error answer"),
    "xml.json": ({"response": {"statusCode": 200, "data": {}}}, "rejected", "XML"),
    "other.json": ({"lighthouseVersion": "12.0.0", "score": 1}, "ignored", "not a Lighthouse"),
    "lint.json": ({"tool": "eslint", "error": "none"}, "ignored", "not a Lighthouse"),
    "api.json": ({"statusCode": 404, "message": "Not Found"}, "ignored", "not a Lighthouse"),
    "log.jsonl": (b'{"level": "info"}\n{"level": "err', "ignored", "not a Lighthouse"),
    "cut.ndjson": (convert_to_bytes(REPORT) + b"\n" + convert_to_bytes(REPORT)[:5000], "incomplete", "cut short"),
    "packed.json.zst": (b"\x28\xb5\x2f\xfd", "rejected", "use gzip"),
    "index.html": (b"<html><p>Hello</p></html>", "ignored", "web page"),
    "log.txt.gz": (gzip.compress(b"a log"), "ignored", "not a Lighthouse"),
    "profile.json": (b'{"traceEvents": [{"ph": "M"', "ignored", "trace"),
    "events.json": (b'[{"args": {"data": {"a": 1}}, "cat": "x", "ph": "M"}, {', "ignored", "trace"),
    "network.json.gz": (gzip.compress(b'{"log": {"version": "1.2", "entries": ['), "ignored", "HAR"),
    "cut.zip": (create_zip(TWO)[:-30], "incomplete", "cut short"),
    "cut.tgz": (create_tar(TWO, "w:gz")[:-4], "incomplete", "cut short"),
    "cut.tar": (create_tar(TWO)[:3000], "incomplete", "cut short"),
    "between.tar": (create_tar(TWO)[: 512 + -(-len(convert_to_bytes(REPORT)) // 512) * 512], "incomplete", "cut short"),
    "stub.zip": (b"PK", "incomplete", "cut short"),
    "crc.json.gz": (flip_byte(gzip.compress(TEXT.encode()), -6), "rejected", "corrupt"),
    "crc.tgz": (flip_byte(create_tar(TWO, "w:gz"), -6), "rejected", "corrupt"),
    "crc.zip": (create_zip(TWO, zipfile.ZIP_STORED).replace(b"2345.5", b"1345.5"), "rejected", "corrupt"),
    "deep.zip": (create_zip({"a.zip": create_zip({"a.tgz": create_tar(TWO, "w:gz")})}), "rejected", "container_layers"),
    "long.json": (make_lighthouse_report(HOME + "a" * 9000), "rejected", "label_bytes"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_bad_file_is_named_and_blocks_only_if_it_may_be_a_result(lab, name):
    content, status, cause = UNUSABLE[name]
    lab.write(DIRECTORY + "0.json", make_lighthouse_report())
    found, reason = get_status(lab, name, content)
    assert found == status and cause in reason
    assert lab.count("runs") == 1
    assert (name in lab.gate(make_sha(1), 0 if status == "ignored" else 3)) == (status != "ignored")


def test_an_encrypted_zip_is_rejected(lab):
    (lab.directory / "a.json").write_text(TEXT)
    subprocess.run(["zip", "-q", "-P", "secret", "drop/a.zip", "a.json"], cwd=lab.directory, check=True)
    assert "encrypted" in lab.ingest()
    assert lab.query_column("SELECT status FROM artifacts") == ["rejected"]


def test_a_bad_member_blocks_its_build_and_loses_no_other(lab):
    lab.write(
        "upload.zip",
        create_zip({"build.json": {"sha": make_sha(1), "branch": "main"}, "a.json": REPORT, "b.json": b"{"}),
    )
    lab.ingest()
    assert "upload.zip/b.json is incomplete" in lab.gate(make_sha(1), 3)
    lab.write("upload.zip", create_zip(TWO | {"build.json": {"sha": make_sha(1), "branch": "main"}}))
    lab.gate(make_sha(1), 0)
    assert lab.query_column("SELECT outcome FROM runs") == ["clean", "clean"]


def test_a_member_cannot_leave_its_archive(lab):
    members = {
        f"../../main/{make_sha(2)}/a.json": make_lighthouse_report(),
        f"/main/{make_sha(2)}/b.json": make_lighthouse_report(),
        "../build.json": {"sha": make_sha(2), "branch": "main"},
    }
    lab.write("cart/9fceb02.tar", create_tar(members))
    lab.ingest()
    assert lab.query_rows("SELECT branch, sha FROM runs") == [("cart", "9fceb02")] * 2


def test_lighthouse_ci_and_unlighthouse_directories(lab):
    for name, content in {
        "lhr-1.json": TEXT.encode(),
        "lhr-1.html": make_html_report(REPORT),
        "shop.report.json": REPORT,
        "assertion-results.json": [],
        "links.json": {HOME: "x"},
    }.items():
        lab.write(DIRECTORY + ".lighthouseci/" + name, content)
    for route in ("a", "b"):
        lab.write(f"2024-01-02/.unlighthouse/reports/{route}/lighthouse.json", make_lighthouse_report(HOME + route, 24))
    lab.write(DIRECTORY + ".git/a.json", make_lighthouse_report())
    lab.write(DIRECTORY + ".a.json.Xy12Z3", b"{")
    lab.write(DIRECTORY + "a-0.trace.json", b"{")
    lab.ingest()
    assert lab.query_rows("SELECT runs, clean_runs FROM builds ORDER BY time") == [(3, 1), (2, 2)]
    lab.gate(make_sha(1), 0)


@pytest.mark.parametrize("wrap", [lambda flow: flow, lambda flow: make_html_report(flow, "__LIGHTHOUSE_FLOW_JSON__")])
def test_a_user_flow_gives_inp(lab, wrap):
    timespan = make_lighthouse_report(template="v13-devtools-throttling", inp=64) | {
        "gatherMode": "timespan",
        "requestedUrl": None,
    }
    steps = [
        {"lhr": REPORT, "name": "Load"},
        {"name": "Search", "lhr": timespan},
        {"name": "Look", "lhr": make_lighthouse_report() | {"gatherMode": "snapshot"}},
        {"name": "Load", "lhr": make_lighthouse_report()},
    ]
    get_status(lab, "flow.html", wrap({"steps": steps, "name": "Shop"}))
    assert lab.query_rows("SELECT page, lcp, inp FROM runs ORDER BY page") == [
        (HOME + " [Load #2]", 2000, None),
        (HOME + " [Load]", 2345.5, None),
        (HOME + " [Search]", None, 64),
    ]


@pytest.mark.parametrize("unwrap", [lambda response: response, lambda response: response["data"]])
def test_webpagetest_counts_first_views_only(lab, unwrap):
    views = [
        make_view(2200),
        make_view(900, result=99997),
        make_view(2400, result=99999, TotalBlockingTime=80),
        [],
        make_view(2600),
    ]
    get_status(lab, "test.json", unwrap(make_webpagetest_result(*views)))
    assert lab.query_rows("SELECT outcome, lcp, tbt FROM runs ORDER BY lcp") == [
        ("failed", None, None),
        ("timeout", 900, None),
        ("clean", 2200, 0),
        ("clean", 2400, 80),
        ("clean", 2600, 0),
    ]
    assert lab.query_column("SELECT DISTINCT lab FROM runs") == ["webpagetest moto-g4 shaped 150ms 1600/768kbps 4x"]
    assert lab.query_column("SELECT p75 FROM build_metrics WHERE metric = 'lcp'") == [2500]


def test_webpagetest_steps_are_pages(lab):
    def steps(cart):
        return {"numSteps": 2, "steps": [make_view(2000, eventName="home"), cart]}

    cart = make_view(3000, eventName="cart", URL=HOME + "cart")
    get_status(lab, "test.json", make_webpagetest_result(steps(cart), steps(None), None, steps(cart), steps(cart)))
    assert lab.query_rows("SELECT page, outcome, count(*) FROM runs GROUP BY 1, 2") == [
        (HOME + " [home]", "clean", 4),
        (HOME + " [home]", "failed", 1),
        (HOME + "cart [cart]", "clean", 3),
        (HOME + "cart [cart]", "failed", 2),
    ]


def test_the_hosted_export(lab):
    step = {
        "document_URL": HOME,
        "date": 1.75e12,
        "LargestContentfulPaint": 2100,
        "CumulativeLayoutShift": 0,
        "requests": [{"full_url": HOME, "b_in": 900, "req_type": "Document"}],
    }
    data = {
        "id": "1",
        "testUrl": HOME,
        "latency": 150,
        "screenWidth": 360,
        "medians": {"LCP": 1},
        "lighthouse": None,
        "runs": {"1": {"firstView": {"steps": [step]}, "repeatView": None}},
    }
    get_status(lab, "test.json", {"data": data, "version": "26.03", "error": None})
    assert lab.query_column("SELECT date(time) FROM runs") == ["2025-06-15"]
    assert lab.query_rows("SELECT page, outcome, lcp, cls, tbt, requests FROM runs") == [(HOME, "clean", 2100, 0, 0, 1)]


def test_keys_without_punctuation_give_the_same_runs(lab):
    def normalized(value):
        if isinstance(value, dict):
            return {re.sub("[^0-9a-zA-Z]", "", key): normalized(each) for key, each in value.items()}
        return list(map(normalized, value)) if isinstance(value, list) else value

    request = {"full_url": HOME + "app.js", "bytesIn": 900, "request_type": "Script", "responseCode": 200, "more": [1]}
    more = {"requests": [request], "browser_name": "Chrome", "browser_version": "120.1", "userTimingMeasure.hero": 70}
    lab.write("a.json", make_webpagetest_result(make_view() | more))
    lab.write("b.json", normalized(make_webpagetest_result(make_view() | more)))
    lab.ingest()
    assert lab.query_column("SELECT outcome FROM runs") == ["clean", "duplicate"]
    ((others, _),) = lab.query_rows("SELECT DISTINCT other_metrics, details FROM _run")
    assert (json.loads(others)["script_bytes"], json.loads(others)["timing.hero"]) == (900, 70)


def test_a_real_phone_counts_only_if_it_is_a_moto_g4(lab):
    for index in ("Dulles_MotoG4:Moto G4 - Chrome", "Dulles_MotoG:Motorola G - Chrome"):
        lab.write(
            f"{index}.json",
            make_webpagetest_result(make_view(throttle_cpu_requested=None), id=index, location=index, mobile=0),
        )
    lab.ingest()
    assert lab.query_column("SELECT outcome FROM runs ORDER BY artifact") == ["clean", "off_profile"]


def test_an_error_page_that_lighthouse_was_told_to_measure_fails(lab):
    report = make_lighthouse_report("http://shop.test/")
    report["audits"]["network-requests"]["details"]["items"][0]["statusCode"] = 503
    get_status(lab, "a.json", report)
    assert lab.query_rows("SELECT outcome, reason FROM runs") == [("failed", "the page answered HTTP 503")]


def test_no_secret_is_stored_or_logged(lab):
    lab.watch()
    lab.write(DIRECTORY + "build.json", {"url": "https://ci.example/1?token=CI-SECRET"})
    lab.write(DIRECTORY + "a.json", load_recorded("v13-secrets"))
    lab.write(
        DIRECTORY + "b.json",
        make_webpagetest_result(
            make_view(final_url=HOME + "in?code=CODE-SECRET"), testUrl="https://u:URL-SECRET@shop.example/"
        ),
    )
    lab.write(DIRECTORY + "c.json", {"error": {"code": 400, "message": "key API-SECRET is invalid"}})
    lab.write(
        DIRECTORY + "d.json",
        make_lighthouse_report() | {"runtimeError": {"code": "X", "message": HOME + "?auth=ERROR-SECRET"}},
    )
    lab.gate(make_sha(1), 3)
    assert lab.count("runs") == 3
    for name in ("tidemark.db", "tidemark.db-wal", "log"):
        assert b"SECRET" not in (lab.directory / name).read_bytes()


@pytest.mark.parametrize(
    "limit, value", [("report_bytes", 9000), ("archive_bytes", 20_000), ("archive_members", 1), ("container_layers", 1)]
)
def test_limits_can_be_set(lab, limit, value):
    status, reason = get_status(lab, "a.tgz", create_tar(TWO, "w:gz"), **{f"limits__{limit}": value})
    assert status == "rejected" and limit in reason


def test_a_directory_that_is_too_deep_is_rejected(lab):
    lab.write("d/" * 32 + "a.json", make_lighthouse_report())
    lab.write("d/" * 33 + "a.json", make_lighthouse_report())
    lab.ingest()
    assert lab.query_rows("SELECT path FROM artifacts WHERE reason LIKE '%folder_depth%'") == [("/".join("d" * 33),)]
    assert lab.count("runs") == 1


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve far more address space than the cap")
def test_huge_files_are_refused_under_a_memory_cap(lab):
    packer = zlib.compressobj(1, wbits=31)
    bomb = packer.compress(b"[") + b"".join(packer.compress(b" " * 10**6) for _ in range(300)) + packer.flush()
    for name, content in {"bomb1.json.gz": bomb, "bomb2.json.gz": bomb, "good.json": REPORT}.items():
        lab.write(name, content)
    os.truncate(lab.write("huge.json", b'{"audits": '), 5 * 10**9)
    os.truncate(lab.write("recording.json", b'{"traceEvents": ['), 5 * 10**9)
    lab.run("ingest", "drop", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)))
    assert lab.query_column("SELECT status FROM artifacts ORDER BY path") == [
        "rejected",
        "rejected",
        "ingested",
        "rejected",
        "ignored",
    ]


def test_a_list_that_runs_past_the_end_of_its_document_is_a_bad_file(lab):
    lab.write("a.json", b'{"runWarnings":[,},,},1')
    lab.ingest()
    assert lab.count("artifacts WHERE status IN ('incomplete', 'rejected')") == 1
