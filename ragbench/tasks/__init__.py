"""The tasks, and all that it takes to write one. A task is pure: it knows nothing of Ray, engines or files."""

from dataclasses import replace

from ragbench import plugins
from ragbench.errors import InputError, suggestion
from ragbench.metrics.definitions import ADDED_METRICS, Display, Metric, TaskDescription
from ragbench.tasks.cheatability import CHEATABILITY
from ragbench.tasks.correctness import CORRECTNESS, EQUIVALENCE, FRESHEVAL, FRESHEVAL_STRICT
from ragbench.tasks.diagnosis import DIAGNOSIS
from ragbench.tasks.faithfulness import FAITHFULNESS
from ragbench.tasks.prompting import quote, show_item, show_response, show_with_chunks
from ragbench.tasks.retrieval import RETRIEVAL
from ragbench.tasks.rules import when_blank
from ragbench.tasks.task import Ask, Case, Judged, JudgedTask, Outcome, ScoredTask, Task
from ragbench.tasks.unanswerability import ACCEPTABILITY, STANCE, UNANSWERABILITY
from ragbench.types import Check, Example

__all__ = [
    "ACCEPTABILITY",
    "BUILT_IN_CHECKS",
    "CHEATABILITY",
    "CORRECTNESS",
    "RESERVED_NAMES",
    "STANCE",
    "TASKS",
    "Ask",
    "Case",
    "Check",
    "Display",
    "Example",
    "Judged",
    "JudgedTask",
    "Metric",
    "Outcome",
    "ScoredTask",
    "Task",
    "describe",
    "find_task",
    "quote",
    "show_item",
    "show_response",
    "show_with_chunks",
    "when_blank",
    "with_defaults",
]

_BUILT_IN: tuple[Task, ...] = (
    FRESHEVAL,
    FRESHEVAL_STRICT,
    EQUIVALENCE,
    UNANSWERABILITY,
    CHEATABILITY,
    RETRIEVAL,
    DIAGNOSIS,
    FAITHFULNESS,
)
TASKS = {task.name: task for task in _BUILT_IN}
# A user's task may have the name of one that release 0.1.0 lacked, since it may be older than ours.
RESERVED_NAMES = frozenset(TASKS) - {DIAGNOSIS.name, FAITHFULNESS.name}
# What a judged task may ask if it declares no checks of its own.
BUILT_IN_CHECKS = (CORRECTNESS, STANCE, ACCEPTABILITY)


def find_task(name: str) -> Task:
    if not plugins.is_plugin(name):
        if name not in TASKS:
            raise InputError(f"unknown task {name}. {suggestion(name, TASKS)}")
        return TASKS[name]
    task: object = plugins.load(name)
    if not isinstance(task, JudgedTask | ScoredTask):
        raise InputError(f"{name}: a task must be a ragbench.tasks.JudgedTask or ScoredTask.")
    if task.name in RESERVED_NAMES and task is not TASKS[task.name]:
        raise InputError(f"{name}: {task.name} is the name of a built-in task. Give yours another.")
    if isinstance(task, JudgedTask) and not task.checks:
        task = replace(task, checks=BUILT_IN_CHECKS)
    if fault := next(task.faults(), None):
        raise InputError(f"{name}: {fault}")
    return task


def describe(task: Task) -> TaskDescription:
    checks = task.checks if isinstance(task, JudgedTask) else ()
    return with_defaults(TaskDescription(task.name, tuple(task.metrics), tuple(checks), task.display))


def with_defaults(description: TaskDescription) -> TaskDescription:
    """Give an untitled metric the title and format of the built-in metric of the same name, if there is one."""
    built_in = (metric for name in RESERVED_NAMES for metric in TASKS[name].metrics)
    known = {metric.name: metric for metric in (*ADDED_METRICS, *built_in)}

    def titled(metric: Metric) -> Metric:
        if metric.title or (model := known.get(metric.name)) is None:
            return metric
        # A definition fits only a metric that is computed in the same way.
        alike = (metric.columns, metric.label, metric.over) == (model.columns, model.label, model.over)
        definition = metric.definition or (model.definition if alike else "")
        return replace(metric, title=model.title, definition=definition, percent=metric.percent or model.percent)

    return replace(description, metrics=tuple(map(titled, description.metrics)))
