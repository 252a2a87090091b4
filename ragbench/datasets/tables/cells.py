"""What one cell means: text, a truth value, a number or a list."""

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ragbench.console import shorten
from ragbench.datasets.tables import limits
from ragbench.redaction import HIDDEN

_hiding = ContextVar("hiding", default=False)

# NULs and lone surrogates can't be written to Parquet or shown in a report.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_QUOTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)*+\]")
# As in [15 60 97] and [np.int64(15), np.int64(60)].
_NUMPY_INTEGERS = re.compile(r"\[(?:\s*+(?:\d++|np\.u?int\d+\(\d+\)),?)*+\s*\]")
# A spreadsheet writes truth values in its user's language.
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar")
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)


class CellError(ValueError):
    """What is wrong in a row and what to do. The code that loops over the rows adds the file and the row number."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A cell that is an error only if something needs it."""

    reason: str


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def text(value: Any) -> str:
    """A cell as the text that its author meant. A null is empty."""
    if isinstance(value, str):
        if len(value) > limits.MAX_CELL_CHARACTERS:
            raise CellError(f"a cell is over the limit of {limits.MAX_CELL_CHARACTERS:,} characters. Shorten it.")
        return value if value.isascii() and "\0" not in value else _UNWRITABLE.sub("\ufffd", value)
    if is_null(value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # pandas turns a column of whole numbers with a gap into floats.
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return text(value.decode(errors="replace"))
    if isinstance(value, Unreadable):
        raise CellError(value.reason)
    if isinstance(value, list | tuple | dict):
        raise CellError(f"expected text, but found {shown(value)}. Put one text there.")
    return str(value)


def shown(value: Any) -> str:
    """A value, short enough for a message."""
    return HIDDEN if _hiding.get() else shorten(repr(value), 70)


@contextmanager
def values_hidden(hidden: bool = True) -> Iterator[None]:
    """Messages quote no cell meanwhile, so that they can be passed on to people who mustn't see the data."""
    before = _hiding.set(hidden)
    try:
        yield
    finally:
        _hiding.reset(before)


def fold(words: str) -> str:
    """Text without its case, spacing and Unicode form."""
    if not words.isascii():
        words = _INVISIBLE.sub("", unicodedata.normalize("NFKC", words))
    return " ".join(words.casefold().split())


@lru_cache(maxsize=4096)
def name(words: str) -> str:
    """A header or a keyword, normalised: `False Premise` and `false-premise` are `false_premise`."""
    return re.sub(r"[ \-\u2010-\u2015]+", "_", fold(words))


def keyword(value: Any) -> str:
    return name(text(value))


def truth(value: Any) -> bool | None:
    """True or false in any usual spelling, or None for anything else."""
    return value if isinstance(value, bool) else _TRUTH.get(keyword(value))


def boolean(value: Any, column: str) -> bool | None:
    """True or false, or None for an empty cell."""
    if (found := truth(value)) is None and keyword(value):
        raise CellError(f"{column} is {shown(value)}. Write true or false.")
    return found


def number(value: Any) -> float | None:
    """A finite number, written with a decimal point or comma, or None for anything else."""
    with suppress(ValueError):
        digits = fold(text(value)).replace("\u2212", "-")
        found = float(digits.replace(",", "."))
        # 1,000 is ambiguous: it could be one or a thousand.
        return found if math.isfinite(found) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits) else None
    return None


def identifier(value: Any) -> str:
    """An id as text. pandas writes 12 as 12.0 once its column has a gap."""
    spelt = text(value).strip()
    return spelt[:-2] if spelt.endswith(".0") and spelt[:-2].isdigit() else spelt


def structure(value: Any) -> Any:
    """The list or object that a text cell spells as JSON or as Python prints it; otherwise the cell."""
    if not isinstance(value, str) or not (spelt := value.strip()).startswith(("[", "{")):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(spelt)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # NumPy prints no commas, and Python would read ['a' 'b'] as one string.
        if _QUOTED_LIST.fullmatch(spelt):
            return [ast.literal_eval(part) for part in re.findall(_QUOTED, spelt)]
        return ast.literal_eval(spelt)
    return value


def entries(value: Any, column: str) -> list[Any]:
    """A cell that holds a list. An empty cell is an empty list."""
    found = structure(value)
    if isinstance(found, list | tuple):
        return list(found)
    if isinstance(found, dict) or text(found).strip():
        raise CellError(f"{column} is {shown(value)}. Make it a list.")
    return []


def is_placeholder(words: str) -> bool:
    """Whether a cell is what people and tools write for nothing, such as `-` or `N/A`."""
    return len(words) < 20 and "".join(filter(str.isalnum, words.lower())) in ("", "na", "nan", "none", "null")


def identifiers(value: Any, column: str) -> tuple[str, ...]:
    """A cell that holds a list of ids, or one id."""
    found = structure(value)
    if isinstance(found, str) and _NUMPY_INTEGERS.fullmatch(found.strip()):
        found = re.findall(r"\b\d+", found)
    if not isinstance(found, list | tuple):
        if isinstance(found, dict) or re.search(r"[,;|\n\[]", text(found).strip()):
            raise CellError(
                f'{column} is {shown(value)}, which may be one id or several. Write a JSON list: ["a", "b"]'
            )
        found = [] if is_placeholder(text(found)) else [found]
    if "" in (ids := tuple(map(identifier, found))):
        raise CellError(f"{column} has an empty id. Fill it in, or remove it.")
    return ids


def record(value: Any, column: str) -> dict[str, Any]:
    """An object inside a cell, with its keys normalised as headers are."""
    if not isinstance(value, dict):
        raise CellError(f"{column} holds {shown(value)}. Make it an object with named fields.")
    return {keyword(key): inner for key, inner in value.items()}
