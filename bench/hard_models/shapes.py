"""Trends and features of one parameter, each about 1 high, as formulas with the panel edges that resolve them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .axes import Axis
from .draw import Draw, rounded
from .quadrature import Array

# Panel edges in widths from a feature: close at its core, and doubling along tails that fall as a power.
_OUTWARDS = np.concatenate([np.arange(0, 8, 0.5), np.arange(8, 40, 4), 40 * 2.0 ** np.arange(50)])
OFFSETS = np.concatenate([-_OUTWARDS, _OUTWARDS])
# An envelope exp(-u) is lost in rounding beyond the first, and exp(-u^2 / 2) beyond the second.
EXPONENTIAL_REACH, GAUSSIAN_REACH = 36, 9


@dataclass(frozen=True)
class Shape:
    text: str
    marks: Array = field(default_factory=lambda: np.empty(0))
    jumps: tuple[float, ...] = ()


ShapeMaker = Callable[[Draw, Axis], Shape]


def shifted(name: str, place: float) -> str:
    return f"({name} {'-' if place > 0 else '+'} {abs(place)})" if place else name


def located(template: str) -> ShapeMaker:
    """A feature that is a function of u, the distance from its place in widths."""

    def make(draw: Draw, axis: Axis) -> Shape:
        place = axis.place(draw)
        width = axis.width(draw, place)
        return Shape(template.format(u=f"({shifted(axis.name, place)} / {width})"), place + width * OFFSETS)

    return make


logistic_step = located("inv_logit{u}")
probit_step = located("Phi{u}")
tanh_step = located("(1 + tanh{u}) / 2")
arctangent_step = located("(0.5 + atan{u} / pi)")
ramp = located("min(1, max(0, {u}))")
gaussian_bump = located("exp(-0.5 * {u}^2)")
lorentzian_bump = located("1 / (1 + {u}^2)")


def hill_step(draw: Draw, axis: Axis) -> Shape:
    if not axis.decades:
        return logistic_step(draw, axis)
    place, power = axis.place(draw), draw.whole(1, 3 if draw.easy else 8)
    marks = place * np.exp(np.arange(-EXPONENTIAL_REACH, EXPONENTIAL_REACH + 1) / power)
    return Shape(f"{axis.name}^{power} / ({place}^{power} + {axis.name}^{power})", marks)


def jump(draw: Draw, axis: Axis) -> Shape:
    place = axis.place(draw)
    return Shape(f"if_else({axis.name} > {place}, 1, 0)", jumps=(place,))


def window(draw: Draw, axis: Axis) -> Shape:
    start = axis.place(draw)
    end = rounded(start + axis.width(draw, start), 10)
    return Shape(f"({axis.name} > {start}) * ({axis.name} < {end})", jumps=(start, end))


def oscillation(draw: Draw, axis: Axis) -> Shape:
    """A ring-down from the start of the range, or a wave packet inside it."""
    place = axis.place(draw)
    radian = axis.width(draw, place)
    radians = draw.scale(hard=(2, 30), easy=(2, 4))
    decay = rounded(radian * radians)
    if draw.chance(0.5):
        x = shifted(axis.name, axis.low)
        marks = axis.low + radian * np.arange(EXPONENTIAL_REACH * radians)
        return Shape(f"exp(-{x} / {decay}) * sin({x} / {radian})", marks)
    x = shifted(axis.name, place)
    marks = place + radian * np.arange(-GAUSSIAN_REACH * radians, GAUSSIAN_REACH * radians)
    return Shape(f"exp(-0.5 * ({x} / {decay})^2) * sin({x} / {radian})", marks)


def trend(draw: Draw, axis: Axis) -> Shape:
    """A slow rise, with a slope that is positive and finite everywhere."""
    x, length = shifted(axis.name, axis.low), rounded(axis.high - axis.low)
    forms = [f"{x} / {length}", f"{x} / ({length / 2} + {x})", f"(1 - exp(-2 * {x} / {length}))"]
    if axis.decades and axis.low > 0:
        forms += [f"log({axis.name} / {axis.low}) / {rounded(np.log(axis.high / axis.low))}"] * 2
    return Shape(draw.choice(forms))


SMOOTH_STEPS = (logistic_step, probit_step, tanh_step, arctangent_step, hill_step)
BUMPS = (gaussian_bump, lorentzian_bump)
THRESHOLDS = (jump, window, ramp)
SMOOTH_FEATURES = (*SMOOTH_STEPS, *BUMPS, *BUMPS, oscillation)
FEATURES = (*SMOOTH_FEATURES, *THRESHOLDS, oscillation)
