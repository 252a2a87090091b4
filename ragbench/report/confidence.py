"""Accuracy against coverage: how right a system would be if it answered only where it is most confident."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ragbench.metrics.groups import Group
from ragbench.metrics.intervals import Floats
from ragbench.metrics.traces import Traces
from ragbench.report.charts import Chart

# The coverages that the table has a column for.
TABLE_COVERAGES = (0.25, 0.5, 0.75, 1.0)
_MOST_POINTS = 50


@dataclass(frozen=True, slots=True)
class Cut:
    """The items whose confidence is at least `confidence`. With None, all the items."""

    confidence: float | None
    n: int
    coverage: float
    accuracy: float

    @property
    def threshold(self) -> str:
        return "any confidence, or none" if self.confidence is None else f"confidence ≥ {self.confidence:.4g}"


@dataclass(frozen=True, slots=True)
class Curve:
    system: str
    cuts: Sequence[Cut]

    def reaching(self, coverage: float) -> Cut:
        return next(cut for cut in self.cuts if cut.coverage >= coverage)


def curves_of(peers: Sequence[Group], traces: Traces | None) -> list[Curve]:
    """One for each system that gave confidences, if the task ranks by a verdict against the gold answers."""
    if traces is None or not peers:
        return []
    task = peers[0].description
    metric = task.metrics[0]
    if metric.label is None or not task.check(metric.columns[0]).uses_gold:
        return []
    curves = []
    for group in peers:
        scored = group.scored(metric)
        confidence = np.asarray(traces.of_items(group)["confidence"].to_numpy(), dtype=np.float64)[scored]
        if np.isfinite(confidence).any():
            curves.append(Curve(group.system, _cuts(group.scores(metric)[0][scored], confidence)))
    return curves


def _cuts(right: Floats, confidence: Floats) -> list[Cut]:
    """Items of equal confidence enter together, and those with none enter last."""
    levels, level = np.unique(np.where(np.isfinite(confidence), -confidence, np.inf), return_inverse=True)
    counts, hits = np.cumsum(np.bincount(level)), np.cumsum(np.bincount(level, weights=right))
    steps = np.union1d(np.arange(1, _MOST_POINTS + 1) / _MOST_POINTS, TABLE_COVERAGES)
    return [
        Cut(
            float(-levels[at]) if np.isfinite(levels[at]) else None,
            int(counts[at]),
            float(counts[at] / len(right)),
            float(hits[at] / counts[at]),
        )
        for at in np.unique(np.searchsorted(counts / len(right), steps))
    ]


def coverage_chart(curves: Sequence[Curve]) -> Chart:
    lines = [
        {
            "system": curve.system,
            "points": [
                {"x": round(cut.coverage, 4), "value": round(cut.accuracy, 4), "text": _in_words(cut)}
                for cut in curve.cuts
            ],
        }
        for curve in curves
    ]
    return {"kind": "coverage", "lines": lines}


def _in_words(cut: Cut) -> str:
    return f"{cut.accuracy:.1%} right, n={cut.n:,}, {cut.threshold}"
