import functools
import itertools

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

DATA = {}


def atoms(k=-1):
    """Discrete prior k, from 0: its atoms by parameter, and their weights."""
    chosen = DATA["discrete"][k]
    return {name: np.array(places) for name, places in chosen["atoms"].items()}, np.array(chosen["weights"])


def logp(value, k=0):
    """Continuous prior k, from 0, as a log density. Several parameters lie along the last axis."""
    table = _table(k)
    value = pt.as_tensor(value, dtype="float64")
    point = [value] if len(table["axes"]) == 1 else [value[..., d] for d in range(len(table["axes"]))]
    inside, stencils = np.array(True), []
    for x, axis in zip(point, table["axes"], strict=True):
        low, high = _ends(axis, point)
        inside = inside & (x >= low) & (x <= high)
        z = pt.log(pt.maximum(x - low, 1e-300)) - pt.log(pt.maximum(high - x, 1e-300))
        stencils.append(_stencil(z, axis["knots"]))
    values = pt.as_tensor(np.reshape(table["values"], [len(axis["knots"]) for axis in table["axes"]]))
    total = 0
    for corner in itertools.product(*stencils):
        places, weights = zip(*corner, strict=True)
        total += functools.reduce(pt.mul, weights) * values[places]
    return pt.switch(inside, total, -np.inf)


def prior(name, k=0, **kwargs):
    """Continuous prior k as a random variable of the current model: a scalar, or a vector of parameters."""
    box = _Box(_table(k)["axes"])
    scalar = len(box.axes) == 1
    centre = box.backward(pt.zeros(() if scalar else (len(box.axes),))).eval()
    return pm.CustomDist(
        name,
        centre,
        logp=lambda value, _: logp(value, k),
        random=lambda _, rng=None, size=None: _draw(k, rng, size),
        support_point=lambda variable, size, centre: pt.zeros_like(variable) + centre,
        signature="()->()" if scalar else "(d)->(d)",
        default_transform=box,
        **kwargs,
    )


def _table(k):
    if not DATA["continuous"]:
        raise ValueError(DATA["why_no_density"])
    return DATA["continuous"][k]


def _ends(axis, earlier):
    """A parameter's ends are the tightest of some linear functions of the earlier ones."""

    def line(terms):
        return sum((slope * x for slope, x in zip(terms[1:], earlier, strict=False)), np.float64(terms[0]))

    return (
        functools.reduce(pt.maximum, map(line, axis["lower"])),
        functools.reduce(pt.minimum, map(line, axis["upper"])),
    )


def _stencil(z, knots):
    """The four knots around z, with their weights in a cubic Hermite spline."""
    i = pt.clip(pt.sum(z[..., None] >= np.array(knots), axis=-1) - 1, 1, len(knots) - 3)
    knots = pt.as_tensor(np.array(knots))
    a, h, b = (knots[i + j] - knots[i + j - 1] for j in range(3))
    t = (z - knots[i]) / h
    p, q = t * (1 - t) ** 2 / (a + h), t**2 * (t - 1) / (h + b)
    before, within, after = p * h * h / a, t**2 * (3 - 2 * t) + p * a + q * b, q * h * h / b
    return [(i - 1, -before), (i, 1 + before - within), (i + 1, within - after), (i + 2, after)]


class _Box(Transform):
    """Puts each parameter between its ends, by the logistic function."""

    name = "box"

    def __init__(self, axes):
        self.axes = axes
        self.ndim_supp = int(len(axes) > 1)

    def _split(self, value):
        return [value[..., d] for d in range(len(self.axes))] if self.ndim_supp else [value]

    def _join(self, parts):
        return pt.stack(parts, axis=-1) if self.ndim_supp else parts[0]

    def _unfold(self, value):
        point, log_slope = [], 0
        for z, axis in zip(self._split(value), self.axes, strict=True):
            low, high = _ends(axis, point)
            point.append(low + (high - low) * pt.sigmoid(z))
            log_slope += pt.log(high - low) - pt.softplus(z) - pt.softplus(-z)
        return self._join(point), log_slope

    def forward(self, value, *_):
        point = self._split(value)
        ends = [_ends(axis, point) for axis in self.axes]
        return self._join([pt.log((x - low) / (high - x)) for x, (low, high) in zip(point, ends, strict=True)])

    def backward(self, value, *_):
        return self._unfold(value)[0]

    def log_jac_det(self, value, *_):
        return self._unfold(value)[1]


def _edges(knots, count):
    """They crowd as the knots do, and end far along the straight tails, short of the two outermost knots."""
    inner, tail = np.array(knots[2:-2]), np.array([3.0, 7.0, 14.0])
    places = np.concatenate([inner[0] - tail[::-1], inner, inner[-1] + tail])
    return np.interp(np.linspace(0, len(places) - 1, count + 1), np.arange(len(places)), places)


@functools.cache
def _cells(k):
    """Small cells on the logit scale, their probabilities, and the map back to the parameters."""
    box = _Box(_table(k)["axes"])
    count = round(min(2e4, 1e6 ** (1 / len(box.axes))))
    edges = np.array([_edges(axis["knots"], count) for axis in box.axes])
    cells = np.indices([count] * len(box.axes)).reshape(len(box.axes), -1).T
    along = np.arange(len(box.axes))
    starts, widths = edges[along, cells], np.diff(edges)[along, cells]
    z = pt.dmatrix()
    point, log_slope = box._unfold(z if box.ndim_supp else z[:, 0])
    density = pytensor.function([z], pt.exp(logp(point, k) + log_slope))
    masses = np.concatenate([density(part) for part in np.array_split(starts + widths / 2, 100)])
    masses *= widths.prod(axis=1)
    return starts, widths, masses / masses.sum(), pytensor.function([z], point)


def _draw(k, rng, size):
    starts, widths, masses, to_point = _cells(k)
    shape = () if size is None else tuple(size)
    cells = rng.choice(len(masses), size=int(np.prod(shape)), p=masses)
    points = to_point(starts[cells] + widths[cells] * rng.random(widths[cells].shape))
    return points.reshape(shape + points.shape[1:])
