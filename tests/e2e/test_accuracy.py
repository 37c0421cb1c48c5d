"""A quick part of the accuracy benchmark, which `./dev bench gate` runs whole."""
import re
import subprocess
import sys

import pytest
from harness import BUILD, REPOSITORY, SANITIZED


@pytest.mark.skipif(SANITIZED, reason="the plain build gives the same verdicts")
@pytest.mark.parametrize(
    "scenario, right_exit, wrong_exit",
    [("unchanged-bimodal", 0, 1), ("optimized", 0, 1), ("changed", 1, 0), ("control-changed", 1, 0)],
)
def test_no_ninth_trial_is_wrong_and_most_are_decided(scenario, right_exit, wrong_exit):
    command = [sys.executable, REPOSITORY / "tests/bench/accuracy.py", "--binary", BUILD / "tidemark", "--step", "9"]
    result = subprocess.run([*command, "--scenario", scenario], capture_output=True, text=True)
    rates = {int(code): float(rate) for code, rate in re.findall(r"exit_(\d) +([\d.]+)", result.stdout)}
    assert rates and rates[wrong_exit] == 0 and rates[right_exit] >= 85, result.stdout + result.stderr
