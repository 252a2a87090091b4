"""Any table of questions, with gold answers, categories of unanswerability, gold evidence, or several."""

from ragbench.datasets import columns, gold
from ragbench.datasets.formats.format import BenchmarkFile, Format, RowReader, distinct, read_category, slice_names
from ragbench.datasets.formats.gold_evidence import as_paragraph, pieces
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.types import DEFAULT_CATEGORY, Item, question_key

_TASKS_WITH_EVIDENCE = {"retrieval", "diagnosis", "cheatability"}


def _default_tasks(table: Table) -> tuple[str, ...]:
    if table.find("category"):
        answers = [column for reading in gold.readings(table) for column in reading]
        if all(row.get(column) in (None, "", []) for row in table.rows for column in answers):
            return ("unanswerability",)
    return ("equivalence",)


def _reader(file: BenchmarkFile) -> RowReader:
    # For other tasks, a column named category is the user's own, such as a subject.
    has_categories = "unanswerability" in file.tasks
    category_column, reason_column = (
        file.table.find(name) if has_categories else None for name in ("category", "reason")
    )
    evidence_column, ids_column = _evidence_columns(file)
    # A table with a row for each piece would pass for many questions that have one each.
    single_pieces: dict[object, object] = {}

    def read(row: Row) -> Item:
        category = read_category(row.get(category_column)) if category_column else None
        category = DEFAULT_CATEGORY if has_categories and not category_column else category
        if category:
            reason = cells.text(row.get(reason_column)).strip() or None
            return file.item(row, slices=slice_names(category=category), category=category, reason=reason)
        if not (evidence_column or ids_column):
            return file.item(row)
        evidence = pieces(row.get(evidence_column))
        item = file.item(
            row,
            paragraphs=tuple(dict.fromkeys(map(as_paragraph, evidence))) if "cheatability" in file.tasks else (),
            facts=distinct(each["quote"] or each["text"] for each in evidence),
            evidence_ids=distinct(cells.identifiers(row.get(ids_column), "evidence_ids")),
        )
        if max(len(item.facts), len(item.evidence_ids)) == 1:
            piece = (item.facts, item.evidence_ids)
            if single_pieces.setdefault((question_key(item.question), item.answers), piece) != piece:
                raise CellError("repeats a question with another piece of evidence. List all its pieces in one row.")
        return item

    return read


def _evidence_columns(file: BenchmarkFile) -> tuple[str | None, str | None]:
    """Only a task that uses them has them read, so that a faulty cell can't stop another."""
    table = file.table
    if _TASKS_WITH_EVIDENCE.isdisjoint(file.tasks):
        return None, None
    found = table.find(*columns.OWN_EVIDENCE), table.find(*columns.EVIDENCE_IDS)
    if not any(found):
        file.notes.append(
            f"{table.name}: has no evidence or evidence_ids column; found {table.listing()}. "
            "If one of those is it, set `columns: {evidence: NAME}` or `columns: {evidence_ids: NAME}`."
        )
    return found


FORMAT = Format(lambda table: True, _default_tasks, _reader, distractors=4)
