#!/usr/bin/env python3
"""Times `pirp.limit` on the manual's published reference priors, and on some that do not factorise."""

import timeit
from functools import partial
from pathlib import Path
from runpy import run_path
from typing import Any

import pirp

PUBLISHED = run_path(str(Path(__file__).parents[1] / "tests/support/published_priors.py"))
ordered, points_of, LINE, POSITIVE = (PUBLISHED[name] for name in ("ordered", "points_of", "LINE", "POSITIVE"))

ODDS = {"x": "binomial(n, inv_logit(lam + psi))", "y": "binomial(n, inv_logit(lam))"}
WITH_MEANS = {
    "Odds ratio, finite ranges": ordered(ODDS, psi=(-4, 4), lam=(-3, 3)),
    "Odds ratio, the plane": ordered(ODDS, psi=LINE, lam=LINE),
    "Poisson signal over a background": ordered({"x": "poisson(s + b)", "y": "poisson(b)"}, s=POSITIVE, b=POSITIVE),
    "Negative binomial's mean": ordered("neg_binomial_2(mu, phi)", mu=POSITIVE, phi=POSITIVE),
}


def seconds(model: dict[str, Any]) -> tuple[float, float]:
    """At four points, and on the default grids."""
    named, grid = (
        min(timeit.repeat(partial(pirp.limit, model, at=at), number=1, repeat=3)) for at in (points_of(model), None)
    )
    return named, grid


def main() -> None:
    groups = {
        f"The slowest of those that {'do' if factorises else 'do not'} factorise": [
            case.model for case in PUBLISHED["CATALOGUE"] if case.factorises == factorises
        ]
        for factorises in (True, False)
    } | {name: [model] for name, model in WITH_MEANS.items()}
    print("| Model | At four points | On the default grids |\n|---|--:|--:|")
    for name, models in groups.items():
        named, grid = (max(times) for times in zip(*map(seconds, models), strict=True))
        print(f"| {name} | {named:.2f} s | {grid:.2f} s |")


if __name__ == "__main__":
    main()
