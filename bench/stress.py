"""Solves seeded channels and models, the awkward kinds above all, and recertifies every answer without pirp.

Usage, after scripts/test: PYTHONPATH=build/python build/venv/bin/python bench/stress.py [--count 10000] [--first 0]
"""

import argparse
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import workloads
from certify import scores, scores_under
from numpy.random import Generator
from scipy import sparse, special, stats
from workloads import Array

import pirp

SECONDS = 300
# What the two computations may differ by. SciPy's laws lose digits as n grows.
MATRIX_SLACK, MODEL_SLACK = 2e-12, 2e-9


class FalseCertificate(Exception):
    pass


def require(holds: object, what: str) -> None:
    if not holds:
        raise FalseCertificate(what)


def size(random: Generator, most: int) -> int:
    return int(np.exp(random.uniform(0, np.log(most + 1))))


def rows_of(cells: Array) -> Array:
    cells = cells + (cells.sum(1, keepdims=True) == 0)
    return np.asarray(cells / cells.sum(1, keepdims=True))


def plain(random: Generator, most: int = 300) -> Array:
    return rows_of(random.gamma(10 ** random.uniform(-2, 2), size=(size(random, most), size(random, most))))


def repeated(random: Generator, jitter: float) -> Array:
    p = plain(random, 60)
    p = p[random.integers(len(p), size=size(random, 400))]
    return rows_of(p * (1 + jitter * random.normal(size=p.shape)))


def low_rank(random: Generator) -> Array:
    rank = int(random.integers(2, 5))
    return rows_of(random.random((size(random, 2000), rank)) @ random.dirichlet(np.ones(size(random, 100)), rank))


def extreme_entries(random: Generator) -> Array:
    p = plain(random, 150)
    return rows_of(p * 10.0 ** -(random.choice([0, 0, 8, 30, 300, 322], size=p.shape) * (p < p.max(1, keepdims=True))))


def scattered(random: Generator) -> Array:
    p = plain(random)
    return rows_of(p * (random.random(p.shape) < 3 / p.shape[1]))


def faint(random: Generator) -> Array:
    p = plain(random, 200)
    return rows_of(1 + 10 ** random.uniform(-7, -1) * p)


def statistical(random: Generator) -> Array:
    p = workloads.binomial(size(random, 400), 1 + size(random, 1500))
    return random.permutation(p) if random.random() < 0.3 else p


MATRICES: dict[str, Callable[[Generator], Array]] = {
    "random": plain,
    "duplicate rows": partial(repeated, jitter=0),
    "rows 1e-12 apart": partial(repeated, jitter=1e-12),
    "rank 2 to 4": low_rank,
    "tiny and denormal entries": extreme_entries,
    "mostly zeros": scattered,
    "faint": faint,
    "binomial grids": statistical,
}


def check_matrix(p: Array, random: Generator, extras: bool = True) -> bool:
    tol = 10.0 ** -random.integers(4, 12)
    groups: Any = random.integers(size(random, 8), size=p.shape[1]) if extras and random.random() < 0.25 else None
    costs = random.random((int(random.integers(1, 4)) if extras and random.random() < 0.25 else 0, len(p)))[: len(p)]
    budgets = costs @ random.dirichlet(np.full(len(p), 10 ** random.uniform(-3, 0))) * (1 + 1e-15)
    limits: Any = {"cost": list(costs), "budget": [[budget] for budget in budgets]} if len(costs) else {}
    given = sparse.csr_array(p) if extras and random.random() < 0.15 else p
    found = pirp.capacity(given, groups=groups, tol=tol, time_limit=SECONDS, **limits)
    result = found if isinstance(found, pirp.Result) else found[0]

    r = scores(p, result.weights, groups)
    require(abs(result.weights.sum() - 1) < 1e-12 and result.weights.min() >= 0, "the weights are no prior")
    require(abs(result.weights @ r - result.lower) < MATRIX_SLACK, "the lower bound is not the prior's information")
    for cost, budget, constraint in zip(costs, budgets, result.constraints, strict=True):
        require(result.weights @ cost <= budget + 1e-13, "a budget is overspent")
        over = np.where(np.abs(cost - budget) < 2e-15, 0, cost - budget)
        r -= over * (1e100 if constraint.multiplier is None else constraint.multiplier)
        r -= 2e-15 * (constraint.multiplier or 0)
    if result.converged:
        require(r.max() <= result.upper + MATRIX_SLACK, f"max R passes the upper bound by {r.max() - result.upper}")
        require(result.upper - result.lower <= max(tol * min(1, result.upper), 3e-13), "the gap passes the tolerance")
    return bool(result.converged)


@dataclass
class Model:
    """A model with a range `x`, and the same laws from SciPy."""

    low: float
    high: float
    statistics: dict[str, str]
    rows: Callable[[Array], Array]
    groups: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    slack: float = MODEL_SLACK


def count_rows(law: Any, columns: int, *arguments: Any) -> Array:
    """One row for each value of the last argument. Wide rows are evaluated only near their means."""
    *fixed, varying = arguments
    mean, reach = law.mean(*arguments), 12 * law.std(*arguments) + 60
    rows = np.zeros((len(varying), columns))
    counts = np.arange(max(0, int((mean - reach).min())), min(columns, int((mean + reach).max())))
    rows[:, counts] = law.pmf(counts, *fixed, varying[:, None])
    return rows


def binomial_rows(n: int, p: Array) -> Array:
    return count_rows(stats.binom, n + 1, n, p)


def binomial_model(n: int, low: float = 0, high: float = 1) -> Model:
    return Model(low, high, {"t": f"binomial({n}, x)"}, partial(binomial_rows, n))


def poisson_model(peak: float, dark: float) -> Model:
    columns = int(peak + dark + 10 * np.sqrt(peak + dark) + 40)
    return Model(0, peak, {"t": f"poisson(x + {dark})"}, lambda x: count_rows(stats.poisson, columns, x + dark))


def gaussian_model(peak: float, power: float | None = None) -> Model:
    nodes = np.arange(-peak - 10, peak + 10, 0.2)
    extra = {"subject_to": [f"E(x^2) <= {power}"]} if power else {}
    return Model(-peak, peak, {"t": "normal(x, 1)"}, lambda x: stats.norm.pdf(nodes - x[:, None]), None, extra)


def side_model(random: Generator) -> Model:
    n, m, power = size(random, 100), size(random, 12), int(random.integers(1, 4))

    def rows(x: Array) -> Array:
        return (binomial_rows(m, x**power)[:, :, None] * binomial_rows(n, x)[:, None, :]).reshape(len(x), -1)

    laws = {"s": f"binomial({m}, x^{power})", "t": f"binomial({n}, x)"}
    return Model(0, 1, laws, rows, np.repeat(np.arange(m + 1), n + 1))


def periodic_model(random: Generator) -> Model:
    n, high = size(random, 60), random.uniform(1, 20)
    laws = {"t": f"binomial({n}, inv_logit(3 * sin(x)))"}
    return Model(0, high, laws, lambda x: binomial_rows(n, special.expit(3 * np.sin(x))))


def product_model(random: Generator) -> Model:
    n = size(random, 30)
    return Model(0, 1, {"t": f"binomial({n}, x * y)"}, partial(binomial_rows, n), extra={"y": True})


MODELS: dict[str, Callable[[Generator], Model]] = {
    "binomial on a range": lambda random: binomial_model(size(random, 500), *np.sort(random.random(2))),
    "Poisson": lambda random: poisson_model(10 ** random.uniform(-2, 2.5), random.choice([0, random.uniform(0, 9)])),
    "Gaussian": lambda random: gaussian_model(10 ** random.uniform(-2, 1.4)),
    "Gaussian under a power limit": lambda random: gaussian_model(random.uniform(0.5, 7), 10 ** random.uniform(-2, 1)),
    "side information": side_model,
    "not identified: periodic": periodic_model,
    "not identified: a product": product_model,
}


def model_scores(model: Model, x: Array, weights: Array) -> Array:
    """R at each x. The widest channels would not fit, so each slice of rows keeps only the columns that it reaches."""
    pieces, mixture = [], np.zeros(model.rows(x[:1]).size)
    for part in np.array_split(np.argsort(x), 1 + len(x) * len(mixture) // 10_000_000):
        rows = model.rows(x[part])
        reached = rows.any(0) | (model.groups is not None)
        pieces.append((part, reached, rows_of(rows[:, reached])))
        mixture[reached] += weights[part] @ pieces[-1][2]
    r = np.zeros(len(x))
    for part, reached, rows in pieces:
        r[part] = scores_under(rows, mixture[reached], len(mixture), model.groups)
    return r


def check_model(model: Model, random: Generator, tol: float | None = None, probes: int = 600) -> bool:
    tol = tol or 10.0 ** -random.integers(4, 10)
    extra = dict(model.extra)
    names = ["x", "y"] if extra.pop("y", False) else ["x"]
    file = {
        "maximize": f"I({', '.join(names)}; t{' | s' if 's' in model.statistics else ''})",
        "parameters": {name: {"range": [float(model.low), float(model.high)]} for name in names},
        "statistics": model.statistics,
    }
    result = pirp.solve(file | extra, tol=tol, time_limit=SECONDS)[0]
    atoms, weights = np.prod([result.prior.atoms[name] for name in names], axis=0), result.prior.weights
    spread = model.low + (model.high - model.low) * np.sin(random.uniform(0, np.pi / 2, probes)) ** 2
    x = np.concatenate([atoms, spread, [model.low, model.high]])

    padded = np.concatenate([weights, np.zeros(len(x) - len(atoms))])
    r = model_scores(model, x, padded)
    slack = model.slack + (tol if result.discretization_error else 0)
    require(abs(padded @ r - result.lower) < slack, f"the lower bound is off by {padded @ r - result.lower}")
    for constraint in result.constraints:
        require(padded @ x**2 <= constraint.budget * (1 + 1e-12), "the budget is overspent")
        r -= constraint.multiplier * (x**2 - constraint.budget)
    if result.converged:
        require(r.max() <= result.upper + slack, f"max R passes the upper bound by {r.max() - result.upper}")
    return bool(result.converged)


def check_identity(rows: int) -> bool:
    result = pirp.capacity(sparse.eye_array(rows, format="csr"), time_limit=SECONDS)
    require(abs(result.lower - np.log(rows)) < 1e-9, "the capacity is not log(rows)")
    return bool(result.converged)


def extremes() -> Iterator[tuple[str, Callable[[], bool]]]:
    random = np.random.default_rng(0)
    for shape in (1, 10**6), (10**6, 2), (2, 10**6):
        yield "1×10⁶, 10⁶×2, 2×10⁶", partial(check_matrix, rows_of(random.random(shape)), random, False)
    yield "identity 10⁴", partial(check_identity, 10**4)
    yield "n = 1 and 10⁶", partial(check_model, binomial_model(1), random)
    yield "n = 1 and 10⁶", partial(check_model, binomial_model(10**6), random, 1e-6, 200)
    yield "Gaussian peak 1000", partial(check_model, gaussian_model(1000), random, 1e-6)
    yield "Poisson peak 10⁶", partial(check_model, poisson_model(1e6, 0), random, 1e-6, 200)


def seeded(seed: int) -> tuple[str, Callable[[], bool]]:
    random = np.random.default_rng(seed)
    if seed % 4:
        kind = list(MATRICES)[seed // 4 % len(MATRICES)]
        return kind, lambda: check_matrix(MATRICES[kind](random), random)
    kind = list(MODELS)[seed // 4 % len(MODELS)]
    return kind, lambda: check_model(MODELS[kind](random), random)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--no-extremes", action="store_true", help="skip the few very large cases")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", pirp.ConvergenceWarning)
    cases = [(seed, *seeded(seed)) for seed in range(arguments.first, arguments.first + arguments.count)]
    cases += [] if arguments.no_extremes else [(-1, *case) for case in extremes()]
    counts: dict[str, Counter[str]] = {}
    for seed, kind, check in cases:
        start = time.process_time()
        try:
            outcome, detail = "certified" if check() else "unconverged", ""
        except Exception as error:
            outcome, detail = "faults", repr(error)
        counts.setdefault(kind, Counter())[outcome] += 1
        if outcome != "certified" or time.process_time() - start > 2:
            print(f"seed {seed}, {kind}: {outcome} in {time.process_time() - start:.1f} s {detail}", file=sys.stderr)
    print("| Kind | Certified | Reported as not converged | False certificates, errors, NaN |\n|---|---|---|---|")
    for kind, count in counts.items():
        print(f"| {kind} | {count['certified']} | {count['unconverged']} | {count['faults']} |")
    sys.exit(any(count["faults"] for count in counts.values()))


if __name__ == "__main__":
    main()
