"""Drop directories of any size, made from the recorded reports with seeded URLs, times and values."""
import contextlib
import gzip
import hashlib
import io
import json
import random
import re
import sqlite3
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent / "data"
START = datetime(2020, 1, 1, tzinfo=timezone.utc)
USUAL = {
    "largest-contentful-paint": (2400, 70),
    "first-contentful-paint": (1400, 40),
    "total-blocking-time": (180, 15),
    "cumulative-layout-shift": (0.04, 0.003),
    "speed-index": (2100, 60),
    "total-byte-weight": (640_000, 900),
}


class Template:
    """A report with holes for its URL, its time and its values."""

    def __init__(self, report: dict[str, Any], slim: bool = False) -> None:
        if slim:
            report = {
                key: value
                for key, value in report.items()
                if isinstance(value, str) or key in ("configSettings", "environment")
            } | {"audits": {name: {"id": name, "scoreDisplayMode": "numeric"} for name in USUAL}}
        report |= {key: "@url@" for key in report if key.endswith("Url")} | {"fetchTime": "@time@"}
        for name in USUAL:
            report["audits"].setdefault(name, {})["numericValue"] = f"@{name}@"
        self.parts = re.split(
            f'"@(url|time|{"|".join(USUAL)})@"'.encode(), json.dumps(report, indent=None if slim else 2).encode()
        )

    def fill(self, url: str, time: datetime, chance: random.Random) -> bytes:
        fields = {"url": f'"{url}"', "time": f'"{time.isoformat()}"'}
        fields |= {name: f"{chance.gauss(*usual):.4f}" for name, usual in USUAL.items()}
        return b"".join(fields[part.decode()].encode() if index % 2 else part for index, part in enumerate(self.parts))


def load_recorded(slim: bool = False) -> list[Template]:
    with tarfile.open(DATA / "whole.tar.xz") as archive:
        return [Template(json.load(file), slim) for file in map(archive.extractfile, archive) if file]


def make_sha(build: int) -> str:
    return hashlib.sha1(str(build).encode()).hexdigest()


def write_builds(
    drop: Path, templates: list[Template], builds: Iterable[int], pages: int = 4, runs: int = 5, flat: bool = False
) -> None:
    """A build an hour, as main/<sha>/ or, if flat, all in the drop directory itself."""
    for build in builds:
        chance = random.Random(build)
        directory = drop if flat else drop / "main" / make_sha(build)
        directory.mkdir(parents=True, exist_ok=True)
        for page in range(pages):
            for run in range(runs):
                time = START + timedelta(hours=build, milliseconds=100 * (page * runs + run))
                content = templates[page % len(templates)].fill(f"https://shop.example/page{page}", time, chance)
                (directory / f"{build}-{page}-{run}.json").write_bytes(content)


def convert_to_html(report: bytes) -> bytes:
    data = json.dumps(json.loads(report), separators=(",", ":")).replace("<", "\\u003c")
    return f"<html><script>window.__LIGHTHOUSE_JSON__ = {data};</script>\n{'<p>viewer</p>' * 14_000}</html>".encode()


def convert_to_webpagetest(report: bytes) -> bytes:
    """Five first views of 80 requests each, which is about the size of an ordinary result."""
    source = json.loads(report)
    headers = {side: [f"header-{number}: {'x' * 40}" for number in range(8)] for side in ("request", "response")}
    requests = [
        {f"field_{number}": number for number in range(50)}
        | {"bytesIn": 1000 * index, "full_url": f"https://shop.example/file{index}.js", "headers": headers}
        for index in range(80)
    ]
    view = {f"other_{number}": number for number in range(200)} | {
        "result": 0,
        "requests": requests,
        "date": datetime.fromisoformat(source["fetchTime"]).timestamp(),
        "chromeUserTiming.LargestContentfulPaint": source["audits"]["largest-contentful-paint"]["numericValue"],
    }
    return json.dumps(
        {
            "data": {
                "id": source["fetchTime"],
                "testUrl": source["requestedUrl"],
                "mobile": 1,
                "latency": 150,
                "runs": {number: {"firstView": view} for number in range(1, 6)},
                "median": {"firstView": view},
            }
        }
    ).encode()


def write_webpagetest_copies(drop: Path, results: list[Path], builds: int = 60) -> None:
    """Each copy has a test id of its own, and so is no duplicate."""
    for path in results:
        content = path.read_bytes()
        test_id = re.search(rb'"id":\s*"(\d{6}_\w+)"', content)
        if not test_id:
            continue
        for build in range(builds):
            (drop / "main" / make_sha(build)).mkdir(parents=True, exist_ok=True)
            (drop / "main" / make_sha(build) / path.name).write_bytes(
                content.replace(test_id[1], b"%s%d" % (test_id[1], build))
            )


def write_lhci_database(path: Path, builds: int) -> None:
    """With the columns that `import` reads."""
    templates, chance = load_recorded(), random.Random(1)
    with contextlib.closing(sqlite3.connect(path)) as server, server:
        server.executescript(
            """PRAGMA journal_mode = OFF; CREATE TABLE projects(id, name, slug, baseBranch);
            INSERT INTO projects VALUES ('p', 'Shop', 'shop', 'main');
            CREATE TABLE builds(id, projectId, lifecycle, hash, branch, ancestorHash, externalBuildUrl, runAt,
              createdAt);
            CREATE TABLE runs(id, projectId, buildId, lhr); CREATE INDEX by_build ON runs(projectId, buildId)"""
        )
        for build in range(builds):
            time = START + timedelta(hours=build)
            row = (f"b{build}", make_sha(build), make_sha(build - 1), time.isoformat())
            server.execute("INSERT INTO builds VALUES (?1, 'p', 'sealed', ?2, 'main', ?3, '', ?4, ?4)", row)
            for run in range(20):
                report = templates[0].fill(f"https://shop.example/page{run % 4}", time + timedelta(seconds=run), chance)
                server.execute("INSERT INTO runs VALUES (?, 'p', ?, ?)", (f"{build}-{run}", row[0], report.decode()))


def create_zip_bytes(reports: Iterable[bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, report in enumerate(reports):
            archive.writestr(f"{number}.json", report)
    return packed.getvalue()


CONVERSIONS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    "WebPageTest": (".json", convert_to_webpagetest),
    "HTML": (".html", convert_to_html),
    "gzip": (".json.gz", lambda report: gzip.compress(report, 6)),
}


def convert(source: Path, target: Path, kind: str) -> None:
    for directory in sorted(source.glob("main/*"), key=lambda path: path.stat().st_mtime_ns):
        (target / "main" / directory.name).mkdir(parents=True)
        if kind == "zip":
            (target / "main" / directory.name / "reports.zip").write_bytes(
                create_zip_bytes(map(Path.read_bytes, directory.iterdir()))
            )
            continue
        suffix, conversion = CONVERSIONS[kind]
        for file in directory.iterdir():
            (target / "main" / directory.name / (file.stem + suffix)).write_bytes(conversion(file.read_bytes()))
