"""Score RAG systems on freshness, unanswerability and multi-hop shortcuts."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ragbench.commands.audit import Audited
    from ragbench.commands.compare import Compared
    from ragbench.commands.export import Exported
    from ragbench.config import ConfigSource
    from ragbench.results.folder import Results

__all__ = ["__version__", "audit", "compare", "export", "load", "run"]
__version__ = "0.2.0"

Location = str | os.PathLike[str]
Names = str | Iterable[str]
# Such as {"accuracy": 0.8}, {"accuracy": "80%"} or "accuracy=80%".
Limits = Mapping[str, float | str] | Names

# The imports wait until a call, so that `ragbench --help` and every Ray worker start quickly.


def run(config: "ConfigSource", *, overrides: Iterable[str] = (), retry_failed: bool = False) -> "Results":
    """`ragbench run` from Python. `config` is a YAML file's path or a dict, in which a path may be a DataFrame.

    Raises `ragbench.errors.InputError` where the command exits 2, and `RagbenchError` where it exits 1.
    """
    from ragbench.config import load_config
    from ragbench.pipeline.run import run as run_pipeline

    return run_pipeline(load_config(config, overrides), retry_failed=retry_failed)


def load(run_dir: Location) -> "Results":
    """The results of an earlier run."""
    from ragbench.results.folder import read_results

    return read_results(os.fspath(run_dir))


def compare(
    run: "Location | Results",
    *systems: str,
    baseline: "Location | Results | None" = None,
    metric: Names = (),
    benchmark: Names = (),
    task: Names = (),
    slice: Names = (),
    fail_on_drop: bool = False,
    tolerance: float | None = None,
    min: Limits = (),
    max: Limits = (),
    output: Location | None = None,
    markdown: Location | None = None,
) -> "Compared":
    """`ragbench compare` from Python, with a keyword for each flag. A gate that fails raises nothing: see `passed`."""
    from ragbench.commands.compare import compare_results
    from ragbench.commands.selection import Selection
    from ragbench.metrics.thresholds import Threshold

    thresholds = [Threshold.parse("min", each) for each in _texts(min)]
    thresholds += [Threshold.parse("max", each) for each in _texts(max)]
    selection = Selection(systems, *map(_texts, (metric, benchmark, task, slice)))
    sides = _results(run), None if baseline is None else _results(baseline)
    compared = compare_results(*sides, selection, thresholds, fail_on_drop=fail_on_drop, tolerance=tolerance)
    compared.save(_text(output), _text(markdown))
    return compared


def audit(run: "Location | Results") -> "Audited":
    """`ragbench audit` from Python. It writes audit.json to the run's folder, as the command does."""
    from ragbench.commands.audit import Audited, as_in_its_folder, audit_run

    results = load(run) if isinstance(run, str | os.PathLike) else as_in_its_folder(_results(run))
    return Audited(results.output_dir, audit_run(results))


def export(
    config: "ConfigSource", output: Location | None = None, *, overrides: Iterable[str] = (), blind: bool = False
) -> "Exported":
    """`ragbench export` from Python. With no `output`, no file is written, and the result's `inputs` has them."""
    from ragbench.commands.export import export_inputs

    return export_inputs(config, overrides, _text(output), blind=blind)


def _results(run: "Location | Results") -> "Results":
    from ragbench.errors import InputError
    from ragbench.results.folder import Results

    if isinstance(run, Results):
        return run
    if not isinstance(run, str | os.PathLike) or not run:
        raise InputError(f"a run is its output_dir, or what ragbench.run returned, and not {run!r:.60}.")
    return load(run)


def _text(location: Location | None) -> str | None:
    return None if location is None else os.fspath(location)


def _texts(given: Limits | None) -> list[str]:
    """As the values of a repeatable flag, each once."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    return [given] if isinstance(given, str) else list(dict.fromkeys(() if given is None else given))
