#!/usr/bin/env python3
"""Measures the gate's error rates on a recording, through the real binary and the retry loop of a pull request.

A rate that misses its target is marked with "!", and makes the exit code 1.
"""
import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from drops import make_sha
from measure import TIDEMARK
from trials import MAX_ATTEMPT_COUNT, PORTAL, SCENARIOS, Measurement, Result, Trial
from trials import compute_rates, find_missed_targets, format_rates, generate_trials, load_recording

EXIT_SUSPECT = 4
SITE = "https://site.test/"


class TrialRunner:
    def __init__(self, binary: Path, directory: Path) -> None:
        self.binary, self.directory, self.time = binary, directory, datetime(2024, 1, 1)

    def run_command(self, *arguments: str, exit_codes: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [self.binary, *arguments], cwd=self.directory, capture_output=True, text=True, env={"LC_ALL": "C"}
        )
        if result.returncode not in exit_codes:
            raise RuntimeError(f"tidemark {' '.join(arguments)} exited with {result.returncode}: {result.stderr}")
        return result

    def write_reports(self, path: str, measurement: Measurement) -> None:
        output_directory = self.directory / path
        shutil.rmtree(output_directory, ignore_errors=True)
        output_directory.mkdir(parents=True)
        for page, reports in measurement.items():
            urls = dict.fromkeys(("requestedUrl", "finalUrl", "mainDocumentUrl", "finalDisplayedUrl"), SITE + page)
            for report in reports:
                self.time += timedelta(seconds=10)
                content = report | urls | {"fetchTime": self.time.isoformat() + ".000Z"}
                (output_directory / f"lhr-{self.time:%j%H%M%S}.json").write_text(json.dumps(content))

    def export_history(self, history: list[Measurement]) -> None:
        self.write_reports("drop", {})
        for index, measurement in enumerate(history):
            self.write_reports(f"drop/main/{make_sha(index)}", measurement)
            self.time += timedelta(hours=1)
        self.run_command("ingest", "drop", "--db", "main.db")
        self.run_command("export", *(["--baseline"] if history else []), "job.db", "--db", "main.db")

    def run_retry_loop(self, trial: Trial) -> Result:
        labels = ["--sha", make_sha(-2), "--branch", "pr", "--base", make_sha(len(trial.history) - 1)]
        pages, measurement_count = set(trial.attempts[0]), 0
        for measurement, control in zip(trial.attempts[:MAX_ATTEMPT_COUNT], trial.controls):
            measurement_count += len(pages)
            for path, runs in (("control", control), ("job", measurement)):
                self.write_reports(path, {page: reports for page, reports in runs.items() if page in pages})
            flags = [*labels, *(["--control", "./control"] if control else []), "--format", "json", "--db", "job.db"]
            result = self.run_command("gate", "./job", *flags, exit_codes=(0, 1, 3, EXIT_SUSPECT))
            statuses = {
                (check["page"].removeprefix(SITE), check["status"]) for check in json.loads(result.stdout)["checks"]
            }
            pages = {page for page, status in statuses if status == "suspect"}
            if result.returncode != EXIT_SUSPECT:
                break
        return Result(result.returncode, (trial.page, "fail") in statuses, measurement_count - len(trial.attempts[0]))


def run_trial(binary: Path, trial: Trial) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        runner = TrialRunner(binary, Path(directory))
        runner.export_history(trial.history)
        return runner.run_retry_loop(trial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=TIDEMARK)
    parser.add_argument("--recording", type=Path, default=PORTAL)
    parser.add_argument("--step", type=int, default=1, help="start a trial at every Nth job; use an odd number")
    parser.add_argument("--scenario", action="append", choices=SCENARIOS)
    arguments = parser.parse_args()
    jobs, has_missed_target = load_recording(arguments.recording), False
    for name in arguments.scenario or SCENARIOS:
        trials = generate_trials(SCENARIOS[name], jobs, range(0, len(jobs), arguments.step))
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(partial(run_trial, arguments.binary.resolve()), trials))
        rates = compute_rates(SCENARIOS[name], trials, results)
        print(format_rates(name, rates), f" {len(trials)} trials", flush=True)
        has_missed_target |= bool(find_missed_targets(SCENARIOS[name], rates))
    sys.exit(has_missed_target)


if __name__ == "__main__":
    main()
