"""Statistics whose information grows as n, and Jeffreys' prior for them in closed form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .axes import Axis
from .curves import Curve, random_curve
from .draw import Draw, Span
from .quadrature import Array
from .shapes import ShapeMaker

# The limits do not depend on n, but a model must have one.
SAMPLE_SIZE = 100


@dataclass(frozen=True)
class GrowingLaw:
    """`root_fisher` is the root of the information about the argument over n, and `distance` is its integral."""

    template: str
    span: Span
    root_fisher: Callable[[Array], Array]
    distance: Callable[[Array], Array]


BINOMIAL = GrowingLaw(
    '"binomial(n, ARG)"', (0.05, 0.9), lambda g: (g * (1 - g)) ** -0.5, lambda g: 2 * np.arcsin(np.sqrt(g))
)
POISSON = GrowingLaw('"poisson(n * (ARG))"', (0.5, 10), lambda g: g**-0.5, lambda g: 2 * np.sqrt(g))
NORMAL = GrowingLaw('"normal(ARG, 1 / sqrt(n))"', (0, 3), np.ones_like, lambda g: g)
GAMMA = GrowingLaw('"gamma(n, ARG)"', (0.5, 8), np.reciprocal, np.log)
GROWING_LAWS = (BINOMIAL, POISSON, NORMAL, GAMMA)


@dataclass(frozen=True)
class Response:
    """A statistic whose argument is a curve."""

    law: GrowingLaw
    curve: Curve

    @property
    def statistic(self) -> str:
        return self.law.template.replace("ARG", self.curve.text)

    def root_fisher(self, x: Array) -> Array:
        return np.asarray(np.abs(self.curve.slope(x)) * self.law.root_fisher(self.curve(x)))

    def distance(self, x: Array) -> Array:
        return self.law.distance(self.curve(x))

    def jeffreys(self, x: Array) -> Array:
        """The density, for a rising curve."""
        start, end = self.distance(self.curve.breaks)
        return np.asarray(self.root_fisher(x) / (end - start))

    def quantiles(self, shares: Array) -> Array:
        """Roughly, for a rising curve: enough to put points where the mass is."""
        distances = self.distance(self.curve.grid)
        return np.asarray(np.interp(distances[0] + shares * np.ptp(distances), distances, self.curve.grid))


def random_response(draw: Draw, axis: Axis, features: Sequence[ShapeMaker], *, most: int, rising: bool) -> Response:
    law = draw.choice(GROWING_LAWS)
    return Response(law, random_curve(draw, axis, law.span, features, most=most, rising=rising))
