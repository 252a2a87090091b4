"""The inputs of a config's benchmarks, for a system that answers them elsewhere."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from posixpath import splitext
from typing import Any

import pandas as pd

from ragbench import files
from ragbench.config import Config, ConfigSource, load_dotenv
from ragbench.config.loading import check_settings, read_settings, with_overrides
from ragbench.console import say
from ragbench.datasets import Sources
from ragbench.errors import InputError
from ragbench.inference.requests import digest
from ragbench.plan.evaluations import Evaluation, distinct_inputs, load_evaluations
from ragbench.report.notebook import blocks_html
from ragbench.report.text_blocks import Line, TextTable
from ragbench.tasks.inputs import as_record
from ragbench.types import Input

_PREVIEW = 5


@dataclass(frozen=True, repr=False)
class Exported:
    """What `ragbench.export` returns."""

    # For each file, its inputs, each with its benchmark's name.
    parts: Mapping[str, Sequence[tuple[str, Input]]]
    blind: bool
    written: bool

    @property
    def files(self) -> dict[str, int]:
        """How many inputs were written to each."""
        return {name: len(inputs) for name, inputs in self.parts.items() if self.written}

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The lines of all the files."""
        return pd.DataFrame(self.records(self.parts))

    def records(self, names: Iterable[str]) -> Iterator[dict[str, Any]]:
        for benchmark, shown in (each for name in names for each in self.parts[name]):
            record = {"benchmark": benchmark, "input_id": shown.id, **as_record(shown)}
            if self.blind:
                del record["setting"]
            yield record

    def __len__(self) -> int:
        return sum(map(len, self.parts.values()))

    def __repr__(self) -> str:
        return f"Exported({len(self):,} inputs{''.join(f', {name!r}' for name in self.files)})"

    def _repr_html_(self) -> str:
        heads = ("benchmark", "input_id", "question", "paragraphs")
        first = islice(self.records(self.parts), _PREVIEW)
        rows = [[*(record[name] for name in heads[:3]), len(record["paragraphs"] or ())] for record in first]
        written = [Line(f"Wrote {count:,} inputs to {name}.") for name, count in self.files.items()]
        preview = TextTable(f"The first of the {len(self):,} rows of .inputs", heads, rows, named=3)
        return blocks_html([*written, preview], rest=".inputs")


def export_inputs(
    source: ConfigSource, overrides: Iterable[str], output: str | None, *, blind: bool = False
) -> Exported:
    """With no `output`, nothing is written. The config's systems need not exist yet."""
    if output is not None and (not output or output.lower().endswith((".csv", ".tsv", ".xlsx", ".parquet", ".gz"))):
        raise InputError(f"--output {output}: the inputs are JSON Lines. Name the file .jsonl.")
    load_dotenv()
    where = os.fspath(source) if isinstance(source, str | os.PathLike) else "config"
    config = check_settings(Config, with_overrides(read_settings(source), overrides) | {"systems": {}}, where)
    notes: list[str] = []
    evaluations = load_evaluations(config, {}, Sources(), notes)
    for note in notes:
        say(f"note: {note}")
    parts = _by_task(evaluations, output or "") if blind else {output or "": evaluations}
    exported = Exported({name: _shuffled(own) for name, own in parts.items()}, blind, written=output is not None)
    for name in exported.files:
        with files.writing(name) as file:
            for record in exported.records([name]):
                file.write(json.dumps(record).encode() + b"\n")
    return exported


def _by_task(evaluations: Sequence[Evaluation], output: str) -> dict[str, list[Evaluation]]:
    """The evaluations of each file. The first file has the name that was asked for.

    Tasks that show the question alone share one, since a file of only unanswerable questions would give them away.
    """
    parts: dict[str, list[Evaluation]] = {}
    for each in sorted(evaluations, key=lambda each: each.probes):
        parts.setdefault(re.sub(r"[^\w-]", "_", each.task.name) if each.probes else "", []).append(each)
    stem, extension = splitext(output)
    return {f"{stem}.{task}{extension}" if place else output: own for place, (task, own) in enumerate(parts.items())}


def _shuffled(evaluations: Sequence[Evaluation]) -> list[tuple[str, Input]]:
    """Each distinct input with its benchmark's name, ordered by a hash of its id and the benchmark's seed."""
    by_lot = {
        digest(each.config.seed, each.benchmark.name, shown.id): (each.benchmark.name, shown)
        for each in evaluations
        for shown in distinct_inputs([each]).values()
    }
    return [by_lot[lot] for lot in sorted(by_lot)]
