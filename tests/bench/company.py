"""Years of a made-up company: several projects, a machine whose speed varies, and pages that step up and down."""
import json
import math
import random
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from drops import load_recorded, make_sha

PROJECTS = ["shop", "account", "help"]
WORK = {"scriptEvaluation": 300, "styleLayout": 150, "scriptParseCompile": 30, "paintCompositeRender": 40, "other": 90}
FILES = {"Document": ".html", "Script": ".js", "Stylesheet": ".css", "Image": ".avif", "Font": ".woff2"}


def create_audits(
    url: str, lcp: float, sizes: dict[str, int], slowness: float, chance: random.Random
) -> dict[str, Any]:
    values = {
        "largest-contentful-paint": lcp * (0.9 + slowness / 10) + chance.gauss(0, 30),
        "first-contentful-paint": 900 + 60 * slowness + chance.gauss(0, 15),
        "total-blocking-time": sizes["Script"] / 1500 * slowness,
        "speed-index": 1500 + 100 * slowness + chance.gauss(0, 30),
        "server-response-time": chance.uniform(30, 50),
        "cumulative-layout-shift": len(url) % 7 / 50,
        "total-byte-weight": sum(sizes.values()),
    }
    tables: dict[str, list[dict[str, Any]]] = {
        "mainthread-work-breakdown": [
            {"group": group, "duration": round(time * slowness * chance.gauss(1, 0.04))} for group, time in WORK.items()
        ],
        "resource-summary": [
            {"resourceType": kind.lower(), "transferSize": size, "requestCount": 3} for kind, size in sizes.items()
        ],
        "network-requests": [
            {"url": f"{url}/{name}{FILES[kind]}", "transferSize": size // 3, "resourceType": kind}
            for kind, size in sizes.items()
            for name in ("main", "vendor", "extra")
        ],
    }
    numbers = {name: {"numericValue": round(value, 3)} for name, value in values.items()}
    return numbers | {name: {"details": {"items": items}} for name, items in tables.items()}


def generate_levels(days: int, chance: random.Random) -> Iterator[tuple[float, dict[str, int]]]:
    """A page's LCP and bytes on each day. Some of its steps are taken back a few days later."""
    lcp, sizes = chance.uniform(1400, 3300), {kind: chance.randrange(20_000, 260_000) for kind in FILES}
    undo: dict[int, tuple[str, int]] = {}
    for day in range(days):
        kind, step = undo.pop(day, (chance.choice(["Script", "Image"]), 0))
        if not step and chance.random() < 1 / 250:
            step = chance.randrange(60_000, 140_000)
            undo[day + chance.randrange(2, 40)] = (kind, -step if chance.random() < 0.8 else 0)
        lcp, sizes = lcp + step / 200, sizes | {kind: sizes[kind] + step}
        yield lcp, sizes


def write_company(drop: Path, pages: int = 40, days: int = 730, runs: int = 3) -> None:
    """A commit a day for each project, up to today, as one file with a report on each line."""
    chance, today = random.Random(1), datetime.now(timezone.utc)
    head = json.loads(load_recorded(slim=True)[0].fill("", today, chance))
    head = {key: head[key] for key in ("lighthouseVersion", "configSettings", "environment")}
    for number, project in enumerate(PROJECTS):
        for day, states in enumerate(zip(*(generate_levels(days, chance) for _ in range(pages)))):
            directory = drop / "main" / make_sha(number * 1_000_000 + day)
            directory.mkdir(parents=True)
            (directory / "build.json").write_text(json.dumps({"project": project, "url": f"https://ci.example/{day}"}))
            spell, lines = math.exp(abs(chance.gauss(0, 0.2))), []
            for page, (lcp, sizes) in enumerate(states):
                url = f"https://{project}.example/page{page}"
                for run in range(runs):
                    slowness = spell * chance.gauss(1, 0.04)
                    time = today - timedelta(days=days - 1 - day, hours=1 + number, seconds=-10 * (page * runs + run))
                    head["environment"]["benchmarkIndex"] = round(2000 / slowness)
                    own = {"requestedUrl": url, "finalUrl": url, "fetchTime": time.isoformat()}
                    lines.append(json.dumps(head | own | {"audits": create_audits(url, lcp, sizes, slowness, chance)}))
            (directory / "reports.jsonl").write_text("\n".join(lines))
