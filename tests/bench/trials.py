"""Turns a recording of Lighthouse jobs into trials whose right verdict is known.

A recording holds <job>/<variant>/<page>-<run>.json. The variant `unchanged` is always the same site; any other is one
page with one real change. Each job starts a trial: the preceding jobs are main's history, and the following ones are
the attempts of a pull request. Trials share runs, so they are not independent.
"""
import copy
import json
import random
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Report = dict[str, Any]
Measurement = dict[str, list[Report]]  # By page.
Job = dict[str, Measurement]  # By variant.
Edit = Callable[[Report, random.Random], None]

PORTAL = Path(__file__).resolve().parent.parent / "data/portal.tar.xz"
MAX_ATTEMPT_COUNT = 5
UNCHANGED = "unchanged"
AUDITS = {
    "lcp": "largest-contentful-paint",
    "fcp": "first-contentful-paint",
    "tbt": "total-blocking-time",
    "speed_index": "speed-index",
    "cls": "cumulative-layout-shift",
    "bytes": "total-byte-weight",
}


def load_recording(path: Path) -> list[Job]:
    jobs: dict[str, Job] = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                job_name, variant, file_name = member.name.split("/")[-3:]
                measurement = jobs.setdefault(job_name, {}).setdefault(variant, {})
                measurement.setdefault(file_name.rsplit("-", 1)[0], []).append(json.load(file))
    return [jobs[name] for name in sorted(jobs)]


def get_audit(report: Report, metric: str) -> Any:
    return report["audits"][AUDITS[metric]]


def get_work_groups(report: Report) -> Any:
    return report["audits"]["mainthread-work-breakdown"]["details"]["items"]


def raise_lcp(report: Report, _rng: random.Random) -> None:
    get_audit(report, "lcp")["numericValue"] += 1000


def raise_all_work(report: Report, _rng: random.Random) -> None:
    for item in get_work_groups(report):
        item["duration"] *= 1.8
    get_audit(report, "tbt")["numericValue"] = 1.8 * get_audit(report, "tbt")["numericValue"] + 100


def split_bundle(report: Report, _rng: random.Random) -> None:
    """Has the proportions of a real commit that introduced lazy routes."""
    for item in get_work_groups(report):
        item["duration"] *= {"scriptEvaluation": 0.3, "scriptParseCompile": 0.2, "parseHTML": 0.2}.get(item["group"], 1)
    get_audit(report, "tbt")["numericValue"] *= 0.8


def add_intermittent_banner(report: Report, rng: random.Random) -> None:
    if rng.random() < 0.3:
        get_audit(report, "cls")["numericValue"] += 0.1
        get_audit(report, "bytes")["numericValue"] += 80_000


@dataclass(frozen=True)
class Scenario:
    """`max_rates` and `min_rates` are the targets, in percent of trials."""

    max_rates: dict[str, float]
    min_rates: dict[str, float] = field(default_factory=dict)
    is_regression: bool = False
    history_length: int = 16  # With 0, the unchanged runs of a neighbouring job are the control runs.
    uses_recorded_changes: bool = False  # In the pull request if `is_regression`; otherwise in main's history.
    edit_candidate: Edit | None = None  # Applied to one page of the pull request.
    edit_all: Edit | None = None  # Applied to one page in the history and in the pull request.


INNOCENT_RATES = {"exit_1": 1.6, "exit_3": 10}
SCENARIOS = {
    "unchanged": Scenario({"exit_1": 0, "exit_3": 3, "extra_runs": 30}),
    "unchanged-short-history": Scenario(INNOCENT_RATES, history_length=3),
    "unchanged-five-builds": Scenario(INNOCENT_RATES, history_length=5),
    "unchanged-bimodal": Scenario(INNOCENT_RATES, edit_all=add_intermittent_banner),
    "optimized": Scenario(INNOCENT_RATES, edit_candidate=split_bundle),
    "reverted": Scenario(INNOCENT_RATES, history_length=10, uses_recorded_changes=True),
    "changed": Scenario({"exit_0": 1}, {"exit_1": 97}, is_regression=True, uses_recorded_changes=True),
    "changed-short-history": Scenario(
        {"exit_0": 10}, {"exit_1": 70}, is_regression=True, history_length=3, uses_recorded_changes=True
    ),
    "lcp-plus-1000": Scenario({"exit_0": 1}, {"exit_1": 97}, is_regression=True, edit_candidate=raise_lcp),
    "all-work-1.8x": Scenario({"exit_0": 15}, is_regression=True, edit_candidate=raise_all_work),
    "control-unchanged": Scenario({"exit_1": 1.6, "exit_3": 5}, history_length=0),
    "control-changed": Scenario(
        {"exit_0": 5}, {"exit_1": 90}, is_regression=True, history_length=0, uses_recorded_changes=True
    ),
}


@dataclass(frozen=True)
class Trial:
    page: str  # The one that the scenario changes.
    history: list[Measurement]
    attempts: list[Measurement]
    controls: list[Measurement]  # For each attempt; empty where there are none.


@dataclass(frozen=True)
class Result:
    exit_code: int
    has_page_failed: bool  # The trial's own page.
    repeat_count: int  # The page measurements after the first attempt.


def apply_edit(measurement: Measurement, page: str, edit: Edit | None, rng: random.Random) -> Measurement:
    if edit is None or page not in measurement:
        return measurement
    reports = copy.deepcopy(measurement[page])
    for report in reports:
        edit(report, rng)
    return measurement | {page: reports}


def generate_job_trials(scenario: Scenario, jobs: list[Job], rng: random.Random) -> Iterator[Trial]:
    """Yields the trials that start at the first of `jobs`, whose last ones are the history."""
    unchanged = [job[UNCHANGED] for job in jobs]
    uses_controls = scenario.history_length == 0
    no_controls: list[Measurement] = [{}] * MAX_ATTEMPT_COUNT
    history = unchanged[len(jobs) - scenario.history_length :]
    if not scenario.uses_recorded_changes:
        page = rng.choice(sorted(unchanged[0]))
        history = [apply_edit(measurement, page, scenario.edit_all, rng) for measurement in history]
        attempts, controls = (unchanged[0::2], unchanged[1::2]) if uses_controls else (unchanged, no_controls)
        edit = scenario.edit_all or scenario.edit_candidate
        yield Trial(
            page, history, [apply_edit(each, page, edit, rng) for each in attempts[:MAX_ATTEMPT_COUNT]], controls
        )
        return
    for variant in sorted(set(jobs[0]) - {UNCHANGED}):
        (page,) = jobs[0][variant]
        variant_jobs = [job for job in jobs if variant in job]
        changed = [job[UNCHANGED] | job[variant] for job in variant_jobs]
        if not scenario.is_regression:
            yield Trial(page, changed[-scenario.history_length :], unchanged, no_controls)
        elif uses_controls:
            yield Trial(
                page, [], [job[variant] for job in variant_jobs], [{page: job[UNCHANGED][page]} for job in variant_jobs]
            )
        else:
            yield Trial(page, history, changed, no_controls)


def generate_trials(scenario: Scenario, jobs: list[Job], job_indexes: range) -> list[Trial]:
    rng = random.Random(1)
    return [trial for index in job_indexes for trial in generate_job_trials(scenario, jobs[index:] + jobs[:index], rng)]


def compute_rates(scenario: Scenario, trials: list[Trial], results: list[Result]) -> dict[str, float]:
    """Returns percentages. A regression's `exit_1` counts only its own page, and `exit_3` includes exits 2 and 4."""
    counts = {
        "exit_0": sum(result.exit_code == 0 for result in results),
        "exit_1": sum(
            result.exit_code == 1 and (result.has_page_failed or not scenario.is_regression) for result in results
        ),
        "exit_3": sum(result.exit_code > 1 for result in results),
        "extra_runs": sum(result.repeat_count / len(trial.attempts[0]) for trial, result in zip(trials, results)),
    }
    return {name: round(100 * count / len(trials), 1) for name, count in counts.items()}


def find_missed_targets(scenario: Scenario, rates: dict[str, float]) -> dict[str, float]:
    """Returns the points by which `rates` miss each target that they miss."""
    misses = {name: rates[name] - limit for name, limit in scenario.max_rates.items()}
    misses |= {name: limit - rates[name] for name, limit in scenario.min_rates.items()}
    return {name: points for name, points in misses.items() if points > 0}


def format_rates(scenario_name: str, rates: dict[str, float]) -> str:
    missed_names = find_missed_targets(SCENARIOS[scenario_name], rates)
    cells = (f"{name} {rate:5}{'!' if name in missed_names else ' '}" for name, rate in rates.items())
    return f"  {scenario_name:24} {'  '.join(cells)}"
