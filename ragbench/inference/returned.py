"""What a user's function returned: a string, or a mapping whose fields are named as a response file's columns."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from ragbench.datasets import columns
from ragbench.datasets.tables import cells
from ragbench.engines.chat import without_thoughts
from ragbench.engines.replies import from_fields, is_list
from ragbench.redaction import redact_config
from ragbench.retrieved import as_id
from ragbench.types import Completion

# The response has a name from the first of these that the mapping has any of.
_RESPONSE_NAMES = (("response",), columns.RESPONSE, columns.OTHER_RESPONSE, columns.ANSWER)
# The optional fields, each with the other names that it may have.
_OPTIONAL = {"retrieval_list": columns.RETRIEVED, "support": columns.SUPPORT, "confidence": columns.CONFIDENCE}
# As JSON. A longer field, such as a matrix of embeddings, isn't kept.
_LONGEST_FIELD = 100_000


def read_returned(value: Any) -> Completion:
    if isinstance(value, str):
        value = {"response": value}
    if not isinstance(value, Mapping):
        return _failed(f"the function returned {type(value).__name__}, not a string or a mapping with `response`")
    # A name that is spelt as ours comes before one that only differs in case or spacing.
    fields = {cells.name(str(name)): inner for name, inner in value.items()} | dict(value)
    names = next(filter(None, (_present(fields, each) for each in _RESPONSE_NAMES)), [])
    if len(names) > 1:
        return _failed(f"the function returned {' and '.join(names)}. Name the one to score `response`")
    text = fields[names[0]] if names else None
    if isinstance(text, str) and (text := without_thoughts(text)) is None:
        return _failed("the response ends in the middle of a thought")
    declined = fields.get("declined")
    if declined is not None and not (isinstance(declined, int | np.bool_) and declined in (0, 1)):
        return _failed("in the reply, `declined` is not true or false")
    if text in (None, "") and (error := fields.get("error")):
        return _failed(f"the function returned the error: {error}")
    found = {name: pair for name in _OPTIONAL if (pair := _optional(fields, name))}
    read = {name: inner for name, (_, inner) in found.items()}
    completion = from_fields({"response": "" if text is None and declined else text, **read}, "response")
    if completion.failure:
        return completion
    used = {*names, "declined", *(name for name, _ in found.values())}
    for name in _present(fields, columns.RETRIEVED_IDS)[:1]:
        if is_list(fields[name]):
            completion = replace(completion, retrieved_ids=tuple(map(as_id, fields[name])))
            used.add(name)
    others = {str(name): inner for name, inner in value.items() if cells.name(str(name)) not in used}
    return replace(completion, declined=bool(declined), fields=_as_json(others))


def _optional(fields: Mapping[str, Any], name: str) -> tuple[str, Any] | None:
    """Its name there, and its value. Under another name, one of the wrong kind, as `retrieved: 5`, is passed over."""
    for found in _present(fields, [name, *_OPTIONAL[name]]):
        value = list(fields[found]) if is_list(fields[found]) else fields[found]
        if found == name or not from_fields({"response": "", name: value}, "response").failure:
            return found, value
    return None


def _as_json(fields: Mapping[str, Any]) -> str | None:
    """Those that JSON can hold. What is named like a key is hidden."""
    kept = {}
    for name, value in fields.items():
        with suppress(Exception):
            if len(text := json.dumps(value, allow_nan=False, default=_plain)) <= _LONGEST_FIELD:
                kept[name] = json.loads(text)
    return json.dumps(redact_config(kept, handed_on=True)) if kept else None


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value.tolist()


def _present(fields: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    return [name for name in names if fields.get(name) is not None]


def _failed(error: str) -> Completion:
    return Completion(failure="error", error=error)
