"""Ways to start without writing a config: command-line flags, and a starter file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import PurePosixPath
from typing import Any

from ragbench import files
from ragbench.config.loading import check_settings, read_settings, with_overrides
from ragbench.config.remedies import ColumnError
from ragbench.config.schema import ENGINES, Config, JudgingConfig, model_settings
from ragbench.errors import InputError


@dataclass(frozen=True)
class Flags:
    benchmark: str | None = None
    responses: Sequence[str] = ()
    columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    tasks: Sequence[str] = ()
    judge: str | None = None
    output_dir: str | None = None
    question_column: str | None = None
    gold_column: str | None = None


def config_from(location: str | None, flags: Flags, overrides: Iterable[str]) -> Config:
    columns = flags.columns or flags.label_columns or flags.question_column or flags.gold_column
    if location and (flags.benchmark or flags.responses or columns or flags.tasks):
        raise InputError("give either a config, or --benchmark and its flags. With a config, use --set.")
    if not (location or flags.benchmark):
        raise InputError("give a config, or --benchmark FILE --responses FILE... `ragbench init` writes a config.")
    settings = _with_judge(read_settings(location) if location else _files(flags), flags.judge)
    if flags.output_dir:
        settings["output_dir"] = flags.output_dir
    return check_settings(Config, with_overrides(settings, overrides), location or "settings")


@contextmanager
def remedies_as_flags(flags: Flags) -> Iterator[None]:
    """In a run that has no config, an error about columns offers flags in place of settings."""
    try:
        yield
    except ColumnError as error:
        if not flags.benchmark:
            raise
        names = {"columns.question": "--question-column", "columns.answers": "--gold-column"}
        names = names if error.of_benchmark else {}
        # --column is for every response file, and the others may not have this one's columns.
        if len(set(flags.responses)) <= 1:
            raise InputError(error.spelt(names | {"column": "--column"})) from None
        has_column = any("column" in reading for reading in error.readings)
        hint = "\nOr give --column NAME, if every response file has that column." if has_column else ""
        raise InputError(error.spelt(names) + hint) from None


def judge_config_from(location: str | None, judge: str | None, overrides: Iterable[str]) -> JudgingConfig:
    """The part of a config that says how to judge."""
    settings = with_overrides(_with_judge(read_settings(location) if location else {}, judge), overrides)
    if not settings.get("judge"):
        raise InputError("give --judge ENGINE:MODEL, or a config that has a judge.")
    unused = set(Config.model_fields) - set(JudgingConfig.model_fields)
    own = {key: value for key, value in settings.items() if key not in unused}
    return check_settings(JudgingConfig, own, location or "settings")


def write_starter(location: str) -> None:
    if files.exists(location):
        raise InputError(f"{location}: exists already. Name another file.")
    files.write_bytes(location, resources.files("ragbench.config").joinpath("starter.yaml").read_bytes())


def _files(flags: Flags) -> dict[str, Any]:
    """The benchmark and systems that the flags describe. Without --responses, they are read from the benchmark file."""
    paths = list(dict.fromkeys(flags.responses or [str(flags.benchmark)]))
    names = [_stem(path) for path in paths]
    if len(set(names)) < len(names):
        names = paths
    picks = {"column": flags.columns, "label_column": flags.label_columns}
    # A list names each system after its column, so that adding a column renames none.
    by_column = len(flags.columns) > 1 or (bool(flags.columns) and len(paths) == 1)
    options = {key: list(values) if by_column or values[1:] else values[0] for key, values in picks.items() if values}
    benchmark = _stem(str(flags.benchmark))
    named = {"question": flags.question_column, "answers": flags.gold_column}
    columns = {role: column for role, column in named.items() if column}
    return {
        "benchmarks": {benchmark: {"path": flags.benchmark, "tasks": list(flags.tasks) or None, "columns": columns}},
        "systems": {
            name: {"responses": {benchmark: {"path": path, **options}}} for name, path in zip(names, paths, strict=True)
        },
    }


def _stem(path: str) -> str:
    return PurePosixPath(path.partition("?")[0].removesuffix(".gz")).stem


def _with_judge(settings: dict[str, Any], judge: str | None) -> dict[str, Any]:
    if judge is None:
        return settings
    try:
        named = model_settings(judge)
    except ValueError:
        engines = ", ".join(ENGINES)
        raise InputError(
            f"--judge {judge}: write it as ENGINE:MODEL, with one of {engines}, or as classifier."
        ) from None
    # --judge names another model, for all checks. So drop the old ones' settings, but for the mode and the like.
    given = settings.get("judge") if isinstance(settings.get("judge"), dict) else {}
    lasting = ("mode", "explain", "cascade", "fallback", "self_test")
    return settings | {"judge": {key: value for key, value in (given or {}).items() if key in lasting} | named}
