#!/usr/bin/env python3
"""Searches for the evaluation's fitted parameters, and prints the values that meet the accuracy targets best.

It builds a copy of the source in which each parameter can be set from the environment, and runs a coordinate search
from the committed values. It changes no file of the project.
"""
import argparse
import re
import shutil
import subprocess
import tempfile
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import REPOSITORY
from trials import AUDITS, MAX_ATTEMPT_COUNT, PORTAL, SCENARIOS, Job, Measurement, Report, Result, Trial
from trials import compute_rates, find_missed_targets, format_rates, generate_trials, get_audit, get_work_groups
from trials import load_recording

Parameters = dict[str, float]

# Coarse on purpose: a finer grid would fit the recording's noise.
GRID: dict[str, list[float]] = {
    "k_prior_weight": [2, 4, 6, 8, 12],
    "k_max_prior_ratio": [1.5, 2, 3],
    "k_max_prior_reduction": [1, 2, 3],
    "k_prior_intraclass_correlation": [0.1, 0.2, 0.3, 0.4],
    "k_covariate_resolution": [0.15, 0.25, 0.4],
    "k_slope_ridge": [0.03, 0.1, 0.3, 1],
    "k_prior_slope_stddev": [0.02, 0.05, 0.1, 0.2],
    "k_prior_scale_growth": [0, 0.05, 0.1, 0.2, 0.3],
    "k_auxiliary_weight": [0.6, 0.7, 0.8, 0.9],
    "k_agreement_z": [0.5, 1, 1.5, 2],
    "k_futility_z": [2, 2.3, 2.6, 3],
    "k_minority_z": [2.3, 2.6],
    "k_unsettled_share": [0.5, 0.75],
    "k_work_futility_z": [1.4, 1.6, 1.8, 2, 2.2],
    "k_work_futility_rise": [0, 0.1, 0.2, 0.3],
    "k_work_inconclusive_share": [0.76, 0.8, 0.84, 0.88],
    "k_benchmark_exponent": [1, 1.25, 1.5, 1.75, 2],
    "k_max_group_fall": [0.2, 0.3, 0.4, 0.5, 0.7],
    "k_max_group_rise": [0.2, 0.3, 0.5, 1],
    "k_convexity": [0.25, 0.5, 0.75, 1],
    "k_job_mean_weight": [0, 0.25, 0.5, 0.75],
    "k_blocking_prior_scale": [0.1, 0.15, 0.2, 0.25, 0.3],
    "k_blocking_prior_slope": [0.8, 1, 1.2, 1.4],
    "k_paint_prior_scale": [0.02, 0.03, 0.04, 0.06],
    "k_paint_prior_slope": [0, 0.05, 0.1, 0.2],
    "k_timing_prior_scale": [0.04, 0.06, 0.08, 0.12, 0.16],
    "k_timing_prior_slope": [0.1, 0.2, 0.3, 0.4],
    "k_work_prior_scale": [0.1, 0.15, 0.2],
}
WORK_GROUPS = "scriptEvaluation scriptParseCompile styleLayout paintCompositeRender parseHTML garbageCollection other"
DEFINITION = re.compile(r"constexpr double (k_\w+) = ([\d.]+);")
FALSE_ALARM_WEIGHT = 3  # In points of a missed target, for each point of false alarms.


def build_driver(directory: Path) -> tuple[Path, Parameters]:
    """Returns the driver and the committed values."""
    source_directory, build_directory = directory / "source", directory / "build"
    shutil.copytree(REPOSITORY, source_directory, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    committed: Parameters = {}

    def make_variable(match: re.Match[str]) -> str:
        if match[1] not in GRID:
            return match[0]
        committed[match[1]] = float(match[2])
        return f'inline const double {match[1]} = std::atof(std::getenv("{match[1]}"));'

    for path in source_directory.rglob("parameters.h"):
        path.write_text("#include <cstdlib>\n" + DEFINITION.sub(make_variable, path.read_text()))
    options = ["-GNinja", "-DTIDEMARK_TESTS=ON", "-DCMAKE_UNITY_BUILD=ON"]
    subprocess.run(["cmake", "-S", source_directory, "-B", build_directory, *options], check=True, capture_output=True)
    subprocess.run(["cmake", "--build", build_directory, "--target", "trial_driver"], check=True)
    return build_directory / "tests/trial_driver", committed


def encode_runs(reports: list[Report]) -> list[float]:
    numbers: list[float] = [len(reports)]
    for report in reports:
        durations = {item["group"]: item["duration"] for item in get_work_groups(report)}
        numbers += [get_audit(report, metric)["numericValue"] for metric in AUDITS]
        numbers += [durations.get(group, 0) for group in WORK_GROUPS.split()]
        numbers.append(report["environment"]["benchmarkIndex"])
    return numbers


def encode_trial(trial: Trial) -> bytes:
    pages = sorted(trial.attempts[0], key=lambda page: page != trial.page)
    attempts = list(zip(trial.attempts[:MAX_ATTEMPT_COUNT], trial.controls))
    history: list[tuple[Measurement, Measurement]] = [(measurement, {}) for measurement in trial.history]
    numbers = array("f", [len(pages)])
    for page in pages:
        for measurements in (history, attempts):
            numbers.append(len(measurements))
            for measurement, control in measurements:
                numbers.extend(encode_runs(measurement[page]) + encode_runs(control.get(page, [])))
    return numbers.tobytes()


class TrialSet:
    def __init__(self, driver: Path, jobs: list[Job], job_indexes: range) -> None:
        self.driver = driver
        self.trials = {name: generate_trials(scenario, jobs, job_indexes) for name, scenario in SCENARIOS.items()}
        self.input = b"".join(encode_trial(trial) for trials in self.trials.values() for trial in trials)

    def measure_rates(self, parameters: Parameters) -> dict[str, dict[str, float]]:
        environment = {name: str(value) for name, value in parameters.items()}
        output = subprocess.run([self.driver], input=self.input, env=environment, check=True, capture_output=True)
        rows = (list(map(int, line.split())) for line in output.stdout.splitlines())
        results = (Result(exit_code, bool(has_failed), repeat_count) for exit_code, has_failed, repeat_count in rows)
        return {
            name: compute_rates(SCENARIOS[name], trials, [next(results) for _ in trials])
            for name, trials in self.trials.items()
        }

    def compute_loss(self, parameters: Parameters) -> float:
        loss = 0.0
        for name, rates in self.measure_rates(parameters).items():
            loss += sum(find_missed_targets(SCENARIOS[name], rates).values())
            loss += 0 if SCENARIOS[name].is_regression else FALSE_ALARM_WEIGHT * rates["exit_1"]
        return loss


def search_parameters(trial_set: TrialSet, parameters: Parameters) -> Parameters:
    """Moves one parameter at a time by one step of its grid, while that lowers the loss by over half a point."""
    loss, has_moved = trial_set.compute_loss(parameters), True
    while has_moved:
        has_moved = False
        for name, values in GRID.items():
            index = values.index(parameters[name])
            neighbors = [
                parameters | {name: values[other]} for other in (index - 1, index + 1) if 0 <= other < len(values)
            ]
            with ThreadPoolExecutor() as pool:
                for neighbor, neighbor_loss in zip(neighbors, pool.map(trial_set.compute_loss, neighbors)):
                    if neighbor_loss < loss - 0.5:
                        parameters, loss, has_moved = neighbor, neighbor_loss, True
                        print(f"{name} = {parameters[name]}: loss {loss:.1f}", flush=True)
    return parameters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recording", type=Path, default=PORTAL)
    parser.add_argument("--hold-out", action="store_true", help="fit on the even jobs' trials, and report on the odd")
    arguments = parser.parse_args()
    jobs = load_recording(arguments.recording)
    with tempfile.TemporaryDirectory() as directory:
        driver, committed = build_driver(Path(directory))
        ranges = [range(start, len(jobs), 2) for start in (0, 1)] if arguments.hold_out else [range(len(jobs))]
        trial_sets = [TrialSet(driver, jobs, job_indexes) for job_indexes in ranges]
        parameters = search_parameters(trial_sets[0], committed)
        print("Changed:", {name: value for name, value in parameters.items() if value != committed[name]})
        for heading, trial_set in zip(("Fitted trials", "Held-out trials"), trial_sets):
            print(heading, *(format_rates(*item) for item in trial_set.measure_rates(parameters).items()), sep="\n")


if __name__ == "__main__":
    main()
