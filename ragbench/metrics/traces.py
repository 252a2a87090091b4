"""The rows of traces.parquet: what each system was given and gave back, and a summary of the numbers among that."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.metrics.groups import Group, runs_of_equal
from ragbench.spool import TEXT_ID, Spool, cut_into_pieces

TRACE_VERSION = 1
TEXT, _NUMBERS = pa.large_string(), pa.list_(pa.int32())
# As they are in memory, where long texts are ids in the spool.
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["benchmark", "system", "item_id", "input_id", "setting", "question"], TEXT),
        **dict.fromkeys(["paragraph_ids", "evidence_paragraph_ids"], _NUMBERS),
        "response": TEXT_ID,
        "declined": pa.bool_(),
        "support": _NUMBERS,
        "confidence": pa.float64(),
        **dict.fromkeys(["retrieved", "retrieved_ids"], pa.list_(TEXT_ID)),
        "latency_s": pa.float64(),
        **dict.fromkeys(["prompt_tokens", "completion_tokens"], pa.int32()),
        "fields": TEXT_ID,
        "error": TEXT,
    }
)
_TEXTS, _LISTS_OF_TEXTS = ("response", "fields"), ("retrieved", "retrieved_ids")
# As they are in the file.
TRACE_SCHEMA = pa.schema(
    each.with_type(TEXT if each.name in _TEXTS else pa.list_(TEXT) if each.name in _LISTS_OF_TEXTS else each.type)
    for each in SCHEMA
)
_MEASURED = ("latency_s", "prompt_tokens", "completion_tokens")
_PERCENTILES = (50, 90, 95, 99)
# A mapping from each chunk's id to its score would otherwise give thousands of names.
_MOST_NAMES = 50


class Traces:
    """By benchmark and system."""

    def __init__(self, tables: Mapping[tuple[str, str], pa.Table], spool: Spool) -> None:
        self._tables, self._spool = tables, spool

    @classmethod
    def read(cls, pieces: Iterable[pa.Table], spool: Spool) -> Self:
        """From the rows of the file."""
        parts: dict[Any, list[pa.Table]] = {}
        for piece in pieces:
            columns = {name: spool.add(piece[name]) for name in _TEXTS}
            columns |= {name: spool.add_lists(piece[name]) for name in _LISTS_OF_TEXTS}
            piece = pa.table([columns.get(name, piece[name]) for name in SCHEMA.names], names=SCHEMA.names).cast(SCHEMA)
            for key, rows in runs_of_equal(piece, ("benchmark", "system")):
                parts.setdefault(key, []).append(rows)
        return cls({key: pa.concat_tables(own) for key, own in parts.items()}, spool)

    def pieces(self) -> Iterator[pa.Table]:
        """The rows of the file, a few megabytes at a time."""
        for table in self._tables.values():
            sizes = self._spool.sizes(table["response"]) + self._spool.sizes(table["fields"])
            chunks = table["retrieved"].combine_chunks()
            np.add.at(sizes, pc.list_parent_indices(chunks).to_numpy(), self._spool.sizes(chunks.flatten()))
            for piece in (table[rows] for rows in cut_into_pieces(sizes)):
                columns = {name: self._spool.read(piece[name]) for name in _TEXTS}
                columns |= {name: self._spool.read_lists(piece[name]) for name in _LISTS_OF_TEXTS}
                yield pa.table([columns.get(name, piece[name]) for name in SCHEMA.names], schema=TRACE_SCHEMA)

    def of_items(self, group: Group) -> pa.Table:
        """For each of the group's items, what the system gave back for the plain question, or nulls."""
        table = self._tables.get((group.benchmark, group.system), SCHEMA.empty_table())
        table = table.select(["item_id", "setting", "retrieved", "retrieved_ids", "confidence"])
        table = table.filter(pc.equal(table["setting"], "plain"))
        rows = table.take(pc.index_in(group.table["item_id"].cast(TEXT), table["item_id"].combine_chunks()))
        ids = self._spool.read_lists(rows["retrieved_ids"])
        return rows.select(["retrieved", "confidence"]).append_column("retrieved_ids", ids)

    def measures(self) -> Iterator[dict[str, Any]]:
        """`measures` in summary.json: the mean and percentiles of each number, over the inputs that didn't fail."""
        for (benchmark, system), table in self._tables.items():
            table = table.select(["setting", *_MEASURED, "fields"]).filter(pc.is_null(table["error"]))
            for setting in table["setting"].unique().to_pylist():
                for name, values in self._numbers(table.filter(pc.equal(table["setting"], setting))).items():
                    percentiles = zip(_PERCENTILES, np.percentile(values, _PERCENTILES).tolist(), strict=True)
                    yield {
                        "benchmark": benchmark,
                        "system": system,
                        "setting": setting,
                        "name": name,
                        "n": len(values),
                        "mean": float(np.mean(values)),
                        **{f"p{percent}": value for percent, value in percentiles},
                    }

    def _numbers(self, table: pa.Table) -> dict[str, list[float]]:
        ours = {name: values for name in _MEASURED if (values := table[name].drop_null().to_pylist())}
        theirs: dict[str, list[float]] = {}
        for fields in self._spool.each(table["fields"].drop_null()):
            for name, value in _numbers_in(json.loads(fields)):
                theirs.setdefault(f"returned_{name}" if name in ours else name, []).append(value)
        return ours | dict(sorted(theirs.items(), key=lambda entry: -len(entry[1]))[:_MOST_NAMES])


def _numbers_in(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    """A nested one is named by its path, as `usage.cost`. Ids are numbers that measure nothing."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _numbers_in(value, f"{prefix}{name}.")
        elif type(value) in (int, float) and abs(value) < 1e100 and not f"_{name}".lower().endswith("_id"):
            yield prefix + name, float(value)
