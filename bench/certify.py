"""The certificate, from its definition. It shares no code with pirp."""

import numpy as np
from numpy.typing import NDArray
from scipy import special
from workloads import Array

FLOOR = 2.0**-60


def scores_under(p: Array, mixture: Array, outputs: int, groups: NDArray[np.int64] | None = None) -> Array:
    """R of every row. Any output law gives an upper bound, so one that no atom reaches gets a trace of mass."""
    found = special.rel_entr(p, mixture + FLOOR / outputs).sum(1)
    for group in np.unique(groups) if groups is not None else ():
        found -= special.rel_entr(p[:, groups == group].sum(1), mixture[groups == group].sum() + FLOOR)
    return np.asarray(found)


def scores(p: Array, weights: Array, groups: NDArray[np.int64] | None = None) -> Array:
    p = p / p.sum(1, keepdims=True)
    used = weights > 0
    mixture = np.ascontiguousarray((weights[used, None] * p[used]).T).sum(1)
    return scores_under(p, mixture, p.shape[1], groups)


def true_gap(p: Array, weights: Array, groups: NDArray[np.int64] | None = None) -> float:
    weights = np.maximum(weights, 0) / np.maximum(weights, 0).sum()
    found = scores(p, weights, groups)
    return float(found.max() - weights @ found)
