"""Estimates where a few draws would miss what matters: rare outcomes, far points, and mass beside an end."""

import numpy as np
import pytest

import pirp


def model(statistics, x, **more):
    return {"maximize": "I(x; y)", "parameters": {"x": x}, "statistics": statistics} | more


def assert_estimates(tried, capacity):
    found = pirp.solve(tried, columns="sampled")[0]
    assert found.converged
    allowed = 4 * found.standard_error
    assert capacity - 0.3e-2 * min(1, capacity) - allowed <= found.lower <= capacity + allowed


def test_a_rare_erasure_does_not_name_its_atom():
    erasure = model({"y": "mixture(0.995, normal(x, 0.02), 0.005, normal(-9, 1))"}, {"integers": [1, 40]})
    assert_estimates(erasure, 0.995 * np.log(40))


def test_outcomes_that_the_first_draws_miss_are_waited_for():
    rare = model({"y": "bernoulli(x)"}, {"range": [0, 1e-4]})
    assert_estimates(rare, pirp.capacity([[1, 0], [1 - 1e-4, 1e-4]], tol=1e-12).lower)


def test_points_far_from_every_atom_are_found():
    assert_estimates(model({"y": "normal(x, 0.01)"}, {"integers": [1, 500]}), np.log(500))


@pytest.mark.parametrize("law", ["beta(1, x)", "beta(x, 1)", "gamma(x / 10, 1)"])
def test_draws_keep_their_distance_from_an_end(law):
    tried = model({"y": law}, {"range": [0.01, 1]})
    assert_estimates(tried, pirp.solve(tried, columns="exact")[0].lower)


def test_a_mixture_with_mass_within_rounding_of_an_end_is_not_simulated():
    with pytest.raises(pirp.InputError, match="within rounding of an end"):
        pirp.solve(model({"y": "mixture(0.5, beta(1, x), 0.5, beta(3, 3))"}, {"range": [0.01, 1]}), columns="sampled")
