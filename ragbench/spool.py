"""Text that waits in a temporary file, so that the driver's memory doesn't grow with the sweep.

Responses, retrieved chunks, requests and explanations are added here once. The tables that pass between the stages
hold only their ids, and whoever needs the text reads it back a piece at a time.
"""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ragbench.errors import RagbenchError

# The type of a column of ids.
TEXT_ID = pa.int64()
# The id of the empty text, in every spool.
EMPTY = 0
PIECE_BYTES = 8 << 20

# A small run never touches the disk.
_IN_MEMORY_BYTES = 32 << 20
_PIECE_ROWS = 1 << 16
_NO_TEXT = -1

Ids: TypeAlias = pa.Array | pa.ChunkedArray | NDArray[np.intp]


class Spool:
    """It is thread-safe. Its file has no name, so nothing is left behind even if the process is killed."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        # Text i lies between offsets i and i + 1. The array has room to grow.
        self._offsets = np.zeros(1024, dtype=np.int64)
        self._count = 1

    def add(self, texts: Iterable[str | None] | pa.Array | pa.ChunkedArray) -> pa.Array:
        """The texts' ids, with a null for each None. A generator is consumed a piece at a time."""
        if isinstance(texts, pa.Array):
            return self._add_array(texts)
        arrays = texts.chunks if isinstance(texts, pa.ChunkedArray) else _as_arrays(texts)
        return pa.concat_arrays([pa.array([], TEXT_ID), *map(self._add_array, arrays)])

    def add_lists(self, lists: pa.ChunkedArray) -> pa.Array:
        """For each list of texts, the list of their ids."""
        return _each_list(lists, self.add)

    def read(self, ids: Ids) -> pa.Array:
        """These texts, all at once. For many, use `pieces` or `each`."""
        numbers = _as_numbers(ids)
        starts, ends = self._bounds(numbers)
        offsets = np.concatenate([[0], np.cumsum(ends - starts)])
        # Texts that are adjacent in the file are fetched with one read.
        starts, ends = starts[ends > starts], ends[ends > starts]
        gaps = starts[1:] != ends[:-1]
        runs = zip([*starts[:1], *starts[1:][gaps].tolist()], [*ends[:-1][gaps].tolist(), *ends[-1:]], strict=True)
        with self._lock:
            content = b"".join([self._read_bytes(start, end) for start, end in runs])
        valid = pa.py_buffer(np.packbits(numbers != _NO_TEXT, bitorder="little"))
        buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(content)]
        return pa.Array.from_buffers(pa.large_string(), len(numbers), buffers)

    def read_lists(self, lists: pa.ChunkedArray) -> pa.Array:
        """For each list of ids, the list of their texts."""
        return _each_list(lists, self.read)

    def pieces(self, ids: Ids) -> Iterator[pa.Array]:
        """These texts in order, a few megabytes at a time."""
        numbers = _as_numbers(ids)
        return (self.read(numbers[piece]) for piece in cut_into_pieces(self.sizes(numbers)))

    def each(self, ids: Ids) -> Iterator[str]:
        """These texts one by one, with the empty text for a null."""
        return (text or "" for piece in self.pieces(ids) for text in piece.to_pylist())

    def sizes(self, ids: Ids) -> NDArray[np.intp]:
        """Each text's length in bytes."""
        starts, ends = self._bounds(_as_numbers(ids))
        return (ends - starts).astype(np.intp)

    def characters(self, ids: Ids) -> NDArray[np.intp]:
        lengths = (pc.utf8_length(piece).fill_null(0).to_numpy() for piece in self.pieces(ids))
        return np.concatenate([np.empty(0, np.intp), *lengths])

    def _bounds(self, numbers: NDArray[np.intp]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        numbers = np.maximum(numbers, EMPTY)
        return self._offsets[numbers], self._offsets[numbers + 1]

    def _read_bytes(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)

    def _add_array(self, texts: pa.Array) -> pa.Array:
        lengths = pc.binary_length(texts).fill_null(0).to_numpy()
        ids = np.full(len(texts), EMPTY, dtype=np.int64)
        if count := int(np.count_nonzero(lengths)):
            content = texts.filter(lengths > 0).buffers()[2][: int(lengths.sum())]
            with self._lock:
                first, end = self._count, self._offsets[self._count]
                self._write_bytes(int(end), content)
                if first + count >= len(self._offsets):
                    self._offsets = np.pad(self._offsets, (0, first + count))
                self._offsets[first + 1 : first + count + 1] = end + np.cumsum(lengths[lengths > 0])
                self._count += count
            ids[lengths > 0] = np.arange(first, first + count)
        return pa.array(ids, mask=texts.is_null().to_numpy(zero_copy_only=False))

    def _write_bytes(self, offset: int, content: pa.Buffer) -> None:
        try:
            self._file.seek(offset)
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise RagbenchError(
                f"{tempfile.gettempdir()}: the temporary file of responses can't be written: {error.strerror}. "
                "Make room there, or set TMPDIR to a folder that has it."
            ) from error


def cut_into_pieces(sizes: NDArray[np.intp]) -> Iterator[slice]:
    """Runs of rows of about PIECE_BYTES each, given each row's size. A row is never split."""
    numbers = (np.cumsum(sizes) - sizes) // PIECE_BYTES + np.arange(len(sizes)) // _PIECE_ROWS
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return (slice(start, end) for start, end in pairwise([*starts, len(sizes)]))


def _each_list(lists: pa.ChunkedArray, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    whole = lists.combine_chunks()
    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(whole).fill_null(0).to_numpy())]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, change(whole.flatten()), mask=whole.is_null())


def _as_numbers(ids: Ids) -> NDArray[np.intp]:
    return ids if isinstance(ids, np.ndarray) else np.asarray(ids.fill_null(_NO_TEXT).to_numpy(), dtype=np.intp)


def _as_arrays(texts: Iterable[str | None]) -> Iterator[pa.Array]:
    piece: list[str | None] = []
    size = 0
    for text in texts:
        piece.append(text)
        size += len(text or "")
        if size >= PIECE_BYTES:
            yield pa.array(piece, pa.large_string())
            piece, size = [], 0
    yield pa.array(piece, pa.large_string())
