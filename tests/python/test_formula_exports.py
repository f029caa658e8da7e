"""Exports that are formulas, without a sampler. tests/slow runs the same models in Stan and PyMC."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import pirp
from bench.hard_models.pymc_stand_in import exported_log_density
from tests.support.formula_models import CASES, LONG, OUTSIDE, T, model

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(stated, name="prior.py", **options):
    pirp.limit(stated, out=name, **options)
    return Path(name).read_text()


@pytest.mark.parametrize("name", CASES)
def test_a_formula_is_half_the_log_determinant_up_to_a_constant(name):
    case = CASES[name]
    logp = exported_log_density(exported(case.model))
    gaps = [logp(np.squeeze(point)) - case.truth(np.array(point, float)) for point in case.points]
    assert gaps == pytest.approx([gaps[0]] * len(gaps), abs=1e-7)
    assert name not in OUTSIDE or logp(np.squeeze(OUTSIDE[name])) == -np.inf


def test_the_header_says_which_prior_it_is_and_how_to_declare_it():
    code = exported(EXAMPLES / "separation.toml", "prior.stan")
    for line in ["Jeffreys' prior stands in", "up to a constant", "vector<lower=-30.0, upper=30.0>[3] theta;"]:
        assert line in code
    assert [path.name for path in Path().iterdir()] == ["prior.stan"]


def test_a_simplex_of_many_cells_is_declared_by_nested_bounds():
    cells = "multinomial(n, p[1], p[2], p[3], p[4], p[5], 1 - sum(p))"
    code = exported(model(cells, {}, {"n": 4, "where": "sum(p) <= 1"}, p=(0, 1, 5)), "prior.stan")
    assert re.search(r"real<lower=0.0, upper=.*p_4.*> p_5;", code)


def test_an_edge_with_a_narrow_notch_is_not_taken_for_straight():
    where = "b <= 1 - 0.9 * exp(-((a - 0.5) / 0.0005)^2)"
    notched = model("normal([a, b], 1)", {}, {"where": where}, a=(0, 1), b=(0, 1))
    assert "5e-04" in exported(notched, "prior.stan").split("functions")[-1].replace("0.0005", "5e-04")


def test_the_limit_of_a_model_with_vectors_is_a_formula_and_of_a_scalar_one_a_table():
    assay = model("binomial(n, inv_logit(a + b * t))", {"t": T}, {"n": 5}, a=(-1, 1), b=(0, 1))
    assert "the true limit, which is Jeffreys' prior, in (a, b); its log density is the formula" in exported(assay)
    assert "its log density is within" in exported(EXAMPLES / "binomial.toml", prior="jeffreys")


def test_jeffreys_prior_is_that_of_the_n_that_was_asked_for():
    mixed = model({"y": "binomial(n, p)", "z": "normal(p, 0.1)"}, {}, {"n": 1}, p=(0, 1))
    Path("run.json").write_text(pirp.limit(mixed, n=400).to_json())
    pirp.load("run.json").save("prior.py", "jeffreys")
    p = np.array([0.01, 0.5])
    logs = exported_log_density(Path("prior.py").read_text())(p)
    assert np.diff(logs) == pytest.approx(np.diff(np.log(400 / (p * (1 - p)) + 100) / 2), abs=1e-4)


def test_a_prior_without_a_formula_is_a_table():
    own = {"log_density": "log(s) - 2 * log(s + y)", "support": [0, "inf"]}
    logp = exported_log_density(exported(model({"y": own}, {}, s=(1, 5))))
    s = np.array([1.1, 2, 4.9])
    assert logp(s) == pytest.approx(scipy.stats.loguniform(1, 5).logpdf(s), abs=1e-4)


def test_long_data_go_beside_the_stan_file_and_replace_only_pirps_own():
    run = pirp.limit(CASES["long data"].model, out="prior.stan")
    run.save("prior.stan")
    assert "matrix[3000, 5] pirp_x1;" in Path("prior.stan").read_text()
    assert json.loads(Path("prior.data.json").read_text())["pirp_x1"] == LONG.tolist()

    Path("mine.data.json").write_text('{"N": 3}')
    with pytest.raises(pirp.InputError, match="pirp did not write"):
        run.save("mine.stan")
    assert Path("mine.data.json").read_text() == '{"N": 3}'
    assert not Path("mine.stan").exists()


@pytest.mark.parametrize(("name", "mark"), [("prior.stan", "//"), ("prior.py", "#")])
def test_the_users_names_are_never_code(name, mark):
    stated = model(
        "poisson(exp(generated * lambda_ + quantities))", {"lambda_": T}, generated=(0, 1), quantities=(0, 1)
    )
    code = re.sub(f"{mark}.*", "", exported(stated, name))
    assert not re.search("generated|quantities|lambda_", code)
