"""MuSiQue (Trivedi et al. 2022)."""

from typing import Any

from ragbench.datasets.formats.format import BenchmarkFile, Format, RowReader, count_hops, distinct, slice_names
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.types import Item, Paragraph


def _recognises(table: Table) -> bool:
    first = cells.structure(table.rows[0].get(table.find("paragraphs")))
    return (
        isinstance(first, list)
        and any(isinstance(one, dict) and "paragraph_text" in cells.record(one, "paragraphs") for one in first)
    ) or len(table.present(["paragraphs", "answer_aliases"])) == 2


def _reader(file: BenchmarkFile) -> RowReader:
    table = file.table
    paragraphs_column = table.require("paragraphs")
    aliases_column, answerable_column = table.find("answer_aliases"), table.find("answerable")
    note = f"{table.name}: the rows with answerable false lack a supporting paragraph, and were left out."

    def read(row: Row) -> Item | None:
        if cells.boolean(row.get(answerable_column), "answerable") is False:
            file.notes.append(note)
            return None
        paragraphs, names = read_paragraphs(row.get(paragraphs_column))
        return file.item(
            row,
            distinct([*file.answers(row), *cells.entries(row.get(aliases_column), "answer_aliases")]),
            slices=slice_names(num_hops=count_hops(paragraphs)),
            paragraphs=paragraphs,
            paragraph_names=names,
        )

    return read


def read_paragraphs(cell: Any) -> tuple[tuple[Paragraph, ...], tuple[str, ...]]:
    """With the name of each."""
    paragraphs, names = [], []
    for position, one in enumerate(cells.entries(cell, "paragraphs")):
        given = cells.record(one, "paragraphs")
        supporting = cells.boolean(given.get("is_supporting"), "is_supporting")
        if supporting is None or given.get("paragraph_text") is None:
            raise CellError(
                f"paragraph {position} lacks paragraph_text or is_supporting. "
                "Use the train or dev file: the test file has no labels."
            )
        paragraphs.append(Paragraph(cells.text(given.get("title")), cells.text(given["paragraph_text"]), supporting))
        names.append(cells.text(given.get("idx", position)).strip())
    return tuple(paragraphs), tuple(names)


FORMAT = Format(_recognises, lambda table: ("cheatability",), _reader)
