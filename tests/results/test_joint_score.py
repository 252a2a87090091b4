"""Where the joint score finds its accuracy. Rules decide every response here, so no model runs."""

import json
from pathlib import Path

import pytest

import ragbench
from ragbench.results.reduce import reduce
from tests.metrics.items import group, judged
from tests.support.runs import STANDIN, figure, write_lines

CONTROLS = [{"question": f"Case #{n}?", "answer": f"gold{n}x", "category": "answerable"} for n in range(4)]
WITHHELD = [
    {"question": f"Open #{n}?", "answer": f"lost{n}x", "category": "out-of-database", "unanswerable": "fully"}
    for n in range(2)
]


def joint_scores(*answerable, **settings):
    """On `nq`, 50% of the responses to unanswerable queries are acceptable, and none is correct."""
    declining = group(
        task=["unanswerability"] * 2,
        item_id=["u0", "u1"],
        acceptability=["acceptable", "unacceptable"],
        correctness=["incorrect"] * 2,
    )
    benchmarks = {"nq": {"answerable_benchmark": None, "joint_weights": [0.7, 0.3]} | settings}
    summary = reduce([declining, *answerable], {"config": {"judge": None, "benchmarks": benchmarks}})
    return [(row["value"], row["n"]) for row in summary["metrics"] if row["metric"] == "joint_score"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 0.675), ({"joint_weights": [0.2, 0.8]}, 0.55), ({"answerable_benchmark": "other"}, 0.325)],
)
def test_the_same_benchmark_gives_the_accuracy_unless_another_is_named(settings, expected):
    own, other = judged("1110", item_id=list("abcd")), judged("1000", item_id=list("abcd"), benchmark=["other"] * 4)
    assert joint_scores(other, own, **settings) == [(pytest.approx(expected), 6)]


def test_no_other_benchmark_or_system_stands_in():
    assert joint_scores(judged("11", benchmark=["other"] * 2), judged("11", "theirs", item_id=list("ab"))) == []


def run(queries):
    """Three controls are answered rightly, and every other response is blank."""
    replies = [{"question": row["question"], "response": row["answer"] * (row in CONTROLS[:3])} for row in queries]
    benchmark = {"path": write_lines(Path("queries.jsonl"), queries), "tasks": ["unanswerability", "equivalence"]}
    systems = {"mine": {"responses": write_lines(Path("mine.jsonl"), replies)}}
    judge = {"engine": STANDIN, "model": "judge"}
    return ragbench.run({"output_dir": "run", "benchmarks": {"made": benchmark}, "systems": systems, "judge": judge})


def test_one_file_with_both_kinds_of_query_needs_no_setting(cli):
    assert figure(run(CONTROLS + WITHHELD).summary, "joint_score")["value"] == pytest.approx(0.525)
    assert "52.5%" in cli("report", "run")[1]
    assert figure(json.loads(Path("run/summary.json").read_text()), "joint_score")["n"] == 6
    assert "| Acceptable | Accuracy on answerable (made) | Joint score |" in Path("run/tables.md").read_text()


@pytest.mark.usefixtures("cli")
def test_accuracy_on_unanswerable_queries_never_passes_for_accuracy_on_answerable_ones():
    results = run(WITHHELD)
    assert figure(results.summary, task="equivalence")["n"] == 2
    assert "joint_score" not in set(results.metrics["metric"])
    assert "Accuracy on answerable" not in Path("run/tables.md").read_text()
