"""The picture of measured data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pirp._colours import BLUE, ORANGE, PALE_BLUE
from pirp._values import Array, Responses
from pirp._views import ResultView, RunView

_USED, _UNUSED, _WEIGHT = BLUE, PALE_BLUE, ORANGE
_HEIGHT = 0.85  # Of the tallest bar, in rows.
_LEAST_WEIGHT = 1e-4  # Less is what the tolerance leaves on an input that is not needed.
_MOST_LABELS = 24  # More would run together.


def responses(run: RunView[ResultView], axes: Axes) -> None:
    """A histogram of the output under each input, and beside it the input's weight in the best prior."""
    result = run[-1]
    weights = result.weights
    panels = len(result.responses)
    axes.set_axis_off()
    for k, one in enumerate(result.responses):
        panel = axes.inset_axes((0.8 * k / panels, 0, 0.8 / panels - 0.04, 1))
        _histograms(panel, one, weights)
        panel.tick_params(labelleft=k == 0, left=False)
    beside = axes.inset_axes((0.81, 0, 0.19, 1), sharey=panel)
    beside.barh(np.arange(len(weights)), weights, _HEIGHT / 2, align="edge", color=_WEIGHT)
    beside.tick_params(labelleft=False, left=False)
    beside.set_xlabel("best prior")
    title = "Responses"
    if result.estimate:
        low, high = result.estimate.interval
        title += f": {result.estimate.capacity:.3f} nats ({low:.3f} to {high:.3f})"
    axes.set_title(title)


def _histograms(axes: Axes, one: Responses, weights: Array) -> None:
    counts = np.array(one.counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges: Any = np.arange(counts.shape[1] + 1) - 0.5 if one.edges is None else one.edges
    for row, heights in enumerate(_HEIGHT * shares / shares.max()):
        axes.stairs(
            row + heights, edges, baseline=row, fill=True, color=_USED if weights[row] > _LEAST_WEIGHT else _UNUSED
        )
        axes.axhline(row, color=_UNUSED, linewidth=0.5, zorder=0)
    if one.edges is None:
        step = -(-len(one.categories) // _MOST_LABELS)
        is_long = sum(map(len, one.categories[::step])) > _MOST_LABELS
        axes.set_xticks(range(0, len(one.categories), step), one.categories[::step], rotation=90 if is_long else 0)
    elif edges[-1] - edges[-2] > 2 * (edges[1] - edges[0]) and edges[0] > 0:
        axes.set_xscale("log")
    step = -(-len(one.inputs) // _MOST_LABELS)
    axes.set_yticks(np.arange(0, len(one.inputs), step) + _HEIGHT / 4, one.inputs[::step])
    axes.set(xlabel=one.output, ylim=(0, len(one.inputs)))
    axes.spines["left"].set_visible(False)
