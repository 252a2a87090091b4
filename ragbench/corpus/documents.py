"""Read a corpus from a folder of text and Markdown files, or from a table."""

import hashlib
import io
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ragbench import files
from ragbench.config.loading import parse_yaml
from ragbench.config.schema import FileConfig
from ragbench.console import shorten
from ragbench.datasets import Sources
from ragbench.datasets.tables import cells, limits
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.text import decode
from ragbench.errors import InputError

_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
_COLUMNS = {
    "id": ("id", "_id", "doc_id", "document_id", "docid"),
    "title": ("title", "headline"),
    "text": ("text", "body", "content", "contents", "page_content", "passage", "document"),
    "source": ("source",),
    "date": ("date", "published_at"),
}
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"\A\s*#{1,6}[ \t]+(.+)")
_DATE_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str
    text: str
    source: str = ""
    date: str = ""

    @property
    def byline(self) -> str:
        """Questions refer to articles by their source and date, so a model is shown these."""
        return ", ".join(filter(None, (self.source, self.date)))


def content_id(*parts: str) -> str:
    """The letter stops a spreadsheet from reading the id as a number."""
    return "d" + hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def read_corpus(config: FileConfig, sources: Sources, notes: list[str]) -> list[Document]:
    """Its documents, without those that are empty or stand twice."""
    is_text = isinstance(config.path, str) and (files.is_folder(config.path) or _is_text_file(config.path))
    name = config.path if is_text else sources.table(config, _COLUMNS["text"]).name
    every = list(_from_files(config, sources, notes) if is_text else _from_table(config, sources))
    if empty := [each.id for each in every if not each.text]:
        notes.append(f"{name}: {len(empty):,} of {len(every):,} documents are empty and left out: {_listed(empty)}")
    documents = list(dict.fromkeys(each for each in every if each.text))
    if repeats := len(every) - len(empty) - len(documents):
        notes.append(f"{name}: {repeats:,} of its rows repeat an earlier one, and count only once.")
    if not documents:
        raise InputError(f"{name}: every document is empty. Is it the right corpus?")
    check_ids(name, documents)
    return documents


def check_ids(name: str, documents: Sequence[Document]) -> None:
    if repeated := [each for each, count in Counter(each.id for each in documents).items() if count > 1]:
        raise InputError(f"{name}: different documents have the same id: {_listed(repeated)}. Give each its own.")


def _listed(names: Sequence[str]) -> str:
    return shorten(", ".join(names[:5]), 200) + (", …" if names[5:] else "")


def _is_text_file(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def _from_table(config: FileConfig, sources: Sources) -> Iterator[Document]:
    table = sources.table(config, _COLUMNS["text"])
    columns = {role: (table.require if role == "text" else table.find)(*names) for role, names in _COLUMNS.items()}
    for position in table.select(config.where):
        row = table.rows[position]
        try:
            fields = {role: cells.text(row.get(column)).strip() for role, column in columns.items() if role != "id"}
            own_id = cells.identifier(row.get(columns["id"]))
        except CellError as problem:
            raise table.error(position, problem) from None
        yield Document(own_id or content_id(*fields.values()), **fields)


def _from_files(config: FileConfig, sources: Sources, notes: list[str]) -> Iterator[Document]:
    """A document's id is its path within the folder."""
    for setting in ("where", "columns", "sheet", "rows", "sha256"):
        if getattr(config, setting):
            raise InputError(f"{config.path}: {setting} is for a corpus that is a table.")
    if files.is_folder(config.path):
        visible = sorted(name for name in files.walk(config.path) if not re.search(r"(^|/)(\.|__MACOSX/)", name))
        locations = {name: files.join(config.path, name) for name in visible if _is_text_file(name)}
    else:
        visible, locations = [], {PurePosixPath(config.path).name: config.path}
    kinds = Counter(PurePosixPath(name).suffix or "no suffix" for name in visible if name not in locations)
    others = _listed([f"{count:,} {suffix}" for suffix, count in kinds.most_common()])
    if not locations:
        remedy = f"It has {others}: convert them to text, or name a table's file." if kinds else "It is empty."
        raise InputError(f"{config.path}: has no {', '.join(_SUFFIXES)} files. {remedy}")
    if kinds:
        notes.append(f"{config.path}: files that aren't text or Markdown are left out: {others}")
    digest = hashlib.sha256()
    for name, location in locations.items():
        content = files.read_bytes(location, at_most=limits.MAX_BYTES)
        digest.update(f"{name}\0{len(content)}\0".encode(errors="replace") + content)
        text, guessed = decode(location, io.BytesIO(content), config.encoding)
        notes += guessed
        try:
            yield _document(cells.text(name), cells.text("".join(text.blocks())))
        except CellError as problem:
            raise InputError(f"{location}: {problem}") from None
    sources.hashes[config.path] = digest.hexdigest()


def _document(name: str, text: str) -> Document:
    """Its title is that of its front matter, or its opening heading, or its file's name."""
    fields: dict[str, Any] = {}
    if found := _FRONT_MATTER.match(text):
        # Text between two rules is no front matter.
        with suppress(InputError, tomllib.TOMLDecodeError):
            given = parse_yaml(found[2], name, as_text=True) if found[1] == "---" else tomllib.loads(found[2])
            if isinstance(given, dict):
                fields, text = given, text[found.end() :]
    title, date = (
        str(each) if (each := fields.get(key)) and not isinstance(each, dict | list) else ""
        for key in ("title", "date")
    )
    heading, stem = _HEADING.match(text), PurePosixPath(name).stem
    dated = _DATE_IN_NAME.match(stem)
    title = title or (heading[1].strip("# \t") if heading else stem)
    return Document(name, title.strip(), text.strip(), date=date or (dated[0] if dated else ""))
