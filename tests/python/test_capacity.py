import os
import pickle
import signal
import threading
import tracemalloc
from math import log
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats

import pirp

Z = np.array([[1, 0], [0.75, 0.25], [0.5, 0.5]])
GRID = np.linspace(0, 1, 1001)
BINOMIAL = scipy.stats.binom.pmf(np.arange(101), 100, GRID[:, None])
ENDLESS = {"method": "ba", "tol": 1e-12}


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        np.float32,
        np.asfortranarray,
        np.ma.array,
        lambda z: np.repeat(z, 2, axis=1)[:, ::2],
        lambda z: z.astype(">f8"),
        pd.DataFrame,
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        lambda z: scipy.sparse.csr_array(([1, 0.25, 0.75, 0.5, 0.2, 0.3], [0, 1, 0, 0, 1, 1], [0, 1, 3, 6])),
    ],
)
def test_any_kind_of_array_gives_one_weight_per_row(convert):
    for result in (pirp.capacity(convert(Z), tol=1e-10), pirp.capacity(pd.DataFrame(Z.T), transpose=True)):
        assert result.lower <= log(1.25) + 1e-15 <= result.upper + 2e-15
        assert result.weights == pytest.approx([0.6, 0, 0.4], abs=1e-3)


def test_a_row_major_array_is_not_copied():
    tracemalloc.start()
    pirp.capacity(BINOMIAL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < BINOMIAL.nbytes / 10


def test_a_batch_may_mix_shapes_and_files(tmp_path):
    np.savetxt(tmp_path / "z.txt", Z)
    run = pirp.capacity([np.eye(3), tmp_path / "z.txt", scipy.sparse.eye(2), [[1.0]]])
    assert run.lower == pytest.approx([log(3), log(1.25), log(2), 0], abs=1e-6)
    assert [len(result.weights) for result in run] == [3, 3, 2, 1]
    assert pirp.capacity(np.array([Z, Z[::-1]])).weights.argmax(axis=1).tolist() == [0, 2]


def test_labels_are_kept_and_order_the_costs():
    frame = pd.DataFrame(np.eye(2), ["off", "on"])
    result = pirp.capacity(frame, cost=pd.Series({"on": 1, "off": 0}), budget=0.25)
    assert result.prior.atoms["label"].tolist() == ["off", "on"]
    assert result.weights == pytest.approx([0.75, 0.25], abs=1e-5)
    assert result.constraints[0].multiplier == pytest.approx(log(3), abs=1e-2)


def test_several_constraints_multiply_into_a_batch():
    run = pirp.capacity(np.eye(3), cost=[[1, 0, 0], [0, 1, 0]], budget=[0.1, [0.1, 0.2]])
    assert run.weights == pytest.approx(np.array([[0.1, 0.1, 0.8], [0.1, 0.2, 0.7]]), abs=1e-4)


def test_groups_are_conditioned_on():
    assert pirp.capacity(np.eye(4), groups=["a", "a", "b", "b"]).lower == pytest.approx(log(2), abs=1e-6)


def test_parameter_values_become_sorted_atoms():
    result = pirp.capacity(Z, parameters={"p": [3, 2, 1]})
    assert result.prior.atoms["p"].tolist() == [1, 3]
    assert result.prior.weights == pytest.approx([0.4, 0.6], abs=1e-3)
    assert np.mean(result.prior.sample(10_000, seed=0)["p"] == 3) == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (Z.T, {}, "pass transpose=True"),
        (Z * 4, {}, "normalize=True"),
        ([[1, 0], [1]], {}, "rectangular"),
        ([0.5, 0.5], {}, "2 axes"),
        (Z + 1j, {}, "real numbers"),
        (np.ma.masked_equal(Z, 0.25), {}, "row 2, column 2"),
        (Z, {"cost": [1, 2, 3]}, "go together"),
        (Z, {"parameters": {"p": [1, 2]}}, "3 finite values"),
        (Z, {"device": "gpu"}, "auto, cpu, cuda"),
        (Z, {"tol": -1}, "tol"),
    ],
)
def test_bad_input_raises_a_value_error(matrix, options, cause):
    with pytest.raises(ValueError, match=cause):
        pirp.capacity(matrix, **options)


def test_a_wrong_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="tolerance"):
        pirp.capacity(Z, tolerance=1e-3)
    with pytest.raises(TypeError, match="threads"):
        pirp.capacity(Z, threads="two")


def test_a_result_survives_json_and_pickle(tmp_path):
    result = pirp.capacity(Z, out=tmp_path / "z.json")
    for copy in (pirp.load(tmp_path / "z.json")[0], pickle.loads(pickle.dumps(result))):
        assert (copy.lower, copy.upper, copy.weights.tolist()) == (result.lower, result.upper, result.weights.tolist())
        assert repr(copy) == repr(result)


def test_stopping_early_warns_and_shows_progress():
    seen = []
    with pytest.warns(pirp.ConvergenceWarning):
        result = pirp.capacity(BINOMIAL, time_limit=0.4, progress=seen.append, **ENDLESS)
    assert (result.converged, result.stop) == (False, "time-limit")
    assert seen[-1].lower < 2.15118266144 < seen[-1].upper


def test_ctrl_c_from_another_thread_keeps_the_best_prior():
    solving = threading.Event()
    thread = threading.Thread(target=lambda: solving.wait(60) and os.kill(os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread.start()
    with pytest.raises(KeyboardInterrupt) as raised:
        pirp.capacity(BINOMIAL, progress=lambda _: solving.set(), **ENDLESS)
    thread.join()
    signal.signal(signal.SIGINT, before)
    assert raised.value.result[0].lower < 2.15118266144 < raised.value.result[0].upper


@pytest.mark.parametrize(
    ("call", "spelling"),
    [
        (lambda: pirp.capacity([[3, 1], [1, 1]]), "pass normalize=True"),
        (lambda: pirp.capacity(Z, tol=2), "^tol must lie"),
        (lambda: pirp.evaluate(Path(__file__).parents[2] / "examples/side-information.toml"), 'prior="limit"'),
    ],
)
def test_errors_spell_options_as_keywords(call, spelling):
    with pytest.raises(pirp.InputError, match=spelling):
        call()


@pytest.mark.parametrize("rows", [3, 5, 9])
def test_budgets_that_leave_almost_no_choice_are_certified(rows):
    for seed in range(150):
        random = np.random.default_rng(seed)
        p, costs = random.dirichlet(np.full(7, 0.05), rows), random.random((3, rows))
        budgets = costs[:, :2] @ random.dirichlet([1, 1]) * (1 + 1e-15)
        found = pirp.capacity(p, cost=list(costs), budget=[[budget] for budget in budgets], tol=1e-8)[0]
        assert np.all(costs @ found.weights <= budgets + 1e-13) and found.upper - found.lower <= 1e-8
