"""Files as NumPy, SciPy and pandas really write them."""

from math import log
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

# A Z channel and a useless input: the capacity is log(5/4), with weights 3/5 and 2/5.
COUNTS = np.array([[4, 0], [2, 2], [3, 1]])
CHANNEL = COUNTS / 4


def assert_is_z_channel(result):
    assert result["lower"] == pytest.approx(log(1.25), abs=1e-6)
    assert result["prior"]["atoms"]["row"] == [0, 1]
    assert result["prior"]["weights"] == pytest.approx([0.6, 0.4], abs=1e-3)


def test_every_real_dtype_and_layout_reads_alike(pirp):
    codes = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
    arrays = [COUNTS.astype(end + code, order=order) for code in codes for end in "<>" for order in "CF"]
    arrays += [np.array([COUNTS, COUNTS], float, order=order) for order in "CF"]
    for transpose in (False, True):
        for k, array in enumerate(arrays):
            with open(f"{k}.npy", "wb") as file:
                np.lib.format.write_array(file, array.swapaxes(-1, -2) if transpose else array, (k % 3 + 1, 0))
        files = [f"{k}.npy" for k in range(len(arrays))]
        results = pirp.json("capacity", *files, "--normalize", *["--transpose"] * transpose)["results"]
        assert len(results) == len(arrays) + 2
        for result in results:
            assert_is_z_channel(result)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_short_floats_are_rescaled_with_a_note(pirp, dtype):
    np.save("m.npy", np.array([[1 / 3, 1 / 3, 1 / 3], [0.1, 0.2, 0.7]], dtype))
    assert "rescaled" in pirp.result("capacity", "m.npy")["notes"][0]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (CHANNEL.astype(complex), "not real numbers"),
        (CHANNEL.astype(object), "not real numbers"),
        (CHANNEL[0], "axes"),
        (CHANNEL[:0], "empty"),
        (np.array([[1, 0], [np.nan, 1]]), "row 2, column 1"),
        (np.array([CHANNEL, -CHANNEL]), "m.npy #2: row 1"),
    ],
)
def test_an_array_that_is_no_channel_is_refused(pirp, array, cause):
    np.save("m.npy", array)
    assert cause in pirp.refusal("capacity", "m.npy")


def test_every_sparse_format_reads_alike(pirp):
    for transpose in (False, True):
        channel = CHANNEL.T if transpose else CHANNEL
        formats = ["csr", "csc", "coo", "bsr", "dia"]
        for k, name in enumerate(formats):
            scipy.sparse.save_npz(name, scipy.sparse.coo_array(channel).asformat(name), compressed=k % 2)
        scipy.sparse.save_npz("blocks", scipy.sparse.bsr_array(channel, blocksize=channel.shape))
        scipy.io.mmwrite("sparse.mtx", scipy.sparse.coo_array(channel))
        scipy.io.mmwrite("dense.mtx", channel)
        np.savez_compressed("dense", channel=channel)
        files = [f"{name}.npz" for name in [*formats, "blocks", "dense"]] + ["sparse.mtx", "dense.mtx"]
        for result in pirp.json("capacity", *files, *["--transpose"] * transpose)["results"]:
            assert_is_z_channel(result)


def test_a_sparse_matrix_is_never_made_dense(pirp):
    scipy.sparse.save_npz("identity", scipy.sparse.identity(200_000, format="csr"), compressed=False)
    assert pirp.result("capacity", "identity.npz")["lower"] == pytest.approx(log(200_000))


@pytest.mark.parametrize(
    "options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "index_label": "dose", "header": ["u", "v"]}]
)
def test_labels_from_pandas_are_kept(pirp, options):
    labels = ['a, "b"', "µ", "c"]
    text = pd.DataFrame(CHANNEL, labels).to_csv(**options)
    result = pirp.result("capacity", "-", input=text)
    assert_is_z_channel(result)
    assert result["prior"]["atoms"]["label"] == labels[:2]


def test_costs_follow_the_labels_of_a_batch_whose_first_channel_has_none(pirp):
    Path("m.csv").write_text("on,1,0\noff,0,1\n")
    Path("turned.csv").write_text("off,1,0\non,0,1\n")
    Path("costs.csv").write_text("off,0\non,1\n")
    costs = ("--cost", "costs.csv", "--budget", "1/4")
    prior = pirp.json("capacity", "z.csv", "m.csv", *costs)["results"][1]["prior"]
    assert prior["atoms"]["label"] == ["on", "off"]
    assert prior["weights"] == pytest.approx([0.25, 0.75], abs=1e-5)
    assert "differ in their labels" in pirp.refusal("capacity", "z.csv", "m.csv", "turned.csv", *costs)


def test_costs_follow_their_labels(pirp):
    Path("m.csv").write_text("off,1,0\non,0,1\n")
    pd.Series({"on": 1.0, "off": 0.0}).to_csv("costs.csv")
    results = pirp.json("capacity", "m.csv", "--cost", "costs.csv", "--budget", "1/4,1")["results"]
    assert results[0]["prior"]["weights"] == pytest.approx([0.75, 0.25], abs=1e-5)
    assert results[1]["lower"] == pytest.approx(log(2), abs=1e-6)
