"""Three local ranks against one."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Program

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and (Path(Program.path).parents[1] / "lib/libpirp_mpi.so").exists()),
    reason="pirp was built without MPI",
)

# Every channel is spread. MPI keeps memory until the end, which is no leak of ours.
ENVIRONMENT = os.environ | {"PIRP_MPI_CELLS": "1000", "ASAN_OPTIONS": "detect_leaks=0", "OMP_NUM_THREADS": "1"}
LAUNCH = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1"]
GRID = (
    'maximize = "I(p; t)"\nn = 300\nparameters.p = { range = [0, 1], points = 601 }\nstatistics.t = "binomial(n, p)"\n'
)


def start(*arguments, ranks=3, **variables):
    command = [*LAUNCH, "-n", str(ranks), Program.path, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=ENVIRONMENT | variables)


def finish(job, status=0):
    output, errors = job.communicate(timeout=60)
    assert job.returncode == status, errors
    return output, errors


def on_ranks(*arguments, status=0, **options):
    return json.loads(finish(start(*arguments, "--json", **options), status)[0])


def assert_same_bounds(found, expected):
    assert len(found) == len(expected) > 0
    for ours, alone in zip(found, expected, strict=True):
        assert ours["converged"]
        assert [ours.get(key) for key in ("n", "given", "name")] == [alone.get(key) for key in ("n", "given", "name")]
        assert max(ours["lower"], alone["lower"]) <= min(ours["upper"], alone["upper"]) + 1e-12


def ranks_of(job):
    """Their process numbers, by rank, once all have started."""
    for _ in range(500):
        children = subprocess.run(["pgrep", "-P", str(job.pid)], capture_output=True, text=True).stdout.split()
        if len(children) == 3:
            return sorted(map(int, children))
        time.sleep(0.02)
    pytest.fail("the ranks did not start")


@pytest.fixture
def grid(pirp):
    Path("grid.toml").write_text(GRID)
    return "grid.toml"


@pytest.mark.parametrize("flags", [[], ["--memory-limit", "1M"], ["--method", "ba", "--tol", "1e-3"]])
def test_a_grid_is_spread_by_rows(pirp, grid, flags):
    assert_same_bounds(on_ranks("solve", grid, *flags)["results"], pirp.json("solve", grid)["results"])


@pytest.mark.parametrize("name", ["side-information", "gaussian-power"])
def test_a_continuum_has_its_scan_spread(pirp, name):
    arguments = ["solve", ROOT / f"examples/{name}.toml", *(["--n", 200] if name == "side-information" else [])]
    assert_same_bounds(on_ranks(*arguments)["results"], pirp.json(*arguments)["results"])


def test_a_matrix_is_spread_with_its_groups_and_budgets(pirp):
    random = np.random.default_rng(0)
    np.save("p.npy", random.dirichlet(np.full(40, 0.3), 700))
    np.savetxt("cost.csv", random.uniform(size=700))
    np.savetxt("groups.csv", np.arange(40) % 3, fmt="%d")
    arguments = ["capacity", "p.npy", "--groups", "groups.csv", "--cost", "cost.csv", "--budget", "0.1,0.2,0.3"]
    assert_same_bounds(on_ranks(*arguments)["results"], pirp.json(*arguments)["results"])


def test_a_batch_of_matrices_is_dealt_out_and_written_once(pirp):
    np.save("batch.npy", np.random.default_rng(1).dirichlet(np.ones(6), (11, 5)))
    found = on_ranks("capacity", "batch.npy", "--out", "found.json")
    assert_same_bounds(found["results"], pirp.json("capacity", "batch.npy")["results"])
    assert json.loads(Path("found.json").read_text()) == found


@pytest.mark.parametrize("command", ["solve", "converge", "limit", "evaluate"])
def test_a_models_batch_is_dealt_out(pirp, command):
    Path("x.csv").write_text("x\n0.5\n1\n")
    Path("m.toml").write_text(
        'maximize = "I(p; t)"\nn = [3, 9]\nconstants.c = [0.4, 0.6, 0.8, 1]\n'
        'data.x = { file = "x.csv", column = "x" }\n'
        'parameters.p = { range = [0, 1] }\nstatistics.t = "binomial(n, c * p * x[1])"\n'
    )
    arguments = [command, "m.toml", *(["--prior", "limit"] if command == "evaluate" else [])]
    found, alone = on_ranks(*arguments), pirp.json(*arguments)
    assert found.keys() == alone.keys() and found["data"] == alone["data"]
    if command in ("solve", "converge"):
        assert_same_bounds(found["results"], alone["results"])
    if command in ("limit", "converge"):
        assert [(one["given"], one["limit"]) for one in found["limits"]] == [
            (one["given"], one["limit"]) for one in alone["limits"]
        ]
    if command == "evaluate":
        assert found["results"] == alone["results"]


def test_a_rank_that_fails_ends_the_job_with_its_message(pirp):
    batch = np.full((3, 2, 2), 0.5)
    batch[2, 1] = [0.5, 0.7]
    np.save("batch.npy", batch)
    output, errors = finish(start("capacity", "batch.npy"), 2)
    assert output == "" and errors.count(pirp.refusal("capacity", "batch.npy")) == 1


@pytest.mark.parametrize("flags", [[], ["--memory-limit", "1M"]])
@pytest.mark.parametrize("cell", [0.3, -0.01])
def test_a_bad_row_on_another_rank_is_named(pirp, flags, cell):
    p = np.full((9000, 100), 0.01)
    p[8100, 7] = cell
    np.save("p.npy", p)
    assert pirp.refusal("capacity", "p.npy") in finish(start("capacity", "p.npy", *flags), 2)[1]


def test_a_rank_that_dies_does_not_hang_the_job(grid):
    job = start("solve", grid, "--method", "ba", "--tol", "1e-12")
    os.kill(ranks_of(job)[2], signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0


def test_a_signal_to_every_rank_gives_bounds_and_a_checkpoint_for_any_number_of_ranks(pirp, grid):
    job = start("solve", grid, "--method", "ba", "--tol", "1e-12", "--checkpoint", "kept", "--json")
    while not Path("kept").exists():
        assert job.poll() is None
        time.sleep(0.05)
    for rank in ranks_of(job):
        os.kill(rank, signal.SIGTERM)
    stopped, truth = json.loads(finish(job, 3)[0])["results"][0], pirp.json("solve", grid)["results"]
    assert stopped["stop"] == "interrupted" and stopped["lower"] <= truth[0]["lower"] <= stopped["upper"]
    assert_same_bounds(on_ranks("solve", grid, "--checkpoint", "kept", ranks=2)["results"], truth)


def test_every_rank_keeps_its_members_in_the_one_checkpoint(pirp, grid):
    arguments = ["solve", grid, "--n", "20,30,40,50", "--checkpoint", "kept"]
    first = on_ranks(*arguments)["results"]
    for again in (pirp.json(*arguments), on_ranks(*arguments, ranks=2)):
        assert_same_bounds(again["results"], first)
        assert [one["newton_steps"] for one in again["results"]] == [0] * 4


@pytest.mark.parametrize("command", ["solve grid", "solve grid --n 20,30,40", "capacity z.csv z.csv", "limit grid"])
def test_the_report_counts_the_ranks(pirp, grid, command):
    arguments = [grid if word == "grid" else word for word in command.split()]
    assert on_ranks(*arguments)["ranks"] == 3
    assert pirp.json(*arguments)["ranks"] == 1


def test_a_time_limit_holds_on_every_rank(grid):
    found = on_ranks("solve", grid, "--n", "200,300,400", "--method=ba", "--tol=1e-12", "--time-limit=0.5", status=3)
    assert [one["stop"] for one in found["results"]] == ["time-limit"] * 3


@pytest.mark.skipif(not (ROOT / "build/emulator").exists(), reason="the emulator needs the CUDA toolkit's headers")
def test_each_rank_uses_its_card(pirp, grid):
    module = str(Path(Program.path).parents[1] / "emulator/libpirp_emulated_cuda.so")
    found = on_ranks("solve", grid, "--n", 30, "--device", "cuda", PIRP_CUDA_MODULE=module)
    assert found["device"] == "cuda-emulated"
    assert_same_bounds(found["results"], pirp.json("solve", grid, "--n", 30)["results"])


def test_ranks_with_different_commands_work_alone(pirp):
    command = [*LAUNCH, "-n", "1", Program.path, "capacity", "z.csv", "--out", "a.json", ":"]
    command += ["-n", "1", Program.path, "solve", "binomial.toml", "--out", "b.json"]
    subprocess.run(command, env=ENVIRONMENT, check=True, capture_output=True, timeout=60)
    assert [len(json.loads(Path(name).read_text())["results"]) for name in ("a.json", "b.json")] == [1, 2]
