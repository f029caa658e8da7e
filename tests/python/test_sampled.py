"""Sampled columns and the search, against exact columns and against plain simulation."""

import json

import numpy as np
import pytest
from scipy import special, stats

import pirp
from bench import honesty

LINE = {"x": {"range": [1, 2]}}
TWO_ATOMS = pirp.Prior({"x": np.array([1.0, 2.0])}, np.array([0.4, 0.6]))
DECAYS = "examples/decays.toml"


def model(statistics, maximize="I(x; y)", **parameters):
    return {"maximize": maximize, "parameters": LINE | parameters, "statistics": statistics}


def assert_estimates_the_exact_information(tried):
    exact = pirp.evaluate(tried, prior=TWO_ATOMS, columns="exact", tol=1e-4)[0]
    found = pirp.evaluate(tried, prior=TWO_ATOMS, columns="sampled")[0]
    assert found.converged
    allowed = 4 * found.information_standard_error + (found.discretization_error or 0) + 1e-4
    assert found.information == pytest.approx(exact.information, abs=allowed)
    assert found.capacity == pytest.approx(exact.capacity, rel=1e-2)


LAWS = [
    "bernoulli(x / 2)", "beta(x, 3)", "beta_binomial(9, x, 2)", "binomial(20, x / 3)",
    "categorical(x / 4, 0.2, 0.8 - x / 4)", "cauchy(x, 0.4)", "chi_square(3 * x)", "double_exponential(x, 0.5)",
    "exponential(x^2)", "gamma(0.4 * x, 2)", "generalized_pareto(0, x^2, 0.2)", "gev(0, x^2, 0)", "gumbel(x, 0.5)",
    "hypergeometric(6, 5 * round(x), 7)", "inv_gamma(3, x)", "inv_gaussian(x, 4)", "logistic(x, 0.3)",
    "lognormal(x, 0.5)", "multinomial(8, x / 4, 0.2, 0.8 - x / 4)", "neg_binomial(3, 1 / x)",
    "neg_binomial_2(5 * x, 4)", "ordered_logistic(2 * x, 2, 3, 4)", "pareto(1, 2 * x)", "poisson(3000 + 100 * x)",
    "rayleigh(x)", "rice(x, 0.5)", "student_t(3, x, 0.5)", "von_mises(x, 4)", "weibull(2 * x, 1)",
    "mixture(0.3, normal(0, 1), 0.7, student_t(4, 3 * x, 1))", "multi_normal([x, 2 * x], [[1, 0.5], [0.5, 2]])",
    "multi_normal([0, 0], [[1, x / 2.2], [x / 2.2, 1]])", "normal(1e7 + x / 50, 0.01)",
    {"law": "gamma(2, x)", "truncate": [0.5, 3]}, {"law": "weibull(2, x)", "censor": [0.3, 1.5]},
    {"law": "poisson(3 * x)", "censor": [0, 5]}, {"log_density": "3 * x * y", "support": [0, 1]},
    {"log_density": "-(y - x)^4", "support": [-np.inf, np.inf]},
    {"log_density": "y * log(4 * x) - 2 * lgamma(y + 1)", "support": [0, np.inf], "discrete": True},
]  # fmt: skip


@pytest.mark.parametrize("law", LAWS, ids=str)
def test_every_law_is_simulated_as_it_is_listed(law):
    assert_estimates_the_exact_information(model({"y": law}))


SCALE = {"range": [0.3, 1], "prior": "exponential(1)"}
STRUCTURES = {
    "averaged statistic": model({"s": "poisson(x)", "y": "poisson(3 * x + s)"}, "I(x; y | s)"),
    "condition that follows the target": model({"y": "binomial(6, x / 3)", "s": "poisson(1 + y)"}, "I(x; y | s)"),
    "fixed statistic": model({"s": "poisson(x)", "y": "poisson(3 * x + s)"}, "I(x; y | s = 2)"),
    "tilted nuisance": model({"s": "poisson(5 * x * k)", "y": "poisson(9 * x * k)"}, "I(x; y | s = 4)", k=SCALE),
    "hidden nuisance": model({"y": "normal(x, k)"}, k=SCALE),
    "averaged nuisance": model({"y": "student_t(5, x, k)"}, "I(x; y | k)", k=SCALE),
    "listed nuisance": model({"y": "poisson(k * x)"}, "I(x; y | k)", k={"values": [1, 5, 9], "weights": [1, 2, 3]}),
    "latent for each row": model({"u": "normal([x, 2 * x], 0.5)", "y": "bernoulli(Phi(2 * u - 4))"}),
    "latent for each group": model(
        {"u": "normal([2 * x - 3, 3 - 2 * x], 0.6)", "y": "bernoulli(inv_logit(2 * u[[1, 1, 2]]))"}
    ),
    "random effects as parameters": model(
        {"y": "bernoulli(Phi(2 * x - 3 + k))"}, k={"range": [-4, 4], "size": 2, "prior": "normal(0, 1)"}
    ),
    "latent count": model({"u": "poisson(2 * x)", "y": "normal(u, 0.7)"}),
    "function of statistics": model({"u": "binomial(4, x / 3)", "v": "binomial(2, x / 3)", "y": "u * v"}),
    "nuisance far wider than the noise": model(
        {"y": "normal(x + k, 0.2)"}, k={"range": [-9, 9], "prior": "normal(0, 1)"}
    ),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_conditions_and_nuisances_mean_what_they_do_on_exact_columns(name):
    assert_estimates_the_exact_information(STRUCTURES[name])


def test_estimates_of_every_kind_are_honest_and_near_the_capacity():
    trials = [honesty.trial(seed) for seed in range(3 * len(honesty.KINDS))]
    assert all(trial.converged and trial.is_near_capacity for trial in trials)
    # Of thirty honest estimates, one is three errors off in about one set in ten.
    errors = np.abs([trial.errors_off for trial in trials])
    assert errors.max() < 4 and np.sum(errors > 3) <= 1 and np.sqrt(np.mean(errors**2)) < 1.5


@pytest.fixture(scope="module")
def decays():
    return pirp.solve(DECAYS, threads=1)


def test_the_decays_have_the_information_that_plain_simulation_finds(decays):
    (found,) = decays
    assert found.covers == "search" and found.converged and found.standard_error <= 1e-3
    assert found.lower <= found.upper <= found.lower + 1e-2
    rates = np.array(list(found.prior.atoms.values())).T
    means = (rates[:, :, None] ** np.linspace(1, 5, 26)).mean(axis=1)
    np.testing.assert_allclose(np.transpose(list(found.predictions().values())), means, atol=1e-12)
    random, weights = np.random.default_rng(0), found.prior.weights
    data = random.normal(means[random.choice(len(weights), 100_000, p=weights)], 0.1)
    posterior = special.softmax((data @ means.T - (means**2).sum(axis=1) / 2) / 0.01 + np.log(weights), axis=1)
    assert special.rel_entr(posterior, weights).sum(axis=1).mean() == pytest.approx(found.lower, abs=0.008)
    assert found.lower > 3.323


def test_the_seed_fixes_the_result_on_any_number_of_threads(decays):
    assert pirp.solve(DECAYS, threads=3)[0].lower == decays[0].lower
    assert pirp.solve(DECAYS, seed=1)[0].lower != decays[0].lower


def test_no_output_calls_an_estimate_a_bound(decays, tmp_path):
    assert "estimated" in repr(decays)
    for name in ("prior.stan", "prior.py"):
        decays.save(tmp_path / name, prior="optimal")
        assert "estimated by a search" in (tmp_path / name).read_text()
    assert json.loads(decays.to_json())["results"][0]["covers"] == "search"
    assert decays.to_pandas().standard_error[0] == decays[0].standard_error


def test_the_pictures_of_a_search_show_pairs_and_predictions(decays):
    titles = [axes.get_title("left") for axes in decays.plot().axes]
    assert "Atoms, by pairs of parameters" in titles and "What each atom predicts" in titles


def test_a_checkpoint_resumes_a_search(tmp_path):
    first = pirp.solve(DECAYS, set={"sigma": 0.2}, checkpoint=tmp_path / "kept")[0]
    steps = []
    again = pirp.solve(DECAYS, set={"sigma": 0.2}, checkpoint=tmp_path / "kept", trace=steps.append)[0]
    assert steps[0].support <= len(first.prior.weights) and again.lower == pytest.approx(first.lower, abs=5e-3)


def test_a_hundred_parameters_that_act_as_one_have_its_capacity():
    wide = {"maximize": "I(b; y)", "parameters": {"b": {"range": [0, 1], "size": 100}}}
    found = pirp.solve(wide | {"statistics": {"y": "normal(sum(b), 15)"}})[0]
    exact = pirp.solve(model({"y": "normal(100 * x, 15)"}))[0]
    assert found.converged and found.lower == pytest.approx(exact.lower, abs=3e-3)


@pytest.mark.parametrize(
    "axis", [{"range": [1, 2], "points": 201}, {"values": [1, 1.1, 1.7, 2]}, {"integers": [1, 30]}]
)
def test_a_search_keeps_to_listed_values(axis):
    tried = model({"y": "poisson(40 * sqrt(x))"}, x=axis)
    found, exact = pirp.solve(tried, columns="sampled")[0], pirp.solve(tried)[0]
    assert found.converged and found.lower == pytest.approx(exact.lower, abs=4e-3)
    listed = axis.get("values", np.arange(1, 30.001, 0.005))
    assert np.abs(found.prior.atoms["x"][:, None] - listed).min(axis=1).max() < 1e-9


def test_a_budget_at_the_least_cost_leaves_one_atom():
    found = pirp.solve(model({"y": "poisson(9 * x)"}) | {"subject_to": ["E(x) <= 1"]}, columns="sampled")[0]
    assert found.converged and found.lower < 1e-12 and list(found.prior.atoms["x"]) == [1]


def test_a_support_that_moves_is_searched_without_slopes():
    found = pirp.solve(model({"y": "uniform(3 * x, 3 * x + 1)"}), columns="sampled")[0]
    assert found.converged and found.lower == pytest.approx(np.log(4), abs=1e-2)


def test_a_stated_prior_on_many_parameters_has_its_closed_form():
    tried = {
        "maximize": "I(b; y)",
        "parameters": {"b": {"range": [-4.5, 4.5], "size": 20, "prior": "normal(0, 1)"}},
        "statistics": {"y": "normal([sum(b), 2 * sum(b), b[1] - b[2]], 6)"},
    }
    design = np.array([np.ones(20), 2 * np.ones(20), [1, -1] + [0] * 18]) / 6
    covariance = np.eye(3) + design @ design.T
    (found,) = pirp.evaluate(tried, at={"b": np.zeros(20)}, tol=0.04)
    assert found.converged and found.information == pytest.approx(np.linalg.slogdet(covariance)[1] / 2, abs=0.02)
    divergence = (np.trace(np.linalg.inv(covariance)) - 3 + np.linalg.slogdet(covariance)[1]) / 2
    assert found.gradient[0] == pytest.approx(divergence, abs=0.03)
    assert found.f_k[0] == pytest.approx(stats.norm.pdf(0) ** 20 * np.exp(found.gradient[0]), rel=1e-3)


def test_converge_tracks_a_sample_with_no_sufficient_statistic():
    tried = {"maximize": "I(x; y)", "n": [4, 16], "parameters": LINE, "observations": {"y": "cauchy(3 * x, 1)"}}
    run = pirp.converge(tried)
    assert [result.covers for result in run] == ["search"] * 2 and run.regime == "regular"
    assert run[0].to_limit.w1["x"] > run[1].to_limit.w1["x"] and run[0].to_limit.regret > run[1].to_limit.regret > 0


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        ("normal(x, [1.5 - i / 20 for i in 1:30] * x)", "scale of normal must be positive"),
        ("bernoulli([x * i / 50 for i in 1:30])", "x = "),
    ],
)
def test_an_invalid_law_is_refused_with_its_place(law, cause):
    with pytest.raises(pirp.InputError, match=cause):
        pirp.solve(model({"y": law}))


def test_exact_columns_can_be_demanded():
    with pytest.raises(pirp.InputError, match="cannot be listed"):
        pirp.solve(DECAYS, columns="exact")


def test_a_narrow_window_on_a_hidden_value_is_not_left_to_a_search():
    laws = {"u": "double_exponential(x, 7.9e-6)", "y": "bernoulli(abs(u + 0.345) < 1.4e-5)"}
    with pytest.raises(pirp.InputError, match="nodes"):
        pirp.solve({"maximize": "I(x; y)", "parameters": {"x": {"range": [-1, 1]}}, "statistics": laws})
