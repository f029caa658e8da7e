"""Processes that make data, and their capacities, which owe nothing to pirp."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]


class Law(Protocol):
    def draw(self, rng: Generator, size: int) -> Array:
        """A row for each draw."""

    def log_density(self, y: Array) -> Array: ...


@dataclass
class Independent:
    """A SciPy law, whose parameters have a value for each output."""

    law: Any
    outputs: int = 1

    def draw(self, rng: Generator, size: int) -> Array:
        return np.asarray(self.law.rvs((size, self.outputs), rng), float)

    def log_density(self, y: Array) -> Array:
        return np.asarray((self.law.logpdf if hasattr(self.law.dist, "pdf") else self.law.logpmf)(y).sum(axis=1))


@dataclass
class Joint:
    """A multivariate SciPy law."""

    law: Any

    def draw(self, rng: Generator, size: int) -> Array:
        return np.reshape(self.law.rvs(size, random_state=rng), (size, self.law.dim))

    def log_density(self, y: Array) -> Array:
        return np.atleast_1d(self.law.logpdf(y))


@dataclass
class Mixture:
    parts: Sequence[Law]
    shares: Sequence[float]

    def draw(self, rng: Generator, size: int) -> Array:
        sizes = rng.multinomial(size, self.shares)
        return rng.permutation(np.vstack([part.draw(rng, n) for part, n in zip(self.parts, sizes, strict=True) if n]))

    def log_density(self, y: Array) -> Array:
        terms = [np.log(share) + part.log_density(y) for part, share in zip(self.parts, self.shares, strict=True)]
        return np.asarray(np.logaddexp.reduce(terms))


def best_prior(scores: Callable[[Array], Array], inputs: int, steps: int, gap: float) -> Array:
    """Blahut and Arimoto's iteration. `scores` gives each input's divergence from the prior's mixture."""
    prior = np.full(inputs, 1 / inputs)
    for _ in range(steps):
        found = scores(prior)
        if found.max() - prior @ found < gap:
            break
        prior = prior * np.exp((found - found.max()) / np.clip(prior @ found, 0.05, 1) ** 0.5)
        prior /= prior.sum()
    return prior


@dataclass
class Table:
    """A channel, and how often each input is tried."""

    channel: Array
    sizes: Array

    def capacity(self, rng: Generator) -> float:
        entropies = special.entr(self.channel).sum(axis=1)

        def scores(prior: Array) -> Array:
            return np.asarray(-entropies - self.channel @ np.log(prior @ self.channel + 1e-300))

        prior = best_prior(scores, len(self.channel), 20_000, 1e-5)
        return max(0.0, round(float(prior @ scores(prior)), 12))

    def arguments(self, rng: Generator) -> dict[str, Any]:
        """One experiment, for pirp.capacity."""
        return {"matrix": rng.multinomial(self.sizes, self.channel), "normalize": True}


@dataclass
class Responses:
    """A law for each input. `warp` is one to one, so it hides the laws and keeps the capacity."""

    laws: Sequence[Law]
    sizes: Array
    warp: Callable[[Array], Array] = np.asarray

    def capacity(self, rng: Generator, draws: int = 150_000) -> float:
        """By Monte Carlo on the true posterior's entropy, with a standard error of about 0.001."""
        inputs = len(self.laws)
        y = np.vstack([law.draw(rng, draws // inputs) for law in self.laws])
        ratios = inputs * special.softmax([law.log_density(y) for law in self.laws], axis=0)

        def scores_on(columns: Array) -> Callable[[Array], Array]:
            channel = columns / columns.sum(axis=1, keepdims=True)
            entropies = special.entr(channel).sum(axis=1)
            return lambda prior: -entropies - channel @ np.log(prior @ channel + 1e-300)

        prior = best_prior(scores_on(ratios[:, ::15]), inputs, 300, 2e-4)
        return max(0.0, round(float(prior @ scores_on(ratios)(prior)), 9))

    def arguments(self, rng: Generator) -> dict[str, Any]:
        y = self.warp(np.vstack([law.draw(rng, size) for law, size in zip(self.laws, self.sizes, strict=True)]))
        outputs = {f"y{k}": column for k, column in enumerate(y.T)}
        inputs = np.repeat(np.arange(len(self.laws)), self.sizes)
        return {"matrix": {"x": inputs, **outputs}, "input": "x", "output": list(outputs)}


Process = Table | Responses
