import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Progress(NamedTuple):
    """Where a solve stands."""

    lower: float
    upper: float
    sweeps: int
    seconds: float


class Iteration(NamedTuple):
    """One step of a solve. A "newton" step's `upper` covers only the rows that it works on."""

    kind: str
    auxiliary: bool  # Of a smaller problem, which gives the real one its start.
    lower: float
    upper: float
    support: int
    seconds: float


ProgressOption = bool | Callable[[Progress], object] | None
TraceOption = bool | Callable[[Iteration], object] | None


class Reporter:
    """Passes progress and steps to the user's functions, or shows them on standard error."""

    __slots__ = ("_progress", "_trace", "_width", "is_tracing")

    def __init__(self, progress: ProgressOption, trace: TraceOption) -> None:
        self._progress = progress
        self._trace = trace
        self._width = 0
        self.is_tracing = callable(trace) or bool(trace)

    def on_progress(self, lower: float, upper: float, sweeps: int, seconds: float) -> None:
        if callable(self._progress):
            self._progress(Progress(lower, upper, sweeps, seconds))
        elif self._progress or (self._progress is None and not self.is_tracing and _someone_is_watching()):
            line = f"{seconds:.1f} s   {sweeps} sweeps   {lower:.8f} nats   gap {upper - lower:.1e}"
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)

    def on_iteration(self, line: str, *fields: Any) -> None:
        if callable(self._trace):
            self._trace(Iteration(*fields))
        else:
            self.clear()
            print(line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


def _someone_is_watching() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())
