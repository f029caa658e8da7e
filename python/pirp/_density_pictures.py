"""Pictures of the continuous priors."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pirp import _calls, _inputs, _native
from pirp._colours import BLUE, ORANGE
from pirp._errors import InputError
from pirp._values import Array, ContinuousPrior, Coordinates, Limit
from pirp._views import RunView, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINES: dict[str, Any] = {
    "limit": {"color": "black", "linewidth": 1.4},
    "PIRP": {"color": ORANGE, "linestyle": "--"},
    "Jeffreys": {"color": BLUE, "linestyle": "-."},
}

# A density may be infinite at an end, so its axis is set by a quantile.
_DENSITY_QUANTILE_SHOWN = 0.97
# Each slice has a colour of its own, and matplotlib has ten.
_MOST_SLICES = 10
_POINTS_ON_SLICE = 25


def density(run: RunView[Any], axes: "Axes") -> None:
    """The continuous priors. With several parameters, the first of the limit, the PIRP and Jeffreys' prior."""
    found = run.limits[-1]
    collapsed = found.limit.atoms if found.limit and found.limit.atoms else {}
    if len(found.at) == 1:
        _on_line(axes, found, collapsed)
    elif len(found.at) == 2:
        _in_plane(axes, found, collapsed)
    else:
        _slices(axes, run, found)


def can_draw(found: Limit) -> bool:
    return bool(_priors(found)) or (len(found.at) in (1, 2) and found.limit is not None)


def limit_at(view: View, given: dict[str, float], at: dict[str, Array]) -> Limit | None:
    """The continuous priors of a result's model, at other points."""
    try:
        arguments = (view._report.model([]), _inputs.as_named(at, "at"))
        run: RunView[Any] = _calls.run(_native.limit, arguments, {}, RunView)
    except InputError:
        return None
    return next((one for one in run.limits if one.given.items() <= given.items()), None)


def _by_label(found: Limit) -> dict[str, ContinuousPrior | None]:
    return {"limit": found.limit, "PIRP": found.pirp, "Jeffreys": found.jeffreys}


def _priors(found: Limit) -> dict[str, ContinuousPrior]:
    """Those that have a density. Jeffreys' is left out where it is one of the others."""
    shown: dict[str, ContinuousPrior] = {}
    for label, prior in _by_label(found).items():
        if prior is None or prior.density is None:
            continue
        if label != "Jeffreys" or not any(np.array_equal(_logarithm(prior), _logarithm(one)) for one in shown.values()):
            shown[label] = prior
    return shown


def _logarithm(prior: ContinuousPrior) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(np.array(prior.density)) if prior.log_density is None else prior.log_density


def _first(found: Limit) -> tuple[str, ContinuousPrior] | None:
    """A limit that collapses is drawn over the next prior."""
    priors = list(_priors(found).items())
    return next((entry for entry in priors if not entry[1].atoms), priors[0] if priors else None)


def _log_label(label: str, prior: ContinuousPrior) -> str:
    name = "Jeffreys' prior" if label == "Jeffreys" else f"the {label}"
    return f"log density of {name}" + (",\nup to a constant" if prior.normalized is False else "")


def _on_line(axes: "Axes", found: Limit, collapsed: Coordinates) -> None:
    ((name, x),) = found.at.items()
    order, heights = np.argsort(x), []
    for label, prior in _priors(found).items():
        logs = _logarithm(prior)
        finite = logs[np.isfinite(logs)]
        is_scaled = prior.normalized is False and len(finite) > 0
        with np.errstate(over="ignore"):
            values = np.exp(logs - np.quantile(finite, _DENSITY_QUANTILE_SHOWN) if is_scaled else logs)
        axes.plot(x[order], values[order], label=f"{label}, up to a constant" if is_scaled else label, **LINES[label])
        if len(finite) > 0:
            heights.append(np.quantile(values[np.isfinite(values)], _DENSITY_QUANTILE_SHOWN))
    for k, place in enumerate(collapsed.get(name, ())):
        axes.axvline(place, color="black", label=None if k else "limit")
    axes.set(xlabel=name, ylabel="density", ylim=(0, 1.3 * max(heights, default=1) or 1), title="Continuous priors")
    axes.legend()


def _in_plane(axes: "Axes", found: Limit, collapsed: Coordinates) -> None:
    (name, x), (up, y) = found.at.items()
    if first := _first(found):
        (across, i), (upward, j) = (np.unique(places, return_inverse=True) for places in (x, y))
        cells = np.full((len(upward), len(across)), np.nan)
        cells[j, i] = _logarithm(first[1])
        shades = axes.pcolormesh(across, upward, np.ma.masked_invalid(cells), shading="nearest", cmap="Blues")
        axes.figure.colorbar(shades, label=_log_label(*first))
    if name in collapsed and up in collapsed:
        axes.plot(collapsed[name], collapsed[up], ".", color="black", label="limit")
    for parameter, line in ((name, axes.axvline), (up, axes.axhline)):
        for k, place in enumerate(collapsed.get(parameter, ()) if len(collapsed) == 1 else ()):
            line(place, color="black", label=None if k else "limit")
    if collapsed:
        axes.legend()
    axes.set(xlabel=name, ylabel=up, title="Continuous priors")


def _slices(axes: "Axes", run: RunView[Any], found: Limit) -> None:
    """Along each parameter's range, through the result's most central point of positive density."""
    first = _first(found)
    if first is None:
        return
    label, prior = first
    points, logs = np.transpose(list(found.at.values())), _logarithm(prior)
    ends = np.array(run._report.ranges()).T
    low, high = np.where(np.isfinite(ends), ends, [points.min(axis=0), points.max(axis=0)])
    distances = np.where(np.isfinite(logs), np.square(points - (low + high) / 2).sum(axis=1), np.inf)
    count, shares = min(len(low), _MOST_SLICES), (np.arange(_POINTS_ON_SLICE) + 0.5) / _POINTS_ON_SLICE
    lines = np.tile(points[distances.argmin()], (count, _POINTS_ON_SLICE, 1))
    for k in range(count):
        lines[k, :, k] = low[k] + shares * (high[k] - low[k])
    along = limit_at(run, found.given, dict(zip(found.at, lines.reshape(-1, len(low)).T, strict=True)))
    sliced = _by_label(along)[label] if along else None
    if sliced is None or sliced.density is None:
        axes.plot(np.arange(1, len(logs) + 1), logs, "o", markersize=4)
        axes.set(xlabel="point", ylabel=_log_label(label, prior), title="Continuous priors")
        return
    for name, values in zip(found.at, _logarithm(sliced).reshape(count, -1), strict=False):
        axes.plot(shares, values, label=name)
    axes.set(xlabel="share of the parameter's range", ylabel=_log_label(label, prior), xlim=(0, 1))
    axes.set_title("Along each parameter" if count == len(low) else f"Along the first {count} parameters")
    axes.legend(ncols=2, fontsize="small")
