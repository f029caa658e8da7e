"""What a report holds. It stays in C++ until a field is asked for, so a large batch costs nothing to return.

A public annotation in a view is a field: the member of the JSON result with that name, converted to that type.
"""

import inspect
import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar, overload

import numpy as np

from pirp import _native
from pirp._values import (
    Array,
    Constraint,
    ContinuousPrior,
    Coordinates,
    Distance,
    Estimate,
    Limit,
    Prior,
    Responses,
    from_json,
    when_absent,
)

T = TypeVar("T")

_MOST_ROWS_SHOWN = 20  # A long batch is thinned out to fit a screen.


class _Field:
    """Converts on first use. The value then stands in the view's own attributes, where Python finds it first."""

    def __init__(self, name: str, annotation: Any) -> None:
        self._name = name
        self._annotation = annotation

    def __get__(self, view: "View | None", owner: type | None = None) -> Any:
        if view is None:
            return self
        if self._name in view._fields:
            value = from_json(self._annotation, view._fields[self._name])
        else:
            value = when_absent(self._annotation)
        return view.__dict__.setdefault(self._name, value)


class View:
    _report: _native.Report

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if cls.__module__ == __name__:  # The annotations of a user's own subclass are not fields.
            for name, annotation in inspect.get_annotations(cls).items():
                if not name.startswith("_"):
                    setattr(cls, name, _Field(name, annotation))

    @cached_property
    def _json(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self._report.without_data().json())
        return fields

    @property
    def _fields(self) -> dict[str, Any]:
        return self._json

    @property
    def device(self) -> str | None:
        return self._json.get("device")

    @property
    def ranks(self) -> int:
        return int(self._json["ranks"])

    def __repr__(self) -> str:
        return self._report.text(_MOST_ROWS_SHOWN).rstrip()


class MemberView(View):
    """One member of a batch."""

    n: int | None
    given: dict[str, float]
    converged: bool
    stop: str
    discretization_error: float | None
    notes: list[str]

    def __init__(self, batch: _native.Report, index: int) -> None:
        self._batch = batch
        self._index = index

    @cached_property
    def _report(self) -> _native.Report:  # type: ignore[override]
        return self._batch.member(self._index)

    @property
    def _fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._json["results"][0]
        return fields


class ResultView(MemberView):
    name: str | None
    covers: str
    standard_error: float | None
    inputs: int | None
    outputs: int | None
    read: str | None
    estimate: Estimate | None
    responses: list[Responses]
    sweeps: int
    newton_steps: int
    seconds: float
    prior: Prior
    constraints: list[Constraint]
    to_limit: Distance | None
    to_pirp: Distance | None

    @property
    def _fields(self) -> dict[str, Any]:
        # JSON has no prior for a member that was stopped before its first bounds.
        return {"prior": {"atoms": {}, "weights": []}, **super()._fields}

    # These three skip the JSON, which is quicker in a loop over many results.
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


class EvaluationView(MemberView):
    information: float | None
    information_standard_error: float | None
    capacity: float | None
    regret: float | None
    by_value: Coordinates | None
    probability_above_mean: float | None
    sufficiency: dict[str, float] | None
    at: Coordinates
    f_k: Array | None
    f_k_standard_error: Array | None
    gradient: Array | None


class RunView(View, Sequence[T]):
    model: str | None
    approximation: str | None
    integers: list[str]
    notes: list[str]

    # The fields of its Limit, where it has just one.
    given: dict[str, float]
    regime: str | None
    reason: str | None
    stop: str | None
    verdict: str | None
    rate: float | None
    at: Coordinates
    pirp: ContinuousPrior | None
    limit: ContinuousPrior | None
    jeffreys: ContinuousPrior | None
    jeffreys_reason: str | None
    n: int | None
    joint: ContinuousPrior | None

    _result_type: ClassVar[type[ResultView]] = ResultView
    _evaluation_type: ClassVar[type[EvaluationView]] = EvaluationView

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
        kind = self._evaluation_type if self._report.is_evaluation() else self._result_type
        chosen = range(len(self))[index]
        return [kind(self._report, k) for k in chosen] if isinstance(chosen, range) else kind(self._report, chosen)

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

    @property
    def data(self) -> dict[str, Array]:
        """The model's data from files and arrays. They are the result's own numbers, so they are read-only."""
        return {name: np.asarray(buffer) for name, buffer in self._report.data()}

    @cached_property
    def limits(self) -> list[Limit]:
        """One per set of constants. Where there is just one, its fields are also the run's own."""
        fields = self._json
        return [from_json(Limit, one) for one in fields.get("limits", [fields] if "regime" in fields else [])]
