"""A parameter's range, where features may lie in it, and its prior."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .draw import Draw, rounded
from .quadrature import Array

# A feature's width over its range, or over its place where the range spans decades.
LINEAR_WIDTHS, DECADE_WIDTHS, EASY_WIDTHS = (1e-5, 1e-1), (1e-3, 0.5), (0.08, 0.25)
# Places keep more digits than the narrowest width needs, so that they do not fall on round numbers.
PLACE_DIGITS = 6
# A normal law has 1e-19 of its mass beyond this many standard deviations.
NORMAL_REACH = 9


@dataclass(frozen=True)
class Prior:
    text: str
    log_density: Callable[[Array], Array]
    marks: Array


@dataclass(frozen=True)
class Axis:
    """Features lie between `near` and `far`: evenly in the logarithm with `decades`, and evenly otherwise."""

    name: str
    low: float
    high: float
    near: float
    far: float
    decades: bool = False
    prior: Prior | None = None
    unbounded: bool = False

    def declaration(self) -> str:
        ends = "-inf, inf" if self.unbounded else f"{self.low}, {self.high}"
        prior = f', prior = "{self.prior.text}"' if self.prior else ""
        return f"{{ range = [{ends}]{prior} }}"

    def marks(self) -> Array:
        """Panel edges that resolve the trends and the prior."""
        marks = [np.linspace(self.low, self.high, 17)]
        if self.decades:
            # Powers of x are singular at 0, so panels double from well below the first feature.
            marks.append(2.0 ** np.arange(np.log2(self.near) - 20, np.log2(self.high)))
        if self.prior:
            marks.append(self.prior.marks)
        return np.concatenate(marks)

    def place(self, draw: Draw) -> float:
        share = draw.random.uniform(0.03, 0.97)
        if self.decades:
            return rounded(self.near * (self.far / self.near) ** share, PLACE_DIGITS)
        return rounded(self.near + (self.far - self.near) * share, PLACE_DIGITS)

    def width(self, draw: Draw, place: float) -> float:
        if self.decades:
            return rounded(place * draw.scale(hard=DECADE_WIDTHS, easy=(0.3, 0.5)))
        return rounded((self.far - self.near) * draw.scale(hard=LINEAR_WIDTHS, easy=EASY_WIDTHS))


def linear_axis(draw: Draw, name: str) -> Axis:
    high = draw.choice([1.0, 1.0, 10.0, 100.0, 1000.0])
    low = draw.choice([0.0, 0.0, -high])
    return Axis(name, low, high, low, high)


def decade_axis(draw: Draw, name: str, from_zero: bool = False) -> Axis:
    first = draw.whole(-9, 0)
    near, far = (float(f"1e{power}") for power in (first, first + (1 if draw.easy else draw.whole(3, 12))))
    return Axis(name, 0.0 if from_zero else near, far, near, far, decades=True)


def any_axis(draw: Draw, name: str) -> Axis:
    return linear_axis(draw, name) if draw.chance(0.5) else decade_axis(draw, name, from_zero=draw.chance(0.3))


def normal_prior(mean: float, sd: float) -> Prior:
    marks = mean + sd * np.arange(-NORMAL_REACH, NORMAL_REACH + 1.0)
    return Prior(f"normal({mean}, {sd})", lambda x: -0.5 * ((x - mean) / sd) ** 2, marks)


def lognormal_prior(mean: float, sd: float) -> Prior:
    of_log = normal_prior(mean, sd)
    return Prior(f"log{of_log.text}", lambda x: of_log.log_density(np.log(x)) - np.log(x), np.exp(of_log.marks))


def with_prior(draw: Draw, axis: Axis) -> Axis:
    """The axis under a prior that is truncated to its range, and has mass where the features lie."""
    if draw.chance(0.4):
        prior = Prior(f"uniform({axis.low}, {axis.high})", np.zeros_like, np.empty(0))
    elif axis.decades and axis.low > 0:
        spread = np.log(axis.far / axis.near) * draw.uniform(0.15, 0.5)
        prior = lognormal_prior(rounded(np.log(axis.place(draw))), rounded(spread))
    elif axis.low == 0 and draw.chance(0.5):
        rate = rounded(draw.uniform(1, 6) / axis.high)
        prior = Prior(f"exponential({rate})", lambda x: -rate * x, np.empty(0))
    else:
        prior = normal_prior(axis.place(draw), rounded((axis.high - axis.low) * draw.uniform(0.15, 0.5)))
    return replace(axis, prior=prior)


def normal_axis(name: str, sd: float) -> Axis:
    """The whole line under a centred normal prior."""
    reach = NORMAL_REACH * sd
    return Axis(name, -reach, reach, -2 * sd, 2 * sd, prior=normal_prior(0, sd), unbounded=True)
