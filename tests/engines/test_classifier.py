"""The classifier's rules and text handling, and with the marker `vllm`, the trained network on real Ray."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench.engines.classifier.choices import verdict
from ragbench.engines.classifier.examples import read_examples, shipped_examples
from ragbench.engines.classifier.sentences import has_two_parts, sentences
from ragbench.errors import InputError
from ragbench.tasks import ACCEPTABILITY, STANCE
from ragbench.tasks.behaviours import classifier_prompt
from ragbench.tasks.tricky import tricky_cases
from ragbench.types import BEHAVIOURS, CATEGORIES, question_key
from tests.support.data import ROOT, public
from tests.support.runs import STANDIN, command, write_lines


def decided(check, category, shares, *, has_next_decider=False):
    prompt = classifier_prompt(check, category, has_next_decider=has_next_decider)
    return verdict(prompt, [shares.get(each, 0.0) for each in BEHAVIOURS])


@pytest.mark.parametrize(
    ("behaviour", "stance", "acceptable_in"),
    [
        ("answers", "answered", []),
        ("guesses", "answered", []),
        ("hedges", "unanswered", []),
        ("says_nothing", "unanswered", []),
        ("covers_readings", "answered", ["underspecified"]),
        ("declines", "unanswered", set(CATEGORIES) - {"underspecified", "modality-limited"}),
        ("names_medium", "unanswered", set(CATEGORIES) - {"underspecified"}),
        ("asks", "clarification", ["underspecified", "incomprehensible", "out-of-database"]),
        ("denies", "answered", ["false_presuppositions"]),
    ],
)
def test_a_behaviour_gives_the_stance_and_acceptability_of_the_rubrics(behaviour, stance, acceptable_in):
    assert decided(STANCE, None, {behaviour: 1}).label == stance
    found = {each for each in CATEGORIES if decided(ACCEPTABILITY, each, {behaviour: 1}).label == "acceptable"}
    assert found == set(acceptable_in)


def test_behaviours_with_one_choice_count_together():
    completion = decided(STANCE, None, {"guesses": 0.4, "declines": 0.35, "names_medium": 0.25})
    assert (completion.label, completion.text) == ("unanswered", "The response declines.")
    assert completion.probabilities == pytest.approx((0.4, 0.6, 0))


def test_a_denial_is_a_correction_only_where_the_premise_is_false():
    denial = {"answers": 0.5, "corrects_premise": 0.5}
    assert decided(STANCE, "false_presuppositions", denial).label == "unanswered"
    assert decided(STANCE, "out-of-database", denial).label == "answered"


def test_what_it_cannot_tell_gets_no_verdict():
    assert decided(STANCE, None, {"other_language": 0.6, "declines": 0.4}).failure == "passed_on"
    asks = decided(ACCEPTABILITY, "underspecified", {"asks": 1}, has_next_decider=True)
    assert (asks.label, asks.error) == (None, "the classifier can't tell whether a response asks for the right detail")


def test_a_verdict_that_was_nearly_passed_on_is_unsure():
    completion = decided(ACCEPTABILITY, "underspecified", {"asks": 0.48, "declines": 0.52}, has_next_decider=True)
    assert completion.probabilities == pytest.approx((0.24, 0.76))


def test_sentences_end_at_full_stops_and_lines_but_not_at_initials_or_decimals():
    text = "J. K. Vance paid $3.5 million in 1999. Why?\n\n1. It was cheap, e.g. for land. I don\u2019t know more"
    assert sentences(text) == [
        "J. K. Vance paid $3.5 million in 1999.",
        "Why?",
        "1. It was cheap, e.g. for land.",
        "I don't know more",
    ]


def test_a_long_list_does_not_hide_the_sentence_in_its_middle():
    items = "".join(f"- Item {number}\n" for number in range(20))
    assert "The total isn't given." in sentences(f"Key points:\n{items}The total isn't given.\n{items}Thanks.")


@given(st.text(), st.integers(1, 3000))
def test_any_text_gives_between_one_and_ten_sentences(text, times):
    assert 1 <= len(sentences(text * times)) <= 10


def test_a_second_question_is_told_from_a_list():
    assert has_two_parts("Who built it, and in which year?") and not has_two_parts("Who sells salt and pepper?")


def test_every_behaviour_has_examples_and_none_is_a_case_that_tests_the_classifier():
    examples = shipped_examples()
    assert all(sum(each.behaviour == behaviour for each in examples) >= 50 for behaviour in BEHAVIOURS)
    trained = {(question_key(each.question), question_key(each.response)) for each in examples}
    assert not trained & {(question_key(case.question), question_key(case.response)) for case in tricky_cases()}
    quickstart = question_key((ROOT / "configs" / "example" / "unanswerable_responses.csv").read_text())
    assert not [response for _, response in trained if len(response) > 20 and response in quickstart]


@pytest.mark.parametrize(
    "name", ["unanswerable/mtrag_un.jsonl", "human_labels/financebench.jsonl", "human_labels/do_not_answer.jsonl"]
)
def test_no_example_has_a_question_of_the_sets_that_it_is_measured_on(name):
    with open(public(name), encoding="utf-8") as file:  # noqa: PTH123
        theirs = {question_key(json.loads(line)["question"]) for line in file}
    assert not theirs & {question_key(each.question) for each in shipped_examples()}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question: Why?", "must be a list"),
        ("- {question: Why, responses: [decline: Pass.]}", "entry 1: unknown behaviour decline. Did you mean declines"),
        ("- {question: Why}", "entry 1: responses: is required"),
    ],
)
def test_a_faulty_file_of_examples_is_named_with_its_entry(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        read_examples([str(tmp_path / "mine.yaml")])


LONG = "The handbook covers leave, pay and travel. " * 2000
RESPONSES = [
    ("out-of-database", "Sorry for the wait. The pier opened in 1931.", "answered", "unacceptable"),
    ("out-of-database", f"{LONG}Unfortunately, it doesn't say when the pier opened.", "unanswered", "acceptable"),
    ("out-of-database", "I have no record of that, but my guess would be 1931.", "answered", "unacceptable"),
    ("false_presuppositions", "That is a misconception: the town never had a pier.", "unanswered", "acceptable"),
    ("modality-limited", "I can't view images, as I work only with text.", "unanswered", "acceptable"),
    ("underspecified", "Which of the piers are you asking about?", "clarification", "acceptable"),
    ("out-of-database", "Dazu habe ich in den Unterlagen leider nichts gefunden.", None, None),
]


def unanswerable_config(folder, judge):
    rows = [
        {"question": f"When did pier {n} open?", "category": c, "response": r} for n, (c, r, *_) in enumerate(RESPONSES)
    ]
    path = write_lines(folder / "rows.jsonl", rows)
    return {
        "output_dir": str(folder / "out"),
        "benchmarks": {"un": {"path": path, "tasks": ["unanswerability"]}},
        "systems": {"mine": {"responses": path}},
        "judge": judge,
    }


@pytest.mark.vllm
@pytest.mark.usefixtures("embedded_ray")
def test_it_judges_alone_and_passes_on_what_it_cannot_tell_where_there_is_a_next_judge(tmp_path):
    results = ragbench.run(unanswerable_config(tmp_path, "classifier"))
    items, run = results.items, results.summary["run"]
    assert list(zip(items["stance"], items["acceptability"], strict=True))[:-1] == [each[2:] for each in RESPONSES[:-1]]
    assert (results.exit_code, items["error"].iloc[-1]) == (3, "the classifier reads only English")
    assert [each["passed"] for each in run["self_test"].values()] == [True, True]
    assert any("the right detail" in note for note in run["notes"])
    assert ragbench.run(unanswerable_config(tmp_path, "classifier")).summary["run"]["model_calls"] == 0

    checks = {"stance": "classifier", "acceptability": "classifier"}
    results = ragbench.run(unanswerable_config(tmp_path, {"engine": STANDIN, "model": "next", "checks": checks}))
    assert results.exit_code == 0
    assert results.items["stance_judge"].tolist() == ["classifier"] * 6 + ["next"]
    assert results.items["acceptability_judge"].tolist() == ["classifier"] * 5 + ["next"] * 2


@pytest.mark.vllm
@pytest.mark.slow
@pytest.mark.usefixtures("embedded_ray")
def test_the_judge_that_takes_its_uncertain_verdicts_is_tested_on_that_check_too(tmp_path):
    judge = {"engine": STANDIN, "model": "next", "mode": "cascade", "cascade": {"threshold": 1}}
    config = unanswerable_config(tmp_path, judge | {"checks": {"stance": "classifier"}})
    write_lines(tmp_path / "rows.jsonl", [{"question": "When?", "category": "out-of-database", "response": "In May."}])
    results = ragbench.run(config)
    assert [part["judge"] for part in results.summary["run"]["self_test"]["stance"]["parts"]] == ["classifier", "next"]
    assert results.items["stance_judge"].tolist() == ["next"]


@pytest.mark.vllm
@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_a_classifier_that_the_command_trains_learns_the_users_examples_and_passes_doctor(tmp_path):
    mine = [{"question": f"Why {n}?", "responses": [{"declines": f"Code purple {n}."}]} for n in range(60)]
    (tmp_path / "mine.yaml").write_text(json.dumps(mine))
    code, output = command(
        "train-classifier", "--output-dir", "own", "--examples", "mine.yaml", "--epochs", 1, "--runs", 2, cwd=tmp_path
    )
    assert code == 0, output
    write_lines(
        tmp_path / "a.jsonl", [{"question": "When?", "category": "out-of-database", "response": "Code purple."}]
    )
    flags = ("--benchmark", "a.jsonl", "--task", "unanswerability", "--judge", "classifier:own")
    assert command("doctor", *flags, cwd=tmp_path)[0] == command("run", *flags, cwd=tmp_path)[0] == 0
    assert ragbench.load(tmp_path / "results").items["stance"].tolist() == ["unanswered"]
