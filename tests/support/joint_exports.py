"""Models whose exported priors are products, with points far into their tails, and the true log densities there."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, pi

import numpy as np
from scipy import special, stats

from tests.support.published_priors import BIVARIATE, GROUP_OF_THREE, LINE, POSITIVE, UNIT, ordered


@dataclass(frozen=True)
class Exported:
    model: dict
    points: list
    log_density: Callable[..., float]
    normalized: bool = False

    def assert_matches(self, found):
        truth = np.array([self.log_density(*point) for point in self.points])
        shift = 0 if self.normalized else found[0] - truth[0]
        np.testing.assert_allclose(np.array(found) - shift, truth, rtol=1e-4, atol=1e-4)


def log_secant(eta):
    return -np.logaddexp(eta / 2, -eta / 2) - log(pi)


TRINOMIAL = "multinomial(n, p, q, 1 - p - q)"
IN_TRIANGLE = [(0.2, 0.3), (1e-12, 0.5), (0.999999, 1e-9), (0.5, 0.5 - 2**-30)]

EXPORTS = {
    "a standardised mean": Exported(
        ordered("normal(phi * s, s)", phi=LINE, s=POSITIVE),
        [(0, 1), (3, 2), (-1e40, 1e-50), (1e5, 1e90)],
        lambda phi, s: -log(2 + phi**2) / 2 - log(s),
    ),
    "five factors": Exported(
        ordered(BIVARIATE, rho=(-1, 1), s1=POSITIVE, s2=POSITIVE, m1=LINE, m2=LINE),
        [(0, 1, 1, 0, 0), (0.8, 2, 0.3, 1, -4), (-1 + 2**-40, 1e-30, 1e20, 1e9, 0)],
        lambda rho, a, b, *_: -log(a * b * (1 - rho) * (1 + rho)),
    ),
    "an exponential tail": Exported(
        ordered("bernoulli(inv_logit(t))", t=LINE), [(0,), (3,), (-40,), (5000,), (-1e7,)], log_secant, True
    ),
    "a growing tail": Exported(ordered("poisson(exp(t))", t=LINE), [(0,), (10,), (-30,), (4000,)], lambda t: t / 2),
    "a logarithmic tail": Exported(
        ordered("normal(1 / log(-t), 1)", t=(-inf, -3)),
        [(-3.001,), (-50,), (-1e20,), (-1e200,)],
        lambda t: log(log(3)) - log(-t) - 2 * log(log(-t)),
        True,
    ),
    "a moving range": Exported(
        ordered(TRINOMIAL, p=UNIT, q=(0, "1 - p")),
        IN_TRIANGLE,
        lambda p, q: -log(p * (1 - p) * q * (1 - p - q)) / 2 - 2 * log(pi),
        True,
    ),
    "a stated prior on it": Exported(
        ordered(TRINOMIAL, p=UNIT, q={"range": [0, "1 - p"], "prior": "normal(-p / 2, 2)"}),
        IN_TRIANGLE,
        lambda p, q: (
            stats.beta.logpdf(p, 0.5, 0.5)
            + stats.norm.logpdf(q, -p / 2, 2)
            - log(special.ndtr(0.5 - p / 4) - special.ndtr(p / 4))
        ),
        True,
    ),
    "random effects": Exported(
        ordered(GROUP_OF_THREE, mu=LINE, v=POSITIVE, t=POSITIVE),
        [(0, 1, 1), (5, 2, 1e-8), (-7, 1e8, 3e8), (0, 1e-9, 1e-6)],
        lambda mu, v, t: -log(v * (v + 3 * t)),
    ),
    "a plane": Exported(
        ordered("bernoulli(inv_logit(a + b * t))", 2, {"t": [1, 3]}, a=LINE, b=LINE),
        [(0, 0), (1, -2), (-3000, 1000)],
        lambda a, b: log(2) + log_secant(a + b) + log_secant(a + 3 * b),
        True,
    ),
    "closed ranges": Exported(
        ordered("normal(mu, s)", mu=(0, 2), s={"range": [1, inf], "prior": "exponential(1)"}),
        [(1, 1.5), (0.01, 300)],
        lambda mu, s: 1 - s - log(2),
        True,
    ),
    "a cut": Exported(
        ordered({"x": "normal(a, s)", "y": "normal(b, s)"}, 2, a=LINE, b=LINE, s=POSITIVE) | {"where": "a <= b"},
        [(0, 1, 1), (-5, 70, 3), (2, 1, 1)],
        lambda a, b, s: -log(s) if a <= b else -inf,
    ),
}
