"""Exports of ordered priors, in the real Stan and PyMC. scripts/check-samplers runs this."""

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
from tests.support.joint_exports import EXPORTS

NORMAL = Path(__file__).parents[2] / "examples/normal-mean.toml"
SAMPLE = np.array([4.1, 5.3, 2.9, 6.2])
# Under 1 / sigma. Jeffreys' 1 / sigma^2 would give 4 degrees of freedom and a smaller scale, 0.044 away.
STUDENT = scipy.stats.t(len(SAMPLE) - 1, SAMPLE.mean(), scipy.stats.sem(SAMPLE))
KOLMOGOROV = 0.02


def export(model, path):
    run = pirp.limit(model)
    run.save(path, prior="joint" if run.joint else None)
    return path


@pytest.fixture(scope="module")
def stan_program(tmp_path_factory):
    """It samples the normal's posterior, and gives every other prior at its points."""
    folder = tmp_path_factory.mktemp("stan")
    pirp.limit(NORMAL, out=folder / "normal.stan")
    codes, values = [(folder / "normal.stan").read_text()], ""
    for k, case in enumerate(EXPORTS.values()):
        code = export(case.model, folder / "other.stan").read_text()
        codes.append(re.sub(r"\bpirp_(lpdf|formula|factor)", rf"pirp{k}_\1", code))
        points = [str([float(x) for x in point]) + "'" if len(point) > 1 else float(point[0]) for point in case.points]
        values += f"array[{len(points)}] real logs{k} = {{{', '.join(f'pirp{k}_lpdf({x} |)' for x in points)}}};\n"
    functions = dict.fromkeys(re.findall(r"^  \w[^\n]*\{\n.*?^  \}\n", "".join(codes), flags=re.M | re.S))
    outputs = "".join(f"array[size(logs{k})] real found{k} = logs{k};" for k in range(len(EXPORTS)))
    (folder / "all.stan").write_text(f"""functions {{ {"".join(functions)} }}
        data {{ vector[4] x; }}
        transformed data {{ {values} }}
        parameters {{ real mu; real<lower=0> sigma; }}
        model {{ [mu, sigma]' ~ pirp_joint(); x ~ normal(mu, sigma); }}
        generated quantities {{ {outputs} }}""")
    model = CmdStanModel(stan_file=folder / "all.stan")
    return model.sample({"x": SAMPLE}, chains=2, iter_sampling=15_000, adapt_delta=0.95, seed=1, sig_figs=12)


def test_stan_gives_students_t_for_a_normal_mean(stan_program):
    assert scipy.stats.kstest(stan_program.stan_variable("mu"), STUDENT.cdf).statistic < KOLMOGOROV


@pytest.mark.parametrize("name", EXPORTS)
def test_a_product_in_stan_follows_its_prior(stan_program, name):
    EXPORTS[name].assert_matches(stan_program.stan_variable(f"found{list(EXPORTS).index(name)}")[0])


def test_pymc_gives_students_t_for_a_normal_mean(tmp_path):
    pirp.limit(NORMAL, out=tmp_path / "prior.py")
    with pm.Model():
        theta = runpy.run_path(tmp_path / "prior.py")["joint"]("theta")
        pm.Normal("x", theta[0], theta[1], observed=SAMPLE)
        draws = pm.sample(8000, chains=2, cores=1, target_accept=0.95, random_seed=1, progressbar=False)
    means = draws.posterior["theta"].values[..., 0].ravel()
    assert scipy.stats.kstest(means, STUDENT.cdf).statistic < KOLMOGOROV


@pytest.mark.parametrize("name", EXPORTS)
def test_a_product_in_pymc_follows_its_prior_and_has_a_gradient(tmp_path, name):
    case, theta = EXPORTS[name], pt.dvector()
    value = runpy.run_path(export(case.model, tmp_path / "prior.py"))["logp"](
        theta if len(case.points[0]) > 1 else theta[0]
    )
    both = pytensor.function([theta], [value, pt.grad(value, theta)], mode="FAST_COMPILE")
    values, gradients = zip(*(both(np.array(point, float)) for point in case.points), strict=True)
    case.assert_matches(values)
    assert np.isfinite(gradients).all()


def test_pymc_draws_from_a_proper_prior_on_the_line(tmp_path):
    with pm.Model():
        module = runpy.run_path(export(EXPORTS["an exponential tail"].model, tmp_path / "prior.py"))
        draws = pm.draw(module["prior"]("t", shape=20_000), random_seed=1)
    assert scipy.stats.kstest(draws, scipy.stats.hypsecant(scale=2).cdf).pvalue > 1e-3
