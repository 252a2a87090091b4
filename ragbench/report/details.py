"""What explains an item's score: the probe's halves, the gold evidence, the judged sentences and the retrieved chunks.

These repeat across systems and tasks, so the page has one pool that holds each distinct text once, and everything else
refers to a text by its position there. assets/details.js shows them.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ragbench.metrics.groups import DETAILS, Group
from ragbench.metrics.traces import Traces
from ragbench.report.detail_kinds import Evidence, Parts, parse_details

TEXT_LIMIT = 4000
MAX_CHUNKS = 50
KINDS_WITH_CHUNKS = ("evidence", "parts")
# The fields of `details` that hold a user's or a model's text.
_TEXT_FIELDS = frozenset({"response", "text", "title", "explanation"})
# What a text costs besides its own bytes, so that many tiny ones are bounded too.
_OVERHEAD_BYTES = 32
_ROWS_AT_ONCE = 1000
# The columns that the browser filters and counts by. Every row has them, even once the pool is full.
_OUTCOMES = ("cause", "refused", "first_hit")


class TextPool:
    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.size = 0
        # The pooled form of each list of chunks, by its ids, since the tasks of a benchmark share the lists.
        self.lists: dict[bytes, int] = {}

    def add(self, text: str) -> int:
        if (position := self.positions.get(text)) is None:
            position = self.positions[text] = len(self.positions)
            self.size += len(text.encode()) + _OVERHEAD_BYTES
        return position

    def add_shortened(self, text: str) -> int:
        return self.add(text if len(text) <= TEXT_LIMIT else text[:TEXT_LIMIT] + "…")

    def add_json(self, value: object) -> int:
        return self.add(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


@dataclass(slots=True)
class Details:
    """Of one evaluation."""

    # As in detail_kinds.py. None where the run recorded no details.
    kind: str | None = None
    # One system after another. `details` and `chunks` hold positions in the pool.
    columns: dict[str, pa.Array] = field(default_factory=dict)
    # How many of the first questions have theirs in the pool.
    items: int = 0
    has_reasons: bool = False


def details_of(
    peers: Sequence[Group], positions: NDArray[np.intp], traces: Traces | None, pool: TextPool, max_bytes: int
) -> Details:
    """Those of the items at these positions. They are pooled in order, until the pool has grown by `max_bytes`."""
    if (kind := kind_of(peers)) is None:
        return Details()
    found, full = Details(kind), pool.size + max_bytes
    columns: dict[str, list[str | None]] = {
        name: [None] * (len(peers) * len(positions)) for name in ("details", "chunks", *_OUTCOMES)
    }
    retrieved = [_retrieved(group, traces if kind in KINDS_WITH_CHUNKS else None) for group in peers]
    step = max(1, _ROWS_AT_ONCE // len(peers))
    for start in range(0, len(positions), step):
        if pool.size >= full and kind != "evidence":
            break
        block = positions[start : start + step]
        texts = [group.texts(DETAILS, block).to_pylist() for group in peers]
        chunks = [_Chunks(*pair, block, pool) for pair in zip(peers, retrieved, strict=True) if pool.size < full]
        for at in range(len(block)):
            has_room = pool.size < full
            found.items += has_room
            for system, own in enumerate(texts):
                row = system * len(positions) + start + at
                if not own[at]:
                    continue
                details = parse_details(own[at])
                for name, value in _outcomes(details).items() if isinstance(details, Evidence) else ():
                    columns[name][row] = value
                found.has_reasons |= isinstance(details, Parts) and any(each.explanation for each in details.parts)
                if has_room:
                    columns["details"][row] = str(pool.add_json(_pooled(details, pool)))
                    columns["chunks"][row] = chunks[system].pooled(at)
    found.columns = {name: pa.array(values, pa.large_string()) for name, values in columns.items()}
    return found


def kind_of(peers: Sequence[Group]) -> str | None:
    for group in peers:
        if group.has_details and len(rows := np.flatnonzero(group.has(DETAILS))):
            return parse_details(group.texts(DETAILS, rows[:1])[0].as_py()).kind
    return None


def _outcomes(details: Evidence) -> dict[str, str | None]:
    ranks = [each.rank for each in details.evidence if each.rank]
    return {
        "cause": details.cause,
        "refused": {True: "refused", False: "not refused", None: None}[details.refused],
        "first_hit": str(min(ranks, default=0)) if details.evidence else None,
    }


def _pooled(value: object, pool: TextPool, name: str = "") -> object:
    """Details as JSON's types, with a position in the pool for each text."""
    if isinstance(value, str):
        return pool.add_shortened(value) if name in _TEXT_FIELDS else value
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    if isinstance(value, list):
        return [_pooled(each, pool) for each in value]
    if value is None or isinstance(value, int):
        return value
    return {key: _pooled(each, pool, key) for key, each in vars(value).items()}


def _retrieved(group: Group, traces: Traces | None) -> pa.Table | None:
    return None if traces is None else traces.of_items(group).select(["retrieved", "retrieved_ids"])


class _Chunks:
    """What one system retrieved for some items. Only the lists that the pool hasn't seen are read."""

    def __init__(self, group: Group, retrieved: pa.Table | None, block: NDArray[np.intp], pool: TextPool) -> None:
        self._pool = pool
        rows = [] if retrieved is None else retrieved.take(block).to_pylist()
        self._lists = [(row["retrieved"], row["retrieved_ids"]) for row in rows]
        self._keys = [hashlib.blake2b(repr(pair).encode(), digest_size=16).digest() for pair in self._lists]
        unseen = (texts or () for (texts, _), key in zip(self._lists, self._keys, strict=True) if key not in pool.lists)
        wanted = sorted({text for texts in unseen for text in texts[:MAX_CHUNKS] if text is not None})
        shortened = (text[: TEXT_LIMIT + 1] for text in group.spool.each(np.array(wanted, dtype=np.intp)))
        self._texts = dict(zip(wanted, shortened, strict=True))

    def pooled(self, at: int) -> str | None:
        if not self._lists or self._lists[at] == (None, None):
            return None
        pool, key = self._pool, self._keys[at]
        if key not in pool.lists:
            texts, ids = (each or [] for each in self._lists[at])
            chunks = {
                "count": max(len(texts), len(ids)),
                "texts": [pool.add_shortened(self._texts.get(text, "")) for text in texts[:MAX_CHUNKS]],
                "ids": [pool.add_shortened(each or "") for each in ids[:MAX_CHUNKS]],
            }
            pool.lists[key] = pool.add_json(chunks)
        return str(pool.lists[key])
