"""A seeded sample of the hard models, and the generator's own truths and judges."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, special, stats

from bench.hard_models import laws, shapes
from bench.hard_models.axes import Axis, any_axis, normal_axis, with_prior
from bench.hard_models.case import Outcome, capacity_case
from bench.hard_models.curves import Curve, hull, random_curve
from bench.hard_models.designs import families
from bench.hard_models.designs.judges import channel_case, jeffreys_case
from bench.hard_models.designs.model import Model, gridded, ranged
from bench.hard_models.draw import Draw
from bench.hard_models.evaluate_kinds import law_of_argument
from bench.hard_models.export_kinds import rule_to_the_ends
from bench.hard_models.information import Bounds, capacity_bounds, information_bounds
from bench.hard_models.jeffreys import BINOMIAL, Response, random_response
from bench.hard_models.kinds import KINDS, case_of, kind_of
from bench.hard_models.nuisance_kinds import gated_channel
from bench.hard_models.program import Answer, Program
from bench.hard_models.trial import run_trial

ROOT = Path(__file__).parents[2]
PROGRAM = Program(Path(os.environ.get("PIRP", ROOT / "build/bin/pirp")).resolve(), time_limit=5)
SAMPLE = range(2 * len(KINDS))
BERNOULLI = laws.binomial_rows(1)


def drawn(seed, easy=False):
    return Draw(np.random.default_rng(seed), easy)


def assert_pins(bounds, value):
    assert bounds.low - 1e-12 <= value <= bounds.high + 1e-12
    assert bounds.high - bounds.low < 1e-7


def entropy(p):
    return special.entr(p) + special.entr(1 - p)


def binary_capacity(a, b):
    slope = (entropy(b) - entropy(a)) / (b - a)
    return np.log1p(np.exp(-slope)) + a * slope - entropy(a)


@pytest.mark.parametrize("seed", SAMPLE, ids=lambda seed: f"{seed}-{kind_of(seed)}")
def test_no_answer_is_wrong(seed):
    trial = run_trial(PROGRAM, seed)
    assert trial.verdict.outcome is not Outcome.WRONG, f"{trial}\n{case_of(seed).model}"


def test_a_seed_alone_gives_the_case():
    assert [case_of(seed).model for seed in SAMPLE] == [case_of(seed).model for seed in SAMPLE]


def test_the_capacity_of_a_bernoulli_range():
    assert_pins(capacity_bounds(BERNOULLI, [(0.1, 0.2), (0.5, 0.7)]), binary_capacity(0.1, 0.7))


def test_the_capacity_of_two_trials_needs_an_atom_inside():
    assert_pins(capacity_bounds(laws.binomial_rows(2), [(1e-15, 1 - 1e-15)]), np.log(17 / 8))


def test_a_gap_in_the_image_is_not_used():
    ends = [(1e-15, 1e-15), (1 - 1e-15, 1 - 1e-15)]
    assert_pins(capacity_bounds(laws.binomial_rows(2), ends), np.log(2))


def test_the_information_of_a_sum_of_normal_parameters():
    curves = [Curve(normal_axis(name, sd), 0, [(1, shapes.Shape(name))]) for name, sd in (("x", 0.3), ("v", 0.4))]
    found = information_bounds(laws.normal_rows((-7, 7), 1), lambda fineness: law_of_argument(curves, fineness))
    assert_pins(found, 0.5 * np.log(1.25))


@pytest.mark.parametrize("conditioned", [False, True])
def test_a_nuisance_threshold(conditioned):
    gate = Curve(normal_axis("b", 1), 0, [(1, shapes.Shape("if_else(b > 0.15, 1, 0)", jumps=(0.15,)))])
    channel = gated_channel(laws.Law("", (0, 1), BERNOULLI), 0.1, gate, conditioned)
    passes = stats.norm.sf(0.15)
    true = passes * binary_capacity(0.1, 0.9) if conditioned else binary_capacity(0.1, 0.1 + 0.8 * passes)
    assert_pins(capacity_bounds(channel, [(0, 0.8)]), true)


def test_a_narrow_nuisance_peak_against_adaptive_quadrature():
    gate = Curve(normal_axis("b", 1), 0, [(1, shapes.Shape("1 / (1 + ((b - 1) / 0.01)^2)", 1 + 0.01 * shapes.OFFSETS))])
    row = gated_channel(laws.Law("", (0, 1), laws.binomial_rows(30)), 0.1, gate, False)(np.array([0.8]), 1)[0]

    def joint(b):
        return stats.norm.pdf(b) * stats.binom.pmf(np.arange(31), 30, 0.1 + 0.8 / (1 + ((b - 1) / 0.01) ** 2))

    assert row == pytest.approx(integrate.quad_vec(joint, -9, 9, points=[1])[0], abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_the_image_and_the_mean_against_a_dense_grid(seed):
    draw = drawn(seed, easy=True)
    curve = random_curve(draw, with_prior(draw, any_axis(draw, "x")), (0, 1), shapes.FEATURES)
    edges = np.linspace(curve.axis.low, curve.axis.high, 200_001)
    x = (edges[1:] + edges[:-1]) / 2
    values, (nodes, weights) = curve(x), curve.law_under_prior()
    assert hull(curve.image) == pytest.approx((values.min(), values.max()), abs=1e-3)
    assert np.any([(low <= values) & (values <= high + 1e-10) for low, high in curve.image], axis=0).all()
    assert weights @ nodes == pytest.approx(special.softmax(curve.axis.prior.log_density(x)) @ values, abs=1e-4)


def test_jeffreys_prior_of_a_proportion():
    x = np.array([1e-9, 0.3, 0.99])
    response = Response(BINOMIAL, Curve(Axis("x", 0, 1, 0, 1), 0, [(1, shapes.Shape("x"))]))
    assert response.jeffreys(x) == pytest.approx(stats.beta.pdf(x, 0.5, 0.5))


@pytest.mark.parametrize("seed", range(12))
def test_jeffreys_prior_integrates_to_its_closed_normaliser(seed):
    draw = drawn(seed)
    response = random_response(draw, any_axis(draw, "x"), shapes.SMOOTH_STEPS, most=3, rising=True)
    x, weights = rule_to_the_ends(response.curve)
    assert weights @ response.jeffreys(x) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    ("status", "bounds", "outcome"),
    [
        (0, (0.5, 0.5000001), Outcome.RIGHT),
        (0, (0.4, 0.4000001), Outcome.WRONG),
        (0, (0.4, 0.6), Outcome.WRONG),
        (3, (0.4, None), Outcome.GAVE_UP),
        (3, (0.3, 0.4), Outcome.WRONG),
        (2, None, Outcome.GAVE_UP),
        (None, None, Outcome.GAVE_UP),
        (1, None, Outcome.WRONG),
        (-11, None, Outcome.WRONG),
    ],
)
def test_the_verdicts_on_a_capacity_of_a_half(status, bounds, outcome, tmp_path):
    output = {"results": [{"lower": bounds[0], "upper": bounds[1]}]} if bounds else {}
    case = capacity_case("", lambda: Bounds(0.5, 0.5))
    assert case.judge(Answer(status, output, "", tmp_path, 0)).outcome is outcome


def test_the_information_of_a_censored_exponential_is_its_chance_of_failing():
    eta, ends = np.array([-1, 0.3, 2]), np.array([0.5, np.inf, 2])
    found = families.Restricted(families.EXPONENTIAL, censor=(-np.inf, ends)).information(eta, 1)
    assert found[:, 0, 0] == pytest.approx(-np.expm1(-ends / np.exp(eta)), abs=1e-8)


@pytest.mark.parametrize(
    ("atoms", "lower", "outcome"),
    [
        ([0.1, 0.9], binary_capacity(0.1, 0.9), Outcome.RIGHT),
        ([0.3, 0.7], binary_capacity(0.1, 0.9), Outcome.WRONG),
        ([0.3, 0.7], binary_capacity(0.3, 0.7), Outcome.WRONG),
        ([0.05, 0.95], binary_capacity(0.05, 0.95), Outcome.WRONG),
    ],
)
def test_a_prior_must_achieve_its_bound_within_the_domain_and_be_the_best(atoms, lower, outcome, tmp_path):
    case = channel_case(Model([gridded("p", (0.1, 0.9), 5)], {}), lambda at, _: BERNOULLI(at[:, 0], 1))
    result = {"lower": lower, "upper": lower, "prior": {"atoms": {"p": atoms}, "weights": [0.5, 0.5]}}
    assert case.judge(Answer(0, {"results": [result]}, "", tmp_path, 0)).outcome is outcome


@pytest.mark.parametrize(
    ("density", "outcome"),
    [(lambda s: 1 / (s * np.log(2)), Outcome.RIGHT), (lambda s: 1 / s, Outcome.WRONG), (np.ones_like, Outcome.WRONG)],
)
def test_a_jeffreys_prior_must_have_the_true_shape_and_mass_one(density, outcome, tmp_path):
    case = jeffreys_case(drawn(0), Model([ranged("s", (1, 2))], {}), lambda s: np.diag(s**-2))
    at = np.array([float(point.removeprefix("s=")) for point in case.arguments[2::2]])
    output = {"jeffreys": {"normalized": True, "density": density(at)}}
    assert case.judge(Answer(0, output, "", tmp_path, 0)).outcome is outcome
