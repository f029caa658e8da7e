"""The user's own code as part of a model."""

import operator
import traceback
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pirp import _native
from pirp._errors import InputError
from pirp._values import Array


@dataclass(frozen=True)
class Function:
    """Your own code, such as an ODE solver, for the `define` of a dict model. A formula calls it as `f(r)`.

    `f` takes an array with a row for each point, which holds the call's arguments one after another. It returns
    `size` numbers for each. `jacobian` takes the same, and returns an array of points by values by arguments.
    Without it, pirp takes differences.
    """

    f: Callable[[Array], ArrayLike]
    size: int
    jacobian: Callable[[Array], ArrayLike] | None = None

    def __post_init__(self) -> None:
        if not callable(self.f) or not (self.jacobian is None or callable(self.jacobian)):
            raise InputError("a Function takes functions as its f and its jacobian")
        object.__setattr__(self, "size", operator.index(self.size))


def define(model: _native.Model, name: str, function: Function) -> None:
    jacobian = None if function.jacobian is None else _as_batch(function.jacobian, function.size, has_slopes=True)
    model.define(name, _as_batch(function.f, function.size, has_slopes=False), jacobian)


def _as_batch(
    code: Callable[[Array], ArrayLike], size: int, has_slopes: bool
) -> Callable[[memoryview, int, memoryview], str | None]:
    def call(given: memoryview, width: int, into: memoryview) -> str | None:
        points = np.frombuffer(given).reshape(-1, width).copy()
        wanted = (len(points), size, width) if has_slopes else (len(points), size)
        try:
            found = np.asarray(code(points)).astype(float, casting="same_kind")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return f"{type(error).__name__}: {error}, in {place.filename}, line {place.lineno}"
        # An axis of length 1 may be left out.
        if found.squeeze().shape != tuple(length for length in wanted if length > 1) or found.shape[:1] != wanted[:1]:
            return f"it returned the shape {found.shape}, where {wanted} is needed"
        np.frombuffer(into)[:] = found.ravel()
        return None

    return call
