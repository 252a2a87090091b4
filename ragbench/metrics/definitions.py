"""A task's metrics: how each is computed from the columns of items.parquet, and how it is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ragbench.types import Check, Setting


@dataclass(frozen=True)
class Metric:
    """One figure of a task, in one of three forms. Scores lie between 0 and 1.

    Metric("accuracy", ("correctness",), label="correct")    The share of items with that verdict on that check.
    Metric("f1", ("f1",))                                    The mean of a score column. Several columns are summed.
    Metric("ratio", ("probe",), over=("oracle",))            One such mean divided by another.
    """

    name: str
    columns: tuple[str, ...]
    label: str | None = None
    over: tuple[str, ...] = ()
    # The scores are all 0 or 1.
    binary: bool = False
    lower_is_better: bool = False
    # Show an item's `Outcome.note` as a caveat on this metric.
    noted: bool = False
    # What readers see: a heading in place of the name, a sentence that explains it, and 75.0% in place of 0.750.
    title: str = ""
    definition: str = ""
    percent: bool = False
    # For a task that shows systems several kinds of input, the kind that this metric is about.
    setting: Setting | None = None
    # A ratio is marked as unreliable where the mean of one of its `over` columns is below this.
    unreliable_below: float = 0.0
    # For a score that a judged task computes from verdicts, the checks that those are of.
    rests_on: tuple[str, ...] = ()
    # With `label`, a choice whose items don't count at all.
    leaves_out: str | None = None

    @property
    def checks(self) -> tuple[str, ...]:
        """Those whose verdicts it depends on."""
        return self.rests_on if self.label is None else self.columns

    @property
    def is_proportion(self) -> bool:
        return self.binary or self.label is not None


@dataclass(frozen=True)
class Display:
    """How a task appears in the terminal, the report and the tables. Metrics are given by name."""

    title: str = ""
    # A sentence or two above its section of the report.
    introduction: str = ""
    # The metrics of its detailed table. By default, a task with several shows them all.
    details: tuple[str, ...] | None = None
    # What the leaderboard shows beside the ranking metric.
    beside_ranking: tuple[str, ...] = ()
    # Up to three metrics to draw as bars, side by side or stacked.
    chart: tuple[str, ...] = ()
    stacked: bool = False
    # For links to its section, as in report.html#retrieval. By default the sections are numbered.
    anchor: str = ""
    # What the report breaks down by slice, besides the ranking metric.
    by_slice: tuple[str, ...] = ()
    # With two or more benchmarks, one table has these metrics for each of them.
    by_benchmark: tuple[str, ...] = ()


# The figures that the reduce stage adds to a task's own.
JOINT_SCORE = Metric(
    "joint_score",
    (),
    title="Joint score",
    definition="Accuracy on answerable queries and the acceptable share on unanswerable ones, weighted 0.7 and 0.3 "
    "unless joint_weights is set.",
    percent=True,
)
AGREEMENT = Metric(
    "judge_agreement",
    (),
    title="Judge's agreement",
    definition="The share of labelled items on which the judge's verdict equals the label.",
    percent=True,
)
KAPPA = Metric(
    "judge_kappa",
    (),
    title="Judge's kappa",
    definition="Agreement with the labels beyond chance: 0 is chance, and 1 is perfect.",
)
FALLBACK_SHARE = Metric(
    "fallback_share",
    (),
    title="Decided by the fallback",
    definition="The share of scored items on which the fallback gave a verdict.",
    percent=True,
)
ADDED_METRICS = (JOINT_SCORE, AGREEMENT, KAPPA, FALLBACK_SHARE)

_SHOWN = ("title", "definition", "percent", "setting", "unreliable_below", "rests_on", "leaves_out")
_CHECK_FIELDS = ("name", "choices", "uses_gold", "by_category", "by_sentence")


@dataclass(frozen=True)
class TaskDescription:
    """What summary.json records of a task. It is enough to reduce and render a run with none of the task's code."""

    name: str
    # The first one ranks the systems.
    metrics: tuple[Metric, ...]
    checks: tuple[Check, ...] = ()
    display: Display = Display()

    @property
    def title(self) -> str:
        return self.display.title or self.name

    @property
    def details(self) -> tuple[str, ...]:
        if self.display.details is not None:
            return self.display.details
        return tuple(metric.name for metric in self.metrics) if len(self.metrics) > 1 else ()

    @property
    def score_columns(self) -> list[str]:
        """The columns of numbers that its metrics read."""
        numeric = (metric for metric in self.metrics if metric.label is None)
        return list(dict.fromkeys(column for metric in numeric for column in (*metric.over, *metric.columns)))

    @property
    def computed_columns(self) -> list[str]:
        """Those of its score columns that a judged task computes from its verdicts."""
        return [column for metric in self.metrics if metric.rests_on for column in (*metric.columns, *metric.over)]

    def check(self, name: str) -> Check:
        return {check.name: check for check in self.checks}[name]

    def metric(self, name: str) -> Metric:
        """Any figure of the task, its own or an added one, with a title."""
        for metric in (*self.metrics, *ADDED_METRICS):
            metric = replace(metric, title=metric.title or metric.name)
            if name == metric.name:
                return metric
            if name == f"{metric.name}_corrected":
                definition = (
                    "The score without the judge's errors: an estimate, from a random sample of labels, of what "
                    "labelling every item would give."
                )
                return replace(metric, name=name, title=f"{metric.title}, corrected", definition=definition)
        for metric in (AGREEMENT, KAPPA):
            if name.startswith(f"{metric.name}_"):
                return replace(metric, name=name, title=f"{metric.title} on {name.removeprefix(f'{metric.name}_')}")
        return Metric(name, (), title=name)

    def as_json(self) -> dict[str, Any]:
        """A metric's newer fields go under `shown_as`, since release 0.1.0 refuses unknown ones under `metrics`."""
        metrics = [asdict(metric) for metric in self.metrics]
        shown = {metric["name"]: {field: metric.pop(field) for field in _SHOWN} for metric in metrics}
        return {
            "metric": self.metrics[0].name,
            "lower_is_better": self.metrics[0].lower_is_better,
            "metrics": metrics,
            "shown_as": shown,
            "checks": [{field: getattr(check, field) for field in _CHECK_FIELDS} for check in self.checks],
            "display": asdict(self.display),
        }

    @classmethod
    def from_json(cls, name: str, record: Mapping[str, Any]) -> Self:
        shown = record.get("shown_as", {})
        return cls(
            name,
            tuple(
                Metric(**_with_tuples(each), **_with_tuples(shown.get(each["name"], {}))) for each in record["metrics"]
            ),
            tuple(Check(**_with_tuples(each)) for each in record.get("checks", ())),
            Display(**_with_tuples(record.get("display", {}))),
        )


def described_tasks(run: Mapping[str, Any]) -> dict[str, TaskDescription]:
    """The tasks in the `run` section of summary.json, by name."""
    return {name: TaskDescription.from_json(name, record) for name, record in run["tasks"].items()}


def accuracy_tasks(evaluations: Iterable[tuple[str, TaskDescription]]) -> dict[str, list[str]]:
    """For each benchmark, the tasks that give an accuracy on answerable questions.

    The first is the one that the joint score takes, and that is shown beside an acceptable ratio.
    """
    found: dict[str, dict[str, None]] = {}
    for benchmark, task in evaluations:
        names = {metric.name for metric in task.metrics}
        # A task with an acceptable ratio has its accuracy on unanswerable queries.
        if "accuracy" in names and "acceptable_ratio" not in names:
            found.setdefault(benchmark, {})[task.name] = None
    return {benchmark: list(names) for benchmark, names in found.items()}


def _with_tuples(record: Mapping[str, Any]) -> dict[str, Any]:
    return {field: tuple(value) if isinstance(value, list) else value for field, value in record.items()}
