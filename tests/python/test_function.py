"""The user's own code in a model."""

import pickle

import numpy as np
import pytest
from scipy import integrate

import pirp

TIMES = np.array([0.5, 1, 2, 4])
GROWTH = {"maximize": "I(rate, limit; y)", "parameters": {"rate": {"range": [0.5, 2]}, "limit": {"range": [1, 2]}}}


def with_function(f, call="f(rate, limit)", **keywords):
    return GROWTH | {"define": {"f": pirp.Function(f, size=4, **keywords)}, "statistics": {"y": f"normal({call}, 0.2)"}}


def by_solver(points):
    rate, limit = points.T
    start = np.full(len(points), 0.1)
    return integrate.solve_ivp(lambda _, y: rate * y * (1 - y / limit), (0, 4), start, t_eval=TIMES, rtol=1e-7).y


def by_formula(points):
    rate, limit = points.T[..., None]
    return limit / (1 + (limit / 0.1 - 1) * np.exp(-rate * TIMES))


def slopes(points):
    steps = 1e-20j * np.eye(2)
    return np.stack([by_formula(points + step).imag / 1e-20 for step in steps], axis=-1)


@pytest.fixture(scope="module")
def closed_form():
    law = "normal(limit / (1 + (limit / 0.1 - 1) * exp(-rate * t)), 0.2)"
    return GROWTH | {"data": {"t": TIMES}, "statistics": {"y": law}}


@pytest.mark.parametrize("model", [with_function(by_solver), with_function(by_formula, jacobian=slopes)])
def test_an_ode_agrees_with_its_closed_form(model, closed_form):
    (found,) = pirp.solve(model)
    assert found.converged and found.covers == "search"
    (scored,) = pirp.evaluate(closed_form, prior=found, columns="sampled")
    assert found.lower == pytest.approx(scored.information, abs=4e-3)
    assert scored.regret < 4e-3


def test_a_result_keeps_its_function_until_it_is_stored():
    run = pirp.solve(with_function(by_formula))
    atoms = np.array(list(run[0].prior.atoms.values())).T
    np.testing.assert_allclose(np.transpose(list(run[0].predictions().values())), by_formula(atoms))
    assert pirp.solve(run)[0].lower == run[0].lower
    stored = pickle.loads(pickle.dumps(run))
    assert stored[0].lower == run[0].lower and stored.plot().axes
    with pytest.raises(pirp.InputError, match="your own code"):
        pirp.solve(stored)


def raises_at_a_corner(points):
    if ((points == [2, 2]).all(axis=1)).any():
        raise ValueError("too stiff")
    return by_formula(points)


def undefined_at_a_corner(points):
    return np.where((points == [2, 2]).all(axis=1, keepdims=True), np.nan, by_formula(points))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (raises_at_a_corner, r"ValueError: too stiff.* at rate = 2, limit = 2"),
        (undefined_at_a_corner, "f gave nan at rate = 2, limit = 2"),
        (lambda points: by_formula(points).T, "returned the shape"),
        (lambda points: by_formula(points) * 1j, "TypeError"),
    ],
)
def test_a_fault_ends_the_run_with_the_point_that_caused_it(f, message):
    with pytest.raises(pirp.InputError, match=message):
        pirp.solve(with_function(f))


@pytest.mark.parametrize("way_out", [KeyboardInterrupt, SystemExit])
def test_ctrl_c_or_exit_within_the_function_ends_the_run(way_out):
    def interrupted(_):
        raise way_out

    with pytest.raises(way_out):
        pirp.solve(with_function(interrupted))


def test_what_needs_a_formula_says_so():
    with pytest.raises(pirp.InputError, match="your own code"):
        pirp.solve(with_function(by_formula), columns="exact")
    with pytest.raises(pirp.InputError, match="within a loop"):
        pirp.solve(with_function(by_formula, "[f(rate + i, limit)[1] for i in 1:3]"))
