"""The PyMC export of Jeffreys' prior: its log density between the knots and up to the ends, and its mass."""

import re

import numpy as np

from .axes import any_axis, decade_axis
from .case import CONVERGED, RIGHT, Case, Verdict, gave_up, wrong
from .curves import Curve
from .draw import Draw
from .jeffreys import BINOMIAL, GAMMA, POISSON, Response, random_response
from .limit_kinds import independent_model
from .program import Answer
from .pymc_stand_in import exported_log_density
from .quadrature import Rule, panel_rule
from .shapes import SMOOTH_STEPS, Shape

EXPORT_FILE = "prior.py"
STATED_ERROR = re.compile(r"log density is within (?:about )?(\d[\d.]*(?:e[-+]?\d+)?)")
# The header rounds its error to one digit, and says "about".
HEADER_SLACK = 2
# The truth's own error: a slope of a saturated curve loses digits, and the mass omits slivers at the ends.
TRUTH_ERROR = 1e-6
# In a sliver at an end with under this much mass the spline only extrapolates, and is held to a looser error.
SLIVER_MASS, SLIVER_ERROR = 1e-12, 1e-3
# Panels shrink by fours towards each end, to 1e-30 of the range, where a density like x^-1/2 has no mass left.
END_LADDER = 4.0 ** -np.arange(1, 51)


def rule_to_the_ends(curve: Curve) -> Rule:
    low, high = curve.axis.low, curve.axis.high
    nodes, weights = panel_rule(
        np.union1d(curve.edges, [low + (high - low) * END_LADDER, high - (high - low) * END_LADDER])
    )
    inside = (low < nodes) & (nodes < high)
    return Rule(nodes[inside], weights[inside])


def export_case(response: Response) -> Case:
    def check(answer: Answer) -> Verdict:
        path = answer.folder / EXPORT_FILE
        source = path.read_text() if path.exists() else ""
        stated = STATED_ERROR.search(source)
        if answer.status != CONVERGED or not stated:
            return gave_up("the export states no error for a density")
        allowed = HEADER_SLACK * float(stated[1]) + TRUTH_ERROR
        x, weights = rule_to_the_ends(response.curve)
        log_density = exported_log_density(source)(x)
        true = response.jeffreys(x)
        errors = np.abs(log_density - np.log(true))
        in_sliver = np.minimum(np.cumsum(weights * true), np.cumsum((weights * true)[::-1])[::-1]) < SLIVER_MASS
        excess = errors - np.where(in_sliver, max(allowed, SLIVER_ERROR), allowed)
        with np.errstate(over="ignore"):
            mass = weights @ np.exp(log_density)
        if not (excess.max() <= 0 and abs(mass - 1) <= allowed):
            worst = excess.argmax()
            return wrong(f"off by {errors[worst]:.2g} at {x[worst]:.9g}, mass {mass:.7g}, stated {stated[1]}")
        return RIGHT

    return Case(independent_model([response]), ["limit", "--out", EXPORT_FILE], check)


def steps(draw: Draw) -> Case:
    return export_case(random_response(draw, any_axis(draw, "x"), SMOOTH_STEPS, most=2, rising=True))


def power_laws(draw: Draw) -> Case:
    """A rate over decades, or a binding curve, whose density is infinite where the range starts at 0."""
    law = draw.choice([BINOMIAL, BINOMIAL, POISSON, GAMMA])
    axis = decade_axis(draw, "x", from_zero=law is not GAMMA and draw.chance(0.6))
    # Beyond 1e9 times its constant, rounding leaves a binding curve's slope under seven digits.
    constant = max(axis.place(draw), axis.high * 1e-9)
    shape = Shape(f"x / ({constant} + x)" if law is BINOMIAL else "x")
    return export_case(Response(law, Curve(axis, 0, [(1, shape)])))
