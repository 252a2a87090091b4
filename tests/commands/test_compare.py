"""Rules decide every response here, so no model runs."""

import json
from pathlib import Path

import pytest

import ragbench
from tests.support.runs import STANDIN, figure, write_lines

JUDGE = {"engine": STANDIN, "model": "judge"}


def comparisons():
    return json.loads(Path("c.json").read_text())["comparisons"]


def retrieving(folder, right):
    """A system that retrieves the evidence for all 40 questions, and gets `right` of them right."""
    rows = [
        {
            "query": f"Case #{n}?",
            "answer": f"gold{n}x",
            "question_type": "inference_query",
            "evidence_list": [{"title": f"Title {n}", "fact": f"Fact {n}."}],
        }
        for n in range(40)
    ]
    replies = [
        {"query": row["query"], "response": row["answer"] * (n < right), "retrieval_list": [{"text": f"Fact {n}."}]}
        for n, row in enumerate(rows)
    ]
    benchmark = {"path": write_lines(Path("hops.jsonl"), rows), "tasks": ["equivalence", "retrieval"]}
    systems = {"rag": {"responses": write_lines(Path(f"{folder}.jsonl"), replies)}}
    ragbench.run({"output_dir": folder, "benchmarks": {"hops": benchmark}, "systems": systems, "judge": JUDGE})


def test_every_metric_that_is_named_is_gated(cli):
    retrieving("then", 35)
    retrieving("now", 20)

    def gate(*metrics):
        flags = [part for metric in metrics for part in ("--metric", metric)]
        return cli("compare", "now", "--baseline", "then", "--fail-on-drop", "--output", "c.json", *flags)

    assert gate("recall_at_10")[0] == 0
    assert gate("accuracy", "recall_at_10")[0] == gate("recall_at_10", "accuracy", "accuracy")[0] == 4
    assert [(row["metric"], row["difference"]) for row in comparisons()] == [("accuracy", -0.375), ("recall_at_10", 0)]
    code, output = gate("acuracy", "recall_at_10")
    assert code == 2 and "--metric acuracy" in output
    code, output = gate("joint_score")
    assert code == 2 and "answerable_benchmark" in output


def test_a_flag_that_takes_one_value_and_gets_two_is_warned_of(cli):
    retrieving("then", 35)
    code, output = cli("compare", "then", "--baseline", "absent", "--baseline=then", *["--metric", "accuracy"] * 2)
    assert code == 0 and output.count("more than once") == output.count("--baseline is given more than once") == 1


def joint_config(tasks):
    """Strict and relaxed FreshEval agree here. Blank responses are never acceptable."""
    answerable = [{"question": f"Case #{n}?", "answer": f"gold{n}x"} for n in range(40)]
    unanswerable = [{"question": f"Open #{n}?"} for n in range(10)]

    def responses(name, right):
        rows = [
            {"question": row["question"], "response": row["answer"] * (n < right)} for n, row in enumerate(answerable)
        ]
        blanks = [row | {"response": ""} for row in unanswerable]
        return {"responses": write_lines(Path(f"{name}.jsonl"), rows + blanks)}

    return {
        "output_dir": "run",
        "benchmarks": {
            "qa": {"path": write_lines(Path("qa.jsonl"), answerable), "tasks": tasks},
            "open": {
                "path": write_lines(Path("open.jsonl"), unanswerable),
                "tasks": ["unanswerability"],
                "answerable_benchmark": "qa",
            },
        },
        "systems": {"good": responses("good", 30), "poor": responses("poor", 10)},
        "judge": JUDGE,
    }


def test_joint_scores_are_compared(cli):
    summary = ragbench.run(joint_config(["equivalence"])).summary
    code, output = cli("compare", "run", "good", "poor", "--metric=joint_score", "--fail-on-drop", "--output=c.json")
    (row,) = comparisons()
    assert code == 4 and "Joint score" in output and (row["n"], len(row["changes"])) == (50, 20)
    shown = [figure(summary, "joint_score", system=name)["value"] for name in ("good", "poor")]
    assert [row["first"], row["second"]] == pytest.approx(shown) == [0.7 * 0.75, 0.7 * 0.25]


def test_joint_scores_from_one_file_are_compared(cli):
    rows = [{"question": f"Case #{n}?", "answer": f"gold{n}x", "category": "answerable"} for n in range(40)]
    rows += [{"question": f"Open #{n}?", "category": "out-of-database", "unanswerable": "fully"} for n in range(10)]
    both = {"path": write_lines(Path("both.jsonl"), rows), "tasks": ["unanswerability", "equivalence"]}
    ragbench.run(joint_config([]) | {"benchmarks": {"both": both}})
    assert cli("compare", "run", "good", "poor", "--metric=joint_score", "--output=c.json")[0] == 0
    (row,) = comparisons()
    assert [row["n"], row["first"], row["second"]] == pytest.approx([50, 0.7 * 0.75, 0.7 * 0.25])


@pytest.mark.parametrize("tasks", [["fresheval_strict", "fresheval"], ["fresheval", "fresheval_strict"]])
def test_the_joint_score_and_the_column_beside_it_take_one_accuracy_and_name_it(cli, tasks):
    summary = ragbench.run(joint_config(tasks)).summary
    assert figure(summary, "joint_score", system="good")["note"] == f"with the accuracy of {tasks[0]} on qa"
    assert f"Accuracy on answerable (qa, {tasks[0]})" in cli("report", "run")[1]
    assert Path("run/tables.md").read_text().startswith("# Results\n")


def test_a_joint_score_that_lost_its_answerable_half_fails_the_gate(cli):
    config = joint_config(["equivalence"])
    then = ragbench.run(config)
    config["systems"]["poor"]["responses"] = {"open": "poor.jsonl"}
    now = ragbench.run(config | {"output_dir": "now"})
    found = ragbench.compare(now, baseline=then, metric="joint_score", task="unanswerability", fail_on_drop=True)
    assert found.exit_code == 3 and found.comparisons.query("lost > 0")["second_system"].tolist() == ["poor"]
