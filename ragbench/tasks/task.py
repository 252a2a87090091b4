"""What a task is. A judged task asks a judge about each response; a scored task computes its own numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ragbench.config import BenchmarkConfig
from ragbench.errors import suggestion
from ragbench.metrics.definitions import ADDED_METRICS, Display, Metric
from ragbench.tasks.prompting import show_item, show_with_chunks
from ragbench.types import Benchmark, Check, Example, Input, Item, Response


@dataclass(frozen=True, slots=True)
class Ask:
    """One check, put to the judge about one item. `text` shows the item, and the system's response follows it."""

    check: str
    prompt: str
    text: str
    category: str | None = None


class Sentence(NamedTuple):
    """One sentence of a response, with its verdict."""

    text: str
    verdict: str
    confidence: float | None
    explanation: str


@dataclass(frozen=True, slots=True)
class Judged:
    """An item with a system's response, and its verdicts by check. A check with `by_sentence` has `sentences` too."""

    item: Item
    response: Response
    verdicts: Mapping[str, str]
    sentences: Mapping[str, Sequence[Sentence]]


@dataclass(frozen=True)
class JudgedTask:
    name: str
    # The first one ranks the systems. Its check gives an item its `verdict` and `score`.
    metrics: tuple[Metric, ...]
    select: Callable[[Sequence[Item]], Sequence[Item]]
    # What to ask about an item. By default every check is asked, and shown the question.
    asks: Callable[[Item, BenchmarkConfig], Sequence[Ask]] | None = None
    # What `select` looks for, in words. A message uses it when a benchmark has no such items.
    needs: str = "suitable questions"
    # The file of each prompt that isn't built in.
    prompt_files: Mapping[str, str] = field(default_factory=dict)
    # If this is empty, the task gets the built-in checks: correctness, stance and acceptability.
    checks: tuple[Check, ...] = ()
    display: Display = field(default_factory=Display)
    # For metrics with `rests_on`: gets all of one system's judged items, and gives one outcome for each, in order.
    score: "Callable[[Sequence[Judged]], Iterable[Outcome]] | None" = None

    @property
    def main_check(self) -> str:
        return self.metrics[0].checks[0]

    @property
    def uses_retrieved(self) -> bool:
        """`score` is handed whole responses, and copes with those that have no chunks."""
        return self.needs_retrieved or self.score is not None

    @property
    def needs_retrieved(self) -> bool:
        return any(check.needs_retrieved for check in self.checks)

    def asks_about(self, item: Item, config: BenchmarkConfig) -> Sequence[Ask]:
        if self.asks:
            return self.asks(item, config)
        return [
            Ask(
                check.name,
                check.prompt_name,
                show_item(item.question, item.answers if check.uses_gold else ()),
                item.category if check.by_category else None,
            )
            for check in self.checks
            if item.answers or not check.uses_gold
        ]

    def faults(self) -> Iterator[str]:
        """What is wrong with the task as it is written."""
        if not _is_tuple_of(self.checks, Check):
            yield "checks must be a tuple of ragbench.tasks.Check."
        for check in self.checks:
            yield from (f"the check {check.name} {fault}" for fault in _check_faults(check))
        choices = {check.name: check.choices for check in self.checks}
        if len(choices) < len(self.checks):
            yield "two of its checks have the same name."
        yield from _metric_faults(self.metrics, self.display)
        for metric in (metric for metric in self.metrics if metric.rests_on):
            if self.score is None or not set(metric.rests_on) <= set(choices):
                yield f"{metric.name} has `rests_on`, which must name checks of a task that has a `score` function."
        if not self.metrics[0].checks:
            yield f"its first metric, {self.metrics[0].name}, must have a label: the choice whose share it counts."
        for metric in (metric for metric in self.metrics if metric.label is not None):
            if len(metric.columns) != 1 or (name := metric.columns[0]) not in choices:
                yield f"the columns of {metric.name} must name one check. {suggestion(metric.columns[0], choices)}"
            elif metric.over:
                yield f"{metric.name} counts a choice, so it can't have `over`, which divides one score by another."
            elif metric.label not in choices[name]:
                hint = suggestion(str(metric.label), choices[name])
                yield f"{metric.name} counts {metric.label}, which is not a choice of {name}. {hint}"


@dataclass(frozen=True, slots=True)
class Case:
    """An item with a system's response to each of its inputs. A missing response is None."""

    item: Item
    inputs: Sequence[Input]
    responses: Sequence[Response | None]


@dataclass(frozen=True, slots=True)
class Outcome:
    """An item's scores by column. Without scores, the item is unscored if it has an `error`, and missing if not.

    With some scores and an `error`, it is unscored only for the metrics whose scores it lacks.
    """

    scores: Mapping[str, float] | None = None
    error: str | None = None
    # A caveat that goes with every figure of a `Metric(noted=True)` that includes the item.
    note: str | None = None
    # How the scores came about. It is kept as JSON in the item's `details`.
    details: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class ScoredTask:
    name: str
    metrics: tuple[Metric, ...]
    select: Callable[[Sequence[Item]], Sequence[Item]]
    # Gets all of one system's cases on a benchmark, and gives one outcome for each, in order.
    score: Callable[[Sequence[Case], Benchmark], Iterable[Outcome]]
    # What the system is shown for an item, if not the question alone.
    inputs: Callable[[Item, str, BenchmarkConfig], Sequence[Input]] | None = None
    needs: str = "suitable questions"
    # Systems that give no retrieved chunks skip the task.
    needs_retrieved: bool = False
    display: Display = field(default_factory=Display)
    # The column that becomes an item's `score`. By default it is the first metric's, or for a ratio its denominator.
    item_score: str = ""
    # Gets what `score` gets, and gives sentences for the run's notes.
    notes: Callable[[Sequence[Case], Benchmark], Iterable[str]] | None = None
    # For a task whose metrics depend on settings: gets those of all its benchmarks, and gives the task to use.
    configured: "Callable[[Sequence[BenchmarkConfig]], ScoredTask] | None" = None

    @property
    def uses_retrieved(self) -> bool:
        return self.needs_retrieved

    def faults(self) -> Iterator[str]:
        """What is wrong with the task as it is written."""
        yield from _metric_faults(self.metrics, self.display)
        columns = [column for metric in self.metrics for column in (*metric.columns, *metric.over)]
        if self.item_score and self.item_score not in columns:
            yield f"its item_score is not a column of its metrics. {suggestion(self.item_score, columns)}"


Task = JudgedTask | ScoredTask


def answerable(items: Sequence[Item]) -> list[Item]:
    """The items with a gold answer. If some of those are answerable, the unanswerable ones are left out."""
    with_answers = [item for item in items if item.answers]
    return [item for item in with_answers if item.category is None] or with_answers


def _metric_faults(metrics: Sequence[Metric], display: object) -> Iterator[str]:
    if not (metrics and _is_tuple_of(metrics, Metric)):
        yield "metrics must be a tuple of at least one ragbench.tasks.Metric."
    for metric in metrics:
        if not (metric.columns and _is_tuple_of(metric.columns, str)):
            yield f'the columns of {metric.name} must be a tuple of names, such as ("{metric.name}",).'
    names = [metric.name for metric in metrics]
    yield from (f"two of its metrics are named {name}. Rename one." for name in names if names.count(name) > 1)
    if not isinstance(display, Display):
        yield 'display must be a ragbench.tasks.Display, such as Display("My title").'
        return
    known = [*names, *(f"{name}_corrected" for name in names), *(metric.name for metric in ADDED_METRICS)]
    for shown in (display.details or (), display.beside_ranking, display.chart, display.by_slice, display.by_benchmark):
        if not _is_tuple_of(shown, str):
            yield f'its display must list metrics in tuples of names, such as ("{names[0]}",).'
        for name in (name for name in shown if name not in known):
            yield f"its display names the unknown metric {name}. {suggestion(name, names)}"


def _check_faults(check: Check) -> Iterator[str]:
    if not check.name.isidentifier():
        yield "names columns of items.parquet, so its name must be letters, digits and underscores."
    if not (isinstance(check.choices, tuple) and _is_tuple_of(check.choices, str) and len(check.choices) >= 2):
        yield "needs a tuple of at least two choices, each a string."
    for choice in check.choices:
        if not choice or choice != " ".join(choice.split()):
            yield f"has the choice {choice!r}. Write it on one line, with no space around it."
    if len({choice.casefold() for choice in check.choices}) < len(check.choices):
        yield "has two choices that differ at most in case."
    if not (isinstance(check.examples, tuple) and _is_tuple_of(check.examples, Example)):
        yield "needs its examples as a tuple of ragbench.tasks.Example."
    if check.examples and not check.rubric:
        yield "has examples but no rubric."
    for example in check.examples:
        if example.label not in check.choices:
            yield f"has an example labelled {example.label}. {suggestion(example.label, check.choices)}"
    if check.by_sentence and sorted(check.by_sentence) != sorted(check.choices):
        yield "must list each of its choices once in by_sentence."
    if check.show is show_with_chunks and not check.needs_retrieved:
        yield "shows the retrieved chunks, so it must set needs_retrieved=True."


def _is_tuple_of(values: object, kind: type) -> bool:
    """Whether `values` is a tuple or a list that holds only this type."""
    return isinstance(values, tuple | list) and all(isinstance(value, kind) for value in values)
