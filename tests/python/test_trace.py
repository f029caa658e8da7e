"""`trace=` shows each step of a solve."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import pirp

ROOT = Path(__file__).parents[2]
BINOMIAL = ROOT / "examples/binomial.toml"


def without_seconds(trace):
    return [line.split()[:-2] for line in trace.splitlines()]


def test_the_lines_are_those_of_the_command_line(capsys):
    command = [ROOT / "build/bin/pirp", "solve", BINOMIAL, "--n", "5", "--threads", "1", "--device", "cpu", "--trace"]
    expected = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    pirp.solve(BINOMIAL, n=5, threads=1, device="cpu", trace=True)
    assert without_seconds(capsys.readouterr().err) == without_seconds(expected) != []


@pytest.mark.parametrize(
    "command",
    [
        lambda **options: pirp.capacity([[1, 0], [0.5, 0.5]], **options),
        lambda **options: pirp.capacity(np.eye(2), cost=[0, 1], budget=0.2, **options),
        lambda **options: pirp.solve(BINOMIAL, n=5, **options)[0],
        lambda **options: pirp.converge(BINOMIAL, n=5, **options)[0],
    ],
)
def test_a_function_receives_each_step_and_nothing_is_printed(command, capsys):
    steps = []
    result = command(trace=steps.append)
    assert isinstance(steps[-1], pirp.Iteration)
    assert steps[-1].lower == pytest.approx(result.lower, abs=1e-5)
    command(trace=False)
    assert capsys.readouterr().err == ""


def test_an_exception_in_the_function_stops_the_solve_with_its_result():
    def fail(step):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError) as raised:
        pirp.solve(BINOMIAL, n=100, method="ba", tol=1e-12, trace=fail)
    assert raised.value.result[0].stop == "interrupted"
