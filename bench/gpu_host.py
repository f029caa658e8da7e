"""Runs the bundle's programs on a GPU host, each within its share of the time."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent
SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass
class Outcome:
    status: int | None  # None: it ran out of time.
    output: str
    errors: str

    def json(self) -> Any:
        """What it printed, or None. A program that was stopped may have printed only a part."""
        try:
            return json.loads(self.output)
        except ValueError:
            return None

    def why(self) -> str:
        if self.status is None:
            return "out of time"
        return (self.errors.strip() or f"exit status {self.status}").splitlines()[-1]


def library_path() -> str:
    """Ours, and then every place where cuBLAS and cuSOLVER may be: a toolkit, or the wheels that PyTorch brings."""
    toolkits = [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))]
    if nvcc := shutil.which("nvcc"):
        toolkits.append(Path(nvcc).resolve().parents[1])
    wheels = [folder for site in sys.path for folder in sorted(Path(site).glob("nvidia/*/lib"))]
    given = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    places = [BUNDLE / "lib", *given, *(toolkit / "lib64" for toolkit in toolkits), *wheels]
    return ":".join(str(place) for place in places if place)


class Host:
    def __init__(self, seconds: float) -> None:
        self.began = time.monotonic()
        self.deadline = self.began + seconds
        self.environment = os.environ | {"LD_LIBRARY_PATH": library_path()}
        self.log: list[str] = []

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def run(self, command: list[str], seconds: float, environment: dict[str, str] | None = None) -> Outcome:
        seconds = min(seconds, self.left())
        try:
            outcome = self._wait(command, seconds, environment or self.environment)
        except OSError as error:
            outcome = Outcome(127, "", str(error))
        self.log.append(f"$ {' '.join(command)}\n{outcome.output[-20_000:]}{outcome.errors[-5000:]}")
        return outcome

    @staticmethod
    def _wait(command: list[str], seconds: float, environment: dict[str, str]) -> Outcome:
        if seconds <= 0:
            return Outcome(None, "", "")
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, env=environment, stdout=pipe, stderr=pipe, text=True, errors="replace", process_group=0
        ) as child:
            try:
                output, errors = child.communicate(timeout=seconds)
                return Outcome(child.returncode, output, errors)
            except subprocess.TimeoutExpired:
                pass
            finally:
                if child.poll() is None:  # The group, since a sanitizer's child would keep the GPU busy.
                    os.killpg(child.pid, signal.SIGKILL)
            return Outcome(None, *child.communicate())

    def program(self, name: str, arguments: list[str], seconds: float, **variables: str) -> Outcome:
        return self.run([str(BUNDLE / "bin" / name), *arguments], seconds, self.environment | variables)

    def benchmarks(self, name: str, pattern: str, seconds: float, **variables: str) -> dict[str, dict[str, Any]]:
        """The runs that succeeded, by name, each with its "seconds"."""
        arguments = [f"--benchmark_filter={pattern}", "--benchmark_format=json", "--benchmark_min_time=0.2"]
        outcome = self.program(name, arguments, seconds, **variables)
        found = outcome.json() or Outcome(0, outcome.output + "]}", "").json() or {"benchmarks": []}
        runs = {}
        for run in found["benchmarks"]:
            if not run.get("error_occurred"):
                short = run["name"].split("/iterations")[0].removesuffix("/real_time")
                runs[short] = run | {"seconds": run["real_time"] * SECONDS_PER_UNIT[run["time_unit"]]}
        return runs

    def peer(self, arguments: list[str], seconds: float) -> Outcome:
        """Peers bring their own libraries, so they get none of ours."""
        return self.run([sys.executable, str(BUNDLE / "gpu_peers.py"), *arguments], seconds, dict(os.environ))
