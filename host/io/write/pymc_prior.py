# A generated module has the sections that its priors need, and then their own functions and DATA.

# %% For every prior
import functools
import itertools

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform


def atoms(k=-1):
    """Discrete prior k, from 0: its atoms by parameter, and their weights."""
    chosen = DATA["discrete"][k]
    return {name: np.array(places) for name, places in chosen["atoms"].items()}, np.array(chosen["weights"])


def logp(value, k=0):
    """Continuous prior k, from 0, as a log density. Several parameters lie along the last axis."""
    return _continuous(k).logp(pt.as_tensor(value, dtype="float64"))


def prior(name, k=0, **kwargs):
    """Continuous prior k as a random variable of the current model: a scalar, or a vector of parameters."""
    chosen = _continuous(k)
    start = chosen.start()
    return pm.CustomDist(
        name,
        start,
        logp=lambda value, _: logp(value, k),
        random=lambda _, rng=None, size=None: chosen.draw(rng, size),
        support_point=lambda variable, size, _: _repeated(start, size),
        signature="(d)->(d)" if chosen.transform.ndim_supp else "()->()",
        default_transform=chosen.transform,
        **kwargs,
    )


def _repeated(point, size):
    if pm.distributions.shape_utils.rv_size_is_none(size):
        return pt.as_tensor(point)
    return pt.full([*size, *point.shape], point)


@functools.cache
def _continuous(k):
    if not DATA["continuous"]:
        raise ValueError(DATA["why_no_density"])
    return _density(DATA["continuous"][k])


def _density(entry):
    return (_Table if "values" in entry else _Product if "factors" in entry else _Formula)(**entry)


def _ends(axis, earlier):
    """A parameter's ends are the tightest of some linear functions of the earlier ones, or None."""

    def line(terms):
        return sum((slope * x for slope, x in zip(terms[1:], earlier, strict=False)), np.float64(terms[0]))

    return (
        functools.reduce(pt.maximum, map(line, axis["lower"])) if axis["lower"] else None,
        functools.reduce(pt.minimum, map(line, axis["upper"])) if axis["upper"] else None,
    )


def _is_within(x, axis, earlier):
    low, high = _ends(axis, earlier)
    return (x >= (-np.inf if low is None else low)) & (x <= (np.inf if high is None else high))


def _position(x, axis, earlier):
    """The logit between two ends, or the logarithm from one. A table with neither is in the inverse sinh."""
    low, high = _ends(axis, earlier)
    if low is None and high is None:
        return pt.arcsinh(x) if "knots" in axis else x
    above = 0 if low is None else pt.log(pt.maximum(x - low, 1e-300))
    return above - (0 if high is None else pt.log(pt.maximum(high - x, 1e-300)))


def _from_position(z, axis, earlier):
    """The parameter, and the logarithm of its slope."""
    low, high = _ends(axis, earlier)
    if low is None and high is None:
        return (pt.sinh(z), pt.log(pt.cosh(z))) if "knots" in axis else (z, pt.zeros_like(z))
    if low is None or high is None:
        return (high - pt.exp(-z), -z) if low is None else (low + pt.exp(z), z)
    return low + (high - low) * pt.sigmoid(z), pt.log(high - low) - pt.softplus(z) - pt.softplus(-z)


class _Box(Transform):
    """Puts each parameter between its ends."""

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
            x, own_slope = _from_position(z, axis, point)
            point.append(x)
            log_slope += own_slope
        return self._join(point), log_slope

    def forward(self, value, *_):
        point = self._split(value)
        return self._join([_position(x, axis, point) for x, axis in zip(point, self.axes, strict=True)])

    def backward(self, value, *_):
        return self._unfold(value)[0]

    def log_jac_det(self, value, *_):
        return self._unfold(value)[1]


# %% Tables


def _stencil(z, knots):
    """The four knots around z, with their weights in a cubic Hermite spline."""
    i = pt.clip(pt.sum(z[..., None] >= np.array(knots), axis=-1) - 1, 1, len(knots) - 3)
    knots = pt.as_tensor(np.array(knots))
    a, h, b = (knots[i + j] - knots[i + j - 1] for j in range(3))
    t = (z - knots[i]) / h
    p, q = t * (1 - t) ** 2 / (a + h), t**2 * (t - 1) / (h + b)
    before, within, after = p * h * h / a, t**2 * (3 - 2 * t) + p * a + q * b, q * h * h / b
    return [(i - 1, -before), (i, 1 + before - within), (i + 1, within - after), (i + 2, after)]


def _edges(knots, count):
    """They crowd as the knots do, and end far along the straight tails, short of the two outermost knots."""
    inner, tail = np.array(knots[2:-2]), np.array([3.0, 7.0, 14.0])
    places = np.concatenate([inner[0] - tail[::-1], inner, inner[-1] + tail])
    return np.interp(np.linspace(0, len(places) - 1, count + 1), np.arange(len(places)), places)


class _Table:
    """A cubic spline of the log density, in the position of each parameter."""

    def __init__(self, axes, values):
        self.axes = axes
        self.values = np.reshape(values, [len(axis["knots"]) for axis in axes])
        self.transform = _Box(axes)

    def start(self):
        return self.transform.backward(pt.zeros((len(self.axes),) if self.transform.ndim_supp else ())).eval()

    def logp(self, value):
        point = self.transform._split(value)
        inside, stencils = np.array(True), []
        for x, axis in zip(point, self.axes, strict=True):
            inside = inside & _is_within(x, axis, point)
            stencils.append(_stencil(_position(x, axis, point), axis["knots"]))
        values, total = pt.as_tensor(self.values), 0
        for corner in itertools.product(*stencils):
            places, weights = zip(*corner, strict=True)
            total += functools.reduce(pt.mul, weights) * values[places]
        return pt.switch(inside, total, -np.inf)

    @functools.cached_property
    def _cells(self):
        """Small cells on the logit scale, their probabilities, and the map back to the parameters."""
        box = self.transform
        count = round(min(2e4, 1e6 ** (1 / len(box.axes))))
        edges = np.array([_edges(axis["knots"], count) for axis in box.axes])
        cells = np.indices([count] * len(box.axes)).reshape(len(box.axes), -1).T
        along = np.arange(len(box.axes))
        starts, widths = edges[along, cells], np.diff(edges)[along, cells]
        z = pt.dmatrix()
        point, log_slope = box._unfold(z if box.ndim_supp else z[:, 0])
        density = pytensor.function([z], pt.exp(self.logp(point) + log_slope))
        masses = np.concatenate([density(part) for part in np.array_split(starts + widths / 2, 100)])
        masses *= widths.prod(axis=1)
        return starts, widths, masses / masses.sum(), pytensor.function([z], point)

    def draw(self, rng, size):
        starts, widths, masses, to_point = self._cells
        shape = () if size is None else tuple(size)
        cells = rng.choice(len(masses), size=int(np.prod(shape)), p=masses)
        points = to_point(starts[cells] + widths[cells] * rng.random(widths[cells].shape))
        return points.reshape(shape + points.shape[1:])


# %% Products


class _Product:
    """A product of tables and formulas, each in some of the parameters."""

    def __init__(self, axes, start, factors, shares, log_constant):
        self.axes, self.shares, self.log_constant = axes, shares, log_constant
        self.factors = [(sign, _density(density), arguments) for sign, density, arguments in factors]
        self.inner_point = np.array(start)
        self.transform = _Box(axes)

    def start(self):
        return self.inner_point.squeeze()

    def _argument(self, point, place, is_standardized, constant):
        if place < 0:
            return pt.zeros_like(point[0]) + np.float64(constant)
        if not is_standardized:
            return point[place]
        low, high = _ends(self.axes[place], point)
        offset = point[place] - (high if low is None else low)
        return offset if low is None or high is None else offset / (high - low)

    def logp(self, value):
        given = self.transform._split(value)
        inside = functools.reduce(
            pt.bitwise_and, (_is_within(x, axis, given) for x, axis in zip(given, self.axes, strict=True))
        )
        # Outside, a factor may be undefined, and would spoil the gradient.
        point = [pt.switch(inside, x, inner) for x, inner in zip(given, self.inner_point, strict=True)]
        total = pt.zeros_like(point[0]) + np.float64(self.log_constant)
        for sign, density, arguments in self.factors:
            parts = [self._argument(point, *argument) for argument in arguments]
            total = total + sign * density.logp(pt.stack(parts, axis=-1) if len(parts) > 1 else parts[0])
        for place in self.shares:
            low, high = _ends(self.axes[place], point)
            total = total - pt.log(high - low)
        return pt.switch(inside, total, -np.inf)

    def draw(self, rng, size):
        raise NotImplementedError("this prior is not one normalised table, so draw from it with pm.sample")


# %% Joint priors


def joint_logp(value, k=0):
    """Joint prior k, from 0, as a log density. The parameters lie along the last axis."""
    return logp(value, DATA["joint"][k])


def joint(name, k=0, **kwargs):
    """Joint prior k as a random variable of the current model: a vector, with the nuisance parameters last."""
    return prior(name, DATA["joint"][k], **kwargs)


# %% What takes the place of this

_Formula = None  # The class in pymc_formula.py.
DATA = {}
