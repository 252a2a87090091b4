"""Whether a run passes the gate of `ragbench compare`, and if not, why. It never passes for want of a figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ragbench.commands.pairing import Paired
from ragbench.commands.selection import Selection, hint
from ragbench.errors import EXIT_INCOMPLETE, EXIT_REGRESSION, InputError
from ragbench.metrics.comparison import Comparison
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.thresholds import Held, Threshold, hold
from ragbench.report.comparison_blocks import dropped, missed, subject, undecided
from ragbench.results.folder import Results
from ragbench.types import ALL_SYSTEMS


@dataclass(frozen=True)
class Gate:
    # A sentence for each drop and each missed threshold.
    failures: Sequence[str]
    # A sentence for each thing that couldn't be checked.
    doubts: Sequence[str]

    @property
    def exit_code(self) -> int:
        return EXIT_REGRESSION if self.failures else EXIT_INCOMPLETE if self.doubts else 0


def decide_gate(paired: Paired, held: Sequence[Held], selection: Selection, tolerance: float | None) -> Gate:
    """With no `tolerance`, drops are not gated."""
    failures: list[str] = []
    doubts: list[str] = []
    checked: list[Comparison | Held] = list(held)
    if tolerance is not None:
        failures += [dropped(each) for each in paired.tested if each.is_drop(tolerance)]
        doubts += _not_compared(paired, selection)
        checked += [each for each in paired.tested if each.difference is not None]
    failures += [missed(each) for each in held if each.result == "missed"]
    doubts += [undecided(each) for each in held if each.result == "unknown"]
    named = {"benchmark": selection.benchmarks, "task": selection.tasks, "slice": selection.slices}
    for kind, names in named.items():
        reached = {getattr(each, kind) for each in checked}
        doubts += [f"Nothing could be checked on the {kind} {name}." for name in names if name not in reached]
    return Gate(failures, doubts)


def _not_compared(paired: Paired, selection: Selection) -> Iterator[str]:
    """Where the first system has scored nothing, there is nothing that could drop."""
    for each in paired.tested:
        if each.lost:
            yield f"{subject(each)}: {each.lost:,} items that were scored no longer are."
        elif each.left_out > each.n:
            yield f"{subject(each)}: {each.left_out:,} items no longer count, and only {each.n:,} still do."
        elif each.n and each.difference is None:
            yield f"{subject(each)}: the ratio has a denominator of 0."
    if gone := sum(bool(each.lost) for each in paired.gone):
        yield f"This run lacks {gone:,} of the baseline's figures."
    compared = {each.metric for each in paired.tested if each.difference is not None}
    yield from (f"Nothing could be compared on {name}." for name in selection.metrics if name not in compared)
    if not compared and not selection.metrics:
        yield "Nothing could be compared."


def hold_figures(results: Results, selection: Selection, threshold: Threshold) -> list[Held]:
    """Every selected figure of the threshold's metric. A system that lacks one has an `unknown` in its place."""
    where = f"--{threshold.bound} {threshold.metric}"
    groups = [group for group in results.groups if selection.has(group)]
    evaluations = {(group.benchmark, group.task) for group in groups}
    selected = [
        row
        for row in results.summary["metrics"]
        if (row["benchmark"], row["task"]) in evaluations and row["slice"] in (selection.slices or ["all"])
        if row["system"] != ALL_SYSTEMS
    ]
    rows = {
        (row["benchmark"], row["task"], row["slice"], row["system"]): row
        for row in selected
        if row["metric"] == threshold.metric
    }
    if not rows:
        known = [row["metric"] for row in selected]
        advice = hint(threshold.metric, known) if known else "It has none on that benchmark, task and slice."
        raise InputError(f"{where}: {results.output_dir} has no such figure. {advice}")
    places = list(dict.fromkeys(key[:3] for key in rows))
    tasks = described_tasks(results.summary["run"])
    if threshold.bound == "min" and any(tasks[task].metric(threshold.metric).lower_is_better for _, task, _ in places):
        raise InputError(f"{where}: lower is better for this metric. Give it a ceiling: --max {threshold.metric}=VALUE")

    taken = {(group.benchmark, group.task, group.system) for group in groups}
    held = []
    for system in selection.systems[-1:] or dict.fromkeys(group.system for group in groups):
        for benchmark, task, slice_ in [place for place in places if (*place[:2], system) in taken] or places[:1]:
            names = {"benchmark": benchmark, "task": task, "system": system, "slice": slice_}
            absent = names | {"metric": threshold.metric}
            held.append(hold(threshold, rows.get((benchmark, task, slice_, system), absent)))
    return held
