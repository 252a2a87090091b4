"""The rows of items.parquet for one benchmark, task and system."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ragbench.metrics.definitions import Metric, TaskDescription
from ragbench.metrics.intervals import Floats, Integers
from ragbench.spool import TEXT_ID, Spool, cut_into_pieces
from ragbench.types import question_key

Mask = NDArray[np.bool_]

# The column that says what a system with a `corpus` was shown. Other runs lack it.
RETRIEVED_CHUNKS = "retrieved_chunks"
# JSON that tells how an item got its score, such as each half's answer on the probe.
DETAILS = "details"

_NAMES = ("benchmark", "task", "system")


class Group:
    """One system's items on one evaluation.

    Columns of long text, such as `response`, hold ids in the spool, and `texts` reads the text.

    All the groups of one run share one spool.
    """

    def __init__(self, table: pa.Table, description: TaskDescription, spool: Spool) -> None:
        self.table, self.description, self.spool = table, description, spool

    @cached_property
    def benchmark(self) -> str:
        return str(self.table["benchmark"][0].as_py())

    @property
    def task(self) -> str:
        return self.description.name

    @cached_property
    def system(self) -> str:
        return str(self.table["system"][0].as_py())

    def with_table(self, table: pa.Table) -> Self:
        return type(self)(table, self.description, self.spool)

    def with_columns(self, columns: Mapping[str, Any]) -> Self:
        """A copy with these columns replaced."""
        table = self.table
        for name, values in columns.items():
            field = table.schema.field(name)
            is_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
            column = values.cast(field.type) if is_arrow else pa.array(values, field.type)
            # A column that stays empty keeps sharing its memory with the other groups'.
            if min(column.null_count, table[name].null_count) < len(table):
                table = table.set_column(table.schema.get_field_index(name), field, column)
        return self.with_table(table)

    def texts(self, column: str, rows: Integers) -> pa.Array:
        """These rows of a column of text ids, as text."""
        return self.spool.read(self.table[column].take(rows))

    def with_texts(self, rows: pa.Table) -> pa.Table:
        """Some of its rows and columns as items.parquet has them, with text in place of ids."""
        columns = (self.spool.read(each) if each.type == TEXT_ID else each for each in rows.columns)
        return pa.table(list(columns), names=rows.column_names)

    def pieces(self) -> Iterator[pa.Table]:
        """All its rows as items.parquet has them, a few megabytes at a time."""
        sizes = np.sum([self.spool.sizes(each) for each in self.table.columns if each.type == TEXT_ID], axis=0)
        return (self.with_texts(self.table[piece]) for piece in cut_into_pieces(sizes))

    @property
    def has_details(self) -> bool:
        """A folder of release 0.1.0 lacks the column, and a user's task may have a score of that name."""
        return DETAILS in self.table.column_names and self.table[DETAILS].type == TEXT_ID

    def shown_column(self, check: str) -> str:
        """The column that holds what this check is shown of a response."""
        name = f"{check}_shown"
        return name if name in self.table.column_names and self.has(name).any() else "response"

    def equals(self, column: str, value: object) -> Mask:
        mask: Mask = pc.equal(self.table[column], value).fill_null(False).to_numpy()
        return mask

    def has(self, column: str) -> Mask:
        mask: Mask = pc.is_valid(self.table[column]).to_numpy()
        return mask

    def numbers(self, column: str) -> Floats:
        """NaN where the column is null."""
        return np.asarray(self.table[column].to_numpy(), dtype=np.float64)

    def choice_indexes(self, column: str, choices: Sequence[str]) -> Integers:
        return choice_indexes(self.table[column], choices)

    def scores(self, metric: Metric) -> tuple[Floats, Floats]:
        """Each item's contribution to a metric's numerator (NaN if it has no score) and to its denominator."""
        ones = np.ones(len(self.table))
        if metric.label is not None:
            (check,) = metric.columns
            counts = self.has(check) & ~self.equals(check, metric.leaves_out) if metric.leaves_out else self.has(check)
            return np.where(counts, self.equals(check, metric.label), np.nan), ones
        top = np.sum([self.numbers(column) for column in metric.columns], axis=0)
        return top, np.sum([self.numbers(column) for column in metric.over], axis=0) if metric.over else ones

    def scored(self, metric: Metric) -> Mask:
        return ~np.isnan(self.scores(metric)[0])

    def unscored(self, metric: Metric) -> Mask:
        """The items that failed as a whole, and those that failed on this metric and kept their other scores."""
        whole = self.equals("status", "unscored")
        # Without its oracle or its probe an item has no score at all, so a lesser failure is another metric's.
        return whole if metric.setting in ("oracle", "probe") else whole | (self.has("error") & ~self.scored(metric))

    @cached_property
    def questions(self) -> Integers:
        """A number for each distinct question, since the items of one question aren't independent."""
        encoded = self.table["question"].combine_chunks().dictionary_encode()
        numbers: Integers = _numbered(tuple(encoded.dictionary.to_pylist()))[encoded.indices.to_numpy()]
        return numbers

    @cached_property
    def slices(self) -> dict[str, Integers]:
        column = self.table["slices"].combine_chunks()
        names = column.flatten().dictionary_encode()
        rows, numbers = pc.list_parent_indices(column).to_numpy(), names.indices.to_numpy()
        found = {name: rows[numbers == number] for number, name in enumerate(names.dictionary.to_pylist())}
        return {"all": np.arange(len(self.table)), **dict(sorted(found.items(), key=_simplest_first))}


@lru_cache(maxsize=4)
def _numbered(questions: tuple[str, ...]) -> Integers:
    """Number the questions, ignoring case and spacing. Cached, since a benchmark's systems share them."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(question_key(each), len(numbers)) for each in questions], dtype=np.intp)


def _simplest_first(entry: tuple[str, Integers]) -> tuple[int, str]:
    return entry[0].count("="), entry[0]


def choice_indexes(values: pa.Array | pa.ChunkedArray, choices: Sequence[str]) -> Integers:
    """Each value's index among the choices, or -1."""
    indexes = pc.index_in(values, pa.array(choices, values.type))
    return np.asarray(indexes.fill_null(-1).to_numpy(), dtype=np.intp)


def read_groups(pieces: Iterable[pa.Table], tasks: Mapping[str, TaskDescription], spool: Spool) -> list[Group]:
    """From the rows of items.parquet, in which a group's rows lie together. Long texts go to the spool."""
    shown = (f"{check.name}_shown" for task in tasks.values() for check in task.checks)
    long = {"response", "explanation", RETRIEVED_CHUNKS, DETAILS, *shown}
    parts: dict[tuple[str, ...], list[pa.Table]] = {}
    for piece in (piece for piece in pieces if len(piece)):
        columns = [
            spool.add(piece[name]) if name in long and not pa.types.is_floating(piece[name].type) else piece[name]
            for name in piece.column_names
        ]
        piece = pa.table(columns, names=piece.column_names)
        for key, rows in runs_of_equal(piece, _NAMES):
            parts.setdefault(key, []).append(rows)
    return [Group(pa.concat_tables(own), tasks[task], spool) for (_, task, _), own in parts.items()]


def runs_of_equal(table: pa.Table, names: Sequence[str]) -> Iterator[tuple[tuple[str, ...], pa.Table]]:
    """Each run of rows that agree in these columns, after their values there."""
    changes = np.any([pc.not_equal(table[name][1:], table[name][:-1]).to_numpy() for name in names], axis=0)
    for start, end in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(table)] if len(table) else []):
        yield tuple(table[name][start].as_py() for name in names), table[start:end]


def well_covered(groups: Sequence[Group], metric: Metric) -> list[Group]:
    """Those of one evaluation's groups that reach the coverage floor: half as many scored items as the best-covered."""
    counts = [int(group.scored(metric).sum()) for group in groups]
    return [group for group, count in zip(groups, counts, strict=True) if count and 2 * count >= max(counts)]


def by_evaluation(groups: Sequence[Group]) -> dict[tuple[str, str], list[Group]]:
    """The groups by benchmark and task. The groups of one evaluation have the same items in the same order."""
    peers: dict[tuple[str, str], list[Group]] = {}
    for group in groups:
        peers.setdefault((group.benchmark, group.task), []).append(group)
    return peers
