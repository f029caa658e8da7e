#!/usr/bin/env python3
"""Times the search on sampled columns beside the same method in NumPy, which also scores both priors."""

import argparse
import time
from typing import Any

import numpy as np
import sampled_sketch as sketch

import pirp


def decays(rates: int, sigma: float) -> tuple[dict[str, Any], sketch.Model]:
    model = {
        "maximize": "I(r; y)",
        "data": {"t": np.linspace(1, 5, 26)},
        "parameters": {"r": {"range": [0, 1], "size": rates}},
        "statistics": {"y": f"normal([mean(r^u) for u in t], {sigma})"},
    }
    return model, sketch.Decays(rates, sigma)


def logistic(coefficients: int) -> tuple[dict[str, Any], sketch.Model]:
    plain = sketch.Logistic(coefficients)
    model = {
        "maximize": "I(beta; y)",
        "data": {"X": plain.x},
        "parameters": {"beta": {"range": [-2, 2], "size": coefficients}},
        "statistics": {"y": "bernoulli(inv_logit(X @ beta))"},
    }
    return model, plain


WORKLOADS = {
    "decays-5": decays(5, 0.1),
    "decays-26": decays(26, 0.1),
    "decays-7-noisy": decays(7, 0.2),
    "decays-11-precise": decays(11, 0.05),
    "logistic-4": logistic(4),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    print("| Model | pirp | Its information | NumPy | Its information | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for name in parser.parse_args().workloads:
        model, plain = WORKLOADS[name]
        started = time.process_time()
        prior = pirp.solve(model, threads=1)[0].prior
        between = time.process_time()
        peer = sketch.solve(plain)
        seconds = between - started, time.process_time() - between
        own = np.array(list(prior.atoms.values())).T, prior.weights
        scores = [sketch.information(plain, atoms, weights, np.random.default_rng(1)) for atoms, weights in (own, peer)]
        cells = [
            f"{taken:.2g} s | {mean:.4f} ± {error:.4f}" for taken, (mean, error) in zip(seconds, scores, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} | {seconds[1] / seconds[0]:.0f}× |", flush=True)


if __name__ == "__main__":
    main()
