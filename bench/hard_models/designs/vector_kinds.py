"""Finite-n priors of vectors of outputs, listed in full or reduced to what is sufficient."""

import itertools
from collections import Counter
from collections.abc import Iterable
from functools import reduce

import numpy as np
from scipy import special, stats

from ..case import Case
from ..draw import Draw, rounded
from ..laws import binomial_rows, normal_rows
from ..quadrature import Array
from .judges import channel_case
from .links import LINKS, LOGIT, ordinal_masses
from .model import Model, covariates, gridded, integers, predictor, ranged

# A Poisson count with a mean of up to 12 has 1e-15 of its mass beyond these.
POISSON_COUNTS = np.arange(52.0)


def joint(factors: Iterable[Array]) -> Array:
    """The rows of independent outputs, from those of each."""
    return reduce(lambda left, right: (left[:, :, None] * right[:, None]).reshape(len(left), -1), factors)


def binomials(trials: Iterable[int], chances: Array) -> Array:
    return joint(binomial_rows(int(n))(p, 1) for n, p in zip(trials, chances.T, strict=True))


def _grid_or_range(draw: Draw) -> int:
    return draw.choice([0, 0, 9, 21])


def enumerated(draw: Draw) -> Case:
    """A bioassay, or a few graded responses."""
    doses = draw.whole(2, 4)
    eta = predictor(draw, covariates(draw, doses, 1), draw.uniform(0.5, 1.6), points=_grid_or_range(draw))
    if draw.chance(0.25):
        cuts = np.round(np.cumsum(draw.random.uniform(0.2, 1, draw.whole(2, 3))) - 1, 2)
        model = eta.model("ordered_logistic(eta, c)", c=cuts)
        return channel_case(model, lambda points, _: joint(ordinal_masses(eta.design @ points.T, cuts)))
    link, trials = draw.choice(LINKS), draw.random.integers(1, 6, doses)
    model = eta.model(f"binomial(m, {link.text})", m=trials)
    return channel_case(model, lambda points, _: binomials(trials, link.latent.cdf(points @ eta.design.T)))


def repeated(draw: Draw) -> Case:
    """Many rows in two or three groups, in any order."""
    is_poisson = draw.chance(0.4)
    sizes = draw.random.integers(8, 18, 2 if is_poisson else draw.whole(2, 3))
    groups = draw.random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    eta = predictor(draw, covariates(draw, len(sizes), 1)[groups], 1, points=_grid_or_range(draw))
    design = eta.design[np.unique(groups, return_index=True)[1]]
    if is_poisson:
        exposures = np.round(draw.random.uniform(0.01, 0.09, len(groups)), 3)
        totals = np.bincount(groups, exposures)[:, None]

        def rows(points: Array, _: int) -> Array:
            return joint(stats.poisson.pmf(POISSON_COUNTS, (totals * np.exp(design @ points.T))[..., None]))

        return channel_case(eta.model("poisson(t * exp(eta))", t=exposures), rows)
    link = draw.choice(LINKS)
    model = eta.model(f"bernoulli({link.text})")
    return channel_case(model, lambda points, _: binomials(sizes, link.latent.cdf(points @ design.T)))


def normal_means(draw: Draw) -> Case:
    """Up to 2,000 normal rows about a line, with unequal scales or correlated."""
    is_correlated = draw.chance(0.3)
    length = draw.whole(3, 30 if is_correlated else 2000)
    eta = predictor(draw, covariates(draw, length, 1), 1, points=_grid_or_range(draw))
    scales = np.round(np.sqrt(length) * draw.uniform(0.4, 1) * draw.random.uniform(1, 2, length), 2)
    if is_correlated:
        covariance = np.outer(scales, scales) * 0.5 ** np.abs(np.subtract.outer(*[np.arange(length)] * 2))
        model = eta.model("multi_normal(eta, S)", S=covariance)
        whitened = np.linalg.solve(np.linalg.cholesky(covariance), eta.design)
    else:
        model, whitened = eta.model("normal(eta, s)", s=scales), eta.design / scales[:, None]
    # The coordinates of the mean in its own plane, which no parameter in the box takes further than `reach`.
    root = np.linalg.qr(whitened, mode="r")
    reach = np.abs(root) @ np.resize([np.abs(each.values).max() for each in eta.parameters], 2)
    channels = [normal_rows((-far, far), 1) for far in reach]
    return channel_case(model, lambda at, _: joint(c(g, 1) for c, g in zip(channels, root @ at.T, strict=True)))


def lattice_covariates(draw: Draw) -> Case:
    """A logistic regression on 14 to 30 rows, whose outcomes are counted by their two sums."""
    steps = draw.random.permutation(np.arange(draw.whole(14, 30)) % draw.whole(5, 9) - draw.whole(0, 4))
    eta = predictor(draw, (steps * draw.choice([0.1, 0.125, 0.2]))[:, None], 1.2, points=_grid_or_range(draw))
    ways = Counter({(0, 0): 1})
    for step in steps:
        ways += Counter({(ones + 1, total + step): number for (ones, total), number in ways.items()})
    unit = np.ptp(eta.design[:, 1]) / np.ptp(steps)
    sums, log_ways = np.array(list(ways)) * [1, unit], np.log(list(ways.values()))
    model = eta.model(f"bernoulli({LOGIT.text})")
    return channel_case(model, lambda points, _: special.softmax(points @ sums.T + log_ways, axis=1))


def discrete_covariate(draw: Draw) -> Case:
    """Each of a few draws has a covariate of 0 or 1. Given them all, the outputs are two binomial counts."""
    link, share, n = draw.choice(LINKS), draw.uniform(0.1, 0.9), draw.whole(1, 14)
    laws = {"x": f"bernoulli({share})", "y": f"bernoulli({link.text})"}
    parameters = [ranged("a", (-draw.uniform(0, 1.5), 0.7)), ranged("b", (draw.uniform(-1.5, 0), 1))]
    model = Model(parameters, laws, define={"eta": "a + b * x"}, seen=draw.choice(["y | x", "x, y"]), draws=n)

    def rows(points: Array, _: int) -> Array:
        chances = link.latent.cdf(np.cumsum(points, axis=1))
        return np.hstack([stats.binom.pmf(m, n, share) * binomials([n - m, m], chances) for m in range(n + 1)])

    return channel_case(model, rows)


def whole_numbers(draw: Draw) -> Case:
    """The size of a population, a number of trials, or the place of a change."""
    low, marked, caught = draw.whole(20, 60), draw.whole(5, 20), draw.whole(3, 20)
    size, y = integers("N", low, low + draw.whole(5, 400)), np.arange(500)
    form = draw.choice(["recapture", "trials", "change"])
    if form == "recapture":
        model = Model([size], {"y": f"hypergeometric({caught}, {marked}, N - {marked})"})
        return channel_case(model, lambda at, _: stats.hypergeom.pmf(y[: caught + 1], at, marked, caught))
    if form == "trials":
        chance = gridded("p", (0.1, draw.uniform(0.15, 0.9)), 3)
        model = Model([size, chance], {"y": "binomial(N, p)"})
        return channel_case(model, lambda at, _: stats.binom.pmf(y, at[:, :1], at[:, 1:]))
    length, before = draw.whole(3, 9), draw.uniform(0.05, 0.4)
    law = f"bernoulli([if_else(i <= c, {before}, p) for i in 1:{length}])"
    model = Model([integers("c", 0, length), ranged("p", (0.5, 0.95))], {"y": law})
    ones, places = list(itertools.repeat(1, length)), np.arange(length)
    return channel_case(model, lambda at, _: binomials(ones, np.where(places < at[:, :1], before, at[:, 1:])))


def dilutions(draw: Draw) -> Case:
    """A concentration on a logarithmic grid of up to twelve decades, from the tubes that stay sterile."""
    first, decades, tubes = 10.0 ** draw.whole(-9, 3), draw.whole(2, 12), draw.whole(1, 5)
    volumes = np.array([rounded(10 ** -draw.uniform(0, decades) / first) for _ in range(draw.whole(2, 4))])
    grid = gridded("c", (first, first * 10**decades), draw.whole(10, 200), in_logs=True)
    model = Model(
        [grid], {"y": f"binomial({tubes}, {draw.choice(['exp(-c * v)', '1 - exp(-c * v)'])})"}, {"v": volumes}
    )
    y = np.arange(tubes + 1)
    return channel_case(model, lambda at, _: joint(stats.binom.pmf(y, tubes, -np.expm1(-v * at)) for v in volumes))
