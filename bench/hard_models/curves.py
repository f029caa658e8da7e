"""A law's argument as a function of one parameter. NumPy evaluates the very text that the model file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from types import CodeType
from typing import Any

import numpy as np
from scipy import special

from .axes import Axis
from .draw import Draw, Span, rounded
from .quadrature import Array, Rule, local_maxima, panel_rule
from .shapes import Shape, ShapeMaker, trend

FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sin", "tanh", "pi")} | {
    "atan": np.arctan,
    "min": np.minimum,
    "max": np.maximum,
    "if_else": np.where,
    "Phi": special.ndtr,
    "inv_logit": lambda u: (1 + np.tanh(u / 2)) / 2,  # expit takes no complex numbers.
}
# A complex step subtracts nothing, so it may be far below any width.
COMPLEX_STEP = 1e-60


@dataclass(frozen=True)
class Curve:
    axis: Axis
    offset: float
    terms: Sequence[tuple[float, Shape]]

    @property
    def text(self) -> str:
        terms = "".join(f" {'-' if size < 0 else '+'} {abs(size)} * {shape.text}" for size, shape in self.terms)
        return f"{self.offset}{terms}" if self.offset else terms.removeprefix(" +").strip()

    @cached_property
    def _code(self) -> CodeType:
        return compile(self.text.replace("^", "**"), "<curve>", "eval")

    def _evaluate(self, x: Any) -> Any:
        return eval(self._code, {**FUNCTIONS, self.axis.name: x})

    def __call__(self, x: Array) -> Array:
        return np.asarray(self._evaluate(x), dtype=float)

    def slope(self, x: Array) -> Array:
        return np.asarray(self._evaluate(x + COMPLEX_STEP * 1j).imag / COMPLEX_STEP)

    def _within_range(self, points: Any) -> Array:
        return np.unique(np.clip(np.append(points, [self.axis.low, self.axis.high]), self.axis.low, self.axis.high))

    @cached_property
    def breaks(self) -> Array:
        """The ends of the pieces on which the curve is continuous."""
        return self._within_range([place for _, shape in self.terms for place in shape.jumps])

    @cached_property
    def edges(self) -> Array:
        marks = [self.axis.marks(), self.breaks, *(shape.marks for _, shape in self.terms)]
        return self._within_range(np.concatenate(marks))

    @cached_property
    def grid(self) -> Array:
        """Points that bracket every extreme of the curve and of its slope."""
        return np.union1d(self.edges, panel_rule(self.edges).nodes)

    @cached_property
    def image(self) -> list[Span]:
        """The closure of the set of values, as disjoint intervals."""
        spans = []
        for start, end in pairwise(self.breaks):
            inside = np.unique(np.clip(self.grid, np.nextafter(start, end), np.nextafter(end, start)))
            least, most = local_maxima(lambda x: -self(x), inside)[1], local_maxima(self, inside)[1]
            spans.append((-float(least.max()), float(most.max())))
        return merged(spans)

    def law_under_prior(self, fineness: int = 1) -> Rule:
        """The law of the curve's value when the parameter follows its prior."""
        assert self.axis.prior
        nodes, weights = panel_rule(self.edges, fineness)
        weights = weights * np.exp(self.axis.prior.log_density(nodes))
        return Rule(self(nodes), weights / weights.sum())

    def fitted(self, span: Span) -> "Curve":
        """The curve moved and stretched to fill a span, to the four digits of its coefficients."""
        least, most = hull(self.image)
        stretch = (span[1] - span[0]) / (most - least)
        terms = [(rounded(size * stretch), shape) for size, shape in self.terms]
        return Curve(self.axis, rounded(round(span[0] + (self.offset - least) * stretch, 9)), terms)


def merged(spans: Sequence[Span]) -> list[Span]:
    found: list[Span] = []
    for low, high in sorted(spans):
        if found and low <= found[-1][1]:
            found[-1] = (found[-1][0], max(high, found[-1][1]))
        else:
            found.append((low, high))
    return found


def hull(image: Sequence[Span]) -> Span:
    return image[0][0], image[-1][1]


def image_of_sum(curves: Sequence[Curve]) -> list[Span]:
    """Each curve has a parameter of its own."""
    image = [(0.0, 0.0)]
    for curve in curves:
        image = merged([(a + c, b + d) for a, b in image for c, d in curve.image])
    return image


def lone_feature(draw: Draw, axis: Axis, makers: Sequence[ShapeMaker]) -> Curve:
    return Curve(axis, 0, [(1, draw.choice(makers)(draw, axis))])


def random_curve(
    draw: Draw, axis: Axis, span: Span, makers: Sequence[ShapeMaker], *, most: int = 3, rising: bool = False
) -> Curve:
    """Up to `most` features on a trend. With `rising`, no term is subtracted."""
    terms = [(draw.uniform(0.1, 0.8), trend(draw, axis))]
    for _ in range(draw.whole(1, most)):
        sign = 1 if rising or draw.chance(0.65) else -1
        terms.append((sign * draw.uniform(0.2, 1), draw.choice(makers)(draw, axis)))
    return Curve(axis, 0, terms).fitted(span)
