"""What the commands return: the views of a report, with its exports and its pictures."""

import io
import operator
import os
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pirp import _native
from pirp._calls import Exported, Path
from pirp._values import Array
from pirp._views import EvaluationView, ResultView, RunView, View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

T = TypeVar("T")


class _Exports(View):
    def to_json(self) -> str:
        """What `--json` prints."""
        return self._report.json()

    def to_pandas(self, prior: Exported | None = None) -> "pd.DataFrame":
        """The table of the CSV export: a row per atom, per point of a density, or per evaluated quantity."""
        import pandas as pd

        # A continuous prior may have to be computed, from the model and its data.
        report = self._report.without_data() if prior in (None, "optimal") else self._report
        with np.load(io.BytesIO(report.render(".npz", prior))) as columns:
            arrays = {name: columns[name] for name in columns if not name.startswith("data/")}
        return pd.DataFrame({name: column for name, column in arrays.items() if column.ndim == 1})

    def save(self, path: Path, prior: Exported | None = None) -> None:
        """Export to .json, .csv, .npz, .stan, or .py for PyMC."""
        self._report.save(os.fsencode(path), prior, {})

    def plot(self, kind: str | None = None) -> "Figure":
        """Draw one of `pirp.pictures.KINDS`, or all that apply. Needs matplotlib."""
        from pirp.pictures import draw

        return draw(Run(self._report), kind)


class _Member(_Exports):
    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (Run(self._report), 0)


class Result(ResultView, _Member):
    """One solve: `lower` is the information of exactly `prior`, and `upper` bounds the capacity.

    Where `covers` is "search", both are estimates.
    """

    def predictions(self) -> dict[str, Array]:
        """For each number that is seen, its mean at each atom."""
        return {name: np.array(values) for name, values in self._report.predictions()}


class Evaluation(EvaluationView, _Member):
    """What a given prior achieves."""


class Run(RunView[T], _Exports):
    """All that a command returns: a sequence of results, and the continuous priors."""

    _result_type = Result
    _evaluation_type = Evaluation

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self._report.without_data().json(), self.data)


def _from_json(text: str, data: dict[str, Array] | None = None) -> Run[Any]:
    return Run(_native.Report.from_json(text, list((data or {}).items())))
