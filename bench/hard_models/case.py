"""A generated case, and the verdicts on pirp's answer to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from .axes import Axis
from .information import Bounds
from .program import Answer

# pirp's default tolerance, which no case overrides.
TOLERANCE = 1e-6
SEARCH_TOLERANCE = 1e-2
# What rounding in two different computations of one information may add up to.
ROUNDING = 1e-9
CONVERGED, REFUSED, STOPPED = 0, 2, 3


class Outcome(Enum):
    RIGHT = "right"
    WRONG = "wrong"
    GAVE_UP = "gave up"


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""


RIGHT = Verdict(Outcome.RIGHT)


def wrong(detail: str) -> Verdict:
    return Verdict(Outcome.WRONG, detail)


def gave_up(detail: str) -> Verdict:
    return Verdict(Outcome.GAVE_UP, detail)


@dataclass(frozen=True)
class Case:
    """`check` compares what was printed with the truth. `judge` adds what the exit status means."""

    model: str
    arguments: Sequence[str]
    check: Callable[[Answer], Verdict]

    def judge(self, answer: Answer) -> Verdict:
        if answer.status in (None, REFUSED) or (answer.status == STOPPED and not answer.output):
            return gave_up(answer.message)
        if answer.status not in (CONVERGED, STOPPED) or not answer.output:
            return wrong(f"crashed with status {answer.status}: {answer.message}")
        verdict = self.check(answer)
        if answer.status == STOPPED and verdict.outcome is not Outcome.WRONG:
            return gave_up(f"stopped: {answer.output.get('results', [answer.output])[0].get('stop')}")
        return verdict


def model_file(
    maximize: str,
    axes: Sequence[Axis],
    statistics: Mapping[str, str],
    *,
    n: int = 0,
    observation: str = "",
    listed: Mapping[str, Sequence[int]] | None = None,
) -> str:
    lines = [f'maximize = "{maximize}"', *([f"n = {n}"] if n else []), "[parameters]"]
    lines += [f"{axis.name} = {axis.declaration()}" for axis in axes]
    lines += [f"{name} = {{ values = {list(values)} }}" for name, values in (listed or {}).items()]
    lines += ["[observations]", observation] if observation else []
    lines += ["[statistics]", *(f"{name} = {law}" for name, law in statistics.items())]
    return "\n".join(lines) + "\n"


def names(axes: Sequence[Axis]) -> str:
    return ", ".join(axis.name for axis in axes)


def null_as_infinity(value: float | None) -> float:
    return float("inf") if value is None else value


def stated_error(result: Mapping[str, Any]) -> float:
    """An estimate is allowed four of its standard errors."""
    return null_as_infinity(result.get("discretization_error", 0)) + 4 * float(result.get("standard_error", 0))


def excludes(claim: Bounds, truth: Bounds, error: float) -> bool:
    return not (claim.low - error - ROUNDING <= truth.high and truth.low <= claim.high + error + ROUNDING)


def capacity_case(model: str, truth: Callable[[], Bounds]) -> Case:
    """The printed bounds must hold the true capacity, whatever the exit status."""

    def check(answer: Answer) -> Verdict:
        result, true = answer.output["results"][0], truth()
        claim = Bounds(result.get("lower", 0), null_as_infinity(result.get("upper")))
        error = stated_error(result)
        if excludes(claim, true, error):
            return wrong(f"[{claim.low:.9g}, {claim.high:.9g}] ± {error:.1g} for [{true.low:.9g}, {true.high:.9g}]")
        gap = claim.high - claim.low
        tolerance = SEARCH_TOLERANCE if result.get("covers") == "search" else TOLERANCE
        if answer.status == CONVERGED and (gap > tolerance * min(1, claim.high) + ROUNDING or error > tolerance):
            return wrong(f"converged with a gap of {gap:.2g} and an error of {error:.2g}")
        return RIGHT

    return Case(model, ["solve"], check)
