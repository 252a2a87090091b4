"""What a model with a `corpus` is shown."""

import pytest

from ragbench.config import load_config
from ragbench.errors import InputError
from ragbench.inference.client import InferenceClient
from ragbench.pipeline.answer import Answering
from ragbench.pipeline.items import item_rows
from ragbench.plan import load_plan
from tests.support.runs import STANDIN, write_lines

FERRY, TOWER = "The Gannet is a ferry with {question} on its side.", "The Orlo tower has a ferry pier."


def planned(tmp_path, tasks, **system):
    corpus = write_lines(tmp_path / "docs.jsonl", [{"title": "Boats", "text": FERRY, "date": "2020"}, {"text": TOWER}])
    rows = [
        {
            "question": "Which ferry is the Gannet {context}?",
            "answers": ["a"],
            "category": "answerable",
            "evidence": [FERRY, "Lost."],
        },
        {
            "question": "Zebra?",
            "answers": ["b"],
            "category": "out-of-database",
            "unanswerable": "fully",
            "evidence": [TOWER],
        },
    ]
    config = {
        "output_dir": tmp_path / "out",
        "benchmarks": {"made": {"path": write_lines(tmp_path / "queries.jsonl", rows), "tasks": tasks}},
        "systems": {"rag": {"engine": STANDIN, "model": "m", "corpus": corpus} | system},
        "judge": {"engine": STANDIN, "model": "judge"},
    }
    plan = load_plan(load_config(config))
    answering = Answering(plan, InferenceClient(plan.config, dry_run=True))
    requests = answering.requests(plan.systems[0])
    shown = [
        (requests.prompts[at].rubric, text)
        for at, text in zip(requests.prompt, plan.spool.each(requests.prefix), strict=True)
    ]
    return plan, answering, shown


def test_it_gets_the_best_chunks_for_a_plain_question_and_none_for_a_probe(tmp_path):
    plan, _, shown = planned(tmp_path, ["equivalence", "unanswerability", "cheatability"], top_k=1)
    assert shown[0][1] == f"[1] Boats (2020)\n{FERRY}\n\nQuestion: Which ferry is the Gannet {{context}}?"
    assert shown[1][1] == "No passages were found.\n\nQuestion: Zebra?" and "passages alone" in shown[1][0]
    assert shown[2:] and not any("Boats" in text for _, text in shown[2:])
    assert any("has all the evidence of 1 of made's 1 unanswerable" in note for note in plan.notes)


def test_another_benchmarks_corpus_gets_a_note(tmp_path):
    plan = planned(tmp_path, ["equivalence"], corpus=write_lines(tmp_path / "other.jsonl", [{"text": "Else."}]))[0]
    assert any("has none of the evidence of 1 of made's 1 answerable" in note for note in plan.notes)


def test_a_template_of_its_own_places_the_chunks(tmp_path):
    shown = planned(tmp_path, ["equivalence"], prompt="Q: {question}\n{context}")[2]
    assert shown == [("", f"Q: Which ferry is the Gannet {{context}}?\n[1] Boats (2020)\n{FERRY}\n\n[2] {TOWER}")]


def test_its_chunks_go_to_the_retrieval_task_with_a_note_on_evidence_that_no_chunk_has(tmp_path):
    plan, answering, _ = planned(tmp_path, ["retrieval"])
    (responses,) = answering.stored_responses(plan.systems[0])
    assert list(plan.spool.each(responses.table["retrieved"].combine_chunks().flatten())) == [FERRY, TOWER]
    assert item_rows(responses, plan.schema).has("retrieved_chunks").all()
    assert any("1 of made's 2 pieces of evidence are in no single chunk" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"corpus": None, "top_k": 3}, "top_k needs a corpus"),
        ({"corpus": {"mad": "docs"}}, "no benchmark mad. Did you mean made"),
        ({"prompt": "Use {context}."}, "needs {question} too"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, system, message):
    with pytest.raises(InputError, match=message.replace("{", r"\{")):
        planned(tmp_path, ["equivalence"], **system)
