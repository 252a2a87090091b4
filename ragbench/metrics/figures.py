"""The rows of `metrics`: each figure with its interval and its counts of unscored and missing items."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ragbench.metrics import agreement, correction, intervals
from ragbench.metrics.definitions import AGREEMENT, FALLBACK_SHARE, JOINT_SCORE, KAPPA, Metric
from ragbench.metrics.groups import Group, Mask, well_covered
from ragbench.metrics.intervals import Estimate, Floats, Integers
from ragbench.metrics.screen_errors import NO_DOUBT, Doubt, ScreenErrors, weighted_doubt
from ragbench.types import ALL_SYSTEMS

Row = dict[str, Any]
# What is doubtful about a system's responses to each kind of input, such as that it may have retrieved in closed book.
Caveats = Mapping[str, str]


def estimate(metric: Metric, top: Floats, bottom: Floats, questions: Integers, doubt: Doubt = NO_DOUBT) -> Estimate:
    if metric.over:
        return doubt.widen(intervals.ratio(top, bottom, questions))
    return doubt.widen(intervals.mean(top, questions, binary=metric.is_proportion))


def group_figures(group: Group, metrics: Sequence[Metric], caveats: Caveats | None = None) -> Iterator[Row]:
    """Every figure of one system on one task of one benchmark."""
    unscored, missing = group.equals("status", "unscored"), group.equals("status", "missing")
    for metric in metrics:
        top, bottom = group.scores(metric)
        failed = group.unscored(metric)
        applies = _applies(group, metric, top, failed | missing)
        if metric.label is not None and not (applies.any() or metric.leaves_out):
            continue
        lacks = metric.label is None and _lacks(group, top)
        errors = ScreenErrors(group, metric)
        for name, rows in group.slices.items():
            rows = rows[applies[rows]]
            kept = rows[~np.isnan(top[rows])]
            figure = estimate(metric, top[kept], bottom[kept], group.questions[kept], errors.doubt(kept))
            row = _row(group, metric.name, name, figure)
            row |= {
                "n": len(kept),
                "unscored": int(failed[rows].sum()),
                "missing": int(missing[rows].sum()),
            }
            if not lacks:
                row |= _bounds(metric, float(top[kept].sum()), float(bottom[kept].sum()), len(rows) - len(kept))
            # A judged task's note also says why a figure is null.
            noted = group.slices[name] if metric.rests_on else kept
            row["note"] = joined([unreliable(metric, [(group, kept)]), *_caveats(group, metric, noted, caveats)])
            yield row
            if metric.label is not None and (corrected := _corrected(group, metric, top, kept, name == "all")):
                yield row | {"metric": f"{metric.name}_corrected", "worst": None, "best": None} | corrected
    yield from _judge_figures(group, metrics, {"unscored": unscored, "missing": missing})


def pooled_figures(groups: Sequence[Group], metrics: Sequence[Metric], caveats: Mapping[str, Caveats]) -> Iterator[Row]:
    """The ratios of `(all systems)`: the sum of the systems' mean numerators over that of their mean denominators.

    Each system weighs the same, so one that is below the coverage floor is left out.
    """
    groups = well_covered(groups, metrics[0]) or groups
    first = groups[0]
    lost = {status: np.array([each.equals("status", status) for each in groups]) for status in ("unscored", "missing")}
    for metric in (metric for metric in metrics if metric.over):
        parts = np.array([group.scores(metric) for group in groups])
        pooled = np.array([not _lacks(group, top) for group, top in zip(groups, parts[:, 0], strict=True)])
        errors = [ScreenErrors(group, metric) for group in groups]
        for name, rows in first.slices.items():
            scored = ~np.isnan(parts[:, 0, rows])
            scores = np.where(scored[:, None], parts[:, :, rows], 0)
            weights = scored / np.maximum(scored.sum(axis=1, keepdims=True), 1)
            top, bottom = (scores * weights[:, None]).sum(axis=0)[:, scored.any(axis=0)]
            kept = rows[scored.any(axis=0)]
            own = [(group, rows[mask]) for group, mask in zip(groups, scored, strict=True)]
            shares = (scores[:, 1] * weights).sum(axis=1) / (bottom.sum() or 1)
            doubt = weighted_doubt(shares, (each.doubt(its) for each, (_, its) in zip(errors, own, strict=True)))
            row = _row(first, metric.name, name, estimate(metric, top, bottom, first.questions[kept], doubt))
            notes = (note for group, its in own for note in _caveats(group, metric, its, caveats.get(group.system)))
            row |= {status: int(masks[pooled][:, rows].sum()) for status, masks in lost.items()}
            top_sum, bottom_sum = scores.sum(axis=(0, 2)).tolist()
            row |= _bounds(metric, top_sum, bottom_sum, row["unscored"] + row["missing"])
            yield row | {"system": ALL_SYSTEMS, "n": len(kept), "note": joined([unreliable(metric, own), *notes])}


def unreliable(metric: Metric, items: Iterable[tuple[Group, Integers]]) -> str | None:
    """Why a ratio over these rows of these groups says little, if it does: a system that is never right has 0."""
    items = [(group, rows) for group, rows in items if len(rows)]
    for column in metric.over if metric.unreliable_below and items else ():
        if np.mean([group.numbers(column)[rows].mean() for group, rows in items]) < metric.unreliable_below - 1e-9:
            return f"unreliable: {column} is under {metric.unreliable_below:g}"
    return None


def joint_score(accuracy: Row, acceptable: Row, weights: Sequence[float]) -> Row:
    """UAEval4RAG's one figure for answering what can be answered and declining what can't."""
    parts: list[tuple[float, Row]] = list(zip(weights, (accuracy, acceptable), strict=True))
    joint = intervals.weighted_sum([(weight, Estimate(row["value"], row["low"], row["high"])) for weight, row in parts])
    row: Row = acceptable | asdict(joint) | {"metric": JOINT_SCORE.name, "worst": None, "best": None}
    row |= {count: accuracy[count] + acceptable[count] for count in ("n", "unscored", "missing")}
    if joint.value is not None and row["unscored"] + row["missing"]:
        for case in ("worst", "best"):
            row[case] = sum(weight * (part["value"] if part[case] is None else part[case]) for weight, part in parts)
    return row


def _row(group: Group, metric: str, slice_: str, figure: Estimate) -> Row:
    names = {
        "benchmark": group.benchmark,
        "task": group.task,
        "system": group.system,
        "metric": metric,
        "slice": slice_,
    }
    return names | asdict(figure) | {"n": 0, "unscored": 0, "missing": 0, "worst": None, "best": None, "note": None}


def _applies(group: Group, metric: Metric, top: Floats, lost: Mask) -> Mask:
    """The items that have the metric, and those that would have if they had been scored."""
    if any(check.uses_gold and check.name in metric.checks for check in group.description.checks):
        lost = lost & (pc.list_value_length(group.table["answers"]).to_numpy() > 0)
    applies: Mask = ~np.isnan(top) | lost
    return applies


def _lacks(group: Group, top: Floats) -> bool:
    """Whether items were scored but none has this metric, such as support F1 for a system that names no support."""
    return bool(np.isnan(top).all() and group.equals("status", "scored").any())


def _bounds(metric: Metric, top: float, bottom: float, lost: int) -> Row:
    """The figure if every item that was left out had gone as badly, or as well, as it can."""
    if not lost:
        return {}
    room = lost * max(len(metric.over), 1)
    least, most = top / (bottom + room), (top + room) / (bottom + room)
    return {"worst": most, "best": least} if metric.lower_is_better else {"worst": least, "best": most}


def _caveats(group: Group, metric: Metric, rows: Integers, of_system: Caveats | None) -> Iterator[str]:
    """The first note of the items that are in a figure, and the system's caveat on the inputs that it rests on."""
    notes = group.table["note"]
    if metric.noted and notes.null_count < len(notes):
        yield from notes.take(rows).drop_null()[:1].to_pylist()
    if len(rows) and of_system and metric.setting and metric.setting in of_system:
        yield of_system[metric.setting]


def joined(notes: Iterable[str | None]) -> str | None:
    return "; ".join(dict.fromkeys(filter(None, notes))) or None


def _corrected(group: Group, metric: Metric, verdicts: Floats, rows: Integers, say_why_not: bool) -> Row | None:
    (check,) = metric.columns
    column = f"{check}_label"
    if group.table[column].null_count == len(group.table):
        return None
    sampled = group.has(column) & group.equals(f"{check}_label_random", True)
    count = int(sampled[rows].sum())
    if count < correction.LEAST_LABELS:
        why = f"too few labels: {count} of the {correction.LEAST_LABELS} needed"
        note = why if sampled.any() else "the labels are not a random sample"
        return asdict(Estimate()) | {"note": note} if say_why_not else None
    # The judge's confidence tracks the labels more closely than its verdict does, which narrows the interval.
    confidence = np.nan_to_num(group.numbers(f"{check}_confidence"), nan=1.0)
    predicted = np.where(
        verdicts == 1, confidence, (1 - confidence) / (len(group.description.check(check).choices) - 1)
    )
    labels = np.where(sampled, group.equals(column, metric.label), np.nan)
    corrected = asdict(correction.corrected_mean(predicted[rows], labels[rows], group.questions[rows]))
    if metric.leaves_out:
        corrected["note"] = f"among the items whose verdict, right or wrong, isn't {metric.leaves_out}"
    return corrected


def _judge_figures(group: Group, metrics: Sequence[Metric], lost: dict[str, Mask]) -> Iterator[Row]:
    checks = list(dict.fromkeys(metric.columns[0] for metric in metrics if metric.label is not None))
    for check in checks:
        choices = group.description.check(check).choices
        labels, verdicts = group.choice_indexes(f"{check}_label", choices), group.choice_indexes(check, choices)
        suffix = "" if check == checks[0] else f"_{check}"
        for name, rows in group.slices.items():
            rows = rows[labels[rows] >= 0]
            counts = {status: int(mask[rows].sum()) for status, mask in lost.items()}
            rows = rows[verdicts[rows] >= 0]
            if len(rows):
                pairs = (labels[rows], verdicts[rows], group.questions[rows])
                figures = {
                    AGREEMENT.name: agreement.agreement(*pairs),
                    KAPPA.name: agreement.kappa(*pairs, len(choices)),
                }
                for kind, figure in figures.items():
                    yield _row(group, kind + suffix, name, figure) | {"n": len(rows)} | counts


def fallback_share(group: Group) -> Row:
    """A count of this run's verdicts, not an estimate, so it has no interval."""
    decided = group.has("decided_by")
    share = float(group.equals("decided_by", "fallback")[decided].mean()) if decided.any() else None
    counts = {status: int(group.equals("status", status).sum()) for status in ("unscored", "missing")}
    return _row(group, FALLBACK_SHARE.name, "all", Estimate(share, share, share)) | {"n": int(decided.sum())} | counts
