"""Calls a command of the C++ library, and sees to its progress, its exports, and what stopped it."""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from pirp import _inputs, _native
from pirp._errors import ConvergenceWarning
from pirp._progress import ProgressOption, Reporter, TraceOption

T = TypeVar("T")
Path = str | os.PathLike[str]
Exported = Literal["optimal", "limit", "pirp", "jeffreys", "joint"]


class Options(TypedDict, total=False):
    """The keywords that every command takes."""

    tol: float | None
    method: Literal["auto", "ba"]
    device: Literal["auto", "cpu", "cuda"]
    columns: Literal["auto", "exact", "sampled"]
    seed: int
    threads: int | None
    time_limit: float | None
    memory_limit: int | str | None
    checkpoint: Path | None
    save_channel: Path | None
    out: Path | Sequence[Path] | None
    progress: ProgressOption
    trace: TraceOption


def call(command: Callable[..., T], arguments: tuple[Any, ...], options: Options) -> T:
    reporter = Reporter(options.pop("progress", None), options.pop("trace", None))
    try:
        return command(*arguments, options, reporter)
    finally:
        reporter.clear()


def run(
    command: Callable[..., tuple[_native.Report, BaseException | None]],
    arguments: tuple[Any, ...],
    options: Options,
    view: Callable[[_native.Report], T],
    exported: Exported | None = None,
) -> T:
    """Returns `view` of the command's report. An exception that stops it early has the same as its `result`."""
    out = options.pop("out", None) or ()
    paths = [os.fsencode(path) for path in ([out] if isinstance(out, _inputs.PATHS) else out)]
    for path in paths:
        _native.check_destination(path)
    started = time.monotonic()
    report, raised = call(command, arguments, options)
    time_limit = options.get("time_limit") if raised is None else 0
    saved = True
    try:
        for path in paths:
            left = None if time_limit is None else max(0, time_limit - (time.monotonic() - started))
            limits = {key: options.get(key) for key in ("device", "threads", "memory_limit")}
            saved &= report.save(path, exported, {"time_limit": left, **limits})
        if raised is not None:
            raise raised
    except BaseException as error:
        error.result = view(report)  # type: ignore[attr-defined]
        raise
    if report.unconverged():
        warnings.warn(
            "pirp stopped before the tolerance; each result's `stop` says why", ConvergenceWarning, stacklevel=3
        )
    elif not saved:
        warnings.warn(
            "pirp stopped early, so `out` lacks the continuous prior or was not written",
            ConvergenceWarning,
            stacklevel=3,
        )
    return view(report)
