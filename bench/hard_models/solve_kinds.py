"""Capacities with features in the parameters of interest.

A law that depends on the parameters only through one argument has its capacity over that argument's image.
"""

from collections.abc import Sequence

import numpy as np

from .axes import any_axis
from .case import Case, capacity_case, model_file, names
from .curves import Curve, hull, image_of_sum, lone_feature, random_curve
from .draw import Draw, rounded
from .information import capacity_bounds
from .laws import NAMED_LAWS, Law, LawMaker
from .shapes import BUMPS, FEATURES, SMOOTH_STEPS, ShapeMaker, trend


def additive_curves(draw: Draw, law: Law, ranges: int, features: Sequence[ShapeMaker]) -> list[Curve]:
    """One curve for each parameter. Their sum fills the law's span."""
    span, most = (law.span[0] / ranges, law.span[1] / ranges), 3 if ranges == 1 else 1
    return [random_curve(draw, any_axis(draw, name), span, features, most=most) for name in "xvw"[:ranges]]


def additive_model(law: Law, curves: Sequence[Curve]) -> str:
    axes, argument = [curve.axis for curve in curves], " + ".join(curve.text for curve in curves)
    return model_file(f"I({names(axes)}; y)", axes, {"y": law.statistic(argument.replace("+ -", "- "))})


def additive(
    draw: Draw, ranges: int = 1, features: Sequence[ShapeMaker] = FEATURES, laws: Sequence[LawMaker] = NAMED_LAWS
) -> Case:
    law = draw.choice(laws)(draw)
    curves = additive_curves(draw, law, ranges, features)
    return capacity_case(additive_model(law, curves), lambda: capacity_bounds(law.rows, image_of_sum(curves)))


def spot(draw: Draw) -> Case:
    """A trend in one parameter, and a peak that needs two or three to be right at once."""
    law = draw.choice(NAMED_LAWS)(draw)
    axes = [any_axis(draw, name) for name in "xvw"[: draw.whole(2, 3)]]
    gates = [lone_feature(draw, axis, BUMPS * 3 + SMOOTH_STEPS) for axis in axes[1:]]
    slope, bump = trend(draw, axes[0]), draw.choice(BUMPS)(draw, axes[0])
    base, room = rounded(law.span[0]), law.span[1] - law.span[0]
    rise, height = rounded(room * draw.uniform(0.1, 0.4)), rounded(room * 0.6)
    factors = " * ".join(f"({shape.text})" for shape in (bump, *(gate.terms[0][1] for gate in gates)))
    statistic = law.statistic(f"{base} + {rise} * {slope.text} + {height} * {factors}")

    # The argument is continuous and rises with the gates' product, so its extremes are where that product's are.
    shut, opened = (
        Curve(axes[0], base, [(rise, slope), (height * float(product), bump)])
        for product in np.prod([hull(gate.image) for gate in gates], axis=0)
    )
    image = [(hull(shut.image)[0], hull(opened.image)[1])]
    model = model_file(f"I({names(axes)}; y)", axes, {"y": statistic})
    return capacity_case(model, lambda: capacity_bounds(law.rows, image))
