"""Ordered reference priors, against formulas derived by hand and against SciPy's quadrature."""

import re
from math import exp, inf, log, pi, sqrt
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, special, stats

import pirp
from tests.support.published_priors import CATALOGUE, GROUP_OF_THREE, LINE, POSITIVE, UNIT, X, ordered, points_of

ROOT = Path(__file__).parents[2]
ODDS = {"x": "binomial(n, inv_logit(lam + psi))", "y": "binomial(n, inv_logit(lam))"}
TRINOMIAL = "multinomial(n, p, q, 1 - p - q)"
NODES, WEIGHTS = np.polynomial.legendre.leggauss(80)


def stated(ends, prior):
    return {"range": list(ends), "prior": prior}


def spread(eta):
    return special.expit(eta) * special.expit(-eta)


def on_nodes(low, high):
    return low + (high - low) * (NODES + 1) / 2, (high - low) * WEIGHTS / 2


def assert_proportional(prior, truth):
    assert not prior.normalized
    assert np.ptp(prior.log_density - np.log(truth)) < 1e-6


@pytest.mark.parametrize("case", CATALOGUE, ids=lambda case: f"{case.name}: {case.order}")
def test_a_published_prior_is_found_as_the_manual_shows(case):
    run = pirp.limit(case.model, at=case.at)
    assert case.error(run) < 1e-7
    assert (run.joint or run.limit).proper == (run.joint or run.limit).normalized == case.proper
    assert case.row(run) in (ROOT / "docs/reference.md").read_text()


@pytest.mark.parametrize(
    ("lam", "weight", "psi_end"),
    [
        ((-3, 3), lambda psi, lam: np.sqrt(spread(lam + psi) + spread(lam)), 4),
        (stated((-3, 3), "normal(-psi / 2, 2)"), lambda psi, lam: stats.norm.pdf(lam, -psi / 2, 2), inf),
    ],
)
def test_a_prior_that_does_not_factorise_is_the_mean_of_the_log_information(lam, weight, psi_end):
    nodes, weights = on_nodes(-3, 3)

    def marginal(psi):
        law = weights * weight(psi, nodes)
        return exp(law @ -np.log(1 / spread(nodes + psi) + 1 / spread(nodes)) / 2 / law.sum())

    total = integrate.quad(marginal, -min(psi_end, 60), min(psi_end, 60), epsrel=1e-10)[0]
    at = {"psi": [0, 2, -3], "lam": [0, -1, 2.5]}
    run = pirp.limit(ordered(ODDS, psi=(-psi_end, psi_end), lam=lam), at=at)
    limit = np.array([marginal(psi) / total for psi in at["psi"]])
    given = [weight(psi, lam) / (weights @ weight(psi, nodes)) for psi, lam in zip(*at.values(), strict=True)]
    assert run.limit.density == pytest.approx(limit, rel=1e-7)
    assert run.joint.density == pytest.approx(limit * given, rel=1e-7)


def test_jeffreys_prior_of_two_observations_on_the_plane_is_a_product_of_hyperbolic_secants():
    at = {"a": [0, 1, -30], "b": [0, -2, 25]}
    run = pirp.limit(ordered("bernoulli(inv_logit(a + b * t))", 2, {"t": [1, 3]}, a=LINE, b=LINE), at=at)
    a, b = np.array(list(at.values()))
    assert run.jeffreys.density == pytest.approx(2 * np.sqrt(spread(a + b) * spread(a + 3 * b)) / pi**2, rel=1e-6)


def test_the_bulk_of_an_improper_conditional_leaves_its_trace_in_the_limit_of_boxes():
    model = ordered({"x": "normal(log(t + u), 1)", "y": "normal(t, u)"}, t=POSITIVE, u=(1, inf))
    times = [0.1, 1, 20]

    def in_box(t, log_end):
        """By brute force. With z = log u, the information about u is (share^2 + 2) / u^2."""
        z, weights = np.concatenate([on_nodes(*ends) for ends in [(0, 8), (8, 40), (40, log_end)]], axis=1)
        share = 1 / (1 + t * np.exp(-z))
        law = weights * np.sqrt(share**2 + 2)
        return law @ (np.log(1 + 2 * share**2 / (share**2 + 2)) / 2 - z) / law.sum()

    truth = np.exp([in_box(t, 1e7) - in_box(1, 1e7) for t in times])
    found = pirp.limit(model, at={"t": times}).limit.density
    assert found / found[1] == pytest.approx(truth, rel=1e-5)


@pytest.mark.parametrize(
    ("mean", "density", "proper"),
    [
        ("log(t)", lambda t: 1 / t, False),
        ("t^0.001", lambda t: t**-0.999, False),
        ("t^-0.001", lambda t: 0.001 * 3**0.001 * t**-1.001, True),
        ("log(log(t))", lambda t: 1 / (t * log(t)), False),
        ("1 / log(t)", lambda t: log(3) / (t * log(t) ** 2), True),
        ("log(log(log(t)))", lambda t: 1 / (t * log(t) * log(log(t))), None),
        ("1e-14 * log(t) - 1 / t", lambda t: 1e-14 / t + t**-2, False),
        ("atan(t) + Phi((t - 7) / 0.001)", lambda t: 1 / (1 + t * t) / (1 + pi / 2 - np.arctan(3)), True),
    ],
)
def test_the_tails_decide_whether_a_prior_is_proper(mean, density, proper):
    places = [3.5, 10, 1e6]
    limit = pirp.limit(ordered(f"normal({mean}, 1)", t=(3, inf)), at={"t": places}).limit
    assert limit.proper is proper
    if proper:
        assert limit.density == pytest.approx([density(t) for t in places], rel=1e-6)
    else:
        assert_proportional(limit, [density(t) for t in places])


@pytest.mark.parametrize(("predictor", "places"), [("t - 3000", [2990, 3000]), ("1e5 * t", [0, 1e-4]), ("t", [0, 900])])
def test_the_mass_is_found_wherever_it_lies_on_the_line(predictor, places):
    eta, slope = (eval(predictor, {"t": np.array(t, float)}) for t in (places, [0, 1]))
    limit = pirp.limit(ordered(f"bernoulli(inv_logit({predictor}))", t=LINE), at={"t": places}).limit
    assert limit.density == pytest.approx(np.diff(slope) / (2 * pi * np.cosh(eta / 2)), rel=1e-6, abs=0)


def test_peaks_are_found_across_valleys_in_which_the_information_underflows():
    places = [-70_000, 0, 5000]
    run = pirp.limit(ordered("bernoulli(inv_logit(t - d))", 1, {"d": places}, t=LINE), at={"t": places})
    assert run.jeffreys.density == pytest.approx([1 / (6 * pi)] * 3, rel=1e-6)


def test_a_tail_stands_in_where_the_formula_has_lost_its_digits():
    degrees = np.array([1e6, 1e9, 1e15])
    limit = pirp.limit(ordered("student_t(nu, 0, 1)", nu=(1, inf)), at={"nu": degrees}).limit
    assert np.ptp(np.log(limit.density * degrees**2)) < 1e-4


def test_a_dependence_that_shows_only_far_from_1_is_found():
    model = ordered({"x": "normal(0, sqrt(s^2 + 1e20 * t^2))", "y": "normal(0, s)"}, s=POSITIVE, t=POSITIVE)
    s, t = np.array([1, 1e10, 1e11]), np.array([1, 1, 2])
    assert_proportional(pirp.limit(model, at={"s": s, "t": t}).joint, t / s / (s * s + 1e20 * t * t))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ordered("beta(a, b)", a=POSITIVE, b=POSITIVE), "depends on how the boxes grow"),
        (ordered(GROUP_OF_THREE, t=POSITIVE, v=POSITIVE, mu=LINE), "depends on how the boxes grow"),
        (ordered(ODDS, psi=LINE, lam=stated(LINE, "cauchy(0, 1)")), "diverges"),
        (ordered("normal(t^2, 1)", t=LINE), "cannot tell"),
        (ordered("normal(a + b, 1)", a=LINE, b=LINE), "do not identify"),
        (ordered("uniform(0, t)", t=POSITIVE), "support"),
        (ordered("generalized_pareto(0, s, xi)", xi=(-1, inf), s=POSITIVE), "undefined below about xi = -0.[45]"),
    ],
)
def test_nothing_is_claimed_where_the_rule_gives_no_prior(model, reason):
    run = pirp.limit(model)
    assert (run.regime, run.limit, run.joint) == ("none", None, None)
    assert re.search(reason, run.reason)


def test_covariates_in_the_hundreds_overflow_nothing():
    x, at = 200 * np.array(X), {"b": [0, 1e-3, -2e-3], "a": [0, 1, 2]}
    means = np.exp(np.array(at["a"])[:, None] + np.outer(at["b"], x))
    run = pirp.limit(ordered("poisson(exp(a + b * t))", 2, {"t": x}, b=LINE, a=LINE), at=at)
    assert_proportional(run.jeffreys, np.sqrt(means.sum(axis=1) * (means @ x**2) - (means @ x) ** 2))


def test_a_range_of_sixty_decades_is_normalised():
    run = pirp.limit(ordered("normal(m, s)", m=UNIT, s=(1e-30, 1e30)), at={"m": [0.5, 0.5], "s": [1e-25, 1e20]})
    assert run.joint.density == pytest.approx(np.array([1e25, 1e-20]) / log(1e60), rel=1e-7, abs=0)


def test_jeffreys_prior_under_a_conditional_one_is_given_when_asked_for():
    table = pirp.limit(ordered(TRINOMIAL, p=UNIT, q=(0, "1 - p")) | {"n": 3}).to_pandas("jeffreys")
    assert table.density.to_numpy() == pytest.approx(stats.beta.pdf(table.p, 0.5, 0.5), rel=1e-5)


def test_finite_ranges_are_open_too():
    run = pirp.limit(ordered("normal(0, s)", s=UNIT), at={"s": [0.1, 0.5, 0, 2]})
    assert run.limit.proper is False
    assert run.limit.density == pytest.approx([5, 1, inf, 0])


def test_summaries_and_own_densities_have_reference_priors():
    summaries = ordered("normal(mu, s)", mu=LINE, s=POSITIVE) | {
        "maximize": "I(mu; m, v)",
        "statistics": {"m": "mean(x)", "v": "var(x)"},
    }
    own = ordered({"log_density": "-abs((x - mu) / s)^3", "support": [-inf, inf]}, mu=LINE, s=POSITIVE)
    at = points_of(own)
    for model in (summaries, own):
        assert_proportional(pirp.limit(model, at=at).joint, 1 / np.array(at["s"]))


def test_stated_priors_on_closed_ranges_have_a_joint_prior(tmp_path):
    model = ordered("normal(mu, s)", mu=(0, 2), s=stated((1, 3), "exponential(1)"))
    pirp.limit(model, out=tmp_path / "r.json")
    run = pirp.load(tmp_path / "r.json")
    assert list(run.at) == ["mu"]
    assert run.joint.density == pytest.approx(np.exp(-run.joint.at["s"]) / (exp(-1) - exp(-3)) / 2)
    assert list(run.to_pandas("joint").columns[:3]) == ["mu", "s", "density"]
    assert pirp.limit(model, at={"mu": [1]}).joint.density is None
    assert pirp.limit(model, at={"mu": [1], "s": [4]}).joint.density == [0]


def test_a_regression_of_many_coefficients_factorises():
    design = np.random.default_rng(1).normal(size=(100, 40))
    model = ordered("normal(X @ beta, s)", 1, {"X": design}, beta={"range": list(LINE), "size": 40}, s=POSITIVE)
    run = pirp.limit(model, at={"beta": design[:3], "s": [1, 2, 8]})
    assert run.joint.density == pytest.approx([1, 1 / 2, 1 / 8])


@pytest.mark.parametrize(
    ("lam", "ends", "weight"),
    [
        ((-3, 3), lambda psi: (-3, 3), lambda psi, lam: np.sqrt(spread(lam + psi) + spread(lam))),
        (("-1 - psi", 3), lambda psi: (-1 - psi, 3), lambda psi, lam: np.sqrt(spread(lam + psi) + spread(lam))),
        (
            stated((-3, 3), "normal(-psi / 2, 0.7)"),
            lambda psi: (-3, 3),
            lambda psi, lam: stats.norm.pdf(lam, -psi / 2, 0.7),
        ),
        (stated(LINE, "normal(-psi / 2, 1)"), lambda psi: (-9, 9), lambda psi, lam: stats.norm.pdf(lam, -psi / 2)),
    ],
)
def test_solve_integrates_a_conditional_prior_out(lam, ends, weight):
    result = pirp.solve(ordered(ODDS, psi=(-2, 2), lam=lam) | {"n": 4})[0]

    def row(psi):
        nodes, weights = on_nodes(*ends(psi))
        law = weights * weight(psi, nodes)
        x, y = (stats.binom.pmf(np.arange(5), 4, special.expit(eta)[:, None]) for eta in (nodes + psi, nodes))
        return np.einsum("l,li,lj->ij", law / law.sum(), x, y).ravel()

    rows = np.array([row(psi) for psi in result.prior.atoms["psi"]])
    mixture = result.weights @ rows
    assert result.converged
    assert result.weights @ special.rel_entr(rows, mixture).sum(axis=1) == pytest.approx(result.lower, abs=1e-6)
    assert max(special.rel_entr(row(psi), mixture).sum() for psi in np.linspace(-2, 2, 21)) < result.upper + 1e-6


def test_the_other_cells_say_nothing_of_the_first_under_their_reference_prior():
    found = pirp.solve(ordered(TRINOMIAL, p=UNIT, q=(0, "1 - p")) | {"n": 4})[0]
    assert found.lower == pytest.approx(pirp.solve(ordered("binomial(n, p)", p=UNIT) | {"n": 4})[0].lower, abs=2e-6)


def test_the_finite_n_priors_approach_the_ordered_limit():
    few, many = pirp.converge(ROOT / "examples/odds-ratio.toml", n=[5, 20])
    assert many.to_limit.w1["psi"] < 0.7 * few.to_limit.w1["psi"]
    assert 0 < many.to_limit.regret < few.to_limit.regret


@pytest.mark.parametrize(
    ("command", "model", "words"),
    [
        (pirp.solve, ordered("normal(m, s)", m=LINE, s=(1, 2)), "range of m.*unbounded"),
        (pirp.solve, ordered("normal(m, s)", m=UNIT, s=POSITIVE), "s cannot be integrated out.*unbounded"),
        (pirp.solve, ordered("normal(m, s)", m=UNIT, s=UNIT), "s cannot be integrated out.*not seen to be proper"),
        (lambda model: pirp.solve(model, columns="sampled"), ordered(ODDS, psi=UNIT, lam=UNIT), "needs exact columns"),
        (pirp.limit, ordered("normal(m, s)", m=LINE, s=LINE), "scale of normal must be positive"),
        (pirp.limit, ordered("bernoulli(t / 1000)", t=POSITIVE), r"must lie in \[0, 1\]"),
        (pirp.limit, ordered(TRINOMIAL, p=(0, 2), q=(0, "1 - p")), "range of q.*is empty at p ="),
        (pirp.limit, ordered(TRINOMIAL, 2, p=UNIT, q=(0, "1 - p")), "cut the domain with where"),
        (pirp.limit, ordered("normal(m, a + b)", m=UNIT, a=(0, "b"), b=UNIT), "does not come before it"),
        (pirp.limit, ordered("normal(m, 1)", m=stated(UNIT, "reference")), "m is of interest"),
        (pirp.limit, ordered("normal(m, s)", m=UNIT, s=(1, 2)) | {"maximize": "I(m; x | s)"}, "s is after the bar"),
    ],
)
def test_a_model_that_means_nothing_is_refused(command, model, words):
    with pytest.raises(pirp.InputError, match=words):
        command(model)


@pytest.mark.parametrize(("link", "end"), [("inv_logit", 1000), ("Phi", 50)])
def test_jeffreys_prior_is_found_where_the_curve_has_levelled_off_in_most_of_the_box(link, end):
    design = np.column_stack([np.ones(5), X, np.square(X), np.sqrt(X)])
    beta = np.array([[0.1, -0.2, 0.02, 0.3], [0.5, 0.1, -0.05, -0.2]])
    model = ordered(f"bernoulli({link}(X @ b))", 1, {"X": design}, b={"range": [-end, end], "size": 4})
    eta = beta @ design.T
    weights = spread(eta) if link == "inv_logit" else stats.norm.pdf(eta) ** 2 / special.ndtr(eta) / special.ndtr(-eta)
    truth = [sqrt(np.linalg.det(design.T * row @ design)) for row in weights]
    assert_proportional(pirp.limit(model, at={"b": beta}).jeffreys, truth)


def test_a_product_of_three_factors_is_normalised_factor_by_factor():
    law = "multi_normal([0, 0], [[a^2, r * a * b], [r * a * b, b^2]])"
    run = pirp.limit(ordered(law, 3, a=(0.5, 2), b=(0.5, 2), r=(-0.9, 0.9)), at={"a": [1], "b": [1.5], "r": [0.6]})
    assert run.jeffreys.density == pytest.approx((1 - 0.36) ** -1.5 / 1.5 / (log(4) ** 2 * 1.8 / sqrt(0.19)), rel=1e-7)
