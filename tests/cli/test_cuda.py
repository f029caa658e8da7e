"""The program with a card that works, fails or is missing. The card is the emulator."""

from math import log
from pathlib import Path

import pytest


@pytest.fixture
def card(pirp, monkeypatch):
    module = Path(pirp.path).parents[1] / "emulator/libpirp_emulated_cuda.so"
    if not module.exists():
        pytest.skip("the emulator needs the CUDA toolkit's headers")
    monkeypatch.setenv("PIRP_CUDA_MODULE", str(module))
    monkeypatch.setenv("PIRP_CUDA_GAIN", "0")
    return lambda settings: monkeypatch.setenv("PIRP_EMULATOR", settings)


@pytest.mark.parametrize("command", ["converge binomial.toml", "capacity z.csv", "evaluate binomial.toml --prior pirp"])
def test_an_emulated_result_says_so(pirp, card, command):
    assert pirp.json(*command.split(), "--device", "cuda")["device"] == "cuda-emulated"
    assert "on cuda-emulated" in pirp(*command.split(), "--device", "cuda").stdout


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("error=1", "an injected failure"),
        ("error=150 lasting", "an injected failure"),
        ("full=1", "its memory is full"),
        ("full=40 lasting", "its memory is full"),
        ("skew=20 lasting", "it gave"),
    ],
)
@pytest.mark.parametrize("command", ["solve", "evaluate --prior pirp"])
def test_auto_goes_on_and_says_why_where_cuda_exits_1(pirp, card, fault, cause, command):
    card(fault)
    arguments = [*command.split(), "binomial.toml", "--n", "2"]
    report = pirp.json(*arguments)
    (result,) = report["results"]
    assert report["device"] == "cpu"
    assert result.get("lower", result.get("capacity")) == pytest.approx(log(17 / 8), abs=1e-6)
    assert cause in result["notes"][-1]
    failed = pirp(*arguments, "--device", "cuda", status=1)
    assert (failed.stdout, cause in failed.stderr) == ("", True)


@pytest.mark.parametrize(("module", "cause"), [("./z.csv", "cannot be loaded"), ("libm.so.6", "not the CUDA back end")])
def test_a_module_that_does_not_load_is_a_failure_and_not_an_absent_card(pirp, monkeypatch, module, cause):
    monkeypatch.setenv("PIRP_CUDA_MODULE", module)
    assert cause in pirp("capacity", "z.csv", "--device", "cuda", status=1).stderr
    cuda = pirp.json("devices")["devices"][1]
    assert (cuda["present"], cuda["available"]) == (True, False)
    assert "notes" not in pirp.result("capacity", "z.csv")
    monkeypatch.setenv("PIRP_CUDA_GAIN", "0")
    assert cause in pirp("capacity", "z.csv").stdout


def test_without_a_card_auto_takes_the_cpu_in_silence(pirp, monkeypatch):
    if pirp.json("devices")["devices"][1]["present"]:
        pytest.skip("this machine has a card")
    monkeypatch.setenv("PIRP_CUDA_GAIN", "0")
    assert "notes" not in pirp.result("capacity", "z.csv")


@pytest.mark.parametrize("rows", [2, 200])
def test_bad_input_is_still_bad_input_on_a_card(pirp, card, rows):
    Path("bad.csv").write_text("0.5,0.5\n" * rows + "0.5,0.7\n")
    assert f"row {rows + 1}" in pirp.refusal("capacity", "bad.csv", "--device", "cuda")
