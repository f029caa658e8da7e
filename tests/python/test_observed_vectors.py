"""Vectors that are censored, truncated, graded or summarised, and curves that level off, against SciPy."""

import numpy as np
import pytest
from scipy import special, stats
from scipy.special import expit

import pirp
from tests.support.formula_models import half_log_det, model

X = np.round(np.random.default_rng(1).normal(size=24), 2)
LINE = np.c_[np.ones_like(X), X]
# One lifetime is censored at once, and one never.
TIMES = np.r_[0, np.inf, np.linspace(0.2, 3, 22)]
DOSES = np.array([0, 0.1, 0.5, 1, 2, 8])
POINTS = [[0, 0.5, 1], [1.5, -0.9, 2.5], [-1.8, 0.2, 0.6]]
COUNTS = np.arange(900.0)[:, None]


def assert_jeffreys(stated, points, information):
    prior = pirp.limit(stated, at=dict(zip(stated["parameters"], np.transpose(points), strict=True))).jeffreys
    logs = np.log(prior.density) if prior.normalized else prior.log_density
    expected = [half_log_det(np.atleast_2d(information(*point))) for point in points]
    assert np.diff(logs) == pytest.approx(np.diff(expected), abs=1e-6)


def gram(rows, weights):
    return rows.T @ (rows * weights[:, None])


def of_masses(masses):
    """The information in independent rows, from the chances of all their outcomes."""

    def information(*point):
        steps, chances = 1e-6 * np.eye(len(point)), masses(*point).ravel()
        slopes = np.array([(masses(*(point + step)) - masses(*(point - step))).ravel() / 2e-6 for step in steps])
        return gram(slopes.T[chances > 1e-100], 1 / chances[chances > 1e-100])

    return information


def tobit_weight(eta):
    return stats.norm.cdf(eta) - eta * stats.norm.pdf(eta) + stats.norm.pdf(eta) ** 2 / stats.norm.sf(eta)


@pytest.mark.parametrize(
    ("law", "ends", "weight"),
    [
        ("exponential(exp(a + b * x))", {"censor": [-np.inf, "t"]}, lambda eta: -np.expm1(-TIMES * np.exp(eta))),
        ("normal(a + b * x, 1)", {"censor": [0, np.inf]}, tobit_weight),
        ("normal(a + b * x, 1)", {"truncate": [0, np.inf]}, lambda eta: stats.truncnorm.var(-eta, np.inf)),
        (
            "poisson(exp(a + b * x))",
            {"truncate": [1, np.inf]},
            lambda eta: np.exp(eta) * special.gammainc(2, np.exp(eta)) / np.expm1(-np.exp(eta)) ** 2,
        ),
    ],
)
def test_a_restricted_regression_has_its_known_weights(law, ends, weight):
    stated = model({"y": {"law": law, **ends}}, {"x": X, "t": TIMES}, a=(-2, 2), b=(-1, 1))
    assert_jeffreys(stated, np.array(POINTS)[:, :2], lambda a, b: gram(LINE, weight(a + b * X)))


def test_a_truncated_generalized_pareto_law_is_one_with_a_larger_scale():
    def information(s, xi):
        slopes = np.c_[X**2 + 1, np.full_like(X, 0.7)] / (s * (X**2 + 1) + 0.7 * xi)[:, None]
        mixed = np.outer(slopes.sum(0), [0, 1])
        return (slopes.T @ slopes + (mixed + mixed.T + np.diag([0, 2 * len(X)])) / (1 + xi)) / (1 + 2 * xi)

    law = {"law": "generalized_pareto(0, s * (x^2 + 1), xi)", "truncate": [0.7, np.inf]}
    assert_jeffreys(model({"y": law}, {"x": X}, s=(1, 2), xi=(0.1, 0.5)), [[1, 0.2], [2, 0.1], [1.3, 0.5]], information)


@pytest.mark.parametrize(
    ("law", "masses"),
    [
        ("neg_binomial_2(exp(a + b * x), k)", lambda a, b, k: stats.nbinom.pmf(COUNTS, k, k / (k + np.exp(a + b * X)))),
        (
            "ordered_logistic(b * x, [a, a + k])",
            lambda a, b, k: np.diff(expit(np.array([-np.inf, a, a + k, np.inf]) - b * X[:, None])),
        ),
    ],
)
def test_a_regression_with_a_shape_has_the_information_of_its_masses(law, masses):
    assert_jeffreys(model(law, {"x": X}, a=(-2, 2), b=(-1, 1), k=(0.5, 3)), POINTS, of_masses(masses))


def test_a_lifetime_that_is_censored_at_random_counts_by_its_chance_of_failing():
    draw = {"c": "exponential(0.5)", "y": {"law": "exponential(a)", "censor": [-np.inf, "c"]}}
    stated = {"maximize": "I(a; y | c)", "n": 7, "parameters": {"a": {"range": [1, 2]}}, "observations": draw}
    assert_jeffreys(stated, [[1], [1.3], [2]], lambda a: 1 / (a * (a + 0.5)))


@pytest.mark.parametrize("law", ["normal({}, 1)", "bernoulli({})"])
@pytest.mark.parametrize("curve", ["1 / (1 + (a / x)^b)", "1 - 1 / (1 + (x / a)^b)", "1 / (1 + 10^(b * log10(a / x)))"])
def test_a_control_group_informs_only_the_background(law, curve):
    def information(a, b, c):
        share = DOSES**b / (a**b + DOSES**b)
        slope, mean = (1 - c) * share * (1 - share), c + (1 - c) * share
        rows = np.c_[-slope * b / a, special.xlogy(slope, DOSES / a), 1 - share]
        return gram(rows, np.ones_like(mean) if law.startswith("normal") else 1 / (mean * (1 - mean)))

    stated = model(law.format(f"c + (1 - c) * ({curve})"), {"x": DOSES}, a=(0.5, 2), b=(1, 2), c=(0.1, 0.3))
    assert_jeffreys(stated, [[1, 1, 0.1], [0.6, 2, 0.2], [1.9, 1.4, 0.25]], information)


def test_a_chance_above_a_background_keeps_its_information_on_the_plateau():
    def information(a, b):
        share = expit(a + b * X)
        return gram(LINE, share**2 * expit(-a - b * X) / (0.2 + 0.8 * share))

    stated = model("bernoulli(0.2 + 0.8 * inv_logit(a + b * x))", {"x": X}, a=(0, 60), b=(-1, 1))
    assert_jeffreys(stated, [[0, 0], [30, 0.5], [59, -1]], information)


def test_a_large_pool_that_is_surely_positive_adds_nothing():
    sizes = np.array([1, 5, 200])
    stated = model("bernoulli(1 - (1 - p)^m)", {"m": sizes}, p=(0, 1))
    assert_jeffreys(
        stated,
        [[1e-4], [0.2], [0.99]],
        lambda p: sum(sizes**2 / (1 - p) ** 2 * (1 - p) ** sizes / (1 - (1 - p) ** sizes)),
    )


def test_information_that_lies_only_in_narrow_lines_is_found():
    def information(c):
        offsets = (np.array([10.3, 10.35, 77.7]) - c) / 0.05
        return sum((offsets * np.exp(-(offsets**2))) ** 2)

    stated = model("normal(exp(-((t - c) / 0.05)^2), 1)", {"t": [10.3, 10.35, 77.7]}, c=(0, 100))
    assert_jeffreys(stated, [[10.27], [10.4], [77.66]], information)


def capacity(seen, span, **tables):
    result = pirp.solve({"maximize": f"I(b; {seen})", "parameters": {"b": {"range": span}}, **tables})[0]
    assert result.converged
    return result.lower


@pytest.mark.parametrize(
    ("law", "ends"), [("exponential(b)", [-np.inf, 1]), ("normal(b, 1)", [0, 1.5]), ("weibull(0.6, b)", [-np.inf, 2])]
)
def test_the_totals_of_two_censored_draws_say_as_much_as_both(law, ends):
    draw = {"law": law, "censor": ends}
    both = capacity("y, z", [0.5, 3], statistics={"y": draw, "z": draw})
    assert capacity("y", [0.5, 3], n=2, observations={"y": draw}) == pytest.approx(both, abs=2e-6)


def test_lifetimes_that_are_censored_far_out_have_a_gamma_total():
    draws = {"y": {"law": "exponential(b)", "censor": [-np.inf, 40]}}
    total = capacity("y", [1, 2], statistics={"y": "gamma(12, b)"})
    assert capacity("y", [1, 2], n=12, observations=draws) == pytest.approx(total, abs=2e-6)


@pytest.mark.parametrize(
    ("statistics", "seen", "same"),
    [
        ({"y": "normal(b * [1, 2], 1)", "z": "y > 0"}, "z", "bernoulli(Phi(b * [1, 2]))"),
        ({"y": "poisson(b * [1, 2, 0.5])", "z": "sum(y)"}, "z", "poisson(3.5 * b)"),
        ({"y": "poisson([b, 1])", "z": "sum(y)"}, "y | z = 6", "binomial(6, b / (b + 1))"),
    ],
)
def test_a_function_of_a_vector_has_the_capacity_of_its_own_law(statistics, seen, same):
    own = capacity("z", [0.1, 2], statistics={"z": same})
    assert capacity(seen, [0.1, 2], statistics=statistics) == pytest.approx(own, abs=2e-6)


@pytest.mark.parametrize("command", [pirp.limit, pirp.solve])
def test_an_invalid_row_of_a_short_vector_is_named_with_its_value(command):
    with pytest.raises(pirp.InputError, match=r"must be a whole number, 0 or more, but it is 2\.5 in row 2"):
        command(model("binomial(m, p * [1, 0.5, 0.2])", {"m": [5, 2.5, 5]}, p=(0, 1)))
