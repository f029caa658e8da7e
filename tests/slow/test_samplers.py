"""The exports, in the real Stan and PyMC, against Dirichlet densities. scripts/check-samplers runs this."""

import runpy
from pathlib import Path

import numpy as np
import pymc as pm
import pytest
import scipy.stats
from cmdstanpy import CmdStanModel

import pirp

BINOMIAL = Path(__file__).parents[2] / "examples/binomial.toml"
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
