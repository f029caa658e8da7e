"""Runs the command line on a case."""

import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODEL_FILE = "model.toml"
# A run that outlasts its time limit by this many seconds is killed.
GRACE_SECONDS = 5


@dataclass(frozen=True)
class Answer:
    """`status` is None for a run that was killed, and `output` is empty if it printed no JSON."""

    status: int | None
    output: dict[str, Any]
    message: str
    folder: Path
    seconds: float


@dataclass(frozen=True)
class Program:
    path: Path
    time_limit: float

    def run(self, arguments: Sequence[str], model: str, folder: Path) -> Answer:
        """Leaves in the folder all that is needed to repeat the run."""
        flags = ["--json", "--threads", "1", "--time-limit", str(self.time_limit)]
        command = [str(self.path), arguments[0], MODEL_FILE, *arguments[1:], *flags]
        (folder / MODEL_FILE).write_text(model)
        (folder / "command.txt").write_text(" ".join(command) + "\n")
        start, timeout = time.monotonic(), self.time_limit + GRACE_SECONDS
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return Answer(None, {}, "killed past its time limit", folder, timeout)
        seconds = time.monotonic() - start
        (folder / "output.json").write_text(done.stdout)
        try:
            output = json.loads(done.stdout)
        except json.JSONDecodeError:
            output = {}
        return Answer(done.returncode, output, done.stderr.strip(), folder, seconds)
