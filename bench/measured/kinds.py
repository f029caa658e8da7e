"""The kinds of experiment. Each has the shapes on which the estimator was tuned, and others that it never saw."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from .processes import Array, Independent, Joint, Law, Mixture, Process, Responses, Table

Shape = Callable[[Generator, int, int], list[Law]]


def between(rng: Generator, low: float, high: float, size: Any = None) -> Any:
    """Even in the logarithm."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def sizes_for(rng: Generator, inputs: int, low: float, high: float) -> Array:
    sizes: Array = np.round(between(rng, low, high, inputs if rng.random() < 0.5 else None) * np.ones(inputs))
    return sizes.astype(int)


def channel_for(rng: Generator, inputs: int, outputs: int, fresh: bool) -> Array:
    choice = rng.integers(3)
    common = rng.dirichlet(np.ones(outputs))
    if fresh:
        places = np.arange(outputs)
        rows = [
            (1 + rng.permuted(np.tile(places, (inputs, 1)), axis=1)) ** -between(rng, 0.5, 3),  # Zipf's law.
            stats.binom.pmf(places, outputs - 1, rng.beta(2, 2, (inputs, 1))),
            common * between(rng, 0.2, 5, (2, outputs))[np.arange(inputs) % 2],  # Two laws, each repeated.
        ][choice]
    else:
        noise = between(rng, 0.01, 0.9)
        rows = [
            rng.dirichlet(np.full(outputs, between(rng, 0.1, 5)), inputs),
            noise * common + (1 - noise) * np.eye(outputs)[np.arange(inputs) % outputs],
            common + between(rng, 0.05, 1) * rng.dirichlet(np.ones(outputs), inputs),
        ][choice]
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def dense_counts(rng: Generator, fresh: bool) -> Process:
    inputs = int(rng.integers(2, 9))
    return Table(channel_for(rng, inputs, int(rng.integers(3, 25)), fresh), sizes_for(rng, inputs, 60, 600))


def sparse_counts(rng: Generator, fresh: bool) -> Process:
    inputs = int(between(rng, 2, 30))
    return Table(channel_for(rng, inputs, int(between(rng, 20, 300)), fresh), sizes_for(rng, inputs, 5, 60))


def rare_inputs(rng: Generator, fresh: bool) -> Process:
    common, rare = int(rng.integers(1, 5)), int(rng.integers(1, 9))
    sizes = np.r_[sizes_for(rng, common, 200, 3000), rng.integers(1, 9, rare)]
    return Table(channel_for(rng, common + rare, int(rng.integers(2, 13)), fresh), sizes)


def ample_counts(rng: Generator, fresh: bool) -> Process:
    inputs = int(rng.integers(2, 9))
    return Table(channel_for(rng, inputs, int(rng.integers(2, 25)), fresh), sizes_for(rng, inputs, 1e4, 1e7))


def means_for(rng: Generator, inputs: int, outputs: int) -> Array:
    """Along a line, or scattered."""
    reach = between(rng, 0.5, 6)
    if rng.random() < 0.5:
        direction = rng.normal(size=outputs)
        return np.outer(np.linspace(0, reach, inputs), direction / np.linalg.norm(direction))
    return np.asarray(rng.normal(size=(inputs, outputs)) * reach / np.sqrt(4 * outputs))


def located(family: Any, *shapes: float) -> Shape:
    return lambda rng, inputs, d: [Independent(family(*shapes, loc=mean), d) for mean in means_for(rng, inputs, d)]


def scaled(family: Any, *shapes: float) -> Shape:
    return lambda rng, inputs, d: [
        Independent(family(*shapes, scale=np.exp(mean / 2)), d) for mean in means_for(rng, inputs, d)
    ]


def elliptical(freedom: float) -> Shape:
    return lambda rng, inputs, d: [Joint(stats.multivariate_t(mean, df=freedom)) for mean in means_for(rng, inputs, d)]


def covariances(rng: Generator, inputs: int, d: int) -> list[Law]:
    roots = np.eye(d) + rng.normal(size=(inputs, d, d)) * rng.uniform(0.1, 0.5) / np.sqrt(d)
    means = means_for(rng, inputs, d) / 2
    return [
        Joint(stats.multivariate_normal(mean, root @ root.T + 0.05 * np.eye(d)))
        for mean, root in zip(means, roots, strict=True)
    ]


def responders(rng: Generator, inputs: int, d: int) -> list[Law]:
    """The input sets the share that responds."""
    parts = [Independent(stats.norm(loc, scale), d) for loc, scale in ((0, 1), (4 / np.sqrt(d), 1.3))]
    return [Mixture(parts, [1 - share, share]) for share in rng.uniform(0.02, 0.98, inputs)]


def two_modes(rng: Generator, inputs: int, d: int) -> list[Law]:
    """Every input has the same mean."""
    return [
        Mixture([Independent(stats.norm(s * mean), d) for s in (-1, 1)], [0.5, 0.5])
        for mean in means_for(rng, inputs, d)
    ]


def clusters(rng: Generator, inputs: int, d: int) -> list[Law]:
    """Three clusters each, in at most three of the outputs."""
    centres = rng.normal(size=(inputs, 3, d)) * (np.arange(d) < 3) * rng.uniform(1, 2.5)
    return [Mixture([Independent(stats.norm(centre), d) for centre in own], [0.5, 0.3, 0.2]) for own in centres]


def molecules(rng: Generator, inputs: int, d: int) -> list[Law]:
    return [Independent(stats.nbinom(4, 1 / (1 + 5 * np.exp(mean / 2))), d) for mean in means_for(rng, inputs, d)]


def outliers(rng: Generator, inputs: int, d: int) -> list[Law]:
    wild = Independent(stats.cauchy(0, 30), d)
    return [Mixture([law, wild], [0.93, 0.07]) for law in located(stats.norm)(rng, inputs, d)]


def boxes(rng: Generator, inputs: int, d: int) -> list[Law]:
    return [Independent(stats.uniform(mean / np.sqrt(d), 4), d) for mean in means_for(rng, inputs, d)]


# Tuned on, and fresh.
LIGHT = (
    [located(stats.norm), covariances, responders, two_modes, scaled(stats.gamma, 2), boxes],
    [
        located(stats.logistic),
        located(stats.gumbel_r),
        scaled(stats.weibull_min, 1.5),
        scaled(stats.laplace),
        clusters,
        molecules,
    ],
)
HEAVY = (
    [located(stats.cauchy), elliptical(3), scaled(stats.lognorm, 1)],
    [located(stats.t, 1.5), elliptical(1.5), scaled(stats.lomax, 1.2), outliers],
)


def responses(rng: Generator, shapes: list[Shape], outputs: int, dependent: bool = True) -> Responses:
    inputs = int(rng.integers(2, 9))
    laws = shapes[rng.integers(len(shapes))](rng, inputs, outputs)
    mixing = np.eye(outputs) + rng.normal(size=(outputs, outputs)) * 0.3
    warps: list[Callable[[Array], Array]] = [np.asarray, lambda y: y @ mixing, lambda y: np.exp(np.arcsinh(y / 3) * 2)]
    return Responses(
        laws if dependent else [laws[0]] * inputs, sizes_for(rng, inputs, 60, 1500), warps[rng.integers(3)]
    )


def no_dependence(rng: Generator, fresh: bool) -> Process:
    if rng.random() < 0.4:
        return responses(rng, LIGHT[fresh] + HEAVY[fresh], int(rng.choice([1, 1, 2, 10])), dependent=False)
    table = [dense_counts, sparse_counts, rare_inputs][rng.integers(3)](rng, fresh)
    assert isinstance(table, Table)
    return Table(np.tile(table.channel[0], (len(table.sizes), 1)), table.sizes)


KINDS: dict[str, Callable[[Generator, bool], Process]] = {
    "dense counts": dense_counts,
    "sparse counts": sparse_counts,
    "ample counts": ample_counts,
    "rare inputs": rare_inputs,
    "no dependence": no_dependence,
    "heavy tails": lambda rng, fresh: responses(rng, HEAVY[fresh], int(rng.choice([1, 1, 2]))),
    "1 output": lambda rng, fresh: responses(rng, LIGHT[fresh], 1),
    "2 outputs": lambda rng, fresh: responses(rng, LIGHT[fresh], 2),
    "10 outputs": lambda rng, fresh: responses(rng, LIGHT[fresh], 10),
    "10 heavy-tailed outputs": lambda rng, fresh: responses(rng, HEAVY[fresh], 10),
}
