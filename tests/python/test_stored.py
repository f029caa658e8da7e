"""Files that released versions wrote still open, whole."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pirp

ROOT = Path(__file__).parents[2]
COMMANDS = {
    "capacity": "capacity doses.csv --cost costs.csv --budget 0.5,2",
    "solve": "solve power.toml",
    "converge": "converge side.toml",
    "limit": "limit side.toml --at p=0.1 --at p=0.5",
    "evaluate": "evaluate side.toml --at p=0.25",
}


@pytest.fixture(autouse=True)
def among_stored_files(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def stored(name):
    return json.loads(Path(f"{name}.json").read_text())


def run(command):
    done = subprocess.run([ROOT / "build/bin/pirp", *command.split(), "--json"], capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)


def leaves(node, path=()):
    if not isinstance(node, dict | list):
        return {path: node}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    return {place: leaf for key, child in children for place, leaf in leaves(child, (*path, key)).items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_result_keeps_every_value(name):
    kept = leaves(stored(name))
    del kept["version",]
    opened = pirp.load(f"{name}.json")
    assert kept.items() <= leaves(json.loads(opened.to_json())).items()
    assert len(opened.to_pandas()) > 0


@pytest.mark.parametrize(("name", "command"), [("devices", "devices"), ("bench", "bench side.toml --device cpu")])
def test_what_is_only_printed_keeps_its_fields(name, command):
    assert leaves(stored(name)).keys() <= leaves(run(command)).keys()


@pytest.mark.parametrize("name", ["capacity", "converge"])
def test_a_stored_table_is_still_that_of_its_result(name):
    pirp.load(f"{name}.json").save("again.npz")
    with np.load(f"{name}.npz") as kept, np.load("again.npz") as again:
        assert "weight" in kept
        for column in kept.keys() - {"version"}:
            np.testing.assert_array_equal(again[column], kept[column], err_msg=column)


def test_stored_priors_can_be_evaluated_and_exported():
    found = run("evaluate side.toml --prior converge.json")["results"]
    expected = [result["lower"] for result in stored("converge")["results"]]
    assert [result["information"] for result in found] == pytest.approx(expected, abs=1e-12)
    pirp.load("converge.json").save("prior.stan")
    assert "the true limit" in Path("prior.stan").read_text()


@pytest.mark.parametrize("name", ["capacity", "solve", "converge"])
def test_a_stored_checkpoint_is_resumed(name):
    def problems():
        return {line.split()[0] for line in Path(f"{name}.checkpoint").read_text().splitlines()[2:-1:4]}

    kept = problems()
    resumed = run(f"{COMMANDS[name]} --checkpoint {name}.checkpoint")["results"]
    assert problems() == kept  # Each problem knew its own entry, and added no other.
    for now, then in zip(resumed, stored(name)["results"], strict=True):
        assert now["converged"]
        assert now["lower"] == pytest.approx(then["lower"], abs=1e-6)
    assert resumed[0]["sweeps"] < stored(name)["results"][0]["sweeps"]
