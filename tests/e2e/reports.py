"""Results to drop: recorded Lighthouse reports with chosen figures, and WebPageTest results built from its format."""
import functools
import hashlib
import io
import itertools
import json
import tarfile
import zipfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
START = datetime(2024, 1, 1, tzinfo=timezone.utc)
HOME = "https://shop.example/"
AUDITS = {
    "lcp": "largest-contentful-paint",
    "fcp": "first-contentful-paint",
    "tbt": "total-blocking-time",
    "cls": "cumulative-layout-shift",
    "bytes": "total-byte-weight",
    "inp": "interaction-to-next-paint",
}
_milliseconds = itertools.count()


def make_sha(name):
    return hashlib.sha1(str(name).encode()).hexdigest()


@functools.cache
def load_recorded(name):
    with tarfile.open(DATA / "recorded.tar.xz") as archive:
        return archive.extractfile(f"{name}.json").read()


def make_lighthouse_report(url=HOME, hour=0, template="v13-default", final=None, **metrics):
    """A run of its own, measured `hour` hours after START. A metric of None is left out."""
    report = json.loads(load_recorded(template))
    time = START + timedelta(hours=hour, milliseconds=next(_milliseconds) % 50_000)
    report |= {"requestedUrl": url, "fetchTime": time.isoformat(timespec="milliseconds").replace("+00:00", "Z")}
    report |= dict.fromkeys(["finalUrl", "mainDocumentUrl", "finalDisplayedUrl"], final or url)
    requests = report["audits"].get("network-requests", {}).get("details", {}).get("items", [])
    for request in requests if url.startswith(HOME) else []:
        request["url"] = request["url"].replace("http://shop.test/", HOME)
    if metrics.get("bytes") is not None:  # The largest file makes up the difference.
        largest = max(requests, key=lambda request: request["transferSize"])
        growth = metrics["bytes"] - report["audits"][AUDITS["bytes"]]["numericValue"]
        largest["transferSize"] = max(largest["transferSize"] + growth, 0)
    for metric, value in ({"lcp": 2000} | metrics).items():
        report["audits"].setdefault(AUDITS[metric], {})["numericValue"] = value
    return report


def get_hours_ago(hours):
    return (datetime.now(timezone.utc) - START) / timedelta(hours=1) - hours


def make_html_report(report, variable="__LIGHTHOUSE_JSON__"):
    data = json.dumps(report).replace("<", "\\u003c")
    return (
        f"<!-- Lighthouse --><!doctype html><html><script>window.{variable} = {data};</script>"
        f"<script>render(window.{variable})</script></html>"
    ).encode()


def make_view(lcp=2200, **fields):
    request = {
        "full_url": HOME + "app.js?key=REQUEST-SECRET",
        "bytesIn": "9000",
        "headers": {"request": ["Cookie: id=COOKIE-SECRET"]},
    }
    return {
        "result": 0,
        "URL": HOME,
        "date": START.timestamp(),
        "TTFB": 800,
        "SpeedIndex": 1700,
        "bytesIn": 9000,
        "firstContentfulPaint": 1400,
        "chromeUserTiming.LargestContentfulPaint": lcp,
        "requests": [request],
        "chromeUserTiming.CumulativeLayoutShift": 0.02,
        "throttle_cpu_requested": 4,
        "viewport": {"width": 360},
    } | fields


def make_webpagetest_result(*views, **fields):
    runs = {str(number): {"firstView": first, "repeatView": make_view(1)} for number, first in enumerate(views, 1)}
    data = {
        "id": "240101_A1_1",
        "testUrl": HOME,
        "from": "Dulles - <b>Emulated Motorola G (gen 4)</b>",
        "mobile": 1,
        "bwDown": 1600,
        "bwUp": 768,
        "latency": 150,
        "median": {"firstView": make_view(1)},
        "runs": runs,
    }
    return {"data": data | fields, "statusCode": 200}


def convert_to_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def create_zip(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, convert_to_bytes(content))
    return packed.getvalue()


def create_tar(members, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(convert_to_bytes(content))
            archive.addfile(member, io.BytesIO(convert_to_bytes(content)))
    return packed.getvalue()


@functools.cache
def load_portal_reports(page_name, variant):
    """Returns the texts of one page's reports in portal.tar.xz, in recording order."""
    with tarfile.open(DATA / "portal.tar.xz") as archive:
        return [archive.extractfile(member).read() for member in archive if f"/{variant}/{page_name}-" in member.name]
