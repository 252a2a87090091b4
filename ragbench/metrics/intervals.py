"""95% intervals: Wilson's for proportions, and a seeded bootstrap over questions for the rest."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

Z = NormalDist().inv_cdf(0.975)
RESAMPLES = 1000
# More questions than this are resampled in so many random bundles. That gives the same interval, within the
# bootstrap's own noise, and bounds the memory of the draws.
_MOST_ROWS = 8000


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None


def wilson(share: float, count: float) -> Estimate:
    spread = Z**2 / count
    centre = (share + spread / 2) / (1 + spread)
    half = Z * math.sqrt((share * (1 - share) + spread / 4) / count) / (1 + spread)
    return Estimate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def mean(scores: Floats, questions: Integers, *, binary: bool = False) -> Estimate:
    """The mean of scores between 0 and 1. `questions` numbers each score's question."""
    if not len(scores):
        return Estimate()
    if binary and np.bincount(questions).max() == 1:
        return wilson(float(scores.mean()), len(scores))
    return ratio(scores, np.ones(len(scores)), questions)


def ratio(top: Floats, bottom: Floats, questions: Integers) -> Estimate:
    """The sum of `top` divided by the sum of `bottom`, which must be at least as large."""
    if not bottom.sum():
        return Estimate()
    sums = by_question(np.column_stack([top, bottom]), questions)
    estimate = bootstrap(sums, lambda totals: totals[..., 0] / totals[..., 1])
    if estimate.value is not None and estimate.low is None and 0 <= estimate.value <= 1:
        # If all scores are equal, the bootstrap's interval has zero width, which overstates the certainty.
        return wilson(estimate.value, int(np.count_nonzero(sums[:, 1])))
    return estimate


def by_question(columns: Floats, questions: Integers) -> Floats:
    """Each column's sum for each question."""
    numbers = np.unique(questions, return_inverse=True)[1]
    return np.column_stack([np.bincount(numbers, weights=column) for column in columns.T]).astype(np.float64)


def bootstrap(sums: Floats, statistic: Callable[[Floats], Floats]) -> Estimate:
    """A statistic of the columns' totals, with no interval if resampling the rows never changes it."""
    if len(sums) > _MOST_ROWS:
        sums = by_question(sums, np.random.default_rng(0).permutation(len(sums)) % _MOST_ROWS)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(sums.sum(axis=0)))
        resampled = statistic((_weights(len(sums)) @ sums.astype(np.float32)).astype(np.float64))
    if not math.isfinite(value):
        return Estimate()
    low, high = np.quantile(resampled[np.isfinite(resampled)], [0.025, 0.975]).tolist()
    return Estimate(value) if high - low < 1e-5 else Estimate(value, min(low, value), max(high, value))


def weighted_sum(parts: list[tuple[float, Estimate]]) -> Estimate:
    """The weighted sum of independent estimates. Its interval is combined from theirs (Zou and Donner's MOVER)."""
    value, below, above = 0.0, 0.0, 0.0
    for weight, part in parts:
        if part.value is None or part.low is None or part.high is None:
            return Estimate()
        value += weight * part.value
        below += (weight * (part.value - part.low)) ** 2
        above += (weight * (part.high - part.value)) ** 2
    return Estimate(value, value - math.sqrt(below), value + math.sqrt(above))


@lru_cache(maxsize=16)
def _weights(count: int) -> NDArray[np.float32]:
    """How often each row is drawn in each resample. Figures with the same number of questions share the draws."""
    random = np.random.default_rng(0)
    weights = np.empty((RESAMPLES, count), dtype=np.float32)
    for row in weights:
        row[:] = np.bincount(random.integers(count, size=count), minlength=count)
    return weights
