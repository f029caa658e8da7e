"""Times the estimate, and compares it with channel-capacity-estimator's, if that is installed."""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import stats

import pirp

from .kinds import HEAVY, LIGHT, responses
from .processes import Independent, Responses

T = TypeVar("T")
PROGRAM = Path(__file__).parents[2] / "build/bin/pirp"
NEIGHBOURS = 10  # The peer's k, as in its own examples.


def timed(call: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[T, float]:
    """With CPU seconds, of all threads."""
    started = time.process_time()
    return call(*arguments, **keywords), time.process_time() - started


def doses(observations: int, outputs: int = 1) -> Responses:
    """A normal response to 16 inputs."""
    laws = [Independent(stats.norm(mean / np.sqrt(outputs)), outputs) for mean in np.linspace(0, 12, 16)]
    return Responses(laws, np.full(16, observations // 16))


def by_peer(arguments: dict[str, Any]) -> float:
    import tensorflow.compat.v1 as tensorflow
    from cce import WeightedKraskovEstimator

    columns = arguments["matrix"]
    pairs = list(
        zip(columns["x"].tolist(), np.column_stack([columns[name] for name in arguments["output"]]), strict=True)
    )
    bits, _ = WeightedKraskovEstimator(pairs).calculate_maximized_mi(k=NEIGHBOURS)
    tensorflow.reset_default_graph()  # Or each call would be slower than the last.
    return float(bits * np.log(2))


def time_sizes(rng: np.random.Generator) -> None:
    print("| Observations | Outputs | Python | Command, from a CSV | Truth | Estimate |\n|---|---|---|---|---|---|")
    for observations, outputs in [(10**4, 1), (10**6, 1), (10**4, 10), (10**6, 10)]:
        process = doses(observations, outputs)
        arguments = process.arguments(rng)
        result, seconds = timed(pirp.capacity, **arguments, threads=1, progress=False)
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            columns = arguments["matrix"]
            np.savetxt(file.name, np.column_stack(list(columns.values())), "%.6g", ",", header=",".join(columns))
            command = [str(PROGRAM), "capacity", file.name, "--input", "x", "--output", ",".join(arguments["output"])]
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([*command, "--threads", "1"], check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        whole = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        truth = doses(16).capacity(rng, 3_000_000)  # The outputs' sum is sufficient.
        low, high = result.estimate.interval
        print(
            f"| {observations} | {outputs} | {seconds:.2f} s | {whole:.2f} s | {truth:.4f} "
            f"| {result.estimate.capacity:.4f} ({low:.4f} to {high:.4f}) |",
            flush=True,
        )


def compare_with_peer(rng: np.random.Generator, trials: int) -> None:
    by_peer(doses(400).arguments(rng))  # Its import and first call are not counted.
    groups: dict[str, Callable[[], Responses]] = {
        "16 normal responses, 10⁴ observations": lambda: doses(10**4),
        "1 output": lambda: responses(rng, LIGHT[1][:5] + HEAVY[1], 1),
        "2 outputs": lambda: responses(rng, LIGHT[1][:5] + HEAVY[1], 2),
        "10 outputs": lambda: responses(rng, LIGHT[1][:5], 10),
    }
    print("\n| Data | pirp | Peer | Ratio | pirp's RMS error | Peer's |\n|---|---|---|---|---|---|")
    for name, make in groups.items():
        rows = []
        for _ in range(trials):
            process = make()
            arguments, truth = process.arguments(rng), process.capacity(rng)
            ours, our_seconds = timed(pirp.capacity, **arguments, threads=1, progress=False)
            theirs, their_seconds = timed(by_peer, arguments)
            rows.append((our_seconds, their_seconds, (ours.estimate.capacity - truth) ** 2, (theirs - truth) ** 2))
        ours, theirs, our_square, their_square = np.mean(rows, axis=0)
        print(
            f"| {name} | {ours:.3f} s | {theirs:.2f} s | {theirs / ours:.0f}× | {our_square**0.5:.3f} "
            f"| {their_square**0.5:.3f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.measured.speed", description=__doc__)
    parser.add_argument("--trials", type=int, default=30, help="data sets in each comparison with the peer")
    parser.add_argument("--only-peer", action="store_true")
    arguments = parser.parse_args()
    if not arguments.only_peer:
        time_sizes(np.random.default_rng(1))
    if find_spec("cce") is not None:
        compare_with_peer(np.random.default_rng(2), arguments.trials)


if __name__ == "__main__":
    main()
