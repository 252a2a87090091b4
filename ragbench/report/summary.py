"""Look up the figures in summary.json, and format them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cache
from typing import Any, Self

from ragbench.metrics.definitions import FALLBACK_SHARE, Metric, TaskDescription
from ragbench.types import ALL_SYSTEMS

Summary = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Figure:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    unscored: int = 0
    missing: int = 0
    worst: float | None = None
    best: float | None = None
    note: str | None = None
    # Whether it is written as a percentage.
    percent: bool = False

    @classmethod
    def of(cls, row: Mapping[str, Any], **overrides: Any) -> Self:
        return cls(**{name: row[name] for name in _FIELDS if name in row} | overrides)

    @property
    def text(self) -> str:
        return "n/a" if self.value is None else self._digits(self.value) + self._unit

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"[{self._digits(self.low)}, {self._digits(self.high)}]"

    @property
    def gaps(self) -> str:
        """The counts of unscored and missing items, as text. Empty if there are none."""
        counts = {"unscored": self.unscored, "missing": self.missing}
        return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)

    @property
    def bounds(self) -> str:
        if self.worst is None or self.best is None:
            return ""
        return f"worst {self._digits(self.worst)}{self._unit}, best {self._digits(self.best)}{self._unit}"

    @property
    def _unit(self) -> str:
        return "%" if self.percent else ""

    def _digits(self, number: float) -> str:
        return f"{100 * number:z.1f}" if self.percent else f"{number:z.3f}"


_FIELDS = [field.name for field in fields(Figure)]


class TaskFigures:
    """The figures of one task on one benchmark."""

    def __init__(self, benchmark: str, task: str, rows: list[Mapping[str, Any]], summary: Summary) -> None:
        self.benchmark, self.task = benchmark, task
        self._rows = {(row["system"], row["metric"], row["slice"]): row for row in rows}
        self.metrics = list(dict.fromkeys(row["metric"] for row in rows))
        self.ranking, self.unranked, self.baselines = (
            [entry for entry in summary[section] if (entry["benchmark"], entry["task"]) == (benchmark, task)]
            for section in ("ranking", "unranked", "baselines")
        )
        self.description = TaskDescription.from_json(task, summary["run"]["tasks"][task])
        # The metric that ranks the systems.
        self.metric = self.description.metrics[0].name
        self._definition = cache(self.description.metric)
        # Best first, then the unranked, then the pooled figure.
        systems = dict.fromkeys(row["system"] for row in [*self.ranking, *rows])
        self.systems: list[str] = sorted(systems, key=lambda system: system == ALL_SYSTEMS)

    def figure(self, system: str, metric: str, slice_: str = "all") -> Figure | None:
        row = self._rows.get((system, metric, slice_))
        return Figure.of(row, percent=self._definition(metric).percent) if row else None

    def meaning(self, name: str) -> str:
        """A metric's definition, and which way is better where its task tells."""
        metric = self._definition(name)
        if "is better" in metric.definition or not (metric.lower_is_better or self._higher_is_better(metric)):
            return metric.definition
        return f"{metric.definition} {'Lower' if metric.lower_is_better else 'Higher'} is better.".strip()

    def _higher_is_better(self, metric: Metric) -> bool:
        """Some figures only describe a system: its score without all the evidence, or the share of a lesser choice."""
        if metric.name.removesuffix("_corrected") == self.metric:
            return True
        checks = {check.name: check for check in self.description.checks}
        if metric.label is not None and metric.columns[0] in checks:
            return metric.label == checks[metric.columns[0]].choices[0]
        return metric.setting not in ("probe", "closed_book") and metric.name != FALLBACK_SHARE.name

    def slices(self) -> list[str]:
        """The ranking metric's slices, except `all`."""
        found = (slice_ for _, metric, slice_ in self._rows if metric == self.metric and slice_ != "all")
        return list(dict.fromkeys(found))


def cost_text(usage: Mapping[str, Any]) -> str:
    """The cost of a run, or of one of its models. Empty if there are no prices."""
    if (cost := usage["cost"]) is None:
        return "unknown" if any(model.get("calls_without_usage") for model in usage.get("models", [usage])) else ""
    # Two decimals, or as many as two significant digits need.
    return f"{cost:,.2f}" if cost >= 0.1 or not cost else f"{Decimal(f'{cost:.2g}'):f}"


def results_of(summary: Summary) -> list[TaskFigures]:
    grouped: dict[tuple[str, str], list[Mapping[str, Any]]] = defaultdict(list)
    for row in summary["metrics"]:
        grouped[row["benchmark"], row["task"]].append(row)
    return [TaskFigures(benchmark, task, rows, summary) for (benchmark, task), rows in grouped.items()]
