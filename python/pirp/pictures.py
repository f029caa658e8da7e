"""Pictures of a result. Each function draws on the axes that it is given."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from pirp import _calls, _inputs, _native
from pirp._colours import BLUE, GREY
from pirp._density_pictures import LINES, can_draw, density, limit_at
from pirp._errors import InputError
from pirp._search_pictures import has_predictions, pairs, predictions
from pirp._values import Array
from pirp._views import EvaluationView, MemberView, ResultView, RunView

try:
    import matplotlib as mpl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    from pirp._picture_of_responses import responses
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install matplotlib") from error

# Past these counts, the marks or their labels would run together.
_MOST_LABELLED_ROWS = 20
_MOST_LEGEND_ENTRIES = 10
_MOST_COLUMNS_OF_ATOMS = 200
_MOST_ATOMS_UNDER_GRADIENT = 5
# An axis that spans more than the first ratio is logarithmic, and past the second has ticks only at powers of ten.
_RATIO_FOR_LOG_AXIS = 12
_RATIO_FOR_DECADE_TICKS = 1000
_POINTS_ON_CURVE = 400
_DRAWS_ON_CURVE = 4096


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


def draw(run: RunView[Any], kind: str | None = None) -> Figure:
    """One of KINDS, or all that apply to the run. Members that were stopped before they had a prior are left out."""
    run = RunView(run._report.with_priors())
    kinds = _applicable(run)
    if kind is not None and kind not in kinds:
        raise InputError(f"the pictures of this result are {', '.join(kinds)}; {kind!r} is not among them")
    kinds = [kind] if kind else [one for one in kinds if one != "weights" or "responses" not in kinds]
    if not kinds:
        raise InputError("this result has nothing to draw")
    columns = 2 if len(kinds) == 4 else min(len(kinds), 3)
    rows = -(-len(kinds) // columns)
    style: Any = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False, "font.size": 9}
    with mpl.rc_context(style | {"text.parse_math": False, "axes.titlelocation": "left"}):
        figure = _Picture(figsize=(4.8 * columns, 3.4 * rows), layout="constrained")
        for position, name in enumerate(kinds, 1):
            KINDS[name](run, figure.add_subplot(rows, columns, position))
    return figure


def atoms(run: RunView[ResultView], axes: Axes) -> None:
    """Each prior as a column of dots, with areas in proportion to the weights."""
    name, places = _abscissa(run, axes)
    parameter = next(iter(run[0].prior.atoms))
    for place, result in zip(places, run, strict=True):
        values = result.prior.atoms[parameter]
        area = min(400, 4000 / len(run)) * result.prior.weights
        axes.scatter(np.full(len(values), place), values, area, BLUE, linewidths=0)
    axes.set(ylabel=parameter, title=f"Atoms against {name}")


def weights(run: RunView[ResultView], axes: Axes) -> None:
    """The last prior."""
    result = run[-1]
    name, places = next(iter(result.prior.atoms.items()))
    places = places + 1 if result.covers == "matrix" else places
    axes.vlines(places, 0, result.prior.weights, BLUE)
    axes.plot(places, result.prior.weights, "o", color=BLUE, markersize=4)
    if result.covers == "matrix" and len(places) <= _MOST_LABELLED_ROWS:
        axes.set_xticks(places, result.prior.atoms.get("label", places))
    axes.set(xlabel=name, ylabel="weight", ylim=0, title=f"Optimal prior{_at(result)}")


def cumulative(run: RunView[ResultView], axes: Axes) -> None:
    """Some priors' distribution functions, over those of the limit and the PIRP."""
    series = [result for result in run if result.given == run[-1].given]
    shown = [series[k] for k in sorted({0, len(series) // 2, len(series) - 1})]
    name = next(iter(shown[0].prior.atoms))
    low, high = run[-1]._report.ranges()[0]
    for result, shade in zip(shown, np.linspace(0.9, 0.35, len(shown))[::-1], strict=True):
        places, totals = [low, *result.prior.atoms[name], high], [0, *np.cumsum(result.prior.weights), 1]
        axes.step(places, totals, where="post", color=mpl.colormaps["Blues"](shade), label=f"n = {result.n}")
    # Cells crowd at the ends, where a density may be infinite.
    angles = np.linspace(0, np.pi, 2 * _POINTS_ON_CURVE + 1)
    edges, middles = (low + (high - low) * np.sin(half / 2) ** 2 for half in (angles[::2], angles[1::2]))
    found = limit_at(run[-1], run[-1].given, {name: middles})
    for label, prior in (("limit", found.limit), ("PIRP", found.pirp)) if found else ():
        style: Any = LINES[label]
        if prior and prior.density is not None:
            axes.plot(edges, [0, *np.cumsum(prior.density * np.diff(edges))], label=label, **style)
        elif prior and prior.atoms and prior.weights is not None:
            totals = [0, *np.cumsum(prior.weights), 1]
            axes.step([low, *prior.atoms[name], high], totals, where="post", label=label, **style)
    axes.set(xlabel=name, title="Cumulative prior")
    axes.legend(loc="upper left")


def capacity(run: RunView[ResultView], axes: Axes) -> None:
    """The capacity across the batch, and its expansions."""
    name, places = _abscissa(run, axes)
    families = _families(run, name)
    for label, members in families.items():
        colour = BLUE if len(families) == 1 else None
        axes.plot(places[members], run.lower[members], "o-", color=colour, markersize=4, label=label or "capacity")
    for label, distances in (("limit", [one.to_limit for one in run]), ("PIRP", [one.to_pirp for one in run])):
        expansions = [distance.expansion for distance in distances if distance and distance.expansion is not None]
        if len(families) == 1 and len(expansions) == len(run):
            style: Any = LINES[label]
            members = next(iter(families.values()))
            axes.plot(places[members], np.array(expansions)[members], label=f"expansion of the {label}", **style)
    axes.set(ylabel="nats", title="Capacity-cost curve" if name == "budget" else f"Capacity against {name}")
    if 1 < len(axes.lines) <= _MOST_LEGEND_ENTRIES:
        axes.legend()


def gradient(run: RunView[ResultView], axes: Axes) -> None:
    """R, the information of each parameter value, which an optimal prior lifts to the capacity at its atoms."""
    legible = (one for one in run if len(one.weights) <= _MOST_ATOMS_UNDER_GRADIENT)
    result = max(legible, key=lambda one: len(one.weights), default=run[0])
    ((name, places),) = result.prior.atoms.items()
    points = np.union1d(np.linspace(*result._report.ranges()[0], _POINTS_ON_CURVE), places)
    scores = _gradient(result, {name: points})
    if scores is not None:
        axes.plot(points, scores, color=BLUE, label=f"R({name})")
        axes.plot(places, scores[np.searchsorted(points, places)], "o", color=BLUE, markersize=4, label="atoms")
    axes.axhline(result.upper, color=GREY, linewidth=0.8, label="capacity")
    axes.margins(y=0.25)
    axes.set(xlabel=name, ylabel="nats", title=f"R{_at(result)}")
    axes.legend(loc="upper center", ncols=3)


def plane(run: RunView[ResultView], axes: Axes) -> None:
    """The last prior in its first two parameters."""
    result = run[-1]
    (across, x), (up, y) = list(result.prior.atoms.items())[:2]
    area = result.prior.weights / result.prior.weights.max() * min(200, 5000 / len(x))
    axes.scatter(x, y, area, BLUE, linewidths=0, clip_on=False)
    axes.set(xlabel=across, ylabel=up, title=f"Optimal prior{_at(result)}")


def f_k(run: RunView[EvaluationView], axes: Axes) -> None:
    """Berger, Bernardo and Sun's f_k, up to a constant."""
    for evaluation in run:
        if evaluation.f_k is not None:
            name, x = next(iter(evaluation.at.items()))
            order = np.argsort(x)
            axes.plot(x[order], evaluation.f_k[order], label=_at(evaluation).removeprefix(" at ") or "f_k")
            axes.set(xlabel=name, title="f_k, up to a constant")
    axes.legend()


KINDS: dict[str, Callable[[RunView[Any], Axes], None]] = {
    picture.__name__: picture
    for picture in (responses, atoms, weights, plane, pairs, predictions, cumulative, capacity, gradient, density, f_k)
}


def _applicable(run: RunView[Any]) -> list[str]:
    if len(run) == 0:
        return ["density"] if run.limits and can_draw(run.limits[-1]) else []
    first = run[0]
    if isinstance(first, EvaluationView):
        return ["f_k"] if first.f_k is not None and len(first.at) == 1 else []
    is_line = first.covers == "matrix" or len(first.prior.atoms) == 1
    is_curve = is_line and run.model is not None and bool(first._report.ranges())
    wanted = {
        "responses": bool(run[-1].responses),
        "atoms": is_line and 1 < len(run) <= _MOST_COLUMNS_OF_ATOMS and first.covers != "matrix",
        "weights": is_line and (len(run) == 1 or first.covers == "matrix"),
        "plane": not is_line,
        "pairs": not is_line and len(first.prior.atoms) > 2,
        "predictions": run[-1].covers == "search" and has_predictions(run[-1]),
        "cumulative": is_curve and first.n is not None,
        "capacity": len(run) > 1,
        "gradient": is_curve and not first.constraints,
    }
    return [kind for kind, applies in wanted.items() if applies]


def _settings(result: ResultView) -> dict[str, float]:
    budgets = {"budget" + "'" * k: constraint.budget for k, constraint in enumerate(result.constraints)}
    return ({} if result.n is None else {"n": result.n}) | result.given | ({} if result.given else budgets)


def _at(result: MemberView) -> str:
    named = ({} if result.n is None else {"n": result.n}) | result.given
    return " at " + ", ".join(f"{name} = {value:g}" for name, value in named.items()) if named else ""


def _abscissa(run: RunView[ResultView], axes: Axes) -> tuple[str, Array]:
    """The first thing that varies across the batch."""
    settings = [_settings(result) for result in run]
    name = next((key for key in settings[0] if len({one[key] for one in settings}) > 1), "channel")
    places = np.array([one.get(name, k + 1) for k, one in enumerate(settings)], dtype=float)
    if places.min() > 0 and places.max() > _RATIO_FOR_LOG_AXIS * places.min() and name not in ("channel", "budget"):
        axes.set_xscale("log")
        if places.max() < _RATIO_FOR_DECADE_TICKS * places.min():
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    axes.set_xlabel(name)
    return name, places


def _families(run: RunView[ResultView], varying: str) -> dict[str, list[int]]:
    """The members that differ only in `varying`, in its order."""
    families: dict[str, list[int]] = {}
    for k, result in sorted(enumerate(run), key=lambda entry: _settings(entry[1]).get(varying, 0)):
        rest = [f"{name} = {value:g}" for name, value in _settings(result).items() if name != varying]
        families.setdefault(
            ", ".join([result.name, *rest] if result.name and varying != "channel" else rest), []
        ).append(k)
    return families


def _gradient(result: ResultView, at: dict[str, Array]) -> Array | None:
    arguments = (result._report.model([]), _inputs.as_named(at, "at"), result._report, _DRAWS_ON_CURVE)
    options: _calls.Options = {"columns": "sampled" if result.covers == "search" else "exact"}
    run: RunView[EvaluationView] = _calls.run(_native.evaluate, arguments, options, RunView)
    return run[0].gradient
