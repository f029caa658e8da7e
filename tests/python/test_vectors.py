"""Models with data and vectors, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
from scipy import special, stats
from scipy.special import expit

import pirp

RANDOM = np.random.default_rng(1)
X = np.round(RANDOM.normal(size=60), 2)
LINE = np.c_[np.ones(60), X]
DOSES = np.r_[0, 0, np.round(np.exp(RANDOM.normal(size=30)), 2)]
NORMAL_NODES, NORMAL_WEIGHTS = special.roots_hermitenorm(120)
NORMAL_WEIGHTS /= NORMAL_WEIGHTS.sum()
AB = {"a": {"range": [-2, 3]}, "b": {"range": [0, 4]}}
AB_POINTS = {"a": [0, 1, -2], "b": [1, 3.5, 0.2]}


def model(maximize, parameters, statistics=None, **more):
    return {"maximize": maximize, "parameters": parameters, "statistics": statistics or {}, **more}


def gram(design, weights):
    return design.T @ (design * np.asarray(weights)[..., None])


def logistic(design, beta):
    return gram(design, expit(design @ beta) * expit(-design @ beta))


def assert_follows(prior, at, information, tolerance=1e-7):
    """The prior is in proportion to the root determinant."""
    expected = [
        np.linalg.slogdet(np.atleast_2d(information(*point)))[1] / 2 for point in zip(*at.values(), strict=True)
    ]
    logs = np.log(prior.density) if prior.normalized else prior.log_density
    np.testing.assert_allclose(np.diff(logs), np.diff(expected), atol=tolerance)


def probit(a, b):
    eta = LINE @ [a, b]
    return gram(LINE, np.exp(2 * stats.norm.logpdf(eta) - stats.norm.logcdf(eta) - stats.norm.logsf(eta)))


@pytest.mark.parametrize(
    ("law", "information"),
    [
        ("bernoulli(inv_logit(a + b * x))", lambda a, b: logistic(LINE, [a, b])),
        ("bernoulli(Phi(a + b * x))", probit),
        ("poisson(exp(a + b * x))", lambda a, b: gram(LINE, np.exp(LINE @ [a, b]))),
        ("gamma(3, 3 / exp(a + b * x))", lambda a, b: gram(LINE, np.ones(60))),
        (
            "student_t(4, exp(a) * sin(b * x), 1)",
            lambda a, b: gram(np.c_[np.sin(b * X), X * np.cos(b * X)], np.exp([2 * a])),
        ),
    ],
)
def test_a_regression_has_the_jeffreys_prior_of_its_design(law, information):
    run = pirp.limit(model("I(a, b; y)", AB, {"y": law}), data={"x": X}, at=AB_POINTS)
    assert_follows(run.jeffreys, AB_POINTS, information)


def test_a_regression_prior_has_mass_one_and_is_the_limit_in_n():
    nodes, weights = special.roots_legendre(40)
    a, b = np.meshgrid(0.5 + 2.5 * nodes, 2 + 2 * nodes)
    at = {"a": a.ravel(), "b": b.ravel()}
    run = pirp.limit(model("I(a, b; y)", AB, {"y": "binomial(n, inv_logit(a + b * x))"}, n=3), data={"x": X}, at=at)
    assert run.regime == "regular"
    assert run.jeffreys.proper
    assert run.jeffreys.density @ np.outer(2 * weights, 2.5 * weights).ravel() == pytest.approx(1, abs=1e-6)
    np.testing.assert_allclose(run.limit.density, run.jeffreys.density, rtol=1e-6)


def test_weights_far_beyond_the_digits_of_a_double_keep_the_determinant():
    wide = {"a": {"range": [-50, 50]}, "b": {"range": [-50, 50]}}
    at = {"a": [0, 20, 45], "b": [1, 3, 4]}
    run = pirp.limit(
        model("I(a, b; y)", wide, {"y": "bernoulli(inv_logit(10 * a + 30 * b * x))"}), data={"x": X}, at=at
    )

    def by_cauchy_binet(a, b):
        logs = special.log_expit(10 * a + 30 * b * X) + special.log_expit(-10 * a - 30 * b * X)
        pairs = [(i, j) for i, j in itertools.combinations(range(60), 2) if X[i] != X[j]]
        return special.logsumexp([logs[i] + logs[j] + 2 * np.log(abs(X[i] - X[j])) for i, j in pairs]) / 2

    expected = [by_cauchy_binet(*point) for point in zip(*at.values(), strict=True)]
    logs = np.log(run.jeffreys.density) if run.jeffreys.normalized else run.jeffreys.log_density
    np.testing.assert_allclose(np.diff(logs), np.diff(expected), atol=1e-6)


@pytest.mark.parametrize("curve", ["d^h / (k^h + d^h)", "inv_logit(h * (log(d) - log(k)))"])
def test_a_dose_of_zero_adds_nothing(curve):
    def information(k, h):
        chance = expit(h * np.log(DOSES[2:] / k))
        return gram(np.c_[np.full(30, -h / k), np.log(DOSES[2:] / k)], chance * (1 - chance))

    at = {"k": [1, 0.2, 9], "h": [1, 3, 0.6]}
    parameters = {"k": {"range": [0.1, 10]}, "h": {"range": [0.5, 4]}}
    run = pirp.limit(model("I(k, h; y)", parameters, {"y": f"binomial(10, {curve})"}), data={"d": DOSES}, at=at)
    assert_follows(run.jeffreys, at, information)


@pytest.mark.parametrize("maximize", ["I(v, k; y)", "I(v, k; y | s)"])
def test_an_unknown_scale_of_errors_changes_only_the_constant(maximize):
    parameters = {
        "v": {"range": [1, 5]},
        "k": {"range": [0.1, 10]},
        "s": {"range": [0.1, 2], "prior": "lognormal(0, 1)"},
    }
    at = {"v": [1, 2, 4], "k": [1, 0.2, 9]}
    run = pirp.limit(model(maximize, parameters, {"y": "normal(v * d / (k + d), s)"}), data={"d": DOSES}, at=at)
    assert_follows(run.jeffreys, at, lambda v, k: gram(np.c_[DOSES / (k + DOSES), v * DOSES / (k + DOSES) ** 2], [1]))


def test_many_parameters_get_a_density_up_to_a_constant():
    random = np.random.default_rng(2)
    groups = np.r_[np.arange(1, 31), random.integers(1, 31, 30)]
    points = random.uniform(-1, 1, (3, 31))
    parameters = {"m": {"range": [-2, 2], "size": "max(g)"}, "b": {"range": [-1, 1]}}
    stated = model("I(m, b; y)", parameters, {"y": "binomial(n, inv_logit(m[g] + b * x))"}, n=4)
    run = pirp.limit(stated, data={"g": groups, "x": X}, at={"m": points[:, :30], "b": points[:, 30]})
    assert run.regime == "regular"
    for prior in (run.jeffreys, run.limit):
        assert prior.normalized is False
        assert_follows(prior, run.at, lambda *beta: logistic(np.c_[np.eye(30)[groups - 1], X], beta))


@pytest.mark.parametrize("law", ["categorical(", "multinomial(7, "])
def test_a_matrix_gives_each_row_its_chances(law):
    def information(*slopes):
        chances = [special.softmax([0, *np.multiply(slopes, x)])[1:] for x in X]
        return sum(x * x * (np.diag(p) - np.outer(p, p)) for x, p in zip(X, chances, strict=True))

    statistics = {"y": law + "softmax([[0, u[1] * z, u[2] * z] for z in x]))"}
    stated = model("I(u; y)", {"u": {"range": [-2, 2], "size": 2}}, statistics)
    run = pirp.limit(stated, data={"x": X}, at={"u": [[0, 0], [1, -1], [2, 0.3]]})
    assert_follows(run.jeffreys, run.at, information)


@pytest.mark.parametrize("length", [4, 40])
def test_a_stationary_autoregression_has_its_known_prior(length):
    stated = model(
        "I(rho; y)",
        {"rho": {"range": [-0.95, 0.95]}},
        {"y": "multi_normal(0, S)"},
        define={"S": f"[[rho^abs(i - j) / (1 - rho^2) for j in 1:{length}] for i in 1:{length}]"},
    )
    at = {"rho": [0.1, 0.9, -0.5]}
    assert_follows(
        pirp.limit(stated, at=at).jeffreys, at, lambda rho: (length - 1) / (1 - rho**2) + 2 * rho**2 / (1 - rho**2) ** 2
    )


def test_random_covariates_are_averaged_inside_the_determinant():
    observations = {"x": "normal(0, 1)", "y": "bernoulli(inv_logit(a + b * x))"}
    run = pirp.limit(model("I(a, b; y | x)", AB, observations=observations, n=9), at=AB_POINTS)
    design = np.c_[np.ones(120), NORMAL_NODES]
    for prior in (run.jeffreys, run.limit):
        assert_follows(
            prior, AB_POINTS, lambda *p: gram(design, NORMAL_WEIGHTS * expit(design @ p) * expit(-design @ p)), 1e-5
        )


def test_a_latent_value_behind_each_draw_is_integrated_out():
    def information(a):
        counts, chances = np.arange(5)[:, None], expit(a + NORMAL_NODES)
        masses = stats.binom.pmf(counts, 4, chances) * NORMAL_WEIGHTS
        return np.sum((masses * (counts - 4 * chances)).sum(1) ** 2 / masses.sum(1))

    observations = {"u": "normal(0, 1)", "y": "binomial(4, inv_logit(a + u))"}
    at = {"a": [0, 2, -3]}
    run = pirp.limit(model("I(a; y)", {"a": {"range": [-3, 3]}}, observations=observations, n=9), at=at)
    for prior in (run.jeffreys, run.limit):
        assert_follows(prior, at, information, 1e-6)


def product_of(laws):
    row = np.ones(1)
    for masses in laws:
        row = np.outer(row, masses).ravel()
    return row


GRID = {"a": {"range": [-2, 0], "points": 3}, "b": {"range": [0, 1], "points": 4}}
SMALL = np.array([-1.5, -1, -0.7, -0.3, 0, 0.2, 0.4, 0.5, 0.9, 1, 1.1, 1.3, 1.8])


@pytest.mark.parametrize(
    ("law", "x", "masses"),
    [
        ("bernoulli(inv_logit(a + b * x))", SMALL, lambda a, b: [[1 - p, p] for p in expit(a + b * SMALL)]),
        (
            "bernoulli(inv_logit(a + b * (x - mean(x)) / sd(x) + sin(x)))",
            SMALL,
            lambda a, b: [[1 - p, p] for p in expit(a + b * stats.zscore(SMALL, ddof=1) + np.sin(SMALL))],
        ),
        (
            "bernoulli(Phi(a + b * x))",
            [-1, 1] * 20,
            lambda a, b: [stats.binom.pmf(range(21), 20, p) for p in stats.norm.cdf([a - b, a + b])],
        ),
        (
            "poisson(exp(a + b * x))",
            [-2, -1, 0],
            lambda a, b: [stats.poisson.pmf(range(18), np.exp(a + b * x)) for x in (-2, -1, 0)],
        ),
    ],
)
def test_a_sufficient_statistic_has_the_capacity_of_all_outcomes(law, x, masses):
    rows = [product_of(masses(a, b)) for a in np.linspace(-2, 0, 3) for b in np.linspace(0, 1, 4)]
    found = pirp.solve(model("I(a, b; y)", GRID, {"y": law}), data={"x": x}, tol=1e-9)[0]
    assert found.lower == pytest.approx(pirp.capacity(np.array(rows), tol=1e-9).lower, abs=1e-8)


@pytest.mark.parametrize(
    ("law", "same"),
    [
        ("binomial(floor(abs(x) * 3), p)", f"binomial({np.floor(abs(X) * 3).sum()}, p)"),
        ("poisson(p * abs(x))", f"poisson(p * {abs(X).sum()})"),
        ("normal(p * x + 1, 2)", f"normal(p * {np.linalg.norm(X)}, 2)"),
        ("exponential([1 + p for u in x])", "gamma(60, 1 + p)"),
        ("multi_normal(p, [[1, 0.5], [0.5, 1]])", "normal(p, sqrt(0.75))"),
        ("multinomial(4, [p / 2, p / 2, 1 - p])", "binomial(4, p)"),
        ("poisson(sum(p * u^2 for u in x))", f"poisson(p * {X @ X})"),
    ],
)
def test_rows_that_amount_to_one_number_have_its_capacity(law, same):
    def capacity(text):
        return pirp.solve(model("I(p; y)", {"p": {"range": [0, 1]}}, {"y": text}), data={"x": X})[0].lower

    assert capacity(law) == pytest.approx(capacity(same), abs=2e-6)


def test_draws_with_a_discrete_covariate_reduce_to_counts():
    observations = {"x": "bernoulli(0.3)", "y": "bernoulli(inv_logit(a + b * x))"}
    rows = [
        product_of([[0.7 * expit(-a), 0.7 * expit(a), 0.3 * expit(-a - b), 0.3 * expit(a + b)]] * 4)
        for a in np.linspace(-2, 0, 3)
        for b in np.linspace(0, 1, 4)
    ]
    found = pirp.solve(model("I(a, b; y | x)", GRID, observations=observations, n=4), tol=1e-9)[0]
    assert found.lower == pytest.approx(pirp.capacity(np.array(rows), tol=1e-9).lower, abs=1e-8)


def test_whole_and_logarithmic_parameters_take_their_values():
    chosen = model("I(k; y)", {"k": {"integers": [1, 3]}}, {"y": "bernoulli(v[k])"})
    found = pirp.solve(chosen, data={"v": [0, 0.2, 1]})[0]
    assert found.lower == pytest.approx(np.log(2))
    assert found.prior.atoms["k"].tolist() == [1, 3]
    decades = model(
        "I(r; y)", {"r": {"range": [1e-2, 1e4], "points": 4, "scale": "log"}}, {"y": "lognormal(log(r), 0.1)"}
    )
    assert pirp.solve(decades)[0].prior.atoms["r"].tolist() == [1e-2, 1, 1e2, 1e4]


def test_a_prior_on_a_logarithmic_grid_is_a_density_in_the_parameter():
    def capacity(points):
        scale = {"range": [0.01, 100], "prior": "lognormal(0, 0.5)", **points}
        return pirp.solve(model("I(p; y)", {"p": {"values": [0, 1]}, "s": scale}, {"y": "poisson(s + p)"}))[0].lower

    assert capacity({"points": 60, "scale": "log"}) == pytest.approx(capacity({}), abs=1e-6)


@pytest.mark.parametrize(
    ("command", "parameters", "law", "message"),
    [
        (
            pirp.limit,
            {"p": {"range": [0, 1], "size": 3}},
            "normal(p[1] + p[2] * x + p[3] * (2 * x - 1), 1)",
            r"full rank: p\[3\] has the effect of a combination of p\[1\], p\[2\]",
        ),
        (pirp.limit, {"p": {"range": [0, 1]}}, "poisson(p + x)", r"not negative, but it is -1.3 in row 4 at p = 0"),
        (
            pirp.limit,
            {"p": {"range": [0, 2]}},
            "multi_normal(0, [[p^abs(i - j) for j in 1:30] for i in 1:30])",
            "positive definite",
        ),
        (pirp.solve, {"p": {"integers": [1, 61]}}, "normal(x[p], 1)", "from 1 to 60, but it is 61 at p = 61"),
        (pirp.solve, {"p": {"range": [0, 1], "size": 2}}, "normal(p * x, 1)", "p has 2 elements, but x has 60"),
        (pirp.solve, {"p": {"integers": [0.5, 2]}}, "normal(p, 1)", "whole numbers"),
        (pirp.solve, {"p": {"range": [0, 1], "points": 3, "scale": "log"}}, "normal(p, 1)", "must be positive"),
        (pirp.limit, {"p": {"range": [0, 1], "size": 10**6}}, "normal(p, 1)", "from 1 to 5000"),
    ],
)
def test_a_fault_is_named_in_the_users_terms(command, parameters, law, message):
    with pytest.raises(pirp.InputError, match=r"line \d+: .*" + message):
        command(model("I(p; y)", parameters, {"y": law}), data={"x": X})
