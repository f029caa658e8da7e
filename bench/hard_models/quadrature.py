"""Gauss's rules, and maxima of functions whose features are known."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A panel is at most about one width of any feature in it, where 12 nodes reach rounding.
PANEL_NODES = 12
# A law whose next Lanczos coefficient is this small, against its spread, has no further atoms.
EXHAUSTED = 1e-9
# Each zoom shrinks a bracket eightfold, so six leave a smooth peak's value within 1e-11 of its local variation.
ZOOM_POINTS, ZOOMS = 17, 6


class Rule(NamedTuple):
    nodes: Array
    weights: Array


legendre = cache(np.polynomial.legendre.leggauss)


def panel_rule(edges: Array, fineness: int = 1) -> Rule:
    nodes, weights = legendre(PANEL_NODES * fineness)
    half = np.diff(edges)[:, None] / 2
    return Rule((edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel())


def condensed(law: Rule, size: int) -> Rule:
    """Gauss's rule for a discrete law, by Lanczos: at most `size` atoms with its first 2 size - 1 moments."""
    spread = np.ptp(law.nodes)
    basis = np.sqrt(law.weights / law.weights.sum())[None]
    while len(basis) < size:
        following = law.nodes * basis[-1]
        for _ in range(2):  # One pass leaves the vectors short of orthogonal.
            following = following - (basis @ following) @ basis
        length = np.linalg.norm(following)
        if spread == 0 or length <= EXHAUSTED * spread:
            break
        basis = np.vstack([basis, following / length])
    nodes, vectors = np.linalg.eigh((basis * law.nodes) @ basis.T)
    return Rule(nodes, vectors[0] ** 2)


def law_of_sum(first: Rule, second: Rule) -> Rule:
    return Rule(np.add.outer(first.nodes, second.nodes).ravel(), np.outer(first.weights, second.weights).ravel())


def local_maxima(function: Callable[[Array], Array], grid: Array) -> tuple[Array, Array]:
    """The places and values of every peak that a sorted grid brackets, its ends included."""
    padded = np.pad(function(grid), 1, constant_values=-np.inf)
    peaks = np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:]))
    low, high = grid[np.maximum(peaks - 1, 0)], grid[np.minimum(peaks + 1, len(grid) - 1)]
    each = np.arange(len(peaks))
    for _ in range(ZOOMS):
        points = np.linspace(low, high, ZOOM_POINTS, axis=1)
        values = function(points.ravel()).reshape(points.shape)
        best = values.argmax(1)
        low, high = points[each, np.maximum(best - 1, 0)], points[each, np.minimum(best + 1, ZOOM_POINTS - 1)]
    return points[each, best], values[each, best]
