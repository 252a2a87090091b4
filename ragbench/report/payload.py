"""The item browser's data: a payload of bounded size for each evaluation, and one of the texts that they share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ragbench.metrics.definitions import TaskDescription
from ragbench.metrics.groups import Group
from ragbench.metrics.traces import Traces
from ragbench.report.details import KINDS_WITH_CHUNKS, Details, TextPool, details_of, kind_of
from ragbench.report.packing import Payload, pack
from ragbench.spool import TEXT_ID

MAX_ROWS = 400_000
MAX_TEXT_BYTES = 96_000_000
MAX_POOL_BYTES = 48_000_000
# Texts are cut at the largest of these lengths that fits MAX_TEXT_BYTES. If none fits, items are left out.
TEXT_LIMITS = (8000, 4000, 2000, 1000, 500, 300, 200)
# Shortening a question saves little, since all systems share it.
QUESTION_LIMIT = 2000

_SEPARATOR = "\x1f"
_OF_ITEM = ("item_id", "question", "answers", "slices")
_TEXTS = ("response", "explanation", "error")
_OUTCOMES = ("status", "verdict", "decided_by", "score", "confidence")

# The groups of one task on one benchmark: one for each system, all with the same items.
Peers = Sequence[Group]


@dataclass(frozen=True, slots=True)
class _Selection:
    positions: NDArray[np.intp]
    text_limit: int
    text_bytes: int


def payloads_of(evaluations: Sequence[Peers], traces: Traces | None) -> tuple[list[Payload], Payload]:
    """Each evaluation's payload, and the pool's.

    Evaluations get equal shares of the limits, and what a small one doesn't use goes to the larger.
    """
    rows_left, bytes_left, pool = MAX_ROWS, MAX_TEXT_BYTES, TextPool()
    detailed_left = sum(kind_of(peers) is not None for peers in evaluations)
    payloads = {}
    smallest_first = sorted(enumerate(evaluations), key=lambda pair: len(pair[1]) * len(pair[1][0].table))
    for done, (index, peers) in enumerate(smallest_first):
        waiting = len(evaluations) - done
        # Details come with the chunks, which is what such a check is shown.
        shown = [] if traces is not None and kind_of(peers) in KINDS_WITH_CHUNKS else _shown_columns(peers)
        selection = _select(peers, shown, rows_left // waiting, bytes_left // waiting)
        room = (MAX_POOL_BYTES - pool.size) // max(detailed_left, 1)
        details = details_of(peers, selection.positions, traces, pool, room)
        detailed_left -= bool(details.kind)
        rows_left -= len(selection.positions) * len(peers)
        bytes_left -= selection.text_bytes
        payloads[index] = _encode(peers, selection, shown, details)
    texts = pack([("texts", pa.array(list(pool.positions), pa.large_string()))])
    return [payloads[index] for index in range(len(evaluations))], texts


def _select(peers: Peers, shown: Sequence[str], max_rows: int, max_bytes: int) -> _Selection:
    items, names = len(peers[0].table), (*_TEXTS, *shown)
    count = max(1, min(items, max_rows // len(peers)))
    while True:
        # Evenly spaced, since benchmarks are often sorted by category.
        positions = np.arange(count) * items // count
        shared = sum(_sizes(text, [QUESTION_LIMIT]) for name in _OF_ITEM for text in _texts(peers[0], name, positions))
        texts = (text for group in peers for name in names for text in _texts(group, name, positions))
        sizes = np.sum([_sizes(text, TEXT_LIMITS) for text in texts], axis=0) + shared
        for limit, size in zip(TEXT_LIMITS, sizes.tolist(), strict=True):
            if size <= max_bytes or count == 1:
                return _Selection(positions, limit, size)
        count = max(1, count * max_bytes // size)


def _shown_columns(peers: Peers) -> list[str]:
    """The `<check>_shown` columns, which exist for checks that are shown more than the response's text."""
    columns = (group.shown_column(check.name) for group in peers for check in group.description.checks)
    return [name for name in dict.fromkeys(columns) if name != "response"]


def _score_columns(group: Group) -> dict[str, str]:
    """The score columns that the task's main metrics average, each with its metric's title."""
    task = group.description
    # A yes or no that follows from the verdicts is in the response's badges already.
    shown = map(task.metric, task.details or [task.metrics[0].name])
    metrics = (each for each in shown if not (each.binary and each.rests_on))
    return {each.columns[0]: each.title for each in metrics if len(each.columns) == 1 and not (each.label or each.over)}


def _sizes(text: pa.Array, limits: Sequence[int]) -> NDArray[np.int64]:
    """About how many bytes the text takes when cut at each of these numbers of characters."""
    whole = np.asarray(pc.binary_length(text).fill_null(0))
    characters = np.asarray(pc.utf8_length(text).fill_null(0)).clip(min=1)
    return np.array([np.minimum(whole, whole * limit // characters).sum() for limit in limits])


def _texts(group: Group, name: str, positions: NDArray[np.intp]) -> Iterable[pa.Array]:
    """Some rows of any column, as text, in pieces."""
    column = group.table[name].take(positions)
    if column.type == TEXT_ID:
        return group.spool.pieces(column)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), _SEPARATOR)
    elif pa.types.is_floating(column.type):
        column = pc.round(column, 3)
    return [column.cast(pa.large_string()).combine_chunks()]


def _encode(peers: Peers, selection: _Selection, shown: Sequence[str], details: Details) -> Payload:
    first = peers[0]
    task, main = first.description, first.description.metrics[0]
    checks, scores = [check.name for check in task.checks], _score_columns(first)
    probed = _probe_columns(task)
    names = [*_OF_ITEM, *_TEXTS, *shown, *_OUTCOMES, *checks, *(f"{check}_label" for check in checks), *scores, *probed]
    shortened = []

    def columns() -> Iterator[tuple[str, pa.Array]]:
        for name in dict.fromkeys(names):
            values, cut = _column(peers, name, selection)
            shortened.append(cut)
            yield name, values.combine_chunks()
        # The prefix keeps them apart from the columns that a user's task names.
        yield from ((f"${name}", values) for name, values in details.columns.items())

    packed = pack(columns())
    header = {
        "benchmark": first.benchmark,
        "task": first.task,
        "title": f"{first.benchmark} · {task.title}",
        "systems": [group.system for group in peers],
        "items": len(selection.positions),
        "allItems": len(first.table),
        "shortened": sum(shortened),
        "textLimit": selection.text_limit,
        "scores": scores,
        "checks": checks,
        # A ratio's items show its denominator as their score.
        "lowerIsBetter": main.lower_is_better and not main.over,
        "probed": probed,
        "details": details.kind,
        "detailedItems": details.items,
        "lacksDetails": not details.kind and _should_have_details(peers),
        "lacksReasons": not details.has_reasons and _lacks_reasons(peers),
    }
    return Payload(packed.header | header, packed.data)


def _probe_columns(task: TaskDescription) -> list[str]:
    """The oracle's and the probe's score, for a task that has a probe."""
    ratios = (metric for metric in task.metrics if metric.setting == "probe" and len(metric.over) == 1)
    return next(([*metric.over, *metric.columns] for metric in ratios), [])


def _should_have_details(peers: Peers) -> bool:
    """Whether the run is from before details were recorded, and this task probes or ranks chunks."""
    task = peers[0].description
    ranks_chunks = any(column.startswith("mrr_at_") for column in task.score_columns)
    recorded = peers[0].has_details
    return not recorded and (ranks_chunks or bool(_probe_columns(task)))


def _lacks_reasons(peers: Peers) -> bool:
    judged = [(group, group.equals("decided_by", "judge") | group.equals("decided_by", "fallback")) for group in peers]
    return any(rows.any() for _, rows in judged) and not any(
        group.has("explanation")[rows].any() for group, rows in judged
    )


def _column(peers: Peers, name: str, selection: _Selection) -> tuple[pa.ChunkedArray, int]:
    """A column as text, one system after another, and how many of its values were shortened."""
    groups, limit = (peers[:1], QUESTION_LIMIT) if name in _OF_ITEM else (peers, selection.text_limit)
    pieces = [_shorten(text, limit) for group in groups for text in _texts(group, name, selection.positions)]
    return pa.chunked_array([text for text, _ in pieces], pa.large_string()), sum(count for _, count in pieces)


def _shorten(text: pa.Array, limit: int) -> tuple[pa.Array, int]:
    if (pc.max(pc.binary_length(text)).as_py() or 0) <= limit:
        return text, 0
    long = pc.greater(pc.utf8_length(text), limit)
    ellipsis, nothing = pa.scalar("…", pa.large_string()), pa.scalar("", pa.large_string())
    start = pc.utf8_slice_codeunits(text, 0, limit)
    return pc.binary_join_element_wise(start, pc.if_else(long, ellipsis, nothing), nothing), pc.sum(long).as_py()
