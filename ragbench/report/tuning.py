"""Which configuration to ship: each task's score against the grid's parameters and against latency."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ragbench.config.parameter_grid import value_text
from ragbench.metrics.definitions import Metric
from ragbench.report.charts import Chart, point
from ragbench.report.summary import Figure, Summary, TaskFigures

LATENCY = "latency_s"
MAX_MEASURES = 24

# The parameters that one grid varies, each with its values in order.
Axes = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Candidate:
    """A ranked system. `place` is its row in the leaderboard, from 1."""

    place: int
    system: str
    score: Figure
    # The config's entry that its grid is under, and its own values of the parameters.
    entry: str | None
    parameters: Mapping[str, Any]
    # The median, in seconds.
    latency: float | None


@dataclass(frozen=True, slots=True)
class Tuning:
    benchmark: str
    title: str
    metric: Metric
    definition: str
    candidates: Sequence[Candidate]
    # By the config's entry.
    axes: Mapping[str, Axes]

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.candidates for name in each.parameters))

    @property
    def timed(self) -> list[Candidate]:
        return [each for each in self.candidates if each.latency is not None]

    @property
    def frontier(self) -> list[Candidate]:
        """The systems that score better than every faster one, fastest first."""
        sign = -1 if self.metric.lower_is_better else 1
        found: list[Candidate] = []
        for each in sorted(self.timed, key=lambda each: (each.latency, each.place)):
            if not found or sign * (each.score.value or 0) > sign * (found[-1].score.value or 0):
                found.append(each)
        return found

    @property
    def charts(self) -> list[Chart]:
        shared = {"metric": self.metric.title, "percent": self.metric.percent}
        return [shared | chart for chart in (*self._by_parameter(), *self._by_latency())]

    def _by_parameter(self) -> Iterator[Chart]:
        for entry, axes in self.axes.items():
            members = [each for each in self.candidates if each.entry == entry]
            for name, values in axes.items() if len(members) > 1 else ():
                against = f"{name} of {entry}" if len(self.axes) > 1 else name
                yield {"kind": "parameter", "against": against, "values": values, "lines": _lines(members, axes, name)}

    def _by_latency(self) -> Iterator[Chart]:
        if len(self.timed) > 1:
            frontier = self.frontier
            points = [
                {"x": each.latency, "system": each.system, "place": each.place, "best": each in frontier}
                | point(each.score)
                for each in sorted(self.timed, key=lambda each: each.latency or 0)
            ]
            yield {"kind": "latency", "against": "median latency", "points": points}


def tuning_of(results: TaskFigures, summary: Summary) -> Tuning | None:
    """None where there is nothing to draw."""
    metric, grid = results.description.metric(results.metric), summary["run"].get("grid", {})
    latency = {
        row["system"]: row["p50"]
        for row in summary.get("measures", [])
        # A task that probes never asks the plain question. Its whole input is the oracle's.
        if (row["benchmark"], row["name"], row["setting"])
        == (results.benchmark, LATENCY, "oracle" if metric.setting in ("oracle", "probe") else "plain")
    }
    candidates = []
    for place, entry in enumerate(results.ranking, start=1):
        system, own = entry["system"], grid.get(entry["system"], {})
        score = Figure.of(entry, percent=metric.percent)
        candidates.append(
            Candidate(place, system, score, own.get("entry"), own.get("parameters", {}), latency.get(system))
        )
    tuning = Tuning(
        results.benchmark, results.description.title, metric, results.meaning(metric.name), candidates, _axes(grid)
    )
    return tuning if tuning.charts else None


def measure_tables(summary: Summary) -> dict[tuple[str, str], list[Mapping[str, Any]]]:
    """The rows of `measures` by benchmark and name, with latency first."""
    tables: dict[tuple[str, str], list[Mapping[str, Any]]] = {}
    for row in sorted(summary.get("measures", []), key=lambda row: row["name"] != LATENCY):
        tables.setdefault((row["benchmark"], row["name"]), []).append(row)
    return tables


def number_text(number: float | None) -> str:
    """Three significant digits, or the whole number."""
    if number is None:
        return "n/a"
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _axes(grid: Mapping[str, Mapping[str, Any]]) -> dict[str, Axes]:
    found: dict[str, dict[str, list[object]]] = {}
    for system in grid.values():
        for name, value in system["parameters"].items():
            found.setdefault(system["entry"], {}).setdefault(name, []).append(value)
    return {
        entry: {name: texts for name, values in own.items() if len(texts := _in_order(values)) > 1}
        for entry, own in found.items()
    }


def _in_order(values: Sequence[object]) -> list[str]:
    """Each once: the numbers by size, and then the rest as the config lists them."""
    ordered = sorted(values, key=lambda value: value if isinstance(value, int | float) else math.inf)
    return list(dict.fromkeys(map(value_text, ordered)))


def _lines(members: Sequence[Candidate], axes: Axes, against: str) -> list[dict[str, Any]]:
    """A line joins the systems that differ in this parameter alone."""

    def positions(each: Candidate) -> list[int]:
        return [values.index(value_text(each.parameters[name])) for name, values in axes.items()]

    lines: dict[str, list[dict[str, Any]]] = {}
    for each in sorted(members, key=positions):
        label = ", ".join(f"{name}={value_text(each.parameters[name])}" for name in axes if name != against)
        x = axes[against].index(value_text(each.parameters[against]))
        lines.setdefault(label, []).append({"x": x, "system": each.system, **point(each.score)})
    return [{"label": label, "points": points} for label, points in lines.items()]
