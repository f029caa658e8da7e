"""Finite-n priors where what is seen is censored, truncated, a function of statistics, or the child of a hidden one."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import interpolate, special, stats

from ..case import Case, capacity_case
from ..draw import Draw, rounded
from ..information import capacity_bounds
from ..laws import binomial_rows
from ..quadrature import Array, panel_rule
from .families import ERRORS, EXPONENTIAL, LIFETIMES, SHAPES, Family, Restricted, restricted
from .judges import channel_case
from .model import Model, ranged
from .vector_kinds import binomials

# Values of a function of counts that agree to these decimals are one value.
SAME_DECIMALS = 9
# Keeps the logit of a chance finite, and changes a capacity by under 1e-12.
LEAST_CHANCE = 1e-15


def _one_predictor(draw: Draw, laws: dict[str, str], seen: str = "y", draws: int = 0) -> tuple[Model, float]:
    """A model in eta alone, and its shape."""
    k, eta = draw.uniform(*SHAPES), ranged("eta", (-draw.uniform(0.1, 2), draw.uniform(0.1, 2)))
    return Model([eta], laws, define={"k": str(k)}, seen=seen, draws=draws), k


def restricted_law(draw: Draw, families: Sequence[Family]) -> Case:
    law = restricted(draw, draw.choice(families))
    model, k = _one_predictor(draw, {"y": law.text()})
    outcomes = law.outcomes((-2, 2))
    return channel_case(model, lambda points, _: law.masses(outcomes, points[:, 0], k))


def censored_sample(draw: Draw) -> Case:
    """Exponential lifetimes. Given how many fail, their total has a B-spline for its density, tilted by the rate."""
    end, n = draw.log_uniform(0.1, 4), draw.whole(2, 25)
    model, _ = _one_predictor(draw, {"y": Restricted(EXPONENTIAL, censor=(-np.inf, end)).text()}, draws=n)
    failures, times, log_bases = [np.zeros(1)], [np.full(1, float(n))], [np.zeros(1)]
    for failed in range(1, n + 1):
        totals, weights = panel_rule(np.arange(failed + 1.0), 3)
        spline = interpolate.BSpline.basis_element(np.arange(failed + 1.0))
        failures.append(np.full_like(totals, failed))
        times.append(totals + n - failed)
        log_bases.append(np.log(special.comb(n, failed) * weights * spline(totals)))

    def rows(points: Array, _: int) -> Array:
        rate = end * np.exp(-points)
        return np.asarray(np.exp(np.hstack(log_bases) + np.hstack(failures) * np.log(rate) - rate * np.hstack(times)))

    return channel_case(model, rows)


def _lumped(rows: Array, values: Array) -> Array:
    """The law of a function of the outcomes."""
    labels = np.unique(np.round(values, SAME_DECIMALS), return_inverse=True)[1]
    return np.asarray(rows @ np.eye(labels.max() + 1)[labels])


FUNCTIONS: dict[str, Callable[[Array, Array], Array]] = {
    "u + v": np.add,
    "u - v": np.subtract,
    "2 * u + 3 * v": lambda u, v: 2 * u + 3 * v,
    "u * v": np.multiply,
    "max(u, v)": np.maximum,
    "abs(u - v)": lambda u, v: np.abs(u - v),
    "u > v": lambda u, v: (u > v).astype(float),
    "u / (u + v + 1)": lambda u, v: u / (u + v + 1),
    "floor((u + v) / 3)": lambda u, v: (u + v) // 3,
}


def function_of_counts(draw: Draw) -> Case:
    """The function is seen alone, or is fixed at one of its values. The counts may be a vector's elements."""
    text, trials = draw.choice(list(FUNCTIONS)), [draw.whole(3, 12), draw.whole(3, 12)]
    slope, offset = draw.uniform(-1, 0.7), draw.uniform(-1, 1)
    u, v = np.indices((trials[0] + 1, trials[1] + 1), float).reshape(2, -1)
    values = FUNCTIONS[text](u, v)
    if draw.chance(0.4):
        law = f"binomial({trials}, inv_logit([eta, {offset} + {slope} * eta]))"
        laws, both = {"w": law, "m": text.replace("u", "w[1]").replace("v", "w[2]")}, "w"
    else:
        first, second = f"binomial({trials[0]}, inv_logit(eta))", f"inv_logit({offset} + {slope} * eta)"
        laws, both = {"u": first, "v": f"binomial({trials[1]}, {second})", "m": text}, "u, v"
    shared, ways = np.unique(values, return_counts=True)
    fixed = draw.choice(shared[ways > 1].tolist()) if draw.chance(0.5) else None
    model, _ = _one_predictor(draw, laws, "m" if fixed is None else f"{both} | m = {fixed}")

    def rows(points: Array, _: int) -> Array:
        every = binomials(trials, special.expit(np.c_[points, offset + slope * points]))
        if fixed is None:
            return _lumped(every, values)
        kept = every[:, values == fixed]
        return np.asarray(kept / kept.sum(1, keepdims=True))

    return channel_case(model, rows)


def quantised(draw: Draw) -> Case:
    """A continuous statistic is seen only through a few thresholds, or rounded and clamped."""
    family, steps = draw.choice(LIFETIMES + ERRORS), draw.whole(1, 6)
    if draw.chance(0.5):
        cuts = np.unique([draw.uniform(*family.typical) for _ in range(steps)])
        text = " + ".join(f"(x > {cut})" for cut in cuts)
    else:
        width = draw.uniform(0.2, 1)
        cuts, text = width * np.arange(1, steps + 1), f"max(0, min({steps}, floor(x / {width})))"
    model, k = _one_predictor(draw, {"x": family.text, "y": text})
    law = Restricted(family)
    outcomes = Restricted(family, censor=(-np.inf, cuts)).outcomes((-2, 2))
    cells = np.searchsorted(cuts, outcomes[0]).astype(float)
    return channel_case(model, lambda points, _: _lumped(law.masses(outcomes, points[:, 0], k)[:, :-2], cells))


def narrow_parent(draw: Draw) -> Case:
    """A hidden statistic follows t closely, and its child responds only near one place: a Z channel."""
    reach = draw.choice([1, 30, 1000])
    place, width = (
        draw.uniform(-0.8 * reach, 0.8 * reach),
        rounded(reach * draw.scale(hard=(1e-5, 1e-2), easy=(0.01, 0.02))),
    )
    blur = rounded(width * draw.log_uniform(0.03, 1))
    # Each child's chance at t = place, where it is highest.
    window = f"abs(x - {place}) < {width}"
    parent, child, top = draw.choice(
        [
            ("normal", window, 2 * stats.norm.cdf(width / blur) - 1),
            ("logistic", window, np.tanh(width / blur / 2)),
            ("double_exponential", window, -np.expm1(-width / blur)),
            ("normal", f"exp(-((x - {place}) / {width})^2 / 2)", width / np.hypot(width, blur)),
            ("normal", f"1 / cosh((x - {place}) / {width})^2", None),
        ]
    )
    if top is None:
        z, weights = panel_rule(np.linspace(-9, 9, 19))
        top = weights @ (stats.norm.pdf(z) / np.cosh(z * blur / width) ** 2)
    model = Model([ranged("t", (-reach, reach))], {"x": f"{parent}(t, {blur})", "y": f"bernoulli({child})"})
    image = [(LEAST_CHANCE, min(float(top), 1 - LEAST_CHANCE))]
    return capacity_case(model.text(), lambda: capacity_bounds(binomial_rows(1), image))
