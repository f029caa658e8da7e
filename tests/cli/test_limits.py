"""The program under limits, signals and closed streams."""

import json
import math
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest


def close_outputs():
    os.close(1)
    os.close(2)


def test_closed_outputs_are_a_failure_and_no_abort(pirp):
    command = [pirp.path, "capacity", "z.csv", "--trace", "--save-channel", "z.npy", "--out", "z.json"]
    assert subprocess.run(command, preexec_fn=close_outputs).returncode == 1
    assert Path("z.json").read_text().startswith("{")
    assert np.load("z.npy").tolist() == [[1, 0], [0.5, 0.5]]
    assert subprocess.run([pirp.path, "capacity", "absent.csv"], preexec_fn=close_outputs).returncode == 2


def test_members_that_were_never_started_have_no_bounds(pirp):
    results = pirp.json(
        "converge", "binomial.toml", "--time-limit", 1e-9, "--out", "a.json", "--out", "a.csv", status=3
    )
    first, second = results["results"]
    assert first["lower"] <= math.log(17 / 8) <= first["upper"]
    assert (second["n"], second["stop"]) == (10, "time-limit")
    assert not {"lower", "upper", "prior"} & second.keys()
    assert Path("a.csv").read_text().splitlines()[-1].startswith("10,,,optimal,0,inf,false")
    assert len(pirp.json("evaluate", "binomial.toml", "--prior", "a.json")["results"]) == 1
    assert "time limit" in pirp("solve", "binomial.toml", "--time-limit", 1e-9, status=3).stdout


@pytest.mark.parametrize("command", [["solve"], ["converge"], ["limit"], ["evaluate", "--prior", "optimal"]])
def test_a_member_that_was_never_started_is_not_built(pirp, command):
    # Building the second member would find that its range ends before it starts.
    Path("m.toml").write_text(
        'maximize = "I(x; y)"\nconstants.A = [1, -1, 2]\nparameters.x = { range = [0, "A"] }\n'
        'statistics.y = "poisson(x + 1)"\n'
    )
    pirp(*command, "m.toml", "--time-limit", 1e-9, status=3)
    pirp(*command, "m.toml", status=2)


def test_input_that_never_ends_is_given_up(pirp):
    os.mkfifo("pipe")
    assert "stopped while reading" in pirp("capacity", "pipe", "--time-limit", 1e-9, status=3).stderr
    with subprocess.Popen([pirp.path, "capacity", "pipe"], stderr=subprocess.PIPE) as reading, open("pipe", "w"):
        reading.send_signal(signal.SIGTERM)
        assert reading.wait(60) == 3


def test_an_export_after_a_stop_is_no_input_error(pirp):
    done = pirp("limit", "binomial.toml", "--time-limit", 1e-9, "--out", "prior.stan", "--json", status=3)
    assert json.loads(done.stdout)["stop"] == "time-limit"
    assert "prior.stan: stopped early" in done.stderr
    assert not Path("prior.stan").exists()


def test_columns_that_cannot_fit_are_refused(pirp):
    done = pirp("solve", "binomial.toml", "--n", 1000000, "--memory-limit", "8M", status=2)
    assert "1000001 columns" in done.stderr
    assert "--memory-limit" in done.stderr
