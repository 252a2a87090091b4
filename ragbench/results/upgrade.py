"""Bring what an earlier release wrote into a run folder up to date, as it is read."""

from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ragbench.metrics.definitions import described_tasks
from ragbench.tasks import BUILT_IN_CHECKS, CHEATABILITY, RESERVED_NAMES, TASKS, describe, with_defaults
from ragbench.tasks.cheatability import CONNECTED, UPPER_BOUND


def describe_older_tasks(run: dict[str, Any]) -> None:
    """Release 0.1.0 recorded only a task's metrics. Its judged tasks could ask only the built-in checks."""
    for name, task in described_tasks(run).items():
        if "checks" not in run["tasks"][name]:
            checks = BUILT_IN_CHECKS if task.metrics[0].label else ()
            task = describe(TASKS[name]) if name in RESERVED_NAMES else with_defaults(replace(task, checks=checks))
            run["tasks"][name] = task.as_json()
        elif name in RESERVED_NAMES:
            # A later one recorded how to show a task, but not the options that have been added since.
            run["tasks"][name]["display"] = asdict(TASKS[name].display) | run["tasks"][name].get("display", {})


def with_newer_scores(items: pa.Table) -> pa.Table:
    """Release 0.1.0 had no connected F1, and its note on the probe would be misread beside it."""
    if CONNECTED in items.column_names or not {"answer_f1_oracle", "answer_f1_probe"} <= set(items.column_names):
        return items
    probed = pc.equal(items["task"], CHEATABILITY.name)
    connected = pc.max_element_wise(
        pc.subtract(items["answer_f1_oracle"], items["answer_f1_probe"]), 0.0, skip_nulls=False
    )
    notes = items["note"]
    notes = pc.if_else(pc.and_(probed, pc.is_valid(notes)), pa.scalar(UPPER_BOUND, notes.type), notes)
    items = items.set_column(items.schema.get_field_index("note"), "note", notes)
    return items.append_column(CONNECTED, pc.if_else(probed, connected, None))
