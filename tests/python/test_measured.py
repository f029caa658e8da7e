"""Frames of observations, matching by label, and a seeded sample of the simulation."""

import pickle
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pirp
from bench.measured.kinds import KINDS
from bench.measured.processes import Independent, Responses, Table
from bench.measured.trial import run_trial

RNG = np.random.default_rng(0)
DOSES = np.repeat([0.0, 0.5, 10.0], 200)
CELLS = pd.DataFrame({"dose": DOSES, "signal": RNG.normal(np.sqrt(DOSES)), "well": RNG.choice(["a", "b"], 600)})
LEAK = pd.DataFrame(np.eye(4), list("wxyz"), list("abcd"))


def test_the_simulations_truths_match_closed_forms():
    assert Table(np.array([[1, 0], [0.5, 0.5]]), None).capacity(RNG) == pytest.approx(log(1.25), abs=1e-5)
    boxes = Responses([Independent(stats.uniform(low, 4)) for low in (0, 0.5, 1)], None)
    assert boxes.capacity(np.random.default_rng(1)) == pytest.approx(log(2) / 4, abs=3e-3)


def test_intervals_cover_the_truth_in_a_sample_of_every_kind():
    trials = {kind: [run_trial(kind, seed) for seed in range(30 if "counts" in kind else 2)] for kind in KINDS}
    assert np.mean([trial.covers for own in trials.values() for trial in own]) >= 0.93
    assert sum(not trial.covers for kind, own in trials.items() if "counts" not in kind for trial in own) <= 1
    assert np.median([trial.width for trial in trials["dense counts"]]) < 0.2


def test_a_frame_a_dict_and_a_file_give_one_estimate(tmp_path):
    CELLS.to_csv(tmp_path / "cells.csv.gz")
    sources = [CELLS, CELLS.to_dict("list"), CELLS.convert_dtypes(), CELLS.to_records(), tmp_path / "cells.csv.gz"]
    run = pirp.capacity(sources, input="dose", output="signal", given="well")
    assert len({result.estimate for result in run}) == 1
    assert run[0].prior.atoms["label"][-1] == "10"


@pytest.mark.parametrize("kind", [float, object, "Float64", "category"])
def test_rows_with_a_missing_value_are_counted_and_left_out(kind):
    holed = CELLS.assign(dose=CELLS.dose.mask(CELLS.index < 3).astype(kind), well=CELLS.well.mask(CELLS.index == 9))
    result = pirp.capacity(holed, input="dose", output="signal", given="well")
    assert (result.inputs, result.estimate.observations) == (3, 596)
    assert "4 rows" in result.notes[0]


def test_keys_too_long_for_a_double_stay_apart():
    keys = np.tile(np.array([2**63, 2**63 + 1], np.uint64), 50)
    assert pirp.capacity({"key": keys, "time": keys % 2}, input="key").lower == pytest.approx(log(2))
    assert pirp.capacity({"key": [-1, *keys.tolist()], "time": range(101)}, input="key").inputs == 3


def test_categories_take_the_order_from_numbers():
    counted = {"x": [0, 0, 1, 1], "y": [7, 9, 7, 9], "n": [45, 5, 5, 45]}
    listed = pirp.capacity(counted, input="x", output="y", count="n", categories="y")
    assert listed.estimate == pirp.capacity([[45, 5], [5, 45]], normalize=True).estimate


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (CELLS, {"input": "dosage"}, "no column 'dosage'"),
        (CELLS, {"input": "dose"}, "output"),
        (CELLS, {"input": "dose", "output": "dose"}, "twice"),
        (CELLS, {"input": "dose", "output": "signal", "count": "well"}, "numbers"),
        (CELLS, {"normalize": True}, "pass input and output"),
        (CELLS.values, {"input": 1, "output": 2}, "dict of columns"),
        ({"x": [0, 1, 1], "y": [1.5, 2.5, "timeout"]}, {"input": "x"}, "'timeout'"),
        ({"x": [0, 1, 1], "y": ["1.5", "2.5", "3"]}, {"input": "x"}, "categories"),
        ({"x": [0, 1], "y": [[1, 2], [3]]}, {"input": "x"}, "a column of its own"),
        (CELLS, {"input": CELLS.dose}, "name columns"),
        (LEAK, {"cost": pd.Series(range(4)), "budget": 1}, "nothing for the row 'w'"),
        (LEAK, {"groups": dict.fromkeys("abcde", 1)}, "'e', which is that of no column"),
        (np.eye(2), {"groups": {"a": 1, "b": 2}}, "nothing for the column '0'"),
        ([LEAK, LEAK[::-1]], {"cost": dict.fromkeys("wxyz", 1), "budget": 1}, "differ in their labels"),
    ],
)
def test_bad_observations_and_labels_are_refused(source, options, cause):
    with pytest.raises(pirp.InputError, match=cause):
        pirp.capacity(source, **options)


@pytest.mark.parametrize("convert", [dict, pd.Series])
def test_groups_and_costs_follow_their_labels(convert):
    pairs = pd.DataFrame([[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5]], columns=list("abcd"))
    assert pirp.capacity(pairs, groups=convert({"a": 1, "c": 1, "b": 2, "d": 2})).upper < 1e-9
    assert pirp.capacity(pairs, cost=convert({1: 0, 0: 1}), budget=0.2).weights == pytest.approx([0.2, 0.8], abs=1e-5)
    priced = pirp.capacity(CELLS, input="dose", output="signal", cost=convert({10: 0, 0.0: 1, 0.5: 1}), budget=0.1)
    assert priced.weights[2] == pytest.approx(0.9, abs=1e-5)


@pytest.mark.parametrize("as_file", [False, True])
def test_margins_among_counts_are_refused(as_file, tmp_path):
    def solve(more):
        path = tmp_path / "counts.csv"
        path.write_text("x,y,n\na,u,4\nb,u,1\na,v,2\nb,v,3\n" + more)
        return pirp.capacity(path if as_file else pd.read_csv(path), input="x", count="n")

    for margins in ["Total,Total,10\n", "a,All,6\nb,All,4\n", "a,Sum,6\nb,Sum,4\nSum,u,5\nSum,v,5\nSum,Sum,10\n"]:
        with pytest.raises(pirp.InputError, match="sums of the others"):
            solve(margins)
    assert len(solve("all,u,3\nall,v,2\n").weights) == 3


def test_rates_beside_counts_are_no_output():
    confusion = pd.DataFrame({"cat": [50, 4], "dog": [3, 47], "class.error": [3 / 53, 4 / 51]}, index=["cat", "dog"])
    for table in (confusion, confusion.T):
        with pytest.raises(pirp.InputError, match=r"class\.error.*fractions beside whole counts"):
            pirp.capacity(table, normalize=True)
    assert pirp.capacity(confusion, normalize=True, totals=False).converged


def test_a_crosstabs_margins_are_dropped():
    plain, margined = (pd.crosstab(CELLS.dose, CELLS.signal > 1, margins=margins) for margins in (False, True))
    assert pirp.capacity(margined, normalize=True).estimate == pirp.capacity(plain, normalize=True).estimate
    assert pirp.capacity(margined, normalize=True, totals=False).inputs == 4


def test_a_dict_model_keeps_its_order_and_may_have_no_break_spaces():
    statistics = {"x": {"law": "bernoulli(p)"}, "y": "bernoulli(x\u00a0*\u00a00.5)"}
    run = pirp.solve({"parameters": {"p": {"range": [0, 1]}}, "statistics": statistics, "maximize": "I(p; y)"})
    assert run[0].lower == pytest.approx(log(1.25), abs=1e-5)


def test_a_stored_result_keeps_its_estimate_and_can_be_drawn():
    result = pirp.capacity(CELLS, input="dose", output="signal")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.estimate, repr(copy)) == (result.estimate, repr(result))
    (responses,) = copy.responses
    inside = np.clip(CELLS.signal[CELLS.dose == 10], *responses.edges[[0, -1]])
    assert responses.counts[2].tolist() == np.histogram(inside, responses.edges)[0].tolist()
    histograms, prior = copy.plot("responses").axes[0].child_axes
    assert [label.get_text() for label in histograms.get_yticklabels()] == ["0", "0.5", "10"]
    assert [bar.get_width() for bar in prior.patches] == result.weights.tolist()
