"""Find documents that are nearly the same, by MinHash, in time that is linear in the corpus."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ragbench.corpus.words import words

# Two texts are near-duplicates if about this share of their runs of words is common to both.
_SIMILARITY, _RUN_WORDS = 0.7, 5
# Texts are compared only if they agree on all the hashes of some band.
_HASHES, _BAND = 64, 4
_RUNS_AT_ONCE = 4096
# Odd multipliers, each of which makes a hash function. A generator's stream could change with NumPy's release.
_MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(_HASHES)], dtype=np.uint64)


def near_duplicates(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs of indexes: enough of them to join each text to its near-duplicates, directly or through others."""
    signatures = np.array([_signature(text) for text in texts]).reshape(len(texts), _HASHES)
    for start in range(0, _HASHES, _BAND):
        band = signatures[:, start : start + _BAND].astype(np.uint64) @ _MULTIPLIERS[:_BAND]
        _, firsts, buckets = np.unique(band, return_index=True, return_inverse=True)
        later = np.flatnonzero(firsts[buckets] != np.arange(len(texts)))
        first = firsts[buckets[later]]
        alike = (signatures[first] == signatures[later]).mean(axis=1) >= _SIMILARITY
        yield from zip(first[alike].tolist(), later[alike].tolist(), strict=True)


def clusters(count: int, pairs: Iterable[tuple[int, int]]) -> NDArray[np.intp]:
    """A cluster's number for each of `count` things, given the pairs that belong together."""
    ends = np.array(list(pairs), dtype=np.intp).reshape(-1, 2)
    graph = coo_array((np.ones(len(ends), dtype=bool), (ends[:, 0], ends[:, 1])), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def _signature(text: str) -> NDArray[np.uint32]:
    hashes = np.array([zlib.crc32(word.encode()) for word in words(text) or [text]], dtype=np.uint64)
    width = min(_RUN_WORDS, len(hashes))
    runs = sliding_window_view(hashes, width) @ _MULTIPLIERS[:width]
    runs ^= runs >> np.uint64(32)
    starts = range(0, len(runs), _RUNS_AT_ONCE)
    least = np.min([np.outer(runs[at : at + _RUNS_AT_ONCE], _MULTIPLIERS).min(axis=0) for at in starts], axis=0)
    return np.asarray(least >> np.uint64(24), dtype=np.uint64).astype(np.uint32)
