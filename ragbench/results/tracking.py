"""`tracking: mlflow`: a run becomes an MLflow run that holds the report, with a child run for each system."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

from ragbench import files
from ragbench.console import say, shorten, warn
from ragbench.errors import InputError
from ragbench.inference.requests import digest
from ragbench.redaction import redact, secret_settings
from ragbench.results.folder import Results
from ragbench.results.tracked_runs import TrackedRun, tracked_runs

DEFAULT_EXPERIMENT = "ragbench"
# Of the names of the metrics, parameters and tags.
FORMAT_VERSION = 1

_ARTIFACTS = ("report.html", "summary.json", "metrics.csv")
_INSTALL = "pip install 'ragbench[mlflow]'"
_NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true"}
# MLflow's own seven retries would spend four minutes on a server that is down.
_DEFAULTS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}


def require_mlflow() -> None:
    if find_spec("mlflow") is None:
        raise InputError(f"tracking: mlflow needs MLflow, which isn't installed. Run: {_INSTALL}")


def check_tracking() -> None:
    """Fail before any model loads, unless the experiment can be written to."""
    require_mlflow()
    try:
        with _client() as client:
            client.set_experiment_tag(_experiment(client), "ragbench.format_version", str(FORMAT_VERSION))
    # MLflow lets the errors of its many backends through.
    except Exception as error:
        raise InputError(
            f"tracking: MLflow can't be used: {_cause(error)}\nCheck MLFLOW_TRACKING_URI "
            f"({_hidden(_uri()) or 'not set'}), or run without it: --set tracking=null"
        ) from None


def log_results(results: Results) -> None:
    """The results are already in their folder, so a failure here is only a warning."""
    try:
        with _client() as client:
            say(_log(client, results))
    except Exception as error:
        warn(
            f"this run was NOT logged to MLflow: {_cause(error)}\nIts results are whole, in {results.output_dir}. "
            "The same command logs them, and reuses the stored responses and verdicts."
        )


@contextmanager
def _client() -> Iterator[Any]:
    """The variables are put back afterwards, for a program that uses MLflow itself."""
    settings = {name: value for name, value in _DEFAULTS.items() if name not in os.environ} | _NO_TELEMETRY
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        from mlflow import MlflowClient

        yield MlflowClient()
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _experiment(client: Any) -> str:
    name, number = os.environ.get("MLFLOW_EXPERIMENT_NAME"), os.environ.get("MLFLOW_EXPERIMENT_ID")
    found = client.get_experiment(number) if number else client.get_experiment_by_name(name or DEFAULT_EXPERIMENT)
    if found is None:
        return str(client.create_experiment(name or DEFAULT_EXPERIMENT))
    if name and name != found.name:
        raise InputError(f"MLFLOW_EXPERIMENT_NAME is {name}, but MLFLOW_EXPERIMENT_ID names {found.name}. Unset one.")
    if found.lifecycle_stage != "active":
        raise InputError(f"the experiment {found.name} is deleted. Restore it, or set MLFLOW_EXPERIMENT_NAME.")
    return str(found.experiment_id)


def _log(client: Any, results: Results) -> str:
    """Returns what to tell the user."""
    experiment = _experiment(client)
    whole, *systems = every = tracked_runs(results.summary)
    # A hash, since MLflow's filters can't quote every path.
    folder = digest(redact(results.output_dir))
    content = digest(*map(asdict, every), results.summary["run"]["inputs"])
    same_folder = f"tags.`ragbench.folder` = '{folder}' and attributes.status = 'FINISHED'"
    for last in client.search_runs([experiment], same_folder, max_results=1, order_by=["start_time DESC"]):
        if last.data.tags.get("ragbench.content") == content:
            return f"MLflow already has these results, as run {last.info.run_id}, so nothing was logged."

    common = {"ragbench.run_id": results.summary["run"]["id"], "ragbench.format_version": str(FORMAT_VERSION)}
    opened: list[str] = []
    try:
        parent = _start(client, experiment, whole, common | {"ragbench.folder": folder, "ragbench.content": content})
        opened.append(parent)
        _fill(client, parent, whole)
        with tempfile.TemporaryDirectory(prefix="ragbench-") as local:
            for name in _ARTIFACTS:
                files.copy(files.join(results.output_dir, name), files.join(local, name))
            client.log_artifacts(parent, local)
        for system in systems:
            opened.append(_start(client, experiment, system, common | {"mlflow.parentRunId": parent}))
            _fill(client, opened[-1], system)
            client.set_terminated(opened[-1])
        client.set_terminated(parent)
    except BaseException:
        # The next attempt logs every system again, so none of these may pass for a finished run.
        with suppress(Exception):
            for run_id in opened:
                client.set_terminated(run_id, "FAILED")
        raise
    return f"Logged to MLflow, as run {parent} of the experiment {client.get_experiment(experiment).name}."


def _start(client: Any, experiment: str, run: TrackedRun, tags: Mapping[str, str]) -> str:
    return str(client.create_run(experiment, tags=dict(tags), run_name=run.name).info.run_id)


def _fill(client: Any, run_id: str, run: TrackedRun) -> None:
    from mlflow.entities import Metric, Param, RunTag

    now = int(time.time() * 1000)
    metrics = [Metric(key, value, now, 0) for key, value in run.metrics.items()]
    parameters = [Param(*each) for each in run.parameters.items()]
    client.log_batch(run_id, metrics, parameters, [RunTag(*each) for each in run.tags.items()], synchronous=True)


def _cause(error: Exception) -> str:
    hint = f" Run: {_INSTALL}" if isinstance(error, ImportError) else ""
    return shorten(_hidden(str(error) or type(error).__name__), 600) + hint


def _uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI", "")


def _hidden(message: str) -> str:
    """A database's address holds its password."""
    return redact(message, list(secret_settings(_uri())))
