"""The exports, in the real Stan and PyMC, against NumPy and SciPy. scripts/check-samplers runs this."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
import scipy.stats
from cmdstanpy import CmdStanModel

import pirp
from tests.support.formula_models import CASES, OUTSIDE, firth_estimate

EXAMPLES = Path(__file__).parents[2] / "examples"
BINOMIAL = EXAMPLES / "binomial.toml"
TRINOMIAL = {
    "maximize": "I(a, b; t)",
    "n": 2,
    "where": "a + b <= 1",
    "parameters": {"a": {"range": [0, 1]}, "b": {"range": [0, 1]}},
    "statistics": {"t": "multinomial(n, a, b, 1 - a - b)"},
}
POINTS = np.array([[0.2, 0.3], [1e-9, 0.5], [0.6, 0.399999], [0.999, 1e-4]])
JEFFREYS = [scipy.stats.dirichlet.logpdf([a, b, 1 - a - b], [0.5] * 3) for a, b in POINTS]
COUNTS = [0, 2, 5]
POSTERIOR_MEAN = (np.array(COUNTS[:2]) + 0.5) / (sum(COUNTS) + 1.5)

AGE, MARKER, RELAPSE = np.loadtxt(EXAMPLES / "separation.csv", delimiter=",", skiprows=1, unpack=True)
SEPARATED = np.column_stack([np.ones_like(AGE), AGE, MARKER])


def test_stan_follows_jeffreys_on_a_simplex(tmp_path):
    run = pirp.solve(TRINOMIAL, out=tmp_path / "prior.stan")
    (tmp_path / "dice.stan").write_text("""#include prior.stan
        data { array[3] int counts; array[4] vector[2] points; }
        parameters { real<lower=0, upper=1> a; real<lower=0, upper=1 - a> b; }
        model { [a, b]' ~ pirp(); counts ~ multinomial([a, b, 1 - a - b]'); }
        generated quantities {
          vector[4] logs;
          for (i in 1:4) logs[i] = pirp_lpdf(points[i]);
          vector[rows(pirp_weights(1))] weights = pirp_weights(1), second = pirp_atoms(1)[:, 2];
        }""")
    model = CmdStanModel(stan_file=tmp_path / "dice.stan")
    fit = model.sample({"counts": COUNTS, "points": POINTS}, iter_sampling=4000, seed=1, sig_figs=18)
    assert fit.stan_variable("logs")[0] == pytest.approx(JEFFREYS, abs=2e-3)
    assert [fit.stan_variable(name).mean() for name in "ab"] == pytest.approx(POSTERIOR_MEAN, abs=0.01)
    assert fit.stan_variable("weights")[0].tolist() == run[0].weights.tolist()
    assert fit.stan_variable("second")[0].tolist() == run[0].prior.atoms["b"].tolist()


def test_pymc_follows_jeffreys_on_a_simplex(tmp_path):
    pirp.limit(TRINOMIAL, out=tmp_path / "prior.py")
    exported = runpy.run_path(tmp_path / "prior.py")
    assert exported["logp"](POINTS).eval() == pytest.approx(JEFFREYS, abs=2e-3)
    assert exported["logp"]([0.6, 0.6]).eval() == -np.inf
    with pm.Model():
        theta = exported["prior"]("theta")
        shares = pm.math.concatenate([theta, [1 - theta.sum()]])
        pm.Multinomial("counts", sum(COUNTS), shares, observed=COUNTS)
        draws = pm.sample(3000, chains=2, cores=1, random_seed=1).posterior["theta"]
    assert draws.mean(("chain", "draw")).values == pytest.approx(POSTERIOR_MEAN, abs=0.01)


def test_pymc_draws_from_the_prior(tmp_path):
    pirp.limit(BINOMIAL, out=tmp_path / "prior.py")
    with pm.Model():
        draws = pm.draw(runpy.run_path(tmp_path / "prior.py")["prior"]("p", shape=20_000), random_seed=1)
    assert scipy.stats.kstest(draws, scipy.stats.beta(0.5, 0.5).cdf).pvalue > 1e-3


@pytest.fixture(scope="module")
def stan_formulas(tmp_path_factory):
    """One program with every formula, since each program takes long to compile. `which` picks a formula."""
    folder = tmp_path_factory.mktemp("stan")
    models = {name: case.model for name, case in CASES.items()} | {"separation": EXAMPLES / "separation.toml"}
    functions, calls, declarations, data = {}, "", "", {}
    for k, stated in enumerate(models.values()):
        pirp.limit(stated, out=folder / f"prior{k}.stan")
        code = re.sub(r"\bpirp_(lpdf|formula|x\d)", rf"pirp{k}_\1", (folder / f"prior{k}.stan").read_text())
        functions |= dict.fromkeys(re.findall(r"^  \w[^\n]*\{\n.*?^  \}\n", code, flags=re.M | re.S))
        arguments = re.search(r"theta ~ pirp\((.*)\);", code)[1]
        calls += f"if (which == {k}) theta{'[1]' * ('_lpdf(real' in code)} ~ pirp{k}({arguments});\n"
        if arguments:
            declarations += "".join(re.findall(r"^//   (.* pirp\d+_x\d+;)$", code, flags=re.M))
            data |= json.loads((folder / f"prior{k}.data.json").read_text().replace("pirp_x", f"pirp{k}_x"))
    (folder / "all.stan").write_text(f"""functions {{ {"".join(functions)} }}
        data {{ int which, D, N; matrix[N, 3] X; array[N] int y; {declarations} }}
        parameters {{ vector[D] theta; }}
        model {{ {calls} if (N > 0) y ~ bernoulli_logit(X * theta); }}""")
    model = CmdStanModel(stan_file=folder / "all.stan")
    return model, lambda name, **rest: data | {"which": list(models).index(name), "N": 0, "X": [], "y": []} | rest


def assert_follows(name, value_and_gradient):
    case = CASES[name]
    points = np.array(case.points, float)
    values, gradients = zip(*map(value_and_gradient, points), strict=True)
    assert np.diff(values) == pytest.approx(np.diff([case.truth(point) for point in points]), abs=1e-7)
    assert np.array(gradients) == pytest.approx(
        np.array([case.gradient(point) for point in points]), rel=1e-5, abs=1e-5
    )
    if name in OUTSIDE:
        value, gradient = value_and_gradient(np.array(OUTSIDE[name], float))
        assert value == -np.inf
        assert not gradient.any()


@pytest.mark.parametrize("name", CASES)
def test_a_formula_in_stan_has_numpys_values_and_gradients(stan_formulas, name):
    model, data = stan_formulas

    def value_and_gradient(point):
        found = model.log_prob({"theta": point}, data(name, D=len(point)), sig_figs=18).to_numpy()[0]
        return found[0], found[1:]

    assert_follows(name, value_and_gradient)


@pytest.mark.parametrize("name", CASES)
def test_a_formula_in_pymc_has_numpys_values_and_gradients(tmp_path, name):
    pirp.limit(CASES[name].model, out=tmp_path / "prior.py")
    theta = pt.dvector()
    value = runpy.run_path(tmp_path / "prior.py")["logp"](theta if len(CASES[name].points[0]) > 1 else theta[0])
    assert_follows(name, pytensor.function([theta], [value, pt.grad(value, theta)]))


def test_the_posterior_mode_in_stan_is_firths_estimate(stan_formulas):
    model, data = stan_formulas
    given = data("separation", D=3, N=len(RELAPSE), X=SEPARATED, y=RELAPSE.astype(int))
    firth = firth_estimate(SEPARATED, RELAPSE)
    mode = model.optimize(given, seed=1, algorithm="lbfgs", tol_rel_grad=1.0, sig_figs=18).stan_variable("theta")
    assert mode == pytest.approx(firth, abs=1e-4)
    assert model.log_prob({"theta": firth}, given, sig_figs=18).to_numpy()[0, 1:] == pytest.approx(0, abs=1e-10)


def test_the_posterior_mode_in_pymc_is_firths_estimate(tmp_path):
    pirp.limit(EXAMPLES / "separation.toml", out=tmp_path / "prior.py")
    with pm.Model():
        beta = runpy.run_path(tmp_path / "prior.py")["prior"]("beta")
        pm.Bernoulli("relapse", logit_p=SEPARATED @ beta, observed=RELAPSE)
        mode = pm.find_MAP(tol=1e-13, progressbar=False)["beta"]
    assert mode == pytest.approx(firth_estimate(SEPARATED, RELAPSE), abs=1e-4)


def test_pymc_starts_a_batch_of_vectors_inside_the_domain(tmp_path):
    pirp.limit(CASES["a disc"].model, out=tmp_path / "prior.py")
    with pm.Model() as model:
        runpy.run_path(tmp_path / "prior.py")["prior"]("theta", shape=(3, 2))
    assert np.isfinite(model.point_logps()["theta"])


def test_pymc_takes_a_batch_of_points_of_a_formula(tmp_path):
    case = CASES["one parameter"]
    pirp.limit(case.model, out=tmp_path / "prior.py")
    with pm.Model() as model:
        runpy.run_path(tmp_path / "prior.py")["prior"]("r", shape=3)
    rates = np.ravel(case.points)
    gradient = model.compile_dlogp(jacobian=False)({"r_ranges__": np.log(rates / (5 - rates))})
    assert gradient / (rates * (1 - rates / 5)) == pytest.approx([case.gradient([rate])[0] for rate in rates], rel=1e-5)
