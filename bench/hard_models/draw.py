"""The random choices of one case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Span = tuple[float, float]


def rounded(value: float, digits: int = 4) -> float:
    """A number as a person would type it. Truths are computed from the rounded number."""
    return float(f"{value:.{digits}g}")


@dataclass
class Draw:
    """With `easy`, features are so wide that any sampling sees them, which tests the truths and the judges."""

    random: np.random.Generator
    easy: bool = False

    def uniform(self, low: float, high: float) -> float:
        return rounded(self.random.uniform(low, high))

    def log_uniform(self, low: float, high: float) -> float:
        return rounded(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def scale(self, *, hard: Span, easy: Span) -> float:
        return self.log_uniform(*(easy if self.easy else hard))

    def whole(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choice(self, options: Sequence[T]) -> T:
        return options[self.whole(0, len(options) - 1)]
