"""One seed, from its model to its verdict."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .case import Outcome, Verdict
from .kinds import case_of, kind_of
from .program import Program


@dataclass(frozen=True)
class Trial:
    seed: int
    verdict: Verdict
    seconds: float

    def __str__(self) -> str:
        return f"seed {self.seed}, {kind_of(self.seed)}: {self.verdict.outcome.value}. {self.verdict.detail}"


def run_trial(program: Program, seed: int, *, easy: bool = False, keep: Path | None = None) -> Trial:
    case = case_of(seed, easy)
    with tempfile.TemporaryDirectory() as folder:
        answer = program.run(case.arguments, case.model, Path(folder))
        trial = Trial(seed, case.judge(answer), answer.seconds)
        if keep and trial.verdict.outcome is not Outcome.RIGHT:
            (answer.folder / "verdict.txt").write_text(f"{trial}\n")
            shutil.copytree(folder, keep / f"{seed}-{kind_of(seed)}", dirs_exist_ok=True)
    return trial
