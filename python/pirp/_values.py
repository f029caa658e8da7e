"""The parts of a result, with the names that they have in JSON."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Coordinates = dict[str, NDArray[Any]]


def numbers(values: list[float | None]) -> Array:
    """JSON has null for infinity."""
    return np.array([np.inf if value is None else value for value in values], dtype=float)


def coordinates(named: dict[str, list[Any]]) -> Coordinates:
    return {name: np.array(values) for name, values in named.items()}


@dataclass(frozen=True, eq=False)
class Prior:
    """A discrete prior. The atoms of a matrix are its "row", from 0, and its "label"."""

    atoms: Coordinates
    weights: Array

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(coordinates(fields["atoms"]), numbers(fields["weights"]))

    def sample(self, size: int | tuple[int, ...] = 1, seed: int | np.random.Generator | None = None) -> Coordinates:
        """Independent draws, by parameter."""
        drawn = np.random.default_rng(seed).choice(len(self.weights), size=size, p=self.weights)
        return {name: places[drawn] for name, places in self.atoms.items()}


@dataclass(frozen=True)
class Constraint:
    budget: float
    mean: float
    multiplier: float = np.inf


@dataclass(frozen=True)
class Distance:
    """How far a finite-n prior is from a continuous one."""

    w1: dict[str, float] = field(default_factory=dict)
    kolmogorov: dict[str, float] = field(default_factory=dict)
    regret: float | None = None
    expansion: float | None = None


@dataclass(frozen=True, eq=False)
class ContinuousPrior:
    """A density at the points `Limit.at`, or points of the set on which the prior collapses, or both."""

    density: Array | None = None
    atoms: Coordinates | None = None
    weights: Array | None = None
    dimension: int | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**_converted(fields, density=numbers, atoms=coordinates, weights=numbers, dimension=int))


@dataclass(frozen=True, eq=False)
class Limit:
    """The continuous priors at one set of constants."""

    regime: str
    given: dict[str, float] = field(default_factory=dict)
    reason: str | None = None
    stop: str = "converged"
    verdict: str | None = None
    rate: float | None = None
    at: Coordinates = field(default_factory=dict)
    pirp: ContinuousPrior | None = None
    limit: ContinuousPrior | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        prior = ContinuousPrior.from_json
        kinds = {"regime": str, "given": dict, "reason": str, "verdict": str, "rate": float, "at": coordinates}
        return cls(**_converted(fields, **kinds, stop=str, pirp=prior, limit=prior))


def _converted(fields: dict[str, Any], **kinds: Any) -> dict[str, Any]:
    return {name: kind(fields[name]) for name, kind in kinds.items() if fields.get(name) is not None}
