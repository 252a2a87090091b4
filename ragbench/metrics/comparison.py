"""Paired differences between two systems, or between one system in two runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ragbench.metrics import paired
from ragbench.metrics.definitions import Metric
from ragbench.metrics.groups import Group, Mask
from ragbench.metrics.intervals import Floats, Integers
from ragbench.metrics.screen_errors import Doubt, ScreenErrors, weighted_doubt, widened_differences
from ragbench.types import question_key


@dataclass(frozen=True)
class Change:
    question: str
    first_response: str | None
    second_response: str | None
    first: float
    second: float


@dataclass(frozen=True)
class Comparison:
    """`difference` is the second score minus the first. It is None if the two systems share no scored item."""

    benchmark: str
    task: str
    metric: str
    first_system: str
    second_system: str
    n: int
    # Items that the first has scored and the second hasn't.
    lost: int
    first: float | None = None
    second: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float = 1.0
    p_adjusted: float = 1.0
    second_is_worse: bool = False
    changes: Sequence[Change] = ()
    # One of the systems has under half as many scored items as the best-covered system of its run.
    below_floor: bool = False
    slice: str = "all"
    # Items that count for the first and not for the second, as a refusal doesn't for faithfulness. They aren't `lost`.
    left_out: int = 0

    @property
    def significant(self) -> bool:
        return self.p_adjusted < paired.ALPHA

    def is_drop(self, tolerance: float = 0.0) -> bool:
        """Whether the second is significantly worse, and by more than `tolerance` percentage points."""
        return self.significant and self.second_is_worse and 100 * abs(self.difference or 0) > tolerance + 1e-9


@dataclass(frozen=True)
class Part:
    """One metric of two groups. A comparison is of one part, or of a weighted mean of several: the joint score."""

    first: Group
    second: Group
    metric: Metric
    weight: float = 1.0
    # The first group says which questions are in it, so one that has moved to another slice since still counts.
    slice: str = "all"

    @cached_property
    def wanted(self) -> Mask:
        return scored_in(self.first, self.metric, self.slice)

    @cached_property
    def matched(self) -> tuple[Integers, Integers]:
        """In each group, the rows of the questions that the first has scored and the second has too."""
        ours, theirs = _shared_rows(self.first, self.second)
        return ours[self.wanted[ours]], theirs[self.wanted[ours]]

    @cached_property
    def rows(self) -> tuple[Integers, Integers]:
        """In each group, the rows of the questions that both have scored."""
        ours, theirs = self.matched
        both = self.second.scored(self.metric)[theirs]
        return ours[both], theirs[both]

    @cached_property
    def scores(self) -> Floats:
        """By numerator or denominator, then by group, then by item."""
        pairs = zip((self.first, self.second), self.rows, strict=True)
        return np.stack([np.array(group.scores(self.metric))[:, rows] for group, rows in pairs], axis=1)

    @property
    def doubts(self) -> list[Doubt]:
        """What the screen's errors may have done to each group's score."""
        pairs = zip((self.first, self.second), self.rows, strict=True)
        return [ScreenErrors(group, self.metric).doubt(rows) for group, rows in pairs]

    @property
    def count(self) -> int:
        return len(self.rows[0])

    @property
    def left_out(self) -> int:
        second, metric = self.second, self.metric
        if not (metric.leaves_out or metric.rests_on):
            return 0
        judged = second.equals("status", "scored") & ~second.has("error")
        # Such a note says what kept the item from a score, as missing chunks do.
        exempt = judged & ~second.scored(metric) & ~(second.has("note") & metric.noted)
        return int(exempt[self.matched[1]].sum())

    def changes(self) -> list[Change]:
        top = self.scores[0]
        changed = np.flatnonzero(top[0] != top[1])
        ours, theirs = (rows[changed] for rows in self.rows)
        texts = [
            self.first.table["question"].take(ours).to_pylist(),
            self.first.texts("response", ours).to_pylist(),
            self.second.texts("response", theirs).to_pylist(),
        ]
        return [Change(*each) for each in zip(*texts, *top[:, changed].tolist(), strict=True)]


def scored_in(group: Group, metric: Metric, slice_: str) -> Mask:
    """The items of the slice that have a score."""
    mask: Mask = group.scored(metric) & np.isin(np.arange(len(group.table)), group.slices[slice_])
    return mask


def compare(parts: Sequence[Part], metric: Metric, *, with_changes: bool) -> Comparison:
    """The comparison is named for `metric` and the first part's groups."""
    first, second = parts[0].first, parts[0].second
    count = sum(part.count for part in parts)
    left_out = sum(part.left_out for part in parts)
    lost = sum(int(part.wanted.sum()) for part in parts) - count - left_out
    names = (first.benchmark, first.task, metric.name, first.system, second.system)
    found = Comparison(*names, count, lost, slice=parts[0].slice, left_out=left_out)
    if not all(part.scores[1].sum(axis=1).all() for part in parts):
        return found
    top, bottom = np.concatenate([part.scores * (part.weight * count / part.count) for part in parts], axis=2)
    # No question of one part is a question of another.
    questions = [part.first.questions[part.rows[0]] * len(parts) + index for index, part in enumerate(parts)]
    test = paired.differences(top, bottom, np.concatenate(questions), binary=metric.is_proportion)
    doubts = zip(*(part.doubts for part in parts), strict=True)
    test = widened_differences(test, [weighted_doubt([part.weight for part in parts], own) for own in doubts])
    difference = float(test.difference[1, 0])
    return replace(
        found,
        first=float(test.values[0]),
        second=float(test.values[1]),
        difference=difference,
        low=float(test.low[1, 0]),
        high=float(test.high[1, 0]),
        p=float(test.p[1, 0]),
        second_is_worse=difference > 0 if metric.lower_is_better else difference < 0,
        changes=[change for part in parts for change in part.changes()] if with_changes else [],
    )


def adjusted(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The comparisons with their p-values corrected for multiple testing, by Holm's method.

    One with a system below the coverage floor is corrected for all the others, and costs them nothing.
    """
    p = np.array([each.p for each in comparisons])
    values, main = paired.holm(p), np.array([not each.below_floor for each in comparisons], dtype=bool)
    values[main] = paired.holm(p[main])
    return [replace(each, p_adjusted=value) for each, value in zip(comparisons, values.tolist(), strict=True)]


def _shared_rows(first: Group, second: Group) -> tuple[Integers, Integers]:
    """The rows that both have, matched by question, since ids change between a benchmark's releases."""
    if first.table["question"].equals(second.table["question"]):
        return np.arange(len(first.table)), np.arange(len(second.table))
    ours, theirs = _rows_by_question(first), _rows_by_question(second)
    pairs = np.array([(row, theirs[key]) for key, row in ours.items() if key in theirs], dtype=np.intp).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _rows_by_question(group: Group) -> dict[tuple[str, int], int]:
    seen: Counter[str] = Counter()
    rows = {}
    for row, question in enumerate(group.table["question"].to_pylist()):
        key = question_key(question)
        rows[key, seen[key]] = row
        seen[key] += 1
    return rows
