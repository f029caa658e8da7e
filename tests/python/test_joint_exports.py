"""Exports of ordered priors, run on NumPy. tests/slow runs the same in Stan and PyMC."""

from pathlib import Path

import numpy as np
import pytest

import pirp
from bench.hard_models.pymc_stand_in import exported_log_density
from tests.support.joint_exports import EXPORTS
from tests.support.published_priors import LINE, POSITIVE, UNIT, ordered

EXAMPLES = Path(__file__).parents[2] / "examples"


def exported(run, path, prior=None):
    run.save(path, prior=prior)
    return path.read_text()


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_follows_its_prior_far_into_the_tails(tmp_path, name):
    case = EXPORTS[name]
    run = pirp.limit(case.model)
    log_density = exported_log_density(exported(run, tmp_path / "prior.py", "joint" if run.joint else None))
    case.assert_matches([log_density(np.squeeze(np.array(point, float))) for point in case.points])


@pytest.mark.parametrize(("ends", "far"), [((-4, 4), -3.9), (LINE, -25)])
def test_a_prior_that_does_not_factorise_is_exported_with_its_constant(tmp_path, ends, far):
    at = {"psi": [0, 2, far], "lam": [0, -1, 2.5]}
    laws = {"x": "binomial(n, inv_logit(lam + psi))", "y": "binomial(n, inv_logit(lam))"}
    run = pirp.limit(ordered(laws, psi=ends, lam=ends), at=at)
    log_density = exported_log_density(exported(run, tmp_path / "prior.py", "joint"))
    assert log_density(np.transpose(list(at.values()))) == pytest.approx(np.log(run.joint.density), abs=1e-4)


def test_a_file_holds_the_joint_prior_beside_the_limit_and_warns_if_it_is_improper(tmp_path):
    improper = exported(pirp.limit(EXAMPLES / "normal-mean.toml"), tmp_path / "improper.stan")
    proper = exported(pirp.solve(EXAMPLES / "odds-ratio.toml", n=3), tmp_path / "proper.stan")
    assert all(f"real {name}_lpdf(" in code for name in ("pirp", "pirp_joint") for code in (improper, proper))
    assert "check that your posterior is proper" in improper
    assert "posterior" not in proper


def test_a_curved_end_costs_only_the_joint_prior(tmp_path):
    run = pirp.limit(ordered({"x": "normal(a, 1)", "y": "normal(b, 1)"}, a=UNIT, b=(0, "1 + a^2")))
    assert "no joint prior here: an end of the range of b is not linear" in exported(run, tmp_path / "prior.stan")
    with pytest.raises(pirp.InputError, match="not linear"):
        run.save(tmp_path / "prior.stan", prior="joint")
    with pytest.raises(pirp.InputError, match="needs nuisance parameters"):
        pirp.limit(ordered("poisson(r)", r=POSITIVE)).save(tmp_path / "prior.stan", prior="joint")
