"""Certified channel capacities and reference priors, on a CPU or a GPU.

Functions and keyword arguments have the names of the command line's commands and flags. Information is in nats.
"""

from pirp._calls import Options
from pirp._commands import bench, capacity, converge, devices, evaluate, limit, load, solve
from pirp._errors import ConvergenceWarning, InputError
from pirp._function import Function
from pirp._native import version as __version__
from pirp._progress import Iteration, Progress
from pirp._results import Evaluation, Result, Run
from pirp._values import Constraint, ContinuousPrior, Distance, Estimate, Limit, Prior, Responses

__all__ = [
    "Constraint", "ContinuousPrior", "ConvergenceWarning", "Distance", "Estimate", "Evaluation", "Function",
    "InputError", "Iteration", "Limit", "Options", "Prior", "Progress", "Responses", "Result", "Run", "__version__",
    "bench", "capacity", "converge", "devices", "evaluate", "limit", "load", "solve",
]  # fmt: skip
