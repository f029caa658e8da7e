"""The channels of the comparison with other solvers. Each is a matrix and, for a conditional one, its groups."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Array = NDArray[np.float64]
Channel = tuple[Array, NDArray[np.int64] | None]


def binomial(n: int, points: int) -> Array:
    return np.asarray(stats.binom.pmf(np.arange(n + 1), n, np.linspace(0, 1, points)[:, None]))


def dirichlet(rows: int, columns: int, concentration: float) -> Array:
    return np.random.default_rng(0).dirichlet(np.full(columns, concentration), size=rows)


def binned(cdf: Callable[[Array], Array], peak: float, points: int, reach: float, bins: int) -> Array:
    """Additive noise on inputs up to `peak`, with the output in bins."""
    edges = np.linspace(-reach, reach, bins + 1)
    edges[[0, -1]] = -np.inf, np.inf
    return np.diff(cdf(edges - np.linspace(-peak, peak, points)[:, None]))


def trinomial(n: int, steps: int) -> Array:
    def simplex(total: int) -> Array:
        return np.array([(a, b, total - a - b) for a in range(total + 1) for b in range(total + 1 - a)], float)

    p, counts = simplex(steps) / steps, simplex(n)
    ways = special.gammaln(n + 1) - special.gammaln(counts + 1).sum(1)
    return np.asarray(np.exp(ways + special.xlogy(counts, p[:, None]).sum(2)))


def side_information(n: int, m: int, points: int) -> Channel:
    joint = binomial(m, points)[:, :, None] * binomial(n, points)[:, None, :]
    return joint.reshape(points, -1), np.repeat(np.arange(m + 1), n + 1)


def deletion(sent: int, received: int) -> Array:
    words = np.arange(2**sent)
    counts = np.zeros((2**sent, 2**received))
    for kept in itertools.combinations(range(sent), received):
        counts[words, sum((words >> bit & 1) << place for place, bit in enumerate(kept))] += 1
    return np.asarray(counts / counts.sum(1, keepdims=True))


def poisson(peak: float, dark: float, points: int) -> Array:
    means = np.linspace(dark, dark + peak, points)[:, None]
    return np.asarray(stats.poisson.pmf(np.arange(stats.poisson.isf(1e-15, dark + peak)), means))


TUNED: dict[str, Callable[[], Channel]] = {
    "binomial-100": lambda: (binomial(100, 1001), None),
    "binomial-1000": lambda: (binomial(1000, 4001), None),
    "dirichlet": lambda: (dirichlet(1000, 1000, 0.1), None),
    "gaussian": lambda: (binned(stats.norm.cdf, 10, 1001, 18, 1000), None),
    "trinomial": lambda: (trinomial(30, 100), None),
    "side-info": lambda: side_information(200, 5, 2001),
    "deletion": lambda: (deletion(12, 9), None),
    "binomial-10000": lambda: (binomial(10_000, 2001), None),
}

# The solver's constants were not chosen on these.
HELD_OUT: dict[str, Callable[[], Channel]] = {
    "poisson": lambda: (poisson(200, 3, 1501), None),
    "cauchy": lambda: (binned(stats.cauchy.cdf, 20, 801, 60, 400), None),
    "tall": lambda: (dirichlet(5000, 60, 2.0), None),
}
