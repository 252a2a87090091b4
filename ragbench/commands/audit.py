"""`ragbench audit`: the judge against a run's labels, and what calibrating it would give."""

from dataclasses import asdict
from typing import Any

from ragbench import files
from ragbench.errors import InputError
from ragbench.judging.calibration import OFFSETS, Calibrations, calibrated, save_calibrations, too_few
from ragbench.metrics.agreement import agreement
from ragbench.metrics.calibration_fit import Calibration
from ragbench.metrics.groups import Group, by_evaluation
from ragbench.metrics.judge_audit import audit, labelled
from ragbench.results.folder import Results, write_results
from ragbench.results.versioned import write_json
from ragbench.types import Check

FORMAT_VERSION = 1


def audit_run(results: Results) -> dict[str, Any]:
    """Writes audit.json and returns its content. With enough labels it also saves a calibration."""
    peers = by_evaluation(results.groups).values()
    entries = [entry for groups in peers for entry in audit(groups, in_detail=True)]
    if not entries:
        raise InputError(
            f"{results.output_dir}: has no labels on judged items. "
            f"Give a response file's label_column, or use: ragbench label {results.output_dir}"
        )
    run = results.summary["run"]
    fingerprints = {(each["task"], each["check"]): each["fingerprint"] for each in run["checks"]}
    fitted: Calibrations = {}
    trials = []
    for task, check in fingerprints:
        if items := labelled([group for group in results.groups if group.task == task], check):
            trial, fit = _try_calibration(items, items.description.check(check))
            trials.append({"task": task, "check": check, **trial})
            fitted |= {(task, check): fit} if fit else {}
    # A run that was itself calibrated may have used this very file.
    saved = bool(fitted) and run["config"]["judge"]["calibration"] in (None, OFFSETS)
    if saved:
        runtimes = [each for model in run["models"] if model["role"] == "judge" for each in model.get("runtimes", ())]
        save_calibrations(results.output_dir, fitted, fingerprints, runtimes)
    content = {
        "format_version": FORMAT_VERSION,
        "audit": entries,
        "calibrated": trials,
        "calibration_saved": saved,
    }
    write_json(files.join(results.output_dir, "audit.json"), content)
    write_results(results)
    return content


def _try_calibration(items: Group, check: Check) -> tuple[dict[str, Any], Calibration | None]:
    """The agreement of calibrated verdicts, each fitted without its own question's labels."""
    label_column, probabilities_column = f"{check.name}_label", f"{check.name}_probabilities"
    by_judge = items.has(probabilities_column)
    if not by_judge.any():
        return {"agreement": None, "why_not": "the judge gave no probabilities"}, None
    rows = items.table.filter(by_judge)
    found = calibrated(
        check,
        rows["question"].to_pylist(),
        rows["answers"].to_pylist(),
        items.spool.each(rows["response"]),
        rows[probabilities_column],
        rows[label_column],
    )
    if found is None:
        return {"agreement": None, "why_not": too_few(len(rows))}, None
    labels, verdicts = (items.choice_indexes(column, check.choices) for column in (label_column, check.name))
    fitted, shares = found
    verdicts[by_judge] = shares.argmax(axis=1)
    return {"agreement": asdict(agreement(labels, verdicts, items.questions)), "why_not": None}, fitted
