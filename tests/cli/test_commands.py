"""Flags, output, exit statuses and signals."""

import csv
import json
import os
import pty
import resource
import signal
import subprocess
from math import log, pi
from pathlib import Path

import numpy as np
import pytest

ENDLESS = ["solve", "grid.toml", "--n", "100", "--method", "ba", "--tol", "1e-12"]


@pytest.fixture
def endless(pirp):
    Path("grid.toml").write_text(Path("binomial.toml").read_text().replace("1] }", "1], points = 1001 }"))
    return [pirp.path, *ENDLESS]


def test_the_table_gives_nats_and_bits(pirp):
    text = pirp("capacity", "z.csv", "--tol", "1e-10").stdout
    assert f"{log(1.25):.8f}  {log(1.25, 2):.8f}" in text
    assert "0.600000  ████" in text


def test_flags_may_come_before_the_file(pirp):
    results = pirp.json("solve", "--n", "2, 1e1", "binomial.toml", "--tol=1e-9")["results"]
    assert [result["n"] for result in results] == [2, 10]
    assert results[0]["lower"] == pytest.approx(log(17 / 8), abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "a command is needed"),
        ("capacty z.csv", "capacty"),
        ("capacity", "MATRIX"),
        ("capacity absent.csv", "absent.csv: No such file"),
        ("capacity .", "Is a directory"),
        ("capacity z.csv --tol nan", "--tol"),
        ("capacity z.csv --tol 0,001", "--tol"),
        ("capacity z.csv --threads 1.5", "--threads"),
        ("capacity z.csv --memory-limit lots", "--memory-limit"),
        ("capacity z.csv --method newton", "auto, ba"),
        ("capacity z.csv --budget 1", "--cost"),
        ("capacity z.csv --header --no-header", "--header"),
        ("capacity z.csv --out prior.xlsx", ".json"),
        ("capacity z.csv --out absent/prior.json", "cannot write absent/prior.json"),
        ("capacity z.csv --out ./z.csv", "lose data"),
        ("solve binomial.toml --n 1,000", "thousands"),
        ("solve binomial.toml --n 10 20", "20"),
        ("solve binomial.toml --n 2 --set n=3", "twice"),
        ("solve binomial.toml --set A", "NAME=VALUE"),
        ("solve binomial.toml --prior pirp", "--out"),
        ("limit binomial.toml --at p=0.1,p=0.2", "--at"),
        ("evaluate binomial.toml --prior haldane", "--prior"),
        ("evaluate binomial.toml --prior z.csv", "not JSON"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(pirp, arguments, cause):
    assert cause in pirp.refusal(*arguments.split())
    assert Path("z.csv").read_text() == "1,0\n0.5,0.5\n"


def test_devices_says_why_one_cannot_run(pirp):
    cpu, cuda = pirp.json("devices")["devices"]
    assert cpu["available"]
    if not cuda["present"]:
        assert cuda["detail"] in pirp.refusal("capacity", "z.csv", "--device", "cuda")


def test_limit_prints_at_the_top_level(pirp):
    report = pirp.json("limit", "binomial.toml", "--at", "p=0.5", "--at", "p=1/10")
    assert (report["regime"], report["at"]) == ("regular", {"p": [0.5, 0.1]})
    assert report["limit"]["density"] == pytest.approx([2 / pi, 1 / (0.3 * pi)], rel=1e-5)


def test_each_saved_prior_is_evaluated_at_its_own_n(pirp):
    solved = pirp.json("solve", "binomial.toml", "--out", "priors.json")
    assert json.loads(Path("priors.json").read_text()) == solved
    evaluated = pirp.json("evaluate", "binomial.toml", "--prior", "priors.json")["results"]
    assert [one["information"] for one in evaluated] == pytest.approx([one["lower"] for one in solved["results"]])


def test_tables_keep_every_bit(pirp):
    report = pirp.json("converge", "binomial.toml", "--out", "a.csv", "--out", "a.npz")
    weights = [weight for result in report["results"] for weight in result["prior"]["weights"]]
    assert [float(row["weight"]) for row in csv.DictReader(Path("a.csv").read_text().splitlines())] == weights
    with np.load("a.npz") as saved:
        assert saved["weight"].tolist() == weights
        assert saved["upper"][-1] == report["results"][-1]["upper"]
        assert (saved["model"], saved["format"]) == (Path("binomial.toml").read_text(), 1)


def test_a_label_stays_text(pirp):
    Path("m.csv").write_text('=1+1,1,0,0\n"a,\x1b[2J",0,1,0\n-2,0,0,1\n')
    assert "\x1b" not in pirp("capacity", "m.csv", "--out", "a.csv").stdout
    with open("a.csv", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["'=1+1", "a,\x1b[2J", "-2"]


def test_a_failed_write_keeps_the_old_file_and_prints_the_result(pirp):
    Path("old.json").write_text("old")
    before = sorted(os.listdir())

    def quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = pirp("capacity", "z.csv", "--json", "--out", "old.json", status=1, preexec_fn=quota)
    assert "old.json" in done.stderr
    assert json.loads(done.stdout)["results"][0]["converged"]
    assert (Path("old.json").read_text(), sorted(os.listdir())) == ("old", before)


def test_a_full_standard_output_is_a_failure(pirp):
    with open("/dev/full", "w") as full:
        assert subprocess.run([pirp.path, "capacity", "z.csv"], stdout=full, stderr=subprocess.PIPE).returncode == 1


def test_a_time_limit_exits_3_quietly_with_valid_bounds(pirp, endless):
    done = pirp(*ENDLESS, "--time-limit", "0.3", "--json", status=3)
    (result,) = json.loads(done.stdout)["results"]
    assert result["lower"] < 2.15118266144 < result["upper"]
    assert (result["stop"], done.stderr) == ("time-limit", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_best_prior_so_far(endless, number):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*endless, "--out", "best.json"], stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        progress = os.read(screen, 1000)
        process.send_signal(number)
        process.send_signal(number)
        assert process.wait(60) == 3
    os.close(screen)
    assert b"gap" in progress
    (result,) = json.loads(Path("best.json").read_text())["results"]
    assert result["lower"] < 2.15118266144 < result["upper"]
    assert result["stop"] == "interrupted"


def test_a_trace_ends_at_the_bounds_of_the_result(pirp):
    done = pirp("solve", "binomial.toml", "--n", 30, "--trace", "--json")
    result = json.loads(done.stdout)["results"][0]
    steps = [line.split() for line in done.stderr.splitlines()]
    assert any(step[0].endswith("newton") for step in steps)
    assert (float(steps[-1][2]), float(steps[-1][4])) == pytest.approx((result["lower"], result["upper"]), abs=1e-11)
