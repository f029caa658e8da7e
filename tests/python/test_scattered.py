"""Sparse channels on which most rows keep weight, against bounds that SciPy recomputes."""

import numpy as np
import pytest
from scipy import sparse

import pirp
from bench.scattered import one_deletion, scattered, scores

CHANNELS = {
    "random": lambda: scattered(12_000, 8, 3000),
    "more outputs than the rows can reach": lambda: scattered(6000, 4, 5000),
    "cells of many sizes": lambda: scattered(8000, 10, 3000, concentration=0.1),
    "repeated rows": lambda: sparse.vstack([scattered(3000, 8, 1500)] * 3).tocsr(),
    "blocks": lambda: sparse.kron(scattered(8000, 4, 4000), np.full((1, 8), 1 / 8)).tocsr(),
    "one deletion": lambda: one_deletion(12),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_the_prior_has_the_gap_that_is_claimed(name):
    p = CHANNELS[name]()
    found = pirp.capacity(p)
    r = scores(p, found.weights, floor=2.0**-60 / p.shape[1] if name == "blocks" else 1e-300)
    assert found.lower == pytest.approx(found.weights @ r, abs=1e-11)
    assert found.upper - found.lower <= 1e-6
    assert r.max() == pytest.approx(found.upper, abs=1e-9)


def test_a_tight_tolerance_is_reached():
    p = scattered(12_000, 8, 3000)
    found = pirp.capacity(p, tol=1e-11)
    assert scores(p, found.weights).max() - found.lower <= 1.1e-11


@pytest.mark.parametrize("budgets", [[0.3], [0.9], [0.02], [0.3, 0.4, 0.6]])
def test_budgets_are_kept_and_priced(budgets):
    p = scattered(12_000, 8, 3000)
    costs = np.random.default_rng(1).uniform(size=(len(budgets), p.shape[0]))
    found = pirp.capacity(p, cost=list(costs), budget=[[budget] for budget in budgets])[0]
    r = scores(p, found.weights)
    multipliers = np.array([constraint.multiplier for constraint in found.constraints])
    assert np.all(costs @ found.weights <= np.array(budgets) + 1e-12)
    assert np.max(r - multipliers @ (costs - np.array(budgets)[:, None])) - found.weights @ r <= 1.001e-6


def test_groups_are_conditioned_on():
    p = scattered(12_000, 8, 3000)
    groups = np.arange(3000) % 5
    found = pirp.capacity(p, groups=groups)
    by_group = p @ sparse.csr_array(np.eye(5)[groups])
    r = scores(p, found.weights) - scores(by_group, found.weights)
    assert r.max() - found.weights @ r <= 1.001e-6


def test_a_stop_leaves_true_bounds():
    p = one_deletion(14)
    with pytest.warns(pirp.ConvergenceWarning):
        found = pirp.capacity(p, tol=1e-12, time_limit=0.2)
    assert found.lower == pytest.approx(found.weights @ scores(p, found.weights), abs=1e-11)
    assert found.lower < 7.2394978 and 7.2394974 < found.upper < 7.25
