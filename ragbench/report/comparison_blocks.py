"""What `ragbench compare` says, as tables and lines that the terminal, Markdown and a notebook share."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from ragbench.console import shorten
from ragbench.metrics.comparison import Comparison
from ragbench.metrics.definitions import TaskDescription
from ragbench.metrics.thresholds import Held
from ragbench.report.printing import with_interval
from ragbench.report.summary import Figure
from ragbench.report.text_blocks import Block, Line, TextTable

_EXAMPLES = 5
_MOST_REASONS = 10
_MOST_NAMES = 5
_BOUNDS = {"min": "at least", "max": "at most"}


def comparison_blocks(
    tested: Sequence[Comparison],
    tasks: Mapping[str, TaskDescription],
    *,
    between_runs: bool,
    tolerance: float | None,
    with_examples: bool,
) -> Iterator[Block]:
    """A gate, which is what has a `tolerance`, shows examples only for a drop."""
    sides = ("Baseline", "This run") if between_runs else ("First", "Second")
    heads = (*sides, "n", "Scores", f"{sides[1]} less {sides[0].lower()}", "p, Holm", f"{sides[1]} is")
    key = attrgetter("benchmark", "task", "metric", "slice")
    for (benchmark, task, metric, slice_), peers in groupby(sorted(tested, key=key), key=key):
        found, shown = list(peers), tasks[task].metric(metric)
        rows = [_comparison_row(each, tolerance or 0, percent=shown.percent) for each in found]
        title = f"{benchmark}: {task}, {shown.title}{_on(slice_)}{' (lower is better)' * shown.lower_is_better}"
        yield TextTable(title, heads, rows, named=2)
        for each in found:
            if each.lost:
                whose = f"{sides[0].lower()} has scored are not scored for {each.second_system}"
                yield Line(f"{each.lost:,} items that {whose}.", "yellow")
            if each.left_out:
                why = "this metric leaves out its responses to them, as it does a refusal"
                yield Line(f"{each.left_out:,} items don't count for {each.second_system}: {why}.", "dim")
            if each.changes and with_examples and (tolerance is None or each.is_drop(tolerance)):
                yield from _changes(each)
    if tested:
        yield Line("")
        yield Line("Differences are on shared items. Each 95% interval stands alone; p is corrected for all the rows.")
    if tolerance:
        yield Line(f"A drop of up to {tolerance:g} percentage point{'s' * (tolerance != 1)} is tolerated.")


def gone_blocks(gone: Sequence[Comparison]) -> Iterator[Block]:
    """A line for each figure, however many systems have lost it."""
    key = attrgetter("benchmark", "task", "metric", "slice")
    for (benchmark, task, metric, slice_), peers in groupby(sorted(gone, key=key), key=key):
        if systems := [each.second_system for each in peers if each.lost]:
            more = f" and {len(systems) - _MOST_NAMES:,} more" if len(systems) > _MOST_NAMES else ""
            figure = f"{metric} of {task} on {benchmark}{_on(slice_)}"
            yield Line(f"Only the baseline has {figure}, for {', '.join(systems[:_MOST_NAMES])}{more}.", "yellow")


def threshold_blocks(held: Sequence[Held], tasks: Mapping[str, TaskDescription]) -> Iterator[Block]:
    rows = []
    for each in sorted(held, key=lambda each: each.result == "met"):
        percent = tasks[each.task].metric(each.metric).percent
        figure = Figure(each.value, each.low, each.high, percent=percent)
        limit = f"{_BOUNDS[each.bound]} " + (f"{100 * each.limit:g}%" if percent else f"{each.limit:g}")
        names = [each.system, each.benchmark, each.task, each.metric + _on(each.slice)]
        rows.append([*names, each.n, with_interval(figure), limit, each.result])
    if rows:
        heads = ("System", "Benchmark", "Task", "Metric", "n", "Score", "Threshold", "Result")
        yield TextTable("Thresholds", heads, rows, named=4)
    yield from (Line(f"{subject(each)}: {each.note}.", "yellow") for each in held if each.note)


def gate_blocks(failures: Sequence[str], doubts: Sequence[str]) -> Iterator[Block]:
    if failures:
        yield Line("The gate fails.", "bold")
    elif doubts:
        yield Line("The gate fails, since not everything could be checked.", "bold")
    else:
        yield Line("The gate passes.", "bold")
    reasons = [*failures, *doubts]
    yield from (Line(reason, "yellow") for reason in reasons[:_MOST_REASONS])
    if len(reasons) > _MOST_REASONS:
        yield Line(f"There are {len(reasons) - _MOST_REASONS:,} more reasons. --output writes them all.", "yellow")


def subject(each: Comparison | Held) -> str:
    system = each.system if isinstance(each, Held) else each.second_system
    return f"{system}, {each.metric} of {each.task} on {each.benchmark}{_on(each.slice)}"


def dropped(each: Comparison) -> str:
    return f"{subject(each)}: {100 * abs(each.difference or 0):.1f} points worse (p = {each.p_adjusted:.2g})."


def missed(each: Held) -> str:
    return f"{subject(each)}: is {each.value:.4g}, and must be {_BOUNDS[each.bound]} {each.limit:g}."


def undecided(each: Held) -> str:
    if each.value is None:
        return f"{subject(each)}: there is no figure."
    gaps = Figure(unscored=each.unscored, missing=each.missing).gaps
    return f"{subject(each)}: may not be {_BOUNDS[each.bound]} {each.limit:g}, since items have no score ({gaps})."


def _on(slice_: str) -> str:
    return "" if slice_ == "all" else f", {slice_}"


def _comparison_row(each: Comparison, tolerance: float, *, percent: bool) -> list[object]:
    difference = with_interval(Figure(each.difference, each.low, each.high, percent=percent))
    finding = "not clearly different"
    if each.significant:
        finding = "worse" if each.is_drop(tolerance) else "worse, but tolerated" if each.second_is_worse else "better"
    return [
        each.first_system,
        each.second_system,
        each.n,
        " to ".join(Figure(value, percent=percent).text for value in (each.first, each.second)),
        difference.replace("%", " points"),
        *((f"{each.p_adjusted:.2g}", finding) if each.difference is not None else ("", "nothing shared")),
    ]


def _changes(each: Comparison) -> Iterator[Line]:
    rose = sum(change.second > change.first for change in each.changes)
    fell = len(each.changes) - rose
    yield Line(f"{each.second_system}: {rose:,} items rose and {fell:,} fell. --output writes them all.")
    # Where lower is better, a drop is made of the items that rose.
    sign = -1 if each.second_is_worse and (each.difference or 0) > 0 else 1
    for change in sorted(each.changes, key=lambda change: sign * (change.second - change.first))[:_EXAMPLES]:
        yield Line(f"  {shorten(change.question, 100)}")
        yield Line(f"    {each.first_system}, {change.first:.2g}: {shorten(change.first_response or '')}", "dim")
        yield Line(f"    {each.second_system}, {change.second:.2g}: {shorten(change.second_response or '')}", "dim")
