"""Views of a report. It stays in C++ until a field is asked for, so a large batch costs nothing to return."""

from __future__ import annotations

import io
import json
import operator
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

import numpy as np

from pirp import _native
from pirp._values import Array, Constraint, ContinuousPrior, Coordinates, Distance, Limit, Prior, coordinates, numbers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

T = TypeVar("T")
Path = str | os.PathLike[str]
Exported = Literal["optimal", "limit", "pirp"]


class _Field(Generic[T]):
    """A member of the JSON result, or None where it does not apply."""

    def __init__(self, convert: Callable[[Any], T], absent: Any = None) -> None:
        self._convert, self._absent = convert, absent

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: _View | None, owner: type | None = None) -> T:
        if view is None:
            return self  # type: ignore[return-value]
        value = view._fields.get(self._name, self._absent)
        converted: T = view.__dict__.setdefault(self._name, None if value is None else self._convert(value))
        return converted


class _View:
    _report: _native.Report

    @cached_property
    def _json(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self._report.json())
        return fields

    @property
    def _fields(self) -> dict[str, Any]:
        return self._json

    @property
    def device(self) -> str | None:
        return self._json.get("device")

    def to_json(self) -> str:
        """What `--json` prints."""
        return self._report.json()

    def to_pandas(self, prior: Exported | None = None) -> pd.DataFrame:
        """The table of the CSV export: a row per atom, per point of a density, or per evaluated quantity."""
        import pandas as pd

        with np.load(io.BytesIO(self._report.render(".npz", prior))) as columns:
            return pd.DataFrame({name: column for name, column in columns.items() if column.ndim == 1})

    def save(self, path: Path, prior: Exported | None = None) -> None:
        """Export to .json, .csv, .npz, .stan, or .py for PyMC."""
        self._report.save(os.fsencode(path), prior)

    def plot(self, kind: str | None = None) -> Figure:
        """Draw one of `pirp.pictures.KINDS`, or all that apply. Needs matplotlib."""
        from pirp.pictures import draw

        return draw(Run(self._report), kind)

    def __repr__(self) -> str:
        return self._report.text(20).rstrip()


class _Member(_View):
    def __init__(self, batch: _native.Report, index: int) -> None:
        self._batch, self._index = batch, index

    @cached_property
    def _report(self) -> _native.Report:  # type: ignore[override]
        return self._batch.member(self._index)

    @property
    def _fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._json["results"][0]
        return fields

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (Run(self._report), 0)

    n = _Field[int | None](int)
    given = _Field[dict[str, float]](dict)
    converged = _Field(bool)
    stop = _Field(str)
    discretization_error = _Field[float | None](float)
    notes = _Field[list[str]](list, ())


class Result(_Member):
    """One certified solve: `lower` is the information of exactly `prior`, and `upper` bounds the capacity."""

    @property
    def lower(self) -> float:
        return self._batch.bounds(self._index)[0]

    @property
    def upper(self) -> float:
        return self._batch.bounds(self._index)[1]

    @property
    def weights(self) -> Array:
        """One per row of a matrix, or one per atom of a model's prior."""
        return np.frombuffer(self._batch.weights(self._index))

    name = _Field[str | None](str)
    covers = _Field(str)
    sweeps = _Field(int)
    newton_steps = _Field(int)
    seconds = _Field(float)
    prior = _Field(Prior.from_json)
    constraints = _Field(lambda all_: [Constraint(**one) for one in all_], ())
    to_limit = _Field[Distance | None](lambda fields: Distance(**fields))
    to_pirp = _Field[Distance | None](lambda fields: Distance(**fields))


class Evaluation(_Member):
    """What a given prior achieves."""

    information = _Field[float | None](float)
    information_standard_error = _Field[float | None](float)
    capacity = _Field[float | None](float)
    regret = _Field[float | None](float)
    by_value = _Field[Coordinates | None](coordinates)
    probability_above_mean = _Field[float | None](float)
    sufficiency = _Field[dict[str, float] | None](dict)
    at = _Field(coordinates, {})
    f_k = _Field[Array | None](numbers)
    f_k_standard_error = _Field[Array | None](numbers)
    gradient = _Field[Array | None](numbers)


class Run(_View, Sequence[T]):
    """All that a command returns: a sequence of results, and the continuous priors."""

    def __init__(self, report: _native.Report) -> None:
        self._report = report

    def __len__(self) -> int:
        return len(self._report)

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> Any:
        kind = Evaluation if self._report.is_evaluation() else Result
        chosen = range(len(self))[index]
        return [kind(self._report, k) for k in chosen] if isinstance(chosen, range) else kind(self._report, chosen)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self.to_json(),)

    @property
    def results(self) -> list[T]:
        return self[:]

    @property
    def converged(self) -> bool:
        return self._report.unconverged() == 0

    @property
    def lower(self) -> Array:
        return np.array([self._report.bounds(k)[0] for k in range(len(self))])

    @property
    def upper(self) -> Array:
        return np.array([self._report.bounds(k)[1] for k in range(len(self))])

    @property
    def weights(self) -> Array | list[Array]:
        """Each result's, as the rows of an array where they are equally many."""
        rows = [np.frombuffer(self._report.weights(k)) for k in range(len(self))]
        return np.array(rows) if len({len(row) for row in rows}) == 1 else rows

    @cached_property
    def limits(self) -> list[Limit]:
        """One per set of constants. Where there is just one, its fields are also the run's own."""
        fields = self._json
        return [Limit.from_json(one) for one in fields.get("limits", [fields] if "regime" in fields else [])]

    model = _Field[str | None](str)
    approximation = _Field[str | None](str)
    regime = _Field[str | None](str)
    reason = _Field[str | None](str)
    verdict = _Field[str | None](str)
    rate = _Field[float | None](float)
    at = _Field(coordinates, {})
    pirp = _Field[ContinuousPrior | None](ContinuousPrior.from_json)
    limit = _Field[ContinuousPrior | None](ContinuousPrior.from_json)


def _from_json(text: str) -> Run[Any]:
    return Run(_native.Report.from_json(text))
