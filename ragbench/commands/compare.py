"""`ragbench compare`: which groups to set against which, and what makes two runs hard to compare."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import combinations

from ragbench.console import say, shorten
from ragbench.errors import EXIT_INCOMPLETE, EXIT_REGRESSION, InputError, suggestion
from ragbench.metrics.comparison import Comparison, Part, adjusted, compare
from ragbench.metrics.definitions import JOINT_SCORE, Metric
from ragbench.metrics.figures import unreliable
from ragbench.metrics.groups import Group, by_evaluation, well_covered
from ragbench.metrics.self_test_marks import failed_parts, failure_in_words
from ragbench.results.folder import Results
from ragbench.results.reduce import answerable_group
from ragbench.results.versioned import write_json

FORMAT_VERSION = 1


def compare_runs(
    first: Results, second: Results, systems: Sequence[str], metrics: Sequence[str]
) -> tuple[list[Comparison], list[str]]:
    """Within one run when both are the same. With no `metrics`, each task's ranking metric is compared.

    Returns the comparisons, and warnings about them.
    """
    if len(systems) not in (0, 2):
        raise InputError("name two systems to compare, or none.")
    for system, results in zip(systems, (first, second), strict=False):
        if system not in (known := dict.fromkeys(group.system for group in results.groups)):
            raise InputError(f"{results.output_dir}: has no system {system}. {suggestion(system, known)}")
    pairs = list(_pairs(first, second, systems))
    if not pairs:
        runs = {each.output_dir: each.groups for each in (first, second)}
        raise InputError(
            "nothing to compare: it takes two systems, or one in two runs, on the same benchmark and task. "
            + " ".join(f"{folder} has {_names(groups)}." for folder, groups in runs.items())
        )
    tests = [test for pair in pairs for test in _tests(first, second, *pair, metrics)]
    for name in metrics:
        if not any(metric.name == name for metric, _ in tests):
            raise InputError(f"--metric {name}: {_why_absent(name, pairs)}")
    covered = {*_covered(first), *_covered(second)}
    with_changes = bool(systems) or first is not second or len(pairs) == 1
    comparisons = adjusted(
        [
            replace(
                compare(parts, metric, with_changes=with_changes),
                below_floor=not all({part.first, part.second} <= covered for part in parts),
            )
            for metric, parts in tests
        ]
    )
    warnings = list(_unreliable_ratios(part for _, parts in tests for part in parts))
    for results in (first, second):
        tasks = {group.task for pair in pairs for group in pair}
        failed = (part for part in failed_parts(results.summary["run"]) if tasks.intersection(part["tasks"]))
        warnings += [f"in {results.output_dir}, {failure_in_words(part)}." for part in failed]
    if first is not second:
        warnings += _differences_between_runs(first, second, pairs)
        comparisons += [] if systems else _vanished(first, pairs)
    return comparisons, list(dict.fromkeys(warnings))


def gate(comparisons: Sequence[Comparison], metrics: Sequence[str]) -> int:
    """The exit code of --fail-on-drop. Where the first system has scored nothing, there is nothing that could drop."""
    if any(each.significant and each.second_is_worse for each in comparisons):
        return EXIT_REGRESSION
    compared = {each.metric for each in comparisons if each.difference is not None}
    incomplete = any(each.lost or (each.n and each.difference is None) for each in comparisons)
    if incomplete or not compared or not compared >= set(metrics):
        say("error: some items could not be compared, so a drop can't be ruled out.")
        return EXIT_INCOMPLETE
    return 0


def save_comparisons(location: str, comparisons: Sequence[Comparison], warnings: Sequence[str]) -> None:
    rows = [asdict(each) | {"significant": each.significant} for each in comparisons]
    write_json(location, {"format_version": FORMAT_VERSION, "comparisons": rows, "warnings": warnings})


def _names(groups: Sequence[Group]) -> str:
    return shorten(", ".join(f"{each.system} ({each.task} on {each.benchmark})" for each in groups), 200)


def _pairs(first: Results, second: Results, systems: Sequence[str]) -> Iterator[tuple[Group, Group]]:
    if first is second and not systems:
        for groups in by_evaluation(first.groups).values():
            yield from combinations(groups, 2)
        return
    others = {(group.benchmark, group.task, group.system): group for group in second.groups}
    for group in first.groups:
        if not systems or group.system == systems[0]:
            other = others.get((group.benchmark, group.task, systems[1] if systems else group.system))
            if other:
                yield group, other


def _tests(
    first: Results, second: Results, ours: Group, theirs: Group, names: Sequence[str]
) -> Iterator[tuple[Metric, list[Part]]]:
    """Each metric to compare two groups on, with its parts."""
    own = {metric.name: metric for metric in ours.description.metrics}
    for name in dict.fromkeys(names or list(own)[:1]):
        if name in own:
            yield own[name], [Part(ours, theirs, own[name])]
        elif name == JOINT_SCORE.name and "acceptable_ratio" in own:
            ours_answerable, theirs_answerable = _answerable_half(first, ours), _answerable_half(second, theirs)
            if ours_answerable and theirs_answerable:
                weights = first.summary["run"]["config"]["benchmarks"][ours.benchmark]["joint_weights"]
                accuracy = Part(ours_answerable, theirs_answerable, ours_answerable.description.metric("accuracy"))
                acceptable = Part(ours, theirs, own["acceptable_ratio"], weights[1])
                yield JOINT_SCORE, [acceptable, replace(accuracy, weight=weights[0])]


def _answerable_half(results: Results, unanswerable: Group) -> Group | None:
    return answerable_group(unanswerable, results.groups, results.summary["run"]["config"]["benchmarks"])


def _why_absent(name: str, pairs: Sequence[tuple[Group, Group]]) -> str:
    if name == JOINT_SCORE.name:
        return (
            "it needs both systems' responses to unanswerable queries, and to answerable ones in the same benchmark "
            "or in its `answerable_benchmark`."
        )
    known = dict.fromkeys(metric.name for ours, _ in pairs for metric in ours.description.metrics)
    return f"these tasks don't have it. {suggestion(name, known)}"


def _covered(results: Results) -> Iterator[Group]:
    for groups in by_evaluation(results.groups).values():
        yield from well_covered(groups, groups[0].description.metrics[0])


def _vanished(first: Results, pairs: Sequence[tuple[Group, Group]]) -> list[Comparison]:
    """What the second run lacks must not pass for no change."""
    paired = {ours for ours, _ in pairs}
    gone = ((each, each.description.metrics[0]) for each in first.groups if each not in paired)
    return [
        Comparison(each.benchmark, each.task, metric.name, each.system, each.system, 0, int(each.scored(metric).sum()))
        for each, metric in gone
    ]


def _unreliable_ratios(parts: Iterable[Part]) -> Iterator[str]:
    for part in (part for part in parts if part.metric.unreliable_below):
        for group, rows in zip((part.first, part.second), part.rows, strict=True):
            if why := unreliable(part.metric, [(group, rows)]):
                yield f"{part.metric.name} of {group.system} on {group.benchmark} is {why}."


def _differences_between_runs(first: Results, second: Results, pairs: Sequence[tuple[Group, Group]]) -> Iterator[str]:
    before, after = first.summary["run"], second.summary["run"]
    judges = [run["config"]["judge"] or {} for run in (before, after)]
    if before["judge"] != after["judge"] or before["fallback"] != after["fallback"]:
        models = " and ".join(dict.fromkeys(str(judge.get("model") or judge.get("engine")) for judge in judges))
        yield f"the runs' judges or fallbacks differ in model or settings ({models})."
    earlier, later = (run.get("check_judges", {}) for run in (before, after))
    if checks := sorted(check for check in earlier | later if earlier.get(check) != later.get(check)):
        yield f"the runs' judges of {' and '.join(checks)} differ in model or settings."
    runtimes = [
        {each for model in run["models"] if model["role"] == "judge" for each in model.get("runtimes", ())}
        for run in (before, after)
    ]
    if all(runtimes) and runtimes[0] != runtimes[1]:
        yield f"the runs' judges ran differently, on {' and '.join(sorted(runtimes[0] | runtimes[1]))}."
    for setting in ("mode", "calibration", "cascade"):
        if judges[0].get(setting) != judges[1].get(setting):
            yield f"the runs' judges differ in {setting}."
    for name in before["prompts"].keys() & after["prompts"].keys():
        if before["prompts"][name] != after["prompts"][name]:
            yield f"the runs' {name} prompts differ."
    for ours, theirs in pairs:
        if not all(ours.table[column].equals(theirs.table[column]) for column in ("question", "answers")):
            yield f"the runs' data for {ours.benchmark} differ in questions or gold answers."
        settings = [run["config"]["benchmarks"][ours.benchmark] for run in (before, after)]
        for setting in ("as_of", "distractors", "max_splits", "seed", "answerable_benchmark", "joint_weights"):
            if settings[0][setting] != settings[1][setting]:
                yield f"the runs' data for {ours.benchmark} differ in {setting}."
