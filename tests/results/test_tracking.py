"""Against a real MLflow store: an SQLite database, with its artifacts in a folder."""

import os
import shutil
import socket
import sys
from pathlib import Path
from unittest import mock

import pytest

import ragbench
from ragbench.errors import InputError
from ragbench.results.tracked_runs import tracked_runs
from ragbench.results.tracking import log_results
from tests.support.runs import figure, read_lines, ruled, saved, write_lines

KEY = "sk-0123456789abcdefghij"
NAME = "rag[top_k=2,rerank=true]"


@pytest.fixture(scope="module")
def mlflow():
    with mock.patch.dict(os.environ, MLFLOW_DISABLE_TELEMETRY="true"):
        import mlflow
    return mlflow


@pytest.fixture(scope="module")
def empty_database(mlflow, tmp_path_factory):
    """Making one takes seconds."""
    path = tmp_path_factory.mktemp("mlflow") / "empty.db"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path.parent)
        mlflow.MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture(autouse=True)
def no_outside_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def client(mlflow, empty_database, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shutil.copy(empty_database, tmp_path)}")
    return mlflow.MlflowClient()


def runs(client, experiment="ragbench", status="FINISHED"):
    found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], order_by=["start_time"])
    return [run for run in found if run.info.status == status]


def tracked(folder, right=30):
    return ruled(folder, right) | {"tracking": "mlflow"}


def test_a_logged_run_reads_back_with_the_same_figures(client, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "nightly")
    config = tracked(tmp_path)
    rows = read_lines(tmp_path / "qa.jsonl")
    write_lines(tmp_path / "qa.jsonl", [row | {"kind": "ab"[number // 20]} for number, row in enumerate(rows)])
    config["benchmarks"]["qa"]["slices"] = ["kind"]
    config["systems"][NAME] = ruled(tmp_path / "other", 10)["systems"]["mine"]
    config["judge"]["options"] = {"api_key": KEY}
    summary = ragbench.run(config).summary

    whole, *systems = runs(client, "nightly")
    assert [run.info.run_name for run in systems] == ["mine", NAME]
    for run, right in zip(systems, (30, 10), strict=True):
        logged, row = run.data.metrics, figure(summary, system=run.info.run_name)
        found = [logged[f"qa/equivalence/accuracy{part}"] for part in ("", ".low", ".high", ".n", ".missing")]
        assert found == [right / 40, row["low"], row["high"], 40, 0]
        assert logged["slices/qa/equivalence/kind/b/accuracy"] == max(right - 20, 0) / 20
        assert run.data.tags["mlflow.parentRunId"] == whole.info.run_id and run.data.params["judge.model"] == "judge"
    assert systems[0].data.params["responses.qa.path"] == str(tmp_path / "mine.jsonl")
    report = client.download_artifacts(whole.info.run_id, "report.html", str(tmp_path))
    assert Path(report).read_bytes() == (tmp_path / "out/report.html").read_bytes()
    stored = [tmp_path / "empty.db", *(path for path in (tmp_path / "mlruns").rglob("*") if path.is_file())]
    assert whole.data.params["judge.options.api_key"] == "[hidden]"
    assert len(stored) == 4 and not any(KEY.encode() in path.read_bytes() for path in stored)


def test_a_grid_and_measures_are_logged_under_names_that_mlflow_takes_and_that_stay_apart(client, tmp_path):
    results = ragbench.run(ruled(tmp_path, 30))
    names = ["a[1]", "a(1)", "a_1_", "a/b", "..", "", "a.mean", "a", "é ", "x" * 300, "x" * 301]
    statistics = {"n": 3, "mean": 0.5, "p50": 1, "p90": 2, "p95": 3, "p99": None}
    where = {"benchmark": "qa", "system": "mine", "setting": "plain"}
    results.summary["measures"] = [where | statistics | {"name": name} for name in names]
    parameters = {"top_k": 2, "rerank": True, "filter": None, "token": KEY, "a=b": "y" * 9000}
    results.summary["run"]["grid"] = {"mine": {"entry": "rag", "parameters": parameters}}
    log_results(results)
    _, run = runs(client)
    assert sum(key.startswith("measures/") for key in run.data.metrics) == 5 * len(names)
    assert run.data.metrics["measures/qa/plain/a.p95"] == 3
    expected = {
        "entry": "rag",
        "grid.top_k": "2",
        "grid.rerank": "true",
        "grid.filter": "null",
        "grid.token": "[hidden]",
    }
    assert expected.items() <= run.data.params.items()


def test_each_model_of_a_list_has_its_entrys_settings(tmp_path):
    summary = ragbench.run(ruled(tmp_path, 30)).summary
    summary["run"]["config"]["systems"] = {"qwen": {"models": ["Qwen/mine", "Qwen/other"], "temperature": 0.5}}
    summary["run"]["models"] = [{"role": "system", "name": "mine", "model": "Qwen/mine", "revision": "abc"}]
    expected = {"model": "Qwen/mine", "revision": "abc", "temperature": "0.5"}
    assert expected.items() <= tracked_runs(summary)[1].parameters.items()


def test_a_repeated_run_is_logged_only_if_it_differs_from_the_last(client, tmp_path):
    for right in (30, 30, 20, 30):
        ragbench.run(tracked(tmp_path, right))
    history = [run.data.metrics["qa/equivalence/accuracy"] for run in runs(client) if run.info.run_name == "mine"]
    assert history == [0.75, 0.5, 0.75]


def test_a_failure_after_the_run_loses_nothing_and_the_next_run_logs_it(client, mlflow, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", KEY)
    config = saved(tracked(tmp_path), tmp_path)
    with mock.patch.object(mlflow.MlflowClient, "log_artifacts", side_effect=OSError(f"no room for {KEY}")):
        code, output = cli("run", config)
    assert code == 0 and "NOT logged to MLflow: no room for [hidden]" in output
    assert figure(ragbench.load("out").summary)["value"] == 0.75
    assert not runs(client) and len(runs(client, status="FAILED")) == 1
    assert "Logged to MLflow" in cli("run", config)[1] and len(runs(client)) == 2


def test_mlflow_is_called_with_its_telemetry_off(client, mlflow, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    seen = []
    monkeypatch.setattr(mlflow, "MlflowClient", lambda: seen.append(os.environ["MLFLOW_DISABLE_TELEMETRY"]) or client)
    ragbench.run(tracked(tmp_path))
    assert seen == ["true", "true"] and os.environ["MLFLOW_DISABLE_TELEMETRY"] == "false"


def assert_stops_early(tmp_path, message):
    with (
        mock.patch("ragbench.pipeline.run.InferenceClient") as models,
        pytest.raises(InputError, match=message) as raised,
    ):
        ragbench.run(tracked(tmp_path))
    assert not models.called and KEY not in str(raised.value)


def test_a_missing_package_stops_the_run_and_the_dry_run(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert_stops_early(tmp_path, r"pip install 'ragbench\[mlflow\]'")
    assert cli("run", saved(tracked(tmp_path), tmp_path), "--dry-run")[0] == 2


def test_an_unusable_store_stops_the_run_before_any_model(client, tmp_path, monkeypatch):
    client.delete_experiment(client.create_experiment("ragbench"))
    assert_stops_early(tmp_path, "ragbench is deleted")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "99")
    assert_stops_early(tmp_path, "id=99")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{KEY}@127.0.0.1:{not_listening.getsockname()[1]}")
        assert_stops_early(tmp_path, "Check MLFLOW_TRACKING_URI")
