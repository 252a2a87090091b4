"""A run's results, in memory and in its folder."""

import hashlib
import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from ragbench import files
from ragbench.config import load_dotenv
from ragbench.console import warn
from ragbench.errors import EXIT_INCOMPLETE, InputError, RagbenchError
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.groups import Group, read_groups
from ragbench.metrics.traces import TRACE_SCHEMA, TRACE_VERSION, Traces
from ragbench.parquet import open_parquet, read_pieces, write_pieces
from ragbench.report.html import render_html
from ragbench.report.nemo import freshqa_output
from ragbench.report.notebook import results_html
from ragbench.report.table_files import render_tables
from ragbench.results.labels import load_labels, with_origins_by_check, with_saved_labels
from ragbench.results.reduce import FORMAT_VERSION, reduce
from ragbench.results.replacement import ITEMS, SUMMARY, TRACES, last_good, replace_results, result_files
from ragbench.results.upgrade import describe_older_tasks, with_newer_scores
from ragbench.results.versioned import read_versioned, write_json
from ragbench.spool import Spool

_RUN_ID = b"ragbench.run"
_VERSION = b"ragbench.format_version"
_CAUSES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Results:
    """What `ragbench.run` returns. `summary` is summary.json, and `groups` hold the rows of items.parquet.

    The responses' text stays in a temporary file until `items` or `table` is asked for.
    """

    output_dir: str
    summary: dict[str, Any]
    groups: Sequence[Group]
    # The rows of traces.parquet, which the folders of release 0.1.0 lack.
    trace_rows: Traces | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A temporary file can't be pickled, so a copy is made from the text."""
        traces = self.trace_rows and list(self.trace_rows.pieces())
        return _unpickled, (self.output_dir, self.summary, list(self.pieces()), traces)

    def __repr__(self) -> str:
        items = sum(len(group.table) for group in self.groups)
        return f"Results({self.output_dir!r}: {len(self.summary['metrics']):,} figures, {items:,} items)"

    def _repr_html_(self) -> str:
        return results_html(self.summary, self.shortfalls, self.output_dir)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["metrics"])

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["ranking"])

    @cached_property
    def unranked(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["unranked"])

    @cached_property
    def items(self) -> pd.DataFrame:
        return self.table.to_pandas()

    @cached_property
    def measures(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["measures"])

    @cached_property
    def traces(self) -> pd.DataFrame:
        if self.trace_rows is None:
            raise InputError(f"{self.output_dir}: has no {TRACES}. Run its config again, which makes no model call.")
        return pa.concat_tables([TRACE_SCHEMA.empty_table(), *self.trace_rows.pieces()]).to_pandas()

    @property
    def table(self) -> pa.Table:
        return pa.concat_tables(self.pieces())

    def pieces(self) -> Iterator[pa.Table]:
        """The rows of items.parquet, a few megabytes at a time."""
        return (piece for group in self.groups for piece in group.pieces())

    @cached_property
    def shortfalls(self) -> list[str]:
        """Why the run is incomplete, if it is."""
        least = self.summary["run"]["config"]["min_coverage"]
        found = []
        for group in self.groups:
            where = f"{group.system}, {group.task} on {group.benchmark}"
            if reasons := Counter(group.table["error"].drop_null().to_pylist()):
                reason, count = reasons.most_common(1)[0]
                others = f" (and {reasons.total() - count:,} for other reasons)" if len(reasons) > 1 else ""
                found.append(f"{where}: {count:,} unscored: {reason}{others}")
            if (coverage := 1 - group.equals("status", "missing").mean()) < least - 1e-9:
                found.append(f"{where}: has responses for {coverage:.1%} of the items, and min_coverage is {least:.1%}")
        return found

    @property
    def exit_code(self) -> int:
        return EXIT_INCOMPLETE if self.shortfalls else 0


def write_results(results: Results) -> None:
    """Every file is made before any in the folder is touched. The summary gains `files`, with the hash of each."""
    _refuse_to_lose_scores(results)
    summary, first = results.summary, results.groups[0]
    # Parquet renames a list's inner field. With one name for it, the same items have the same hash when rewritten.
    fields = [
        field.with_type(pa.list_(field.type.value_type)) if pa.types.is_list(field.type) else field
        for field in first.with_texts(first.table[:0]).schema
    ]
    schema = pa.schema(fields, {_RUN_ID: summary["run"]["id"]})
    with tempfile.TemporaryDirectory(prefix="ragbench-") as new:
        with files.writing(files.join(new, ITEMS)) as file:
            write_pieces(file, schema, results.pieces())
        if results.trace_rows:
            metadata = {_RUN_ID: summary["run"]["id"], _VERSION: str(TRACE_VERSION)}
            with files.writing(files.join(new, TRACES)) as file:
                write_pieces(file, TRACE_SCHEMA.with_metadata(metadata), results.trace_rows.pieces())
        _write_freshqa_outputs(new, [group for group in results.groups if group.task == "fresheval"])
        report = render_html(summary, results.groups, results.trace_rows)
        for name, text in {"report.html": report, **render_tables(summary)}.items():
            files.write_text(files.join(new, name), text)
        summary["files"] = {name: files.sha256(files.join(new, name)) for name in result_files(new)}
        write_json(files.join(new, SUMMARY), summary)
        replace_results(results.output_dir, new)


def _refuse_to_lose_scores(results: Results) -> None:
    folder = results.output_dir
    if not any(group.equals("status", "scored").any() for group in results.groups) and _holds_scores(folder):
        causes = results.shortfalls[:_CAUSES_SHOWN] or ["No item has all the responses that it needs."]
        remedy = "Mend that and run again, or pass another --output-dir to have this run's results written."
        raise RagbenchError(
            "\n".join([f"no item was scored, so the earlier results in {folder} are kept.", *causes, remedy])
        )


def _holds_scores(folder: str) -> bool:
    location = files.join(last_good(folder), ITEMS)
    if not (files.exists(files.join(folder, SUMMARY)) and files.exists(location)):
        return False
    try:
        with files.reading(location) as file:
            return "scored" in open_parquet(file).read(["status"])["status"].unique().to_pylist()
    except (pa.ArrowException, OSError, KeyError):
        return False


def read_results(folder: str) -> Results:
    """A run's items, with the labels that have been read back since, reduced afresh."""
    load_dotenv()  # It may hold the credentials for the folder.
    if not files.exists(files.join(folder, SUMMARY)):
        raise InputError(f"{folder}: has no summary.json. Give the output_dir of a finished run.")
    run = read_versioned(files.join(folder, SUMMARY), FORMAT_VERSION).get("run", {})
    if (whole := last_good(folder)) != folder:
        warn(
            f"{folder}: a write was cut short, so the last good results are read from {whole}. "
            f"`ragbench report {shlex.quote(folder)}` puts them back."
        )
    location = files.join(whole, ITEMS)
    try:
        with files.reading(location) as file:
            items = open_parquet(file)
            if (items.schema_arrow.metadata or {}).get(_RUN_ID, b"").decode() != run.get("id"):
                raise InputError(
                    f"{folder}: items.parquet and summary.json are from different runs. Run the config again."
                )
            describe_older_tasks(run)
            tasks = described_tasks(run)
            groups = read_groups(map(with_newer_scores, read_pieces(items)), tasks, Spool())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{location}: is damaged. Run the config again; its store still has the results.") from error
    saved = load_labels(folder, tasks)
    groups = [with_saved_labels(with_origins_by_check(group, saved, tasks), saved) for group in groups]
    traces = _read_traces(files.join(whole, TRACES), run["id"], groups[0].spool)
    return Results(folder, reduce(groups, run, traces), groups, traces)


def _read_traces(location: str, run_id: str, spool: Spool) -> Traces | None:
    """None if this run has none. Release 0.1.0, writing into the folder, would leave an earlier run's in place."""
    if not files.exists(location):
        return None
    try:
        with files.reading(location) as file:
            traces = open_parquet(file)
            metadata = traces.schema_arrow.metadata or {}
            if metadata.get(_RUN_ID, b"").decode() != run_id:
                warn(f"{location}: was not written with this run's summary.json, so it is left out.")
                return None
            if int(metadata[_VERSION]) > TRACE_VERSION:
                raise InputError(f"{location}: is from a newer ragbench. Upgrade to read it.")
            return Traces.read(read_pieces(traces), spool)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"{location}: is damaged. Run the config again; its store still has the results.") from error


def _unpickled(
    output_dir: str, summary: dict[str, Any], pieces: Iterable[pa.Table], traces: Iterable[pa.Table] | None = None
) -> Results:
    spool = Spool()
    groups = read_groups(pieces, described_tasks(summary["run"]), spool)
    return Results(output_dir, summary, groups, None if traces is None else Traces.read(traces, spool))


def _write_freshqa_outputs(folder: str, groups: Sequence[Group]) -> None:
    names = _safe_names([group.system for group in groups])
    benchmarks = _safe_names([group.benchmark for group in groups])
    written: set[str] = set()
    for group in groups:
        # A system's first FreshQA benchmark has the name that NeMo's users expect.
        suffix = f".{benchmarks[group.benchmark]}" if group.system in written else ""
        written.add(group.system)
        location = files.join(folder, "systems", names[group.system], f"freshqa_output{suffix}.json")
        write_json(location, freshqa_output(group))


def _safe_names(names: list[str]) -> dict[str, str]:
    """For use in a path. Unsafe characters are replaced, and then a hash is added to keep names apart."""
    spellings = Counter(name.casefold() for name in set(names))
    folders = {}
    for name in names:
        cleaned = re.sub(r"[^\w .+=@,()-]", "_", name)[:60].strip(". ")
        safe = cleaned == name and name and spellings[name.casefold()] == 1
        folders[name] = name if safe else f"{cleaned}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
    return folders
