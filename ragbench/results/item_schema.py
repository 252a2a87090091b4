"""The columns of items.parquet, which has a row for each benchmark, task, system and item."""

from collections.abc import Sequence

import pyarrow as pa

from ragbench.errors import InputError
from ragbench.metrics.definitions import TaskDescription
from ragbench.metrics.groups import DETAILS, RETRIEVED_CHUNKS
from ragbench.metrics.screen_errors import SCREEN_ERRORS
from ragbench.spool import TEXT_ID
from ragbench.tasks import BUILT_IN_CHECKS
from ragbench.types import Check

TEXT, NUMBER = pa.large_string(), pa.float64()

_FIRST = {
    **dict.fromkeys(["benchmark", "task", "system", "item_id", "question"], TEXT),
    **dict.fromkeys(["answers", "slices"], pa.list_(TEXT)),
    "response": TEXT_ID,
    **dict.fromkeys(["status", "verdict"], TEXT),
    "score": NUMBER,
    "explanation": TEXT_ID,
    "confidence": NUMBER,
    **dict.fromkeys(["decided_by", "error", "note"], TEXT),
}
# These sum up a row's labels. Each check has its own two, in LABEL_ORIGIN, and those are what the figures go by.
_OF_LABELS = {"labelled_by": TEXT, "labels_random": pa.bool_()}
# After a check's name: who made its label, and whether that label is part of a random sample.
LABEL_ORIGIN = {"_labelled_by": TEXT, "_label_random": pa.bool_()}


def item_schema(tasks: Sequence[TaskDescription], records_chunks: bool = False, screens: bool = False) -> pa.Schema:
    """As they are in memory, where long texts are ids in the spool. Every run has the built-in checks' columns."""
    columns = _FIRST | {name: kind for check in BUILT_IN_CHECKS for name, kind in _columns_of(check).items()}
    columns |= _OF_LABELS | ({RETRIEVED_CHUNKS: TEXT_ID} if records_chunks else {})
    # Tasks may share a check's name, and so its columns. Nothing else may share a column with a check.
    owners = {name: check.name for check in BUILT_IN_CHECKS for name in _columns_of(check)}
    for task, check in [(each, check) for each in tasks for check in each.checks]:
        for name, kind in _columns_of(check, screens).items():
            if name in columns and owners.get(name) != check.name:
                raise InputError(
                    f"{task.name}: the check {check.name} needs the column {name}, which is taken. Rename it."
                )
            columns[name], owners[name] = kind, check.name
    for task in tasks:
        for name in task.score_columns:
            if task.checks and name not in task.computed_columns and columns.get(name) != NUMBER:
                raise InputError(f"{task.name}: a metric reads {name} as a score. To count a verdict, give it a label.")
            if columns.setdefault(name, NUMBER) != NUMBER:
                raise InputError(
                    f"{task.name}: items.parquet has a column {name} already. Give the score another name."
                )
    columns.setdefault(DETAILS, TEXT_ID)
    return pa.schema(columns)


def _columns_of(check: Check, screens: bool = False) -> dict[str, pa.DataType]:
    kinds = {"": TEXT, "_confidence": NUMBER, "_probabilities": pa.list_(NUMBER), "_judge": TEXT, "_label": TEXT}
    kinds |= LABEL_ORIGIN | {f"_{name}": NUMBER for name in SCREEN_ERRORS if screens}
    return {
        f"{check.name}{suffix}": kind for suffix, kind in (kinds | ({"_shown": TEXT_ID} if check.show else {})).items()
    }
