"""The true information and capacity of a channel with one argument."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from .draw import Span
from .laws import Channel
from .quadrature import Array, Rule, local_maxima

# The bounds close to a hundredth of pirp's default tolerance. If the rounds run out, they are only wider.
TARGET_GAP, MOST_ROUNDS = 1e-8, 30
# The weights on a set of candidates are found well within that gap.
WEIGHT_GAP, MOST_NEWTON_STEPS = 1e-11, 60
# Every law's span is under about 15 standard errors, so these bracket each peak of R.
SCAN_POINTS, FIRST_CANDIDATES = 81, 11
# The interior-point method leaves a useless candidate about this much weight or less.
LEAST_WEIGHT = 1e-7


class Bounds(NamedTuple):
    low: float
    high: float


def divergences(rows: Array, mixture: Array) -> Array:
    """R of each row. An output that underflows in the mixture gets a trace of mass."""
    return np.asarray(-special.entr(rows).sum(1) - rows @ np.log(mixture + 1e-300))


def information(channel: Channel, prior: Rule, fineness: int) -> float:
    rows = channel(prior.nodes, fineness)
    return float(prior.weights @ divergences(rows, prior.weights @ rows))


def information_bounds(channel: Channel, prior_at: Callable[[int], Rule]) -> Bounds:
    """The error bar is all that doubling every quadrature changes."""
    coarse, fine = (information(channel, prior_at(fineness), fineness) for fineness in (1, 2))
    return Bounds(fine - abs(fine - coarse), fine + abs(fine - coarse))


def best_weights(rows: Array) -> Array:
    """The optimal prior on a few rows, by a primal-dual interior-point method."""
    weights, slacks = np.full(len(rows), 1 / len(rows)), np.ones(len(rows))
    for _ in range(MOST_NEWTON_STEPS):
        mixture = weights @ rows
        scores = divergences(rows, mixture)
        scores -= weights @ scores
        if scores.max() < WEIGHT_GAP:
            break
        barrier = 0.1 * max(weights @ slacks, 0.1 * scores.max()) / len(rows)
        curvature = (rows / (mixture + 1e-300)) @ rows.T + np.diag(slacks / weights)
        free, level = np.linalg.solve(curvature, np.stack([scores + barrier / weights, np.ones(len(rows))], 1)).T
        step = free - level * free.sum() / level.sum()
        slack_step = (barrier - slacks * step) / weights - slacks
        length = 1 / max(1, -(step / weights).min() / 0.95, -(slack_step / slacks).min() / 0.95)
        weights, slacks = weights + length * step, slacks + length * slack_step
    return np.asarray(weights / weights.sum())


def _scores(channel: Channel, mixture: Array, arguments: Array) -> Array:
    return divergences(channel(arguments, 1), mixture)


def capacity_bounds(channel: Channel, image: Sequence[Span]) -> Bounds:
    """The capacity over a union of intervals: a prior's information below, and its largest R above."""
    atoms = np.unique([np.linspace(*span, FIRST_CANDIDATES) for span in image])
    upper = np.inf
    for _ in range(MOST_ROUNDS):
        rows = channel(atoms, 1)
        prior = Rule(atoms, best_weights(rows))
        lower = information(channel, prior, 1)
        scores = partial(_scores, channel, prior.weights @ rows)
        peaks, heights = np.hstack([local_maxima(scores, np.linspace(*span, SCAN_POINTS)) for span in image])
        upper = min(upper, heights.max())
        if upper - lower < TARGET_GAP:
            break
        atoms = np.union1d(atoms[prior.weights > LEAST_WEIGHT], peaks)
    error = 2 * abs(information(channel, prior, 2) - lower)
    return Bounds(lower - error, float(upper) + error)
