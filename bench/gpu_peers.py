#!/usr/bin/env python3
"""Blahut-Arimoto as people write it in an array library, in double precision. Prints one JSON object.

gpu_peers.py torch sweeps 1e9          bytes per second of two GEMVs on that many cells, by width
gpu_peers.py cupy binomial 1e9 30      binomial n = 10,000 on that many cells, for at most 30 s
gpu_peers.py torch batch 1e5 30        that many channels of 64 x 64, for at most 30 s

The libraries are torch, cupy and jax, which take the GPU if there is one, and numpy.
"""

import importlib
import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

WIDTHS = (256, 1025, 4096, 16384, 65536)
TOLERANCE = 1e-6
TINY = 1e-300


@dataclass
class Library:
    xp: Any
    device: str
    send: Callable[[Any], Any]
    compile: Callable[[Any], Any] = lambda function: function


def load(name: str) -> Library:
    module = importlib.import_module(name)
    if name == "torch":
        device = "cuda" if module.cuda.is_available() else "cpu"
        return Library(module, device, lambda array: module.as_tensor(array, device=device))
    if name == "jax":
        module.config.update("jax_enable_x64", True)
        return Library(module.numpy, module.default_backend(), module.numpy.asarray, module.jit)
    return Library(module, "cuda" if name == "cupy" else "cpu", module.asarray)


def random_rows(library: Library, rows: int, columns: int, sharpness: int) -> Any:
    """Distinct rows of uniform draws to a power, made on the device from two vectors."""
    random = np.random.default_rng(0)
    cells = library.send(random.random((rows, 1)) * 1e4) * library.send(1 + random.random(columns))
    cells %= 1
    cells **= sharpness
    cells /= cells.sum(axis=1, keepdims=True)
    return cells


def sweep_speed(library: Library, cells: int, width: int) -> float:
    """Only the two products are timed, which flatters the library."""
    p = random_rows(library, max(cells // width, 1), width, 1)
    weights = library.send(np.full(p.shape[0], 1 / p.shape[0]))
    products = library.compile(lambda p, weights: p @ (weights @ p))
    seconds = []
    for _ in range(6):
        began = time.perf_counter()
        results = [products(p, weights) for _ in range(4)]
        float(sum(result[0] for result in results))
        seconds.append((time.perf_counter() - began) / len(results))
    return 8 * int(p.shape[0]) * width / min(seconds)


def blahut_arimoto(library: Library, p: Any, limit: float) -> dict[str, Any]:
    """On a batch of channels, until all have met the tolerance. The gap is fetched only now and then."""
    xp = library.xp
    entropies = (p * xp.log(p + TINY)).sum(axis=2)

    def step(p: Any, entropies: Any, weights: Any) -> tuple[Any, Any]:
        if len(p) == 1:
            scores = entropies - p[0] @ xp.log(weights[0] @ p[0] + TINY)
        else:
            scores = entropies - (p @ xp.log(weights[:, None, :] @ p + TINY).reshape(len(p), -1, 1))[:, :, 0]
        upper = xp.amax(scores, axis=1, keepdims=True)
        gap = xp.amax(upper[:, 0] - (weights * scores).sum(axis=1))
        weights = weights * xp.exp(scores - upper)
        return weights / weights.sum(axis=1, keepdims=True), gap

    step = library.compile(step)
    weights, gap = step(p, entropies, library.send(np.full(tuple(entropies.shape), 1 / p.shape[1])))
    sweeps, gap, began = 0, float(gap), time.perf_counter()
    while gap > TOLERANCE and time.perf_counter() - began < limit:
        for _ in range(10):
            weights, gap = step(p, entropies, weights)
        sweeps, gap = sweeps + 10, float(gap)
    return {"seconds": time.perf_counter() - began, "sweeps": sweeps, "gap": gap, "converged": gap <= TOLERANCE}


def binomial(library: Library, cells: int, n: int = 10_000) -> Any:
    chances = np.linspace(0, 1, cells // n + 1)[:, None]
    ways = np.array([math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in range(n + 1)])
    counts = library.send(np.arange(n + 1.0))
    logs = library.send(np.log(chances + TINY)) * counts + library.send(np.log(1 - chances + TINY)) * (n - counts)
    p = library.xp.exp(logs + library.send(ways))
    return (p / p.sum(axis=1, keepdims=True))[None]


def main() -> None:
    name, job, size, *limit = sys.argv[1:]
    library, count = load(name), int(float(size))
    found: dict[str, Any]
    if job == "sweeps":
        found = {"bytes_per_second": {width: sweep_speed(library, count, width) for width in WIDTHS}}
    elif job == "binomial":
        found = blahut_arimoto(library, binomial(library, count), float(limit[0]))
    else:
        found = blahut_arimoto(
            library, random_rows(library, count * 64, 64, 10).reshape(count, 64, 64), float(limit[0])
        )
    print(json.dumps({"library": name, "device": library.device, **found}))


if __name__ == "__main__":
    main()
