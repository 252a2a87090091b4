"""Turn a YAML file or a dict, and `--set` overrides, into a checked Config."""

import os
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, TypeVar

import yaml
from dotenv import dotenv_values
from pydantic import ValidationError

from ragbench import files
from ragbench.config.schema import CLASSIFIER, ENGINES, Config, Section, model_settings
from ragbench.errors import InputError

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config

S = TypeVar("S", bound=Section)

# What a file's aliases may stand for, all together. A value counts as its text and about the memory that it takes.
_MOST_REPEATED_BYTES = 1 << 24
_BYTES_A_VALUE = 100
_MOST_LEVELS = 100


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which would silently drop a system or a benchmark, and aliases that expand without end.

    PyYAML shares an anchor's value among its aliases, but all that reads the settings later walks each one in full.
    """

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        # The size and the depth of each finished node, with its aliases written out.
        self._extents: dict[yaml.Node, tuple[int, int]] = {}
        self._repeated = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias, mark = isinstance(event, yaml.AliasEvent), event.start_mark
        node = super().compose_node(parent, index)
        assert node is not None
        if not is_alias:
            self._extents[node] = self._extent(node)
        elif node not in self._extents:
            raise yaml.MarkedYAMLError(problem="an alias is inside its own anchor. Remove it", problem_mark=mark)
        size, depth = self._extents[node]
        self._repeated += size if is_alias else 0
        if self._repeated > _MOST_REPEATED_BYTES:
            problem = f"its aliases expand to more than {_MOST_REPEATED_BYTES >> 20} MiB. Use fewer, or nest them less"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        if depth > _MOST_LEVELS:
            problem = f"it is nested deeper than {_MOST_LEVELS} levels. Flatten it"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        return node

    def _extent(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return _BYTES_A_VALUE + len(node.value), 0
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        inner = [self._extents[child] for child in children]
        return _BYTES_A_VALUE + sum(size for size, _ in inner), 1 + max((depth for _, depth in inner), default=0)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} stands twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class _TextLoader(_Loader):
    yaml_implicit_resolvers: dict[Any, Any] = {}


def parse_yaml(text: str | bytes, where: str, *, as_text: bool = False) -> Any:
    """With `as_text`, every value stays a string: 007 doesn't become 7, and Yes doesn't become true."""
    try:
        return yaml.load(text, _TextLoader if as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which might hold a key.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{where}: not valid YAML: {error}.") from error


def read_settings(source: ConfigSource) -> dict[str, Any]:
    """A config as plain dicts, unchecked."""
    if not isinstance(source, str | os.PathLike):
        return dict(source)
    location = os.fspath(source)
    settings = parse_yaml(files.read_bytes(location, at_most=1 << 24), location)
    if not isinstance(settings, dict):
        raise InputError(f"{location}: a config is a mapping with benchmarks, systems and a judge.")
    return settings


def with_overrides(settings: dict[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals or not key:
            raise InputError(f"--set {override}: write it as KEY=VALUE, such as judge.mode=direct.")
        settings = _with(settings, key.strip(), parse_yaml(value, f"--set {key}"))
    return settings


def check_settings(kind: type[S], settings: Any, where: str) -> S:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise InputError(_describe_problems(where, error)) from None


def load_config(source: ConfigSource, overrides: Iterable[str] = ()) -> Config:
    where = os.fspath(source) if isinstance(source, str | os.PathLike) else "config"
    return check_settings(Config, with_overrides(read_settings(source), overrides), where)


def _describe_problems(where: str, error: ValidationError) -> str:
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        message = "is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        lines.append(f"{where}: {key}: {message}" if key else f"{where}: {message}")
    return "\n".join(lines)


def load_dotenv() -> list[str]:
    """Add the variables of ./.env that the environment lacks, and return the names in the file."""
    try:
        values = dotenv_values(".env", encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f".env: can't be read as UTF-8 text: {type(error).__name__}.") from None
    for name, value in values.items():
        if value is not None:
            os.environ.setdefault(name, value)
    return [name for name in values if name in os.environ]


def _with(settings: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with one dotted key set. A name that holds dots itself, such as gpt-5.4, is matched whole."""
    names = [str(name) for name in settings if key == name or key.startswith(f"{name}.")]
    head = max(names, key=len) if names else key.partition(".")[0]
    if head == key:
        return {**settings, key: value}
    inner = settings.get(head)
    if isinstance(inner, str):
        engine, _, model = inner.partition(":")
        if engine == CLASSIFIER or (engine in ENGINES and "://" not in inner):
            inner = model_settings(inner) if model else {"engine": engine}
    if not isinstance(inner, dict):
        inner = {} if inner is None else {"path": inner}
    return {**settings, head: _with(inner, key[len(head) + 1 :], value)}
