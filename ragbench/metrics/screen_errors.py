"""What the screen's errors may have done to a figure, the intervals and tests that allow for it, and its record."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

from ragbench.metrics.definitions import Metric
from ragbench.metrics.groups import Group
from ragbench.metrics.intervals import Estimate, Integers, Z
from ragbench.metrics.paired import Differences

SCREEN = "screen"
# After a check's name, the columns of items.parquet for a verdict that the screen gave.
SCREEN_ERRORS = ("screen_error", "screen_error_high")


@dataclass(frozen=True)
class ScreenRecord:
    """An entry of `run.screen` in summary.json. Its counts are of distinct requests that no rule decided."""

    check: str
    prompt: str
    judge: str
    requests: int
    # In this run's two random samples; decided by the screen; and of those, decided in an earlier run.
    sampled: int = 0
    decided: int = 0
    stored: int = 0
    # With the judge, on the `measured_on` requests of the second sample that the screen would have decided.
    agreement: Estimate = field(default_factory=Estimate)
    measured_on: int = 0
    # The systems, and the benchmarks or their categories, that it was not shown to be good enough on.
    left_to_the_judge: Sequence[str] = ()
    # Why it decided nothing.
    reason: str | None = None


def screen_in_words(record: Mapping[str, Any]) -> str:
    if record["reason"]:
        return f"The screen decided nothing on {record['prompt']}: {record['reason']}."
    agreement, barred = record["agreement"], record["left_to_the_judge"]
    left = f" It left these to the judge: {'; '.join(barred)}." if barred else ""
    return (
        f"The screen decided {record['decided']:,} of {record['requests']:,} requests on {record['prompt']}. It agrees "
        f"with the judge on {agreement['value']:.1%} [{100 * agreement['low']:.1f}, {100 * agreement['high']:.1f}] of "
        f"a sample of {record['measured_on']:,}.{left}"
    )


@dataclass(frozen=True)
class Doubt:
    """By how much the screen is estimated to have raised a figure, and the half-width of that estimate's interval."""

    shift: float = 0.0
    spread: float = 0.0
    # By how much it is estimated to have moved the figure at most, where the direction isn't known.
    slack: float = 0.0

    def widen(self, figure: Estimate) -> Estimate:
        """The two uncertainties are independent. The interval also reaches as far as it would have with no shift."""
        value, low, high = figure.value, figure.low, figure.high
        if self == NO_DOUBT or value is None or low is None or high is None:
            return figure
        low = value - max(self.shift, 0) - self.slack - math.hypot(value - low, self.spread)
        high = value - min(self.shift, 0) + self.slack + math.hypot(high - value, self.spread)
        return Estimate(value, max(low, 0.0), min(high, 1.0))


NO_DOUBT = Doubt()


class ScreenErrors:
    """Of one group on one metric.

    With one check of two choices, a wrong verdict turns an item's score round, so errors in the two directions cancel.
    Otherwise it only may, and none is taken to cancel another.
    """

    def __init__(self, group: Group, metric: Metric) -> None:
        checks = [check for check in metric.checks if f"{check}_{SCREEN_ERRORS[0]}" in group.table.column_names]
        self._rates = np.array(
            [sum(np.nan_to_num(group.numbers(f"{check}_{name}")) for check in checks) for name in SCREEN_ERRORS]
        )
        self._errors_cancel = metric.label is not None and all(
            len(group.description.check(check).choices) == 2 for check in checks
        )
        self._scores = group.scores(metric) if checks else None

    def doubt(self, rows: Integers) -> Doubt:
        """For the figure over these rows."""
        if self._scores is None:
            return NO_DOUBT
        rows = rows[~np.isnan(self._scores[0][rows])]
        top, bottom = (each[rows] for each in self._scores)
        if not bottom.sum():
            return NO_DOUBT
        rates = self._rates[:, rows] / bottom.sum()
        (raised, most_raised), (lowered, most_lowered) = rates @ top, rates @ (1 - top)
        if self._errors_cancel:
            return Doubt(float(raised - lowered), math.hypot(most_raised - raised, most_lowered - lowered))
        return Doubt(0.0, float(max(most_raised - raised, most_lowered - lowered)), float(max(raised, lowered)))


def weighted_doubt(weights: Iterable[float], doubts: Iterable[Doubt]) -> Doubt:
    """Of a weighted sum of figures that rest on different samples."""
    pairs = list(zip(weights, doubts, strict=True))
    shift = sum(weight * each.shift for weight, each in pairs)
    slack = sum(weight * each.slack for weight, each in pairs)
    return Doubt(float(shift), math.hypot(*(weight * each.spread for weight, each in pairs)), float(slack))


def widened_differences(found: Differences, doubts: Sequence[Doubt]) -> Differences:
    """A difference is significant only if it still is without the screen's shift, and with its uncertainty."""
    shifts, spreads, slacks = np.array([astuple(each) for each in doubts]).T
    shift, spread, slack = shifts[:, None] - shifts, np.hypot(spreads[:, None], spreads), slacks[:, None] + slacks
    difference, screened = found.difference, spread + slack > 0
    below, above = np.hypot(difference - found.low, spread), np.hypot(found.high - difference, spread)
    low, high = difference - np.maximum(shift, 0) - slack - below, difference - np.minimum(shift, 0) + slack + above
    # How many half-widths the nearer end of the interval would have to go to reach 0.
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = np.where(difference > 0, 1 + low / below, 1 - high / above)
    p = np.maximum(found.p, 2 * special.ndtr(-Z * np.maximum(distance, 0)))
    return replace(
        found,
        low=np.where(screened, np.maximum(low, -1), found.low),
        high=np.where(screened, np.minimum(high, 1), found.high),
        p=np.where(screened, p, found.p),
    )
