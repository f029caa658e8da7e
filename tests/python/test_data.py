import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pirp
from pirp import _models

MODEL = {"maximize": "I(p; t)", "n": 2, "parameters": {"p": {"range": (0, 1)}}, "statistics": {"t": "binomial(n, p)"}}
FRAME = pd.DataFrame(
    {"who": ["ann", "bob", "cy"], "x": [-0.1, 1 / 3, np.inf], "ok": [True, False, True], "k": [7, 8, 9]},
    index=[3, 5, 8],
)
NUMBERS = FRAME[["x", "ok", "k"]].to_numpy(float)


def recorded(values):
    return pirp.solve(MODEL | {"data": {"X": values}}).data["X"]


@pytest.mark.parametrize("values", [NUMBERS.tolist(), np.asfortranarray(NUMBERS), FRAME, FRAME.convert_dtypes()])
def test_lists_arrays_and_frames_give_the_same_matrix(values):
    np.testing.assert_array_equal(recorded(values), NUMBERS)


@pytest.mark.parametrize("saved", [{}, {"index": False}, {"sep": ";", "decimal": ","}, {"sep": "\t", "quoting": 1}])
def test_a_file_gives_the_numbers_of_the_frame_that_wrote_it(tmp_path, saved):
    FRAME.to_csv(tmp_path / "d.csv", **saved)
    np.testing.assert_array_equal(recorded({"file": tmp_path / "d.csv"}), NUMBERS)
    assert recorded({"file": tmp_path / "d.csv", "column": "k"}).tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (3, "constants"),
        ([], "not empty"),
        ([[1, 2], [3]], "rectangular"),
        (np.zeros((2, 2, 2)), "shape"),
        ([1, None], "row 2"),
        (np.ma.array([1, 2], mask=[0, 1]), "row 2"),
        (pd.Series([1, None], dtype="Int64"), "row 2"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([True, None])}), "row 2, column 2"),
        (pd.DataFrame({"a": [1, 2], "b": [None, None]}), "row 1, column 2"),
        (pd.DataFrame({"a": [1, 2], "b": ["1", "two"]}), "column 'b'"),
        ("d.csv", "file"),
    ],
)
def test_faulty_arrays_are_refused(values, cause):
    with pytest.raises(pirp.InputError, match=cause):
        recorded(values)


@pytest.mark.parametrize("command", [pirp.solve, pirp.converge, pirp.limit])
def test_the_keyword_replaces_a_file_and_the_data_of_a_result(command):
    run = command(MODEL | {"data": {"X": {"file": "absent.csv"}}}, data={"X": [1, 2], "v": FRAME.k})
    again = pirp.evaluate(run, prior="optimal", data={"X": [3]})
    assert {name: values.tolist() for name, values in again.data.items()} == {"X": [3], "v": [7, 8, 9]}


def test_a_result_keeps_its_own_numbers(tmp_path):
    values = -NUMBERS
    run = pirp.solve(MODEL, data={"X": values, "v": [1, 2]}, out=[tmp_path / "r.json", tmp_path / "r.npz"])
    values[:] = 0
    assert not run.data["X"].flags.writeable
    assert "data" not in run._json and len(run.to_pandas()) == len(run[0].weights)
    for found in (
        pirp.load(tmp_path / "r.json").data["X"],
        pickle.loads(pickle.dumps(run)).data["X"],
        np.load(tmp_path / "r.npz")["data/X"],
        np.array(json.loads(run[0].to_json(), parse_constant=pytest.fail)["data"]["X"], dtype=float),
    ):
        np.testing.assert_array_equal(found, -NUMBERS)


def test_a_checkpoint_belongs_to_its_data(tmp_path):
    def kept(values):
        path = Path(tmp_path, "checkpoint")
        path.unlink(missing_ok=True)
        pirp.solve(MODEL, data={"X": values}, checkpoint=path, threads=1)
        return path.read_bytes()

    assert kept([1, 2]) == kept([1, 2]) != kept([1, 3])
    assert kept([[1, 2]]) != kept([[1], [2]])


def test_a_picture_needs_no_data_file(tmp_path):
    FRAME.to_csv(tmp_path / "d.csv")
    pirp.solve(MODEL | {"data": {"v": {"file": tmp_path / "d.csv", "column": "k"}}}, out=tmp_path / "r.json")
    (tmp_path / "d.csv").unlink()
    run = pirp.load(tmp_path / "r.json")
    assert run.plot("gradient").axes[0].lines and "data/v" not in run.to_pandas("limit")


def test_the_last_axis_of_a_vectors_points_is_its_components():
    two = [("b[1]", [1, 3]), ("b[2]", [2, 4]), ("s", [5, 6])]
    assert _models.by_component({"b": [[1, 2], [3, 4]], "s": [5, 6]}, ["b"]) == two
    assert _models.by_component([{"b": [1, 2], "s": 5}, {"b": [3, 4], "s": 6}], ["b"]) == two
    assert _models.by_component({"b": [1, 2]}, ["b"]) == [("b[1]", [1]), ("b[2]", [2])]
