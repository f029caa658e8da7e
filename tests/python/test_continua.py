"""Continua in several ranges, against bounds that NumPy recomputes."""

import numpy as np
import pytest

import pirp
from bench.continua import Model, true_bounds

MODELS = {
    "hundreds of atoms": Model(2, [156, 134], ["0.02 + 0.9 * a * exp(-0.84 * b)", "b * (1 - 0.15 * a)"]),
    "a jump, a curved border and a budget": Model(
        2,
        [188, 186],
        ["0.8 * a + 0.15 * (b > 0.58)", "0.02 + 0.9 * b * exp(-0.17 * a)"],
        where="a^2 + b^2 <= 1",
        budgets={"a": 0.13},
    ),
    "a tight tolerance": Model(
        2, [103, 192], ["min(1.3 * a, 0.7 + 0.3 * a)", "(b + 0.19 * a) / 1.19"], where="b <= a", tol=1e-8
    ),
    "a maximum on a fold, beside no peak of the scan": Model(
        3,
        [20, 20, 7],
        ["min(1.3 * a, 0.7 + 0.3 * a)", "0.5 + 0.45 * sin(3 * b + 0.28 * c)", "0.8 * c + 0.15 * (a > 0.34)"],
        where="a + b <= 1",
    ),
    "a direction that the data cannot see": Model(3, [33, 34], ["0.8 * a + 0.15 * (b > 0.6)", "(b + 0.74 * c) / 1.74"]),
    "values of S that the prior avoids": Model(2, [100, 100], ["a * b + (1 - b) / 4", "b"], given=True),
}
CROWDED = MODELS["hundreds of atoms"]


@pytest.mark.parametrize("name", MODELS)
def test_the_prior_has_the_gap_that_is_claimed(name):
    model = MODELS[name]
    found = pirp.solve(model.spec())[0]
    lower, upper = true_bounds(model, found)
    assert found.converged
    assert found.lower == pytest.approx(lower, abs=1e-11)
    assert upper <= found.upper + 1e-11 <= found.lower + model.tol + 2e-11


def test_cuts_that_touch_nothing_change_nothing_however_many():
    plain = Model(2, [9, 9], ["a", "b"], where="a + b <= 1.2").spec()
    far = [f"{np.cos(angle)} * a + {np.sin(angle)} * b <= 2" for angle in np.linspace(0, 6, 70)]
    found = pirp.solve(plain | {"where": [*far, plain["where"]]})[0]
    assert found.converged and found.lower == pytest.approx(pirp.solve(plain)[0].lower, abs=2e-6)


def test_independent_ranges_add_their_capacities():
    def one(n):
        spec = {"maximize": "I(a; t)", "parameters": {"a": {"range": [0, 1]}}, "statistics": {"t": f"binomial({n}, a)"}}
        return pirp.solve(spec, tol=1e-10)[0].lower

    both = pirp.solve(Model(2, [150, 90], ["a", "b"]).spec())[0]
    assert both.lower - 1e-9 <= one(150) + one(90) <= both.upper
    assert len(both.prior.weights) > 130
    places = list(zip(both.prior.atoms["a"], both.prior.atoms["b"], strict=True))
    assert places == sorted(set(places))


def test_an_interrupt_among_clusters_leaves_a_prior_with_valid_bounds():
    def stop(step):
        if step.kind == "cluster":
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError) as raised:
        pirp.solve(CROWDED.spec(), trace=stop)
    stopped, whole = raised.value.result[0], pirp.solve(CROWDED.spec())[0]
    assert stopped.stop == "interrupted"
    assert stopped.lower == pytest.approx(true_bounds(CROWDED, stopped, climbers=1)[0], abs=1e-11)
    assert whole.lower - 0.05 < stopped.lower <= whole.upper <= stopped.upper < np.inf


def test_a_checkpoint_of_clusters_saves_most_rounds(tmp_path):
    def rounds():
        steps = []
        assert pirp.solve(CROWDED.spec(), checkpoint=tmp_path / "kept", trace=steps.append)[0].converged
        return sum(step.kind == "cluster" for step in steps)

    first, again = rounds(), rounds()
    assert again < first / 2
