"""The exported Jeffreys prior of a logistic regression in Stan, against the same prior written by hand.

It prints the time of a gradient, and each method's error far out. It needs cmdstanpy: see docs/performance.md.
"""

import argparse
import itertools
import json
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from numpy.typing import NDArray
from scipy import special

import pirp

Array = NDArray[np.float64]

BY_HAND = {
    "crossprod": "0.5 * log_determinant_spd(crossprod(diag_pre_multiply(exp(log_roots(X * theta)), X)))",
    "product": "0.5 * log_determinant_spd(symmetrize_from_lower_tri(X' * diag_pre_multiply(weights(X * theta), X)))",
    "QR": "sum(log(diagonal(qr_thin_R(diag_pre_multiply(exp(log_roots(X * theta)), X)))))",
}
# These two take the design as data, and so serve the small one too.
PIRPS_OWN = {
    "pirp": "pirp_half_log_determinant(log_roots(X * theta), X)",
    "pirp's elimination": "pirp_by_elimination(log_roots(X * theta), X)",
}
FUNCTIONS = """
  vector log_roots(vector eta) { return 0.5 * eta - log1p_exp(eta); }
  vector weights(vector eta) { vector[rows(eta)] p = inv_logit(eta); return p .* (1 - p); }
}
"""
# The first five rows lie in one plane, and along DIRECTION they stay heavy while the others fade.
SMALL = np.array([[1, a, b] for a, b in [(0, 0), (0, 0), (1, 3), (1, 3), (3, 9), (-2, 1), (4, -1), (-3, -2), (5, 2)]])
DIRECTION = np.array([0, 3, -1]) / 7
# Timings are the least of so many runs, each of so many gradients.
RUNS, GRADIENTS = 5, 50


def children_seconds(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Program:
    """All the methods in one Stan program."""

    def __init__(self, folder: Path, design: Array) -> None:
        model = {
            "maximize": "I(beta; y)",
            "parameters": {"beta": {"range": [-2, 2], "size": design.shape[1]}},
            "statistics": {"y": "bernoulli(inv_logit(X @ beta))"},
        }
        pirp.limit(model, data={"X": design}, out=folder / "prior.stan")
        beside = folder / "prior.data.json"
        self.folder, self.data = folder, json.loads(beside.read_text()) if beside.exists() else {}
        self.methods = {"exported": f"pirp_lpdf(theta{' | pirp_x1' * beside.exists()})"} | BY_HAND | PIRPS_OWN
        calls = "".join(f"if (which == {k}) target += {call};\n" for k, call in enumerate(self.methods.values()))
        declared = f"matrix[{len(design)}, {design.shape[1]}] pirp_x1;" * beside.exists()
        functions = (folder / "prior.stan").read_text().removesuffix("}\n") + FUNCTIONS
        (folder / "all.stan").write_text(f"""{functions}
            data {{ int which, N, D; matrix[N, D] X; {declared} }}
            parameters {{ vector[D] theta; }}
            model {{ {calls} }}""")
        self.compile_seconds = children_seconds(lambda: CmdStanModel(stan_file=folder / "all.stan"))

    def run(self, method: str, design: Array, points: Array) -> Any:
        """The log density and its gradient, in a row for each point. NaN if Stan refuses a point."""
        given = {
            "which": list(self.methods).index(method),
            "N": len(design),
            "D": design.shape[1],
            "X": design.tolist(),
        }
        (self.folder / "data.json").write_text(json.dumps(self.data | given))
        (self.folder / "points.json").write_text(json.dumps({"params_r": points.tolist()}))
        words = "./all log_prob unconstrained_params=points.json data file=data.json output file=out.csv sig_figs=18"
        if subprocess.run(words.split(), cwd=self.folder, capture_output=True).returncode != 0:
            return np.full((1, 1), np.nan)
        lines = [line for line in (self.folder / "out.csv").read_text().splitlines() if not line.startswith("#")]
        return np.loadtxt(lines[1:], delimiter=",", ndmin=2)

    def seconds(self, method: str, design: Array, points: Array) -> float:
        return children_seconds(lambda: self.run(method, design, points))


def exact(point: Array) -> float:
    """By the Cauchy-Binet formula, whose terms are all positive."""
    subsets = np.array(list(itertools.combinations(range(len(SMALL)), 3)))
    log_weights = special.log_expit(SMALL @ point) + special.log_expit(-SMALL @ point)
    minors = np.round(np.linalg.det(SMALL[subsets]))
    return float(special.logsumexp(log_weights[subsets[minors != 0]].sum(axis=1), b=minors[minors != 0] ** 2) / 2)


def print_times(program: Program, design: Array, points: Array) -> None:
    """Methods take turns. A run of one gradient shows what starting and reading the data cost."""
    counts = {method: len(points) if method in ("exported", *BY_HAND) else 5 for method in program.methods}
    del counts["pirp"]
    runs = [
        {method: [program.seconds(method, design, points[:k]) for k in (1, count)] for method, count in counts.items()}
        for _ in range(RUNS)
    ]
    reference = program.run("exported", design, points[:1])
    seconds = {}
    for method, count in counts.items():
        np.testing.assert_allclose(program.run(method, design, points[:1]), reference, rtol=1e-7, atol=1e-7)
        one, all_of_them = np.min([run[method] for run in runs], axis=0)
        seconds[method] = (all_of_them - one) / (count - 1)
    best = min(seconds[method] for method in BY_HAND)
    for method, time in seconds.items():
        print(f"{method:20} {1e3 * time:8.3f} ms  {time / best:6.2f} times the best by hand")


def print_errors(program: Program) -> None:
    distances = [10, 30, 60, 100, 2000]
    print("\nerror at a distance of", distances)
    for method in [*BY_HAND, "pirp"]:
        points = [distance * DIRECTION + 0.1 for distance in distances]
        errors = [program.run(method, SMALL, point[None])[0, 0] - exact(point) for point in points]
        print(f"{method:20}", *(f"{abs(error):9.1e}" for error in errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--columns", type=int, default=20)
    arguments = parser.parse_args()
    random = np.random.default_rng(1)
    design = random.normal(size=(arguments.rows, arguments.columns))
    with tempfile.TemporaryDirectory() as folder:
        program = Program(Path(folder), design)
        print(
            f"compiled in {program.compile_seconds:.0f} s, with the data in {'a file' if program.data else 'the code'}"
        )
        count = GRADIENTS * max(1, 10_000 // arguments.rows)
        print_times(program, design, random.uniform(-0.5, 0.5, (count, arguments.columns)))
        print_errors(program)


if __name__ == "__main__":
    main()
