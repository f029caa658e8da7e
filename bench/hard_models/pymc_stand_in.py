"""Runs the log density of a PyMC export on NumPy, so that neither PyMC nor a compiler is needed."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
from scipy import special

from .quadrature import Array

# What `pytensor.tensor` spells otherwise than NumPy.
RENAMED = {"as_tensor": np.asarray, "switch": np.where, "mul": np.multiply, "sigmoid": special.expit}


class Tensors(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return RENAMED.get(name) or getattr(np, name)


def exported_log_density(source: str) -> Callable[[Array], Array]:
    tensors = Tensors("pytensor.tensor")
    modules = {
        "pymc": mock.Mock(),
        "pymc.logprob.transforms": mock.Mock(Transform=object),
        "pytensor": mock.Mock(tensor=tensors),
        "pytensor.tensor": tensors,
    }
    scope: dict[str, Any] = {}
    with mock.patch.dict(sys.modules, modules):
        exec(source, scope)
    return lambda x: np.asarray(scope["logp"](x))
