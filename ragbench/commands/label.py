"""A random sample of a run as a spreadsheet to label, without the judge's verdicts, and the way back."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ragbench import files
from ragbench.commands.spreadsheet import as_csv, as_workbook, for_a_cell
from ragbench.config import FileConfig
from ragbench.console import shorten
from ragbench.datasets import Sources, read_rows
from ragbench.errors import InputError
from ragbench.inference.requests import digest
from ragbench.judging.labelling import choice_for
from ragbench.metrics.groups import Group
from ragbench.results.folder import Results, read_results, write_results
from ragbench.results.labels import Label, save_labels
from ragbench.types import Check

FILE_NAME = "to_label.xlsx"

_WIDTHS = {
    "id": 8,
    "task": 16,
    "question": 45,
    "gold_answers": 30,
    "response": 70,
    "choices": 24,
    "label": 16,
}


@dataclass(frozen=True)
class _Candidate:
    """An item's verdict that could be labelled. Its label is not filled in yet."""

    id: str
    label: Label
    check: Check
    # What the `task` cell tells the person who labels it.
    task: str
    # The judge was shown more than the response's text.
    shown_more: bool


def write_sheet(results: Results, location: str | None, size: int, seed: int) -> tuple[str, int]:
    location = location or files.join(results.output_dir, FILE_NAME)
    if not location.endswith((".xlsx", ".csv")):
        raise InputError(f"{location}: the sheet must be .xlsx or .csv.")
    if files.exists(location):
        raise InputError(
            f"{location}: exists, and may hold labels. Read it back with --by, or name another with --output."
        )

    # Sorted by a hash, so that any top part of the sheet is a random sample too, and a larger one extends it.
    def lot(candidate: _Candidate) -> str:
        return digest(seed, candidate.id)

    checks = [(group, check) for group in results.groups for check in group.description.checks]
    samples = [heapq.nsmallest(size, _candidates(*each), key=lot) for each in checks]
    ranked = [(rank, lot(each), each) for sample in samples for rank, each in enumerate(sample)]
    drawn = [each for *_, each in sorted(ranked, key=lambda entry: entry[:2])]
    if not drawn:
        raise InputError(f"{results.output_dir}: has no judged items to label.")
    rows = [list(_WIDTHS), *map(_cells, drawn)]
    content = (
        as_workbook(rows, list(_WIDTHS.values()), [each.check.choices for each in drawn])
        if location.endswith(".xlsx")
        else as_csv(rows)
    )
    files.write_bytes(location, content)
    return location, len(drawn)


def read_sheet(results: Results, location: str | None, by: str) -> int:
    """Adds the sheet's labels to the run, and writes its results again."""
    location = location or files.join(results.output_dir, FILE_NAME)
    rows = read_rows(FileConfig(path=location), Sources(), header_hints=("id", "label"))
    if not all({"id", "label"} <= set(row) for row in rows):
        raise InputError(f"{location}: needs the columns id and label, as `ragbench label` wrote them.")
    ids = {row["id"].strip() for row in rows}
    every = (
        each for group in results.groups for check in group.description.checks for each in _candidates(group, check)
    )
    known = {each.id: each for each in every if each.id in ids}
    labels: dict[str, Label] = {}
    for row in rows:
        name, written = row["id"].strip(), row["label"].strip()
        if not written:
            continue
        if name not in known:
            raise InputError(f"{location}: {name} is not an item of this run. Has its response changed since?")
        check, label = known[name].check, known[name].label
        if (choice := choice_for(check, written)) is None:
            raise InputError(
                f"{location}: the label of {name} ({shorten(label.question, 50)}) is {written!r}. "
                f"Choose from {', '.join(check.choices)}."
            )
        if labels.setdefault(name, replace(label, label=choice, labelled_by=by)).label != choice:
            raise InputError(f"{location}: {name} is in two rows, with different labels.")
    if not labels:
        raise InputError(f"{location}: its label column is empty.")
    save_labels(results.output_dir, labels.values())
    write_results(read_results(results.output_dir))
    return len(labels)


def _candidates(group: Group, check: Check) -> Iterator[_Candidate]:
    """Every item of the group that has a verdict on the check."""
    table = group.table.filter(group.has(check.name))
    others = [other for other in group.description.checks if other.name != check.name]
    # The choices tell which check a row is for, unless another check has some of them too.
    shares_choices = any(set(other.choices) & set(check.choices) for other in others)
    task = f"{group.task}: {check.name}" if shares_choices else group.task
    items = (table[name].to_pylist() for name in ("question", "answers", "slices"))
    column = group.shown_column(check.name)
    responses = group.spool.each(table[column])
    for question, answers, slices, response in zip(*items, responses, strict=True):
        facts = (group.benchmark, group.task, group.system, question, answers, response, check.name)
        category = [each.removeprefix("category=") for each in slices if each.startswith("category=")]
        told = f"{task} ({category[0]})" if check.by_category and category else task
        # The letter keeps a spreadsheet from reading the id as a number.
        yield _Candidate(
            f"r{digest(*facts)}", Label(*facts, label="", labelled_by=""), check, told, column != "response"
        )


def _cells(candidate: _Candidate) -> list[str]:
    """The system isn't shown, so that it can't sway the label."""
    label, check = candidate.label, candidate.check
    answers = " | ".join(label.answers) if check.uses_gold else ""
    cells = [candidate.id, candidate.task, label.question, answers, label.response, " / ".join(check.choices), ""]
    return [for_a_cell(cell, "items.parquet", keep_end=candidate.shown_more) for cell in cells]
