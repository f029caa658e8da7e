"""Every kind of case. A seed alone picks the kind and all of the model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from . import evaluate_kinds, export_kinds, limit_kinds, nuisance_kinds, solve_kinds
from .case import Case
from .designs import families, jeffreys_kinds, observation_kinds, vector_kinds
from .draw import Draw
from .laws import LOG_DENSITIES
from .shapes import BUMPS, SMOOTH_STEPS, THRESHOLDS, oscillation

KINDS: dict[str, Callable[[Draw], Case]] = {
    "solve-steps": partial(solve_kinds.additive, features=SMOOTH_STEPS),
    "solve-bumps": partial(solve_kinds.additive, features=BUMPS),
    "solve-oscillations": partial(solve_kinds.additive, features=[oscillation]),
    "solve-thresholds": partial(solve_kinds.additive, features=THRESHOLDS),
    "solve-log-density": partial(solve_kinds.additive, laws=LOG_DENSITIES),
    "solve-two-ranges": partial(solve_kinds.additive, ranges=2),
    "solve-three-ranges": partial(solve_kinds.additive, ranges=3),
    "solve-spot": solve_kinds.spot,
    "nuisance-random-effect": nuisance_kinds.random_effect,
    "nuisance-latent-threshold": nuisance_kinds.latent_threshold,
    "nuisance-step": partial(nuisance_kinds.gated, gates=SMOOTH_STEPS + THRESHOLDS),
    "nuisance-peak": partial(nuisance_kinds.gated, gates=BUMPS),
    "nuisance-combinations": nuisance_kinds.combinations,
    "evaluate-one-range": evaluate_kinds.given_prior,
    "evaluate-two-ranges": partial(evaluate_kinds.given_prior, ranges=2),
    "limit-density": limit_kinds.regular,
    "limit-two-ranges": partial(limit_kinds.regular, ranges=2),
    "limit-folded": limit_kinds.folded,
    "limit-identified": limit_kinds.identified,
    "export-steps": export_kinds.steps,
    "export-power-laws": export_kinds.power_laws,
    "vector-enumerated": vector_kinds.enumerated,
    "vector-repeated-rows": vector_kinds.repeated,
    "vector-normal-means": vector_kinds.normal_means,
    "vector-lattice-covariates": vector_kinds.lattice_covariates,
    "vector-random-covariate": vector_kinds.discrete_covariate,
    "vector-whole-numbers": vector_kinds.whole_numbers,
    "vector-log-grid": vector_kinds.dilutions,
    "seen-lifetime": partial(observation_kinds.restricted_law, families=families.LIFETIMES),
    "seen-error-or-count": partial(observation_kinds.restricted_law, families=families.ERRORS + families.COUNTS),
    "seen-censored-sample": observation_kinds.censored_sample,
    "seen-function-of-counts": observation_kinds.function_of_counts,
    "seen-quantised": observation_kinds.quantised,
    "seen-narrow-parent": observation_kinds.narrow_parent,
    "jeffreys-linear": jeffreys_kinds.generalized_linear,
    "jeffreys-quantal": jeffreys_kinds.quantal,
    "jeffreys-nonlinear": jeffreys_kinds.nonlinear,
    "jeffreys-lifetimes": partial(jeffreys_kinds.restricted_rows, families=families.LIFETIMES),
    "jeffreys-errors": partial(jeffreys_kinds.restricted_rows, families=families.ERRORS),
    "jeffreys-counts": partial(jeffreys_kinds.restricted_rows, families=families.COUNTS),
    "jeffreys-ordinal": jeffreys_kinds.ordinal,
    "jeffreys-correlated": jeffreys_kinds.correlated,
    "jeffreys-random-covariate": jeffreys_kinds.random_covariate,
    "jeffreys-random-censoring": jeffreys_kinds.random_censoring,
}


def kind_of(seed: int) -> str:
    return list(KINDS)[seed % len(KINDS)]


def case_of(seed: int, easy: bool = False) -> Case:
    return KINDS[kind_of(seed)](Draw(np.random.default_rng(seed), easy))
