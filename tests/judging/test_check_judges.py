"""`judge.checks`: another model for a check."""

import pytest

import ragbench
from ragbench.config import load_config
from ragbench.config.flags import Flags, config_from
from ragbench.errors import InputError
from ragbench.plan import load_plan
from tests.support.runs import STANDIN, qa_config, read_lines, saved, write_lines


def config_with(folder, checks, count=6, **judge):
    """Unanswerable queries with gold answers, so all three checks are asked. The last response is long."""
    log = {"log": str(folder / "log")}
    config = qa_config(folder, count, changed={count - 1: "I don't know. " * 30}, judge={"options": log, **judge})
    rows = [{"question": f"Case #{n}?", "answer": f"gold{n}x", "category": "out-of-database"} for n in range(count)]
    config["benchmarks"]["qa"] = {"path": write_lines(folder / "qa.jsonl", rows), "tasks": ["unanswerability"]}
    small = {"engine": STANDIN, "model": "small", "options": log | {"max_characters": 200}}
    config["judge"]["checks"] = {check: small if given is None else given for check, given in checks.items()}
    return config


def events(folder, kind):
    return [each["model"] for each in read_lines(folder / "log") if each["event"] == kind]


@pytest.mark.usefixtures("embedded_ray")
def test_a_checks_model_decides_first_and_the_main_judge_takes_the_rest(cli, tmp_path):
    config = config_with(tmp_path, {"stance": None, "acceptability": None}, explain="all")
    dry = cli("run", saved(config, tmp_path), "--dry-run")[1]
    assert "judge small" in dry and "also takes the stance and acceptability items" in " ".join(dry.split())
    results = ragbench.run(config)
    items, run = results.items, results.summary["run"]
    assert items["stance_judge"].tolist() == items["acceptability_judge"].tolist() == ["small"] * 5 + ["judge"]
    assert set(items["correctness_judge"]) == set(items["decided_by"]) == {"judge"}
    # Only the first model's probabilities may reach a calibration.
    assert items["stance_probabilities"].isna().tolist() == [False] * 5 + [True]
    assert events(tmp_path, "direct") == ["small"] * 10 + ["judge"] * 8
    assert sorted(events(tmp_path, "sentence")) == ["judge"] * 8 + ["small"] * 10
    assert {each["check"]: each["judge"] for each in run["checks"]}.items() >= {"stance": "small"}.items()
    assert ragbench.run(config).summary["run"]["model_calls"] == 0

    config["judge"] |= {"checks": {}, "explain": "none"}
    other = ragbench.run(config | {"output_dir": str(tmp_path / "other"), "store": str(tmp_path / "out" / "store")})
    assert other.summary["run"]["model_calls"] == 10
    assert "judges of acceptability and stance differ" in cli("compare", "other", "--baseline", "out")[1]


@pytest.mark.usefixtures("embedded_ray")
def test_in_a_cascade_each_model_looks_again_at_its_own_verdicts(tmp_path):
    config = config_with(tmp_path, {"stance": None}, count=3, mode="cascade", cascade={"threshold": 1})
    ragbench.run(config)
    assert sorted(events(tmp_path, "reasoned")) == ["judge"] * 7 + ["small"] * 2


def test_a_checks_fingerprint_follows_its_own_model_alone(tmp_path):
    def fingerprints(checks):
        found = load_plan(load_config(config_with(tmp_path, checks))).judges.fingerprints()
        return {check: each for (_, check), each in found.items()}

    plain, changed = fingerprints({}), fingerprints({"stance": "classifier"})
    assert {check for check in plain if plain[check] != changed[check]} == {"stance"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["judge.checks.stanse=classifier"], "no task has the check stanse. Did you mean stance"),
        (["judge.checks.correctness=classifier"], "asks for correctness, and the classifier decides only stance"),
        (["judge={engine: classifier}"], "--set judge.checks.correctness="),
        (["judge.checks.stance=classifier", "prompts.stance=RUBRIC"], "a prompt of your own"),
        (["judge.checks.stance={engine: vllm}"], "model: is required"),
        (["judge.checks.stance=classifier:nowhere"], "nowhere: has no classifier.safetensors"),
        (["judge.fallback={engine: classifier, model: x}"], "the classifier can only be the judge"),
        (["systems.other={engine: classifier, model: x}"], "the classifier can only be the judge"),
        (["judge={engine: classifier, mode: cascade}"], "its cascade must go to a fallback"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_model_loads(tmp_path, overrides, message):
    (tmp_path / "rubric.txt").write_text("Be kind.")
    overrides = [each.replace("RUBRIC", str(tmp_path / "rubric.txt")) for each in overrides]
    with pytest.raises(InputError, match=message):
        ragbench.run(config_with(tmp_path, {}), overrides=overrides)
    assert not (tmp_path / "log").exists()


def test_a_setting_can_be_added_to_the_shorthand_and_the_flag_replaces_every_checks_model(tmp_path):
    config = config_with(tmp_path, {"stance": "classifier"})
    assert load_config(config, ["judge.checks.stance.replicas=2"]).judge.checks["stance"].replicas == 2
    assert load_config(config | {"judge": "classifier"}, ["judge.self_test=stop"]).judge.self_test == "stop"
    assert config_from(saved(config, tmp_path), Flags(judge="openai:gpt"), []).judge.checks == {}
