"""`ragbench doctor`: check all that a run needs, try each model, and estimate the run's time. docs/doctor.md has more.

A failed check stops only those that depend on it.
"""

import platform
import tempfile
from collections.abc import Sequence

from ragbench.commands.doctor.estimate import describe_speed, report_estimate
from ragbench.commands.doctor.findings import Findings
from ragbench.commands.doctor.placement import check_placement, check_room
from ragbench.commands.doctor.preflight import Preflight, check_driver
from ragbench.commands.doctor.samples import Sample, Sampler
from ragbench.commands.doctor.storage import check_storage
from ragbench.commands.doctor.survey import Survey, describe_install, report_gpus
from ragbench.commands.doctor.trial import Trial, report_trial, try_model
from ragbench.config import Config, load_dotenv
from ragbench.console import say
from ragbench.errors import RagbenchError
from ragbench.inference.client import InferenceClient
from ragbench.inference.ray.nodes import Install, check_head, own_install
from ragbench.redaction import secret_settings


def examine(config: Config, *, show_data: bool = False) -> int:
    """Print the findings, and return the exit code."""
    variables, driver = load_dotenv(), own_install()
    findings = Findings(_secrets(config), show_data=show_data)
    findings.line(f"ragbench doctor, on {platform.system()} {platform.machine()}")
    findings.line(f"Driver: {describe_install(driver)}")
    has_store = check_storage(config, findings)
    preflight = check_driver(config, findings)
    if not (preflight.models or preflight.left_out):
        findings.section("Cluster")
        findings.add("skip", "cluster", "the run has no model or function, and so needs no Ray.")
        return findings.conclude()
    with tempfile.TemporaryDirectory(prefix="ragbench-") as empty:
        # Without a store, the estimate is for a run that has nothing stored.
        readable = config if has_store else config.model_copy(update={"store": empty})
        with InferenceClient(readable, variables, dry_run=True) as client:
            if survey := _check_cluster(config, preflight, driver, client, findings):
                tried, untried = _check_models(config, preflight, variables, survey, client, findings)
                findings.section("Time for the full run")
                if preflight.plan:
                    report_estimate(tried, untried, config, survey, findings)
                else:
                    findings.add("skip", "estimate", "the inputs can't be read.")
    return findings.conclude()


def _check_cluster(
    config: Config, preflight: Preflight, driver: Install, client: InferenceClient, findings: Findings
) -> Survey | None:
    findings.section("Cluster")
    try:
        check_head()
        is_embedded = client.connect().is_embedded
    except RagbenchError as error:
        remedy = "Check that the head runs at RAY_ADDRESS, and that the driver has its token, Ray and Python."
        findings.add("FAIL", "Ray", str(error), remedy)
        findings.add("skip", "nodes, models and estimate", "they need Ray.")
        return None
    findings.add("ok", "Ray", "started on this machine, with no cluster" if is_embedded else "joined the cluster")
    survey = Survey(driver, is_embedded, None if is_embedded else config.max_gpus, config.gpu_wait_s)
    survey.update(preflight.models, findings)
    report_gpus(survey, preflight.models, findings)
    return survey


def _check_models(
    config: Config,
    preflight: Preflight,
    variables: Sequence[str],
    survey: Survey,
    client: InferenceClient,
    findings: Findings,
) -> tuple[list[tuple[Trial, Sample]], list[str]]:
    """The trials that went well, and the models whose speed the estimate lacks. One runs at a time, undisturbed."""
    findings.section("Models")
    for name, settings in preflight.left_out.items():
        check_room(name, settings, survey, findings)
        findings.add("skip", name, "not loaded, since its check above failed.")
    sampler, responses = Sampler(preflight.plan, client), list[str]()
    tried, untried = [], [name for name in preflight.left_out if not name.startswith("fallback ")]
    for model in preflight.models:
        trial = None
        try:
            sample = sampler.sample(model, responses)
            # An autoscaler may have removed the model's node while others were tried.
            survey.update([model], findings)
            if getattr(model.config, "max_requests", None) == 0:
                findings.add("skip", str(model), "not loaded, since max_requests is 0.")
            elif reason := check_placement(model, sample.prompts, [*variables, "HF_TOKEN"], survey, findings):
                findings.add("skip", str(model), f"not loaded, since {reason}.")
            else:
                say(f"{model}: loading one replica")
                trial = try_model(client.connect(), model, sample.requests, config.all_failure_markers)
                report_trial(trial, findings)
        except RagbenchError as error:
            findings.add("FAIL", str(model), str(error))
        except Exception as error:
            # The other models are still to be checked.
            cause = f"its check broke off with {type(error).__name__}: {error}"
            findings.add("FAIL", str(model), cause, "Report this as a bug, with this output.")
        if trial and trial.works:
            findings.detail(describe_speed(trial))
            tried.append((trial, sample))
            responses += (each["text"] for each in trial.succeeded if each["reply"] == "text")
        elif model.role != "fallback":
            untried.append(str(model))
    return tried, untried


def _secrets(config: Config) -> list[str]:
    judge = config.judge
    models = [*config.systems.values(), *([judge, judge.fallback, *judge.checks.values()] if judge else ())]
    return list(secret_settings([[each.options, getattr(each, "params", {})] for each in models if each]))
