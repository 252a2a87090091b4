"""One system's responses on one evaluation become a group of rows of items.parquet."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.errors import RagbenchError, task_code
from ragbench.judging.verdicts import DECIDED_BY
from ragbench.metrics.groups import DETAILS, RETRIEVED_CHUNKS, Group, choice_indexes
from ragbench.metrics.screen_errors import SCREEN_ERRORS
from ragbench.plan.system_responses import SystemResponses
from ragbench.spool import EMPTY, TEXT_ID, Spool
from ragbench.tasks import Case, Judged, Outcome, ScoredTask
from ragbench.tasks.matching import NO_CHUNKS
from ragbench.tasks.rules import decline_test
from ragbench.tasks.task import Sentence
from ragbench.types import Check, Item, Response


def item_rows(responses: SystemResponses, schema: pa.Schema, note: Callable[[str], None] | None = None) -> Group:
    """A scored task's rows are complete. A judged task's wait for `judged_rows`."""
    evaluation, count = responses.evaluation, len(responses.evaluation.items)
    task = evaluation.task
    own = _scores(responses, task, schema, note) if isinstance(task, ScoredTask) else _to_judge(responses)
    if responses.chunk_records:
        own[RETRIEVED_CHUNKS] = responses.chunk_records
    empty = pa.table([_nulls(count, field.type) for field in schema], schema=schema)
    names = evaluation.columns | {"system": pa.repeat(pa.scalar(responses.system, pa.large_string()), count)}
    return Group(empty, evaluation.description, responses.spool).with_columns(names | own)


def judged_rows(group: Group, responses: SystemResponses, verdicts: pa.Table) -> Group:
    return _with_scores(with_verdicts(group, verdicts), responses, verdicts)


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
    for check, by_sentence in ((each.name, each.by_sentence) for each in group.description.checks):
        if len(own := verdicts.filter(pc.equal(verdicts["check"], check))):
            own = _by_item(_deciding_sentences(own, by_sentence) if by_sentence else own, count)
            columns[check], explanations[check] = own["verdict"], own["explanation"]
            columns |= {f"{check}_{name}": own[name] for name in ("confidence", "probabilities", "judge")}
            if own[SCREEN_ERRORS[0]].null_count < count:
                columns |= {f"{check}_{name}": own[name] for name in SCREEN_ERRORS}
            if check == main.checks[0]:
                columns |= {"verdict": own["verdict"], "confidence": own["confidence"]}
                columns |= {"score": pc.equal(own["verdict"], main.label).cast(pa.float64())} if main.label else {}
    # An item counts as decided by the last decider that any of its checks needed.
    last = np.full(count, -1)
    np.maximum.at(last, verdicts["item"].to_numpy(), choice_indexes(verdicts["decided_by"], DECIDED_BY))
    columns["decided_by"] = pa.array(DECIDED_BY).take(pa.array(last, mask=last < 0))
    return group.with_columns(columns | _explanation(group, explanations))


def _with_scores(group: Group, responses: SystemResponses, verdicts: pa.Table) -> Group:
    """The group, which has its verdicts, with the scores that a judged task computes from those."""
    evaluation, task = responses.evaluation, responses.evaluation.task
    if isinstance(task, ScoredTask) or task.score is None:
        return group
    scored = group.equals("status", "scored")
    by_check = group.table.select([check.name for check in task.checks]).to_pylist()
    sentences = _sentences_by_item(verdicts, group.spool)
    cases = {
        row: Judged(
            item, response, {name: each for name, each in by_check[row].items() if each}, sentences.get(row, {})
        )
        for row, (item, response) in enumerate(zip(evaluation.items, responses, strict=True))
        if response and scored[row]
    }
    with task_code(f"`score` of {task.name}"):
        by_row = dict(zip(cases, task.score(list(cases.values())), strict=True))
    names = group.description.computed_columns
    columns = _outcome_columns(
        responses, [by_row.get(row, Outcome()) for row in range(len(scored))], names, group.table.schema
    )
    main = task.metrics[0]
    return group.with_columns(columns | ({"score": columns[(main.over or main.columns)[0]]} if main.rests_on else {}))


def _deciding_sentences(rows: pa.Table, precedence: Sequence[str]) -> pa.Table:
    """For each response, the row of the sentence that gives it its verdict.

    The first choice takes only one sentence, so the surest one counts. Any other is as sure as its least sure one.
    """
    places, confidence = choice_indexes(rows["verdict"], precedence), rows["confidence"].fill_null(0).to_numpy()
    order = np.lexsort((np.where(places == 0, -confidence, confidence), places))
    rows = rows.take(order[np.unique(rows["item"].to_numpy()[order], return_index=True)[1]])
    field = rows.field("probabilities")
    return rows.set_column(rows.column_names.index(field.name), field, pa.nulls(len(rows), field.type))


def _sentences_by_item(verdicts: pa.Table, spool: Spool) -> dict[int, dict[str, list[Sentence]]]:
    rows = verdicts.filter(pc.is_valid(verdicts["sentence"]))
    values = (rows[name].to_pylist() for name in ("item", "check", "verdict", "confidence"))
    found: dict[int, dict[str, list[Sentence]]] = {}
    texts = (spool.each(rows[name]) for name in ("sentence", "explanation"))
    for item, check, verdict, confidence, text, explanation in zip(*values, *texts, strict=True):
        found.setdefault(item, {}).setdefault(check, []).append(Sentence(text, verdict, confidence, explanation))
    return found


def _outcome_columns(
    responses: SystemResponses, outcomes: Sequence[Outcome], names: Sequence[str], schema: pa.Schema
) -> dict[str, Any]:
    evaluation = responses.evaluation
    scores = {name: [(outcome.scores or {}).get(name) for outcome in outcomes] for name in names}
    in_range = all(0 <= (value or 0) <= 1 for own in scores.values() for value in own)
    if len(outcomes) != len(evaluation.items) or not in_range:
        raise RagbenchError(f"{evaluation}: a task must give one outcome for each case, with scores from 0 to 1.")
    columns = {"note": [outcome.note for outcome in outcomes]}
    if schema.field(DETAILS).type == TEXT_ID and any(outcome.details for outcome in outcomes):
        with task_code(f"the `details` of {evaluation.task.name}, which must fit JSON,"):
            texts = (json.dumps(each.details, ensure_ascii=False) if each.details else None for each in outcomes)
            columns[DETAILS] = responses.spool.add(texts)
    return columns | scores


def _scores(
    responses: SystemResponses, task: ScoredTask, schema: pa.Schema, note: Callable[[str], None] | None
) -> dict[str, Any]:
    evaluation, cases = responses.evaluation, _cases(responses)
    outcomes = list(task.score(cases, evaluation.benchmark))
    if note and task.notes:
        for sentence in task.notes(cases, evaluation.benchmark):
            note(f"{responses.system}, {evaluation}: {sentence}")
    scores = _outcome_columns(responses, outcomes, evaluation.description.score_columns, schema)
    main = task.metrics[0]
    # An item's response is that to its first input.
    firsts = np.cumsum([0, *map(len, evaluation.inputs)])[:-1]
    columns = {
        "response": responses.table["text"].take(firsts),
        "status": ["scored" if outcome.scores else "unscored" if outcome.error else "missing" for outcome in outcomes],
        "score": scores[task.item_score or (main.over or main.columns)[0]],
        "error": [outcome.error for outcome in outcomes],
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
