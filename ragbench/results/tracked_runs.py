"""A run's summary as the flat parameters, metrics and tags that MLflow takes, under names that it accepts."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ragbench.console import printable
from ragbench.inference.requests import digest
from ragbench.redaction import redact, redact_config
from ragbench.types import ALL_SYSTEMS

# MLflow's limits are 250 and 6,000 characters. A key needs room for a suffix such as `.unscored`.
_LONGEST_KEY = 230
_LONGEST_VALUE = 6000
_LONGEST_RUN_NAME = 250
_PLAIN = re.compile(r"[\w-]+( [\w-]+)*")
_SLICE = re.compile(r"[^=,]+=[^=,]+(,[^=,]+=[^=,]+)*")
# The other settings of a system are a model's.
_OF_A_FUNCTION = ("callable", "version", "params", "benchmarks", "replicas", "concurrency", "gpus", "timeout_s")
_STATISTICS = ("n", "mean", "p50", "p90", "p95", "p99")


@dataclass(frozen=True)
class TrackedRun:
    name: str
    parameters: dict[str, str]
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)


def tracked_runs(summary: Mapping[str, Any]) -> list[TrackedRun]:
    """The run as a whole, with the figures that pool its systems, and then each system."""
    run = summary["run"]
    config = run["config"]
    shared = {"judge": config["judge"], "prompts": run["prompts"], "versions": run["versions"]}
    whole = _parameters(shared | {"benchmarks": config["benchmarks"]})
    found = {ALL_SYSTEMS: TrackedRun(_text(config["output_dir"], _LONGEST_RUN_NAME), whole)}
    for system in dict.fromkeys(row["system"] for row in summary["metrics"] if row["system"] != ALL_SYSTEMS):
        name = _text(system, _LONGEST_RUN_NAME)
        found[system] = TrackedRun(name, _system_parameters(run, system), tags={"ragbench.system": _text(system)})

    for row in summary["metrics"]:
        tracked, key = found[row["system"]], _figure_key(row)
        counts = ("n", "unscored", "missing") if row["slice"] == "all" else ("n",)
        numbers = {key: row["value"]} | {f"{key}.{part}": row[part] for part in ("low", "high", *counts)}
        tracked.metrics.update({name: float(value) for name, value in numbers.items() if value is not None})
        if row["note"] and row["slice"] == "all":
            tracked.tags[f"{key}.note"] = _text(row["note"])
    for row in summary.get("measures", []):
        key = _key("/", "measures", row["benchmark"], row["setting"], row["name"])
        numbers = {f"{key}.{part}": float(row[part]) for part in _STATISTICS if row[part] is not None}
        found[row["system"]].metrics.update(numbers)
    return list(found.values())


def _system_parameters(run: Mapping[str, Any], system: str) -> dict[str, str]:
    grid, systems = run.get("grid", {}).get(system, {}), run["config"]["systems"]
    used = next((each for each in run["models"] if (each["role"], each["name"]) == ("system", system)), None)
    settings = systems.get(system) or systems.get(grid.get("entry")) or {}
    if used and not settings:
        settings = next((each for each in systems.values() if used["model"] in (each.get("models") or ())), {})
    if settings.get("callable"):
        settings = {name: settings.get(name) for name in _OF_A_FUNCTION}
    elif used:
        settings = settings | {"model": used["model"], "revision": used["revision"], "models": None}
    # The grid's value stands in place of the setting's default.
    settings = {name: value for name, value in settings.items() if name not in grid.get("parameters", {})}
    judge = {name: (run["config"]["judge"] or {}).get(name) for name in ("engine", "model")}
    # Under `params`, whatever is named like a key is hidden.
    varied = redact_config({"params": grid.get("parameters", {})})["params"]
    return _parameters({**settings, "entry": grid.get("entry"), "grid": varied, "judge": judge})


def _parameters(settings: Mapping[str, Any]) -> dict[str, str]:
    """Nested settings under dotted names. Those that are unset are left out, but a grid's null is a value."""

    def leaves(path: tuple[str, ...], value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for name, inner in value.items():
                # One response file for every benchmark is kept under the name *.
                yield from leaves(path if name == "*" and len(value) == 1 else (*path, str(name)), inner)
        elif value is not None or path[0] == "grid":
            yield _key(".", *path), _text(value if isinstance(value, str) else json.dumps(value, default=str))

    return dict(leaves((), settings))


def _figure_key(row: Mapping[str, Any]) -> str:
    if row["slice"] == "all":
        return _key("/", row["benchmark"], row["task"], row["metric"])
    parts = re.split("[=,]", row["slice"]) if _SLICE.fullmatch(row["slice"]) else [row["slice"]]
    return _key("/", "slices", row["benchmark"], row["task"], *parts, row["metric"])


def _key(separator: str, *names: str) -> str:
    """Characters that MLflow refuses, or that separate a key's parts, are replaced, and a hash keeps names apart."""
    key = separator.join(
        name if _PLAIN.fullmatch(name) else f"{re.sub(r'[^A-Za-z0-9-]+', '_', name)}-{digest(name)[:8]}"
        for name in map(redact, names)
    )
    return key if len(key) <= _LONGEST_KEY else f"{key[: _LONGEST_KEY - 9]}-{digest(key)[:8]}"


def _text(text: str, longest: int = _LONGEST_VALUE) -> str:
    text = printable(redact(text))
    return text if len(text) <= longest else f"{text[: longest - 9]}…{digest(text)[:8]}"
