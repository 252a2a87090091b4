"""A random sample of a run as a spreadsheet to label, without the judge's verdicts, and the way back."""

from collections.abc import Sequence
from dataclasses import replace

from ragbench import files
from ragbench.commands.label_sample import Candidate, candidates, draw
from ragbench.commands.spreadsheet import as_csv, as_workbook, for_a_cell
from ragbench.config import FileConfig
from ragbench.console import shorten
from ragbench.datasets import Sources, read_rows
from ragbench.errors import InputError
from ragbench.judging.labelling import choice_for
from ragbench.results.folder import Results, read_results, write_results
from ragbench.results.labels import Label, save_labels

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


def write_sheet(results: Results, location: str | None, size: int, seed: int) -> tuple[str, int]:
    location = location or files.join(results.output_dir, FILE_NAME)
    if not location.endswith((".xlsx", ".csv")):
        raise InputError(f"{location}: the sheet must be .xlsx or .csv.")
    if files.exists(location):
        raise InputError(
            f"{location}: exists, and may hold labels. Read it back with --by, or name another with --output."
        )

    drawn = draw(results, size, seed)
    if not drawn:
        raise InputError(f"{results.output_dir}: has no judged items to label.")
    rows = [list(_WIDTHS), *map(_cells, drawn)]
    content = (
        as_workbook(rows, list(_WIDTHS.values()), [row[0].check.choices for row in drawn])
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
    ids = {name for row in rows for name in row["id"].split()}
    every = (
        each for group in results.groups for check in group.description.checks for each in candidates(group, check)
    )
    known = {each.id: each for each in every if each.id in ids}
    labels: dict[str, Label] = {}
    # A shared response's row has the id of each item that it labels.
    for name, written in ((name, row["label"].strip()) for row in rows for name in row["id"].split() or [""]):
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


def _cells(row: Sequence[Candidate]) -> list[str]:
    """The systems aren't shown, so that they can't sway the label."""
    label, check = row[0].label, row[0].check
    ids, tasks = " ".join(each.id for each in row), ", ".join(dict.fromkeys(each.task for each in row))
    answers = " | ".join(label.answers) if check.uses_gold else ""
    cells = [ids, tasks, label.question, answers, label.response, " / ".join(check.choices), ""]
    return [for_a_cell(cell, "items.parquet", keep_end=row[0].shown_more) for cell in cells]
