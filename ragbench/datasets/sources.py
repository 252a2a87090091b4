"""The input files of one run: their hashes, and the tables of the latest few."""

import hashlib
import io
import json
import os
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from ragbench import files
from ragbench.config.schema import FileConfig
from ragbench.datasets import catalogue, columns, layouts
from ragbench.datasets.index import Index
from ragbench.datasets.tables import cells, columnar, limits, reading
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Hints, Table
from ragbench.datasets.taken import ColumnsTaken
from ragbench.errors import InputError

# How many earlier tables, and of what total size, may stay in memory while another file is read.
_TABLES_KEPT = 3
_BYTES_KEPT = 2**26


class Sources:
    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        # Of each benchmark that has been loaded, by its name.
        self.indexes: dict[str, Index] = {}
        self.taken = ColumnsTaken()
        # The entry of the config's `systems` that each system came from.
        self.entries: dict[str, str] = {}
        # The least recently used comes first. A DataFrame is kept with its table, or another could reuse its id.
        self._tables: dict[Hashable, tuple[Any, Table]] = {}

    def table(self, config: FileConfig, header_hints: Collection[str] = ()) -> Table:
        """The whole of a file or DataFrame, before `where`. Asking for one twice in a row parses it once."""
        source = config.path
        is_file = isinstance(source, str)
        renamed = columns.renamed(source if is_file else "DataFrame", config)
        hints = columns.hints(renamed, header_hints, (config.rows,) if config.rows else layouts.ROWS_AT)
        key = (source, config.sheet, config.encoding, hints) if is_file else id(source)
        if key in self._tables:
            _, table = self._tables.pop(key)
        else:
            self._make_room()
            table = layouts.with_layout(self._file_table(config, hints) if is_file else _frame_table(source))
        self._tables[key] = (source, table)
        self._record(table.name, table.sha256, config)
        if config.rows and table.rows_at != config.rows:
            raise InputError(
                f"{table.name}: has no JSON objects under {config.rows}; found {table.listing()}. Correct rows."
            )
        if not table.rows:
            raise InputError(f"{table.name}: has no rows. Is it the right file?")
        return replace(table, renamed=renamed)

    def check(self, config: FileConfig) -> str:
        """Hash a source that a plug-in will read, and give its name."""
        if not isinstance(config.path, str):
            return self.table(config).name
        filesystem, path = files.resolve(config.path)
        if config.sha256 or not (files.is_local(config.path) and filesystem.isdir(path)):
            with _opened(config.path) as file:
                self._record(config.path, _sha256(file), config)
        return config.path

    def _make_room(self) -> None:
        kept: dict[Hashable, tuple[Any, Table]] = {}
        room = _BYTES_KEPT
        for key, (source, table) in reversed(self._tables.items()):
            if len(kept) < _TABLES_KEPT and table.size <= room:
                kept[key] = (source, table)
                room -= table.size
        self._tables = dict(reversed(kept.items()))

    def _file_table(self, config: FileConfig, hints: Hints) -> Table:
        with _opened(config.path) as file:
            sha256 = _sha256(file)
            # Before parsing, so that a wrong download is reported as that and not as a faulty table.
            self._record(config.path, sha256, config)
            return replace(reading.read(config.path, file, hints, config.sheet, config.encoding), sha256=sha256)

    def _record(self, name: str, sha256: str, config: FileConfig) -> None:
        if config.sha256 and config.sha256.lower() != sha256:
            raise InputError(f"{name}: its sha256 is {sha256}, not {config.sha256}. Fetch it again, or correct sha256.")
        if self.hashes.setdefault(name, sha256) != sha256:
            raise _changed(name)


def same_source(a: FileConfig, b: FileConfig) -> bool:
    """Whether two configs name one table. One that has no `rows` takes the other's."""
    if a.rows and b.rows and a.rows != b.rows:
        return False
    if not (isinstance(a.path, str) and isinstance(b.path, str)):
        return a.path is b.path
    return _real_path(a.path) == _real_path(b.path) and cells.fold(a.sheet or "") == cells.fold(b.sheet or "")


def read_rows(config: FileConfig, sources: Sources, header_hints: Collection[str] = ()) -> list[dict[str, str]]:
    """A plain table as text. `header_hints` are names that its header has, to tell it from a title."""
    table = sources.table(config, header_hints)
    names = {column: table.single(column) for column in table.columns}
    names |= {role: table.require(role) for role in table.renamed}
    rows = []
    for position in table.select(config.where):
        try:
            rows.append({name: _as_text(table.rows[position].get(column)) for name, column in names.items()})
        except CellError as problem:
            raise table.error(position, problem) from None
    return rows


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return cells.text(cell)


def _real_path(location: str) -> str:
    return os.path.realpath(files.resolve(location)[1]) if files.is_local(location) else location


@contextmanager
def _opened(location: str) -> Iterator[BinaryIO]:
    """A seekable file with no name. A local one is read from disk as it is needed, and any other is downloaded."""
    path = Path(files.resolve(location)[1])
    readable = files.is_local(location) and os.access(path, os.R_OK) and path.is_file()
    if not readable or (before := path.stat()).st_size > limits.MAX_BYTES:
        # This also raises the error for a local file that is missing, unreadable or too large.
        yield io.BytesIO(_whole_file(location))
        return
    try:
        with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
            yield file
            after = os.fstat(named.fileno())
    except OSError as error:
        raise InputError(f"{location}: can't be read: {error}") from error
    # Otherwise the hash might not be of the bytes that were parsed.
    if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise _changed(location)


def _whole_file(location: str) -> bytes:
    try:
        return files.read_bytes(location, at_most=limits.MAX_BYTES)
    except files.MissingFileError as error:
        if command := catalogue.fetch_command(location):
            raise InputError(f"{error} To download it: {command}") from error
        raise


def _changed(name: str) -> InputError:
    return InputError(f"{name}: changed while it was being read. Run again once it is complete.")


def _sha256(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()


def _frame_table(frame: Any) -> Table:
    table = columnar.read_frame(f"DataFrame of {len(frame)} rows", frame)
    content = ascii(table.rows).encode()
    sha256 = hashlib.sha256(content).hexdigest()
    return replace(table, name=f"{table.name} ({sha256[:8]})", sha256=sha256, size=len(content))
