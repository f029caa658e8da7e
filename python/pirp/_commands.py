"""One function per command."""

import json
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Unpack

from numpy.typing import ArrayLike

from pirp import _calls, _inputs, _labels, _models, _native, _observations
from pirp._calls import Exported, Options, Path
from pirp._errors import InputError
from pirp._observations import Keys
from pirp._results import Evaluation, Result, Run
from pirp._values import Prior
from pirp._views import View

Model = Path | Mapping[str, Any] | Run[Any] | Result
Constants = Mapping[str, ArrayLike] | None
Data = Mapping[str, Any] | None
Points = Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]] | None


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
    totals: bool | None = None,
    estimate: bool = True,
    input: Keys = None,
    output: Keys = None,
    count: Hashable = None,
    given: Keys = None,
    categories: Keys = None,
    **options: Unpack[Options],
) -> Any:
    """The capacity and optimal input of a channel with one row per input.

    `matrix` is an array-like, a data frame, a SciPy sparse matrix or a file. It gives a `Result`. A 3-D array, a
    list of channels or a list of budgets is a batch, and gives a `Run`.

    `groups` has one label per column, the value of S. `cost` has one cost per row, and `budget` bounds their mean;
    for several constraints, pass a list of each. `parameters` maps names to one value per row, and gives the
    prior its atoms. A Series or a dict of any of these is matched to the channel's labels.

    With `input` and `output`, which name its columns, `matrix` is a frame, a dict of columns or a file with a row
    for each observation. The result's `estimate` is then the capacity of the process behind the data. `count` has
    how often each row was seen, `given` is conditioned on, and the numbers in `categories` are only names.
    """
    channels = _native.Channels()
    roles = _observations.Roles(input, output, given, categories, count)
    if not roles.are_named():
        is_batch = _inputs.add_channels(channels, matrix, _inputs.Reading(transpose, header, labels, totals, normalize))
    elif transpose or not estimate or any(option is not None for option in (labels, totals, groups)):
        raise InputError(
            "transpose, labels, totals, estimate and groups are for a matrix, and not for a list of observations. "
            "To condition on a column, pass given"
        )
    else:
        is_batch = _observations.add_lists(channels, matrix, roles, header)
    labelled = _labels.Labelled(channels, matrix)
    numbered = [] if groups is None else labelled.groups(groups)
    costs, is_curve = ([], False) if cost is None and budget is None else labelled.costs(cost, budget)
    arguments = (channels, numbered, costs, normalize, estimate, labelled.parameters(parameters))
    run: Run[Result] = _calls.run(_native.capacity, arguments, options, Run)
    return run if is_batch or is_curve else Result(run._report, 0)


def solve(
    model: Model,
    *,
    n: ArrayLike | None = None,
    set: Constants = None,
    data: Data = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """The reference prior at each n.

    `model` is a file, its text, a dict with its keys, or an earlier result. `n` and `set` override the sample
    sizes and the constants; lists multiply into a batch. `data` maps names to arrays or frames, which add to the
    model's data or replace them. `prior` picks what `out` writes.
    """
    return _calls.run(_native.solve, (_models.as_model(model, n, set, data),), options, Run, prior)


def converge(
    model: Model,
    *,
    n: ArrayLike | None = None,
    set: Constants = None,
    data: Data = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """As `solve`, with each prior's distance to the PIRP and to the true limit."""
    return _calls.run(_native.converge, (_models.as_model(model, n, set, data),), options, Run, prior)


def limit(
    model: Model,
    *,
    at: Points = None,
    n: ArrayLike | None = None,
    set: Constants = None,
    data: Data = None,
    prior: Exported | None = None,
    **options: Unpack[Options],
) -> Run[Result]:
    """The continuous priors, as `run.pirp` and `run.limit`, on a grid or at points such as `{"p": [0.1, 0.5]}`."""
    parsed = _models.as_model(model, n, set, data)
    arguments = (parsed, _models.as_points(at, parsed))
    return _calls.run(_native.limit, arguments, options, Run, prior)


def evaluate(
    model: Model,
    *,
    prior: Path | Prior | Result | Run[Result] | None = None,
    at: Points = None,
    n: ArrayLike | None = None,
    set: Constants = None,
    data: Data = None,
    draws: int | None = None,
    **options: Unpack[Options],
) -> Run[Evaluation]:
    """What a prior achieves: "optimal", "limit", "pirp", "jeffreys", a JSON export, a result, or the stated one."""
    # The nuisance parameters have their priors anyway, so the joint prior achieves what the limit does.
    chosen: object = "limit" if prior == "joint" else prior or "stated"
    if isinstance(prior, View):
        chosen = prior._report
    elif isinstance(prior, Prior):
        chosen = (_inputs.as_named(prior.atoms, "atoms"), _inputs.as_list(prior.weights, "weights"))
    elif isinstance(prior, os.PathLike) or (isinstance(prior, str) and os.path.exists(prior) and "." in prior):
        chosen = load(prior)._report
    parsed = _models.as_model(model, n, set, data)
    arguments = (parsed, _models.as_points(at, parsed), chosen, draws)
    return _calls.run(_native.evaluate, arguments, options, Run)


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
    data: Data = None,
    scale: float = 1.0,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Time the GPU against the CPU, on built-in workloads or a model. Returns what `pirp bench --json` prints."""
    parsed = None if model is None else _models.as_model(model, n, set, data)
    text, raised = _calls.call(_native.bench, (parsed, scale), options)
    if raised is not None:
        raise raised
    times: dict[str, Any] = json.loads(text)
    return times
