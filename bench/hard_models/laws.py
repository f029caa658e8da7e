"""Laws of one argument: how a model file writes each, and the same law in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from .draw import Draw, Span, rounded
from .quadrature import Array, panel_rule

# The rows of a channel at some arguments. A fineness of 2 doubles every quadrature, to show its error.
Channel = Callable[[Array, int], Array]


@dataclass(frozen=True)
class Law:
    """`template` is the TOML value of a statistic y, with ARG for the argument, which should stay near `span`."""

    template: str
    span: Span
    rows: Channel

    def statistic(self, argument: str) -> str:
        return self.template.replace("ARG", argument)


def from_log_masses(log_mass: Callable[[Array, Array], Array], outputs: Callable[[int], Array]) -> Channel:
    return lambda g, fineness: np.asarray(special.softmax(log_mass(outputs(fineness), g[:, None]), axis=1))


def counts(most: float) -> Callable[[int], Array]:
    return lambda fineness: np.arange(fineness * int(most) + 1.0)


def lattice(low: float, high: float, step: float) -> Callable[[int], Array]:
    """The trapezoid rule, which converges geometrically for a smooth density on the line."""
    return lambda fineness: np.arange(low, high, step / fineness)


def binomial_rows(n: int) -> Channel:
    def log_mass(y: Array, g: Array) -> Array:
        return np.asarray(y * special.logit(g) - special.gammaln(y + 1) - special.gammaln(n - y + 1))

    return from_log_masses(log_mass, lambda _: np.arange(n + 1.0))


def normal_rows(span: Span, sd: float) -> Channel:
    outputs = lattice(span[0] - 8 * sd, span[1] + 8 * sd, sd / 3)
    return from_log_masses(lambda y, g: -0.5 * ((y - g) / sd) ** 2, outputs)


def probabilities(draw: Draw) -> Span:
    return draw.uniform(0.02, 0.3), draw.uniform(0.5, 0.98)


def bernoulli(draw: Draw) -> Law:
    return Law('"bernoulli(ARG)"', probabilities(draw), binomial_rows(1))


def binomial(draw: Draw) -> Law:
    n = draw.whole(2, 40)
    return Law(f'"binomial({n}, ARG)"', probabilities(draw), binomial_rows(n))


def poisson(draw: Draw) -> Law:
    span = draw.uniform(0.3, 2), draw.log_uniform(4, 30)
    outputs = counts(span[1] + 8 * np.sqrt(span[1]) + 15)
    rows = from_log_masses(lambda y, g: y * np.log(g) - special.gammaln(y + 1), outputs)
    return Law('"poisson(ARG)"', span, rows)


def normal(draw: Draw, name: str = "normal") -> Law:
    sd = draw.log_uniform(0.1, 1)
    span = 0, sd * draw.uniform(1, 10)
    return Law(f'"{name}(ARG, {sd})"', span, normal_rows(span, sd))


def lognormal(draw: Draw) -> Law:
    """The logarithm of the output is normal, and carries the same information."""
    return normal(draw, "lognormal")


def gamma(draw: Draw) -> Law:
    shape, span = draw.whole(2, 12), (draw.uniform(0.5, 1), draw.uniform(2, 8))
    # The lattice is in log y, whose density falls as y^shape to the left.
    outputs = lattice(np.log(shape / span[1]) - 1 - 28 / shape, np.log((2 * shape + 35) / span[0]), 0.3 / shape**0.5)
    return Law(f'"gamma({shape}, ARG)"', span, from_log_masses(lambda z, g: shape * z - g * np.exp(z), outputs))


def tilted_uniform(draw: Draw) -> Law:
    def rows(g: Array, fineness: int) -> Array:
        nodes, weights = panel_rule(np.linspace(0, 1, 4), fineness)
        return np.asarray(special.softmax(np.outer(g, nodes) + np.log(weights), axis=1))

    span = -draw.uniform(0, 8), draw.uniform(2, 8)
    return Law('{ log_density = "(ARG) * y", support = [0, 1] }', span, rows)


def quartic(draw: Draw) -> Law:
    span = 0, draw.uniform(0.5, 3)
    rows = from_log_masses(lambda y, g: -np.square((y - g) ** 2), lattice(-2.6, span[1] + 2.6, 0.06))
    return Law('{ log_density = "-((y - (ARG))^4)", support = [-inf, inf] }', span, rows)


def underdispersed_count(draw: Draw) -> Law:
    """Conway, Maxwell and Poisson's law, with a mean near the root of its argument."""
    span = draw.uniform(0.3, 2), rounded(draw.uniform(2, 8) ** 2)
    rows = from_log_masses(lambda y, g: y * np.log(g) - 2 * special.gammaln(y + 1), counts(35))
    return Law('{ log_density = "y * log(ARG) - 2 * lgamma(y + 1)", support = [0, inf], discrete = true }', span, rows)


LawMaker = Callable[[Draw], Law]
DISCRETE_LAWS: tuple[LawMaker, ...] = (bernoulli, binomial, poisson)
CONTINUOUS_LAWS: tuple[LawMaker, ...] = (normal, lognormal, gamma)
LOG_DENSITIES: tuple[LawMaker, ...] = (tilted_uniform, quartic, underdispersed_count)
NAMED_LAWS = DISCRETE_LAWS + CONTINUOUS_LAWS
