"""One simulated experiment, and pirp's estimate from it."""

import zlib
from dataclasses import dataclass

import numpy as np

import pirp

from .kinds import KINDS


@dataclass(frozen=True)
class Trial:
    truth: float
    estimate: pirp.Estimate
    seconds: float

    @property
    def covers(self) -> bool:
        low, high = self.estimate.interval
        return low <= self.truth <= high + 1e-9

    @property
    def width(self) -> float:
        return self.estimate.interval[1] - self.estimate.interval[0]

    @property
    def error(self) -> float:
        return self.estimate.capacity - self.truth


def run_trial(kind: str, seed: int, fresh: bool = True) -> Trial:
    """Each seed has a process of its own."""
    rng = np.random.default_rng([seed, zlib.crc32(kind.encode())])
    process = KINDS[kind](rng, fresh)
    result = pirp.capacity(**process.arguments(rng), threads=1, progress=False)
    return Trial(process.capacity(rng), result.estimate, result.seconds)
