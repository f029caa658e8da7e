#!/usr/bin/env python3
"""Checks each kernel's registers, spills, shared memory and occupancy, from what ptxas reported of it.

Usage: check_kernels.py FOLDER, which holds the *.resources files that the build of the CUDA module leaves.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

KIB = 1024
SHARED_PER_MULTIPROCESSOR = {"sm_80": 164 * KIB, "sm_90": 228 * KIB}


@dataclass
class Launch:
    """How a kernel is launched, and how many of its blocks a multiprocessor must then hold."""

    threads: int
    blocks: int
    dynamic_shared: int = 0
    stack: int = 0  # More than this means that an array has left the registers.


# CUDA's sine and cosine keep a small table on the stack.
LAUNCHES = {
    "fused_pass": Launch(256, 2, 68 * KIB),
    "row_pass": Launch(256, 4),
    "column_pass": Launch(32, 32),
    "collect_mixture": Launch(256, 4),
    "whole_solve": Launch(128, 2, 72 * KIB),
    "outline_pieces": Launch(128, 4, 32 * KIB, stack=48),
    "fill_pieces": Launch(128, 4, 32 * KIB, stack=48),
    "machine_loop": Launch(128, 4, 40 * KIB, stack=48),
    "thread_loop": Launch(256, 4),
    "team_loop": Launch(256, 4),
}

ENTRY = re.compile(
    r"Compiling entry function '(?P<symbol>\w+)' for '(?P<card>\w+)'.*?"
    r"(?P<stack>\d+) bytes stack frame, (?P<spills>\d+) bytes spill stores.*?"
    r"Used (?P<registers>\d+) registers(?:[^\n]*?(?P<shared>\d+) bytes smem)?",
    re.DOTALL,
)


def resident_blocks(card: str, launch: Launch, registers: int, static_shared: int) -> int:
    warps_per_quarter = 16384 // (-(-registers // 8) * 8 * 32)
    by_registers = min(64, 4 * warps_per_quarter) // (launch.threads // 32)
    by_shared = SHARED_PER_MULTIPROCESSOR[card] // (static_shared + launch.dynamic_shared + KIB)
    return min(32, by_registers, by_shared)


def main() -> int:
    report = "".join(path.read_text() for path in sorted(Path(sys.argv[1]).rglob("*.resources")))
    entries = list(ENTRY.finditer(report))
    symbols = [entry["symbol"] for entry in entries]
    names = subprocess.run(["c++filt", *symbols], input="", capture_output=True, text=True, check=True)
    faults, seen = [], set()
    print(f"{'kernel':44}card   registers  shared  stack  spills  blocks  occupancy")
    for entry, name in zip(entries, names.stdout.splitlines(), strict=True):
        card, registers, shared = entry["card"], int(entry["registers"]), int(entry["shared"] or 0)
        stack, spills = int(entry["stack"]), int(entry["spills"])
        if spills:
            faults.append(f"{name} spills {spills} bytes on {card}")
        name = re.sub(r"void |pirp::cuda::|\(anonymous namespace\)::", "", name).split("(")[0]
        kernel = name.split("<")[0]
        if kernel.startswith(("cub::", "thrust::")):
            continue
        seen.add((kernel, card))
        launch = LAUNCHES[kernel]
        blocks = resident_blocks(card, launch, registers, shared)
        occupancy = blocks * launch.threads / 2048
        print(f"{name[:43]:44}{card}{registers:11}{shared:8}{stack:7}{spills:8}{blocks:8}{occupancy:11.0%}")
        if blocks < launch.blocks:
            faults.append(f"{name} fits {blocks} blocks on {card}, not {launch.blocks}")
        if stack > launch.stack:
            faults.append(f"{name} has {stack} bytes of stack on {card}")
    wanted = {(kernel, card) for kernel in LAUNCHES for card in SHARED_PER_MULTIPROCESSOR}
    faults += [f"{kernel} was not compiled for {card}" for kernel, card in sorted(wanted - seen)]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
