"""Simulated laws far from their usual members: wide, skewed, censored, hidden or surprising."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import pirp

LINE = [-np.inf, np.inf]


def model(values, statistics, maximize="I(x; y)", **parameters):
    return {"maximize": maximize, "parameters": {"x": {"values": values}} | parameters, "statistics": statistics}


def assert_estimates(tried, truth, **options):
    found = pirp.evaluate(tried, columns="sampled", **options)[0]
    assert found.converged
    allowed = 4 * found.information_standard_error + (found.discretization_error or 0) + 1e-4
    assert found.information == pytest.approx(truth, abs=allowed)


def information_of(rows):
    """Of the even prior on the first axis, summed over the last."""
    return special.rel_entr(rows, rows.mean(axis=0)).sum(axis=-1).mean(axis=0)


def censored(law, *ends):
    return {"y": {"law": law, "censor": list(ends)}}


MODELS = {
    "widest between its parent's extremes": model(
        [0.3, 1], {"z": "uniform(0, 1)", "y": "binomial(20, x * z)"}, "I(x; y | z)"
    ),
    "widest at a contrast": model(
        [0, 1], {"s": "bernoulli(0.5)", "t": "bernoulli(0.5)", "y": "poisson(exp(1 + 2 * x * (s - t)))"},
        "I(x; y | s, t)",
    ),
    "count censored below": model([100, 200], censored("neg_binomial_2(x, 1)", 100, np.inf)),
    "count censored above": model([5000, 10000], censored("neg_binomial_2(x, 2)", 0, 10000)),
    "large count censored": model([1e6, 1.001e6], censored("poisson(x)", 0, 1000500)),
    "censored mixture of far counts": model(
        [1, 3], censored("mixture(0.5, poisson(x), 0.5, poisson(1e5 + 100 * x))", 1, 100200)
    ),
    "wide truncated count": model([300, 900], {"y": {"law": "neg_binomial_2(x, 0.5)", "truncate": [1, np.inf]}}),
    "peaks at both ends": model([0.2, 2], {"y": "beta_binomial(10000, x, 0.3)"}),
    "peak at 0 and a long tail": model([0.1, 1], {"y": "neg_binomial_2(1000, x)"}),
    "hidden count": model(
        [0.3, 1], {"u": "uniform(0, 1)", "z": "binomial(20, x * u)", "y": "normal(z, 0.3)"}, "I(x; y | u)"
    ),
    "hidden count that no probe sees wide": model(
        [10, 14], {"u": "binomial(6, 0.4)", "z": "poisson(0.2 + x * (u == 2))", "y": "binomial(z, 0.9)"}, "I(x; y | u)"
    ),
    "hidden chance": model([1, 5], {"z": "beta(x, x)", "y": "binomial(20, z)"}),
    "pole that censoring hides": model([0.05, 1], censored("beta(x, x)", 0.01, 0.99)),
    "pole that censoring leaves": model([0.005, 0.02], censored("gamma(x, 1)", 0, 1)),
    "surprising condition": model(
        [0, 1, 2], {"s": "normal(q, 1)", "y": "normal(x * q, 1)"}, "I(x; y | s = 7)",
        q={"range": LINE, "prior": "normal(0, 1)"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", MODELS)
def test_unusual_members_are_simulated_as_they_are_listed(name):
    assert_estimates(MODELS[name], pirp.evaluate(MODELS[name], columns="exact", tol=1e-4)[0].information)


def test_a_count_is_right_at_corners_that_no_probe_visits():
    signs = np.array([1, -1, 1, 1, -1, -1, 1, -1, 1, -1])
    tried = {
        "maximize": "I(x; y)",
        "data": {"w": 0.15 * signs},
        "parameters": {"x": {"range": [-1, 1], "size": 10}},
        "statistics": {"y": "poisson(exp(sum(w * x)))"},
    }
    alike = {"maximize": "I(x; y)", "parameters": {"x": {"range": [-1.5, 1.5]}}, "statistics": {"y": "poisson(exp(x))"}}
    assert pirp.solve(tried)[0].lower == pytest.approx(pirp.solve(alike)[0].lower, abs=2e-3)


def test_a_pole_beside_a_truncation_that_moves_is_simulated():
    values = np.array([0.2, 1])

    def at_log_distance_from_1(t):
        w = np.exp(t)
        rows = w * stats.beta.pdf(w, values, 2) * (w < 1 - values / 10) / stats.beta.cdf(1 - values / 10, values, 2)
        return information_of(rows[:, None])

    truth = integrate.quad(at_log_distance_from_1, -150, 0, points=[-30, -5, np.log(0.9), np.log(0.98)])[0]
    assert_estimates(model(list(values), {"y": {"law": "beta(2, x)", "truncate": ["x / 10", 1]}}), truth)


@pytest.mark.parametrize(
    ("own", "named"),
    [
        ("-(y - x * (z - w))^2 / 2", "normal(x * (z - w), 1)"),
        ("-(y - x * z)^2 * exp(z^2 / 27) / 2", "normal(x * z, exp(-z^2 / 54))"),
    ],
)
def test_the_users_density_follows_its_parents(own, named):
    def given_parents(law):
        return model([1, 3], {"z": "normal(0, 3)", "w": "normal(0, 3)", "y": law}, "I(x; y | z, w)")

    truth = pirp.evaluate(given_parents(named), columns="sampled", tol=2e-3)[0].information
    assert_estimates(given_parents({"log_density": own, "support": LINE}), truth, tol=0.1)


def test_the_users_density_is_refused_where_no_probe_saw_it():
    wide_at_2 = {"log_density": "-(y - x)^2 * exp(-8 * (z == 2))", "support": LINE}
    with pytest.raises(pirp.InputError, match="cannot be simulated"):
        pirp.evaluate(model([0, 1], {"z": "binomial(8, 0.5)", "y": wide_at_2}, "I(x; y | z)"), columns="sampled")


@pytest.mark.parametrize("command", [pirp.evaluate, pirp.solve])
def test_a_draw_that_fails_is_reported_though_its_parent_is_hidden(command):
    tried = model([1, 2], {"z": "normal(x, 1)", "y": "binomial(5, z / 3)"})
    with pytest.raises(pirp.InputError, match=r"near x = |probability"):
        command(tried, columns="sampled", time_limit=10)


def test_a_condition_beyond_the_priors_tails_is_refused():
    with pytest.raises(pirp.InputError, match="says too much"):
        pirp.evaluate(MODELS["surprising condition"] | {"maximize": "I(x; y | s = 25)"}, columns="sampled")


@pytest.mark.parametrize(
    "child",
    [
        "mixture(0.5, bernoulli(abs(u + 0.345) < 1.4e-5), 0.5, bernoulli(0.1))",
        {"log_density": "y * 3 * (abs(u + 0.345) < 1.4e-5)", "support": [0, 1], "discrete": True},
    ],
    ids=["mixture", "own"],
)
def test_a_narrow_window_in_any_law_is_not_left_to_a_search(child):
    laws = {"u": "double_exponential(x, 7.9e-6)", "y": child}
    with pytest.raises(pirp.InputError, match="nodes"):
        pirp.solve({"maximize": "I(x; y)", "parameters": {"x": {"range": [-1, 1]}}, "statistics": laws})


def test_a_model_that_neither_route_takes_is_refused_with_both_causes():
    laws = {"u": "double_exponential(x, 7.9e-6)", "s": "bernoulli(Phi(1e5 * u))", "y": "bernoulli(abs(u) < 1.4e-5)"}
    with pytest.raises(pirp.InputError, match=r"Nor can it be simulated: .*fixed value"):
        pirp.solve({"maximize": "I(x; y | s = 1)", "parameters": {"x": {"range": [-1, 1]}}, "statistics": laws})
