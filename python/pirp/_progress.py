import sys
from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """Where a solve stands."""

    lower: float
    upper: float
    sweeps: int
    seconds: float


class Reporter:
    """Passes progress to the user's function, or shows it on a line of a terminal or a notebook."""

    __slots__ = ("_wanted", "_width")

    def __init__(self, wanted: bool | Callable[[Progress], object] | None) -> None:
        self._wanted = wanted
        self._width = 0

    def __call__(self, lower: float, upper: float, sweeps: int, seconds: float) -> None:
        if callable(self._wanted):
            self._wanted(Progress(lower, upper, sweeps, seconds))
        elif self._wanted or (self._wanted is None and _someone_is_watching()):
            line = f"{seconds:.1f} s   {sweeps} sweeps   {lower:.8f} nats   gap {upper - lower:.1e}"
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


def _someone_is_watching() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())
