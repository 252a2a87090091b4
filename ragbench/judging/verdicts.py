"""The verdict table: a row for each response and check, which the deciders fill in."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.inference.models import Model
from ragbench.inference.requests import Requests, Rows
from ragbench.metrics.groups import Group, Mask, choice_indexes
from ragbench.metrics.intervals import Floats
from ragbench.metrics.screen_errors import SCREEN, SCREEN_ERRORS
from ragbench.plan import Plan
from ragbench.plan.system_responses import SystemResponses
from ragbench.spool import TEXT_ID, Spool
from ragbench.tasks import Check, show_response
from ragbench.tasks.prompting import show_sentence
from ragbench.tasks.splitting import sentences
from ragbench.types import Item

SCHEMA = pa.schema(
    {
        # What the row is about. `group` is an index into `Verdicts.responses`, and `item` one into its items.
        "group": pa.int32(),
        "item": pa.int32(),
        "check": pa.string(),
        "response": TEXT_ID,
        # A check that judges each sentence has a row for each. A label is of a whole response, so those have none.
        "sentence": TEXT_ID,
        "label": pa.large_string(),
        # Its request to a judge.
        "prompt": pa.int16(),
        "prefix": TEXT_ID,
        "suffix": TEXT_ID,
        # A row is open until it has a verdict, and again if a cascade wants a second one.
        "open": pa.bool_(),
        "verdict": pa.large_string(),
        "decided_by": pa.large_string(),
        # The model that gave the verdict, as an index into `Judges.with_fallback`.
        "model": pa.int8(),
        "confidence": pa.float64(),
        "explanation": TEXT_ID,
        # From the first pass of the check's first judge, whatever a calibration or a cascade makes of them.
        "probabilities": pa.list_(pa.float64()),
        "had_second_pass": pa.bool_(),
        # Where the screen decided: how often it gave this system this verdict wrongly in its sample, and the high end
        # of that share's interval.
        **dict.fromkeys(SCREEN_ERRORS, pa.float64()),
        # The messages of all that failed on the row.
        "error": pa.large_string(),
    }
)
# The values of `decided_by`, in the order in which they get their turn.
DECIDED_BY = ("rule", SCREEN, "judge", "fallback")


class Verdicts:
    """Only a response that exists and didn't fail has rows. Text is in the spool, so a row is small."""

    def __init__(self, plan: Plan, groups: Mapping[SystemResponses, Group]) -> None:
        """`groups` has the item rows of each system on each evaluation. Those of scored tasks are left out."""
        self.responses = [each for each in groups if each.evaluation.is_judged]
        self.spool, self._prompts, self._judges = plan.spool, plan.prompts, plan.judges
        parts = [
            _open_rows(index, groups[each], plan.prompts.asks[each.evaluation])
            for index, each in enumerate(self.responses)
        ]
        bounds = pairwise(accumulate(map(len, parts), initial=0))
        # The rows of one system on one evaluation lie together.
        self.spans = {each: slice(*bound) for each, bound in zip(self.responses, bounds, strict=True)}
        self.table = pa.concat_tables([SCHEMA.empty_table(), *parts]).combine_chunks()

    def __len__(self) -> int:
        return len(self.table)

    def rows_of(self, responses: SystemResponses) -> pa.Table:
        """With a column `judge`, which names the model that gave each verdict."""
        rows = self.table[self.spans.get(responses, slice(0, 0))]
        titles = pa.array([model.title for model in self._judges.with_fallback], pa.large_string())
        by_screen = pc.equal(rows["decided_by"], SCREEN)
        return rows.append_column("judge", pc.if_else(by_screen, SCREEN, titles.take(rows["model"])))

    @cached_property
    def checks(self) -> list[tuple[str, Check, Rows]]:
        """Each task's name and check, with its rows over all benchmarks and systems."""
        found: dict[tuple[str, Check], list[Rows]] = {}
        for responses, span in self.spans.items():
            task = responses.evaluation.description
            for check in task.checks:
                if len(rows := np.flatnonzero(pc.equal(self.table["check"][span], check.name).to_numpy())):
                    found.setdefault((task.name, check), []).append(span.start + rows)
        return [(task, check, np.concatenate(parts)) for (task, check), parts in found.items()]

    def equals(self, column: str, value: object) -> Mask:
        mask: Mask = pc.equal(self.table[column], value).fill_null(False).to_numpy()
        return mask

    def has(self, column: str) -> Mask:
        mask: Mask = pc.is_valid(self.table[column]).to_numpy()
        return mask

    def open_rows(self) -> Rows:
        return np.flatnonzero(self.equals("open", True))

    def open_rows_for(self, model: Model) -> Rows:
        """Those of the checks on which this judge takes a turn."""
        rows = self.open_rows()
        own: Rows = rows[self._judges.prompts_of(model)[self.take("prompt", rows).to_numpy()]]
        return own

    def decided_by(self, model: Model) -> Mask:
        return self.equals("model", self._judges.with_fallback.index(model))

    def confidences(self) -> Floats:
        """A verdict that came with no probability counts as 0."""
        return np.asarray(self.table["confidence"].fill_null(0).to_numpy(), dtype=np.float64)

    def take(self, column: str, rows: Rows) -> pa.ChunkedArray:
        return self.table[column].take(rows)

    def items(self, rows: Rows) -> Iterator[Item]:
        pairs = zip(self.take("group", rows).to_pylist(), self.take("item", rows).to_pylist(), strict=True)
        return (self.responses[group].evaluation.items[item] for group, item in pairs)

    def requests(self, rows: Rows) -> Requests:
        columns = (self.take(name, rows).to_numpy() for name in ("prompt", "prefix", "suffix"))
        return Requests(self.spool, self._prompts.all, *columns)

    def update(self, rows: Rows, **columns: Any) -> None:
        """Set columns in these rows, each to one value or to a value for each row."""
        if not len(rows):
            return
        source = np.arange(len(self))
        source[rows] = len(self) + np.arange(len(rows))
        for name, values in columns.items():
            kind = SCHEMA.field(name).type
            values = pa.repeat(pa.scalar(values, kind), len(rows)) if np.isscalar(values) else _as_array(values, kind)
            merged = pa.concat_arrays([*self.table[name].chunks, values]).take(source)
            self.table = self.table.set_column(SCHEMA.get_field_index(name), name, merged)

    def record(self, rows: Rows, completions: pa.Table, model: Model, *, first_pass: bool = False) -> None:
        """A model's verdict replaces what a row had, and closes it. A failure only adds its reason."""
        choices = self._choice_indexes(rows, completions["label"])
        decided = choices >= 0
        self._record_failures(rows[~decided], completions.filter(~decided), model.role)
        rows, choices = rows[decided], choices[decided]
        completions = completions.select(["label", "text", "probabilities"]).filter(decided)
        probabilities = completions["probabilities"].combine_chunks()
        known = choices < pc.list_value_length(probabilities).fill_null(0).to_numpy()
        confidence = probabilities.values.take(pa.array(probabilities.offsets[:-1].to_numpy() + choices, mask=~known))
        columns = {"verdict": completions["label"], "confidence": confidence, "explanation": completions["text"]}
        self.update(rows, open=False, decided_by=model.role, model=self._judges.with_fallback.index(model), **columns)
        if first_pass:
            # A calibration is of one model, so it must not see those of the judge that takes what that one leaves.
            own = self._judges.prompts_of(model, as_first=True)[self.take("prompt", rows).to_numpy()]
            self.update(rows[own], probabilities=probabilities.filter(own))

    def _choice_indexes(self, rows: Rows, verdicts: pa.ChunkedArray) -> Rows:
        """Each verdict's index among its own check's choices, or -1."""
        prompts = self.take("prompt", rows).to_numpy()
        indexes, uses = np.full(len(rows), -1), self._prompts.uses
        for prompt in np.unique(prompts):
            own = prompts == prompt
            indexes[own] = choice_indexes(verdicts.filter(own), uses[prompt].source.check.choices)
        return indexes

    def _record_failures(self, rows: Rows, completions: pa.Table, decided_by: str) -> None:
        who = "" if decided_by == "judge" else f"{decided_by}: "
        errors = (
            who + (each["error"] or f"the verdict {each['label']!r} is not one of the check's choices")
            for each in completions.select(["error", "label"]).to_pylist()
        )
        pairs = zip(self.take("error", rows).to_pylist(), errors, strict=True)
        self.update(rows, error=[f"{earlier}; {error}" if earlier else error for earlier, error in pairs])


def _open_rows(index: int, group: Group, asks: pa.Table) -> pa.Table:
    usable = group.has("response") & ~group.has("error")
    asks = asks.filter(usable[asks["item"].to_numpy()])
    names = asks["check"].unique().to_pylist()
    responses = group.table["response"]
    # What each check is shown of each response. Those that are shown its text alone share one copy.
    plain = any(group.shown_column(name) == "response" for name in names)
    quoted = group.spool.add(map(show_response, group.spool.each(responses))) if plain else None
    shown = {name: quoted if group.shown_column(name) == "response" else group.table[f"{name}_shown"] for name in names}

    def of_own_check(columns: Mapping[str, Any], kind: pa.DataType) -> pa.Array:
        """For each row, its item's value in the column of its check."""
        stacked = pa.concat_arrays([pa.array([], kind), *(_as_array(columns[name], kind) for name in names)])
        checks = choice_indexes(asks["check"], names)
        return stacked.take(checks * len(group.table) + asks["item"].to_numpy())

    columns = {
        **dict(zip(asks.column_names, asks.columns, strict=True)),
        "group": pa.repeat(pa.scalar(index, pa.int32()), len(asks)),
        "response": responses.take(asks["item"]),
        "label": of_own_check({name: group.table[f"{name}_label"] for name in names}, pa.large_string()),
        "suffix": of_own_check(shown, TEXT_ID),
        "open": pa.repeat(True, len(asks)),
    }
    rows = pa.table([columns.get(field.name, pa.nulls(len(asks), field.type)) for field in SCHEMA], schema=SCHEMA)
    for check in (check for check in group.description.checks if check.by_sentence):
        own = pc.equal(rows["check"], check.name)
        rows = pa.concat_tables([rows.filter(pc.invert(own)), _by_sentence(rows.filter(own), group.spool)])
    return rows


def _by_sentence(rows: pa.Table, spool: Spool) -> pa.Table:
    """A row for each sentence. All that is shown of the response moves into the prefix, which its sentences share."""
    counts = []

    def every_sentence() -> Iterator[str]:
        for response in spool.each(rows["response"]):
            counts.append(len(found := sentences(response)))
            yield from found

    texts = spool.add(every_sentence())
    prefixes = spool.add(map(add, spool.each(rows["prefix"]), spool.each(rows["suffix"])))
    source = np.repeat(np.arange(len(rows)), np.array(counts, np.intp))
    rows = rows.take(source)
    changed = {
        "sentence": texts,
        "label": pa.nulls(len(rows), pa.large_string()),
        "prefix": prefixes.take(source),
        "suffix": spool.add(map(show_sentence, spool.each(texts))),
    }
    return pa.table([changed.get(name, rows[name]) for name in SCHEMA.names], schema=SCHEMA)


def _as_array(values: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    return values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
