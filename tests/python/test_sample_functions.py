"""Functions of a draw with steps, kinks and narrow features, against plain sums."""

import numpy as np
import pytest
from scipy import stats

import pirp

AT = [0.3, 0.65]
WHOLE = np.arange(-3000.0, 3000)
LAWS = {
    "normal(p, 0.4)": lambda p: stats.norm(p, 0.4),
    "normal(p, p)": lambda p: stats.norm(p, p),
    "exponential(p)": lambda p: stats.expon(scale=1 / p),
    "gamma(2, p)": lambda p: stats.gamma(2, scale=1 / p),
    "student_t(9, p, 0.3)": lambda p: stats.t(9, p, 0.3),
    "cauchy(p, 0.3)": lambda p: stats.cauchy(p, 0.3),
}
# A law, a step function, its cuts, and its value below the first cut and above each.
STEPS = [
    ("normal(p, 0.4)", "round(x)", WHOLE[1:] - 0.5, WHOLE),
    ("normal(p, p)", "round(10 * x) / 10", (WHOLE[1:] - 0.5) / 10, WHOLE),
    ("normal(p, 0.4)", "x^3 > x / 100", [-0.1, 0, 0.1], [0, 1, 0, 1]),
    ("normal(p, 0.4)", "x + floor(x) < 2.5", [1.5], [1, 0]),
    ("normal(p, 0.4)", "x + (x > 0) < 1.5", [0.5], [1, 0]),
    ("exponential(p)", "ceil(x)", WHOLE[:-1], WHOLE),
    ("gamma(2, p)", "floor(log(x))", np.exp(np.arange(-29, 9)), np.arange(-30, 9)),
    ("student_t(9, p, 0.3)", "round(x)", WHOLE[1:] - 0.5, WHOLE),
    ("cauchy(p, 0.3)", "max(-1, min(1, round(x)))", [-0.5, 0.5], [-1, 0, 1]),
]


def sample(law, statistic=None, **more):
    statistics = {"statistics": {"t": statistic}} if statistic else {}
    return {
        "maximize": "I(p; t)" if statistic else "I(p; x)",
        "n": 3,
        "parameters": {"p": {"range": [0.25, 0.7]}},
        "observations": {"x": law},
    } | (statistics | more)


def masses(law, cuts, p):
    return np.diff(LAWS[law](p).cdf([-np.inf, *cuts, np.inf]))


def limit_ratio(model):
    first, second = pirp.limit(model, at=[{"p": p} for p in AT]).limit.density
    return second / first


@pytest.mark.parametrize(("law", "function", "cuts", "values"), STEPS, ids=[f"{s[0]}: {s[1]}" for s in STEPS])
def test_the_limit_of_a_sum_of_steps(law, function, cuts, values):
    def root_information(p):
        slope = (masses(law, cuts, p + 1e-5) - masses(law, cuts, p - 1e-5)) @ values / 2e-5
        mass = masses(law, cuts, p)
        return abs(slope) / np.sqrt(mass @ (values - mass @ values) ** 2)

    expected = root_information(AT[1]) / root_information(AT[0])
    assert limit_ratio(sample(law, f"sum({function})")) == pytest.approx(expected, rel=1e-6)


def test_the_prior_of_a_few_rounded_draws():
    found = pirp.solve(sample("normal(p, 0.4)", "sum(round(x))", parameters={"p": {"values": AT}}), tol=1e-8)[0]
    one = [masses("normal(p, 0.4)", np.arange(-5.5, 6), p) for p in AT]
    expected = pirp.capacity([np.convolve(np.convolve(row, row), row) for row in one], tol=1e-10)
    assert found.converged and found.lower == pytest.approx(expected.lower, abs=1e-8)


def test_the_limit_of_a_density_with_steps():
    def deviation(p):
        mass = np.exp(p * np.arange(4)) * [1, 1, 1, 0.5]
        return np.sqrt(np.cov(np.arange(4), aweights=mass, ddof=0))

    model = sample({"log_density": "p * floor(x)", "support": [0, 3.5]})
    assert limit_ratio(model) == pytest.approx(deviation(AT[1]) / deviation(AT[0]), rel=1e-7)


@pytest.mark.parametrize("jump", ["(x^2 < p)", "floor(x - p)"])
def test_a_jump_that_moves_leaves_no_limit(jump):
    found = pirp.limit(sample({"log_density": f"{jump} - (x - p)^2", "support": [-5, 5]}))
    assert found.limit is None and "moves with the parameters" in found.reason


def test_a_kink_may_move():
    def deviation(p):
        x = np.linspace(-3, 3, 600_001)
        mass = np.exp(-np.abs(x**2 - p))
        below = mass[x**2 < p].sum() / mass.sum()
        return np.sqrt(below * (1 - below))

    model = sample({"log_density": "-abs(x^2 - p)", "support": [-3, 3]})
    assert limit_ratio(model) == pytest.approx(deviation(AT[1]) / deviation(AT[0]), rel=1e-5)


NARROW = {
    "x + 50 * exp(-(300 * (x - 0.3))^2)": lambda x: x + 50 * np.exp(-((300 * (x - 0.3)) ** 2)),
    "tanh(300 * x)": lambda x: np.tanh(300 * x),
    "max(0, 1 - (20 * x - 9)^2)^3 + x / 9": lambda x: np.maximum(0, 1 - (20 * x - 9) ** 2) ** 3 + x / 9,
    "x + (inv_logit(x) > 0.5)": lambda x: x + np.heaviside(x.round(9), 0.5),
    "sqrt(abs(x + 1))": lambda x: np.sqrt(np.abs(x + 1)),
}
LINE = np.linspace(-4, 5, 900_001)


def moments(function, p):
    """The mean, its slope in p, and the standard deviation, under normal(p, 0.4)."""
    mass, values = stats.norm.pdf(LINE, p, 0.4) * 1e-5, NARROW[function](LINE)
    mean = mass @ values
    return mean, mass @ (values * (LINE - p)) / 0.16, np.sqrt(mass @ (values - mean) ** 2)


@pytest.mark.parametrize("function", NARROW)
def test_the_central_limit_law_sees_a_narrow_feature(function):
    model = sample("normal(p, 0.4)", f"mean({function})", parameters={"p": {"values": AT}}, approximation="normal")
    rows = [
        stats.norm.pdf(np.linspace(-30, 30, 60_001), m, sd / 3**0.5) for m, _, sd in (moments(function, p) for p in AT)
    ]
    assert pirp.solve(model)[0].lower == pytest.approx(pirp.capacity(rows, normalize=True).lower, abs=2e-6)


@pytest.mark.parametrize("function", NARROW)
def test_the_limit_sees_a_narrow_feature(function):
    first, second = (slope / sd for _, slope, sd in (moments(function, p) for p in AT))
    assert limit_ratio(sample("normal(p, 0.4)", f"mean({function})")) == pytest.approx(second / first, rel=2e-6)


@pytest.mark.parametrize(
    ("function", "values", "step"),
    [
        (*next(iter(NARROW.items())), 1e-2),
        ("(x > 0.45) + x / 50", lambda x: (x > 0.450_005) + x / 50, 1e-4),
        ("inv_logit(25 * x - 11)", lambda x: stats.logistic.cdf(25 * x - 11), 4e-4),
    ],
    ids=["a narrow peak", "a comb", "a blurred comb"],
)
def test_fourier_inversion_sees_fine_detail(function, values, step):
    model = sample("normal(p, 0.4)", f"sum({function})", parameters={"p": {"values": AT}}, n=20)
    cell = np.round((values(LINE) - values(LINE).min()) / step).astype(int)
    one = [np.bincount(cell, stats.norm.pdf(LINE, p, 0.4) * 1e-5) for p in AT]
    rows = np.fft.irfft(np.fft.rfft(one, 1 << 18) ** 20).clip(0)
    found = pirp.solve(model, tol=1e-5)[0]
    assert found.converged and found.lower == pytest.approx(pirp.capacity(rows, normalize=True).lower, abs=2e-5)


def test_the_central_limit_law_refuses_a_variance_that_rounding_hides():
    with pytest.raises(pirp.InputError, match="standard deviations of 0"):
        pirp.solve(sample("normal(p + 1e6, 0.3)", "mean(x)", approximation="normal"))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (sample("normal(p, 1)", "log(mean(x) - 0.5)"), "undefined"),
        (sample("normal(p, 0.05)", "mean(abs(x - 0.5)^-0.4)"), "the information"),
        ({**sample("", "normal(p + p^2 / log(n), 1 / sqrt(n))"), "observations": {}}, "settles too slowly"),
    ],
)
def test_a_limit_that_would_be_wrong_is_not_given(model, reason):
    found = pirp.limit(model)
    assert found.limit is None and reason in found.reason
