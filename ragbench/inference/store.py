"""Finished model calls, by content hash: cache, checkpoint and de-duplication in one.

Each model has a folder of Parquet parts. A part is written once, atomically, under a name of its own, and is
deleted only after a larger part holds its rows. So runs can share a store without a lock.

Format 1 lacks the columns in _ADDED_IN_FORMAT_2. Its parts are read where they are, and never changed, so release
0.1.0 can go on using them.
"""

import io
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import accumulate
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ragbench import files
from ragbench.console import warn
from ragbench.errors import InputError, RagbenchError
from ragbench.inference.requests import COMPLETION, KEY
from ragbench.parquet import open_parquet, read_pieces, write_pieces

FORMAT_VERSION = 2
SCHEMA = pa.schema(
    [
        ("key", KEY),
        *COMPLETION,
        ("limits", pa.string()),
        # What answered, where the folder's name doesn't settle that: a function's source, and what `auto` picked.
        ("fingerprint", pa.string()),
        ("runtime", pa.string()),
        ("created", pa.float64()),
    ]
)
_ADDED_IN_FORMAT_2 = {"declined": False} | dict.fromkeys(
    ["refused", "retrieved_ids", "latency_s", "fields", "fingerprint", "runtime"]
)

# Once a folder has so many small parts, they are merged, up to _MERGED_BYTES of them into one.
_MANY_PARTS = 32
_SMALL_BYTES = 8 << 20
_MERGED_BYTES = 64 << 20
_LISTINGS = 5
_THREADS = 8
_DAMAGE = (pa.ArrowException, OSError, KeyError, ValueError)


class Store:
    def __init__(self, location: str) -> None:
        self.location = location

    def read(self, identity: str, keys: pa.Array, shrink: Callable[[pa.Table], pa.Table] = pa.table) -> pa.Table:
        """A model's rows for these keys. For one key, a success comes before a failure, and older before newer.

        Rows pass through `shrink` a piece at a time, so that the caller need never hold all their text.
        """
        wanted = np.sort(_short_keys(keys))

        def read_part(location: str, size: int) -> list[pa.Table] | None:
            try:
                # A small part takes one request, and a large one is read only where it has the keys.
                small = size < _SMALL_BYTES
                with nullcontext(io.BytesIO(files.read_bytes(location))) if small else files.reading(location) as file:
                    return [shrink(piece) for piece in _rows_with(file, wanted)]
            except InputError as error:
                if isinstance(error.__cause__, FileNotFoundError):
                    return None
                raise RagbenchError(str(error)) from error
            except _DAMAGE:
                warn(f"{location}: this part of the store is damaged, so its results are computed again.")
                return []

        found: dict[str, list[pa.Table] | None] = {}
        for _ in range(_LISTINGS if len(keys) else 0):
            # A part that vanishes was merged by another run, into one that a new listing shows.
            parts = self._parts(identity, version=1) | self._parts(identity)
            new = {location: size for location, size in parts.items() if location not in found}
            with ThreadPoolExecutor(_THREADS) as pool:
                found |= zip(new, pool.map(read_part, new, new.values()), strict=True)
            if all(found[location] is not None for location in new):
                break
        rows = pa.concat_tables(
            [shrink(SCHEMA.empty_table()), *(each for part in found.values() for each in part or ())]
        )
        order = pa.table({"failed": pc.is_valid(rows["failure"]), "created": rows["created"]})
        rows = rows.take(pc.sort_indices(order, [("failed", "ascending"), ("created", "ascending")]))
        return rows.filter(pc.is_in(rows["key"], keys)) if len(rows) else rows

    def append(
        self, identity: str, keys: pa.Array, completions: pa.Table, limits: str, fingerprint: str | None = None
    ) -> None:
        """`completions` may have a `runtime` column."""
        if count := len(completions):
            shared = {"limits": limits, "fingerprint": fingerprint, "runtime": None, "created": time.time()}
            columns = {name: pa.repeat(value, count) for name, value in shared.items()}
            columns |= dict(zip(completions.column_names, completions.columns, strict=True), key=keys)
            self._write(identity, [_as_stored(pa.table(columns))])

    def has_format_1(self, identity: str) -> bool:
        return bool(self._parts(identity, version=1))

    def tidy(self, identity: str) -> None:
        """Merge small parts, so that the store stays quick to open. Nothing depends on it succeeding."""
        small = {location: size for location, size in self._parts(identity).items() if size < _SMALL_BYTES}
        with suppress(RagbenchError, OSError):
            while len(small) >= _MANY_PARTS:
                totals = zip(list(small), list(accumulate(small.values())), strict=True)
                merging = [location for location, total in totals if total <= _MERGED_BYTES]
                self._merge(identity, merging)
                small = dict(list(small.items())[len(merging) :])

    def _merge(self, identity: str, locations: list[str]) -> None:
        """If one has vanished, another run is merging them, and the error leaves that to it."""
        damaged: set[str] = set()

        def pieces() -> Iterator[pa.Table]:
            for location, content in contents.items():
                try:
                    yield from map(_as_stored, read_pieces(open_parquet(io.BytesIO(content))))
                except _DAMAGE:
                    damaged.add(location)

        with ThreadPoolExecutor(_THREADS) as pool:
            contents = dict(zip(locations, pool.map(files.read_bytes, locations), strict=True))
            self._write(identity, pieces())
            for location in damaged:
                files.write_bytes(f"{location}.damaged", contents[location])
            list(pool.map(files.remove, locations))

    def _folder(self, identity: str, version: int = FORMAT_VERSION) -> str:
        return files.join(self.location, f"v{version}", identity)

    def _parts(self, identity: str, version: int = FORMAT_VERSION) -> dict[str, int]:
        folder = self._folder(identity, version)
        return {
            files.join(folder, name): size for name, size in files.sizes(folder).items() if name.endswith(".parquet")
        }

    def _write(self, identity: str, pieces: Iterable[pa.Table]) -> None:
        name = f"part-{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex}.parquet"
        with files.writing(files.join(self._folder(identity), name)) as file:
            write_pieces(file, SCHEMA, pieces, write_page_checksum=True)


def _rows_with(file: IO[bytes], wanted: NDArray[np.uint64]) -> Iterator[pa.Table]:
    """The rows whose short key is wanted. Of a row group that has none, only the keys are read."""
    part = open_parquet(file)

    def is_wanted(keys: pa.Array) -> NDArray[np.bool_]:
        short = _short_keys(keys.cast(KEY))
        mask: NDArray[np.bool_] = wanted[np.searchsorted(wanted, short).clip(max=len(wanted) - 1)] == short
        return mask

    for index in range(part.num_row_groups):
        batches = part.iter_batches(row_groups=[index], columns=["key"], use_threads=False)
        if any(is_wanted(batch["key"]).any() for batch in batches):
            for piece in read_pieces(part, [index]):
                if (mask := is_wanted(piece["key"].combine_chunks())).any():
                    yield _as_stored(piece.filter(mask))


def _short_keys(keys: pa.Array) -> NDArray[np.uint64]:
    """Each key as one number, which NumPy can search for. Arrow would hash all the wanted keys anew for each piece."""
    halves = np.frombuffer(keys.buffers()[1] or b"", np.uint64, 2 * len(keys), KEY.byte_width * keys.offset)
    short: NDArray[np.uint64] = halves[::2] ^ halves[1::2]
    return short


def _as_stored(piece: pa.Table) -> pa.Table:
    for name, value in _ADDED_IN_FORMAT_2.items():
        if name not in piece.column_names:
            piece = piece.append_column(name, pa.repeat(value, len(piece)))
    return piece.select(SCHEMA.names).cast(SCHEMA)
