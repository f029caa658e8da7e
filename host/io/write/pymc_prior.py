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
    chosen = DATA["continuous"][k]
    return _Table(**chosen) if "values" in chosen else _Formula(**chosen)


def _ends(axis, earlier):
    """A parameter's ends are the tightest of some linear functions of the earlier ones."""

    def line(terms):
        return sum((slope * x for slope, x in zip(terms[1:], earlier, strict=False)), np.float64(terms[0]))

    return (
        functools.reduce(pt.maximum, map(line, axis["lower"])),
        functools.reduce(pt.minimum, map(line, axis["upper"])),
    )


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
    """A cubic spline of the log density, in the logit of each parameter between its ends."""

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
            low, high = _ends(axis, point)
            inside = inside & (x >= low) & (x <= high)
            z = pt.log(pt.maximum(x - low, 1e-300)) - pt.log(pt.maximum(high - x, 1e-300))
            stencils.append(_stencil(z, axis["knots"]))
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


# %% Formulas


class _Formula:
    """Half the log determinant of B'B, where row i of B is exp(log_weights[i]) * slopes[i]."""

    def __init__(self, conditions, information, ranges, start, nested_bounds, arrays):
        self.conditions, self.information, self.arrays = conditions, information, arrays
        self.low, self.high = np.transpose(ranges)
        self.inner_point = np.array(start)
        self.transform = _Box(nested_bounds) if nested_bounds else _Ranges(self.low.squeeze(), self.high.squeeze())

    def start(self):
        return self.inner_point.squeeze()

    def logp(self, value):
        value = value if self.transform.ndim_supp else value[..., None]
        return self._at(value) if value.ndim == 1 else pt.vectorize(self._at, "(d)->()")(value)

    def _at(self, theta):
        theta = pt.specify_shape(theta, self.low.shape)
        arrays = [pt.constant(array) for array in self.arrays]
        inside = pt.all((theta >= self.low) & (theta <= self.high))
        for holds in self.conditions(theta, *arrays):
            inside = inside & holds
        # Outside, the formula may be undefined, and would spoil the gradient.
        rows = self.information(pt.switch(inside, theta, self.inner_point), *arrays)
        return pt.switch(inside, _HalfLogDeterminant()(*rows), -np.inf)

    def draw(self, rng, size):
        raise NotImplementedError("this prior is known only up to a constant, so draw from it with pm.sample")


class _Ranges(Transform):
    """Puts each parameter within its range: by the logistic function, or the exponential if it has one end."""

    name = "ranges"

    def __init__(self, low, high):
        self.ndim_supp = low.ndim
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self.closed, self.open = has_low & has_high, ~has_low & ~has_high
        self.side = has_low.astype(float) - has_high
        self.origin = np.where(has_low, low, np.where(has_high, high, 0))
        self.width = np.where(self.closed, high - low, 1)

    def forward(self, value, *_):
        offset = value - self.origin
        bounded = pt.log(pt.abs(offset) / pt.switch(self.closed, self.width - offset, 1))
        return pt.switch(self.open, value, bounded)

    def backward(self, value, *_):
        unbounded = pt.switch(self.open, value, self.side * pt.exp(abs(self.side) * value))
        return self.origin + pt.switch(self.closed, self.width * pt.sigmoid(value), unbounded)

    def log_jac_det(self, value, *_):
        closed = np.log(self.width) - pt.softplus(value) - pt.softplus(-value)
        each = pt.switch(self.closed, closed, abs(self.side) * value)
        return each.sum(axis=-1) if self.ndim_supp else each


def _eliminate(log_weights, slopes):
    """slopes = lower @ upper, by Gaussian elimination with complete pivoting on the weighted rows."""
    rest, largest = slopes.copy(), np.abs(slopes)
    lower, upper, pivots = [], [], []
    for _ in range(slopes.shape[1]):
        sizes = log_weights + np.log(np.abs(rest).max(axis=1))
        p = sizes.argmax()
        if sizes[p] == -np.inf:
            return None
        q = np.abs(rest[p]).argmax()
        lower.append(rest[:, q] / rest[p, q])
        upper.append(rest[p].copy())
        pivots.append(log_weights[p])
        change = np.outer(lower[-1], upper[-1])
        largest = np.maximum(largest, np.abs(change))
        rest -= change
        rest[np.abs(rest) < 1e-12 * largest] = 0  # In a heavy row, rounding would outweigh the light ones.
    return np.transpose(lower), np.array(upper), np.array(pivots)


def _by_elimination(log_weights, slopes):
    """The same as _half_log_determinant, for weights of any spread."""
    if (factors := _eliminate(log_weights, slopes)) is None:
        return -np.inf, np.zeros_like(slopes)
    lower, upper, pivots = factors
    ratios = np.exp(np.where(lower == 0, 0, log_weights[:, None] - pivots))
    weighted = lower * ratios  # At most 1, with a triangle of unit diagonal among its rows.
    value = pivots.sum() + np.log(np.abs(upper).max(axis=1)).sum() + np.linalg.slogdet(weighted.T @ weighted)[1] / 2
    twice = weighted * ratios
    return value, np.linalg.solve(upper, np.linalg.solve(twice.T @ lower, twice.T)).T


@np.errstate(all="ignore")
def _half_log_determinant(log_weights, slopes):
    """The value, and its gradient with respect to the slopes."""
    if not (np.all(log_weights < np.inf) and np.isfinite(slopes).all()):
        return np.nan, np.full_like(slopes, np.nan)
    weights = np.exp(log_weights - log_weights.max())[:, None]
    rows = weights * slopes
    information = rows.T @ rows
    sizes = np.diag(information)
    # Within these bounds, nothing that counts has underflowed.
    if sizes.min() > 1e-150 and sizes.max() < 1e150 and (weights.min() > 1e-300 or np.abs(slopes).max() < 1e50):
        scales = sizes[:, None] ** -0.5
        values, vectors = np.linalg.eigh(scales * information * scales.T)
        if values[0] > 1e-7:  # Then about nine digits are left.
            value = (np.log(values).sum() + np.log(sizes).sum()) / 2 + len(sizes) * log_weights.max()
            return value, weights * rows @ ((scales * vectors / values) @ (scales * vectors).T)
    return _by_elimination(log_weights, slopes)


class _HalfLogDeterminant(pytensor.graph.Op):
    """It runs in NumPy, since its method depends on its numbers."""

    __props__ = ()
    gufunc_signature = "(n),(n,d)->()"

    def make_node(self, log_weights, slopes):
        return pytensor.graph.Apply(self, [log_weights, slopes], [pt.dscalar()])

    def perform(self, node, inputs, outputs):
        outputs[0][0] = np.array(_half_log_determinant(*inputs)[0])

    def grad(self, inputs, gradients):
        by_slopes = gradients[0] * _HalfLogDeterminantGradient()(*inputs)
        return [(by_slopes * inputs[1]).sum(axis=1), by_slopes]


class _HalfLogDeterminantGradient(pytensor.graph.Op):
    __props__ = ()
    gufunc_signature = "(n),(n,d)->(n,d)"

    def make_node(self, log_weights, slopes):
        return pytensor.graph.Apply(self, [log_weights, slopes], [slopes.type()])

    def perform(self, node, inputs, outputs):
        outputs[0][0] = _half_log_determinant(*inputs)[1]


def _array(shape, kind, text):
    return np.array(text.split(","), float).astype(kind).reshape(shape)


def _zeros(*shape):
    return pt.zeros(shape, "float64")


def _double(x):
    """PyTensor would make a round number single precision."""
    return pt.as_tensor(x, dtype="float64")


def _where(test, yes, no):
    return pt.switch(test, _double(yes), _double(no))


# %% Guards


# PyTensor differentiates through every value, even one that a choice passes over, and 0 times an infinite slope is
# NaN. So at a pole, an infinity or a NaN, these give the usual result as a constant.
def _guarded(operation, a, b, is_regular):
    a, b = _double(a), _double(b)
    is_regular = is_regular & (abs(a) < np.inf) & (abs(b) < np.inf)
    constant = pytensor.gradient.zero_grad(operation(*map(pytensor.gradient.zero_grad, (a, b))))
    return _where(is_regular, operation(_where(is_regular, a, 1.0), _where(is_regular, b, 1.0)), constant)


def _within(x, low, high):
    low, high = np.float64(low), np.float64(high)
    return _where((x > low) & (x < high), x, _where(pt.eq(x, low), low, _where(x >= high, np.inf, np.nan)))


def _multiply(a, b):
    return _guarded(pt.mul, a, b, np.True_)


def _times(a, b):
    """It is 0 wherever a is."""
    return _where(pt.eq(a, 0) & ~(abs(_double(b)) < np.inf), 0.0, _multiply(a, b))


def _divide(a, b):
    return _guarded(pt.true_div, a, b, pt.neq(b, 0))


def _power(a, b):
    a, b = _double(a), _double(b)
    sign = _where(a < 0, _where(pt.eq(b, pt.floor(b)), 1 - 2 * pt.mod(pt.floor(b), 2), np.nan), 1.0)
    size = _guarded(pt.power, _where(a < 0, -a, a), b, pt.neq(a, 0) & (b * pt.log(abs(a)) < 709.78))
    return _where(pt.eq(a, 0) & pt.eq(b, 1), a, _multiply(pytensor.gradient.zero_grad(sign), size))


# %% multi_normal


def _cholesky(covariance):
    return pt.linalg.cholesky((covariance + covariance.T) / 2)


def _solve(factor, slopes):
    return pt.linalg.solve_triangular(factor, slopes, lower=True, check_finite=False)


def _whiten(factor, slope):
    return _solve(factor, _solve(factor, slope).T).ravel()


# %% What takes the place of this

DATA = {}
