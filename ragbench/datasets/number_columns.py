"""The columns of a response file that hold measurements, such as latency and cost."""

import re
from collections.abc import Sequence
from typing import Any

from ragbench.config.schema import ResponsesConfig
from ragbench.datasets import columns
from ragbench.datasets.tables import cells
from ragbench.datasets.tables.table import Table
from ragbench.errors import InputError

_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def number_columns(table: Table, config: ResponsesConfig, notes: list[str]) -> dict[str, str]:
    """By the name that they are kept under. One with an unclear cell is left out whole, or its mean would be biased."""
    asked = {cells.name(given): table.named(given, "numbers") for given in config.numbers}
    asked |= {"latency_s": table.require("latency_s")} if "latency_s" in table.renamed else {}
    # In a file with a response column for each system, nothing says whose latency a column holds.
    is_shared = len(columns.named_as_responses(table)) > 1 or isinstance(config.column, list)
    usual = (each for each in table.columns if columns.MEASURED.fullmatch(each) and each not in table.repeated_columns)
    found = {}
    for name, column in (({} if is_shared else {each: each for each in usual}) | asked).items():
        values = {at: table.rows[at].get(column) for at in table.select(config.where)}
        written = {at: value for at, value in values.items() if _has_digits(value)}
        if not written and name in asked:
            raise InputError(f"{table.name}: the column {table.spelt(column)} holds no numbers. Name another.")
        if (unclear := _first_unclear(list(written.values()))) is not None:
            at = list(written)[unclear]
            error = table.error(
                at,
                f"{table.spelt(column)} is {cells.shown(written[at])}, so that column can't be summarised. "
                "Write plain numbers, with no unit and no thousands separator.",
            )
            if name in asked:
                raise error
            notes.append(str(error))
        elif written:
            found[name] = column
    return found


def _has_digits(value: Any) -> bool:
    return not isinstance(value, list | dict | cells.Unreadable) and any(map(str.isdigit, str(value)))


def _first_unclear(values: Sequence[Any]) -> int | None:
    """Beside decimal commas, a point may separate thousands."""
    has_commas = any(isinstance(value, str) and "," in value for value in values)
    for at, value in enumerate(values):
        if cells.number(value) is None or (has_commas and _MAY_BE_THOUSANDS.fullmatch(str(value).strip())):
            return at
    return None
