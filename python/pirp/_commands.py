"""One function per command."""

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from numpy.typing import ArrayLike

from pirp import _inputs, _native
from pirp._errors import ConvergenceWarning
from pirp._progress import Progress, Reporter
from pirp._results import Evaluation, Exported, Path, Result, Run, _View
from pirp._values import Prior

T = TypeVar("T")
Model = Path | Mapping[str, Any] | Run[Any] | Result
Constants = Mapping[str, ArrayLike] | None
Points = Mapping[str, ArrayLike] | Sequence[Mapping[str, float]] | None


class Options(TypedDict, total=False):
    """The keywords that every command takes."""

    tol: float | None
    method: Literal["auto", "ba"]
    device: Literal["auto", "cpu", "cuda"]
    threads: int | None
    time_limit: float | None
    memory_limit: int | str | None
    checkpoint: Path | None
    save_channel: Path | None
    out: Path | Sequence[Path] | None
    progress: bool | Callable[[Progress], object] | None


def capacity(
    matrix: Any,
    *,
    groups: Any = None,
    cost: Any = None,
    budget: Any = None,
    parameters: Mapping[str, ArrayLike] | None = None,
    transpose: bool = False,
    normalize: bool = False,
    header: bool | None = None,
    labels: bool | None = None,
    **options: Unpack[Options],
) -> Any:
    """The capacity and optimal input of a channel with one row per input.

    `matrix` is an array-like, a data frame, a SciPy sparse matrix or a file. It gives a `Result`. A 3-D array, a
    list of channels or a list of budgets is a batch, and gives a `Run`.

    `groups` has one label per column, the value of S. `cost` has one cost per row, and `budget` bounds their mean;
    for several constraints, pass a list of each. `parameters` maps names to one value per row, and gives the
    prior its atoms.
    """
    channels = _native.Channels()
    is_batch = _inputs.add_channels(channels, matrix, transpose, header, labels)
    numbered = [] if groups is None else _inputs.as_groups(channels, groups)
    costs, is_curve = ([], False) if cost is None and budget is None else _inputs.as_costs(channels, cost, budget)
    places = _inputs.as_named(parameters, "parameters")
    report = _run(_native.capacity, (channels, numbered, costs, normalize, places), options, None)
    return Run(report) if is_batch or is_curve else Result(report, 0)


def solve(
    model: Model,
    *,
    n: ArrayLike | None = None,
    set: Constants = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """The reference prior at each n.

    `model` is a file, its text, a dict with its keys, or an earlier result. `n` and `set` override the sample
    sizes and the constants; lists multiply into a batch. `prior` picks what `out` writes.
    """
    arguments = ("solve", _inputs.as_model(model, n, set), (), "stated", None, 0)
    return Run(_run(_native.run_model, arguments, options, prior))


def converge(
    model: Model,
    *,
    n: ArrayLike | None = None,
    set: Constants = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """As `solve`, with each prior's distance to the PIRP and to the true limit."""
    arguments = ("converge", _inputs.as_model(model, n, set), (), "stated", None, 0)
    return Run(_run(_native.run_model, arguments, options, prior))


def limit(
    model: Model,
    *,
    at: Points = None,
    n: ArrayLike | None = None,
    set: Constants = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """The continuous priors, as `run.pirp` and `run.limit`, on a grid or at points such as `{"p": [0.1, 0.5]}`."""
    arguments = ("limit", _inputs.as_model(model, n, set), _inputs.as_named(at, "at"), "stated", None, 0)
    return Run(_run(_native.run_model, arguments, options, prior))


def evaluate(
    model: Model,
    *,
    prior: Path | Prior | Result | Run[Result] | None = None,
    at: Points = None,
    n: ArrayLike | None = None,
    set: Constants = None,
    draws: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Run[Evaluation]:
    """What a prior achieves: "optimal", "limit", "pirp", a JSON export, a result, or each parameter's own."""
    chosen: object = prior or "stated"
    if isinstance(prior, _View):
        chosen = prior._report
    elif isinstance(prior, Prior):
        chosen = (_inputs.as_named(prior.atoms, "atoms"), _inputs.as_list(prior.weights, "weights"))
    elif isinstance(prior, os.PathLike) or (isinstance(prior, str) and os.path.exists(prior) and "." in prior):
        chosen = load(prior)._report
    arguments = ("evaluate", _inputs.as_model(model, n, set), _inputs.as_named(at, "at"), chosen, draws, seed)
    return Run(_run(_native.run_model, arguments, options, None))


def load(path: Path) -> Run[Any]:
    """A result that was exported as JSON."""
    return Run(_native.Report.from_file(os.fsencode(path)))


def devices() -> list[dict[str, Any]]:
    """Each back end's `name`, whether it is `available`, and in `detail` what it is or why it cannot run."""
    found: list[dict[str, Any]] = json.loads(_native.devices())["devices"]
    return found


def bench(
    model: Model | None = None,
    *,
    n: ArrayLike | None = None,
    set: Constants = None,
    scale: float = 1.0,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Time the GPU against the CPU, on built-in workloads or a model. Returns what `pirp bench --json` prints."""
    parsed = None if model is None else _inputs.as_model(model, n, set)
    text, raised = _call(_native.bench, (parsed, scale), options)
    if raised is not None:
        raise raised
    times: dict[str, Any] = json.loads(text)
    return times


def _call(command: Callable[..., T], arguments: tuple[Any, ...], options: Options) -> T:
    reporter = Reporter(options.pop("progress", None))
    try:
        return command(*arguments, options, reporter)
    finally:
        reporter.clear()


def _run(
    command: Callable[..., tuple[_native.Report, BaseException | None]],
    arguments: tuple[Any, ...],
    options: Options,
    prior: Exported | None,
) -> _native.Report:
    out = options.pop("out", None) or ()
    paths = [os.fsencode(path) for path in ([out] if isinstance(out, _inputs.PATHS) else out)]
    for path in paths:
        _native.check_destination(path)
    report, raised = _call(command, arguments, options)
    try:
        for path in paths:
            report.save(path, prior)
        if raised is not None:
            raise raised
    except BaseException as error:
        error.result = Run(report)  # type: ignore[attr-defined]
        raise
    if report.unconverged():
        warnings.warn(
            "pirp stopped before the tolerance; each result's `stop` says why", ConvergenceWarning, stacklevel=3
        )
    return report
