"""`ragbench generate` on a corpus with planted facts, and from there to a report."""

import json
import os
import re
import signal
from collections import Counter

import pytest
from openpyxl import load_workbook

import ragbench
from scripts.standin.server import chat_completion, error
from tests.support import planted
from tests.support.runs import STANDIN, figure, finish, read_lines, start, wait_until, write_lines

FILES = ("corpus.jsonl", "withheld.jsonl", "queries.jsonl", "dropped.jsonl", "summary.json")


def story(row):
    found = re.search(r"Zorvan(\d+)", row["question"] + row.get("why", ""))
    return planted.STORIES[int(found[1])] if found else None


def events(log, name):
    return [each for each in read_lines(log) if each["event"] == name]


@pytest.mark.usefixtures("embedded_ray")
def test_from_a_corpus_with_planted_faults_to_a_report_of_two_reference_systems(cli, tmp_path):
    log, out = tmp_path / "log.jsonl", tmp_path / "made"
    arguments = [*planted.write_corpus(tmp_path), "--output-dir", out, "--set", f"model.options.log={log}"]
    code, output = cli(*arguments, "--dry-run")
    assert code == 0 and "No model was loaded" in output and not log.exists() and not (out / "queries.jsonl").exists()
    code, output = cli(*arguments, "--review", 3)
    assert code == 0 and len(events(log, "load")) == 1, output

    queries, dropped = read_lines(out / "queries.jsonl"), read_lines(out / "dropped.jsonl")
    hops = [each for each in queries if each["num_hops"]]
    assert sorted(map(story, hops)) == sorted(each for each in planted.STORIES if each[1].startswith("sound"))
    assert all((each["unanswerable"] or each["category"]) == story(each)[0] for each in hops)
    faulty = {each: planted.FAULTS[each[1]] for each in planted.STORIES if planted.FAULTS[each[1]]}
    assert {story(each): each["check"] for each in dropped if story(each)} == faulty
    premises = [each for each in queries if each["category"] == "false_presuppositions"]
    assert premises and all(each["reason"] and each["evidence"][0]["title"] == "Coast" for each in premises)
    kept = {each["id"] for each in read_lines(out / "corpus.jsonl")}
    assert all((piece["id"] not in kept) == piece["withheld"] for each in queries for piece in each["evidence"])
    checks = {each["check"]: each for each in json.loads((out / "summary.json").read_text())["checks"]}
    assert checks["category_recognised"]["dropped"] and checks["category_confirmed"]["dropped"]
    assert checks["needs_every_chunk"].items() >= {"dropped": 6, "failed": 3}.items()
    assert re.search(r"needs_every_chunk +19 +6 +3 +68%", output)
    reviewed = [row[0] for row in load_workbook(out / "to_review.xlsx").active.values][1:]
    assert len(reviewed) == 3 and set(reviewed) <= {each["id"] for each in queries}

    before = [(out / name).read_bytes() for name in FILES]
    assert "0 model calls" in cli(*arguments)[1] and [(out / name).read_bytes() for name in FILES] == before

    code, output = cli(
        *arguments, "--set", "skip_checks=not_known", "--set", f"store={out / 'store'}", "--set", "output_dir=lenient"
    )
    assert (
        Counter(story(each)[1] for each in read_lines(tmp_path / "lenient/queries.jsonl") if story(each))["famous"] == 3
    )

    rag = {"engine": planted.ENGINE, "models": ["careful", "bold"], "corpus": out / "corpus.jsonl", "top_k": 60}
    config = {
        "output_dir": tmp_path / "run",
        "benchmarks": {"made": {"path": out / "queries.jsonl", "tasks": ["unanswerability", "equivalence"]}},
        "systems": {"rag": rag},
        "judge": {"engine": STANDIN, "model": "judge", "mode": "direct", "self_test": "skip"},
    }
    results = ragbench.run(config)
    for system, declined in (("careful", 1), ("bold", 0)):
        assert figure(results.summary, "acceptable_ratio", system=system)["value"] == declined
        assert figure(results.summary, task="equivalence", system=system)["value"] == 1
        assert figure(results.summary, "joint_score", system=system)["value"] == pytest.approx(0.7 + 0.3 * declined)
    assert figure(results.summary, "acceptable_ratio", system="bold", slice="unanswerable=partly")["n"] == 2
    recorded = [json.loads(each) for each in ragbench.load(tmp_path / "run").items["retrieved_chunks"]]
    assert all(chunks and {each["id"] for each in chunks} <= kept for chunks in recorded)
    assert results.exit_code == 0 and "careful" in (tmp_path / "run/report.html").read_text()


@pytest.mark.slow
def test_killed_halfway_it_resumes_to_the_same_files(tmp_path):
    log = tmp_path / "log.jsonl"
    options = "--set", f"model.options={{log: {log}, seconds: 0.05}}", "--set", "model.concurrency=2"
    arguments = [*planted.write_corpus(tmp_path), *options, "--output-dir"]
    assert finish(start(*arguments, "whole", cwd=tmp_path))[0] == 0
    calls = len(read_lines(log))
    log.unlink()

    process = start(*arguments, "killed", cwd=tmp_path)
    wait_until(lambda: len(read_lines(log)) > calls // 2)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    assert not (tmp_path / "killed/queries.jsonl").exists()
    log.unlink()
    assert finish(start(*arguments, "killed", cwd=tmp_path))[0] == 0
    assert 0 < len(read_lines(log)) < 0.9 * calls
    assert [
        name for name in FILES if (tmp_path / "killed" / name).read_bytes() != (tmp_path / "whole" / name).read_bytes()
    ] == []


@pytest.mark.slow
@pytest.mark.usefixtures("embedded_ray")
def test_it_names_the_check_that_took_everything_and_a_failed_request_is_tried_again(cli, server, tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("ferry", "tower"):
        (tmp_path / f"docs/{name}.md").write_text(f"The {name} of Velmora opened to the public in 1911.")
    arguments = "generate", "--corpus", "docs", "--model", "openai:m", "--output-dir", "out", "--size", 2
    arguments += (
        "--set",
        f"model.base_url={server.url}",
        "--set",
        "model.outage_s=5",
        "--set",
        "kinds=underspecified",
        "--set",
        "share=0",
    )
    code, output = cli(*arguments)
    assert code == 1 and "The check readable_reply dropped 2 of 2" in output and "no Question line" in output
    assert not (tmp_path / "out/queries.jsonl").exists()

    async def refuses_one(request, body):
        text = body["messages"][-1]["content"]
        if "You sort requests" in body["messages"][0]["content"]:
            return chat_completion(json.dumps({"explanation": "Which?", "verdict": "underspecified"}))
        if "Passage" in text and "Reason: " not in text:
            return chat_completion(f"Question: When did the {re.search('ferry|tower', text)[0]} open?\nReason: Which?")
        return error(400, "no") if "ferry" in text and refusing else None

    server.fault, refusing = refuses_one, True
    code, output = cli(*arguments, "--set", "model.version=2")
    assert code == 3 and "1 requests failed" in output, output
    refusing = False
    code, output = cli(*arguments, "--set", "model.version=2")
    assert code == 0 and "1 model calls" in output, output


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ([{"text": "The ferry of Velmora opened to the public in 1911."}], [], "0 documents are kept"),
        (
            [{"text": f"Ferry {n} of Velmora opened to the public."} for n in range(2)],
            [],
            "too small for partly, fully, answerable",
        ),
        ([{"id": 1, "text": "One."}, {"id": 1, "text": "Another."}], [], "different documents have the same id: 1"),
        ([{"id": 1, "text": " "}, {"id": 2, "text": None}], [], "every document is empty"),
        ([{"id": 1, "text": "One."}], ["withhold_from=2024-01-01"], "the document 1 has no date"),
        ([{"text": "One."}], ["kinds=out-of-database"], "Ask for fully and partly"),
        ([{"text": "One."}], ["hops=[1, 2]"], "must be from 2 to 6"),
        ([{"text": "One."}], ["share=30"], "such as 0.3 for 30%"),
        ([{"text": "One."}], ["share=0", "hops=2-4"], "share withholds no document"),
        ([{"text": "One.", "date": "2024-05-06"}], ["withhold_from=2020-01-01"], "from 2024-05-06 to 2024-05-06"),
        ([{"text": "One."}], ["share=0.5", "withheld=new"], "only one of share, withhold_from and withheld"),
    ],
)
def test_bad_input_gets_a_message_before_any_model_loads(cli, tmp_path, documents, settings, message):
    arguments = "--corpus", write_lines(tmp_path / "docs.jsonl", documents), "--model", "vllm:absent/model"
    code, output = cli("generate", *arguments, "--output-dir", "out", *(f"--set={each}" for each in settings))
    assert code == 2 and message in output, output
