"""What the driver can check alone: each model's key, function or weights, and the input files.

A run stops at the first of these faults. Here each model and each file is tried whatever became of the others.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

from ragbench.commands.doctor.findings import Findings, counted
from ragbench.config import Config, JudgeConfig, ModelConfig, SystemConfig
from ragbench.datasets import Sources, expand_systems
from ragbench.datasets.tables.cells import values_hidden
from ragbench.engines import engine_kind
from ragbench.errors import RagbenchError
from ragbench.inference.models import Model, Role, check_model
from ragbench.judging.calibration import load_calibrations
from ragbench.judging.labelling import Labelling
from ragbench.plan import Plan, read_inputs
from ragbench.plan.evaluations import Evaluation, load_evaluations
from ragbench.plan.judges import judge_settings
from ragbench.plan.systems import ModelCheck, system_from_files
from ragbench.redaction import HIDDEN
from ragbench.spool import Spool


@dataclass(frozen=True)
class Preflight:
    # None if the inputs can't be read. It lacks the models that failed their check.
    plan: Plan | None
    models: list[Model]
    # Those that failed, by the name that findings give them.
    left_out: dict[str, ModelConfig]


def check_driver(config: Config, findings: Findings) -> Preflight:
    checked: dict[tuple[Role, str], Model | str] = {}

    def check(role: Role, name: str, settings: ModelConfig, judge: JudgeConfig | None) -> Model | None:
        if (role, name) not in checked:
            try:
                checked[role, name] = check_model(role, name, settings, judge)
            except RagbenchError as error:
                checked[role, name] = str(error).removeprefix(f"{name}: ")
        return found if isinstance(found := checked[role, name], Model) else None

    findings.section("Inputs")
    with _quietly(findings):
        systems, problems = _expanded(config)
        plan = None if problems else _plan(config, check, problems)
    _report_inputs(plan, problems, findings)

    wanted: dict[tuple[Role, str], ModelConfig] = {
        ("system", name): system for name, system in systems.items() if not system.responses
    }
    if config.judge and (plan is None or any(each.is_judged for each in plan.evaluations)):
        wanted |= judge_settings(
            config.judge, [check for _, check in plan.prompts.checks] if plan else [*config.judge.checks]
        )
    if wanted:
        findings.section("Keys, functions and weights")
    result = Preflight(plan, [], {})
    for (role, name), settings in wanted.items():
        with _quietly(findings):
            model = check(role, name, settings, config.judge if role == "system" else None)
        if model:
            result.models.append(model)
            _report_model(model, findings)
        else:
            shown = name if role == "system" else settings.model or settings.engine
            result.left_out[f"{role} {shown}"] = settings
            findings.add("FAIL", f"{role} {shown}", str(checked[role, name]).removeprefix(f"{shown}: "))
    return result


@contextmanager
def _quietly(findings: Findings) -> Iterator[None]:
    """Notes on the inputs may quote them, and a user's module may print anything when it is imported."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), values_hidden(not findings.show_data):
        yield


def _expanded(config: Config) -> tuple[dict[str, SystemConfig], dict[str, str]]:
    """The systems, with one for each model or file of an entry, and the problem with each entry that has one."""
    good, problems = {}, dict[str, str]()
    for name, system in config.systems.items():
        with _noted(problems, f"system {name}"):
            expand_systems(config.model_copy(update={"systems": {name: system}}), Sources())
            good[name] = system
    systems: dict[str, SystemConfig] = {}
    with _noted(problems, "systems"):
        systems = expand_systems(config.model_copy(update={"systems": good}), Sources())
    if problems:
        _read_each_file(config.model_copy(update={"systems": good}), problems)
    return systems, problems


def _plan(config: Config, check: ModelCheck, problems: dict[str, str]) -> Plan | None:
    try:
        plan = read_inputs(config, check)
        Labelling(plan)
        load_calibrations(plan)
    except RagbenchError as error:
        _read_each_file(config, problems)
        if not problems:
            problems["inputs"] = str(error)
        return None
    return plan


def _read_each_file(config: Config, problems: dict[str, str]) -> None:
    sources, evaluations, unread = Sources(), list[Evaluation](), set(config.benchmarks)
    with _noted(problems, "systems"):
        systems = expand_systems(config, sources)
        for name, benchmark in config.benchmarks.items():
            with _noted(problems, f"benchmark {name}"):
                alone = config.model_copy(update={"benchmarks": {name: benchmark}})
                evaluations += load_evaluations(alone, systems, sources, [])
                unread.remove(name)
        for name, system in systems.items():
            if system.responses and not any(map(system.file_for, unread)):
                with _noted(problems, f"system {name}"):
                    system_from_files(name, system, evaluations, sources, Spool(), config.all_failure_markers, [])


@contextmanager
def _noted(problems: dict[str, str], subject: str) -> Iterator[None]:
    try:
        yield
    except RagbenchError as error:
        problems[subject] = str(error).removeprefix(f"{subject}: ")


def _report_inputs(plan: Plan | None, problems: Mapping[str, str], findings: Findings) -> None:
    for subject, problem in problems.items():
        findings.add("FAIL", subject, problem)
    if any(HIDDEN in problem for problem in problems.values()):
        findings.detail("Values from your files are hidden. --show-data shows them.")
    if plan is None:
        return
    for evaluation in plan.evaluations:
        systems = sum(evaluation in system.evaluations for system in plan.systems)
        findings.add("ok", str(evaluation), f"{counted(len(evaluation.items), 'item')}, {counted(systems, 'system')}")
    for entry in (entry for system in plan.systems for entry in system.matching):
        findings.add(
            "warn",
            f"system {entry['system']}",
            f"on {entry['benchmark']}, {counted(entry['missing'], 'item')} without a response, and "
            f"{counted(entry['unmatched'], 'response')} without an item.",
        )
    if plan.notes:
        notes = counted(len(plan.notes), "note")
        findings.add("warn", "inputs", f"{notes}, which may quote your data.", "See `ragbench run CONFIG --dry-run`.")


def _report_model(model: Model, findings: Findings) -> None:
    kind = engine_kind(model.config)
    if model.api_key:
        findings.secrets.append(model.api_key.get_secret_value())
        found = f"{model.config.api_key_env} is set"
    elif kind.needs_key:
        found = "no key is set, so none is sent"
    elif kind.is_local:
        found = f"its weights are pinned to {model.revision[:12]}" if model.revision else "known by its version alone"
    else:
        found = "its code can be imported"
    findings.add("ok", str(model), found)
