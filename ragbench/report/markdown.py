"""Tables and lines as Markdown for a pull request, in which no text is read as markup, a link or a mention."""

import re
from collections.abc import Iterable

from ragbench.report.escaping import markdown
from ragbench.report.text_blocks import Block, Line, TextTable, cell_text, within

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MOST_ROWS = 50
_LONGEST_CELL = 200
_LONGEST_LINE = 1000
_REST = "The command's own output has"
# GitHub links @name, #12, :emoji: and addresses even after a backslash, but not across a zero-width space.
_LINKED = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=[\w/])|(?<=www)(?=\.)", re.IGNORECASE)
_STARTS_A_LIST = re.compile(r"^(\d*)([-+=.)])")


def blocks_markdown(title: str, blocks: Iterable[Block]) -> str:
    parts, size = [f"## {title}"], 0
    for block in blocks:
        part = _table(block) if isinstance(block, TextTable) else _line(block)
        if (size := size + len(part) + 2) > _MOST_CHARACTERS:
            parts.append(f"{_REST} the rest.")
            break
        parts.append(part)
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(table: TextTable) -> str:
    def row(cells: Iterable[object]) -> str:
        return f"| {' | '.join(_text(cell_text(cell), _LONGEST_CELL) for cell in cells)} |"

    rule = "|" + " :-- |" * table.named + " --: |" * (len(table.heads) - table.named)
    lines = [f"### {_text(table.title, _LONGEST_LINE)}", "", row(table.heads), rule, *map(row, table.rows[:_MOST_ROWS])]
    if (more := len(table.rows) - _MOST_ROWS) > 0:
        lines += ["", f"{_REST} {more:,} more rows."]
    return "\n".join(lines)


def _line(line: Line) -> str:
    text = _STARTS_A_LIST.sub(r"\1\\\2", _text(line.text, _LONGEST_LINE))
    return text and {"bold": f"**{text}**", "yellow": f"- {text}"}.get(line.style, text)


def _text(text: str, longest: int) -> str:
    return markdown(_LINKED.sub("\N{ZERO WIDTH SPACE}", within(text, longest)))
