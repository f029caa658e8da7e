"""The continuous priors: the regime, the density at points, and the point on which the priors collapse."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .axes import any_axis
from .case import CONVERGED, RIGHT, Case, Verdict, gave_up, model_file, names, wrong
from .curves import Curve, lone_feature
from .draw import Draw
from .jeffreys import GAMMA, GROWING_LAWS, NORMAL, SAMPLE_SIZE, Response, random_response
from .program import Answer
from .quadrature import Array, local_maxima
from .shapes import BUMPS, SMOOTH_FEATURES, SMOOTH_STEPS, Shape, logistic_step, oscillation

# `limit` states no error. These are ten times pirp's default tolerance: relative for a density, in nats for a gain.
DENSITY_TOLERANCE, GAIN_TOLERANCE = 1e-5, 1e-5
# A density this far below the uniform one may underflow to 0.
NEGLIGIBLE_DENSITY = 1e-12
# A curve that falls back by this many standard errors of one draw plainly gives two parameters one law.
PLAIN_FOLD = 0.05
POINTS_BY_MASS, POINTS_BY_RANGE = 4, 2


def limit_case(
    model: str, regime: str, check_prior: Callable[[Mapping[str, Any]], Verdict], flags: Sequence[str] = ()
) -> Case:
    def check(answer: Answer) -> Verdict:
        output = answer.output
        if answer.status != CONVERGED or "regime" not in output:
            return gave_up("no regime")
        if output["regime"] != regime:
            return wrong(f"regime {output['regime']} for {regime}. {output.get('reason', '')}")
        if regime != "none" and "limit" not in output:
            return gave_up(output.get("reason", "no limit"))
        return check_prior(output)

    return Case(model, ["limit", *flags], check)


def independent_model(responses: Sequence[Response]) -> str:
    """Each parameter has a statistic of its own."""
    axes = [response.curve.axis for response in responses]
    statistics = {f"y{response.curve.axis.name}": response.statistic for response in responses}
    return model_file(f"I({names(axes)}; {', '.join(statistics)})", axes, statistics, n=SAMPLE_SIZE)


def _rising_response(draw: Draw, name: str, most: int) -> Response:
    axis = any_axis(draw, name)
    if most > 1 and draw.chance(0.15):
        # With no trend, the information underflows away from the step, though it is nowhere 0.
        law = draw.choice(GROWING_LAWS)
        return Response(law, lone_feature(draw, axis, [logistic_step]).fitted(law.span))
    return random_response(draw, axis, SMOOTH_STEPS, most=most, rising=True)


def _probes(draw: Draw, response: Response) -> Array:
    by_range = [response.curve.axis.place(draw) for _ in range(POINTS_BY_RANGE)]
    return np.append(response.quantiles(draw.random.uniform(0.01, 0.99, POINTS_BY_MASS)), by_range)


def regular(draw: Draw, ranges: int = 1) -> Case:
    """Rising curves identify their parameters, and the limit is the product of Jeffreys' priors."""
    responses = [_rising_response(draw, name, 3 if ranges == 1 else 1) for name in "xvw"[:ranges]]
    axes, probes = [response.curve.axis for response in responses], [_probes(draw, each) for each in responses]
    points = [",".join(f"{a.name}={x}" for a, x in zip(axes, point, strict=True)) for point in np.transpose(probes)]

    def check_prior(output: Mapping[str, Any]) -> Verdict:
        true = np.prod([response.jeffreys(x) for response, x in zip(responses, probes, strict=True)], axis=0)
        allowed = DENSITY_TOLERANCE * true + NEGLIGIBLE_DENSITY / np.prod([axis.high - axis.low for axis in axes])
        for prior in ("limit", "pirp"):
            printed = np.array(output[prior]["density"], dtype=float)
            for k in np.flatnonzero(~(np.abs(printed - true) <= allowed)):
                return wrong(f"{prior} density {printed[k]:.7g} for {true[k]:.7g} at {points[k]}")
        return RIGHT

    flags = [word for point in points for word in ("--at", point)]
    return limit_case(independent_model(responses), "regular", check_prior, flags)


def folded(draw: Draw) -> Case:
    """A bump or a wave on a rising trend gives several parameters one law, so there is no limit."""
    while True:
        response = random_response(draw, any_axis(draw, "x"), (*BUMPS, oscillation), most=1, rising=True)
        distances = response.distance(response.curve.grid)
        rise, fall = distances - np.minimum.accumulate(distances), np.maximum.accumulate(distances) - distances
        if min(rise.max(), fall.max()) > PLAIN_FOLD:
            return limit_case(independent_model([response]), "none", lambda _: RIGHT)


def identified(draw: Draw) -> Case:
    """S identifies x, and the priors collapse where T adds most to it."""
    axis = any_axis(draw, "x")
    by_ratio = axis.decades and axis.low > 0
    side = Response(GAMMA if by_ratio else NORMAL, Curve(axis, 0, [(1 if by_ratio else 1 / axis.high, Shape("x"))]))
    response = random_response(draw, axis, SMOOTH_FEATURES, most=3, rising=False)

    def gain(x: Array) -> Array:
        return np.asarray(0.5 * np.log1p((response.root_fisher(x) / side.root_fisher(x)) ** 2))

    def check_prior(output: Mapping[str, Any]) -> Verdict:
        if "atoms" not in output["limit"]:
            return wrong("the limit does not collapse")
        # Points are compared by their gain, since the two flanks of a bump may nearly tie.
        places, gains = local_maxima(gain, response.curve.grid)
        atoms = np.array(output["limit"]["atoms"]["x"], dtype=float)
        if not gain(atoms).min() >= gains.max() - GAIN_TOLERANCE:
            best = f"{gains.max():.7g} at {places[gains.argmax()]:.9g}"
            return wrong(f"a gain of {gain(atoms).min():.7g} at {atoms[gain(atoms).argmin()]:.9g}, for {best}")
        return RIGHT

    model = model_file("I(x; t | s)", [axis], {"s": side.statistic, "t": response.statistic}, n=SAMPLE_SIZE)
    return limit_case(model, "identified", check_prior)
