"""The verdict table and the cascade's choice of rows, with no model."""

import numpy as np
import pandas as pd
import pytest

from ragbench.config import load_config
from ragbench.config.schema import CascadeConfig
from ragbench.inference.requests import completion_table
from ragbench.judging.cascade import uncertain_rows
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics.calibration_fit import folds
from ragbench.pipeline.items import item_rows, with_verdicts
from ragbench.plan import load_plan
from ragbench.types import Completion
from tests.support.runs import STANDIN, qa_config


def table_for(folder, rows, task):
    frame = pd.DataFrame(rows)
    config = qa_config(folder, benchmarks={"qa": {"path": frame, "tasks": [task]}}, systems={"s": {"responses": frame}})
    config["judge"]["fallback"] = {"engine": STANDIN, "model": "large"}
    plan = load_plan(load_config(config))
    (responses,) = plan.systems[0].responses.values()
    group = item_rows(responses, plan.schema)
    return Verdicts(plan, {responses: group}), group


def record(verdicts, rows, completions, decided_by="judge", **options):
    table = completion_table(completions)
    table = table.set_column(0, "text", verdicts.spool.add(table["text"]))
    verdicts.record(np.array(rows), table, verdicts._judges.with_fallback[decided_by == "fallback"], **options)


@pytest.fixture
def two_checks(tmp_path):
    """Rows 0 and 1 are the first item's acceptability and stance, and 2 and 3 the third's. The second has crashed."""
    rows = {"question": ["A?", "B?", "C?"], "response": ["Yes.", "No answer.", "Which?"]}
    return table_for(tmp_path, rows, "unanswerability")


def test_a_second_verdict_replaces_the_first_and_a_failure_never_does(two_checks):
    verdicts, group = two_checks
    first = [Completion("Bold.", "unacceptable", (0.2, 0.8)), Completion("", "answered", (0.5, 0.3, 0.2))]
    record(verdicts, [0, 1], first, first_pass=True)
    record(
        verdicts, [1, 0], [Completion("Asks.", "clarification"), Completion(failure="error", error="down")], "fallback"
    )
    (row, *_) = next(with_verdicts(group, verdicts.rows_of(verdicts.responses[0])).pieces()).to_pylist()
    assert (row["status"], row["verdict"], row["confidence"], row["error"]) == ("scored", "unacceptable", 0.8, None)
    assert (row["stance"], row["stance_confidence"], row["stance_probabilities"]) == (
        "clarification",
        None,
        [0.5, 0.3, 0.2],
    )
    assert (row["acceptability_judge"], row["stance_judge"]) == ("judge", "large")
    assert (row["decided_by"], row["explanation"]) == ("fallback", "Stance: Asks.\nAcceptability: Bold.")


def test_another_checks_choice_is_no_verdict_and_leaves_its_whole_item_unscored(two_checks):
    verdicts, group = two_checks
    record(
        verdicts, [0, 1, 2, 3], [Completion("", label) for label in ("acceptable", "answered") + ("acceptable",) * 2]
    )
    assert verdicts.open_rows().tolist() == [3]
    table = with_verdicts(group, verdicts.rows_of(verdicts.responses[0])).table
    assert table["status"].to_pylist() == ["scored", "unscored", "unscored"]
    assert table["acceptability"].to_pylist() == ["acceptable", None, None]
    assert table["error"][2].as_py() == "the verdict 'acceptable' is not one of the check's choices"


@pytest.mark.slow
def test_a_questions_own_labels_never_decide_whether_it_is_escalated(tmp_path):
    # Each question comes three times, in three spellings.
    questions = [form.format(number) for number in range(60) for form in ("Which {}?", "WHICH {}?", " which  {}?")]
    verdicts, _ = table_for(tmp_path, {"question": questions, "gold": "Orlo", "response": "It is Orlo."}, "equivalence")
    every, config = np.arange(180), CascadeConfig(agreement=0.97)
    verdicts.update(every, verdict="correct", label="correct", confidence=0.9, decided_by="judge")
    assert uncertain_rows(verdicts, config, print).tolist() == []
    # Three errors take Wilson's low end from 0.98 to 0.95.
    verdicts.update(every[:3], label="incorrect")
    assert (
        uncertain_rows(verdicts, config, print).tolist()
        == np.flatnonzero(folds(questions) != folds(questions)[0]).tolist()
    )
