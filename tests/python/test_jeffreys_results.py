"""Jeffreys' prior, log densities and whole numbers, on their way through JSON, tables and pictures."""

import json
import pickle

import numpy as np
import pytest
import scipy.stats

import pirp
from tests.support.formula_models import CASES, T, model

LARGE = CASES["long data"]
COIN = model("binomial(10, p)", {}, p=(0, 1))
URN = {
    "maximize": "I(N; y)",
    "parameters": {"N": {"integers": [2_000_000, 2_000_003]}},
    "statistics": {"y": "binomial(N - 1999999, 0.9)"},
}


def test_a_log_density_of_minus_infinity_survives(tmp_path):
    run = pirp.limit(LARGE.model, at={"b": [*LARGE.points, [9] * 5]}, out=[tmp_path / "r.json", tmp_path / "r.csv"])
    expected = [0, LARGE.truth(LARGE.points[1]) - LARGE.truth(LARGE.points[0]), -np.inf]
    for one in (run, pirp.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(run))):
        assert one.jeffreys.log_density == pytest.approx(expected)
    table = run.to_pandas("jeffreys")
    assert table.log_density.tolist() == pytest.approx(expected)
    assert set(table.prior) == {"jeffreys"}
    assert (tmp_path / "r.csv").read_text().endswith(",0,-inf,jeffreys\n")


def test_a_table_of_jeffreys_prior_is_computed_from_the_recorded_model():
    table = pirp.solve(COIN).to_pandas("jeffreys")
    assert table.density.to_numpy() == pytest.approx(scipy.stats.beta.pdf(table.p, 0.5, 0.5), rel=1e-6)


def test_jeffreys_prior_is_evaluated_where_it_is_normalised():
    counts = np.arange(11)
    entropy = scipy.stats.entropy(scipy.stats.betabinom.pmf(counts, 10, 0.5, 0.5))
    noise = scipy.stats.beta(0.5, 0.5).expect(lambda p: scipy.stats.binom.entropy(10, p))
    assert pirp.evaluate(COIN, prior="jeffreys")[0].information == pytest.approx(entropy - noise, abs=1e-5)
    with pytest.raises(pirp.InputError, match="up to a constant"):
        pirp.evaluate(model("bernoulli(p)", {}, p=(0.1, 0.9, 4)), prior="jeffreys")


@pytest.mark.parametrize(
    ("stated", "at", "label"),
    [
        (COIN, None, "density"),
        (COIN, {"p": [2, 3]}, "density"),
        (model("poisson(r * t)", {"t": T[1:]}, r=(1, 2)), {"r": [1.5]}, "density"),
        (CASES["an averaged nuisance"].model, None, "b"),
        (CASES["an averaged nuisance"].model, {"a": [9], "b": [9]}, "b"),
        (model("poisson(r)", {}, r=(1, 2, 3)), None, "log density of Jeffreys' prior"),
        (LARGE.model, {"b": [9] * 5}, "log density of Jeffreys' prior,\nup to a constant"),
    ],
)
def test_jeffreys_prior_has_a_picture_in_any_dimension(stated, at, label):
    assert pirp.limit(stated, at=at).plot().axes[0].get_ylabel() == label


def test_the_slices_of_a_picture_are_the_log_density():
    slices = pirp.limit(LARGE.model).plot().axes[0].lines
    shares, logs = slices[1].get_data()
    truth = [LARGE.truth([0, 4 * share - 2, 0, 0, 0]) for share in shares]
    assert len(slices) == 5
    assert np.diff(logs) == pytest.approx(np.diff(truth))


def test_integers_come_out_as_whole_numbers(tmp_path):
    run = pirp.solve(URN, out=[tmp_path / "r.json", tmp_path / "r.csv"])
    for one in (run, pirp.load(tmp_path / "r.json")):
        assert one[0].prior.atoms["N"].dtype.kind == one.to_pandas().N.dtype.kind == "i"
        assert "2000000 " in repr(one)
    assert (tmp_path / "r.csv").read_text().splitlines()[1].startswith("2000000,")
    assert all(
        isinstance(p, float) for p in json.loads(pirp.solve(COIN).to_json())["results"][0]["prior"]["atoms"]["p"]
    )


@pytest.mark.parametrize("command", [pirp.solve, pirp.converge, pirp.limit, pirp.evaluate])
def test_a_list_of_constants_in_a_law_is_said_to_be_separate_models(command):
    doses = {
        "maximize": "I(p; y)",
        "n": 2,
        "constants": {"dose": [0.5, 1], "top": [0.8, 0.9]},
        "parameters": {"p": {"range": [0.1, "top"], "prior": "uniform(0, 1)"}},
        "define": {"chance": "p * dose"},
        "statistics": {"y": "binomial(n, chance)"},
    }
    (note,) = (line for line in repr(command(doses)).splitlines() if "separate models" in line)
    assert "dose" in note
    assert "[data]" in note
    assert "separate" not in repr(command(doses, set={"dose": 1}))
