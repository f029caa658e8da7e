"""Counted outcomes of draws with hidden links, and central limit laws whose cuts move, against plain integrals."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, special, stats

import pirp

AT = [0.3, 0.313, 0.341, 0.39]
N = 3000


def integral(function, *edges):
    return sum(integrate.quad(function, a, b, epsabs=1e-13, epsrel=1e-12)[0] for a, b in pairwise(edges))


def under_normal(function, *places):
    return integral(lambda z: stats.norm.pdf(z) * function(z), -12, *places, 12)


def counted(hidden, chance, **parameter):
    observations = {**hidden, "y": f"bernoulli({chance})"}
    parameters = {"p": parameter or {"values": AT}}
    return {"maximize": "I(p; y)", "n": N, "parameters": parameters, "observations": observations}


def binomial_capacity(chances):
    return pirp.capacity([stats.binom.pmf(np.arange(N + 1), N, chance) for chance in chances], normalize=True).lower


STANDARD = {"z": "normal(0, 1)"}
# The hidden laws, the chance of y given them, and its mean at p.
DRAWS = {
    "a moving end": ({"z": "uniform(0, p)"}, "exp(-5 * z)", lambda p: -np.expm1(-5 * p) / (5 * p)),
    "a moving pole": (
        {"z": {"log_density": "-0.5 * log(z - p) - z", "support": ["p", np.inf]}},
        "exp(-z)",
        lambda p: np.exp(-p) / 2**0.5,
    ),
    "a pole and a moving end": (
        {"z": {"law": "gamma(0.5, 1)", "truncate": [0, "p"]}},
        "exp(-5 * z)",
        lambda p: special.gammainc(0.5, 6 * p) / special.gammainc(0.5, p) / 6**0.5,
    ),
    "a moving kink": ({"z": "exponential(1)"}, "min(z, p)", lambda p: -np.expm1(-p)),
    "a moving step of a curve": (STANDARD, "exp(z) > 3 * p", lambda p: stats.norm.sf(np.log(3 * p))),
    "a narrow moving peak": (
        STANDARD,
        "exp(-((z - p) / 0.01)^2)",
        lambda p: 0.01 * np.pi**0.5 * stats.norm.pdf(p, scale=(1 + 0.01**2 / 2) ** 0.5),
    ),
    "a steep moving rise": (
        STANDARD,
        "inv_logit(100 * (z - p))",
        lambda p: under_normal(lambda z: special.expit(100 * (z - p)), p - 0.3, p, p + 0.3),
    ),
    "a count of a count": (
        {"w": "poisson(10 * p)", "z": "poisson(3 * w)"},
        "exp(-z / 10)",
        lambda p: np.exp(10 * p * np.expm1(3 * np.expm1(-0.1))),
    ),
    "a count of a share": (
        {"w": "beta(10 * p, 3)", "z": "binomial(6, w)"},
        "exp(-z)",
        lambda p: stats.betabinom.pmf(np.arange(7), 6, 10 * p, 3) @ np.exp(-np.arange(7)),
    ),
    "a measurement of a count": (
        {"w": "binomial(4, p)", "z": "normal(9 * w, 0.5)"},
        "z > 9.2",
        lambda p: stats.binom.pmf(np.arange(5), 4, p) @ stats.norm.sf(9.2, 9 * np.arange(5), 0.5),
    ),
}


@pytest.mark.parametrize("name", DRAWS)
def test_counted_outcomes_have_the_chances_of_their_hidden_links(name):
    hidden, chance, mean = DRAWS[name]
    found = pirp.solve(counted(hidden, chance), columns="exact")[0]
    assert found.converged
    assert found.lower == pytest.approx(binomial_capacity(map(mean, AT)), abs=1e-7)


@pytest.mark.parametrize("name", ["a moving end", "a moving pole", "a steep moving rise"])
def test_the_same_rule_serves_a_whole_range(name):
    hidden, chance, mean = DRAWS[name]
    found = pirp.solve(counted(hidden, chance, range=[0.3, 0.39]), columns="exact")[0]
    assert found.converged
    assert found.lower == pytest.approx(binomial_capacity(map(mean, np.linspace(0.3, 0.39, 61))), abs=1e-4)


@pytest.mark.parametrize(("place", "curve"), [("z", lambda z: z), ("z^3 + z", lambda z: z**3 + z)])
def test_a_narrow_peak_that_few_parameters_bring_into_the_support_is_seen(place, curve):
    chance = f"0.1 + 0.8 * exp(-(({place} - p + 36.3) / 0.02)^2)"
    model = counted({"z": "uniform(0, 1)"}, chance, range=[0, 100], points=101)
    heights = curve((np.arange(20_000) + 0.5) / 20_000)
    chances = [0.1 + 0.8 * np.exp(-(((heights - p + 36.3) / 0.02) ** 2)).mean() for p in (0, 37, 38)]
    assert pirp.solve(model, columns="exact")[0].lower == pytest.approx(binomial_capacity(chances), abs=1e-6)


def test_a_censored_count_with_a_hidden_rate_is_counted():
    model = counted({"z": "normal(p, 1)"}, "")
    model["observations"]["y"] = {"law": "poisson(exp(z))", "censor": [0, 1]}
    chances = [under_normal(lambda z, p=p: -np.expm1(-np.exp(z + p)), 0) for p in AT]
    assert pirp.solve(model, columns="exact")[0].lower == pytest.approx(binomial_capacity(chances), abs=1e-7)


@pytest.mark.parametrize("chance", ["z + sin(z) / 10 > p", "floor(z / p) == 0", "min(1, p * z^2)"])
def test_outcomes_whose_chances_would_be_inexact_are_not_counted(chance):
    with pytest.raises(pirp.InputError, match="cannot be counted"):
        pirp.solve(counted(STANDARD, chance), columns="exact")


@pytest.mark.parametrize(("law", "chance"), [("normal(p, 1)", "z"), ("poisson(p)", "z / 3")])
def test_a_law_that_a_hidden_value_makes_invalid_is_refused(law, chance):
    with pytest.raises(pirp.InputError, match=r"must lie in \[0, 1\], but it is .* at z = "):
        pirp.solve(counted({"z": law}, chance))


@pytest.mark.parametrize(
    ("law", "member"),
    [
        ("uniform(0, p)", lambda p: stats.uniform(0, p)),
        ("double_exponential(p, 0.1)", lambda p: stats.laplace(p, 0.1)),
        ({"log_density": "0.5 * log(x - p) - 9 * x", "support": ["p", np.inf]}, lambda p: stats.gamma(1.5, p, 1 / 9)),
    ],
)
def test_the_central_limit_law_has_exact_moments_where_a_cut_moves(law, member):
    def row(p):
        low, high = member(p).ppf([1e-15, 1 - 1e-15])
        edges = np.unique(np.clip([low, p, 0.32, high], low, high))
        first, second = (integral(lambda x, k=k: member(p).pdf(x) * abs(x - 0.32) ** k, *edges) for k in (1, 2))
        return stats.norm.pdf(np.linspace(-0.2, 0.6, 2001), first, ((second - first**2) / 30) ** 0.5)

    model = {
        "maximize": "I(p; t)",
        "n": 30,
        "approximation": "normal",
        "parameters": {"p": {"values": AT}},
        "observations": {"x": law},
        "statistics": {"t": "mean(abs(x - 0.32))"},
    }
    truth = pirp.capacity([row(p) for p in AT], normalize=True).lower
    assert pirp.solve(model)[0].lower == pytest.approx(truth, abs=5e-7)
