"""Runs the code on the manual's pages. What needs Stan or PyMC runs only where they are installed."""

import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_section(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{ROOT / 'build/bin'}:{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")

    def run(page, *headings):
        sections = re.split(r"^#+ ", (ROOT / "docs" / page).read_text(), flags=re.M)
        text = "".join(section for section in sections if section.startswith(headings))
        names = {}
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, flags=re.M | re.S):
            if language == "sh":
                subprocess.run(["bash", "-ec", code], check=True)
            elif language == "stan":
                Path(re.search(r"Saved as (\S+)\.", code)[1]).write_text(code)
            else:
                exec(code, names)
        return names

    return run


def test_the_python_page_runs(run_section):
    names = run_section("python.md", "Matrices", "Models", "Data", "Tracing")
    assert names["r"].lower == pytest.approx(np.log(1.25))
    assert names["run"].regime == "regular"
    assert any(step.kind == "scan" for step in names["steps"])


def test_the_gallery_exports_the_true_limit(run_section):
    run_section("gallery.md", "From a model")
    assert "the true limit" in Path("prior.stan").read_text()


@pytest.mark.parametrize(("sampler", "package"), [("Stan", "cmdstanpy"), ("PyMC", "pymc")])
def test_the_gallery_samples_the_known_posterior(run_section, sampler, package):
    if find_spec(package) is None:
        pytest.skip("scripts/check-samplers runs this")
    draws = run_section("gallery.md", "From a model", f"In {sampler}")[f"{sampler.lower()}_draws"]
    assert scipy.stats.kstest(draws, scipy.stats.beta(3.5, 7.5).cdf).statistic < 0.03


def test_the_gallery_rarely_gives_the_middle_dose(run_section):
    run_section("gallery.md", "A channel from")
    best = pd.read_csv("best-doses.csv", index_col="label")
    assert (round(best.lower["1 nM"], 3), round(best.weight["1 nM"], 3)) == (0.549, 0.025)


def test_the_gallerys_power_sweep_starts_at_shannons_formula(run_section):
    sweep = run_section("gallery.md", "A power sweep")["sweep"]
    assert np.log(2) / 2 - 1e-3 < sweep.lower[0] < np.log(2) / 2
    assert sweep[-1].constraints[0].multiplier == pytest.approx(0, abs=1e-6)
