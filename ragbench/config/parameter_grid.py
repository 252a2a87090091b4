"""`grid`: one entry of `systems` becomes a system for each combination of its values."""

import json
import math
from collections.abc import Mapping
from itertools import product
from typing import Any

from ragbench.config.loading import check_settings
from ragbench.config.schema import SystemConfig
from ragbench.errors import InputError, suggestion
from ragbench.redaction import redact_config

_MOST_SYSTEMS = 1000
_LONGEST_IN_A_NAME = 60
_SETTINGS = [name for name in SystemConfig.model_fields if name not in ("grid", "models", "responses", "callable")]


def grid_systems(entry: str, name: str, system: SystemConfig) -> dict[str, SystemConfig]:
    """By name, such as rag[top_k=2,rerank=true]. Each one's `grid` has its own values, as its name shows them."""
    where = f"systems.{entry}.grid"
    if (count := math.prod(map(len, system.grid.values()))) > _MOST_SYSTEMS:
        raise InputError(f"{where}: has {count:,} combinations, and the limit is {_MOST_SYSTEMS:,}. Use fewer values.")
    places = {key: _place(key, system, where) for key in system.grid}
    options = [list(zip(values, _labels(key, values, where), strict=True)) for key, values in system.grid.items()]
    systems = {}
    for combination in product(*options):
        settings = {key: getattr(system, key) for key in system.model_fields_set - {"grid"}}
        for key, (value, _) in zip(system.grid, combination, strict=True):
            settings |= _changed(settings, *places[key], value)
        own = {key: [label] for key, (_, label) in zip(system.grid, combination, strict=True)}
        checked = check_settings(SystemConfig, settings, f"systems.{entry}{_suffix(own)}")
        systems[name + _suffix(own)] = checked.model_copy(update={"grid": own})
    return systems


def describe_grid(systems: Mapping[str, SystemConfig]) -> dict[str, dict[str, Any]]:
    """`run.grid` in summary.json."""
    return {
        name: {
            "entry": name.removesuffix(_suffix(system.grid)),
            "parameters": {key: label for key, (label,) in system.grid.items()},
        }
        for name, system in systems.items()
        if system.grid
    }


def _place(key: str, system: SystemConfig, where: str) -> tuple[str, str | None]:
    """The setting that a key changes, and the key within that setting, if it holds several."""
    setting, _, inner = key.partition(".")
    if setting in ("params", "options") and inner:
        place: tuple[str, str | None] = setting, inner
    elif system.callable:
        place = "params", key
    elif key == "chunk_size" and system.corpus:
        place = "corpus", key
    elif key in _SETTINGS and not (
        key == "top_k" and system.base_url and not (system.corpus or "corpus" in system.grid)
    ):
        place = key, None
    elif system.base_url:
        place = "params", key
    else:
        raise InputError(f"{where}: {key} is no setting of a model. {suggestion(key, [*_SETTINGS, 'chunk_size'])}")
    setting, name = place
    if name in getattr(system, setting) if name else setting in system.model_fields_set:
        raise InputError(f"{where}: {key} is also set outside the grid. Remove one of the two.")
    return place


def _changed(settings: Mapping[str, Any], setting: str, key: str | None, value: Any) -> dict[str, Any]:
    if key is None:
        return {setting: value}
    if setting == "corpus":
        return {setting: {name: dict(corpus) | {key: value} for name, corpus in settings[setting].items()}}
    return {setting: settings.get(setting, {}) | {key: value}}


def _labels(key: str, values: list[Any], where: str) -> list[Any]:
    """What stands for each value in a name. One that is long, nested or may be secret goes by its place: #1, #2."""

    def fits(value: Any) -> bool:
        if isinstance(value, str):
            is_plain = value.isprintable() and 0 < len(value) <= _LONGEST_IN_A_NAME
        else:
            is_plain = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
        return is_plain and redact_config({key: value}, handed_on=True) == {key: value}

    labels = [value if fits(value) else f"#{place}" for place, value in enumerate(values, start=1)]
    if len(set(map(value_text, labels))) < len(labels):
        raise InputError(f"{where}: {key} lists a value twice. Remove one.")
    return labels


def _suffix(own: Mapping[str, list[Any]]) -> str:
    return "[" + ",".join(f"{key}={value_text(label)}" for key, (label,) in own.items()) + "]"


def value_text(value: object) -> str:
    """A parameter's value as a config writes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
