"""Models whose reference priors are in print, each with its prior as derived by hand from its Fisher information."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from math import exp, inf, pi, sqrt

import numpy as np
from scipy.special import polygamma

LINE, POSITIVE, UNIT = (-inf, inf), (0, inf), (0, 1)
X = [0.5, 1.0, 2.0, 3.5, 6.0]


def trigamma(x):
    return float(polygamma(1, x))


def ordered(laws, interest=1, data=None, rule="reference", **ranges):
    """The first parameters are of interest, and the others follow the rule, unless they have a dict of their own."""
    laws = {"x": laws} if not isinstance(laws, dict) or "log_density" in laws or "law" in laws else laws
    parameters = {
        name: ends if isinstance(ends, dict) else {"range": list(ends)} | ({"prior": rule} if k >= interest else {})
        for k, (name, ends) in enumerate(ranges.items())
    }
    is_of_statistics = data is not None or re.search(r"\bn\b", str(laws))
    return {
        "maximize": f"I({', '.join(list(ranges)[:interest])}; {', '.join(laws)})",
        **({"data": data} if data else {"n": 20}),
        "parameters": parameters,
        "statistics" if is_of_statistics else "observations": laws,
    }


def points_of(model, count=4):
    """Seeded points within the ranges, as columns."""
    random = np.random.default_rng(1)
    points = []
    for _ in range(count):
        point = {}
        for name, parameter in model["parameters"].items():
            low, high = (eval(str(end), {"inf": inf}, point) for end in parameter["range"])
            z = random.uniform(-2.5, 2.5)
            point[name] = z if low == -inf else low + (exp(z) if high == inf else (high - low) / (1 + exp(-z)))
        points.append(point)
    return {name: [point[name] for point in points] for name in points[0]}


@dataclass(frozen=True)
class Published:
    name: str
    order: str
    formula: str
    source: str
    model: dict
    density: Callable[..., float]
    proper: bool = False
    factorises: bool = True
    at: dict = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "at", points_of(self.model))

    def row(self, run):
        """Of the manual's table, with the density at the second point over that at the first."""
        found = run.joint or run.limit
        points = list(zip(*self.at.values(), strict=True))
        ratios = (self.density(*points[1]) / self.density(*points[0]), found.density[1] / found.density[0])
        cells = [self.name, self.order, self.formula, self.source, *(f"{ratio:.6g}" for ratio in ratios)]
        return f"| {' | '.join(cells)} | {'yes' if found.proper else 'no'} |"

    def error(self, run):
        """The largest, in the log density. An improper prior is compared up to a constant."""
        found = np.log((run.joint or run.limit).density)
        truth = np.log([self.density(*point) for point in zip(*self.at.values(), strict=True)])
        return float(np.abs(found - truth).max() if self.proper else np.ptp(found - truth))


def student_root(nu):
    """Of the information about nu that the scale leaves."""
    own = (trigamma(nu / 2) - trigamma((nu + 1) / 2)) / 4 - (nu + 5) / (2 * nu * (nu + 1) * (nu + 3))
    return sqrt(own - 2 / (nu * (nu + 1) ** 2 * (nu + 3)))


def growth_curve_root(rho):
    """Of what is left of the slope in rho of alpha + beta rho^x, once the slopes in alpha and beta are taken out."""
    x = np.array(X)
    return abs(np.linalg.qr(np.column_stack([np.ones_like(x), rho**x, x * rho ** (x - 1)]))[1][2, 2])


BIVARIATE = "multi_normal([m1, m2], [[s1^2, rho * s1 * s2], [rho * s1 * s2, s2^2]])"
GROUP_OF_THREE = "multi_normal([mu, mu, mu], [[v + t, t, t], [t, v + t, t], [t, t, v + t]])"
TWO_NORMALS = {"x": "normal(mu + delta, s1)", "y": "normal(mu, s2)"}

# fmt: off
CATALOGUE = [
    Published("Normal", "μ, σ", "1 / σ", "YB 26",
              ordered("normal(mu, sigma)", mu=LINE, sigma=POSITIVE), lambda mu, s: 1 / s),
    Published("Normal", "(μ, σ)", "1 / σ²", "YB 26",
              ordered("normal(mu, sigma)", 2, mu=LINE, sigma=POSITIVE), lambda mu, s: 1 / s**2),
    Published("Normal, φ = μ / σ", "φ, σ", "(2 + φ²)^−½ / σ", "YB 26",
              ordered("normal(phi * sigma, sigma)", phi=LINE, sigma=POSITIVE), lambda p, s: (2 + p * p) ** -0.5 / s),
    Published("Bivariate normal", "ρ, σ₁, σ₂, μ₁, μ₂", "1 / (σ₁ σ₂ (1 − ρ²))", "BS",
              ordered(BIVARIATE, rho=(-1, 1), s1=POSITIVE, s2=POSITIVE, m1=LINE, m2=LINE),
              lambda r, a, b, *_: 1 / (a * b * (1 - r * r))),
    Published("Bivariate normal", "σ₁, σ₂, ρ, μ₁, μ₂", "(1 + ρ²)^½ / (σ₁ σ₂ (1 − ρ²))", "BS",
              ordered(BIVARIATE, s1=POSITIVE, s2=POSITIVE, rho=(-1, 1), m1=LINE, m2=LINE),
              lambda a, b, r, *_: sqrt(1 + r * r) / (a * b * (1 - r * r))),
    Published("Behrens–Fisher, δ = μ₁ − μ₂", "δ, μ₂, σ₁, σ₂", "1 / (σ₁ σ₂)", "YB 4",
              ordered(TWO_NORMALS, delta=LINE, mu=LINE, s1=POSITIVE, s2=POSITIVE), lambda d, m, a, b: 1 / (a * b)),
    Published("Behrens–Fisher", "δ, (μ₂, σ₁, σ₂)", "(σ₁² + σ₂²)^½ / (σ₁ σ₂)²", "YB 4",
              ordered(TWO_NORMALS, rule="jeffreys", delta=LINE, mu=LINE, s1=POSITIVE, s2=POSITIVE),
              lambda d, m, a, b: sqrt(a * a + b * b) / (a * b) ** 2, factorises=False),
    Published("Ratio of normal means", "θ = μ₁ / μ₂, μ₂, σ", "(1 + θ²)^−½ / σ", "YB 32",
              ordered({"x": "normal(theta * mu, sigma)", "y": "normal(mu, sigma)"},
                      theta=LINE, mu=LINE, sigma=POSITIVE),
              lambda t, m, s: (1 + t * t) ** -0.5 / s),
    Published("Product of normal means", "θ = μ₁ μ₂, ω = (μ₂ / μ₁)^½", "θ^−½ (1 + ω⁻⁴)^½", "YB 29",
              ordered({"x": "normal(sqrt(theta) / w, 1)", "y": "normal(sqrt(theta) * w, 1)"},
                      theta=POSITIVE, w=POSITIVE),
              lambda t, w: sqrt((1 + w**-4) / t)),
    Published("Neyman–Scott", "σ, μ₁, μ₂, μ₃", "1 / σ", "YB 24",
              ordered("normal([m1, m2, m3], sigma)", sigma=POSITIVE, m1=LINE, m2=LINE, m3=LINE), lambda s, *_: 1 / s),
    Published("Random effects, groups of 3", "μ, σ², τ²", "1 / (σ² (σ² + 3τ²))", "YB 30",
              ordered(GROUP_OF_THREE, mu=LINE, v=POSITIVE, t=POSITIVE),
              lambda m, v, t: 1 / (v * (v + 3 * t)), factorises=False),
    Published("Linear regression", "(α, β), σ", "1 / σ", "FS",
              ordered("normal(a + b * t, sigma)", 2, {"t": X}, a=LINE, b=LINE, sigma=POSITIVE), lambda a, b, s: 1 / s),
    Published("Exponential regression, α + β ρˣ", "ρ, α, β, σ", "q(ρ) / σ", "YB 11",
              ordered("normal(a + b * rho^t, sigma)", 1, {"t": X}, rho=UNIT, a=LINE, b=LINE, sigma=POSITIVE),
              lambda r, a, b, s: growth_curve_root(r) / s),
    Published("Cauchy", "μ, σ", "1 / σ", "YB 9",
              ordered("cauchy(mu, sigma)", mu=LINE, sigma=POSITIVE), lambda mu, s: 1 / s),
    Published("Gumbel", "σ, μ", "1 / σ", "FS",
              ordered("gumbel(mu, sigma)", sigma=POSITIVE, mu=LINE), lambda s, mu: 1 / s),
    Published("Student's t", "ν, μ, σ", "(J_νν − J_νσ² / J_σσ)^½ / σ", "—",
              ordered("student_t(nu, mu, sigma)", nu=POSITIVE, mu=LINE, sigma=POSITIVE),
              lambda nu, mu, s: student_root(nu) / s),
    Published("Gamma", "shape a, rate b", "(ψ′(a) − 1 / a)^½ / b", "YB 13",
              ordered("gamma(a, b)", a=POSITIVE, b=POSITIVE), lambda a, b: sqrt(trigamma(a) - 1 / a) / b),
    Published("Gamma", "rate b, shape a", "ψ′(a)^½ / b", "YB 13",
              ordered("gamma(a, b)", b=POSITIVE, a=POSITIVE), lambda b, a: sqrt(trigamma(a)) / b),
    Published("Inverse gamma", "shape a, scale b", "(ψ′(a) − 1 / a)^½ / b", "YB 15",
              ordered("inv_gamma(a, b)", a=POSITIVE, b=POSITIVE), lambda a, b: sqrt(trigamma(a) - 1 / a) / b),
    Published("Inverse Gaussian", "μ, λ", "μ^(−3/2) / λ", "YB 16",
              ordered("inv_gaussian(mu, lam)", mu=POSITIVE, lam=POSITIVE), lambda mu, lam: mu**-1.5 / lam),
    Published("Weibull", "shape k, scale s", "1 / (k s)", "—",
              ordered("weibull(k, s)", k=POSITIVE, s=POSITIVE), lambda k, s: 1 / (k * s)),
    Published("Ratio of exponential means", "θ, μ₂", "1 / (θ μ₂)", "YB 31",
              ordered({"x": "exponential(1 / (theta * mu))", "y": "exponential(1 / mu)"}, theta=POSITIVE, mu=POSITIVE),
              lambda t, mu: 1 / (t * mu)),
    Published("Ratio of Poisson means", "θ, λ₂", "(θ (1 + θ) λ₂)^−½", "YB 33",
              ordered({"x": "poisson(theta * lam)", "y": "poisson(lam)"}, theta=POSITIVE, lam=POSITIVE),
              lambda t, lam: (t * (1 + t) * lam) ** -0.5),
    Published("Poisson", "λ", "λ^−½", "YB 28", ordered("poisson(lam)", lam=POSITIVE), lambda lam: lam**-0.5),
    Published("Negative binomial", "p", "1 / (p (1 − p)^½)", "YB 23",
              ordered("neg_binomial(3, p / (1 - p))", p=UNIT), lambda p: 1 / (p * sqrt(1 - p))),
    Published("Bivariate binomial", "p, q", "(p (1 − p) q (1 − q))^−½ / π²", "YB 7",
              ordered({"r": "binomial(n, p)", "s": "binomial(r, q)"}, p=UNIT, q=UNIT),
              lambda p, q: (p * (1 - p) * q * (1 - q)) ** -0.5 / pi**2, proper=True),
    Published("Multinomial, 4 cells", "p, q, r", "(p (1 − p) q (1 − p − q) r (1 − p − q − r))^−½ / π³", "BB",
              ordered("multinomial(n, p, q, r, 1 - p - q - r)", p=UNIT, q=(0, "1 - p"), r=(0, "1 - p - q")),
              lambda p, q, r: (p * (1 - p) * q * (1 - p - q) * r * (1 - p - q - r)) ** -0.5 / pi**3, proper=True),
    Published("Multinomial, 4 cells", "p, (q, r)", "(p q r (1 − p − q − r))^−½ / (2π² (1 − p))", "BB",
              ordered("multinomial(n, p, q, r, 1 - p - q - r)", rule="jeffreys",
                      p=UNIT, q=(0, "1 - p"), r=(0, "1 - p - q")),
              lambda p, q, r: (p * q * r * (1 - p - q - r)) ** -0.5 / (2 * pi**2 * (1 - p)), proper=True),
]
# fmt: on
