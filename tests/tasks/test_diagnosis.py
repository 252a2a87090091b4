from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.config import BenchmarkConfig
from ragbench.tasks import TASKS, Judged, find_task
from ragbench.types import Item, Response

DIAGNOSIS = TASKS["diagnosis"]
ITEM = Item("1", "Which?", ("gold",), facts=("owl", "bat"))


def judged(chunks, correctness="incorrect", stance="answered", item=ITEM, **response):
    verdicts = {"correctness": correctness, "stance": stance}
    return Judged(item, Response("So.", retrieved=chunks, **response), verdicts, {})


@given(
    st.lists(st.sampled_from(["an owl", "a bat", "an elk"])).map(tuple),
    st.sampled_from(["correct", "incorrect"]),
    st.sampled_from(["answered", "unanswered", "clarification"]),
)
def test_an_item_is_right_or_has_one_cause(chunks, correctness, stance):
    (outcome,) = DIAGNOSIS.score([judged(chunks, correctness, stance)])
    scores, wrong = outcome.scores, correctness == "incorrect"
    assert scores["retrieval_miss"] + scores["generation_miss"] == wrong
    assert scores["generation_miss"] == (wrong and {"an owl", "a bat"} <= set(chunks))
    assert scores["false_refusal"] == (wrong and stance != "answered") == ("right_when_answered" not in scores)


def test_a_system_that_says_it_declined_has_refused():
    (outcome,) = DIAGNOSIS.score([judged((), declined=True)])
    assert (outcome.scores["false_refusal"], outcome.scores["retrieval_miss"]) == (1, 1)


@pytest.mark.parametrize(
    ("case", "why"),
    [
        (judged(None, "correct"), "carries no retrieved chunks"),
        (judged(("owl",), "correct", item=replace(ITEM, facts=())), "no gold evidence"),
        (judged(("owl",), item=replace(ITEM, facts=(), evidence_ids=("a",))), "have no ids"),
    ],
)
def test_without_evidence_or_chunks_no_cause_is_guessed(case, why):
    (outcome,) = DIAGNOSIS.score([case])
    assert outcome.scores.keys() == {"false_refusal", "right_when_answered"} and why in outcome.note
    assert "leave out 1 of 2 items" in next(DIAGNOSIS.score([case, judged(("an owl",))])).note


def test_correctness_is_asked_as_the_benchmarks_accuracy_task_asks_it():
    config = BenchmarkConfig(path="unread", tasks=["diagnosis", "fresheval_strict"])
    assert DIAGNOSIS.asks(ITEM, config)[0] == TASKS["fresheval_strict"].asks(ITEM, config)[0]


OLDER_NAMESAKE = replace(TASKS["equivalence"], name="diagnosis")


def test_a_users_task_from_before_this_one_keeps_its_name():
    assert find_task("tests.tasks.test_diagnosis:OLDER_NAMESAKE").metrics == OLDER_NAMESAKE.metrics
