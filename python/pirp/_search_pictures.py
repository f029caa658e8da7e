"""Pictures of a prior in many parameters."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from pirp._colours import BLUE
from pirp._errors import InputError
from pirp._views import ResultView, RunView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More would leave panels too small to read.
_MOST_PAIRED = 5
_MOST_NAMED_OUTPUTS = 12
_MOST_CURVES = 2000


def pairs(run: RunView[ResultView], axes: "Axes") -> None:
    """The last prior, in each pair of its first parameters."""
    prior = run[-1].prior
    names = list(prior.atoms)[:_MOST_PAIRED]
    area = prior.weights / prior.weights.max() * min(60, 1500 / len(prior.weights))
    step = 1 / (len(names) - 1)
    for across, up in combinations(range(len(names)), 2):
        panel = axes.inset_axes((across * step, 1 - up * step, 0.86 * step, 0.86 * step))
        panel.scatter(prior.atoms[names[across]], prior.atoms[names[up]], area, BLUE, linewidths=0)
        is_left, is_bottom = across == 0, up == len(names) - 1
        panel.tick_params(labelleft=is_left, labelbottom=is_bottom, labelsize=7)
        panel.set(xlabel=names[across] if is_bottom else "", ylabel=names[up] if is_left else "")
    axes.set_axis_off()
    axes.set_title("Atoms, by pairs of parameters")


def predictions(run: RunView[ResultView], axes: "Axes") -> None:
    """What each atom of the last prior predicts, the darker the heavier."""
    result = run[-1]
    names, means = zip(*result._report.predictions(), strict=True)
    weights, places = result.prior.weights, np.arange(1, len(names) + 1)
    curves = np.array(means).T
    for atom in np.argsort(weights)[-_MOST_CURVES:]:
        shade = float(np.sqrt(weights[atom] / weights.max()))
        axes.plot(places, curves[atom], color=BLUE, alpha=0.1 + 0.8 * shade, linewidth=0.3 + shade)
    if len(names) <= _MOST_NAMED_OUTPUTS:
        axes.set_xticks(places, names)
    axes.set(xlabel=f"{names[0]} to {names[-1]}", ylabel="mean", title="What each atom predicts")


def has_predictions(result: ResultView) -> bool:
    """A result that was read from a file lacks its model's own code, and a matrix has no model."""
    try:
        return len(result._report.predictions()) > 1
    except InputError:
        return False
