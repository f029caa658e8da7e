#!/usr/bin/env python3
"""Tests, sanitizes, tunes and times pirp's CUDA back end, and writes a report. scripts/gpu-report bundles it.

On a machine with no GPU it rehearses: the same steps run on the CPU at small sizes, and the report says so.
A GPU that is there and cannot be used is a failure.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gpu_inputs
from gpu_host import BUNDLE, Host, Outcome

WIDTHS = (256, 1025, 4096, 16384, 65536)
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")
# threads, pairs, stages, blocks. The first is the default.
SETTINGS = (
    *("256,8,4,2", "256,8,2,2", "512,8,3,1", "128,8,3,4", "256,4,6,2", "512,4,6,1"),
    *("256,6,4,2", "256,8,6,1", "128,4,6,4", "64,8,3,8"),
)


def table(heading: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [[str(cell) for cell in row] for row in (heading, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def gigabytes(speed: float | None) -> str:
    return f"{speed / 1e9:.0f}" if speed else "-"


def ratio(a: float | None, b: float | None) -> float | None:
    return a / b if a and b else None


def solved_row(who: str, result: dict[str, Any]) -> list[str]:
    bounds = f"{result['lower']:.9f} to {result['upper']:.9f}"
    return [who, f"{result['seconds']:.3f}", bounds if result["converged"] else f"{bounds}, stopped early"]


class Report:
    def __init__(self, host: Host, require_gpu: bool) -> None:
        self.host = host
        found = host.program("pirp", ["devices", "--json"], 30)
        if found.status != 0:
            sys.exit(f"pirp cannot run here: {found.why()}")
        self.cpu, self.cuda = found.json()["devices"]
        self.real = bool(self.cuda["available"])
        if self.cuda["name"] != "cuda":
            sys.exit("PIRP_CUDA_MODULE names the emulator, whose times mean nothing")
        if self.cuda["present"] and not self.real:
            sys.exit(f"The GPU cannot be used: {self.cuda['detail']}")
        if require_gpu and not self.real:
            sys.exit(f"--require-gpu: {self.cuda['detail']}")
        self.device = "cuda" if self.real else "cpu"
        self.sections: list[str] = []
        self.targets: list[tuple[str, str, str, str]] = []
        self.sound = True
        self.best_peer: str | None = None

    def add(self, title: str, *parts: str) -> None:
        self.sections.append("\n\n".join([f"## {title}", *parts]))

    def target(self, what: str, wanted: float, found: float | None, floor: bool = False) -> None:
        if found is None or not self.real:
            self.targets.append((what, f"{wanted:g}", "-", "not measured"))
            return
        verdict = "met" if found >= wanted else "not shown" if floor else "missed"
        self.targets.append((what, f"{wanted:g}", f"{'at least ' if floor else ''}{found:.2f}", verdict))

    def verdict(self, outcome: Outcome) -> str:
        passed = re.search(r"\[  PASSED  \] ([1-9]\d*)", outcome.output)
        if outcome.status == 0 and passed and "cannot run here" not in outcome.output:
            return f"{passed[1]} tests passed"
        self.sound = False
        return f"FAILED: {outcome.why() if outcome.status != 0 else 'tests were skipped'}"

    def tests(self) -> None:
        def sanitize(tool: str) -> Outcome:
            command = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--report-api-errors=no"]
            program = [str(BUNDLE / "bin/backend_tests"), "--gtest_brief=1", "--gtest_filter=*/gpu1:-*Large*"]
            return self.host.run(command + program, 75)

        chosen = "--gtest_filter=*/gpu*" if self.real else "--gtest_filter=*/cpu"
        rows = [
            (f"on {self.device}", self.verdict(self.host.program("backend_tests", ["--gtest_brief=1", chosen], 60)))
        ]
        with ThreadPoolExecutor() as pool:
            outcomes = pool.map(sanitize, SANITIZERS if self.real else ())
            rows += [(tool, self.verdict(outcome)) for tool, outcome in zip(SANITIZERS, outcomes, strict=False)]
        self.add("Tests", table(["Run", "Result"], rows))

    def sweep_speeds(self, pattern: str, seconds: float, **variables: str) -> dict[str, float]:
        runs = self.host.benchmarks("sweep_bench", f"^(sweep|peak)/{self.device}/({pattern})/", seconds, **variables)
        return {name.split("/")[2]: run["bytes_per_second"] for name, run in runs.items()}

    def tune(self) -> None:
        """Keeps the setting whose slowest shape is fastest."""
        shapes = ["dense:256", "dense:1025", "dense:65536"]
        end = time.monotonic() + 60
        speeds = {}
        for setting in SETTINGS if self.real else SETTINGS[:1]:
            found = self.sweep_speeds("|".join(shapes), min(15, end - time.monotonic()), PIRP_CUDA_SWEEP=setting)
            speeds[setting] = [found.get(shape, 0) for shape in shapes]
        best = max(speeds, key=lambda setting: min(speeds[setting]))
        self.host.environment["PIRP_CUDA_SWEEP"] = best
        rows = [(setting, *map(gigabytes, found)) for setting, found in speeds.items()]
        advice = f"All that follows ran with `PIRP_CUDA_SWEEP={best}`. Export that to use it."
        self.add("Launch settings", table(["Setting, GB/s", *shapes], rows), advice)

    def sweeps(self) -> None:
        ours = self.sweep_speeds("[^/]*", 40)
        cublas = self.host.benchmarks("gpu_bench", "^cublas", 25)
        peers = {"cuBLAS": {w: cublas.get(f"cublas_gemvs/{w}", {}).get("bytes_per_second", 0) for w in WIDTHS}}
        notes = []
        for name in ("torch", "cupy", "jax") if self.real else ("numpy", "torch", "jax"):
            outcome = self.host.peer([name, "sweeps", str(2**30 if self.real else 2**22)], 25)
            found = outcome.json()
            if found and (found["device"] != "cpu") == self.real:
                peers[name] = {width: found["bytes_per_second"][str(width)] for width in WIDTHS}
            else:
                notes.append(f"{name} did not run: {'it is on another device' if found else outcome.why()}")
        self.best_peer = max(peers.keys() - {"cuBLAS"}, key=lambda name: peers[name][16384], default=None)
        peak = ours.pop("memory", None)
        rows = []
        for shape, speed in ours.items():
            width = int(shape.partition(":")[2] or 0)
            share = f"{speed / peak:.0%}" if peak else "-"
            rows.append((shape, gigabytes(speed), share, *(gigabytes(peer.get(width)) for peer in peers.values())))
        about = f"GB/s of cells, each counted once. The peak is {gigabytes(peak)} GB/s. Peers make two GEMVs."
        self.add("One sweep", about, table(["Rows", "pirp", "Of peak", *peers], rows), *notes)
        dense = {width: ours.get(f"dense:{width}", 0) for width in WIDTHS}
        gains = [ratio(dense[width], max(peer[width] for peer in peers.values())) or 0 for width in WIDTHS]
        self.target("Slowest dense sweep over copy bandwidth", 0.8, ratio(min(dense.values()), peak))
        self.target("Dense sweep over the best two GEMVs, at the worst width", 1.8, min(gains) or None)

    def on_binomial(self, command: list[str], n: int, points: int, seconds: float) -> Outcome:
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as model:
            model.write(f'maximize = "I(p; t)"\nstatistics.t = "binomial({n}, p)"\n')
            model.write(f"parameters.p = {{ range = [0, 1], points = {points} }}\n")
            model.flush()
            return self.host.program("pirp", [*command, model.name, "--json", f"--time-limit={seconds}"], seconds + 20)

    def race(self, job: str, size: int, peer: str | None, ours: float | None, wanted: float) -> list[str]:
        """Gives a peer just long enough to show the target, if it does not finish."""
        what = f"{job}: time of {peer or 'a peer'}'s Blahut-Arimoto over pirp's"
        limit = min(1.05 * wanted * ours, 45 if self.real else 2) if ours else 0
        found = self.host.peer([peer, job, str(size), str(limit)], limit + 20).json() if peer and ours else None
        self.target(what, wanted, found and ratio(found["seconds"], ours), floor=not (found and found["converged"]))
        if not found:
            return [f"{peer or 'a peer'}", "did not run", ""]
        return [f"{peer}, {found['sweeps']} sweeps", f"{found['seconds']:.3f}", f"gap {found['gap']:.1e}"]

    def large_grid(self) -> None:
        cells = 10**9 if self.real else 10**7
        title = f"Binomial n = 10,000 on {cells:.0e} cells, to 1e-6"
        outcome = self.on_binomial(["bench"], 10_000, cells // 10_000 + 1, 15)
        if not outcome.json():
            self.sound = False
            self.target("binomial: the time of a peer, and of the CPU, over the GPU's", 10, None)
            return self.add(title, f"It did not run: {outcome.why()}")
        case = outcome.json()["cases"][0]
        self.sound &= case.get("bounds_overlap", True)
        ours, cpu = case.get(self.device, {}), case["cpu"]
        seconds = ours["seconds"] if ours.get("converged") else None
        rows = [solved_row(f"pirp on {device}", case[device]) for device in ("cuda", "cpu") if device in case]
        rows.append(self.race("binomial", cells, self.best_peer, seconds, 100))
        self.target("binomial: the CPU's time over the GPU's", 10, ratio(cpu["seconds"], seconds), not cpu["converged"])
        return self.add(title, table(["Solver", "Seconds", "Result"], rows))

    def beyond_memory(self) -> None:
        n, points = (400_000, 3_000_001) if self.real else (1000, 1001)
        outcome = self.on_binomial(["solve", f"--device={self.device}"], n, points, 40)
        result = outcome.json()["results"][0] if outcome.json() else None
        self.target("A grid with over 100 GB of bands is certified", 1, result and float(result["converged"]))
        found = table(["Solver", "Seconds", "Result"], [solved_row("pirp", result)]) if result else outcome.why()
        self.add(f"More than the card holds: binomial n = {n:,} on {points:,} points", found)

    def batches(self) -> None:
        runs = self.host.benchmarks("gpu_bench", "^solve_channels|^batch/cuda", 40)
        seconds = {name: run["seconds"] for name, run in runs.items()}
        rows = [[name, f"{taken:.3g}", ""] for name, taken in seconds.items()]
        ours = seconds.get("batch/cuda/100000") if self.real else 0.1
        rows.append(self.race("batch", 100_000 if self.real else 100, "torch", ours, 20))
        shares = [ratio(*(seconds.get(f"solve_channels/{d}_{n}") for d in ("cpu", "auto"))) or 0 for n in (2, 1000)]
        self.target("Small problems: time of cpu over that of auto", 0.91, min(shares) or None)
        self.add("100,000 channels of 64 x 64, and single small ones", table(["Run", "Seconds", "Result"], rows))

    def on_both(self, title: str, command: str, name: str, text: str, *flags: str) -> float | None:
        """Runs a command on a file with each back end, and returns the CPU's time over the GPU's."""
        results = {}
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / name).write_text(text)
            for device in dict.fromkeys((self.device, "cpu")):
                arguments = [command, f"{folder}/{name}", "--json", f"--device={device}", "--time-limit=12", *flags]
                began = time.monotonic()
                if report := self.host.program("pirp", arguments, 20).json():
                    results[device] = report["results"][0] | {"seconds": time.monotonic() - began}
        lowers, uppers = ([result[end] for result in results.values()] for end in ("lower", "upper"))
        noise = 4 * sum(result.get("standard_error", 0) for result in results.values())
        self.sound &= self.device in results and max(lowers) <= min(uppers) + noise
        rows = [solved_row(f"pirp on {device}", result) for device, result in results.items()]
        self.add(title, "Whole commands, with CUDA's start-up.", table(["Solver", "Seconds", "Result"], rows))
        return ratio(*(results.get(device, {}).get("seconds") for device in ("cpu", "cuda")))

    def sampled_columns(self) -> None:
        model = gpu_inputs.decays(noise=0.003 if self.real else 0.1)
        gain = self.on_both("Sampled columns: five decays", "solve", "decays.toml", model)
        self.target("Sampled columns: the CPU's time over the GPU's", 10, gain)

    def sparse_steps(self) -> None:
        rows = 1_000_000 if self.real else 10_000
        self.on_both(f"Products with K: {rows:,} scattered rows", "capacity", "p.mtx", gpu_inputs.scattered(rows))

    def resampling(self) -> None:
        self.on_both("Resampling: counts of 64 x 64", "capacity", "counts.csv", gpu_inputs.counts(64), "--normalize")

    def commands(self) -> None:
        runs = self.host.benchmarks("build_bench", "^build", 20)
        rows = [(name, f"{1e3 * run['seconds']:.2f}") for name, run in runs.items()]
        self.add("Building channels", table(["Channel", "ms"], rows))
        outcome = self.host.program("pirp", ["bench", "--scale=1" if self.real else "--scale=0.02"], 40)
        self.sound &= "DISAGREE" not in outcome.output
        self.add("`pirp bench`", f"```\n{outcome.output or outcome.why()}\n```")

    def text(self) -> str:
        title = self.cuda["detail"] if self.real else "a rehearsal, with no GPU"
        version = (BUNDLE / "version.txt").read_text().strip()
        taken = time.monotonic() - self.host.began
        driver = self.host.run(["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"], 5).output.split()
        about = f"pirp {version}, {time.strftime('%Y-%m-%d')}, in {taken:.0f} s. CPU: {self.cpu['detail']}. "
        if self.real:
            about += f"Driver {driver[0] if driver else 'unknown'}."
        else:
            about += f"Every figure below is the CPU's, because {self.cuda['detail']}."
        checks = (
            "All checks passed." if self.sound else "**A check failed or ran out of time.** The log has its output."
        )
        kernels = f"## Kernels, as compiled\n\n```\n{(BUNDLE / 'kernels.txt').read_text()}```"
        targets = table(["Target", "Wanted", "Found", "Verdict"], self.targets)
        return "\n\n".join([f"# pirp on {title}", about, checks, targets, *self.sections, kernels]) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the report and its log")
    parser.add_argument("--seconds", type=float, default=555, help="steps that would end later are cut short")
    parser.add_argument("--require-gpu", action="store_true", help="fail unless real kernels run on a real card")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if not os.access(arguments.out, os.W_OK):
        parser.error(f"{arguments.out} cannot be written")

    report = Report(Host(arguments.seconds), arguments.require_gpu)
    name = re.sub(r"\W+", "-", report.cuda["detail"].split(",")[0]).strip("-").lower() if report.real else "rehearsal"
    path = arguments.out / f"gpu-{name}.md"
    steps = (report.tests, report.tune, report.sweeps, report.large_grid, report.batches, report.beyond_memory)
    for step in (*steps, report.sampled_columns, report.sparse_steps, report.resampling, report.commands):
        print(f"{step.__name__.replace('_', ' ')}, with {report.host.left():.0f} s left", file=sys.stderr)
        step()
        # After each step, so that a lost machine still leaves what was found.
        path.write_text(report.text())
        path.with_suffix(".log").write_text("\n".join(report.host.log))
    print(f"{table(['Target', 'Wanted', 'Found', 'Verdict'], report.targets)}\n\nWrote {path}")
    return 0 if report.sound else 1


if __name__ == "__main__":
    sys.exit(main())
