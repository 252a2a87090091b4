"""The cells that hold a question's gold evidence: as texts, or as the ids of chunks."""

import re
from typing import Any

from ragbench.datasets.tables import cells
from ragbench.datasets.tables.cells import CellError
from ragbench.retrieved import CHUNK_TEXT
from ragbench.types import Paragraph

_TEXT = (*CHUNK_TEXT, "fact", "evidence_text")
# Ragas' test set generator puts this before each piece of a multi-hop question.
_RAGAS_HOP = re.compile(r"\A<\d+-hop>\s*")


def pieces(cell: Any) -> list[dict[str, str]]:
    """Each has a `text`, and a `title`, a `byline` and a `quote` that may be empty."""
    return [_piece(each) for each in _entries(cell)]


def as_paragraph(piece: dict[str, str]) -> Paragraph:
    text = f"({piece['byline']}) {piece['text']}" if piece["byline"] else piece["text"]
    return Paragraph(piece["title"], text, supporting=True)


def _entries(cell: Any) -> list[Any]:
    """Several lines in one cell could be one piece or many."""
    if isinstance(cell, str) and cells.is_placeholder(cell.strip()):
        return []
    try:
        return cells.entries(cell, "evidence")
    except CellError:
        if isinstance(cell, str) and "\n" not in cell.strip() and not cell.lstrip().startswith(("[", "{")):
            return [cell]
        raise CellError(
            f'evidence is {cells.shown(cell)}. Write it as a JSON list: ["One piece.", "Another."]'
        ) from None


def _piece(given: Any) -> dict[str, str]:
    fields = {"text": given} if isinstance(given, str) else cells.record(given, "evidence")
    fields["text"] = next((fields[key] for key in _TEXT if fields.get(key)), "")
    piece = {key: cells.text(fields.get(key)).strip() for key in ("title", "text", "byline", "quote")}
    piece["text"] = _RAGAS_HOP.sub("", piece["text"])
    if not piece["text"]:
        raise CellError("a piece of evidence has no text. Add it, or remove the piece.")
    return piece
