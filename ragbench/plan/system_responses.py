"""One system's responses on one evaluation, as columns. Their text and their chunks wait in the spool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import NoReturn, Self

import pyarrow as pa
import pyarrow.compute as pc

from ragbench.plan.evaluations import Evaluation
from ragbench.spool import TEXT_ID, Spool
from ragbench.types import Response

# A row is a Response. One whose text is null is missing.
_SCHEMA = pa.schema(
    {
        "text": TEXT_ID,
        "support": pa.list_(pa.int32()),
        "confidence": pa.float64(),
        "retrieved": pa.list_(TEXT_ID),
        "error": pa.large_string(),
        "declined": pa.bool_(),
        "retrieved_ids": pa.list_(TEXT_ID),
        "latency_s": pa.float64(),
        "fields": TEXT_ID,
        # Only from a model that ragbench runs.
        "prompt_tokens": pa.int32(),
        "completion_tokens": pa.int32(),
        # A label is either a word, or true or false.
        "label_word": pa.string(),
        "label_truth": pa.bool_(),
    }
)


class _ChunksNotKept(tuple[str, ...]):
    """Stands for the chunks in a task that didn't ask for them, which would otherwise take them to be empty."""

    def _refuse(self, *_: object) -> NoReturn:
        raise ValueError("it reads the retrieved chunks, so its check must set needs_retrieved=True")

    __bool__ = __len__ = __iter__ = __getitem__ = __contains__ = _refuse


@dataclass(frozen=True, eq=False)
class SystemResponses:
    """A row for each of the evaluation's inputs, item by item. Most tasks have one input an item: its question."""

    evaluation: Evaluation
    system: str
    spool: Spool
    table: pa.Table
    # For a system with a `corpus`, the id in the spool of each item's record of its chunks.
    chunk_records: Sequence[int] | None = None

    @classmethod
    def picked(
        cls,
        evaluation: Evaluation,
        system: str,
        spool: Spool,
        responses: pa.Table,
        by_input: Mapping[str, int],
        by_item: Mapping[str, int],
    ) -> Self:
        """Those that the evaluation takes from a table of responses, given the row of each input's and item's id."""
        if evaluation.probes:
            rows = [by_input.get(shown.id) for inputs in evaluation.inputs for shown in inputs]
        elif by_input:
            pairs = zip(evaluation.items, evaluation.inputs, strict=True)
            rows = [by_item.get(item.id, by_input.get(shown.id)) for item, (shown,) in pairs]
        else:
            rows = [by_item.get(item.id) for item in evaluation.items]
        return cls(evaluation, system, spool, responses.take(pa.array(rows, pa.int64())))

    def __iter__(self) -> Iterator[Response | None]:
        """Each response with its text, which is read back a piece at a time. None stands for a missing one."""
        table = self.table
        for present, text, support, confidence, chunks, label, error, declined, ids, latency_s, fields in zip(
            pc.is_valid(table["text"]).to_pylist(),
            self.spool.each(table["text"]),
            table["support"].to_pylist(),
            table["confidence"].to_pylist(),
            self._lists("retrieved"),
            self.labels(),
            table["error"].to_pylist(),
            table["declined"].to_pylist(),
            self._lists("retrieved_ids"),
            table["latency_s"].to_pylist(),
            self.spool.each(table["fields"]),
            strict=True,
        ):
            said = (text, None if support is None else tuple(support), confidence, chunks, label, error, bool(declined))
            yield Response(*said, ids, latency_s, fields or None) if present else None

    def _lists(self, name: str) -> Iterator[tuple[str, ...] | None]:
        column = self.table[name]
        if not self.evaluation.reads_retrieved:
            return repeat(_ChunksNotKept(), len(column))
        texts = self.spool.each(pc.list_flatten(column))
        return (
            None if count is None else tuple(islice(texts, count)) for count in pc.list_value_length(column).to_pylist()
        )

    def labels(self) -> list[bool | str | None]:
        pairs = zip(self.table["label_word"].to_pylist(), self.table["label_truth"].to_pylist(), strict=True)
        return [word or truth for word, truth in pairs]


def spooled(responses: Sequence[Response], spool: Spool) -> pa.Table:
    """Responses from a file, as a table."""

    def spooled_lists(lists: Sequence[tuple[str, ...] | None]) -> list[list[int] | None]:
        ids = iter(spool.add(text for texts in lists for text in texts or ()).to_pylist())
        return [None if texts is None else list(islice(ids, len(texts))) for texts in lists]

    columns = {
        "text": spool.add(each.text for each in responses),
        "support": [each.support for each in responses],
        "confidence": [each.confidence for each in responses],
        "retrieved": spooled_lists([each.retrieved for each in responses]),
        "error": [each.error for each in responses],
        "declined": [each.declined for each in responses],
        "retrieved_ids": spooled_lists([each.retrieved_ids for each in responses]),
        "latency_s": [each.latency_s for each in responses],
        "fields": spool.add(each.fields for each in responses),
        **dict.fromkeys(["prompt_tokens", "completion_tokens"], pa.nulls(len(responses), pa.int32())),
        "label_word": [each.label if isinstance(each.label, str) else None for each in responses],
        "label_truth": [each.label if isinstance(each.label, bool) else None for each in responses],
    }
    return pa.table(columns, schema=_SCHEMA)


def from_completions(completions: pa.Table) -> pa.Table:
    """Responses from a model or a function, as a table. They have no labels."""
    names = completions.column_names
    return pa.table(
        [completions[each.name] if each.name in names else pa.nulls(len(completions), each.type) for each in _SCHEMA],
        schema=_SCHEMA,
    )


def with_markers_as_errors(responses: pa.Table, spool: Spool, failure_markers: Sequence[str]) -> pa.Table:
    """What a pipeline writes when it has crashed must never pass for a refusal."""
    markers = {marker.strip().casefold() for marker in failure_markers}
    longest = max(map(len, markers), default=0)
    texts = (text.strip() for text in spool.each(responses["text"]))
    errors = [
        f"the response is the failure marker {text!r}" if len(text) <= longest and text.casefold() in markers else error
        for text, error in zip(texts, responses["error"].to_pylist(), strict=True)
    ]
    return responses.set_column(_SCHEMA.get_field_index("error"), "error", pa.array(errors, pa.large_string()))
