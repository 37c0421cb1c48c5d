#!/usr/bin/env python3
"""Writes the fuzzer's first inputs: the recorded reports, and one of each wrapper, container and other format.

usage: fuzz_seeds.py DIRECTORY
"""
import gzip
import io
import json
import sys
import tarfile
import zipfile
from pathlib import Path


def main() -> None:
    directory = Path(sys.argv[1])
    with tarfile.open(Path(__file__).with_name("recorded.tar.xz")) as recorded:
        recorded.extractall(directory)
    report = (directory / "v13-secrets.json").read_text()
    step = {
        "result": 0,
        "date": 1.7e9,
        "URL": "https://shop.example/?token=1#/a",
        "eventName": "home",
        "TTFB": "800",
        "chromeUserTiming.LargestContentfulPaint": 2200,
        "viewport": {"width": 360},
        "throttle_cpu": 3.9,
        "requests": [{"full_url": "https://shop.example/a.js", "bytesIn": 10}],
        "breakdown": {"js": {"bytes": 10}},
    }
    runs = {"1": {"firstView": {"steps": [step, step]}}, "2": {"firstView": []}}
    test = {"id": "1", "testUrl": "shop.example", "from": "Emulated Moto", "mobile": 1, "latency": 150, "runs": runs}
    manifest = json.dumps({"sha": "9fceb02", "branch": "main", "id": 7, "time": "2027-01-02T08:41:17.5+01:00"})
    details = {"work": [1, 2], "request_bytes": [{"name": "/a.js", "amount": 10}]}
    job_run = {"identity": "1", "url": "https://shop.example/", "metrics": {"lcp": 2000}, "details": details}
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as zip_file:
        zip_file.writestr("main/build.json", manifest)
        zip_file.writestr("main/a.json", json.dumps(test), zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as tar_file:
        member = tarfile.TarInfo("a.zip")
        member.size = len(zipped.getvalue())
        tar_file.addfile(member, io.BytesIO(zipped.getvalue()))
    texts = [
        json.dumps({"data": test, "statusCode": 200}),
        manifest,
        '{"page": {"lcp": [1, 2.5, "3"]}}',
        '[{"steps": [{"name": "\\ud83d", "lhr": %s}]}]' % report,
        '{"error": {"code": 429}}',
        json.dumps({"version": 1, "build.json": manifest, "runs": [job_run], "control_runs": [job_run]}),
        "<!doctype html><script>window.__LIGHTHOUSE_JSON__ = %s;</script>" % report.replace("<", "\\u003c"),
    ]
    seeds = [text.encode() for text in texts] + [zipped.getvalue(), tarred.getvalue(), gzip.compress(tarred.getvalue())]
    for number, seed in enumerate(seeds):
        (directory / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
