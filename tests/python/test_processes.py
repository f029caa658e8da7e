"""pirp among forks, threads and an interpreter that exits. Each program runs in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pirp

# Large enough for two threads. The capacity of this erasure channel is half the log of its inputs.
PRELUDE = """
import math, multiprocessing, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pirp
erasure = np.hstack([np.eye(600), np.ones((600, 1))]) / 2
def is_solved(_=None):
    return abs(pirp.capacity(erasure, threads=2).lower - math.log(600) / 2) < 1e-6
"""


def run(program):
    environment = os.environ | {"PYTHONPATH": str(Path(pirp.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + program], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_fork_after_a_threaded_solve_can_solve():
    run("""
assert is_solved()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(pool.map_async(is_solved, range(2)).get(60))
assert is_solved()
""")


def test_several_threads_solve_at_once():
    run("assert all(ThreadPoolExecutor(4).map(is_solved, range(8)))")


@pytest.mark.parametrize(
    "work",
    [
        "pirp.capacity(slow, method='ba', tol=1e-15, progress=lambda _: started.set())",
        "pirp.capacity(erasure, threads=2); started.set()",
    ],
)
def test_the_interpreter_exits_while_a_daemon_thread_solves(work):
    run(f"""
slow = np.exp(-np.subtract.outer(np.linspace(0, 5, 700), np.linspace(-5, 10, 400)) ** 2)
slow /= slow.sum(axis=1, keepdims=True)
started = threading.Event()
def work():
    while True:
        {work}
threading.Thread(target=work, daemon=True).start()
assert started.wait(60)
""")
