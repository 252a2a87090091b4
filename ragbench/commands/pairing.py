"""Which groups `ragbench compare` sets against which, and on which metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from ragbench.commands.comparability import warnings_about
from ragbench.commands.selection import Selection, hint, systems_of
from ragbench.console import shorten
from ragbench.errors import InputError
from ragbench.metrics.comparison import Comparison, Part, adjusted, compare, scored_in
from ragbench.metrics.definitions import JOINT_SCORE, Metric
from ragbench.metrics.groups import Group, by_evaluation, well_covered
from ragbench.results.folder import Results
from ragbench.results.reduce import answerable_group

Pair = tuple[Group, Group]


@dataclass(frozen=True)
class Paired:
    # The paired tests.
    tested: Sequence[Comparison] = ()
    # What the baseline has scored and the run lacks altogether. It must not pass for no change.
    gone: Sequence[Comparison] = ()
    warnings: list[str] = field(default_factory=list)
    # What was left out, and needn't worry anyone.
    notes: list[str] = field(default_factory=list)

    @property
    def comparisons(self) -> list[Comparison]:
        return [*self.tested, *self.gone]


def compare_runs(first: Results, second: Results, selection: Selection) -> Paired:
    """Within one run when both are the same object. The p-values are corrected for the selected tests alone."""
    between_runs = first is not second
    if between_runs and not selection.systems and len(only := systems_of(second)) == 1:
        # A run of one system is no sweep that has lost the others.
        selection = replace(selection, systems=only)
    pairs = [pair for pair in _pairs(first, second, selection.systems) if selection.has(pair[0])]
    tests = [test for pair in pairs for test in _tests(first, second, *pair, selection)]
    gone = list(_gone(first, second, pairs, selection)) if between_runs else []
    _check_that_there_is_work(first, second, selection, pairs, {metric.name for metric, _ in tests})

    covered = {*_covered(first), *_covered(second)}
    with_changes = bool(selection.systems) or between_runs or len(pairs) == 1
    tested = [
        replace(
            compare(parts, metric, with_changes=with_changes),
            below_floor=not all({part.first, part.second} <= covered for part in parts),
        )
        for metric, parts in tests
    ]
    warnings = [
        *warnings_about(first, second, pairs, (part for _, parts in tests for part in parts)),
        *(warning for pair in pairs for warning in _other_metrics(*pair, selection)),
    ]
    notes = list(_left_out(first, second, pairs, selection)) if between_runs else []
    return Paired(adjusted(tested), gone, list(dict.fromkeys(warnings)), notes)


def _pairs(first: Results, second: Results, systems: Sequence[str]) -> Iterator[Pair]:
    if first is second and not systems:
        for groups in by_evaluation(first.groups).values():
            yield from combinations(groups, 2)
        return
    others = {(group.benchmark, group.task, group.system): group for group in second.groups}
    for group in first.groups:
        if not systems or group.system == systems[0]:
            other = others.get((group.benchmark, group.task, systems[-1] if systems else group.system))
            if other:
                yield group, other


def _asked(group: Group, selection: Selection) -> Sequence[str]:
    return selection.metrics or [group.description.metrics[0].name]


def _shared_metrics(ours: Group, theirs: Group) -> dict[str, Metric]:
    """Those that both groups have, and compute in the same way."""

    def formula(metric: Metric) -> object:
        return metric.name, metric.columns, metric.label, metric.over

    known = {formula(metric) for metric in theirs.description.metrics}
    return {metric.name: metric for metric in ours.description.metrics if formula(metric) in known}


def _tests(
    first: Results, second: Results, ours: Group, theirs: Group, selection: Selection
) -> Iterator[tuple[Metric, list[Part]]]:
    """Each metric to compare two groups on, with its parts."""
    shared, slices = _shared_metrics(ours, theirs), selection.slices_of(ours)
    for name in _asked(ours, selection):
        if name in shared:
            yield from ((shared[name], [Part(ours, theirs, shared[name], slice=each)]) for each in slices)
        elif name == JOINT_SCORE.name and "acceptable_ratio" in shared and "all" in slices:
            ours_answerable, theirs_answerable = _answerable_half(first, ours), _answerable_half(second, theirs)
            if ours_answerable and theirs_answerable:
                weights = first.summary["run"]["config"]["benchmarks"][ours.benchmark]["joint_weights"]
                accuracy = Part(ours_answerable, theirs_answerable, ours_answerable.description.metric("accuracy"))
                acceptable = Part(ours, theirs, shared["acceptable_ratio"], weights[1])
                yield JOINT_SCORE, [acceptable, replace(accuracy, weight=weights[0])]


def _answerable_half(results: Results, unanswerable: Group) -> Group | None:
    return answerable_group(unanswerable, results.groups, results.summary["run"]["config"]["benchmarks"])


def _covered(results: Results) -> Iterator[Group]:
    for groups in by_evaluation(results.groups).values():
        yield from well_covered(groups, groups[0].description.metrics[0])


def _gone(first: Results, second: Results, pairs: Sequence[Pair], selection: Selection) -> Iterator[Comparison]:
    """The selected groups of the baseline that have no partner, and the metrics that their partners lack."""
    partners = dict(pairs)
    for ours in first.groups:
        if not selection.has(ours) or ours.system not in (selection.systems[:1] or [ours.system]):
            continue
        own, systems = ours.description.metrics, (ours.system, [ours.system, *selection.systems][-1])
        lacking = [metric for metric in own if metric.name in _asked(ours, selection)]
        if ours in partners:
            lacking = [metric for metric in lacking if metric.name not in _shared_metrics(ours, partners[ours])]
            half = _answerable_half(first, ours) if JOINT_SCORE.name in selection.metrics else None
            if half and not _answerable_half(second, partners[ours]):
                yield Comparison(ours.benchmark, ours.task, JOINT_SCORE.name, *systems, n=0, lost=len(half.table))
        else:
            lacking = lacking or [own[0]]
        for metric in lacking:
            names = (ours.benchmark, ours.task, metric.name, *systems)
            for name in selection.slices_of(ours):
                yield Comparison(*names, n=0, lost=int(scored_in(ours, metric, name).sum()), slice=name)


def _other_metrics(ours: Group, theirs: Group, selection: Selection) -> Iterator[str]:
    shared = _shared_metrics(ours, theirs)
    before, after = ({metric.name for metric in group.description.metrics} for group in (ours, theirs))
    for name in _asked(ours, selection):
        if name in before | after and name not in shared:
            why = "the runs compute it differently"
            if name not in before & after:
                why = f"only {'the baseline' if name in before else 'this run'} has it"
            others = f", or name a metric that both have: {', '.join(shared)}" if shared else ""
            yield f"{name} of {ours.task} can't be compared, since {why}. Run both with the same settings{others}."


def _left_out(first: Results, second: Results, pairs: Sequence[Pair], selection: Selection) -> Iterator[str]:
    if selection.systems and (others := len(systems_of(first)) - 1):
        yield f"Of the baseline's {others + 1:,} systems, only {selection.systems[0]} is compared."
    compared = {theirs for ours, theirs in pairs if selection.slices_of(ours)}
    new = [
        group
        for group in second.groups
        if selection.has(group) and selection.slices_of(group) and group not in compared
        if group.system in (selection.systems[-1:] or [group.system])
    ]
    if new:
        yield f"Not in the baseline, so not compared: {_names(new)}."


def _check_that_there_is_work(
    first: Results, second: Results, selection: Selection, pairs: Sequence[Pair], tested: set[str]
) -> None:
    if not pairs:
        runs = {each.output_dir: each.groups for each in (first, second)}
        raise InputError(
            "nothing to compare: it takes two systems, or one in two runs, on the same benchmark and task. "
            + " ".join(f"{folder} has {_names(groups)}." for folder, groups in runs.items())
        )
    for name in selection.slices:
        if not any(name in ours.slices for ours, _ in pairs):
            whose = "the systems share" if first is second else "the baseline shares with this run"
            raise InputError(f"--slice {name}: no benchmark and task that {whose} has it.")
    for name in selection.metrics:
        if name not in tested:
            raise InputError(f"--metric {name}: {_why_absent(name, pairs, selection)}")


def _why_absent(name: str, pairs: Sequence[Pair], selection: Selection) -> str:
    pairs = [pair for pair in pairs if selection.slices_of(pair[0])]
    if name == JOINT_SCORE.name:
        if selection.slices and "all" not in selection.slices:
            return "it is a score of whole benchmarks, and has no slices."
        return (
            "it needs both systems' responses to unanswerable queries, and to answerable ones in the same benchmark "
            "or in its `answerable_benchmark`."
        )
    for pair in pairs:
        for why in _other_metrics(*pair, replace(selection, metrics=[name])):
            return why
    known = (metric.name for ours, _ in pairs for metric in ours.description.metrics)
    return f"these tasks don't have it. {hint(name, known)}"


def _names(groups: Sequence[Group]) -> str:
    return shorten(", ".join(f"{each.system} ({each.task} on {each.benchmark})" for each in groups), 200)
