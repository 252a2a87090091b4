"""Warnings about a comparison: figures that can't be trusted, and what makes two runs hard to compare."""

from collections.abc import Iterable, Iterator, Sequence

from ragbench.metrics.comparison import Part
from ragbench.metrics.figures import unreliable
from ragbench.metrics.groups import Group
from ragbench.metrics.self_test_marks import failed_parts, failure_in_words
from ragbench.results.folder import Results


def warnings_about(
    first: Results, second: Results, pairs: Sequence[tuple[Group, Group]], parts: Iterable[Part]
) -> Iterator[str]:
    for part in parts:
        yield from _doubtful_figures(part)
    tasks = {ours.task for ours, _ in pairs}
    for results in (first, second):
        failed = (part for part in failed_parts(results.summary["run"]) if tasks.intersection(part["tasks"]))
        yield from (f"in {results.output_dir}, {failure_in_words(part)}." for part in failed)
    if first is not second:
        yield from _differences_between_runs(first, second, pairs)


def _doubtful_figures(part: Part) -> Iterator[str]:
    metric = part.metric
    for group, rows in zip((part.first, part.second), part.rows, strict=True):
        if why := unreliable(metric, [(group, rows)]):
            yield f"{metric.name} of {group.system} on {group.benchmark} is {why}."
        if metric.noted and metric.setting is None:
            notes = group.table["note"].take(rows).drop_null()[:1].to_pylist()
            yield from (f"{group.system}, {group.task} on {group.benchmark}: {note}." for note in notes)


def _differences_between_runs(first: Results, second: Results, pairs: Sequence[tuple[Group, Group]]) -> Iterator[str]:
    before, after = first.summary["run"], second.summary["run"]
    if before.get("id") == after.get("id"):
        yield "the baseline is this very run, so nothing can differ."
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
    for setting in ("mode", "calibration", "cascade", "screen"):
        if judges[0].get(setting) != judges[1].get(setting):
            yield f"the runs' judges differ in {setting}."
    for name in before["prompts"].keys() & after["prompts"].keys():
        if before["prompts"][name] != after["prompts"][name]:
            yield f"the runs' {name} prompts differ."
    for ours, theirs in pairs:
        if not all(ours.table[column].equals(theirs.table[column]) for column in ("question", "answers")):
            yield f"the runs' data for {ours.benchmark} differ in questions or gold answers."
        elif len({run.get("evidence", {}).get(ours.benchmark) for run in (before, after)} - {None}) > 1:
            yield f"the runs' data for {ours.benchmark} differ in gold evidence."
        settings = [run["config"]["benchmarks"][ours.benchmark] for run in (before, after)]
        for setting in ("as_of", "distractors", "max_splits", "seed", "answerable_benchmark", "joint_weights"):
            if settings[0][setting] != settings[1][setting]:
                yield f"the runs' data for {ours.benchmark} differ in {setting}."
        if all("k" in each for each in settings) and settings[0]["k"] != settings[1]["k"]:
            yield f"the runs' settings for {ours.benchmark} differ in k."
