"""Tables and lines for the terminal, in which no text is read as markup or as an escape code."""

import sys
from collections.abc import Iterable, Sequence
from typing import Literal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ragbench.console import printable
from ragbench.report.summary import Figure
from ragbench.report.text_blocks import cell_text

# The width to use when the output is not a terminal.
_LOG_WIDTH = 200
_WIDEST_WORD = 16


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _LOG_WIDTH)


def line(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=not sys.stdout.isatty())


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]], *, named: int = 1) -> None:
    """The first `named` columns hold names, and the others figures. An empty column is left out."""
    cells = [[printable(cell_text(cell)) for cell in row] for row in rows]
    kept = [index for index in range(len(heads)) if any(row[index] for row in cells)]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index in kept:
        texts = [printable(heads[index]), *(row[index] for row in cells)]
        # In a narrow terminal, break names across lines rather than figures or headings.
        least = max(len(word) for text in texts[: 1 if index < named else None] for word in text.split() or [""])
        justify: Literal["left", "right"] = "left" if index < named else "right"
        grid.add_column(Text(texts[0]), justify=justify, overflow="fold", min_width=min(least, _WIDEST_WORD))
    for row in cells:
        grid.add_row(*(Text(row[index]) for index in kept))
    line()
    line(title, "bold")
    _console().print(grid, crop=False)


def with_interval(figure: Figure | None) -> str:
    """A figure and its interval. The interval has no space in it, so that a narrow table can't wrap it."""
    return f"{figure.text} {figure.interval.replace(' ', '')}".strip() if figure else ""
