"""Runs pirp on seeded hard models, and judges each answer against a truth computed without it.

Usage, after scripts/test: build/venv/bin/python -m bench.hard_models [--count 2000] [--seed 0]
"""

import argparse
import itertools
import os
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .case import Outcome
from .kinds import KINDS, kind_of
from .program import Program
from .trial import Trial, run_trial

# Giving up is honest, but a solver that does so more often than this allows is of little use.
LEAST_SHARE_RIGHT = 0.95


def parse_arguments() -> argparse.Namespace:
    built = os.environ.get("PIRP", Path(__file__).parents[2] / "build/bin/pirp")
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Kinds: {', '.join(KINDS)}.")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the first seed; --seed K --count 1 repeats case K")
    parser.add_argument("--only", nargs="+", default=[""], metavar="KIND", help="the kinds whose names start so")
    parser.add_argument("--pirp", type=Path, default=Path(built), metavar="PATH")
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time, each on one thread")
    parser.add_argument("--time-limit", type=float, default=10, metavar="S", help="for each case")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save the files of the cases that were not right")
    parser.add_argument("--easy", action="store_true", help="wide features only, to test the truths themselves")
    arguments = parser.parse_args()
    for start in arguments.only:
        if not any(kind.startswith(start) for kind in KINDS):
            parser.error(f"no kind starts with {start}")
    if min(arguments.count, arguments.jobs) < 1 or arguments.seed < 0 or not arguments.time_limit > 0:
        parser.error("--count, --jobs and --time-limit must be positive, and --seed not negative")
    if not arguments.pirp.is_file():
        parser.error(f"there is no program at {arguments.pirp}")
    return arguments


def table_row(label: str, trials: Sequence[Trial]) -> str:
    counts = Counter(trial.verdict.outcome for trial in trials)
    slowest = max(trials, key=lambda trial: trial.seconds)
    cells = " | ".join(str(counts[outcome]) for outcome in Outcome)
    return f"| {label} | {cells} | {slowest.seconds:.2f} s (seed {slowest.seed}) |"


def print_table(trials: Sequence[Trial]) -> None:
    print("| Kind | Right | Wrong | Gave up | Slowest |\n|---|---|---|---|---|")
    for kind in KINDS:
        if of_kind := [trial for trial in trials if kind_of(trial.seed) == kind]:
            print(table_row(kind, of_kind))
    print(table_row("all", trials))


def main() -> None:
    arguments = parse_arguments()
    wanted = (seed for seed in itertools.count(arguments.seed) if kind_of(seed).startswith(tuple(arguments.only)))
    program = Program(arguments.pirp.resolve(), arguments.time_limit)
    run = partial(run_trial, program, easy=arguments.easy, keep=arguments.keep)
    trials = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for trial in pool.map(run, itertools.islice(wanted, arguments.count)):
            trials.append(trial)
            if trial.verdict.outcome is not Outcome.RIGHT:
                print(trial, file=sys.stderr)
    print_table(trials)
    wrong_seeds = [trial.seed for trial in trials if trial.verdict.outcome is Outcome.WRONG]
    if wrong_seeds:
        print("\nWrong seeds:", *wrong_seeds)
    right = sum(trial.verdict.outcome is Outcome.RIGHT for trial in trials)
    sys.exit(bool(wrong_seeds) or right < LEAST_SHARE_RIGHT * len(trials))


if __name__ == "__main__":
    main()
