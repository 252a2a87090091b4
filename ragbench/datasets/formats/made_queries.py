"""The queries.jsonl that `ragbench withhold` and `ragbench generate` write."""

from typing import Any

from ragbench.datasets.formats.format import (
    BenchmarkFile,
    Format,
    RowReader,
    count_hops,
    distinct,
    read_category,
    slice_names,
)
from ragbench.datasets.formats.gold_evidence import as_paragraph, pieces
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.types import DEFAULT_CATEGORY, Item

_EXTENTS = ("fully", "partly")


def _recognises(table: Table) -> bool:
    """Many tables have a column of this name that holds true and false. They stay plain `qa` tables."""
    column = table.find("unanswerable")
    if not (column and table.find("category")):
        return False
    values = {cells.keyword(row.get(column)) for row in table.rows} - {""}
    return bool(values & set(_EXTENTS)) if values else bool(table.find("evidence"))


def _reader(file: BenchmarkFile) -> RowReader:
    table = file.table
    category_column, extent_column, reason_column = map(table.find, ("category", "unanswerable", "reason"))
    evidence_column, hops_column = table.find("evidence"), table.find("num_hops")

    def read(row: Row) -> Item:
        category = read_category(row.get(category_column)) if category_column else None
        extent = _extent(row.get(extent_column), category)
        evidence = pieces(row.get(evidence_column))
        # A query of the other five categories was only prompted by its evidence, which doesn't answer it.
        if category not in (None, DEFAULT_CATEGORY):
            evidence = []
        paragraphs = tuple(dict.fromkeys(map(as_paragraph, evidence)))
        hops = count_hops(paragraphs) or cells.identifier(row.get(hops_column))
        return file.item(
            row,
            slices=slice_names(category=category, unanswerable=extent, num_hops=hops),
            category=category,
            reason=(category and cells.text(row.get(reason_column)).strip()) or None,
            paragraphs=paragraphs,
            # No retriever can find what was withheld.
            facts=() if category else distinct(each["quote"] or each["text"] for each in evidence),
        )

    return read


def _extent(cell: Any, category: str | None) -> str:
    extent = cells.keyword(cell)
    if extent and extent not in _EXTENTS:
        raise CellError(f"unanswerable is {cells.shown(cell)}. Write fully or partly, or leave it empty.")
    if extent and category != DEFAULT_CATEGORY:
        raise CellError(
            f"unanswerable is {extent}, but the category is {category or 'answerable'}. "
            f"Make the category {DEFAULT_CATEGORY}, or empty unanswerable."
        )
    return extent


FORMAT = Format(_recognises, lambda table: ("unanswerability", "equivalence", "cheatability"), _reader, distractors=4)
