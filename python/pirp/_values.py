"""The parts of a result. Each field has the name that it has in JSON, and is converted as its annotation says."""

from dataclasses import dataclass, field, is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Coordinates = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Prior:
    """A discrete prior. The atoms of a matrix are its "row", from 0, and its "label"."""

    atoms: Coordinates
    weights: Array

    def sample(self, size: int | tuple[int, ...] = 1, seed: int | np.random.Generator | None = None) -> Coordinates:
        """Independent draws, by parameter."""
        drawn = np.random.default_rng(seed).choice(len(self.weights), size=size, p=self.weights)
        return {name: places[drawn] for name, places in self.atoms.items()}


@dataclass(frozen=True)
class Constraint:
    """A budget, the mean cost that it bounds, and the capacity that a unit more of it would add."""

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


@dataclass(frozen=True)
class Estimate:
    """The capacity of the process behind measured data, with its 95% interval and a test of no dependence."""

    capacity: float
    interval: tuple[float, float]
    p_value: float
    observations: int
    method: str


@dataclass(frozen=True, eq=False)
class Responses:
    """A histogram of one measured output under each input: in bins between `edges`, or by `categories`."""

    output: str = ""
    inputs: list[str] = field(default_factory=list)
    counts: list[Array] = field(default_factory=list)
    edges: Array | None = None
    categories: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class ContinuousPrior:
    """A density at the points `Limit.at`, or points of the set on which the prior collapses, or both.

    The joint prior has its own points, with the nuisance parameters.
    """

    density: Array | None = None
    atoms: Coordinates | None = None
    weights: Array | None = None
    dimension: int | None = None
    normalized: bool | None = None
    proper: bool | None = None
    log_density: Array | None = None
    at: Coordinates | None = None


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
    jeffreys: ContinuousPrior | None = None
    jeffreys_reason: str | None = None
    n: int | None = None
    joint: ContinuousPrior | None = None


def from_json(annotation: Any, value: Any) -> Any:
    """A value of the JSON result, as the type that `annotation` names."""
    if value is None:
        return None
    if annotation == Array:
        # Infinity is null, and minus infinity is the text "-inf", which NumPy reads.
        return np.array([np.inf if number is None else number for number in value], dtype=float)
    if annotation == Coordinates:
        return {name: np.array(places) for name, places in value.items()}
    if isinstance(annotation, type) and is_dataclass(annotation):
        fields = annotation.__dataclass_fields__
        return annotation(**{name: from_json(fields[name].type, value[name]) for name in fields.keys() & value.keys()})
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):  # T | None
        return from_json(arguments[0], value)
    if origin is list:
        return [from_json(arguments[0], item) for item in value]
    return (origin or annotation)(value)


def when_absent(annotation: Any) -> Any:
    """JSON leaves out what does not apply, and lists and mappings that are empty."""
    origin = get_origin(annotation)
    return origin() if origin in (list, dict) else None
