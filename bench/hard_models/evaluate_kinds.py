"""The information of a given prior, which needs only the law of the argument under it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from .axes import with_prior
from .case import CONVERGED, RIGHT, TOLERANCE, Case, Verdict, excludes, gave_up, stated_error, wrong
from .curves import Curve, image_of_sum
from .draw import Draw
from .information import Bounds, capacity_bounds, information_bounds
from .laws import LOG_DENSITIES, NAMED_LAWS
from .program import Answer
from .quadrature import Rule, condensed, law_of_sum
from .shapes import FEATURES
from .solve_kinds import additive_curves, additive_model

# Atoms for the law of the argument. A row's entropy is singular just outside the span, and needs this many for 1e-9.
ARGUMENT_ATOMS = 40


def law_of_argument(curves: Sequence[Curve], fineness: int) -> Rule:
    size = ARGUMENT_ATOMS * fineness
    laws = [condensed(curve.law_under_prior(fineness), size) for curve in curves]
    return reduce(lambda first, second: condensed(law_of_sum(first, second), size), laws)


def given_prior(draw: Draw, ranges: int = 1) -> Case:
    law = draw.choice(NAMED_LAWS * 2 + LOG_DENSITIES)(draw)
    curves = additive_curves(draw, law, ranges, FEATURES)
    curves = [replace(curve, axis=with_prior(draw, curve.axis)) for curve in curves]

    def check(answer: Answer) -> Verdict:
        result = answer.output["results"][0]
        # A run that stopped short prints estimates, not bounds.
        if answer.status != CONVERGED or "information" not in result:
            return gave_up("no information")
        error = stated_error(result)
        if error > TOLERANCE:
            return wrong(f"converged with an error of {error:.2g}")
        truths = {"information": information_bounds(law.rows, partial(law_of_argument, curves))}
        if "capacity" in result:
            truths["capacity"] = capacity_bounds(law.rows, image_of_sum(curves))
        for field, true in truths.items():
            if excludes(Bounds(result[field], result[field]), true, TOLERANCE + error):
                return wrong(f"{field} {result[field]:.9g} ± {error:.1g} for [{true.low:.9g}, {true.high:.9g}]")
        return RIGHT

    return Case(additive_model(law, curves), ["evaluate"], check)
