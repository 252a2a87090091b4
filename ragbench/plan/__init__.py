"""The load stage: a config becomes checked evaluations, systems and prompts, before any model loads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ragbench import files
from ragbench.config import Config
from ragbench.console import say
from ragbench.datasets import Sources, expand_systems
from ragbench.datasets.taken import as_line
from ragbench.errors import InputError
from ragbench.inference.models import check_model
from ragbench.metrics.definitions import TaskDescription
from ragbench.metrics.groups import Group
from ragbench.plan.evaluations import Evaluation, load_evaluations
from ragbench.plan.judges import Judges, load_judges
from ragbench.plan.prompts import Prompts
from ragbench.plan.system_responses import SystemResponses
from ragbench.plan.systems import ModelCheck, System, system_from_files, system_to_run
from ragbench.results.item_schema import item_schema
from ragbench.spool import Spool


@dataclass(frozen=True)
class Plan:
    config: Config
    evaluations: list[Evaluation]
    systems: list[System]
    prompts: Prompts
    judges: Judges
    # The columns of items.parquet.
    schema: pa.Schema
    spool: Spool
    # The SHA-256 of each input file.
    hashes: Mapping[str, str]
    notes: list[str] = field(default_factory=list)
    # Which columns were taken from each input file.
    columns: list[dict[str, Any]] = field(default_factory=list)

    @property
    def tasks(self) -> dict[str, TaskDescription]:
        return {each.task.name: each.description for each in self.evaluations}

    def pairs(self) -> list[tuple[Evaluation, System]]:
        """Each evaluation with each system that takes it, in the config's order."""
        return [(each, system) for each in self.evaluations for system in self.systems if each in system.evaluations]

    def in_order(self, groups: Mapping[SystemResponses, Group]) -> dict[SystemResponses, Group]:
        """In the config's order, so that results don't depend on which system finished first."""
        found = {(each.evaluation, each.system): (each, group) for each, group in groups.items()}
        return dict(found[evaluation, system.name] for evaluation, system in self.pairs())

    def note(self, message: str) -> None:
        """Tell the user now, and keep it for summary.json."""
        if message not in self.notes:
            self.notes.append(message)
            say(f"note: {message}")


def load_plan(config: Config) -> Plan:
    check_lasting("output_dir", config.output_dir)
    if config.store:
        check_lasting("store", config.store)
    return read_inputs(config, check_model)


def read_inputs(config: Config, check: ModelCheck) -> Plan:
    """Where `check` gives None for a model, the plan is made without it."""
    if not config.systems:
        raise InputError("systems: give at least one system to score.")
    sources, spool, notes = Sources(), Spool(), list[str]()
    expanded = expand_systems(config, sources)
    evaluations = load_evaluations(config, expanded, sources, notes)
    systems = [
        system_from_files(name, system, evaluations, sources, spool, config.all_failure_markers, notes)
        if system.responses
        else system_to_run(name, system, evaluations, config.judge, notes, check)
        for name, system in expanded.items()
    ]
    if any(system.config.corpus for system in systems):
        # Only such a run pays for importing the search.
        from ragbench.plan.reference_rag import with_retrievers

        systems = with_retrievers(systems, sources, spool, notes)
    evaluations = [each for each in evaluations if any(each in system.evaluations for system in systems)]
    if not evaluations:
        raise InputError("\n".join(["there is nothing to score.", *notes]))
    if all(system.problem for system in systems):
        raise InputError("\n".join(system.problem or "" for system in systems))
    _check_joint_scores(config, evaluations)
    records_chunks, screens = any(system.retrievers for system in systems), bool(config.judge and config.judge.screen)
    schema = item_schema([each.description for each in evaluations], records_chunks, screens)
    prompts = Prompts(config.prompts, evaluations, spool)
    notes += _notes_on_unasked(prompts)
    judges = load_judges(config, prompts, check)
    plan = Plan(config, evaluations, systems, prompts, judges, schema, spool, sources.hashes)
    for entry in sources.taken.entries():
        plan.columns.append(entry)
        say(f"read {as_line(entry)}")
    for note in notes:
        plan.note(note)
    return plan


def _notes_on_unasked(prompts: Prompts) -> Iterator[str]:
    for evaluation, asks in prompts.asks.items():
        main, count = evaluation.task.metrics[0], len(evaluation.items)
        if unasked := count - asks["check"].to_pylist().count(main.checks[0]):
            yield (
                f"{evaluation}: the check {main.checks[0]} isn't asked about {unasked:,} of {count:,} questions, "
                f"so {main.name} leaves them out."
            )


def check_lasting(key: str, location: str) -> None:
    """Results must be able to land somewhere that is still there after the run."""
    files.exists(location)
    if not files.is_local(location):
        if location.startswith(("http://", "https://", "hf://")):
            raise InputError(f"{key}: {location} can only be read. Use a folder, s3:// or gs://.")
        return
    path = Path(files.resolve(location)[1]).resolve()
    if {"runtime_resources", "working_dir_files"} <= set(path.parts):
        raise InputError(
            f"{key}: {location} is inside the job's working directory, which Ray deletes. "
            f"Give an absolute path that lasts or a URI, such as --set {key}=s3://bucket/run."
        )


def _check_joint_scores(config: Config, evaluations: list[Evaluation]) -> None:
    def has(benchmark: str, metric: str) -> bool:
        return any(each.benchmark.name == benchmark and each.task.metrics[0].name == metric for each in evaluations)

    for name, benchmark in config.benchmarks.items():
        half = benchmark.answerable_benchmark
        if half and not (has(name, "acceptable_ratio") and has(half, "accuracy")):
            raise InputError(
                f"benchmarks.{name}.answerable_benchmark: the joint score needs responses for unanswerability "
                f"on {name}, and for equivalence or fresheval on {half}."
            )
