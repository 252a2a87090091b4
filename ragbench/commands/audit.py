"""`ragbench audit`: the judge against a run's labels, and what calibrating it would give."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ragbench import files
from ragbench.errors import InputError
from ragbench.judging.calibration import BY_SENTENCE, OFFSETS, Calibrations, calibrated, save_calibrations, too_few
from ragbench.metrics.agreement import agreement
from ragbench.metrics.calibration_fit import Calibration
from ragbench.metrics.groups import Group, by_evaluation
from ragbench.metrics.judge_audit import audit, labelled
from ragbench.report.audit_blocks import audit_blocks
from ragbench.report.notebook import blocks_html
from ragbench.results.folder import Results, read_results, write_results
from ragbench.results.versioned import write_json
from ragbench.types import ALL_SYSTEMS, Check

FORMAT_VERSION = 1

_NAMES = ("benchmark", "task", "check", "system", "slice")
_OF_A_DISAGREEMENT = ("system", "question", "answers", "response", "label", "verdict", "confidence", "explanation")


@dataclass(frozen=True, repr=False)
class Audited:
    """What `ragbench.audit` returns. `content` is audit.json."""

    output_dir: str
    content: dict[str, Any]

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """For all systems together, for each system and for each slice."""
        rows = []
        for entry in self.content["audit"]:
            row = {name: entry[name] for name in (*_NAMES, "n")}
            for name, figure in {"agreement": "agreement", "kappa": "kappa", "string_matching": "baseline"}.items():
                value, low, high = ((entry[figure] or {}).get(part) for part in ("value", "low", "high"))
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        return pd.DataFrame(rows)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The number of items for each label and verdict, in the same parts as `agreement`."""
        return pd.DataFrame(
            {name: entry[name] for name in _NAMES} | {"label": label, "verdict": verdict, "n": count}
            for entry in self.content["audit"]
            for label, counts in zip(entry["labels"], entry["confusion"], strict=True)
            for verdict, count in zip(entry["labels"], counts, strict=True)
        )

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """Each system's most confident ones."""
        entries = (entry for entry in self.content["audit"] if entry["system"] != ALL_SYSTEMS)
        rows = [entry | each for entry in entries for each in entry["disagreements"]]
        return pd.DataFrame(rows, columns=[*_NAMES[:3], *_OF_A_DISAGREEMENT])

    def __repr__(self) -> str:
        count = sum(entry["n"] for entry in self.content["audit"] if entry["system"] != ALL_SYSTEMS)
        return f"Audited({self.output_dir!r}: {count:,} labels)"

    def _repr_html_(self) -> str:
        return blocks_html(audit_blocks(self.content, self.output_dir), rest=".agreement")


def as_in_its_folder(results: Results) -> Results:
    """With the labels that have been read since. An audit writes the folder again, and must not undo a later run."""
    current = read_results(results.output_dir)
    if current.summary["run"]["id"] != results.summary["run"]["id"]:
        raise InputError(
            f"{results.output_dir}: now holds a later run than these results. Give the folder to audit it."
        )
    return current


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
    if check.by_sentence:
        return {"agreement": None, "why_not": BY_SENTENCE}, None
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
