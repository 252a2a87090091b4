"""An evaluation is one task on one benchmark, with all that is the same for every system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from ragbench.config import BenchmarkConfig, Config, SystemConfig
from ragbench.config.remedies import settings_at
from ragbench.config.schema import EVERY_BENCHMARK
from ragbench.datasets import Sources, load_benchmark, same_source
from ragbench.errors import InputError, task_code
from ragbench.metrics.definitions import TaskDescription
from ragbench.tasks import RESERVED_NAMES, JudgedTask, ScoredTask, Task, describe, find_task
from ragbench.tasks.inputs import plain_input
from ragbench.types import Benchmark, Input, Item


@dataclass(frozen=True, eq=False)
class Evaluation:
    benchmark: Benchmark
    config: BenchmarkConfig
    task: Task
    items: Sequence[Item]
    decline_phrases: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.task.name} on {self.benchmark.name}"

    @property
    def is_judged(self) -> bool:
        return isinstance(self.task, JudgedTask)

    @property
    def probes(self) -> bool:
        """Whether systems are shown more than the question."""
        return isinstance(self.task, ScoredTask) and self.task.inputs is not None

    @property
    def reads_retrieved(self) -> bool:
        """A user's scored task is handed whole responses, so it may read their chunks without saying so."""
        return self.task.uses_retrieved or not (self.is_judged or self.task.name in RESERVED_NAMES)

    @cached_property
    def description(self) -> TaskDescription:
        return describe(self.task)

    @cached_property
    def inputs(self) -> list[Sequence[Input]]:
        """For each item, what a system is shown."""
        if isinstance(self.task, ScoredTask) and self.task.inputs:
            with task_code(f"`inputs` of {self.task.name}"):
                return [self.task.inputs(item, self.benchmark.name, self.config) for item in self.items]
        return [[plain_input(item, self.benchmark.name)] for item in self.items]

    @cached_property
    def columns(self) -> dict[str, pa.Array]:
        """Its part of items.parquet, which the systems' tables share in memory."""
        text, texts = pa.large_string(), pa.list_(pa.large_string())
        return {
            "benchmark": pa.array([self.benchmark.name] * len(self.items), text),
            "task": pa.array([self.task.name] * len(self.items), text),
            "item_id": pa.array([item.id for item in self.items], text),
            "question": pa.array([item.question for item in self.items], text),
            "answers": pa.array([item.answers for item in self.items], texts),
            "slices": pa.array([item.slices for item in self.items], texts),
        }


def load_evaluations(
    config: Config, systems: Mapping[str, SystemConfig], sources: Sources, notes: list[str]
) -> list[Evaluation]:
    """`systems` tells whether a benchmark's file also holds responses, which changes how it is read."""
    evaluations = []
    for name, settings in config.benchmarks.items():
        response_files = ((system, each.file_for(name)) for system, each in systems.items())
        owners = ((system, file) for system, file in response_files if file and same_source(file, settings))
        owner, own = next(owners, ("", None))
        with settings_at(f"benchmarks.{name}", responses_key(owner, systems[owner], name, sources) if own else ""):
            benchmark = load_benchmark(name, settings, sources, own)
        notes += benchmark.notes
        evaluations += _evaluations_of(benchmark, settings, config.decline_phrases, notes)
    evaluations = [_configured(each, evaluations) for each in evaluations]
    tasks: dict[str, Task] = {}
    for task in (evaluation.task for evaluation in evaluations):
        if describe(tasks.setdefault(task.name, task)) != describe(task):
            raise InputError(f"two different tasks are named {task.name}. Rename one.")
    return evaluations


def _configured(evaluation: Evaluation, every: Sequence[Evaluation]) -> Evaluation:
    """A task has the same metrics throughout a run, so the settings of all its benchmarks decide them."""
    task = evaluation.task
    if not (isinstance(task, ScoredTask) and task.configured):
        return evaluation
    return replace(evaluation, task=task.configured([each.config for each in every if each.task is task]))


def responses_key(system: str, config: SystemConfig, benchmark: str, sources: Sources) -> str:
    """Where the config has a system's file for a benchmark, as `--set` writes it."""
    key, named = f"systems.{sources.entries.get(system, system)}.responses", list(config.responses or ())
    return key if named == [EVERY_BENCHMARK] else f"{key}.{benchmark if benchmark in named else EVERY_BENCHMARK}"


def distinct_inputs(evaluations: Sequence[Evaluation]) -> dict[str, Input]:
    return {shown.id: shown for evaluation in evaluations for inputs in evaluation.inputs for shown in inputs}


def _evaluations_of(
    benchmark: Benchmark, config: BenchmarkConfig, decline_phrases: Sequence[str], notes: list[str]
) -> list[Evaluation]:
    evaluations = []
    if config.k and "retrieval" not in benchmark.tasks:
        notes.append(f"{benchmark.name}: k has no effect, since retrieval is not among its tasks.")
    for name in dict.fromkeys(benchmark.tasks):
        task = find_task(name)
        with task_code(f"`select` of {task.name}, which takes all the items and returns those that suit,"):
            items = list(task.select(benchmark.items) or ())
        if items:
            evaluations.append(Evaluation(benchmark, config, task, items, decline_phrases))
        elif config.tasks:
            raise InputError(f"benchmark {benchmark.name}: {name} needs {task.needs}, and it has none.")
        else:
            notes.append(f"{benchmark.name}: {name} is skipped, since it needs {task.needs}.")
    if not evaluations:
        raise InputError(f"benchmark {benchmark.name}: none of its questions suits {' or '.join(benchmark.tasks)}.")
    taken = {item.id for evaluation in evaluations for item in evaluation.items}
    for evaluation in evaluations:
        # Answerable and unanswerable questions go to different tasks, which needs no note.
        task, kinds = evaluation.task, {item.category is None for item in evaluation.items}
        candidates = sum((item.category is None) in kinds or item.id not in taken for item in benchmark.items)
        if candidates > len(evaluation.items):
            left = f"{candidates - len(evaluation.items):,} of {candidates:,} questions"
            notes.append(f"{benchmark.name}: {task.name} takes only {task.needs}, and leaves out {left}.")
    return evaluations
