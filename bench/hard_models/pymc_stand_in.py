"""Runs the log density of a PyMC export on NumPy, so that neither PyMC nor a compiler is needed."""

import re
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from scipy import linalg, special

from .quadrature import Array


class Op:
    def __call__(self, *inputs: Array) -> Any:
        outputs = [[None]]
        self.perform(None, [np.asarray(array) for array in inputs], outputs)  # type: ignore[attr-defined]
        return outputs[0][0]


# What `pytensor.tensor` spells otherwise than NumPy.
RENAMED = {
    "as_tensor": np.asarray,
    "constant": np.asarray,
    "eq": np.equal,
    "erfc": special.erfc,
    "gammaln": special.gammaln,
    "linalg": SimpleNamespace(cholesky=np.linalg.cholesky, solve_triangular=linalg.solve_triangular),
    "mul": np.multiply,
    "neq": np.not_equal,
    "sigmoid": special.expit,
    "softplus": lambda x: np.logaddexp(0, x),
    "specify_shape": np.reshape,
    "switch": np.where,
    "true_div": np.divide,
    "vectorize": lambda function, signature: np.vectorize(function, signature=signature),
}


class Tensors(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return RENAMED.get(name) or getattr(np, name)


def exported_log_density(source: str) -> Callable[[Array], Array]:
    tensors = Tensors("pytensor.tensor")
    modules = {
        "pymc": mock.Mock(),
        "pymc.logprob.transforms": mock.Mock(Transform=object),
        "pytensor": mock.Mock(tensor=tensors, graph=mock.Mock(Op=Op), gradient=mock.Mock(zero_grad=np.asarray)),
        "pytensor.tensor": tensors,
    }
    scope: dict[str, Any] = {}
    with mock.patch.dict(sys.modules, modules):
        exec(re.sub(r"^( +)\w+ = (\w+\[.*?\])\.set\(", r"\1\2 = (", source, flags=re.M), scope)
    return np.errstate(all="ignore")(lambda x: np.asarray(scope["logp"](x)))
