"""Jeffreys' priors of regressions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..axes import NORMAL_REACH
from ..case import Case
from ..draw import Draw, Span, rounded
from ..quadrature import Array, panel_rule
from .families import SHAPES, Family, information_by_differences, restricted
from .judges import jeffreys_case
from .links import LINKS, ordinal_masses
from .model import Model, covariates, predictor, ranged

# The imaginary step that gives a derivative to rounding.
COMPLEX_STEP = 1e-30


def gram(design: Array, weights: Array) -> Array:
    return np.asarray(design.T @ (design * weights[:, None]))


def generalized_linear(draw: Draw) -> Case:
    """Binomial or Poisson rows, with up to 25 coefficients."""
    slopes = draw.choice([1, 1, 2, 3, 8, 24])
    rows = draw.whole(4, 30) * (slopes + 1)
    eta = predictor(draw, covariates(draw, rows, slopes), draw.uniform(1, 4) / np.sqrt(slopes))
    sizes, link = draw.random.integers(1, 30, rows), draw.choice(LINKS)
    law, weight = ("poisson(m * exp(eta))", np.exp) if draw.chance(0.2) else (f"binomial(m, {link.text})", link.weight)
    return jeffreys_case(draw, eta.model(law, m=sizes), lambda b: gram(eta.design, sizes * weight(eta.design @ b)))


def quantal(draw: Draw) -> Case:
    """A dose-response curve above a background rate, with a control group, and doses far onto its plateau."""
    link, steepest = draw.choice(LINKS), draw.scale(hard=(2, 9), easy=(1, 2))
    doses = np.array([rounded(dose) for dose in np.exp(np.linspace(-2, draw.uniform(2, 7), 30))])

    def information(point: Array) -> Array:
        a, b, c = point
        eta = b * np.log(doses / a)
        hazard, rest = np.exp(link.latent.logpdf(eta) - link.latent.logsf(eta)), link.latent.sf(eta)
        slopes = np.c_[np.outer(np.where(rest > 0, hazard, 0), [-b / a, 1 / b]), np.full_like(eta, 1 / (1 - c))]
        slopes[:, 1] *= eta
        weights = (1 - c) * rest / (c + (1 - c) * link.latent.cdf(eta))
        return np.asarray(gram(slopes, weights) + np.diag([0, 0, 1 / (c * (1 - c))]))

    parameters = [ranged("a", (0.5, 2)), ranged("b", (0.5, steepest)), ranged("c", (0.01, 0.3))]
    laws, define = {"y": f"binomial(20, c + (1 - c) * ({link.text}))"}, {"eta": "b * (log(x) - log(a))"}
    return jeffreys_case(draw, Model(parameters, laws, {"x": np.r_[0, doses]}, define), information)


class Curve(NamedTuple):
    text: str
    mean: Callable[..., Array]
    spans: Sequence[Span]


CURVES = (
    Curve("a * x / (b + x)", lambda x, a, b: a * x / (b + x), [(1, 9), (0.2, 5)]),
    Curve("a * exp(-b * x)", lambda x, a, b: a * np.exp(-b * x), [(1, 9), (0.1, 2)]),
    Curve("a * (1 - exp(-b * x))", lambda x, a, b: a * (1 - np.exp(-b * x)), [(1, 9), (0.1, 2)]),
    Curve("a * x^c / (b^c + x^c)", lambda x, a, b, c: a * x**c / (b**c + x**c), [(1, 9), (0.3, 4), (0.5, 4)]),
    Curve("a / (1 + (b / x)^c)", lambda x, a, b, c: a / (1 + (b / x) ** c), [(1, 9), (0.3, 4), (0.5, 4)]),
    Curve("a * exp(-b * exp(-c * x))", lambda x, a, b, c: a * np.exp(-b * np.exp(-c * x)), [(1, 9), (1, 4), (0.2, 1)]),
    Curve(
        "a * (exp(-b * x) - exp(-c * x)) / (c - b)",
        lambda x, a, b, c: a * (np.exp(-b * x) - np.exp(-c * x)) / (c - b),
        [(1, 9), (0.05, 0.5), (0.8, 3)],
    ),
)


def nonlinear(draw: Draw) -> Case:
    """Normal errors about a curve. Their scale is known, of interest, or in proportion to the mean."""
    curve, x = draw.choice(CURVES), np.round(np.exp(draw.random.uniform(-2, 2.5, draw.whole(6, 80))), 3)
    parameters = [ranged(name, span) for name, span in zip("abc", curve.spans, strict=False)]
    scale = draw.choice(["0.3", "s", "s * mu"])
    parameters += [ranged("s", (0.1, 2))] if scale != "0.3" else []

    def moments(point: Array) -> Array:
        mean = curve.mean(x, *point[: len(curve.spans)])
        return np.array([mean, {"0.3": 0.3 + 0 * mean, "s": point[-1] + 0 * mean, "s * mu": point[-1] * mean}[scale]])

    def information(point: Array) -> Array:
        slopes = np.array([moments(point + 1j * COMPLEX_STEP * step).imag for step in np.eye(len(point))])
        precision = moments(point)[1] ** -2 / COMPLEX_STEP**2
        return gram(slopes[:, 0].T, precision) + gram(slopes[:, 1].T, 2 * precision)

    model = Model(parameters, {"y": f"normal(mu, {scale})"}, {"x": x}, {"mu": curve.text})
    return jeffreys_case(draw, model, information)


def restricted_rows(draw: Draw, families: Sequence[Family]) -> Case:
    """Any family, censored or truncated, with its shape among the parameters."""
    family = draw.choice(families)
    # Three parameters or more, which leaves the costly normaliser to the kinds with closed forms.
    slopes, rows = draw.whole(1 if family.has_shape else 2, 3), draw.whole(8, 30)
    eta, law = predictor(draw, covariates(draw, rows, slopes), 2 / (slopes + 1)), restricted(draw, family, rows)
    chain = np.array([linalg.block_diag(row, 1) for row in eta.design])

    def information(point: Array) -> Array:
        of_rows = law.information(eta.design @ point[: slopes + 1], point[-1])
        return np.asarray(np.einsum("rij,rip,rjq->pq", of_rows, chain, chain)[: len(point), : len(point)])

    shape = [ranged("k", SHAPES)] if family.has_shape else []
    return jeffreys_case(draw, eta.model(law.text(), shape, **law.data()), information)


def ordinal(draw: Draw) -> Case:
    """Proportional odds, with the cut points as a first one and gaps."""
    slopes, gaps = draw.whole(1, 4), draw.whole(1, 3)
    x = covariates(draw, draw.whole(8, 60), slopes)
    parameters = [ranged("b", (-2, 2), slopes), ranged("c", (-2, 1)), ranged("d", (0.1, 2), gaps)]
    cuts = ", ".join(" + ".join(["c", *(f"d[{i + 1}]" for i in range(last))]) for last in range(gaps + 1))

    def masses(point: Array) -> Array:
        return ordinal_masses(x @ point[:slopes], np.cumsum(point[slopes:]))

    model = Model(parameters, {"y": f"ordered_logistic(X @ b, [{cuts}])"}, {"X": x})
    return jeffreys_case(draw, model, lambda p: information_by_differences(lambda s: masses(p + s), len(p)).sum(0))


KERNELS: tuple[tuple[str, Callable[[Array, float], Array]], ...] = (
    ("r^abs(u - v)", lambda gaps, r: r**gaps),
    ("if_else(u == v, 1, r)", lambda gaps, r: np.where(gaps == 0, 1, r)),
    ("exp(-((u - v) / (3 * r))^2) + 0.2 * (u == v)", lambda gaps, r: np.exp(-((gaps / 3 / r) ** 2)) + (gaps == 0) / 5),
)


def correlated(draw: Draw) -> Case:
    """A `multi_normal` with a trend, and a covariance that has a scale and a range."""
    (text, kernel), length = draw.choice(KERNELS), draw.whole(3, 25)
    t = np.round(np.cumsum(draw.random.uniform(0.3, 2, length)), 2)
    gaps, eta = np.abs(np.subtract.outer(t, t)), predictor(draw, covariates(draw, length, 1), 2)

    def information(point: Array) -> Array:
        s, r = point[2:]
        covariance = s**2 * kernel(gaps, r)
        by_range = s**2 * kernel(gaps, r + 1j * COMPLEX_STEP).imag / COMPLEX_STEP
        changes = np.array([np.linalg.solve(covariance, slope) for slope in (2 * covariance / s, by_range)])
        of_mean = eta.design.T @ np.linalg.solve(covariance, eta.design)
        return np.asarray(linalg.block_diag(of_mean, np.einsum("aij,bji->ab", changes, changes) / 2))

    law = f"multi_normal(eta, [[s^2 * ({text}) for u in t] for v in t])"
    return jeffreys_case(draw, eta.model(law, [ranged("s", (0.3, 3)), ranged("r", (0.1, 0.9))], t=t), information)


def random_covariate(draw: Draw) -> Case:
    """Each draw has a normal covariate, over which the information is averaged."""
    link, mean, sd = draw.choice(LINKS[:3]), draw.uniform(-1, 1), draw.scale(hard=(0.05, 5), easy=(0.5, 1))
    z, weights = panel_rule(np.linspace(-NORMAL_REACH, NORMAL_REACH, 60))
    design = np.c_[np.ones_like(z), mean + sd * z]
    laws = {"x": f"normal({mean}, {sd})", "y": f"bernoulli({link.text})"}
    parameters = [ranged("a", (-2, 1)), ranged("b", (draw.uniform(-1, 0.5), 2))]
    model = Model(parameters, laws, define={"eta": "a + b * x"}, seen="y | x", draws=draw.whole(5, 500))
    return jeffreys_case(draw, model, lambda b: gram(design, weights * np.exp(-z * z / 2) * link.weight(design @ b)))


def random_censoring(draw: Draw) -> Case:
    """Each lifetime is censored at an exponential time. Its information is the integral of (d log hazard)^2."""
    k, rate = draw.choice([1, draw.uniform(*SHAPES)]), draw.log_uniform(0.05, 5)
    v, weights = panel_rule(np.linspace(-40, 4, 89))

    def information(point: Array) -> Array:
        # In v = k log(y / s), the hazard is exp(v), and its logarithm has the slope -k / s.
        failing = weights @ np.exp(v - np.exp(v) - rate * point[0] * np.exp(v / k))
        return np.array([[failing * (k / point[0]) ** 2]])

    lifetime = "exponential(1 / s)" if k == 1 else f"weibull({k}, s)"
    laws = {"c": f"exponential({rate})", "y": f'{{ law = "{lifetime}", censor = [-inf, "c"] }}'}
    model = Model([ranged("s", (0.5, draw.uniform(1, 6)))], laws, seen="y | c", draws=draw.whole(5, 500))
    return jeffreys_case(draw, model, information)
