"""The reduce stage: scored items become figures, one group at a time and then across groups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ragbench.metrics import figures
from ragbench.metrics.constant_answer import constant_answers
from ragbench.metrics.definitions import accuracy_tasks
from ragbench.metrics.figures import Row
from ragbench.metrics.groups import Group, by_evaluation
from ragbench.metrics.judge_audit import audit
from ragbench.metrics.ranking import rank_systems, shared_items, unranked_systems
from ragbench.metrics.self_test_marks import failed_parts, marks
from ragbench.metrics.traces import Traces

FORMAT_VERSION = 1


def reduce(items: Sequence[Group], run: dict[str, Any], traces: Traces | None = None) -> dict[str, Any]:
    """The content of summary.json. `run` is its section of that name."""
    has_fallback = bool((run["config"]["judge"] or {}).get("fallback"))
    caveats, failed = run.get("caveats", {}), failed_parts(run)
    found: dict[str, list[Row]] = {name: [] for name in ("metrics", "ranking", "unranked", "baselines", "audit")}
    for groups in by_evaluation(items).values():
        metrics = groups[0].description.metrics
        marked = {metric.name: marks(failed, groups[0].task, metric) for metric in metrics}
        for group in groups:
            for row in figures.group_figures(group, metrics, caveats.get(group.system)):
                # A corrected score has another name, and no mark: its labels make it valid whatever the judge.
                found["metrics"].append(row | {"note": figures.joined([*marked.get(row["metric"], ()), row["note"]])})
            if has_fallback and metrics[0].checks:
                found["metrics"].append(figures.fallback_share(group))
        found["metrics"] += figures.pooled_figures(groups, metrics, caveats)
        ranking = rank_systems(groups, metrics[0])
        found["ranking"] += ranking
        found["unranked"] += unranked_systems(groups, metrics[0], ranking)
        found["baselines"] += constant_answers(groups[0], shared_items(groups, metrics[0]))
        found["audit"] += audit(groups)
    found["metrics"] += list(_joint_scores(items, found["metrics"], run["config"]["benchmarks"]))
    found["metrics"] = _with_parameters(found["metrics"], run.get("grid", {}))
    found["measures"] = _with_parameters(list(traces.measures()) if traces else [], run.get("grid", {}))
    return {"format_version": FORMAT_VERSION, "run": run, **found}


def _with_parameters(rows: list[Row], grid: Mapping[str, Any]) -> list[Row]:
    """A column for each parameter of a grid. One that has the name of another column, such as `n`, becomes `grid_n`."""
    keys = dict.fromkeys(key for system in grid.values() for key in system["parameters"])
    if not (keys and rows):
        return rows
    names = {key: f"grid_{key}" if key in rows[0] else key for key in keys}
    own = {name: system["parameters"] for name, system in grid.items()}
    return [row | {name: own.get(row["system"], {}).get(key) for key, name in names.items()} for row in rows]


def answerable_group(unanswerable: Group, groups: Sequence[Group], benchmarks: Mapping[str, Any]) -> Group | None:
    """The group whose accuracy goes into this one's joint score: on `answerable_benchmark`, or else on its own."""
    named = benchmarks[unanswerable.benchmark]["answerable_benchmark"]
    benchmark = named or unanswerable.benchmark
    peers = [group for group in groups if group.benchmark == benchmark]
    tasks = accuracy_tasks((benchmark, group.description) for group in peers).get(benchmark, [])[:1]
    found = next((group for group in peers if group.task in tasks and group.system == unanswerable.system), None)
    if found is None or named:
        return found
    # In a file with no answerable question, an accuracy task takes the unanswerable ones that have a gold answer.
    ours, theirs = (set(group.table["item_id"].to_pylist()) for group in (unanswerable, found))
    return found if ours.isdisjoint(theirs) else None


def _joint_scores(groups: Sequence[Group], rows: list[Row], benchmarks: Mapping[str, Any]) -> Iterator[Row]:
    overall = {
        (row["benchmark"], row["task"], row["system"], row["metric"]): row for row in rows if row["slice"] == "all"
    }

    def figure(group: Group, metric: str) -> Row | None:
        return overall.get((group.benchmark, group.task, group.system, metric))

    tasks = accuracy_tasks((group.benchmark, group.description) for group in groups)
    for group in groups:
        acceptable = figure(group, "acceptable_ratio")
        half = answerable_group(group, groups, benchmarks) if acceptable else None
        if acceptable and half and (accuracy := figure(half, "accuracy")):
            named = f"with the accuracy of {half.task} on {half.benchmark}" if len(tasks[half.benchmark]) > 1 else None
            note = figures.joined([accuracy["note"], acceptable["note"], named])
            weights = benchmarks[group.benchmark]["joint_weights"]
            yield figures.joint_score(accuracy, acceptable, weights) | {"note": note}
