"""Runs the code on the manual's pages. What needs Stan or PyMC runs only where they are installed."""

import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats

import pirp
from tests.support.formula_models import censored_weibull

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
            elif language == "toml":
                assert any(code in example.read_text() for example in Path("examples").glob("*.toml"))
            else:
                exec(code, names)
        return names

    return run


def test_the_readme_shows_what_its_commands_print(run_section):
    blocks = re.findall(r"^```console\n\$ scripts/run (.*?)\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    assert len(blocks) == 3
    for command, shown in blocks:
        printed = subprocess.check_output(["pirp", *command.split()], text=True)
        # Later digits, and the places of the atoms, depend on the processor.
        capacities = re.compile(r"\b(\d\.\d{4})\d{4}\b")
        assert not shown or capacities.findall(printed) == capacities.findall(shown)
    assert "pirp_lpdf" in Path("firth.stan").read_text()


def test_the_commands_on_the_examples_run(run_section):
    pages = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    commands = re.findall(r"^\$ (pirp \w+ examples/.*)", pages, re.M)
    assert len(commands) >= 5
    for command in commands:
        assert subprocess.check_output(command.split(), text=True), command
    run_section("reference.md", "Ordered reference priors")
    assert "pirp_joint_lpdf" in Path("prior.stan").read_text()


def test_every_link_within_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"^```.*?^```|`[^`]*`", "", page.read_text(), flags=re.M | re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_the_python_page_runs(run_section):
    names = run_section("python.md", "Matrices", "Measured", "Models", "Data", "Tracing")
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


def test_the_gallery_exports_formulas(run_section):
    run_section("gallery.md", "A logistic regression", "A dose-response", "Censored")
    assert all(
        "the formula itself" in Path(name).read_text() for name in ("firth.stan", "emax_prior.py", "censored.stan")
    )


def posterior_on_grid(axes, log_density):
    """The points of a product grid, and their posterior probabilities."""
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    return points, scipy.special.softmax(log_density(points))


def log_root_determinant(weights, slopes):
    return np.linalg.slogdet(np.swapaxes(weights[..., None] * slopes, -1, -2) @ slopes)[1] / 2


def test_the_gallerys_posterior_under_separation_is_that_on_a_grid(run_section):
    pytest.importorskip("cmdstanpy", reason="scripts/check-samplers runs this")
    names = run_section("gallery.md", "A logistic regression", "Its posterior in Stan")
    design = names["patients"].assign(one=1)[["one", "age", "marker"]].to_numpy()
    signs = 2 * names["patients"].relapse.to_numpy() - 1

    def log_density(beta):
        right, wrong = (scipy.special.log_expit(side * signs * (beta @ design.T)) for side in (1, -1))
        return right.sum(axis=1) + log_root_determinant(np.exp(right + wrong), design)

    points, weights = posterior_on_grid([np.linspace(*ends, 50) for ends in [(-5, 4), (-3, 7), (-4, 30)]], log_density)
    assert names["draws"].mean(axis=0) == pytest.approx(weights @ points, abs=0.15)


def test_the_gallerys_posterior_of_a_curve_is_that_on_a_grid(run_section):
    pytest.importorskip("pymc", reason="scripts/check-samplers runs this")
    names = run_section("gallery.md", "A dose-response", "Its posterior in PyMC")
    log_dose = np.log(np.maximum(names["dose"], 1e-99))

    def log_density(points):
        e0, emax, ed50, hill = points.T[..., None]
        share = scipy.special.expit(hill * (log_dose - np.log(ed50)))
        rise = emax * share * (1 - share)
        slopes = np.stack([np.ones_like(share), share, -rise * hill / ed50, rise * (log_dose - np.log(ed50))], axis=-1)
        misfit = ((e0 + emax * share - names["response"]) / 0.5) ** 2
        return log_root_determinant(np.ones_like(share), slopes) - misfit.sum(axis=1) / 2

    axes = [np.linspace(*ends, 24) for ends in [(0.5, 3.5), (7, 13), (4, 16), (0.6, 2.8)]]
    points, weights = posterior_on_grid(axes, log_density)
    assert names["draws"].mean(axis=0) == pytest.approx(weights @ points, rel=0.015)


def test_the_gallerys_posterior_under_censoring_is_that_on_a_grid(run_section):
    pytest.importorskip("cmdstanpy", reason="scripts/check-samplers runs this")
    names = run_section("gallery.md", "Censored", "The lifetimes' posterior")
    load, end, years = names["machines"].to_numpy().T

    def log_density(points):
        shape, a, b = points.T[..., None]
        law = scipy.stats.weibull_min(shape, scale=np.exp(a + b * load))
        return np.where(years < end, law.logpdf(years), law.logsf(end)).sum(axis=1) + censored_weibull(
            points, load, end
        )

    middles = (np.arange(24) + 0.5) / 24
    axes = [low + (high - low) * middles for low, high in [(0.5, 6), (0.2, 2.2), (-2, 0.5)]]
    points, weights = posterior_on_grid(axes, log_density)
    assert names["draws"].mean().to_numpy() == pytest.approx(weights @ points, rel=0.04)


def test_the_gallerys_decays_use_more_dimensions_as_the_noise_falls(run_section):
    assert run_section("gallery.md", "How many decays")["mean_dimensions"] == pytest.approx([0.2, 0.4, 0.9], abs=0.12)


def test_the_page_on_search_runs_an_ode(run_section):
    (result,) = run_section("search.md", "Your own code")["run"]
    assert result.converged and result.covers == "search"


def test_the_gallery_rarely_gives_the_middle_dose(run_section):
    run_section("gallery.md", "A channel from")
    best = pd.read_csv("best-doses.csv", index_col="label")
    assert (round(best.lower["1 nM"], 3), round(best.weight["1 nM"], 3)) == (0.549, 0.025)


def test_the_gallerys_second_readout_adds_information(run_section):
    names = run_section("gallery.md", "Cells' responses")
    assert names["alone"].estimate.interval[1] < names["both"].estimate.capacity < np.log(3)
    assert Path("doses.png").exists()


def test_the_gallery_finds_the_leak_and_clears_its_mend(run_section):
    run_section("gallery.md", "A timing leak")
    edges = np.arange(-3000, 3000) + 0.5
    truth = pirp.capacity([np.diff(scipy.stats.t.cdf(edges, 2, 3 * right, 6)) for right in range(4)], normalize=True)
    leaky, mended = (pirp.load(f"{name}.json")[0].estimate for name in ("leaky", "mended"))
    assert 0 < leaky.interval[0] < truth.lower < leaky.interval[1]
    assert mended.interval[0] == 0 and mended.interval[1] < 0.005


def test_the_gallerys_power_sweep_starts_at_shannons_formula(run_section):
    sweep = run_section("gallery.md", "A power sweep")["sweep"]
    assert np.log(2) / 2 - 1e-3 < sweep.lower[0] < np.log(2) / 2
    assert sweep[-1].constraints[0].multiplier == pytest.approx(0, abs=1e-6)


@pytest.mark.skipif(
    "R_LIBS" not in os.environ or not (ROOT / "build/r/pirp").exists(), reason="scripts/check-r runs this"
)
def test_the_r_page_runs(tmp_path):
    code = "".join(re.findall(r"^```r\n(.*?)^```", (ROOT / "docs/r.md").read_text(), flags=re.M | re.S))
    subprocess.run(["Rscript", "-"], input=code, text=True, cwd=tmp_path, check=True)
    assert "the formula itself" in (tmp_path / "jeffreys.stan").read_text()
