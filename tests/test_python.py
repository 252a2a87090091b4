"""`ragbench.compare`, `audit` and `export`, and what a notebook shows of their results."""

import re

import pandas as pd
import pytest

import ragbench
from ragbench.errors import InputError
from tests.support.runs import STANDIN, read_lines, saved

NAME = "<script>alert(1)</script>"


def config_for(folder, right, names=(NAME,)):
    """The label says that all 40 responses are right, and rules find that the first `right` are."""
    questions = pd.DataFrame({"question": [f"<i>Case</i> #{n}?" for n in range(40)], "answer": "Avel"})
    responses = questions[["question"]].assign(response=["Avel"] * right + [""] * (40 - right), label=True)
    return {
        "output_dir": folder,
        "benchmarks": {"qa": {"path": questions}},
        "systems": {name: {"responses": {"path": responses, "label_column": "label"}} for name in names},
        "judge": {"engine": STANDIN, "model": "judge", "self_test": "skip"},
    }


def assert_is_inert(page):
    assert set(re.findall(r"<(\w+)", page)) == {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert "&lt;" in page


def test_results_are_compared_after_their_folder_has_been_written_again(tmp_path):
    before, after = (ragbench.run(config_for(tmp_path, right)) for right in (30, 20))
    for run in (after, tmp_path):
        found = ragbench.compare(run, baseline=before, fail_on_drop=True, markdown=tmp_path / "gate.md")
        assert (found.passed, found.exit_code, found.comparisons["difference"].tolist()) == (False, 4, [-0.25])
    assert found.changes["question"].tolist() == [f"<i>Case</i> #{n}?" for n in range(20, 30)]
    assert (tmp_path / "gate.md").read_text() == found.markdown
    assert_is_inert(found._repr_html_())
    assert "this very run" in ragbench.compare(after, baseline=after).warnings[0]
    with pytest.raises(InputError, match="later run"):
        ragbench.audit(before)
    with pytest.raises(InputError, match="a run is its output_dir"):
        ragbench.compare(after.metrics)


def test_an_audit_gives_frames(tmp_path):
    results = ragbench.run(config_for(tmp_path, 30))
    for run in (results, tmp_path):
        found = ragbench.audit(run)
        assert found.agreement.set_index("system").loc[NAME, ["n", "agreement"]].tolist() == [40, 0.75]
    assert found.confusion.query("system == @NAME")["n"].tolist() == [30, 10, 0, 0]
    assert found.disagreements["verdict"].tolist() == ["incorrect"] * 10 and (tmp_path / "audit.json").exists()
    assert_is_inert(found._repr_html_())


def test_an_export_is_a_frame_and_a_file_only_if_one_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = config_for("out", 30)
    found = ragbench.export(config)
    assert len(found.inputs) == 40 and found.files == {} and not list(tmp_path.iterdir())
    assert_is_inert(found._repr_html_())
    config["benchmarks"]["qa"]["path"].to_csv("qa.csv")
    path = saved({"benchmarks": {"qa": {"path": "qa.csv"}}}, tmp_path)
    assert ragbench.export(path, tmp_path / "in.jsonl").files == {str(tmp_path / "in.jsonl"): 40}
    assert [line["input_id"] for line in read_lines(tmp_path / "in.jsonl")] == found.inputs["input_id"].tolist()
    with pytest.raises(InputError, match="JSON Lines"):
        ragbench.export(config, "in.csv")


def test_a_notebook_shows_the_top_of_a_long_ranking(tmp_path):
    page = ragbench.run(config_for(tmp_path, 30, [f"{NAME * 20}{n}" for n in range(22)]))._repr_html_()
    assert_is_inert(page)
    assert page.count("<tr>") == 21 and "2 more rows" in page and "75.0%" in page and len(page) < 12_000
