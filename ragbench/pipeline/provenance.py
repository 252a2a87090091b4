"""The `run` section of summary.json: what produced the figures."""

import platform
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import ragbench
from ragbench.config.parameter_grid import describe_grid
from ragbench.inference.requests import digest
from ragbench.inference.usage import Usage, note_on_refused, total_cost
from ragbench.judging.deciders import Judging
from ragbench.judging.self_test import summarise
from ragbench.plan import Plan
from ragbench.redaction import redact, redact_config

_PACKAGES = ("ray", "vllm", "transformers", "openai", "pyarrow")


def describe_run(
    plan: Plan, usages: Iterable[Usage], judging: Judging, started: datetime, times: Mapping[str, float]
) -> dict[str, Any]:
    judges = plan.judges
    models = sorted(usages, key=lambda usage: (usage.role != "system", usage.role != "judge", usage.name))
    refusals = [
        f"{usage.role} {usage.name if usage.role == 'system' else usage.model}: {note_on_refused(usage.refused)}"
        for usage in models
        if usage.refused
    ]
    return {
        "id": uuid.uuid4().hex,
        "started": started.astimezone(UTC).isoformat(timespec="seconds"),
        "config": _config(plan),
        "versions": {"ragbench": ragbench.__version__, "python": platform.python_version()} | _versions(),
        "inputs": {redact(location): sha256 for location, sha256 in plan.hashes.items()},
        "columns": [entry | {"files": list(map(redact, entry["files"]))} for entry in plan.columns],
        "evidence": _evidence_hashes(plan),
        "prompts": plan.prompts.versions(),
        "judge": judges.main and judges.main.identity,
        "fallback": judges.fallback and judges.fallback.identity,
        "check_judges": {check: model.identity for check, model in judges.own.items()},
        "checks": [
            {"task": task, "check": check, "judge": judges.of_check(check)[0].title, "fingerprint": each}
            for (task, check), each in judges.fingerprints().items()
        ],
        "self_test": summarise(judging.self_test),
        "screen": [asdict(each) for each in judging.screens],
        "tasks": {name: task.as_json() for name, task in plan.tasks.items()},
        "grid": describe_grid({system.name: system.config for system in plan.systems}),
        "model_calls": sum(usage.calls for usage in models),
        "tokens": {
            "prompt": sum(usage.prompt_tokens for usage in models),
            "completion": sum(usage.completion_tokens for usage in models),
        },
        "cost": total_cost(models, [*judges.with_fallback, *(system.model for system in plan.systems)]),
        "models": [asdict(usage) for usage in models],
        "stage_times": times,
        "caveats": {system.name: dict(system.caveats) for system in plan.systems if system.caveats},
        "matching": [entry for system in plan.systems for entry in system.matching],
        "notes": [redact(note) for note in dict.fromkeys([*plan.notes, *refusals])],
    }


def _evidence_hashes(plan: Plan) -> dict[str, str]:
    """By benchmark, so that `compare` can tell changed evidence from a changed retriever."""
    return {
        each.benchmark.name: digest(
            sorted((sorted(item.facts), sorted(item.evidence_ids)) for item in each.benchmark.items)
        )
        for each in plan.evaluations
        if each.task.uses_retrieved
    }


def _config(plan: Plan) -> dict[str, Any]:
    """With every default filled in. A system whose responses are in files has none of a model's settings."""
    config = plan.config.model_dump(mode="json", fallback=repr)
    for name, system in config["systems"].items():
        if system["responses"]:
            config["systems"][name] = {key: system[key] for key in ("responses", "version")}
    redacted: dict[str, Any] = redact_config(config)
    return redacted


def _versions() -> dict[str, str]:
    return {name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)}
