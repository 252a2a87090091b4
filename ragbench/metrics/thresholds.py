"""A floor or a ceiling on a figure, as `--min` and `--max` set them, and whether a figure keeps to it."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from ragbench.errors import InputError
from ragbench.metrics.figures import Row

Bound = Literal["min", "max"]

_OF_A_FIGURE = (
    *("benchmark", "task", "system", "metric", "slice"),
    *("value", "low", "high", "n", "unscored", "missing", "note"),
)


@dataclass(frozen=True)
class Threshold:
    bound: Bound
    metric: str
    # Between 0 and 1, as figures are.
    limit: float

    @classmethod
    def parse(cls, bound: Bound, text: str) -> Self:
        """From `accuracy=0.8` or `accuracy=80%`. A bare 80 is refused, and not taken for either."""
        metric, _, written = (part.strip() for part in text.rpartition("="))
        try:
            number = float(written.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not metric or math.isnan(number):
            raise InputError(f"--{bound} {text}: write it as METRIC=VALUE, such as accuracy=0.8 or accuracy=80%.")
        if metric.startswith("latency"):
            raise InputError(
                f"--{bound} {text}: only scores can be gated. Latency is under `measures` in summary.json."
            )
        if not 0 <= number <= 100:
            raise InputError(f"--{bound} {text}: the value must be between 0 and 1, or between 0% and 100%.")
        if written.endswith("%"):
            return cls(bound, metric, number / 100)
        # A ceiling of 1 would let every figure through.
        if number > 1 or (number == 1 and bound == "max"):
            raise InputError(
                f"--{bound} {text}: figures lie between 0 and 1. "
                f"For {number:g} percent, write {metric}={number:g}% or {metric}={number / 100:g}."
            )
        return cls(bound, metric, number)

    def allows(self, value: float) -> bool:
        return value >= self.limit - 1e-9 if self.bound == "min" else value <= self.limit + 1e-9


@dataclass(frozen=True)
class Held:
    """One figure, held against a threshold."""

    benchmark: str
    task: str
    system: str
    metric: str
    slice: str
    bound: Bound
    limit: float
    # `unknown` where there is no figure, or where the items that have no score could put it on the wrong side.
    result: Literal["met", "missed", "unknown"]
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    unscored: int = 0
    missing: int = 0
    note: str | None = None


def hold(threshold: Threshold, row: Row) -> Held:
    """`row` is one of the summary's `metrics`. For a figure that doesn't exist, it has only the names."""
    result: Literal["met", "missed", "unknown"] = "met"
    if row.get("value") is None:
        result = "unknown"
    elif not threshold.allows(row["value"]):
        result = "missed"
    elif not all(map(threshold.allows, _extremes(row))):
        result = "unknown"
    figure = {name: row[name] for name in _OF_A_FIGURE if name in row}
    return Held(**figure, bound=threshold.bound, limit=threshold.limit, result=result)


def _extremes(row: Row) -> tuple[float, ...]:
    """What the figure could be if every item had a score."""
    if not (gaps := row["unscored"] + row["missing"]):
        return ()
    if row["worst"] is not None:
        return row["worst"], row["best"]
    # A corrected score is a share too, but has no bounds of its own.
    total, count = row["value"] * row["n"], row["n"] + gaps
    return total / count, (total + gaps) / count
