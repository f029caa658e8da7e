"""Times what users wait for, and prints Markdown tables. Each figure is the best of at least three runs.

    scripts/test -DPIRP_BENCHMARKS=ON
    PYTHONPATH=build/python build/venv/bin/python bench/interfaces.py [commands] [overhead] [reading]

commands: every command through the command line, C++ and Python at three sizes, from its file to its JSON file.
overhead: what a Python call adds to the C++ call.
reading: tables of 100 MB, against pandas.read_csv.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

import pirp
from pirp import _native

PROGRAMS = Path(__file__).resolve().parents[1] / "build/bin"
MODEL = """maximize = "I(p; t | s)"
n = [{n}]
[constants]
A = {powers}
[parameters]
p = {{ range = [0.05, 0.9], prior = "beta(2, 3)" }}
[statistics]
t = "binomial(n, p^A)"
s = "binomial(3, p)"
"""


def best(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def shown(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def row(*cells: object, heading: bool = False) -> None:
    print("\n" * heading + "| " + " | ".join(map(str, cells)) + " |", flush=True)
    if heading:
        print("|---" * len(cells) + "|")


def channel(*shape: int) -> np.ndarray:
    return np.random.default_rng(7).dirichlet(np.full(shape[-1], 0.4), shape[:-1])


def banded(rows: int) -> scipy.sparse.csr_array:
    columns = (np.arange(rows)[:, None] * 3 + np.arange(8)).ravel()
    return scipy.sparse.csr_array((channel(rows, 8).ravel(), columns, np.arange(rows + 1) * 8))


def workloads() -> Iterator[tuple[str, str, str]]:
    """Writes each input, and yields its command, its description and its file."""
    for rows, columns in ((2, 2), (1000, 200), (10_000, 200)):
        np.savetxt("m.csv", channel(rows, columns), fmt="%.8g", delimiter=",")
        yield "capacity", f"CSV, {rows}×{columns}", "m.csv"
    for count in (10, 1000, 10_000):
        np.save("m.npy", channel(count, 24, 16))
        yield "capacity", f".npy, {count} of 24×16", "m.npy"
    for rows in (100, 10_000, 100_000):
        scipy.io.mmwrite("m.mtx", banded(rows))
        yield "capacity", f"Matrix Market, {rows} rows of 8", "m.mtx"
    for command in ("solve", "converge", "evaluate"):
        for n in (7, 300, 3000):
            Path("m.toml").write_text(MODEL.format(n=n, powers=2))
            yield command, f"n = {n}", "m.toml"
    for count in (1, 10, 100):
        Path("m.toml").write_text(MODEL.format(n=300, powers=np.linspace(2, 3, count).tolist()))
        yield "limit", f"a batch of {count}", "m.toml"


def in_cpp(command: str, file: str) -> list[float]:
    printed = subprocess.check_output([PROGRAMS / "interfaces_bench", command, file, "r.json"])
    return [float(word) for word in printed.split()]


def on_command_line(command: str, file: str) -> None:
    with open("r.json", "w") as result:
        subprocess.run([PROGRAMS / "pirp", command, file, "--json"], stdout=result, check=True)
    os.remove("r.json")


def in_python(command: str, file: str) -> None:
    Path("r.json").write_text(getattr(pirp, command)(file, progress=False).to_json())
    os.remove("r.json")


def commands() -> None:
    row("Command", "Input", "Command line", "C++", "Python", heading=True)
    for command, description, file in workloads():
        line, python = (best(partial(job, command, file)) for job in (on_command_line, in_python))
        row(f"`{command}`", description, shown(line), shown(in_cpp(command, file)[0]), shown(python))


def overhead() -> None:
    def call(matrix: np.ndarray) -> tuple[object, ...]:
        result = pirp.capacity(matrix, progress=False)
        return result.lower, result.upper, result.weights

    row("Array", "C++", "Python, with bounds and weights", heading=True)
    for shape in ((2, 2), (20_000, 500), (10_000, 24, 16)):
        matrix = channel(*shape)
        np.save("m.npy", matrix)
        row("×".join(map(str, shape)), shown(in_cpp("capacity", "m.npy")[1]), shown(best(partial(call, matrix))))


def reading() -> None:
    def read() -> None:
        _native.Channels().add_file(b"m.csv", False, None, None, None, False)

    row("100 MB of", "pirp", "`pandas.read_csv`", heading=True)
    for description, block, options in (
        ("1,000 columns at full precision", channel(400, 1000), {}),
        ("10 columns of 7 decimals", channel(10_000, 10), {"float_format": "%.7f"}),
        ("the same, with decimal commas", channel(10_000, 10), {"float_format": "%.7f", "sep": ";", "decimal": ","}),
        ("1,000 columns of counts", (channel(400, 1000) * 1e5).astype(int), {}),
    ):
        text = pd.DataFrame(block).to_csv(header=False, index=False, **options)
        Path("m.csv").write_text(text * round(1e8 / len(text)))
        options.pop("float_format", None)
        row(description, shown(best(read)), shown(best(partial(pd.read_csv, "m.csv", header=None, **options))))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (commands, overhead, reading)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or tables:
            tables[name]()
