"""Bar charts and the calibration chart, as assets/charts.js draws them. Their figures are also in tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from ragbench.report.summary import Figure, TaskFigures

# The page has only this many patterns.
_MOST_SERIES = 3

Chart = dict[str, Any]


def bar_chart(results: TaskFigures) -> Chart | None:
    display = results.description.display
    metrics = [results.description.metric(name) for name in display.chart[:_MOST_SERIES]]
    # A system's bars, and then a metric's.
    rows = [[results.figure(system, metric.name) or Figure() for metric in metrics] for system in results.systems]
    points = [_stack(row) if display.stacked else [point(figure) for figure in row] for row in rows]
    labels = [(metric.title, "bad" if metric.lower_is_better else "good") for metric in metrics]
    series = [
        {"label": label, "tone": tone, "points": own}
        for (label, tone), own in zip([*labels, ("Not broken down", "unknown")], zip(*points), strict=False)  # noqa: B905
        if any(each["value"] is not None for each in own)
    ]
    kind = "stacked" if display.stacked else "grouped"
    return {"kind": kind, "systems": results.systems, "series": series} if series else None


def _stack(figures: Sequence[Figure]) -> list[dict[str, Any]]:
    """The parts of one bar, as shares of the same items, and then the rest that a null or narrower figure leaves."""
    known = [figure for figure in figures if figure.value is not None]
    items = max((figure.n for figure in known), default=0)
    points = [point(figure) for figure in figures]
    if not items or all(figure.value is not None and figure.n == items for figure in figures):
        return [*points, point(Figure())]
    for figure, each in zip(figures, points, strict=True):
        if figure.value is not None:
            each["value"] = figure.value * figure.n / items
    rest = 1 - sum(each["value"] or 0 for each in points)
    return [*points, point(Figure(rest, n=items, percent=True) if rest > 1e-9 else Figure())]


def calibration_chart(audit: Mapping[str, Any]) -> Chart:
    points = [{"confidence": each["confidence"], **point(bin_figure(each))} for each in audit["calibration"]]
    return {"kind": "calibration", "points": points}


def bin_figure(calibration_bin: Mapping[str, Any]) -> Figure:
    return Figure.of(calibration_bin, percent=True, value=calibration_bin["agreement"])


def point(figure: Figure) -> dict[str, Any]:
    words = [f"{figure.text} {figure.interval}".strip(), f"n={figure.n:,}", figure.gaps, figure.note]
    return {
        "value": figure.value,
        "low": figure.low,
        "high": figure.high,
        "text": ", ".join(filter(None, words)),
    }
