"""The systems' responses become the rows of traces.parquet."""

from collections.abc import Iterable, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from ragbench.metrics.traces import SCHEMA, TEXT, Traces
from ragbench.plan.evaluations import Evaluation
from ragbench.plan.system_responses import SystemResponses
from ragbench.spool import Spool
from ragbench.types import RETRIEVAL_ONLY


def collect_traces(every: Iterable[SystemResponses], spool: Spool) -> Traces:
    """An input that several tasks share has one row, and one that a file has no response to has none."""
    by_system: dict[tuple[str, str], list[SystemResponses]] = {}
    for responses in every:
        by_system.setdefault((responses.evaluation.benchmark.name, responses.system), []).append(responses)
    # The systems of a sweep take the same evaluations, and so share these columns in memory.
    given = cache(_given)
    tables = {
        key: pa.concat_tables(map(_rows, own, given(tuple(each.evaluation for each in own))))
        for key, own in by_system.items()
    }
    return Traces(tables, spool)


def _given(evaluations: Sequence[Evaluation]) -> list[pa.Table]:
    """For each evaluation, a row for each of its inputs. `is_new` is false where an earlier one has the input too."""
    seen, tables = set(), []
    schema = pa.schema(
        [*(SCHEMA.field(at) for at in range(SCHEMA.get_field_index("response"))), ("is_new", pa.bool_())]
    )
    for evaluation in evaluations:
        rows = []
        for item, inputs in zip(evaluation.items, evaluation.inputs, strict=True):
            # By identity, since two paragraphs may have equal text.
            numbers = {id(paragraph): number for number, paragraph in enumerate(item.paragraphs)}
            for shown in inputs:
                rows.append(
                    {
                        "benchmark": evaluation.benchmark.name,
                        "item_id": item.id,
                        "input_id": shown.id,
                        "setting": shown.setting,
                        "question": shown.question,
                        "paragraph_ids": [numbers.get(id(each)) for each in shown.paragraphs],
                        "evidence_paragraph_ids": [
                            numbers.get(id(each)) for each in shown.paragraphs if each.supporting
                        ],
                        "is_new": (item.id, shown.id) not in seen,
                    }
                )
                seen.add((item.id, shown.id))
        tables.append(pa.Table.from_pylist(rows, schema))
    return tables


def _rows(responses: SystemResponses, given: pa.Table) -> pa.Table:
    said = responses.table
    columns = {name: table[name] for table in (said, given) for name in table.column_names}
    columns |= {"system": pa.repeat(pa.scalar(responses.system, TEXT), len(said)), "response": said["text"]}
    # A file of chunks alone has no responses, and no failures either.
    only_chunks = pc.equal(said["error"], RETRIEVAL_ONLY).fill_null(False)
    if pc.any(only_chunks).as_py():
        columns |= {name: pc.if_else(only_chunks, None, columns[name]) for name in ("response", "error")}
    for name in ("prompt_tokens", "completion_tokens"):
        # An engine that counts no tokens gives 0.
        columns[name] = pc.if_else(pc.greater(said["prompt_tokens"], 0), said[name], None)
    table = pa.table([columns[name] for name in SCHEMA.names], schema=SCHEMA)
    kept = pc.and_(given["is_new"], pc.is_valid(said["text"]))
    return table if pc.all(kept).as_py() else table.filter(kept)
