"""Models whose Jeffreys priors are exported as formulas, each with half its log determinant in NumPy."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Array = Any


@dataclass(frozen=True)
class Case:
    model: dict[str, Any]
    truth: Callable[[Array], float]
    points: list[list[float]]

    def gradient(self, point: ArrayLike) -> Array:
        """By differences of the fourth order."""
        steps = 1e-6 * np.eye(np.size(point))
        near, far = (np.array([self.truth(point + h) - self.truth(point - h) for h in k * steps]) for k in (1, 2))
        return (8 * near - far) / 12e-6


def model(law: str | dict[str, Any], data: dict[str, Array], rest: Any = None, **parameters: Any) -> dict[str, Any]:
    """A parameter is (low, high), or (low, high, size). Those in `rest` are nuisances."""
    laws = {"y": law} if isinstance(law, str) else law
    listed = {name: {"range": ends[:2]} | ({"size": ends[2]} if ends[2:] else {}) for name, ends in parameters.items()}
    stated = {"maximize": f"I({', '.join(parameters)}; {', '.join(laws)})", "data": data, "statistics": laws}
    return stated | (rest or {}) | {"parameters": listed | (rest or {}).get("parameters", {})}


def slopes(function: Callable[[Array], Array], point: Array) -> Array:
    """By a complex step, which is exact to rounding. The parameters lie along the last axis."""
    return np.stack([np.imag(function(point + 1e-30j * unit)) / 1e-30 for unit in np.eye(len(point))], axis=-1)


def information(mean: Callable[[Array], Array], variance: Callable[[Array], Array], point: Array) -> Array:
    """In an exponential family, about its mean."""
    rows = slopes(mean, point)
    return rows.T @ (rows / np.reshape(variance(mean(point)), (-1, 1)))


def half_log_det(matrix: Array) -> float:
    return float(np.linalg.slogdet(matrix)[1] / 2)


def of_mean(mean: Callable[[Array], Array], variance: Callable[[Array], Array] = np.ones_like) -> Any:
    return lambda point: half_log_det(information(mean, variance, np.array(point, float)))


def of_design(design: Array, log_weight: Callable[[Array], Array]) -> Any:
    """By the Cauchy-Binet formula. Its terms are positive, and for whole numbers its minors are exact."""
    subsets = np.array(list(itertools.combinations(range(len(design)), design.shape[1])))
    minors = np.round(np.linalg.det(design[subsets])) ** 2
    subsets, minors = subsets[minors > 0], minors[minors > 0]
    return lambda point: special.logsumexp(log_weight(design @ point)[subsets].sum(axis=1) + np.log(minors)) / 2


def of_powers(truth: Callable[[Array], float]) -> Any:
    """The same prior, in the 15th roots of its parameters."""
    return lambda point: truth(point**15) + 14 * np.log(np.abs(point)).sum()


def of_normal(mean: Callable[[Array], Array], covariance: Callable[[Array], Array]) -> Any:
    def truth(point: Array) -> float:
        point = np.array(point, float)
        inverse, of_means, of_covariances = (
            np.linalg.inv(covariance(point)),
            *(slopes(f, point) for f in (mean, covariance)),
        )
        traces = np.einsum("ab,bcj,cd,dak->jk", inverse, of_covariances, inverse, of_covariances, optimize=True)
        return half_log_det(of_means.T @ inverse @ of_means + traces / 2)

    return truth


def logit_weight(eta: Array) -> Array:
    return special.log_expit(eta) + special.log_expit(-eta)


def probit_weight(eta: Array) -> Array:
    return -(eta**2) - special.log_ndtr(eta) - special.log_ndtr(-eta)


def logistic(eta: Array) -> Array:
    return 1 / (1 + np.exp(-eta))


def bernoulli(p: Array) -> Array:
    return p * (1 - p)


def gamma_regression(point: Array) -> float:
    """The shape and the mean are orthogonal."""
    of_shape = len(T) * (special.polygamma(1, point[2]) - 1 / point[2])
    return half_log_det(point[2] * np.vander(T, 2).T @ np.vander(T, 2)) + float(np.log(of_shape)) / 2


def censored_weibull(points: Array, covariate: Array, end: Array) -> Array:
    """For points (shape, a, b), with the scale exp(a + b * covariate).

    The information is the mean square of the log hazard's gradient over the failures. In z, the logarithm of the
    cumulative hazard, that gradient is ((1 + z) / shape, -shape, -shape * covariate).
    """
    shape, a, b = np.moveaxis(np.array(points, float), -1, 0)[..., None]
    last = np.minimum(shape * (np.log(end) - a - b * covariate), 4)[..., None]
    nodes, weights = np.polynomial.legendre.leggauss(120)
    z = last - 20 * (1 + nodes)
    m0, m1, m2 = ((20 * weights * np.exp(z - np.exp(z)) * (1 + z) ** k).sum(axis=-1) for k in range(3))
    x = covariate
    matrix = np.sum([[m2, -m1, -m1 * x], [-m1, m0, m0 * x], [-m1 * x, m0 * x, m0 * x**2]], axis=-1)
    return np.linalg.slogdet(np.moveaxis(matrix, (0, 1), (-2, -1)))[1] / 2 + np.log(shape[..., 0])


def over_gains(point: Array) -> float:
    at_gain = [information(lambda b, g=g: logistic(b[0] + g * b[1] * T), bernoulli, np.array(point)) for g in (1, 3)]
    return half_log_det(0.25 * at_gain[0] + 0.75 * at_gain[1])


def softmax_counts(b: Array) -> Array:
    shares = np.exp([0 * T, b[0] + b[1] * T, b[2] + b[3] * T])
    return (shares / shares.sum(axis=0)).ravel()


# Rows repeat, and the first five are in one plane, so far out the heaviest rows are dependent.
DESIGN = np.array([[1, a, b] for a, b in [(0, 0), (0, 0), (1, 3), (1, 3), (3, 9), (-2, 1), (4, -1), (-3, -2), (5, 2)]])
FAR = [[0.3, -0.5, 0.2], [1, 9, -3.1], [0.5, 30, -10.1], [2, -900, 300.5], [900, 10, 20]]
SHEAR = np.array([[1, 1, 1], [0, 1, 1], [0, 0, 2**-18]])
T = np.array([0, 0.3, 0.7, 1.5, 2, 4, 7])
GROUP = np.array([1, 3, 2, 3, 1, 2, 2])
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
LAGS = np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
LONG = np.random.default_rng(1).normal(size=(3000, 5))

CASES = {
    "logit far out": Case(
        model("bernoulli(inv_logit(X @ b^15))", {"X": DESIGN}, b=(-1.6, 1.6, 3)),
        of_powers(of_design(DESIGN, logit_weight)),
        (np.sign(FAR) * np.abs(FAR) ** (1 / 15)).tolist(),
    ),
    "probit far out": Case(
        model("bernoulli(Phi(X @ b))", {"X": DESIGN}, b=("[-2, -1, -4]", "[2, 10, 1]", 3)),
        of_design(DESIGN, probit_weight),
        [[0, 0, 0], *FAR[:2], [-2, 10, 1]],
    ),
    "nearly equal columns": Case(
        model("bernoulli(inv_logit(X @ b))", {"X": DESIGN @ SHEAR}, b=(-1, 1, 3)),
        lambda b: of_design(DESIGN, logit_weight)(SHEAR @ b),
        [[0, 0, 0], [0.3, -0.5, 0.2]],
    ),
    "long data": Case(
        model("poisson(exp(X @ b))", {"X": LONG}, b=(-2, 2, 5)),
        of_mean(lambda b: np.exp(LONG @ b), lambda mean: mean),
        [[0] * 5, [0.5, -1, 0.2, 0.1, 0.7]],
    ),
    "a dose of 0": Case(
        model("normal(a + m * t^h / (k^h + t^h), 1)", {"t": T}, a=(0, 1), m=(0, 5), k=(0.1, 9), h=(0.2, 4)),
        of_mean(lambda b: b[0] + b[1] * np.append(0, logistic(b[3] * np.log(T[1:] / b[2])))),
        [[0.5, 1, 1, 1], [0.1, 3, 2, 0.5], [0.9, 2, 0.4, 2.5]],
    ),
    "an undefined branch": Case(
        model("normal(a * if_else(t > c, sqrt(t - c) + log(t - c), 0), 1)", {"t": T}, a=(1, 2), c=(0.8, 1.4)),
        of_mean(lambda b: b[0] * np.append([0, 0, 0], np.sqrt(T[3:] - b[1]) + np.log(T[3:] - b[1]))),
        [[1.5, 1.1], [1.2, 0.9]],
    ),
    "a sum in the predictor": Case(
        model("normal([sum(a * exp(-r * u)) for u in t], 1)", {"t": T}, a=(0.1, 2, 2), r=(0.1, 3, 2)),
        of_mean(lambda b: np.exp(-np.outer(T, b[2:])) @ b[:2]),
        [[1, 0.5, 0.3, 2], [0.2, 1.5, 1, 0.6]],
    ),
    "a quadrature": Case(
        model(
            "bernoulli([sum(w * inv_logit(b[1] + b[2] * u + s * z)) for u in t])",
            {"t": T, "z": NODES, "w": NODE_WEIGHTS / NODE_WEIGHTS.sum()},
            b=(-2, 2, 2),
            s=(0.5, 3),
        ),
        of_mean(
            lambda b: logistic(b[0] + b[1] * T[:, None] + b[2] * NODES) @ NODE_WEIGHTS / NODE_WEIGHTS.sum(), bernoulli
        ),
        [[-1, 0.6, 1], [-1.5, 1, 2]],
    ),
    "groups and two statistics": Case(
        model(
            {"y": "poisson(mu[g] * exp(c * t))", "z": "poisson([mu[1] + c^2, 2 * mu[3]])"},
            {"t": T, "g": GROUP},
            mu=(0, 9, 3),
            c=(-1, 1),
        ),
        of_mean(lambda b: np.append(b[GROUP - 1] * np.exp(b[3] * T), [b[0] + b[3] ** 2, 2 * b[2]]), lambda mean: mean),
        [[1, 2, 3, 0], [0.01, 5, 1, -0.4]],
    ),
    "two arguments": Case(
        model("gamma(k, k / exp(a + b * t))", {"t": T}, a=(-1, 1), b=(-1, 1), k=(0.5, 9)),
        gamma_regression,
        [[0, 0, 1], [0.3, -0.6, 4]],
    ),
    "censored lifetimes": Case(
        model(
            {"y": {"law": "weibull(k, exp(a + b * t))", "censor": [-np.inf, 2]}},
            {"t": T / 7},
            k=(0.5, 4),
            a=(-1, 1),
            b=(-1, 1),
        ),
        lambda point: float(censored_weibull(point, T / 7, 2)),
        [[1, 0, 0], [3.5, 0.9, 0.8], [0.6, -0.9, -0.5]],
    ),
    "categories": Case(
        model("categorical(softmax([[0, b[1] + b[2] * u, b[3] + b[4] * u] for u in t]))", {"t": T}, b=(-3, 3, 4)),
        of_mean(softmax_counts, lambda share: share),
        [[0, 0, 0, 0], [1, -0.5, -1, 0.4]],
    ),
    "autoregression": Case(
        model(
            "multi_normal([m[1] + m[2] * i for i in 1:4], [[s * r^abs(i - j) for j in 1:4] for i in 1:4])",
            {},
            m=(-1, 1, 2),
            s=(0.1, 3),
            r=(-0.9, 0.9),
        ),
        of_normal(lambda b: b[0] + b[1] * np.arange(1, 5), lambda b: b[2] * b[3] ** LAGS),
        [[0, 0, 1, 0], [0.2, 0.5, 2, -0.6], [-0.3, 0.1, 0.3, 0.8]],
    ),
    "an averaged nuisance": Case(
        model(
            "bernoulli(inv_logit(a + g * b * t))",
            {"t": T},
            {"maximize": "I(a, b; y | g)", "parameters": {"g": {"values": [1, 3], "weights": [0.25, 0.75]}}},
            a=(-2, 2),
            b=(-1, 1),
        ),
        over_gains,
        [[0.0, 0.0], [1, -0.4]],
    ),
    "a disc": Case(
        model("poisson([1 + a, 2 + a * b, 1 - a^2 - b^2])", {}, {"where": "a^2 + b^2 < 1"}, a=(-1, 1), b=(0.1, 1)),
        of_mean(lambda b: np.array([1 + b[0], 2 + b[0] * b[1], 1 - b @ b]), lambda mean: mean),
        [[0, 0.5], [-0.7, 0.7]],
    ),
    "one parameter": Case(
        model("binomial(3, 1 - exp(-r * t))", {"t": T}, r=(0, 5)),
        of_mean(lambda b: np.exp(-b[0] * T[1:]), bernoulli),
        [[0.01], [1], [4]],
    ),
}
OUTSIDE = {"a disc": [0.9, 0.9], "one parameter": [-1], "groups and two statistics": [1, 1, 10, 0]}


def firth_estimate(design: Array, outcomes: Array) -> Array:
    """The root of the modified score of Firth (1993), by Fisher scoring."""
    beta = np.zeros(design.shape[1])
    for _ in range(200):
        p = special.expit(design @ beta)
        inverse = np.linalg.inv(design.T @ (bernoulli(p)[:, None] * design))
        leverages = bernoulli(p) * np.einsum("ij,jk,ik->i", design, inverse, design)
        beta += inverse @ design.T @ (outcomes - p + leverages * (0.5 - p))
    return beta
