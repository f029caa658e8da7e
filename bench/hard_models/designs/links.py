"""The chance of a success, as a function of the predictor."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from ..quadrature import Array


class Link(NamedTuple):
    """The chance is the distribution function of SciPy's law `latent`."""

    text: str
    latent: Any

    def weight(self, eta: Array) -> Array:
        """The information of one trial about eta."""
        return np.asarray(np.exp(2 * self.latent.logpdf(eta) - self.latent.logcdf(eta) - self.latent.logsf(eta)))


LOGIT = Link("inv_logit(eta)", stats.logistic)
LINKS = (
    LOGIT,
    Link("1 / (1 + exp(-eta))", stats.logistic),
    Link("Phi(eta)", stats.norm),
    Link("inv_cloglog(eta)", stats.gumbel_l),
    Link("exp(-exp(-eta))", stats.gumbel_r),
    Link("0.5 + atan(eta) / pi", stats.cauchy),
)


def ordinal_masses(eta: Array, cuts: Array) -> Array:
    """Of each category of `ordered_logistic`, along a new last axis."""
    return np.asarray(np.diff(stats.logistic.cdf(np.hstack([-np.inf, cuts, np.inf]) - eta[..., None])))
