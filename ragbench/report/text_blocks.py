"""Tables and lines of plain text, laid out once, for the terminal, Markdown and a notebook to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TextTable:
    """The first `named` columns hold names, and the others figures."""

    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[object]]
    named: int = 1


@dataclass(frozen=True)
class Line:
    text: str
    # As the terminal shows it.
    style: Literal["", "bold", "dim", "yellow"] = ""


Block = TextTable | Line


def cell_text(cell: object) -> str:
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def within(text: str, longest: int) -> str:
    """A long text loses its middle, since the names of a grid's systems differ at the end."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 :]}"
