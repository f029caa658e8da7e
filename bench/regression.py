#!/usr/bin/env python3
"""Times Jeffreys' prior of a logistic regression, per point, beside the NumPy lines that compute it."""

import timeit
from functools import partial

import numpy as np
from numpy.typing import NDArray

import pirp

Array = NDArray[np.float64]

SIZES = [(200, 5), (10_000, 20), (100_000, 50), (1_000_000, 20)]


def by_numpy(design: Array, points: Array) -> Array:
    logs = []
    for beta in points:
        chance = 1 / (1 + np.exp(-(design @ beta)))
        logs.append(np.linalg.slogdet(design.T @ (design * (chance * (1 - chance))[:, None]))[1] / 2)
    return np.array(logs)


def by_pirp(design: Array, points: Array) -> Array:
    model = {
        "maximize": "I(beta; y)",
        "data": {"X": design},
        "parameters": {"beta": {"range": [-2, 2], "size": design.shape[1]}},
        "statistics": {"y": "bernoulli(inv_logit(X @ beta))"},
    }
    prior = pirp.limit(model, at={"beta": points}, threads=1).jeffreys
    assert prior is not None and prior.log_density is not None
    return prior.log_density


def main() -> None:
    random = np.random.default_rng(1)
    print("| Design | pirp, to the first point | pirp, per point | NumPy, per point | Ratio |\n|---|--:|--:|--:|--:|")
    for rows, columns in SIZES:
        design = random.normal(size=(rows, columns))
        points = random.uniform(-0.5, 0.5, (int(np.clip(2e8 / (rows * columns), 10, 5000)), columns))
        np.testing.assert_allclose(np.diff(by_pirp(design, points[:3])), np.diff(by_numpy(design, points[:3])), 1e-8)
        first, whole, peer = (
            1e3 * min(timeit.repeat(partial(method, design, some), number=1, repeat=3))
            for method, some in ((by_pirp, points[:1]), (by_pirp, points), (by_numpy, points))
        )
        own, peer = (whole - first) / (len(points) - 1), peer / len(points)
        print(f"| {rows}×{columns} | {first:.3g} ms | {own:.3g} ms | {peer:.3g} ms | {peer / own:.1f}× |")


if __name__ == "__main__":
    main()
