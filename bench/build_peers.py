#!/usr/bin/env python3
"""Times scipy.stats on the channels of build_bench, and prints both. Usage: build_peers.py build/bin/build_bench"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats


def binomial(rows: int, outputs: int) -> Any:
    return stats.binom.pmf(np.arange(outputs), outputs - 1, np.linspace(0, 1, rows)[:, None])


def normal(rows: int, outputs: int) -> Any:
    return stats.norm.pdf(np.linspace(-9, 29, outputs), np.linspace(0, 20, rows)[:, None])


def side_info(rows: int, outputs: int) -> Any:
    return binomial(rows, 6)[:, :, None] * binomial(rows, outputs // 6)[:, None, :]


def simplex(total: int) -> Any:
    return np.array([(a, b, total - a - b) for a in range(total + 1) for b in range(total + 1 - a)])


def trinomial(_rows: int, _outputs: int) -> Any:
    return stats.multinomial.pmf(simplex(30), 30, simplex(100)[:, None, :] / 100)


PEERS: dict[str, Callable[[int, int], Any]] = {
    "binomial-100": binomial,
    "binomial-1000": binomial,
    "binomial-10000": binomial,
    "normal": normal,
    "side-info": side_info,
    "trinomial": trinomial,
}


def main() -> None:
    command = [sys.argv[1], "--benchmark_filter=/cpu/", "--benchmark_format=json"]
    print("| Channel | Size | pirp, ms | scipy.stats, ms | Ratio |\n|---|---|--:|--:|--:|")
    for run in json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["benchmarks"]:
        name, rows, outputs = run["name"].split("/")[2], int(run["rows"]), int(run["outputs"])
        repeats = 1 if rows * outputs > 1e7 else 5
        peer = 1e3 * min(timeit.repeat(partial(PEERS[name], rows, outputs), number=1, repeat=repeats))
        print(
            f"| `{name}` | {rows} x {outputs} | {run['real_time']:.2f} | {peer:.1f} | {peer / run['real_time']:.1f} |"
        )


if __name__ == "__main__":
    main()
