"""Verdicts on a finite-n prior from the true channel, and on Jeffreys' prior from the true information."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from ..case import CONVERGED, RIGHT, Case, Verdict, capacity_case, excludes, gave_up, stated_error, wrong
from ..draw import Draw
from ..information import Bounds, best_weights, divergences
from ..laws import Channel
from ..limit_kinds import DENSITY_TOLERANCE
from ..program import Answer
from ..quadrature import Array, panel_rule
from .model import Model, Parameter, components, grid_of

# So many of the candidates with the highest R get a chance to improve a printed prior.
CHALLENGERS = 12
# Candidates also lie these shares of a range from each atom, where a prior that is nearly right would gain.
NUDGES = (-0.02, -0.002, 0.002, 0.02)
# Of a printed atom from its place on a grid, or beyond its range, as a share of the range.
ATOM_ROUNDING = 1e-12
# The truths' quadratures over outputs are good to this many nats.
CHANNEL_ERROR = 2e-8
PROBES = 4
# The true normaliser takes a dozen nodes to an axis and then two dozen, which is cheap in up to two.
MOST_NORMALIZED = 2


def _is_allowed(parameter: Parameter, places: Array) -> bool:
    values = parameter.values
    nearest = np.clip(places, values[0], values[-1])[:, None] if parameter.is_range else values
    return bool(np.abs(places[:, None] - nearest).min(1).max() <= ATOM_ROUNDING * np.ptp(values))


def _candidates(parameters: Sequence[Parameter], atoms: Array) -> Array:
    grid = grid_of(parameters)
    spans = np.diag([np.ptp(each.values) * each.is_range for each in components(parameters).values()])
    nudged = [atoms + share * span for share in NUDGES for span in spans if span.any()]
    return np.asarray(np.clip(np.vstack([grid, *nudged]), grid.min(0), grid.max(0)))


def channel_case(model: Model, channel: Channel) -> Case:
    """The printed prior must have the information `lower`, and no prior found from it may pass `upper`."""

    def check(answer: Answer) -> Verdict:
        result, named = answer.output["results"][0], components(model.parameters)
        if "prior" not in result:
            return gave_up("no prior")
        atoms = np.column_stack([result["prior"]["atoms"][name] for name in named]).astype(float)
        for (name, parameter), places in zip(named.items(), atoms.T, strict=True):
            if not _is_allowed(parameter, places):
                return wrong(f"an atom has a value that {name} cannot take")
        weights, rows = np.array(result["prior"]["weights"]), channel(atoms, 1)
        achieved, lower = float(weights @ divergences(rows, weights @ rows)), result["lower"]
        if excludes(Bounds(lower, lower), Bounds(achieved, achieved), stated_error(result) + CHANNEL_ERROR):
            return wrong(f"lower is {lower:.9g}, and the prior's information {achieved:.9g}")
        others = channel(_candidates(model.parameters, atoms), 1)
        rows = np.vstack([rows, others[np.argsort(divergences(others, weights @ rows))[-CHALLENGERS:]]])
        weights = best_weights(rows)
        least = float(weights @ divergences(rows, weights @ rows)) - CHANNEL_ERROR
        return capacity_case("", lambda: Bounds(least, np.inf)).check(answer)

    return Case(model.text(), ["solve"], check)


def jeffreys_case(draw: Draw, model: Model, information: Callable[[Array], Array]) -> Case:
    """The density must be in proportion to the root determinant, and have mass 1 if it claims to."""
    named = components(model.parameters)
    box = np.array([each.values[[0, -1]] for each in named.values()])
    probes = draw.random.uniform(box[:, 0], box[:, 1], (PROBES, len(box)))

    def log_roots(points: Array) -> Array:
        return np.array([np.linalg.slogdet(information(point))[1] / 2 for point in points])

    def log_normaliser(fineness: int) -> float:
        nodes, weights = zip(*(panel_rule(ends, fineness) for ends in box), strict=True)
        points, volumes = (np.array(list(itertools.product(*each))) for each in (nodes, weights))
        return float(special.logsumexp(log_roots(points), b=volumes.prod(1)))

    def check(answer: Answer) -> Verdict:
        if answer.status != CONVERGED or "jeffreys" not in answer.output:
            return gave_up(answer.output.get("jeffreys_reason", "no prior"))
        prior = answer.output["jeffreys"]
        logs = np.log(np.array(prior["density"], float)) if prior["normalized"] else prior["log_density"]
        offsets = log_roots(probes) - np.array(logs, float)
        if not np.ptp(offsets) <= DENSITY_TOLERANCE:
            return wrong(f"the log density is off by {offsets - offsets[0]}")
        if prior["normalized"] and len(box) <= MOST_NORMALIZED:
            coarse, fine = log_normaliser(1), log_normaliser(2)
            if abs(fine - offsets[0]) > DENSITY_TOLERANCE + abs(fine - coarse):
                return wrong(f"the density has mass {np.exp(fine - offsets[0]):.8g}")
        return RIGHT

    points = [",".join(f"{name}={value}" for name, value in zip(named, point, strict=True)) for point in probes]
    return Case(model.text(), ["limit", *(word for point in points for word in ("--at", point))], check)
