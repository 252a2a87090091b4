"""What one row of a response file says."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ragbench.config.schema import ResponsesConfig
from ragbench.datasets import columns
from ragbench.datasets.number_columns import number_columns
from ragbench.datasets.tables import cells, conversations
from ragbench.datasets.tables.cells import CellError
from ragbench.datasets.tables.table import Row, Table
from ragbench.retrieved import CHUNK_ID, CHUNK_TEXT, Chunks, read_chunks, without_score
from ragbench.types import RETRIEVAL_ONLY, Response

# The ends of a reply, in OpenAI's and Inspect's words, that leave a live system's item unscored too.
_UNFINISHED = ("length", "max_tokens", "model_length", "content_filter", "incomplete", "failed")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a benchmark's tasks read beside the response. A faulty cell that none of them reads doesn't stop a run."""

    retrieved: bool = False
    # The support, the confidence and whether the system declined.
    probe_fields: bool = False
    # The words that a label may be, besides true and false.
    choices: tuple[str, ...] = ()
    # The benchmark gives its evidence by id.
    retrieved_ids: bool = False


@dataclass(frozen=True, slots=True)
class ResponseColumns:
    response: str | None
    errors: tuple[str, ...]
    finish_reason: str | None
    label: str | None
    retrieved: str | None
    support: str | None
    confidence: str | None
    declined: str | None
    wanted: Wanted
    retrieved_ids: str | None
    # The columns of numbers to keep, by the name that they are kept under.
    numbers: Mapping[str, str]

    def read(self, row: Row, support: tuple[int, ...] | None = None) -> Response:
        retrieved = ids = confidence = None
        if self.retrieved:
            retrieved, ids = _parsed(_chunks, row.get(self.retrieved), needed=self.wanted.retrieved) or (None, None)
        if self.retrieved_ids:
            ids = _parsed(_chunk_ids, row.get(self.retrieved_ids), needed=self.wanted.retrieved_ids)
        if self.confidence:
            confidence = _parsed(_confidence, row.get(self.confidence), needed=self.wanted.probe_fields)
        declined = bool(self.declined and _parsed(_declined, row.get(self.declined), needed=self.wanted.probe_fields))
        label = _label(row.get(self.label), self.wanted.choices) if self.label else None
        cell = row.get(self.response)
        if self.response == "generated_answer" and isinstance(cell, list | dict):
            # NeMo parses a response that happens to be JSON before it writes it.
            cell = json.dumps(cell, ensure_ascii=False, default=str)
        text = cells.text(cell := conversations.reply(cell))
        error = None if text.strip() else self._failure(row, "" if declined else cell)
        if (reason := row.get(self.finish_reason)) in _UNFINISHED:
            error = f"the reply ended early, with {reason}"
        return Response(
            "" if error else text, support, confidence, retrieved, label, error, declined, ids, *self._measured(row)
        )

    def _measured(self, row: Row) -> tuple[float | None, str | None]:
        """The latency in seconds, and the other numbers as JSON. An empty cell is left out."""
        if not self.numbers:
            return None, None
        found = ((name, cells.number(row.get(column))) for name, column in self.numbers.items())
        numbers = {name: number for name, number in found if number is not None}
        if "latency_s" not in numbers and "latency_ms" in numbers:
            numbers["latency_s"] = numbers.pop("latency_ms") / 1000
        return numbers.pop("latency_s", None), json.dumps(numbers) if numbers else None

    def _failure(self, row: Row, cell: Any) -> str | None:
        stated = next(filter(None, map(row.get, self.errors)), None)
        if stated and isinstance(stated, list | dict):
            stated = json.dumps(stated, ensure_ascii=False, default=str)
        if stated and cells.truth(stated) is not False and (message := cells.text(stated).strip()):
            return message
        if self.response is None:
            return RETRIEVAL_ONLY
        return "the row has no response" if cells.is_null(cell) else None


def _parsed(parse: Callable[[Any], T], cell: Any, *, needed: bool) -> T | None:
    try:
        return parse(cell)
    except CellError:
        if needed:
            raise
        return None


def named_response(table: Table, config: ResponsesConfig) -> str | None:
    """The response column, if the config names it."""
    if column := _one(config.column):
        return table.named(column, "column")
    return table.require("response") if "response" in table.renamed else None


def find_columns(
    table: Table, config: ResponsesConfig, wanted: Wanted, response: str | None, notes: list[str]
) -> ResponseColumns:
    label = _one(config.label_column)
    return ResponseColumns(
        response,
        tuple(filter(None, (table.find("error"), *table.present(["error"] if table.default("error") else [])))),
        table.default("finish_reason"),
        table.named(label, "label_column") if label else None,
        table.find(*columns.RETRIEVED),
        table.find(*columns.SUPPORT),
        table.find(*columns.CONFIDENCE),
        table.find("declined"),
        wanted,
        table.find(*columns.RETRIEVED_IDS),
        number_columns(table, config, notes),
    )


def support(cell: Any, names: Sequence[str]) -> tuple[int, ...] | None:
    """The positions of the paragraphs that a cell names, given what each paragraph is called."""
    value = cells.structure(cell)
    if not isinstance(value, list | tuple):
        if not (words := cells.text(value).strip()):
            return None
        value = [words] if words in names else re.findall(r"[^\s,;\[\]]+", words)
    positions = []
    for one in value:
        # HotpotQA names a sentence: [title, index].
        name = cells.text(one[0] if isinstance(one, list | tuple) and len(one) == 2 else one).strip()
        name = name if name in names else cells.identifier(name)
        if name not in names:
            raise CellError(
                f"the support {cells.shown(name)} is not among the {len(names)} paragraphs of the input, "
                f"{cells.shown(list(names))}. Name only those, and set distractors as it was then."
            )
        positions.append(names.index(name))
    return tuple(dict.fromkeys(positions))


def _one(setting: str | list[str] | None) -> str | None:
    if isinstance(setting, list):
        # expand_systems has made a system of each column.
        (setting,) = setting
    return setting


def named_choice(cell: Any, choices: Sequence[str]) -> str | None:
    """The choice that a cell spells, whatever its case, and with spaces, hyphens and underscores alike."""
    written = cells.identifier(cell)
    if written in choices:
        return written
    return next((choice for choice in choices if cells.name(choice) == cells.name(written)), None)


def _label(cell: Any, choices: Sequence[str]) -> bool | str | None:
    if (choice := named_choice(cell, choices)) is not None:
        return choice
    if (truth := cells.truth(cell)) is None and cells.keyword(cell):
        raise CellError(
            f"the label is {cells.shown(cell)}. Write true, false or one of {', '.join(choices)}, or leave it empty."
        )
    return truth


def _confidence(cell: Any) -> float | None:
    if (value := cells.number(cell)) is None and cells.keyword(cell):
        raise CellError(f"the confidence is {cells.shown(cell)}. Write a finite number, or leave it empty.")
    return value


def _declined(cell: Any) -> bool:
    if (truth := cells.truth(cell)) is None and cells.keyword(cell):
        raise CellError(f"declined is {cells.shown(cell)}. Write true or false, or leave it empty.")
    return bool(truth)


def _chunks(cell: Any) -> Chunks | None:
    if cells.is_null(cell) or cell == "":
        return None
    listed = map(without_score, cells.entries(cell, "the retrieved column"))
    entries = [each if isinstance(each, dict) else cells.text(each) for each in listed]
    if (chunks := read_chunks(map(_with_plain_texts, entries))) is None:
        lacking = next(each for each in entries if not (read_chunks([_with_plain_texts(each)]) or [None])[0])
        raise CellError(f"the retrieved chunk {cells.shown(lacking)} has no text. Give it a text field.")
    return Chunks(
        chunks.texts and tuple(map(cells.text, chunks.texts)), chunks.ids and tuple(map(cells.identifier, chunks.ids))
    )


def _with_plain_texts(chunk: str | dict[Any, Any]) -> Any:
    """A table may hold a chunk's text or id as a number, and an empty text as a null."""
    if isinstance(chunk, str):
        return chunk
    fields = cells.record(chunk, "the retrieved column")
    texts = {key: cells.text(fields[key]) for key in CHUNK_TEXT if not isinstance(fields.get(key, {}), dict | list)}
    return fields | texts | {key: cells.text(fields[key]) for key in CHUNK_ID if isinstance(fields.get(key), float)}


def _chunk_ids(cell: Any) -> tuple[str, ...] | None:
    return None if cells.is_null(cell) or cell == "" else cells.identifiers(cell, "retrieved_ids")
