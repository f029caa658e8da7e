"""The report on a card may not pass without one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EMULATOR = ROOT / "build/emulator/libpirp_emulated_cuda.so"


@pytest.fixture
def report(tmp_path):
    for name in ("gpu_report.py", "gpu_host.py", "gpu_inputs.py"):
        shutil.copy(ROOT / "bench" / name, tmp_path)
    (tmp_path / "bin").symlink_to(ROOT / "build/bin")

    def run(*arguments, module=""):
        command = [sys.executable, tmp_path / "gpu_report.py", "--out", tmp_path / "out", *arguments]
        done = subprocess.run(command, env=os.environ | {"PIRP_CUDA_MODULE": module}, capture_output=True, text=True)
        assert done.returncode == 1
        assert not list(tmp_path.glob("out/*"))
        return done.stderr

    return run


def test_a_module_that_does_not_load_is_no_rehearsal(report):
    assert "cannot be loaded" in report(module="absent.so")


@pytest.mark.skipif(not EMULATOR.exists(), reason="the emulator needs the CUDA toolkit's headers")
def test_the_emulator_is_no_card(report):
    assert "emulator" in report(module=str(EMULATOR))


def test_a_card_can_be_required(report):
    if json.loads(subprocess.check_output([ROOT / "build/bin/pirp", "devices", "--json"]))["devices"][1]["present"]:
        pytest.skip("this machine has a card")
    assert "--require-gpu" in report("--require-gpu")
