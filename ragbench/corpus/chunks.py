"""Cut documents into chunks, at paragraphs and sentences where that is possible."""

from collections.abc import Iterable
from dataclasses import dataclass

from semantic_text_splitter import TextSplitter

from ragbench.corpus.documents import Document


@dataclass(frozen=True, slots=True)
class Chunk:
    document: Document
    text: str

    @property
    def heading(self) -> str:
        byline = self.document.byline
        return " ".join(f"{self.document.title} {f'({byline})' if byline else ''}".split())

    @property
    def with_heading(self) -> str:
        return f"{self.heading}\n{self.text}".strip()


def cut_into_chunks(documents: Iterable[Document], size: int) -> list[Chunk]:
    """Each has at most `size` characters, and none overlap."""
    splitter = TextSplitter(size)
    return [Chunk(document, text) for document in documents for text in splitter.chunks(document.text)]
