"""Whole runs that say why a system loses: diagnosis, faithfulness, a grid, and the traces."""

import asyncio
import json
import math
import pickle
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from aiohttp import web
from sklearn.metrics import ndcg_score

import ragbench
from scripts.standin.server import chat_completion
from tests.support import bm25_system
from tests.support.data import public
from tests.support.runs import STANDIN, api, figure, write_lines

pytestmark = pytest.mark.usefixtures("embedded_ray")

JUDGE = {"engine": STANDIN, "model": "judge", "mode": "direct", "self_test": "skip"}


@pytest.mark.slow
def test_a_grid_of_bm25_systems_gets_the_diagnosis_of_an_independent_count_and_sklearns_ndcg(tmp_path):
    path = public("multihop/multihop_rag_500.json")
    system = {"callable": "tests.support.bm25_system:answer", "params": {"path": path}}
    results = ragbench.run(
        {
            "output_dir": tmp_path,
            "benchmarks": {"hops": {"path": path, "tasks": ["diagnosis", "retrieval"], "k": [3, 10]}},
            "systems": {"bm25": system | {"grid": {"top_k": [2, 5, 10], "cautious": [True, False]}}},
            "judge": JUDGE,
        }
    )
    rows = [row for row in json.loads(Path(path).read_text()) if row["evidence_list"]]
    overall = results.metrics[results.metrics["slice"] == "all"]
    assert len(overall.groupby(["top_k", "cautious"])) == 6 and results.exit_code == 0
    for (top_k, cautious), figures in overall.groupby(["top_k", "cautious"]):
        counts, ndcg = Counter(), Counter()
        for row in rows:
            said = bm25_system.answer(row["query"].strip(), [], path, top_k, cautious)
            gold, chunks = {piece["fact"].strip() for piece in row["evidence_list"]}, said["retrieved"]
            # A few facts lie within longer ones.
            holders = [next((chunk for chunk in chunks if fact in chunk), None) for fact in gold]
            # The stand-in judge's rule, by which "I don't know" holds the answer "no".
            right = row["answer"].lower() in said["response"].lower()
            counts["accuracy" if right else "generation_miss_ratio" if all(holders) else "retrieval_miss_ratio"] += 1
            counts["false_refusal_ratio"] += not right and said["response"] == "I don't know."
            # Evidence that wasn't retrieved ranks below the cut-off.
            gains = [*map(holders.count, chunks), *[0] * 10, *[1] * holders.count(None)]
            for k in (3, 10):
                ndcg[f"ndcg_at_{k}"] += ndcg_score([gains], [range(len(gains), 0, -1)], k=k)
        expected = {name: total / len(rows) for name, total in [*counts.items(), *ndcg.items()]}
        expected["accuracy_when_answered"] = counts["accuracy"] / (len(rows) - counts["false_refusal_ratio"])
        found = figures.set_index("metric")["value"]
        assert len(expected) == 7 and found[list(expected)].to_dict() == pytest.approx(expected)


ROWS = [
    # Right, with an invented sentence.
    ("Q1?", "Avel", "d1", "It is the Avel. It is 9 km long.", [("d1", "It is the Avel.")], 1000),
    # Refused, though the evidence was retrieved.
    ("Q2?", "Ostra", "d2", "I don't know.", [("d9", "Nothing."), ("d2", "The Ostra.")], 2000),
    # Wrong and faithful, since the evidence wasn't retrieved.
    ("Q3?", "Merrow", "d3", "The Tarn.", [("d8", "The Tarn.")], 3000),
    ("Q4?", "Lune", "d4", "Lune", [], 6000),
]


@pytest.fixture
def own_table(tmp_path):
    """As Ragas names things, in a CSV that pandas wrote."""
    names = ["user_input", "reference", "reference_context_ids", "response", "retrieved_contexts", "latency_ms"]
    table = pd.DataFrame(ROWS, columns=names)
    table["retrieved_context_ids"] = [[name for name, _ in chunks] for chunks in table["retrieved_contexts"]]
    table["retrieved_contexts"] = [[text for _, text in chunks] for chunks in table["retrieved_contexts"]]
    table.assign(cost_usd=[1, 2, 3, None], said=["unsupported", "no_claim", "unsupported", ""]).to_csv(
        tmp_path / "t.csv"
    )
    responses = {"path": tmp_path / "t.csv", "label_column": "said", "label_task": "faithfulness"}
    tasks = ["equivalence", "diagnosis", "retrieval", "faithfulness"]
    return {
        "output_dir": tmp_path / "out",
        "benchmarks": {"own": {"path": tmp_path / "t.csv", "tasks": tasks, "k": 2}},
        "systems": {"mine": {"responses": responses}},
        "judge": JUDGE,
    }


def test_the_users_own_table_is_enough(own_table):
    results = ragbench.run(own_table)
    expected = {
        "retrieval_miss_ratio": (1 / 4, 4),
        "generation_miss_ratio": (1 / 4, 4),
        "false_refusal_ratio": (1 / 4, 4),
        "accuracy_when_answered": (2 / 3, 3),
        "ndcg_at_2": ((1 + 1 / math.log2(3)) / 4, 4),
        "faithfulness": ((1 / 2 + 1 + 0) / 3, 3),
        "hallucination_ratio": (2 / 3, 3),
        "no_claim_ratio": (1 / 4, 4),
        "judge_agreement": (2 / 3, 3),
    }
    for each in (results, ragbench.load(own_table["output_dir"]), pickle.loads(pickle.dumps(results))):
        for metric, pair in expected.items():
            assert (figure(each.summary, metric)["value"], figure(each.summary, metric)["n"]) == pytest.approx(pair)
        assert each.measures[["name", "n", "mean", "p50"]].to_numpy().tolist() == [
            ["latency_s", 4, 3, 2.5],
            ["cost_usd", 3, 2, 2],
        ]
        assert each.traces["retrieved_ids"].map(list).tolist() == [["d1"], ["d9", "d2"], ["d8"], []]
        assert each.traces["response"].tolist() == [row[3] for row in ROWS]
    # Three verdicts each on correctness, which two tasks share, and on stance, and five on sentences.
    assert results.summary["run"]["model_calls"] == 3 + 3 + 5 and results.exit_code == 0
    first = results.items.query("task == 'faithfulness'").iloc[0]
    parts = [(part["text"], part["verdict"]) for part in json.loads(first["details"])["parts"]]
    assert parts == [("It is the Avel.", "supported"), ("It is 9 km long.", "unsupported")]
    assert (first["verdict"], first["score"]) == ("unsupported", 0.5)


def test_a_response_with_one_undecided_sentence_is_unscored_and_a_failed_self_test_marks_the_scores(own_table, server):
    async def fails_on_one(_, body):
        is_the_one = body["messages"][-1]["content"].endswith('Sentence: "It is 9 km long."')
        return chat_completion("Hmm.") if is_the_one else None

    server.fault = fails_on_one
    results = ragbench.run(own_table | {"judge": api(server, api_key_env=None)})
    found = figure(results.summary, "faithfulness")
    assert (found["value"], found["n"], found["unscored"], results.exit_code) == (0.5, 2, 1, 3)
    assert "failed its self-test on faithfulness" in found["note"]
    assert "on stance" not in figure(results.summary, "retrieval_miss_ratio")["note"]
    assert "on stance" in figure(results.summary, "false_refusal_ratio")["note"]


def test_a_servers_chunks_are_read_from_a_path_in_its_reply_and_stored_with_its_latency(tmp_path, server, capsys):
    async def with_sources(_, body):
        await asyncio.sleep(0.05)
        reply = json.loads(chat_completion("So.").text)
        sources = [{"id": "x", "content": "Other."}, {"id": "y", "content": "The Avel flows."}][: body["top_k"]]
        reply["choices"][0]["message"]["context"] = {"citations": sources}
        return web.json_response(reply)

    server.fault = with_sources
    system = api(server, api_key_env=None, retrieved_path="choices.0.message.context.citations")
    config = {
        "output_dir": tmp_path / "out",
        "benchmarks": {
            "own": {
                "path": write_lines(
                    tmp_path / "q.jsonl", [{"question": "River?", "evidence": [{"text": "Avel flows"}]}]
                ),
                "tasks": "retrieval",
            }
        },
        "systems": {
            "rag": system | {"grid": {"top_k": [1, 2]}},
            "lost": system | {"retrieved_path": "sources", "params": {"top_k": 1}},
        },
    }
    results = ragbench.run(config)
    assert "Paths in it that could be one: choices.0.message.context.citations" in capsys.readouterr().err
    table = pd.read_csv(tmp_path / "out/metrics.csv").query("metric == 'mrr_at_10'")
    assert table[["system", "top_k", "value", "unscored"]].fillna({"top_k": -1, "value": -1}).to_numpy().tolist() == [
        ["rag[top_k=1]", 1, 0, 0],
        ["rag[top_k=2]", 2, 0.5, 0],
        ["lost", -1, -1, 1],
    ]
    assert (results.traces["latency_s"] >= 0.05).all() and (results.traces["prompt_tokens"] == 100).all()
    again = ragbench.run(config)
    assert again.summary["run"]["model_calls"] == 0 and again.traces.equals(results.traces)


def first_word(question, paragraphs):
    """It takes a shortcut whenever it sees the river."""
    found = [each for each in paragraphs if "flows" in each["text"] and question[:2] in each["text"]]
    return {"response": "Avel" if found else "unanswerable", "support": [each["id"] for each in found], "steps": 2}


def test_two_pieces_of_evidence_give_a_probe_whose_every_input_is_traced(tmp_path):
    rows = [{"question": f"Q{n}?", "answer": "Avel", "evidence": [f"Born {n}.", f"Q{n} flows."]} for n in range(4)]
    rows.append({"question": "Alone?", "answer": "Avel", "evidence": "One piece."})
    results = ragbench.run(
        {
            "output_dir": tmp_path / "out",
            "benchmarks": {"own": {"path": write_lines(tmp_path / "q.jsonl", rows), "tasks": "cheatability"}},
            "systems": {"cheat": {"callable": first_word, "uses_given_context": True}},
        }
    )
    assert (figure(results.summary, "answer_cheatability", system="cheat")["value"], len(results.items)) == (1, 4)
    traces = pd.read_parquet(tmp_path / "out/traces.parquet").query("question == 'Q0?'")
    assert traces["setting"].tolist() == ["oracle", "probe", "probe", "closed_book"]
    assert traces["paragraph_ids"].map(len).tolist() == [6, 5, 5, 0]
    assert traces["evidence_paragraph_ids"].map(len).tolist() == [2, 1, 1, 0]
    assert traces["latency_s"].notna().all() and set(traces["fields"]) == {'{"steps": 2}'}
    details = json.loads(results.items["details"][0])
    (counted,) = [half for half in details["splits"][0]["halves"] if half["counted"]]
    titles = {each["id"]: each["title"] for each in details["evidence"]}
    assert (counted["response"], counted["support"]) == ("Avel", counted["holds"])
    assert titles[counted["holds"][0]] == "Q0 flows."
