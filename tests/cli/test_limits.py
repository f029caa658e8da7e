"""The program under limits, signals and closed streams."""

import os
import subprocess
from pathlib import Path

import numpy as np


def close_outputs():
    os.close(1)
    os.close(2)


def test_closed_outputs_are_a_failure_and_no_abort(pirp):
    command = [pirp.path, "capacity", "z.csv", "--trace", "--save-channel", "z.npy", "--out", "z.json"]
    assert subprocess.run(command, preexec_fn=close_outputs).returncode == 1
    assert Path("z.json").read_text().startswith("{")
    assert np.load("z.npy").tolist() == [[1, 0], [0.5, 0.5]]
    assert subprocess.run([pirp.path, "capacity", "absent.csv"], preexec_fn=close_outputs).returncode == 2
