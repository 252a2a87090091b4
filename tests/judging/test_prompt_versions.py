"""Which version of a built-in prompt a run takes. tests/released/ has the stores and calibrations of release 0.1.0."""

import shutil
from pathlib import Path

import pytest

import ragbench
from ragbench.config import load_config
from ragbench.errors import InputError
from ragbench.plan import load_plan
from tests.support.runs import qa_config, saved


def version_hash(config, *overrides):
    return load_plan(load_config(config, overrides)).prompts.versions()["equivalence"]


def newer_notes(run):
    return [note for note in run["notes"] if "There is a newer one: --set prompts.equivalence=v2" in note]


@pytest.mark.usefixtures("embedded_ray")
def test_a_store_keeps_a_run_on_its_version_until_the_newer_one_has_caught_up(cli, tmp_path):
    config = qa_config(tmp_path)
    first, second = version_hash(config, "prompts.equivalence=v1"), version_hash(config)
    assert first != second == version_hash(config, "prompts.equivalence=v2")
    assert not newer_notes(ragbench.run(config, overrides=["prompts.equivalence=v1"]).summary["run"])

    config = qa_config(tmp_path, count=10)
    assert "stays at v1" in cli("run", saved(config, tmp_path), "--dry-run")[1]
    run = ragbench.run(config).summary["run"]
    assert (run["prompts"]["equivalence"], run["model_calls"], len(newer_notes(run))) == (first, 2, 1)

    assert ragbench.run(config, overrides=["prompts.equivalence=v2"]).summary["run"]["model_calls"] == 10
    run = ragbench.run(config).summary["run"]
    assert (run["prompts"]["equivalence"], run["model_calls"], newer_notes(run)) == (second, 0, [])


def test_a_released_calibration_selects_its_version_without_a_store(cli, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released" / "stored_run", tmp_path, dirs_exist_ok=True)
    shutil.rmtree("run/store")
    code, output = cli("run", "configs/calibration-saved.yaml", "--dry-run")
    assert code == 0 and "the equivalence prompt stays at v1, since the calibration was fitted with it" in output
    code, output = cli("run", "configs/calibration-saved.yaml", "--dry-run", "--set", "prompts.equivalence=v2")
    assert code == 2 and "calibrated for another judge, mode or prompt" in output


def test_an_unknown_version_is_named_and_a_file_of_that_name_is_still_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = qa_config(tmp_path)
    with pytest.raises(InputError, match=r"no version v3\. It has v1, v2"):
        version_hash(config, "prompts.equivalence=v3")
    built_in = version_hash(config, "prompts.equivalence=v1")
    Path("v1").write_text("Be kind.")
    assert version_hash(config, "prompts.equivalence=v1") != built_in
