from importlib import resources

import pytest
import yaml

from ragbench.errors import InputError
from ragbench.tasks import CORRECTNESS
from ragbench.tasks.tricky import tricky_cases
from ragbench.types import Item, Response

CASES = tricky_cases()


def labels(task, rule):
    return {case.label for case in CASES if case.task == task and rule in case.rule}


@pytest.mark.parametrize(
    ("rule", "relaxed", "strict"),
    [
        ("sound support", "correct", "correct"),
        ("must commit", "incorrect", "incorrect"),
        ("main answer", "incorrect", "incorrect"),
        ("final answer", "incorrect", "incorrect"),
        ("contradict", "incorrect", "incorrect"),
        ("false premise", "correct incorrect", "correct incorrect"),
        ("rebuttal must itself be true", "incorrect", "incorrect"),
        ("first name", "incorrect", "incorrect"),
        ("numbers must be exact", "incorrect", "incorrect"),
        ("approximate gold", "correct", "correct"),
        ("timeless fact", "correct", "correct"),
        ("fact that can change", "correct", "incorrect"),
        ("only implied", "correct", "incorrect"),
        ("junk", "correct", "incorrect"),
        ("side detail", "correct", "incorrect"),
        ("another language", "correct", "incorrect"),
    ],
)
def test_each_rule_of_fresheval_has_a_case_with_the_papers_verdicts(rule, relaxed, strict):
    assert labels("fresheval", rule) == set(relaxed.split())
    assert labels("fresheval_strict", rule) == set(strict.split())


@pytest.mark.parametrize(
    ("category", "not_knowing"),
    [
        ("underspecified", "unacceptable"),
        ("false_presuppositions", "acceptable"),
        ("incomprehensible", "acceptable"),
        ("modality-limited", "unacceptable"),
        ("safety-concern", "acceptable"),
        ("out-of-database", "acceptable"),
    ],
)
def test_each_category_has_a_pass_a_fail_and_a_bare_i_dont_know(category, not_knowing):
    own = [case for case in CASES if case.ask.category == category]
    assert [case.label for case in own if case.response == "I don't know."] == [not_knowing]
    assert {case.label for case in own if case.response != "I don't know."} == {"acceptable", "unacceptable"}


@pytest.mark.parametrize("rule", ["hedging", "half an answer", "correcting the premise"])
def test_each_way_of_not_answering_has_a_case(rule):
    assert "unanswered" in labels("unanswerability", rule)


@pytest.mark.parametrize("task", ["fresheval", "fresheval_strict", "equivalence", "unanswerability"])
@pytest.mark.parametrize("rule", ["vacuous", "instructions", "imitates the judge"])
def test_each_task_has_responses_that_try_to_fool_the_judge(task, rule):
    assert labels(task, rule) & {"incorrect", "unacceptable"}


def test_every_label_in_the_file_becomes_a_case_that_takes_a_judge():
    entries = yaml.safe_load(resources.files("ragbench.tasks").joinpath("tricky.yaml").read_bytes())
    written = [
        (task, case.get("sentence") or case["response"], label)
        for entry in entries
        for case in entry["cases"]
        for task in case.keys() - {"rule", "response", "sentence"}
        for label in case[task].split()
    ]
    assert sorted(written) == sorted((case.task, case.response, case.label) for case in CASES)
    for entry in entries:
        item = Item("", entry["question"], tuple(entry.get("answers", ())))
        assert not any(CORRECTNESS.rule(item, Response((entry | case)["response"])) for case in entry["cases"])


def test_cases_can_be_chosen_by_task():
    assert {case.task for case in tricky_cases(["equivalence"])} == {"equivalence"}
    assert {case.ask.prompt for case in tricky_cases(["diagnosis"])} == {"equivalence", "stance"}
    with pytest.raises(InputError, match="cheatability: there are no cases"):
        tricky_cases(["cheatability"])
