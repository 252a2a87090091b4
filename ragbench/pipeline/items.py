"""One system's responses on one evaluation become a group of rows of items.parquet."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.errors import RagbenchError, task_code
from ragbench.judging.verdicts import DECIDED_BY
from ragbench.metrics.groups import RETRIEVED_CHUNKS, Group, choice_indexes
from ragbench.plan.system_responses import SystemResponses
from ragbench.spool import EMPTY, TEXT_ID
from ragbench.tasks import Case, ScoredTask
from ragbench.tasks.retrieval import NO_CHUNKS
from ragbench.tasks.rules import decline_test
from ragbench.types import Check, Item, Response


def item_rows(responses: SystemResponses, schema: pa.Schema, note: Callable[[str], None] | None = None) -> Group:
    """A scored task's rows are complete. A judged task's wait for `with_verdicts`."""
    evaluation, count = responses.evaluation, len(responses.evaluation.items)
    task = evaluation.task
    own = _scores(responses, task, note) if isinstance(task, ScoredTask) else _to_judge(responses)
    if responses.chunk_records:
        own[RETRIEVED_CHUNKS] = responses.chunk_records
    empty = pa.table([_nulls(count, field.type) for field in schema], schema=schema)
    names = evaluation.columns | {"system": pa.repeat(pa.scalar(responses.system, pa.large_string()), count)}
    return Group(empty, evaluation.description, responses.spool).with_columns(names | own)


def with_verdicts(group: Group, verdicts: pa.Table) -> Group:
    """The group with its rows of the verdict table, pivoted so that each check has its own columns.

    An item is scored only if every check that was asked about it is decided, so a failure costs all metrics alike.
    """
    if not group.description.checks:
        return group
    count, main = len(group.table), group.description.metrics[0]
    undecided = verdicts.filter(pc.is_null(verdicts["verdict"]))
    errors = pc.coalesce(_by_item(undecided, count)["error"], group.table["error"])
    present = group.has("response")
    scored = present & pc.is_null(errors).to_numpy()
    verdicts = verdicts.filter(scored[verdicts["item"].to_numpy()])
    columns: dict[str, Any] = {
        "status": np.where(scored, "scored", np.where(present, "unscored", "missing")),
        "error": errors,
    }
    explanations = {}
    for check in (check.name for check in group.description.checks):
        if len(own := verdicts.filter(pc.equal(verdicts["check"], check))):
            own = _by_item(own, count)
            columns[check], explanations[check] = own["verdict"], own["explanation"]
            columns |= {f"{check}_{name}": own[name] for name in ("confidence", "probabilities", "judge")}
            if check == main.columns[0]:
                score = pc.equal(own["verdict"], main.label).cast(pa.float64())
                columns |= {"verdict": own["verdict"], "confidence": own["confidence"], "score": score}
    # An item counts as decided by the last decider that any of its checks needed.
    last = np.full(count, -1)
    np.maximum.at(last, verdicts["item"].to_numpy(), choice_indexes(verdicts["decided_by"], DECIDED_BY))
    columns["decided_by"] = pa.array(DECIDED_BY).take(pa.array(last, mask=last < 0))
    return group.with_columns(columns | _explanation(group, explanations))


def _scores(responses: SystemResponses, task: ScoredTask, note: Callable[[str], None] | None) -> dict[str, Any]:
    evaluation, cases = responses.evaluation, _cases(responses)
    outcomes = list(task.score(cases, evaluation.benchmark))
    if note and task.notes:
        for sentence in task.notes(cases, evaluation.benchmark):
            note(f"{responses.system}, {evaluation}: {sentence}")
    names = evaluation.description.score_columns
    scores = {name: [(outcome.scores or {}).get(name) for outcome in outcomes] for name in names}
    if len(outcomes) != len(cases) or any(not 0 <= (value or 0) <= 1 for own in scores.values() for value in own):
        raise RagbenchError(f"{evaluation}: a task must give one outcome for each case, with scores from 0 to 1.")
    main = task.metrics[0]
    # An item's response is that to its first input.
    firsts = np.cumsum([0, *map(len, evaluation.inputs)])[:-1]
    columns = {
        "response": responses.table["text"].take(firsts),
        "status": ["scored" if outcome.scores else "unscored" if outcome.error else "missing" for outcome in outcomes],
        "score": scores[task.item_score or (main.over or main.columns)[0]],
        "error": [outcome.error for outcome in outcomes],
        "note": [outcome.note for outcome in outcomes],
    }
    return columns | scores


def _cases(responses: SystemResponses) -> list[Case]:
    evaluation, each = responses.evaluation, iter(responses)
    is_decline = decline_test(evaluation.decline_phrases)

    def marked(response: Response | None, item: Item) -> Response | None:
        return replace(response, declined=True) if response and is_decline(response.text, item) else response

    return [
        Case(item, inputs, [marked(response, item) for response in islice(each, len(inputs))])
        for item, inputs in zip(evaluation.items, evaluation.inputs, strict=True)
    ]


def _to_judge(responses: SystemResponses) -> dict[str, Any]:
    table, task = responses.table, responses.evaluation.task
    errors = table["error"]
    if task.needs_retrieved:
        lacks_chunks = pc.and_(pc.is_valid(table["text"]), pc.is_null(table["retrieved"]))
        errors = pc.coalesce(errors, pc.if_else(lacks_chunks, NO_CHUNKS, None).cast(errors.type))
    columns = {"response": table["text"], "error": errors}

    def shown(check: Check, show: Callable[[Response], str]) -> Iterator[str | None]:
        with task_code(f"`show` of the check {check.name} in {task.name}"):
            for response, error in zip(responses, errors.to_pylist(), strict=True):
                if response is None or error is not None:
                    yield None
                elif isinstance(text := show(response), str):
                    yield text
                else:
                    raise TypeError(f"it gave {type(text).__name__}, not a string")

    for check in responses.evaluation.description.checks:
        if check.show:
            columns[f"{check.name}_shown"] = responses.spool.add(shown(check, check.show))
    return columns


def _by_item(verdicts: pa.Table, count: int) -> pa.Table:
    """A row for each of the group's items, which is null where the item has none of these rows."""
    rows = np.full(count, -1)
    rows[verdicts["item"].to_numpy()] = np.arange(len(verdicts))
    return verdicts.take(pa.array(rows, mask=rows < 0))


def _explanation(group: Group, by_check: Mapping[str, pa.ChunkedArray]) -> dict[str, Any]:
    """Where several checks were asked, each one's explanation is on a line that starts with its name."""
    if len(by_check) == 1:
        (ids,) = by_check.values()
        return {"explanation": pc.if_else(pc.equal(ids, EMPTY), pa.scalar(None, TEXT_ID), ids)}
    lines = (
        [f"{check.capitalize()}: {text}" for check, text in zip(by_check, texts, strict=True) if text]
        for texts in zip(*map(group.spool.each, by_check.values()), strict=True)
    )
    return {"explanation": group.spool.add("\n".join(each) or None for each in lines)} if by_check else {}


@lru_cache(maxsize=64)
def _nulls(count: int, kind: pa.DataType) -> pa.Array:
    """Most columns are empty in any one group, and all of those share this memory."""
    return pa.nulls(count, kind)
