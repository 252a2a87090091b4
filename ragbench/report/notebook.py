"""What a notebook shows of a result: plain HTML, escaped, and small whatever the size of the run."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from ragbench import files
from ragbench.console import printable
from ragbench.report import grids
from ragbench.report.printing import with_interval
from ragbench.report.summary import Figure, Summary, results_of
from ragbench.report.text_blocks import Block, Line, TextTable, cell_text, within

_MOST_ROWS = 20
_MOST_CHARACTERS = 60_000
_LONGEST_CELL = 120
_LONGEST_LINE = 400
_MOST_SHORTFALLS = 5
# No colour of text is set, so that light and dark themes both work.
_STYLES = {
    "": "",
    "bold": "font-weight:bold",
    "dim": "opacity:.75",
    "yellow": "border-left:3px solid #d99a00;padding-left:.5em",
}


def results_html(summary: Summary, shortfalls: Sequence[str], folder: str) -> str:
    return blocks_html(_results_blocks(summary, shortfalls, folder), rest=".metrics")


def blocks_html(blocks: Iterable[Block], *, rest: str) -> str:
    """`rest` says where to find what is left out."""
    parts, size = [], 0
    for block in blocks:
        part = _table(block, rest) if isinstance(block, TextTable) else _line(block)
        if (size := size + len(part)) > _MOST_CHARACTERS:
            parts.append(_line(Line(f"The rest is left out here. See {rest}.", "yellow")))
            break
        parts.append(part)
    # These classes keep Jupyter from typesetting the text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _results_blocks(summary: Summary, shortfalls: Sequence[str], folder: str) -> Iterator[Block]:
    yield Line(f"ragbench results. The full report is {files.join(folder, 'report.html')}", "bold")
    yield from (Line(f"Incomplete: {each}", "yellow") for each in shortfalls[:_MOST_SHORTFALLS])
    if len(shortfalls) > _MOST_SHORTFALLS:
        yield Line(f"{len(shortfalls) - _MOST_SHORTFALLS:,} more are in .shortfalls.", "yellow")
    every = results_of(summary)
    for results in every:
        grid = grids.leaderboard(results, grids.answerable_half(results, every, summary))
        notes = grid.notes
        heads = [*grid.heads, *(": ".join(filter(None, [column.group, column.label])) for column in grid.columns)]
        rows = [[*labels, *(_figure(each, notes) for each in figures)] for labels, figures in grid.rows]
        yield TextTable(f"{grid.benchmark}: {grid.title}. {grid.caption}", heads, rows, len(grid.heads))
        yield from (Line(remark, "dim") for remark in grid.remarks[:_MOST_ROWS])
        yield from (Line(f"Note {number}: {note}", "yellow") for number, note in enumerate(notes[:_MOST_ROWS], 1))
    yield Line(f"Brackets hold 95% intervals, and n counts scored items. {grids.WHAT_A_RANK_MEANS}", "dim")


def _figure(figure: Figure | None, notes: list[str]) -> str:
    if figure is None:
        return ""
    note = f"note {notes.index(figure.note) + 1}" if figure.note else ""
    return ", ".join(filter(None, [f"{with_interval(figure)} n={figure.n:,}", figure.gaps, note]))


def _table(table: TextTable, rest: str) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        starts = (f'<{tag} style="text-align:{"left" if at < table.named else "right"}">' for at in range(len(cells)))
        texts = (_text(cell_text(cell), _LONGEST_CELL) for cell in cells)
        return f"<tr>{''.join(f'{start}{text}</{tag}>' for start, text in zip(starts, texts, strict=True))}</tr>"

    body = "".join(row("td", cells) for cells in table.rows[:_MOST_ROWS])
    more = len(table.rows) - _MOST_ROWS
    return (
        _line(Line(table.title, "bold"))
        + f"<table><thead>{row('th', table.heads)}</thead><tbody>{body}</tbody></table>"
        + (_line(Line(f"{more:,} more rows are in {rest}.", "dim")) if more > 0 else "")
    )


def _line(line: Line) -> str:
    return f'<p style="{_STYLES[line.style]}">{_text(line.text, _LONGEST_LINE)}</p>' if line.text else ""


def _text(text: str, longest: int) -> str:
    return escape(printable(within(text, longest)))
