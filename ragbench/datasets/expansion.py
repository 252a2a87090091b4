"""Turn each entry of `systems` that stands for several into one system for each."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from ragbench import files
from ragbench.config.parameter_grid import grid_systems
from ragbench.config.schema import Config, ResponsesConfig, SystemConfig
from ragbench.datasets.sources import Sources
from ragbench.datasets.tables import cells
from ragbench.errors import InputError
from ragbench.types import ALL_SYSTEMS

_WILDCARD = re.compile(r"[*?]+|\[[^\]]*\]")
_EXTENSION = re.compile(r"(?i)(\.(csv|tsv|txt|jsonl?|ndjson|xlsx|parquet))?(\.gz)?$")
_WILD_EXTENSION = re.compile(r"\.[a-z]*[*?\[][^./]*$")

# Pairs of a part of a system's name and its responses. The part is empty if there is only one system.
Named = Iterator[tuple[str, ResponsesConfig]]


def expand_systems(config: Config, sources: Sources) -> dict[str, SystemConfig]:
    expanded = [
        (entry, name, single)
        for entry, system in config.systems.items()
        for part, whole in _expand(entry, system, sources).items()
        for name, single in (grid_systems(entry, part or entry, whole) if whole.grid else {part: whole}).items()
    ]
    name_counts = Counter(name or entry for entry, name, _ in expanded)
    systems: dict[str, SystemConfig] = {}
    for entry, name, single in expanded:
        final = f"{entry}-{name}" if name and name_counts[name] > 1 else name or entry
        if final in systems or final == ALL_SYSTEMS:
            raise InputError(f"systems.{entry}: the name {final} is taken. Rename the entry, or its file or column.")
        systems[final], sources.entries[final] = single, entry
    return systems


def _expand(entry: str, system: SystemConfig, sources: Sources) -> dict[str, SystemConfig]:
    if system.models:
        return _by_model(entry, system, system.models)
    if not system.responses:
        return {"": system}
    found: dict[str, dict[str, ResponsesConfig]] = {}
    # One system may be `GPT4` in one file and `gpt4` in the next.
    spellings: dict[str, str] = {}
    for benchmark, given in system.responses.items():
        for file_name, file in _by_file(given):
            for part, single in _by_value(file, sources) if file.system_column else _by_column(file):
                name = "-".join(filter(None, (file_name, part)))
                responses = found.setdefault(spellings.setdefault(cells.fold(name), name), {})
                if benchmark in responses:
                    raise InputError(
                        f"systems.{entry}: two files or columns would both be the system {name}. Rename one."
                    )
                responses[benchmark] = single
    return {name: system.model_copy(update={"responses": responses}) for name, responses in found.items()}


def _by_model(entry: str, system: SystemConfig, models: list[str]) -> dict[str, SystemConfig]:
    paths = [model.strip("/").split("/") for model in models]
    endings = Counter(path[-1] for path in paths)
    found: dict[str, SystemConfig] = {}
    for model, path in zip(models, paths, strict=True):
        name = path[-1] if endings[path[-1]] == 1 else "-".join(path)
        if name in found:
            raise InputError(f"systems.{entry}.models: lists {model} twice. Remove one.")
        found[name] = system.model_copy(update={"model": model, "models": None})
    return found


def _by_file(config: ResponsesConfig) -> Named:
    paths = files.expand(config.path) if isinstance(config.path, str) else None
    if paths is None:
        yield "", config
    for path in paths or ():
        yield _matched(config.path, path), config.model_copy(update={"path": path})


def _matched(pattern: str, path: str) -> str:
    """The part of a path from the pattern's first wildcard to its last, without the extension."""
    patterns, parts = (posixpath.normpath(files.resolve(one)[1]).split("/") for one in (pattern, path))
    parts[-1] = _EXTENSION.sub("", parts[-1], count=1)
    patterns[-1] = _WILD_EXTENSION.sub("", _EXTENSION.sub("", patterns[-1], count=1))
    fixed = _WILDCARD.split("/".join(patterns))
    matched = "/".join(parts).removeprefix(fixed[0]).removesuffix(fixed[-1]) if len(fixed) > 1 else ""
    return cells.text(matched.strip("/").replace("/", "-") or parts[-1])


def _by_column(config: ResponsesConfig) -> Named:
    if not isinstance(config.column, list):
        yield "", config
        return
    given = config.label_column
    labels = given if given and isinstance(given, list) else [given or None] * len(config.column)
    for column, label in zip(config.column, labels, strict=True):
        # It stays a list where the file is shared with other systems.
        own = [column] if len(config.column) > 1 else column
        yield column, config.model_copy(update={"column": own, "label_column": label})


def _by_value(config: ResponsesConfig, sources: Sources) -> Named:
    table = sources.table(config)
    given = str(config.system_column)
    wanted = set(table.select(config.where))
    names: dict[str, str] = {}
    for value, positions in table.groups(table.named(given, "system_column")).items():
        first = next((position for position in positions if position in wanted), None)
        if first is not None and not cells.fold(value):
            raise table.error(first, f"{given} is empty. Name the row's system, or delete the row.")
        if first is not None:
            names.setdefault(cells.fold(value), value)
    for name in names.values():
        yield name, config.model_copy(update={"where": config.where | {given: name}})
