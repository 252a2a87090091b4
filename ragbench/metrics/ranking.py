"""Rank a task's systems on the items that all of them have scored."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ragbench.metrics import paired
from ragbench.metrics.definitions import Metric
from ragbench.metrics.figures import Row, estimate
from ragbench.metrics.groups import Group, Mask, well_covered
from ragbench.metrics.intervals import Floats
from ragbench.metrics.screen_errors import ScreenErrors, widened_differences


def _scores(group: Group, metric: Metric) -> tuple[Floats, Floats]:
    """An item that the metric leaves out for this system, as faithfulness does a refusal, weighs nothing for it.

    It still counts for the others. Otherwise each system that declines would narrow the items of all.
    """
    top, bottom = group.scores(metric)
    if not metric.rests_on:
        return top, bottom
    left_out = np.isnan(top) & group.equals("status", "scored")
    return np.where(left_out, 0, top), np.where(left_out, 0, bottom)


def _scored(group: Group, metric: Metric) -> Mask:
    return ~np.isnan(_scores(group, metric)[0])


def _contenders(groups: Sequence[Group], metric: Metric) -> list[Group]:
    """The systems that reach the coverage floor. While no item is scored for them all, the least covered drop out."""
    scored = {group: _scored(group, metric) for group in well_covered(groups, metric)}
    while scored and not np.all(list(scored.values()), axis=0).any():
        least = min(mask.sum() for mask in scored.values())
        scored = {group: mask for group, mask in scored.items() if mask.sum() > least}
    return list(scored)


def shared_items(groups: Sequence[Group], metric: Metric) -> Mask:
    """The items that a ranking is on."""
    scored = [_scored(group, metric) for group in _contenders(groups, metric)]
    return np.all(scored, axis=0) if scored else np.zeros(len(groups[0].table), dtype=bool)


def rank_systems(groups: Sequence[Group], metric: Metric) -> list[Row]:
    """Best score first, and equal scores in the config's order. `unranked_systems` says why any other is left out."""
    shared = shared_items(groups, metric)
    groups = [group for group in _contenders(groups, metric) if _scores(group, metric)[1][shared].sum() > 0]
    if not groups:
        return []
    top, bottom = np.array([_scores(group, metric) for group in groups])[:, :, shared].transpose(1, 0, 2)
    questions = groups[0].questions[shared]
    counted = (bottom > 0) | bool(metric.over)
    found = paired.differences(top, bottom, questions, binary=metric.is_proportion and bool(counted.all()))
    doubts = [ScreenErrors(group, metric).doubt(np.flatnonzero(shared)) for group in groups]
    found = widened_differences(found, doubts)
    best, worst = paired.rank_ranges(found, lower_is_better=metric.lower_is_better)
    rows: list[Row] = [
        {
            **_names(group, metric),
            "rank": int(best[index]),
            "rank_worst": int(worst[index]),
            "tied": bool((best == best[index]).sum() > 1),
            **asdict(estimate(metric, top[index, own], bottom[index, own], questions[own], doubts[index])),
            "n": int(own.sum()),
        }
        for index, (group, own) in enumerate(zip(groups, counted, strict=True))
    ]
    return sorted(rows, key=lambda row: row["value"], reverse=not metric.lower_is_better)


def unranked_systems(groups: Sequence[Group], metric: Metric, ranking: Sequence[Row]) -> list[Row]:
    counts = {group: int(group.scored(metric).sum()) for group in groups}
    covered, ranked = well_covered(groups, metric), {row["system"] for row in ranking}

    def reason(group: Group) -> str:
        if not counts[group]:
            return "it has no scored item"
        if group not in covered:
            most = max(counts.values())
            kind = "that the metric counts" if metric.rests_on else "scored"
            return f"it has {counts[group]:,} {kind}, under half of the best-covered system's {most:,} items"
        if group not in _contenders(groups, metric):
            return "no item is scored for all the systems, and it is among the least covered"
        return "its ratio has a denominator of 0"

    left_out = (group for group in groups if group.system not in ranked)
    return [_names(group, metric) | {"n": counts[group], "reason": reason(group)} for group in left_out]


def _names(group: Group, metric: Metric) -> dict[str, Any]:
    return {"benchmark": group.benchmark, "task": group.task, "metric": metric.name, "system": group.system}
