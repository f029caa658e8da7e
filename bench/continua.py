#!/usr/bin/env python3
"""Solves seeded models in two and three ranges, with up to hundreds of atoms, and recomputes both bounds.

NumPy climbs R from the atoms and from random points, in coordinates of its own. It shares no code with pirp.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

import pirp

Array = NDArray[np.float64]
FLOOR = 2.0**-60
NAMES = "abc"
FUNCTIONS = {"exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin, "min": np.minimum}

# Each region of the first two ranges, as a condition and as a map from the unit square.
REGIONS: dict[str | None, Callable[[Array, Array], tuple[Array, Array]]] = {
    None: lambda u, v: (u, v),
    "a + b <= 1": lambda u, v: (u, (1 - u) * v),
    "b <= a": lambda u, v: (u, u * v),
    "a^2 + b^2 <= 1": lambda u, v: (u * np.cos(v * np.pi / 2), u * np.sin(v * np.pi / 2)),
}
# Chances in terms of a main parameter x and another, y.
CHANCES = [
    "{x}",
    "{x}^2",
    "({x} + {k} * {y}) / (1 + {k})",
    "{x} * (1 - {k} * {y})",
    "0.02 + 0.9 * {x} * exp(-{k} * {y})",
    "0.5 + 0.45 * sin(3 * {x} + {k} * {y})",
    "min(1.3 * {x}, 0.7 + 0.3 * {x})",
    "0.8 * {x} + 0.15 * ({y} > {k})",
    "0.1 + 0.6 * {x} + 0.25 * abs({x} - {k} * {y})",
    "0.7 * {x} + 0.25 * exp(-(({y} - {k}) / 0.02)^2)",
]


@dataclass
class Model:
    """Independent binomial counts. With `given`, the last of them is S."""

    ranges: int
    trials: list[int]
    chances: list[str]
    where: str | None = None
    given: bool = False
    budgets: dict[str, float] = field(default_factory=dict)
    tol: float = 1e-6

    def spec(self) -> dict[str, Any]:
        counts = [f"t{k}" for k in range(len(self.chances))]
        data = f"{', '.join(counts[:-1])} | {counts[-1]}" if self.given else ", ".join(counts)
        laws = [f"binomial({n}, {p})" for n, p in zip(self.trials, self.chances, strict=True)]
        return {
            "maximize": f"I({', '.join(NAMES[: self.ranges])}; {data})",
            "parameters": {name: {"range": [0, 1]} for name in NAMES[: self.ranges]},
            "statistics": dict(zip(counts, laws, strict=True)),
            "subject_to": [f"E({cost}) <= {budget}" for cost, budget in self.budgets.items()],
            "tol": self.tol,
        } | ({"where": self.where} if self.where else {})

    def value(self, formula: str, points: Array) -> Array:
        names = FUNCTIONS | dict(zip(NAMES, points.T, strict=False))
        return np.asarray(eval(formula.replace("^", "**"), names), dtype=float)

    def laws(self, points: Array) -> list[Array]:
        return [
            stats.binom.pmf(np.arange(n + 1), n, self.value(p, points).clip(1e-200, 1)[:, None])
            for n, p in zip(self.trials, self.chances, strict=True)
        ]

    def place(self, unit: Array) -> Array:
        """Crowded near the borders, as the atoms are."""
        stretched = np.sin(unit.clip(0, 1) * np.pi / 2) ** 2
        return np.column_stack([*REGIONS[self.where](stretched[:, 0], stretched[:, 1]), *stretched.T[2:]])


def random_model(seed: int) -> Model:
    random = np.random.default_rng(seed)
    ranges, counts = [(2, 2), (2, 2), (2, 2), (3, 2), (3, 3)][random.integers(5)]
    most_trials = {(2, 2): 250, (3, 2): 80, (3, 3): 22}[ranges, counts]
    chances = [
        str(random.choice(CHANCES)).format(x=NAMES[k], y=NAMES[(k + 1) % ranges], k=round(random.uniform(0.1, 0.9), 2))
        for k in range(counts)
    ]
    costs = random.choice(["a", "b^2", "a * b + b"], random.choice([0, 0, 0, 1, 2]), replace=False)
    return Model(
        ranges,
        trials=random.integers(most_trials // 3, most_trials, counts).tolist(),
        chances=chances,
        where=list(REGIONS)[random.choice([0, 0, 1, 2, 3])],
        given=bool(random.random() < 0.2),
        budgets={str(cost): round(random.uniform(0.1, 0.4), 2) for cost in costs},
        tol=float(random.choice([1e-4, 1e-6, 1e-6, 1e-6, 1e-8])),
    )


def scores_under(model: Model, atoms: Array, weights: Array) -> Callable[[Array], Array]:
    """R as a function of the parameters."""
    axes = "xyz"[: len(model.trials)]
    laws = ",".join(f"i{axis}" for axis in axes)
    mixture = np.einsum(f"i,{laws}->{axes}", weights, *model.laws(atoms), optimize=True)
    logs = np.log(mixture + FLOOR / mixture.size)
    if model.given:
        logs -= np.log(mixture.reshape(-1, mixture.shape[-1]).sum(0) + FLOOR)

    def scores(points: Array) -> Array:
        each = model.laws(points)
        entropy = sum(special.entr(law).sum(1) for law in each[: len(each) - model.given])
        return np.asarray(-entropy - np.einsum(f"{axes},{laws}->i", logs, *each, optimize=True))

    return scores


def highest(function: Callable[[Array], Array], ranges: int, climbers: int, steps: int = 120) -> float:
    """On the unit cube, by random steps whose length follows their success."""
    random = np.random.default_rng(0)
    places = random.uniform(-0.05, 1.05, (climbers, ranges)).clip(0, 1)
    heights, lengths = function(places), np.full(climbers, 0.02)
    for _ in range(steps):
        moves = lengths[:, None] * random.normal(size=places.shape) * (random.random(places.shape) < 0.7)
        trials = (places + moves).clip(0, 1)
        tried = function(trials)
        better = tried > heights
        places[better], heights[better] = trials[better], tried[better]
        lengths *= np.where(better, 1.5, 0.85)
    return float(heights.max())


def true_bounds(model: Model, found: pirp.Result, climbers: int = 600) -> tuple[float, float]:
    atoms = np.column_stack([found.prior.atoms[name] for name in NAMES[: model.ranges]])
    weights = np.asarray(found.prior.weights)
    scores = scores_under(model, atoms, weights)
    assert all(weights @ model.value(cost, atoms) <= budget + 1e-12 for cost, budget in model.budgets.items())

    def priced(unit: Array) -> Array:
        points = model.place(unit)
        budgets = zip(found.constraints, model.budgets.items(), strict=True)
        return scores(points) - sum(c.multiplier * (model.value(cost, points) - most) for c, (cost, most) in budgets)

    return float(weights @ scores(atoms)), highest(priced, model.ranges, climbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    verdicts, times = [], []
    for seed in range(arguments.first, arguments.first + arguments.count):
        model = random_model(seed)
        started = time.process_time()
        found = pirp.solve(model.spec(), threads=1, time_limit=60)[0]
        times.append(time.process_time() - started)
        lower, upper = true_bounds(model, found)
        # After a stop, the upper bound may be that of an earlier prior.
        is_wrong = abs(lower - found.lower) > 1e-11 or (found.converged and upper > found.upper + 1e-11)
        verdicts.append("wrong" if is_wrong else "certified" if found.converged else "not converged")
        gaps = f"gap {found.upper - found.lower:.1e}, true {upper - lower:.1e}"
        print(f"{seed}: {verdicts[-1]} in {times[-1]:.2f} s, {len(found.prior.weights)} atoms, {gaps}", flush=True)
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)}, f"median {np.median(times):.2f} s")
    raise SystemExit("wrong" in verdicts)


if __name__ == "__main__":
    main()
