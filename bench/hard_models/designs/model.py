"""Parameters in each of their forms, linear predictors, and the model files that hold them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..draw import Draw, Span, rounded
from ..quadrature import Array

# Candidates for an atom along a range. Each range here spans a few standard errors.
RANGE_POINTS = 17
# Covariates come in any unit, and their coefficients in its inverse.
UNITS = (1e-6, 1e-3, 1.0, 1.0, 1.0, 100.0, 1e6)


@dataclass(frozen=True)
class Parameter:
    """`values` are all that each component may take, or else an even grid over its range."""

    name: str
    fields: str
    values: Array
    is_range: bool = False
    size: int = 0

    def declaration(self) -> str:
        return f"{{ {self.fields}{f', size = {self.size}' if self.size else ''} }}"


def ranged(name: str, span: Span, size: int = 0) -> Parameter:
    low, high = map(rounded, span)
    return Parameter(name, f"range = [{low}, {high}]", np.linspace(low, high, RANGE_POINTS), True, size)


def gridded(name: str, span: Span, points: int, size: int = 0, *, in_logs: bool = False) -> Parameter:
    whole = ranged(name, span)
    fields = f"{whole.fields}, points = {points}" + (', scale = "log"' if in_logs else "")
    values = (np.geomspace if in_logs else np.linspace)(whole.values[0], whole.values[-1], points)
    return Parameter(name, fields, values, size=size)


def integers(name: str, low: int, high: int) -> Parameter:
    return Parameter(name, f"integers = [{low}, {high}]", np.arange(low, high + 1.0))


def components(parameters: Sequence[Parameter]) -> dict[str, Parameter]:
    """By the names that results give them."""
    return {f"{p.name}[{i + 1}]" if p.size else p.name: p for p in parameters for i in range(max(p.size, 1))}


def grid_of(parameters: Sequence[Parameter]) -> Array:
    return np.array(list(itertools.product(*(each.values for each in components(parameters).values()))))


@dataclass(frozen=True)
class Model:
    """`seen` is what follows the semicolon in `maximize`. With `draws`, the laws are those of an observation."""

    parameters: Sequence[Parameter]
    laws: Mapping[str, str]
    data: Mapping[str, ArrayLike] | None = None
    define: Mapping[str, str] | None = None
    seen: str = "y"
    draws: int = 0

    def text(self) -> str:
        tables = {
            "data": {name: np.asarray(values).tolist() for name, values in (self.data or {}).items()},
            "parameters": {each.name: each.declaration() for each in self.parameters},
            "define": {name: f'"{formula}"' for name, formula in (self.define or {}).items()},
            "observations" if self.draws else "statistics": {
                name: law if law.startswith("{") else f'"{law}"' for name, law in self.laws.items()
            },
        }
        lines = [f'maximize = "I({", ".join(each.name for each in self.parameters)}; {self.seen})"']
        lines += [f"n = {self.draws}"] if self.draws else []
        for title, table in tables.items():
            lines += [f"[{title}]", *(f"{name} = {value}" for name, value in table.items())] if table else []
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Predictor:
    """The vector `eta`, which is the design times the coefficients."""

    parameters: Sequence[Parameter]
    formula: str
    data: Mapping[str, ArrayLike]
    design: Array

    def model(self, law: str, more: Sequence[Parameter] = (), **data: ArrayLike) -> Model:
        return Model([*self.parameters, *more], {"y": law}, {**self.data, **data}, {"eta": self.formula})


def covariates(draw: Draw, rows: int, columns: int) -> Array:
    """In [-1, 1], to three decimals."""
    return np.round(draw.random.uniform(-1, 1, (rows, columns)), 3)


def predictor(draw: Draw, x: Array, reach: float, *, points: int = 0) -> Predictor:
    """An intercept, and a slope for each column of x. Each coefficient is within `reach` of 0, in x's own unit."""

    def coefficient(name: str, unit: float = 1, size: int = 0) -> Parameter:
        span = -reach * draw.uniform(0.2, 1) / unit, reach * draw.uniform(0.2, 1) / unit
        return gridded(name, span, points, size) if points else ranged(name, span, size)

    ones = np.ones(len(x))
    if x.shape[1] == 1 and draw.chance(0.6):
        unit = 1 if draw.easy else draw.choice(UNITS)
        column = np.array([rounded(value * unit, 8) for value in x[:, 0]])
        formula = draw.choice(["a + b * x", "[a + b * u for u in x]", "[a + b * x[i] for i in 1:size(x)]"])
        return Predictor([coefficient("a"), coefficient("b", unit)], formula, {"x": column}, np.c_[ones, column])
    design = np.c_[ones, x]
    if draw.chance(0.3):
        return Predictor([coefficient("a"), coefficient("b", size=x.shape[1])], "a + X @ b", {"X": x}, design)
    formula = draw.choice(["X @ b", "X @ b", "[sum(row * b) for row in X]"])
    return Predictor([coefficient("b", size=design.shape[1])], formula, {"X": design}, design)
