"""The self-test that comes before a judge's items, on real Ray."""

import json
from collections import Counter
from pathlib import Path

import pytest

import ragbench
from ragbench.errors import RagbenchError
from ragbench.tasks.tricky import tricky_cases
from scripts.standin.server import error
from tests.support.runs import api, figure, qa_config, read_lines, saved, summary_of, write_lines

pytestmark = pytest.mark.usefixtures("embedded_ray")

KNOWING = "tests.support.knowing_judge:Engine"
CASES = Counter(case.ask.prompt for case in tricky_cases())


def mixed_config(folder, **options):
    """Equivalence and unanswerability, judged by an engine that knows the cases' labels."""
    judge = {"engine": KNOWING, "self_test": "warn", "options": {"log": str(folder / "log"), **options}}
    config = qa_config(folder, judge=judge)
    queries = [{"question": f"Unknowable #{n}?", "category": "out-of-database"} for n in range(4)]
    replies = [{"question": each["question"], "response": "I don't know."} for each in queries]
    config["benchmarks"]["un"] = {
        "path": write_lines(folder / "un.jsonl", queries),
        "tasks": ["unanswerability"],
        "answerable_benchmark": "qa",
    }
    config["systems"]["mine"]["responses"]["un"] = write_lines(folder / "mine_un.jsonl", replies)
    return config


def test_the_cases_go_first_through_one_load_and_only_a_failed_checks_figures_are_marked(cli, tmp_path):
    config = mixed_config(tmp_path, always="acceptable")
    code, output = cli("run", saved(config, tmp_path))
    summary = summary_of(config)
    found = {
        name: (each["cases"], each["agreed"], each["passed"]) for name, each in summary["run"]["self_test"].items()
    }
    assert code == 0
    assert found == {"correctness": (48, 48, True), "stance": (48, 48, True), "acceptability": (60, 30, False)}
    events = read_lines(tmp_path / "log")
    assert [each["event"] for each in events].count("load") == 1
    assert ["#" in each["text"] for each in events[1:]] == [False] * 156 + [True] * 16
    assert summary["run"]["model_calls"] == 172

    mark = "failed its self-test on acceptability, with 30 of 60 cases right"
    marked = {row["metric"] for row in summary["metrics"] if mark in (row["note"] or "")}
    assert marked == {"acceptable_ratio", "joint_score"}
    assert mark in " ".join(output.split())
    for name in ("report.html", "tables.md", "tables.tex", "metrics.csv"):
        assert mark in Path(config["output_dir"], name).read_text(), name
    assert mark in " ".join(cli("compare", "out", "--baseline", "out")[1].split())

    # The marks last, in a rerun that calls nothing and when the folder is reduced again.
    again = ragbench.run(config)
    assert (again.summary["run"]["model_calls"], again.summary["run"]["self_test"]) == (0, summary["run"]["self_test"])
    assert mark in figure(ragbench.load(config["output_dir"]).summary, "acceptable_ratio")["note"]
    with pytest.raises(RagbenchError, match="30 of 60"):
        ragbench.run(config, overrides=["judge.self_test=stop"])


def test_stop_is_exit_1_before_any_item_is_judged_and_a_dry_run_counts_the_cases(cli, tmp_path):
    config = mixed_config(tmp_path, always="correct")
    config["judge"]["self_test"] = "stop"
    assert "include 156 cases of the self-test" in cli("run", saved(config, tmp_path), "--dry-run")[1]
    code, output = cli("run", saved(config, tmp_path))
    assert code == 1 and "24 of 48" in output and "self_test=warn" in output
    assert not any("#" in each["text"] for each in read_lines(tmp_path / "log"))
    assert not Path(config["output_dir"], "summary.json").exists()


def test_a_judge_that_rambles_fails_and_still_fails_in_a_rerun(tmp_path):
    config = qa_config(tmp_path, judge={"engine": KNOWING, "self_test": "warn", "options": {"rambles_on": "incorrect"}})
    for calls, retry in ((CASES["equivalence"] + 8, False), (0, False), (0, True)):
        run = ragbench.run(config, retry_failed=retry).summary["run"]
        assert (run["model_calls"], run["self_test"]["correctness"]["agreed"]) == (calls, 24)
        assert (run["self_test"]["correctness"]["cases"], run["self_test"]["correctness"]["passed"]) == (48, False)


def test_requests_that_a_server_refuses_are_no_score_of_the_judge(tmp_path, server):
    async def refuse_cases(request, body):
        text = json.dumps(body["messages"][-1])
        return error(400, "Blocked.", code="content_filter") if "Gold" in text and "#" not in text else None

    server.fault = refuse_cases
    summary = ragbench.run(qa_config(tmp_path, judge=api(server, self_test="stop"))).summary
    assert summary["run"]["self_test"] == {} and figure(summary)["value"] == 0.75
    assert any("has no self-test on equivalence" in note for note in summary["run"]["notes"])


def test_a_run_that_needs_no_judge_loads_none_for_the_self_test(tmp_path):
    changed = {n: f"gold{n}x" for n in range(8)}
    run = ragbench.run(qa_config(tmp_path, changed=changed, judge={"model": "broken", "self_test": "stop"})).summary
    assert (run["run"]["model_calls"], run["run"]["self_test"]) == (0, {})


def test_stop_tests_a_judge_whose_verdicts_were_stored_untested_and_a_dry_run_counts_that(cli, tmp_path):
    config = qa_config(tmp_path, judge={"engine": KNOWING, "options": {"always": "correct"}})
    ragbench.run(config)
    assert ragbench.run(config, overrides=["judge.self_test=warn"]).summary["run"]["model_calls"] == 0
    dry_run = "run", saved(config, tmp_path), "--dry-run", "--set"
    assert "self-test" not in cli(*dry_run, "judge.self_test=warn")[1]
    assert "include 48 cases of the self-test" in cli(*dry_run, "judge.self_test=stop")[1]
    with pytest.raises(RagbenchError, match="24 of 48"):
        ragbench.run(config, overrides=["judge.self_test=stop"])


def test_offsets_undo_a_judges_leaning_from_the_cases_alone(tmp_path, capsys):
    def run(name, **settings):
        return ragbench.run(config | {"output_dir": str(tmp_path / name), "judge": config["judge"] | settings})

    config = mixed_config(tmp_path) | {"store": str(tmp_path / "store")}
    fair = run("fair", self_test="skip")
    config["judge"]["options"]["leans_to"] = "incorrect"
    leaning = run("leaning", self_test="skip")
    # Every item's verdict is stored by now, but no case's.
    mended = run("mended", calibration="offsets")
    assert figure(leaning.summary)["value"] < figure(fair.summary)["value"]
    columns = ["correctness", "stance", "acceptability"]
    assert mended.items[columns].equals(fair.items[columns])
    judged = mended.items.query("task == 'equivalence' and decided_by == 'judge'")
    assert judged["confidence"].tolist() == pytest.approx([0.9] * len(judged))
    assert mended.summary["run"]["model_calls"] == 156

    capsys.readouterr()
    run("stored", calibration="offsets")
    said = " ".join("".join(capsys.readouterr()).split())
    changed = (mended.items["correctness"] != leaning.items["correctness"])[judged.index].sum()
    assert f"offsets changed {changed} of {len(judged)} verdicts on equivalence" in said and "comes first" not in said


def test_offsets_say_so_where_they_cannot_be_fitted(cli, tmp_path):
    config = mixed_config(tmp_path)
    config["judge"]["calibration"] = "offsets"
    assert "equivalence has no offsets" in cli("run", saved(config, tmp_path))[1]
    code, output = cli("run", saved(config, tmp_path), "--set", "judge.self_test=skip")
    assert code == 2 and "can't be skipped" in output
    code, output = cli("run", saved(config, tmp_path), "--set", "judge.calibration=offset")
    assert code == 2 and "is fit, offsets, or a saved" in " ".join(output.split())
