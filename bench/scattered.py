#!/usr/bin/env python3
"""Times sparse channels with huge supports, in units of one SciPy sweep over the same matrix."""

import argparse
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

import pirp

Array = NDArray[np.float64]


def _from_cells(cells: Array, columns: NDArray[np.int64], width: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(cells)), cells.shape[1])
    return sparse.csr_array((cells.ravel(), (rows, columns.ravel())), shape=(len(cells), width))


def scattered(rows: int, cells: int, width: int, concentration: float = 1, seed: int = 0) -> sparse.csr_array:
    random = np.random.default_rng(seed)
    values = random.dirichlet(np.full(cells, concentration), rows)
    return _from_cells(values, random.integers(width, size=(rows, cells)), width)


def one_deletion(bits: int) -> sparse.csr_array:
    words, places = np.arange(2**bits)[:, None], np.arange(bits)
    received = (words >> (places + 1) << places) | (words & (2**places - 1))
    return _from_cells(np.full(received.shape, 1 / bits), received, 2 ** (bits - 1))


def entropies(p: sparse.csr_array) -> Array:
    terms = p.copy()
    terms.data = special.xlogy(p.data, p.data)
    return np.asarray(terms.sum(1))


def scores(p: sparse.csr_array, weights: Array, floor: float = 1e-300) -> Array:
    """R from its definition. `floor` is the mass of an output that the prior never gives."""
    return np.asarray(entropies(p) - p @ np.log(p.T @ weights + floor))


def seconds_per_sweep(p: sparse.csr_array, sweeps: int = 50) -> float:
    h, transposed, weights = entropies(p), p.T.tocsr(), np.full(p.shape[0], 1 / p.shape[0])
    started = time.process_time()
    for _ in range(sweeps):
        weights *= np.exp(h - p @ np.log(transposed @ weights + 1e-300))
        weights /= weights.sum()
    return (time.process_time() - started) / sweeps


CHANNELS: dict[str, Callable[[], sparse.csr_array]] = {
    "scattered": lambda: scattered(100_000, 8, 25_000),
    "scattered-large": lambda: scattered(1_000_000, 8, 250_000),
    "deletion-14": lambda: one_deletion(14),
    "deletion-16": lambda: one_deletion(16),
    "deletion-18": lambda: one_deletion(18),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CHANNELS))
    print("| Channel | Size | Capacity | True gap | Seconds | SciPy sweeps |\n|---|---|--:|--:|--:|--:|")
    for name in parser.parse_args().names:
        p = CHANNELS[name]()
        started = time.process_time()
        found = pirp.capacity(p, threads=1)
        seconds = time.process_time() - started
        r = scores(p, found.weights)
        bounds = f"{found.lower:.6f} | {r.max() - found.weights @ r:.0e}"
        print(
            f"| {name} | {p.shape[0]}×{p.shape[1]} | {bounds} | {seconds:.2f} | {seconds / seconds_per_sweep(p):.0f} |"
        )


if __name__ == "__main__":
    main()
