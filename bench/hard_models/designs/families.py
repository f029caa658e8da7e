"""Laws of a predictor eta and a shape k, censored and truncated. Each is known only by SciPy's density."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from ..draw import Draw, Span
from ..quadrature import Array, panel_rule

# Every law below has a width of about 1 for eta in [-3, 3] and these k: in log y if it is positive, and else in y.
SHAPES: Span = (0.8, 2.5)
# Panels are this wide around eta, and then grow to 200, where the heaviest tail has 1e-11 of the mass left.
PANEL_WIDTH = 0.35
PANEL_OFFSETS = np.sinh(PANEL_WIDTH * np.arange(1, 18))
# The heaviest tail of a count has 1e-13 of the mass beyond this, for eta up to 2.
MOST_COUNT = 320
# The step of central differences, whose error and rounding are then both about 1e-10.
STEP = 1e-5
# A lighter outcome adds nothing to the information, and its score is rounding.
LEAST_MASS = 1e-200
WHOLE_LINE = (-np.inf, np.inf)
Ends = tuple[float | Array, float | Array]


@dataclass(frozen=True)
class Family:
    """A count is listed up to `most`. Restrictions fall within `typical`, and `kinks` are the ends of the support."""

    text: str
    log_density: Callable[[Array, Array, Array], Array]
    is_positive: bool = False
    most: int = 0
    kinks: tuple[float, ...] = ()
    typical: Span = (-1.5, 1.5)

    @property
    def has_shape(self) -> bool:
        return "k" in self.text


def positive(text: str, log_density: Callable[[Array, Array, Array], Array]) -> Family:
    return Family(text, log_density, is_positive=True, typical=(0.15, 3))


def count(text: str, log_mass: Callable[[Array, Array, Array], Array], most: int = MOST_COUNT) -> Family:
    return Family(text, log_mass, most=most, typical=(0.5, 5.4))


exp, expit = np.exp, special.expit
EXPONENTIAL = positive("exponential(exp(-eta))", lambda y, e, k: stats.expon.logpdf(y, scale=exp(e)))
LIFETIMES = (
    EXPONENTIAL,
    positive("weibull(k, exp(eta))", lambda y, e, k: stats.weibull_min.logpdf(y, k, scale=exp(e))),
    positive("lognormal(eta, 1 / k)", lambda y, e, k: stats.lognorm.logpdf(y, 1 / k, scale=exp(e))),
    positive("gamma(k, k * exp(-eta))", lambda y, e, k: stats.gamma.logpdf(y, k, scale=exp(e) / k)),
    positive("inv_gamma(k, exp(eta))", lambda y, e, k: stats.invgamma.logpdf(y, k, scale=exp(e))),
    positive("rayleigh(exp(eta))", lambda y, e, k: stats.rayleigh.logpdf(y, scale=exp(e))),
    positive("inv_gaussian(exp(eta), k)", lambda y, e, k: stats.invgauss.logpdf(y, exp(e) / k, scale=k)),
    positive("generalized_pareto(0, exp(eta), k / 4)", lambda y, e, k: stats.genpareto.logpdf(y, k / 4, 0, exp(e))),
    positive("rice(exp(eta / 2), k)", lambda y, e, k: stats.rice.logpdf(y, exp(e / 2) / k, scale=k)),
    replace(
        positive("pareto(0.1, exp(eta / 4))", lambda y, e, k: stats.pareto.logpdf(y, exp(e / 4), scale=0.1)),
        kinks=(0.1,),
    ),
)
ERRORS = (
    Family("normal(eta, k)", lambda y, e, k: stats.norm.logpdf(y, e, k)),
    Family("logistic(eta, 1 / k)", lambda y, e, k: stats.logistic.logpdf(y, e, 1 / k)),
    Family("gumbel(eta, k)", lambda y, e, k: stats.gumbel_r.logpdf(y, e, k)),
    Family("student_t(7, eta, k / 2)", lambda y, e, k: stats.t.logpdf(y, 7, e, k / 2)),
    Family("gev(eta, k, 0.08)", lambda y, e, k: stats.genextreme.logpdf(y, -0.08, e, k)),
    Family(
        "von_mises(eta / 2, k)",
        lambda y, e, k: np.where(np.abs(y) < np.pi, stats.vonmises.logpdf(y, k, e / 2), -np.inf),
        kinks=(-np.pi, np.pi),
    ),
)
COUNTS = (
    count("poisson(exp(eta))", lambda y, e, k: stats.poisson.logpmf(y, exp(e)), 60),
    count("neg_binomial_2(exp(eta), k)", lambda y, e, k: stats.nbinom.logpmf(y, k, k / (k + exp(e)))),
    count("neg_binomial(exp(eta), k)", lambda y, e, k: stats.nbinom.logpmf(y, exp(e), k / (k + 1)), 120),
    count("binomial(9, inv_logit(eta))", lambda y, e, k: stats.binom.logpmf(y, 9, expit(e)), 9),
    count(
        "beta_binomial(8, 4 * k * inv_logit(eta), 4 * k * inv_logit(-eta))",
        lambda y, e, k: stats.betabinom.logpmf(y, 8, 4 * k * expit(e), 4 * k * expit(-e)),
        8,
    ),
)


@dataclass(frozen=True)
class Restricted:
    """A family as it is observed. The upper end of censoring may have a number for each row: the data `ends`."""

    family: Family
    truncate: Ends = WHOLE_LINE
    censor: Ends = WHOLE_LINE

    def text(self) -> str:
        fields = [
            f"{key} = [{', '.join(repr('ends') if np.ndim(end) else str(end) for end in ends)}]"
            for key, ends in (("truncate", self.truncate), ("censor", self.censor))
            if ends is not WHOLE_LINE
        ]
        return f'{{ law = "{self.family.text}", {", ".join(fields)} }}' if fields else self.family.text

    def data(self) -> dict[str, Array]:
        return {"ends": np.asarray(self.censor[1])} if np.ndim(self.censor[1]) else {}

    def outcomes(self, span: Span, fineness: int = 1) -> tuple[Array, Array]:
        """Nodes for every eta in the span, and their weights. No panel holds an end, of any row."""
        if self.family.most:
            return np.arange(self.family.most + 1.0), np.ones(self.family.most + 1)
        cuts = np.hstack([*self.truncate, *self.censor, *self.family.kinks])
        cuts = np.log(cuts[cuts > 0]) if self.family.is_positive else cuts
        middle = np.linspace(*span, int(np.ptp(span) / PANEL_WIDTH) + 2)
        edges = np.hstack([span[0] - PANEL_OFFSETS, middle, span[1] + PANEL_OFFSETS, cuts[np.isfinite(cuts)]])
        nodes, weights = panel_rule(np.unique(edges), fineness)
        return (exp(nodes), weights * exp(nodes)) if self.family.is_positive else (nodes, weights)

    def masses(self, outcomes: tuple[Array, Array], eta: Array, k: float) -> Array:
        """For each eta: of the nodes that are seen as they are, and of being censored below and above."""
        y, weights = outcomes
        first, last, low, high = (np.reshape(end, (-1, 1)) for end in (*self.truncate, *self.censor))
        with np.errstate(all="ignore"):
            masses = weights * np.nan_to_num(exp(self.family.log_density(y, eta[:, None], np.asarray(k))))
        masses *= (first <= y) & (y <= last)
        masses /= masses.sum(1, keepdims=True)
        lumps = [(masses * beyond).sum(1) for beyond in (y <= low, y >= high)]
        return np.column_stack([masses * (low < y) * (y < high), *lumps])

    def information(self, eta: Array, k: float) -> Array:
        """For each eta, the 2 x 2 matrix about it and k."""
        outcomes = self.outcomes((eta.min(), eta.max()))
        return information_by_differences(lambda shift: self.masses(outcomes, eta + shift[0], k + shift[1]), 2)


def information_by_differences(masses_at: Callable[[Array], Array], dimension: int) -> Array:
    """`masses_at` takes a shift of the parameters, and gives a law for each row. So does this a matrix."""

    def logs(shift: Array) -> Array:
        return np.log(np.maximum(masses_at(shift), LEAST_MASS))

    scores = np.array([logs(step) - logs(-step) for step in STEP * np.eye(dimension)]) / (2 * STEP)
    return np.asarray(np.einsum("ry,iry,jry->rij", masses_at(np.zeros(dimension)), scores, scores))


def restricted(draw: Draw, family: Family, rows: int = 0) -> Restricted:
    """Plain, censored, truncated or both. With `rows`, each may have its own time of censoring, or none."""
    first, last = family.typical
    low, high = draw.uniform(first, first + 0.3 * (last - first)), draw.uniform((first + last) / 2, last)
    if family.most:
        low, high = round(low), round(high) + 1
    upper: float | Array = high
    if rows and draw.chance(0.6):
        upper = high + draw.random.choice([0, 1, 2, np.inf] if family.most else [0, 0.37, 1.1, 2.9, np.inf], rows)
    return draw.choice(
        [
            Restricted(family),
            Restricted(family, censor=(-np.inf, upper)),
            Restricted(family, censor=(low, upper)),
            Restricted(family, censor=(low, np.inf)),
            Restricted(family, truncate=(low, np.inf)),
            Restricted(family, truncate=(low, high)),
            Restricted(family, truncate=(low, np.inf), censor=(-np.inf, upper)),
        ]
    )
