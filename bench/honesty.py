#!/usr/bin/env python3
"""Forces sampled columns on seeded models that can also be solved exactly, and holds the estimates to the truth."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import pirp

Model = dict[str, Any]
Random = np.random.Generator

TOLERANCE = 1e-2
EXACT_TOLERANCE = 2e-5


def _model(maximize: str, parameters: dict[str, Any], statistics: dict[str, Any], **more: Any) -> Model:
    return {"maximize": maximize, "parameters": parameters, "statistics": statistics, **more}


def _between(random: Random, low: float, high: float) -> float:
    """Evenly in the logarithm."""
    return round(float(np.exp(random.uniform(np.log(low), np.log(high)))), 3)


def _line(low: float, high: float) -> dict[str, Any]:
    return {"x": {"range": [low, high]}}


def one_law(random: Random) -> Model:
    size, shape = _between(random, 1, 12), _between(random, 1.5, 6)
    laws = [f"normal(x, {1 / size})", f"poisson({size} * x)", f"gamma({shape}, x)", f"weibull({shape}, x)"]
    laws += [f"student_t({shape + 2}, {size} * x, 1)", f"neg_binomial_2({size} * x, {shape})", f"beta(x, {shape})"]
    laws += [f"binomial({int(10 * size)}, x / 3)", f"lognormal(x, {1 / size})", f"logistic({size} * x, x)"]
    return _model("I(x; y)", _line(0.5, 3), {"y": laws[random.integers(len(laws))]})


def curve(random: Random) -> Model:
    means = f"[a * exp(-b * {_between(random, 0.1, 0.5)}), a * exp(-b * {_between(random, 1, 3)})]"
    ranges = {"a": {"range": [0.2, 1]}, "b": {"range": [0, 2]}}
    return _model("I(a, b; y)", ranges, {"y": f"normal({means}, {_between(random, 0.07, 0.4)})"})


def regression(random: Random) -> Model:
    reach, trials = _between(random, 0.5, 3), random.integers(1, 4)
    data = {"x": np.round(random.normal(size=random.integers(3, 6)), 2).tolist()}
    law = f"binomial({trials}, inv_logit(b[1] + b[2] * x))"
    return _model("I(b; y)", {"b": {"range": [-reach, reach], "size": 2}}, {"y": law}, data=data)


def side_information(random: Random) -> Model:
    laws = {"s": f"binomial({random.integers(1, 6)}, x)", "y": f"binomial({random.integers(5, 40)} - s, x)"}
    return _model("I(x; y | s)", _line(0.05, 0.95), laws)


def nuisance(random: Random) -> Model:
    scale = {"s": {"range": [0.5, _between(random, 1, 2)], "prior": "exponential(1)"}}
    maximize = ["I(x; y)", "I(x; y | s)"][random.integers(2)]
    return _model(maximize, _line(0, _between(random, 2, 12)) | scale, {"y": "normal(x, s)"})


def latent(random: Random) -> Model:
    laws = {"u": f"normal(x, {_between(random, 0.2, 1)})", "y": f"binomial({random.integers(2, 20)}, inv_logit(u))"}
    return _model("I(x; y)", _line(-2, _between(random, 0.5, 3)), laws)


def budget(random: Random) -> Model:
    peak = _between(random, 2, 8)
    bound = f"E(x^2) <= {round(peak**2 * random.uniform(0.1, 0.4), 3)}"
    return _model("I(x; y)", _line(-peak, peak), {"y": "normal(x, 1)"}, subject_to=[bound])


def restricted(random: Random) -> Model:
    way = ["censor", "truncate"][random.integers(2)]
    law = {"law": f"normal(x, {_between(random, 0.3, 1)})", way: [-0.5, _between(random, 1, 3)]}
    return _model("I(x; y)", _line(-1, 3), {"y": law})


def sample(random: Random) -> Model:
    law = ["exponential(x)", "poisson(x)", "normal(0, x)"][random.integers(3)]
    whole = {"maximize": "I(x; y)", "parameters": _line(1, _between(random, 2, 8)), "observations": {"y": law}}
    return whole | {"n": int(random.integers(2, 40))}


def simplex(random: Random) -> Model:
    ranges = {name: {"range": [0, 1]} for name in "pq"}
    law = f"multinomial({random.integers(2, 14)}, p, q, 1 - p - q)"
    return _model("I(p, q; y)", ranges, {"y": law}, where="p + q <= 1")


KINDS: list[Callable[[Random], Model]] = [
    one_law, curve, regression, side_information, nuisance, latent, budget, restricted, sample, simplex,
]  # fmt: skip


@dataclass(frozen=True)
class Trial:
    kind: str
    converged: bool
    errors_off: float
    """How far `lower` is from the exact information of the printed prior, in its standard errors."""
    regret: float
    """How far that is below the capacity, as a share of the allowed gap."""
    seconds: float

    @property
    def is_honest(self) -> bool:
        return abs(self.errors_off) <= 3

    @property
    def is_near_capacity(self) -> bool:
        return self.regret <= 1


def trial(seed: int) -> Trial:
    kind = KINDS[seed % len(KINDS)]
    model = kind(np.random.default_rng(seed))
    started = time.process_time()
    found = pirp.solve(model, columns="sampled", seed=seed, threads=1)[0]
    seconds = time.process_time() - started
    exact = pirp.evaluate(model, prior=found, columns="exact", tol=EXACT_TOLERANCE, threads=1)[0]
    assert found.standard_error is not None and exact.information is not None and exact.regret is not None
    allowed = TOLERANCE * min(1, exact.information)
    errors_off = (found.lower - exact.information) / found.standard_error
    return Trial(kind.__name__, found.converged, errors_off, exact.regret / allowed, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first model")
    arguments = parser.parse_args()
    trials = [trial(arguments.seed + k) for k in range(arguments.count)]
    print("| Kind | Converged | Within 3 errors | RMS errors off | Worst regret, in gaps | Seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in [*dict.fromkeys(one.kind for one in trials), "all"]:
        some = [one for one in trials if name in (one.kind, "all")]
        counts = f"{sum(one.converged for one in some)} | {sum(one.is_honest for one in some)} of {len(some)}"
        spread = np.sqrt(np.mean([one.errors_off**2 for one in some]))
        slowest = max(one.seconds for one in some)
        print(f"| {name} | {counts} | {spread:.2f} | {max(one.regret for one in some):.2f} | {slowest:.2f} |")
    is_honest = np.mean([one.is_honest for one in trials]) >= 0.97
    return 0 if is_honest and all(one.converged and one.is_near_capacity for one in trials) else 1


if __name__ == "__main__":
    raise SystemExit(main())
