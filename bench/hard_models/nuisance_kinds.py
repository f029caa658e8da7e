"""Capacities with nuisance parameters or covariates, which are integrated out or conditioned on."""

import itertools
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from .axes import any_axis, linear_axis, normal_axis, with_prior
from .case import Case, capacity_case, model_file
from .curves import Curve, lone_feature, random_curve
from .draw import Draw, Span, rounded
from .information import Bounds, best_weights, capacity_bounds, divergences
from .laws import DISCRETE_LAWS, Channel, Law, binomial_rows, normal, normal_rows
from .quadrature import Array, Rule, condensed
from .shapes import FEATURES, ShapeMaker, trend

# A random effect's standard deviation over the noise's. Given the effect, outputs are needed for each of its values,
# so a wide one makes a large channel rather than a hard one.
EFFECT_RATIOS, CONDITIONED_RATIOS, EASY_RATIOS = (0.02, 50.0), (0.02, 3.0), (0.2, 0.7)
# Atoms for the law of a gate's value. A row is smooth in that value, however sharp the gate is in b.
GATE_ATOMS = 14
# A gate that is open less often than this leaves a capacity so near 0 that nobody would ask for it.
LEAST_MEAN_GATE = 0.005
# Spikes that are this many widths apart overlap by exp(-64), which no result shows.
SPIKE_SEPARATION = 8


def _response(draw: Draw, span: Span) -> Curve:
    """Mostly a plain trend, so that a fault in the scan does not hide one in the nuisance."""
    axis = any_axis(draw, "x")
    if draw.chance(0.3):
        return random_curve(draw, axis, span, FEATURES, most=1)
    return Curve(axis, 0, [(1, trend(draw, axis))]).fitted(span)


def _objective(conditioned: bool) -> str:
    return "I(x; y | b)" if conditioned else "I(x; y)"


def random_effect(draw: Draw) -> Case:
    """A normal effect on a normal mean adds its variance to the noise, or nothing once it is known."""
    conditioned, noise = draw.chance(0.2), draw.log_uniform(0.05, 1)
    effect = rounded(noise * draw.scale(hard=CONDITIONED_RATIOS if conditioned else EFFECT_RATIOS, easy=EASY_RATIOS))
    total = noise if conditioned else float(np.hypot(noise, effect))
    # A response that is large against the noise and small against the effect shows any gaps between the effect's nodes.
    span = 0, draw.log_uniform(noise, 6 * total)
    curve = _response(draw, span)
    axes, objective = [curve.axis, normal_axis("b", effect)], _objective(conditioned)
    if draw.chance(0.3):
        observation = f'd = "normal({curve.text} + b, {noise} * 10)"'
        model = model_file(objective, axes, {"y": '"mean(d)"'}, n=100, observation=observation)
    else:
        model = model_file(objective, axes, {"y": f'"normal({curve.text} + b, {noise})"'})
    return capacity_case(model, lambda: capacity_bounds(normal_rows(span, total), curve.image))


def latent_threshold(draw: Draw) -> Case:
    """A threshold in b that moves with x, sharp or blurred by a probit, leaves a probit in x."""
    blur = 0 if not draw.easy and draw.chance(0.3) else draw.scale(hard=(0.003, 3), easy=(1, 3))
    total = float(np.hypot(1, blur))
    curve = _response(draw, (-total * draw.uniform(0.2, 2), total * draw.uniform(0.2, 2)))
    guess, lapse = draw.uniform(0.02, 0.3), draw.uniform(0.02, 0.2)
    seen = f"Phi(({curve.text} - b) / {blur})" if blur else f"(b < {curve.text})"
    statistic = f'"bernoulli({guess} + (1 - {guess} - {lapse}) * {seen})"'

    def channel(g: Array, fineness: int) -> Array:
        return binomial_rows(1)(guess + (1 - guess - lapse) * special.ndtr(g / total), fineness)

    model = model_file(_objective(False), [curve.axis, normal_axis("b", 1.0)], {"y": statistic})
    return capacity_case(model, lambda: capacity_bounds(channel, curve.image))


def gated_channel(law: Law, base: float, gate: Curve, conditioned: bool) -> Channel:
    """The law at base + g gate(b). As b is independent of x, conditioning on it is the same as observing it."""

    @cache
    def gate_law(fineness: int) -> Rule:
        return condensed(gate.law_under_prior(fineness), GATE_ATOMS * fineness)

    def rows(g: Array, fineness: int) -> Array:
        levels, chances = gate_law(fineness)
        joint = law.rows(base + np.outer(g, levels).ravel(), fineness).reshape(len(g), len(levels), -1)
        return np.asarray((joint * chances[:, None]).reshape(len(g), -1) if conditioned else chances @ joint)

    return rows


def _gate(draw: Draw, gates: Sequence[ShapeMaker]) -> Curve:
    while True:
        on_line = draw.chance(0.5)
        axis = normal_axis("b", draw.log_uniform(0.3, 3)) if on_line else with_prior(draw, any_axis(draw, "b"))
        gate = lone_feature(draw, axis, gates)
        levels, chances = gate.law_under_prior()
        if chances @ levels > LEAST_MEAN_GATE:
            return gate


def gated(draw: Draw, gates: Sequence[ShapeMaker]) -> Case:
    """A step or a peak in b switches the response to x on."""
    law, conditioned = draw.choice((*DISCRETE_LAWS, *DISCRETE_LAWS, normal))(draw), draw.chance(0.4)
    gate, base = _gate(draw, gates), law.span[0]
    curve = _response(draw, (0, law.span[1] - base))
    statistic = law.statistic(f"{base} + ({curve.text}) * ({gate.terms[0][1].text})")
    model = model_file(_objective(conditioned), [curve.axis, gate.axis], {"y": statistic})
    return capacity_case(model, lambda: capacity_bounds(gated_channel(law, base, gate, conditioned), curve.image))


class Covariate(NamedTuple):
    """It takes the values 0, 1, ... with these chances. It is a statistic if it has a law, and otherwise listed."""

    name: str
    chances: Array
    law: str = ""


def _covariate(draw: Draw, name: str) -> Covariate:
    most = draw.whole(1, 3)
    if draw.chance(0.5):
        return Covariate(name, np.full(most + 1, 1 / (most + 1)))
    chance = draw.uniform(0.2, 0.8)
    return Covariate(name, binomial_rows(most)(np.array([chance]), 1)[0], f'"binomial({most}, {chance})"')


def spike_capacity(chances: Array) -> Bounds:
    """Each case has an input that gives a 1 in it alone. Any other input is a mixture of one of those and none."""
    ones = np.vstack([np.diag(chances), np.zeros(len(chances))])
    rows = np.hstack([ones, chances - ones])
    weights = best_weights(rows)
    scores = divergences(rows, weights @ rows)
    return Bounds(float(weights @ scores), float(scores.max()))


def combinations(draw: Draw) -> Case:
    """Two or three covariates together move a spike or a window in x, which each combination puts elsewhere."""
    axis = linear_axis(draw, "x")
    covariates = [_covariate(draw, name) for name in "bcd"[: draw.whole(2, 3)]]
    cases = np.array(list(itertools.product(*(range(len(each.chances)) for each in covariates))))
    span, gap = axis.high - axis.low, 0.0
    while gap < span * 1e-4:
        slopes = [draw.uniform(0.02 * span, 0.8 * span / cases[-1].sum()) for _ in covariates]
        gap = np.diff(np.sort(cases @ slopes)).min()
    width = rounded(gap / SPIKE_SEPARATION * draw.scale(hard=(0.003, 1), easy=(0.5, 1)))
    place = " + ".join(f"{slope} * {each.name}" for slope, each in zip(slopes, covariates, strict=True))
    offset = f"(x - ({rounded(axis.low + 0.1 * span)} + {place})) / {width}"
    feature = draw.choice([f"exp(-({offset})^2)", f"abs({offset}) < 1"])

    statistics = {each.name: each.law for each in covariates if each.law} | {"y": f'"bernoulli({feature})"'}
    listed = {each.name: range(len(each.chances)) for each in covariates if not each.law}
    model = model_file(f"I(x; y | {', '.join(each.name for each in covariates)})", [axis], statistics, listed=listed)
    chances = [math.prod(each) for each in itertools.product(*(each.chances for each in covariates))]
    return capacity_case(model, lambda: spike_capacity(np.array(chances)))
