#!/usr/bin/env python3
"""Cuts recorded Lighthouse reports down to what the tests need, and packs them. README.md says what is in here.

usage: cut.py DIRECTORY ARCHIVE.tar.xz [--slim]

With --slim, an audit keeps only its value and the columns that the gate reads, rounded to three decimals.
"""
import io
import json
import sys
import tarfile
from pathlib import Path
from typing import Any

AUDITS = {
    "largest-contentful-paint",
    "first-contentful-paint",
    "total-blocking-time",
    "cumulative-layout-shift",
    "speed-index",
    "server-response-time",
    "total-byte-weight",
    "network-requests",
    "resource-summary",
    "bootup-time",
    "largest-contentful-paint-element",
    "lcp-breakdown-insight",
    "document-title",
    "mainthread-work-breakdown",
}
DROPPED = {
    "description",
    "headings",
    "auditRefs",
    "errorStack",
    "fullPageScreenshot",
    "timing",
    "categoryGroups",
    "rendererFormattedStrings",
}
SLIM_KEYS = set("numericValue scoreDisplayMode url transferSize resourceType statusCode group duration total".split())


def remove_dropped_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: remove_dropped_keys(item) for key, item in value.items() if key not in DROPPED}
    return [remove_dropped_keys(item) for item in value] if isinstance(value, list) else value


def reduce_audit(audit: dict[str, Any]) -> dict[str, Any]:
    def select_keys(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            key: round(value, 3) if isinstance(value, float) else value
            for key, value in fields.items()
            if key in SLIM_KEYS
        }

    items = [item for item in map(select_keys, audit.get("details", {}).get("items", [])) if item]
    return select_keys(audit) | ({"details": {"items": items}} if items else {})


def cut(report: dict[str, Any], is_slim: bool) -> bytes:
    report["audits"] = {
        name: reduce_audit(audit) if is_slim else audit for name, audit in report["audits"].items() if name in AUDITS
    }
    messages = report.get("i18n", {}).get("icuMessagePaths", {})
    report["i18n"] = {"icuMessagePaths": {key: paths for key, paths in messages.items() if "| warning" in key}}
    return json.dumps(remove_dropped_keys(report), separators=(",", ":")).encode()


def main() -> None:
    directory = Path(sys.argv[1])
    with tarfile.open(sys.argv[2], "w:xz") as archive:
        for path in sorted(directory.rglob("*.json")):
            content = cut(json.loads(path.read_bytes()), "--slim" in sys.argv[3:])
            member = tarfile.TarInfo(str(path.relative_to(directory)))
            member.size, member.mtime = len(content), int(path.stat().st_mtime)
            archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    main()
