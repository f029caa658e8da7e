"""How often the 95% interval holds the true capacity. The exit status is 1 if any kind is under 93%."""

import argparse
import sys

import numpy as np

from .kinds import KINDS
from .trial import run_trial

LEAST_COVERAGE = 0.93


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.measured", description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"some of: {', '.join(KINDS)}")
    parser.add_argument("--trials", type=int, default=200, help="of each kind")
    parser.add_argument("--seed", type=int, default=100_000, help="of the first trial; those under 1000 were tuned on")
    parser.add_argument("--tuned", action="store_true", help="use the shapes that the estimator was tuned on")
    parser.add_argument("--misses", action="store_true", help="print each trial that misses")
    arguments = parser.parse_args()
    print("| Kind | Covered | Too low, too high | Median width | Mean error | RMS error | p < 0.05 | Seconds |")
    print("|---" * 8 + "|")
    passed = True
    for kind in arguments.kinds or KINDS:
        seeds = range(arguments.seed, arguments.seed + arguments.trials)
        trials = [run_trial(kind, seed, not arguments.tuned) for seed in seeds]
        misses = {seed: trial for seed, trial in zip(seeds, trials, strict=True) if not trial.covers}
        errors = np.array([trial.error for trial in trials])
        coverage, low = 1 - len(misses) / len(trials), sum(trial.error < 0 for trial in misses.values())
        passed &= coverage >= LEAST_COVERAGE
        print(
            f"| {kind} | {coverage:.1%} | {low}, {len(misses) - low} | {np.median([one.width for one in trials]):.3f} "
            f"| {errors.mean():+.3f} | {np.sqrt(np.mean(errors**2)):.3f} "
            f"| {np.mean([one.estimate.p_value < 0.05 for one in trials]):.1%} "
            f"| {np.mean([one.seconds for one in trials]):.3f} |",
            flush=True,
        )
        for seed, trial in misses.items() if arguments.misses else ():
            print(f"  seed {seed}: {trial}")
    return 0 if passed else 1


sys.exit(main())
