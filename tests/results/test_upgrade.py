import json
import shutil

import pytest

import ragbench
from ragbench.metrics.definitions import described_tasks
from tests.support.data import ROOT


def test_a_released_folder_is_ranked_by_connected_f1(tmp_path):
    results = ragbench.load(shutil.copytree(ROOT / "tests/released/stored_run/run", tmp_path / "run"))
    ranking = results.ranking.query("task == 'cheatability'")
    assert list(ranking["system"]) == ["careful", "model", "exported"]
    assert list(ranking["value"]) == pytest.approx([1, 0.5, 0])
    (note,) = results.metrics.query("(metric == 'answer_f1_connected') & (slice == 'all')")["note"].dropna()
    assert "lower bound on connected F1" in note


def test_a_stored_display_gains_newer_options_and_keeps_its_own(tmp_path):
    folder = shutil.copytree(ROOT / "tests/released/stored_run/run", tmp_path / "run")
    summary = ragbench.load(folder).summary
    summary["run"]["tasks"]["cheatability"]["display"] = {"title": "Shortcuts"}
    (folder / "summary.json").write_text(json.dumps(summary))
    display = described_tasks(ragbench.load(folder).summary["run"])["cheatability"].display
    assert display.title == "Shortcuts"
    assert display.by_benchmark == ("answer_f1_oracle", "answer_f1_probe", "answer_cheatability")
