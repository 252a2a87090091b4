"""Calibration decides anew from the judge's probabilities: with offsets, or with a fit that calibration.json saves."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ragbench import files
from ragbench.errors import InputError
from ragbench.inference.requests import Rows
from ragbench.judging.prompt_versions import keep_version
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics import calibration_fit
from ragbench.metrics.calibration_fit import Calibration
from ragbench.metrics.groups import choice_indexes
from ragbench.metrics.intervals import Floats
from ragbench.plan import Plan
from ragbench.results.versioned import read_versioned, write_json
from ragbench.tasks.prompting import VERSIONS
from ragbench.types import Check

FILE_NAME = "calibration.json"
FORMAT_VERSION = 1
FIT, OFFSETS = "fit", "offsets"
BY_SENTENCE = "its verdicts are of sentences, and its labels of whole responses"

# By task and check.
Calibrations = dict[tuple[str, str], Calibration]


def calibrated(
    check: Check,
    questions: Sequence[str],
    answers: Sequence[Sequence[str]],
    responses: Iterable[str],
    probabilities: pa.ChunkedArray,
    labels: pa.ChunkedArray,
    saved: Calibration | None = None,
) -> tuple[Calibration, Floats] | None:
    """The saved calibration, or one fitted to the labels, with each row's new probabilities. None if labels are few.

    A run and `ragbench audit` both calibrate here.
    """
    given = choice_indexes(labels, check.choices)
    labelled = given >= 0
    if saved is None and not labelled.any():
        return None
    evidence = calibration_fit.features(check, _as_matrix(probabilities, check), responses, answers)
    folds = calibration_fit.folds(questions)
    fitted = saved or calibration_fit.fit(evidence[labelled], given[labelled], folds[labelled], len(check.choices))
    return None if fitted is None else (fitted, fitted.probabilities(evidence, folds))


def calibrate(verdicts: Verdicts, saved: Calibrations | None, note: Callable[[str], None]) -> Calibrations:
    """Decide the judge's rows anew, with the saved calibrations or else with fitted ones. Returns those used."""
    used = {}
    by_judge = verdicts.equals("decided_by", "judge") & verdicts.has("probabilities")
    for task, check, rows in verdicts.checks:
        rows, key = rows[by_judge[rows]], (task, check.name)
        if check.by_sentence:
            note(f"{task}: {check.name} is not calibrated, since {BY_SENTENCE}.")
            continue
        if not len(rows) or (saved is not None and key not in saved):
            why = "the file has nothing for it" if len(rows) else "the judge gave no probabilities"
            note(f"{task}: {check.name} is not calibrated, since {why}.")
            continue
        items, labels = list(verdicts.items(rows)), verdicts.take("label", rows)
        found = calibrated(
            check,
            [item.question for item in items],
            [item.answers for item in items],
            verdicts.spool.each(verdicts.take("response", rows)),
            verdicts.take("probabilities", rows),
            labels,
            saved[key] if saved else None,
        )
        if found is None:
            note(f"{task}: {check.name} is not calibrated, since {too_few(len(rows) - labels.null_count)}.")
            continue
        used[key], shares = found
        _revise(verdicts, rows, check, shares)
    return used


def add_offsets(verdicts: Verdicts, rows: Rows, check: Check, offsets: Floats) -> int:
    """Decide these rows anew, with an offset added to each choice's log-probability. Returns how many changed."""
    given = _as_matrix(verdicts.take("probabilities", rows), check)
    return _revise(verdicts, rows, check, calibration_fit.with_offsets(given, offsets))


def _as_matrix(probabilities: pa.ChunkedArray, check: Check) -> Floats:
    matrix: Floats = probabilities.combine_chunks().flatten().to_numpy()
    return matrix.reshape(len(probabilities), len(check.choices))


def _revise(verdicts: Verdicts, rows: Rows, check: Check, shares: Floats) -> int:
    choices = shares.argmax(axis=1)
    # The judge's own reasons now argue for another verdict.
    overruled = rows[choices != choice_indexes(verdicts.take("verdict", rows), check.choices)]
    reasons = verdicts.spool.each(verdicts.take("explanation", overruled))
    marked = verdicts.spool.add(text and f"Overruled by calibration: {text}" for text in reasons)
    verdicts.update(overruled, explanation=marked)
    verdicts.update(rows, verdict=pa.array(check.choices).take(choices), confidence=shares.max(axis=1))
    return len(overruled)


def too_few(count: int) -> str:
    least = calibration_fit.LEAST_LABELS
    return f"it takes {least} labels on judged items, with several of each kind, and there are {count}"


def save_calibrations(
    run_dir: str, fitted: Calibrations, fingerprints: Mapping[tuple[str, str], str], runtimes: Sequence[str] = ()
) -> None:
    """`runtimes` are what `engine: auto` picked for the judge."""
    entries = [
        {
            "task": task,
            "check": check,
            "fingerprint": fingerprints[task, check],
            "labels_used": each.labels_used,
            "weights": each.weights.tolist(),
        }
        for (task, check), each in fitted.items()
    ]
    content = {"format_version": FORMAT_VERSION, "runtimes": list(runtimes), "calibrations": entries}
    write_json(files.join(run_dir, FILE_NAME), content)


def check_runtime(location: str, runtimes_now: Callable[[], set[str]]) -> None:
    """Refuse a calibration that was fitted while `engine: auto` ran the judge with another engine, device or dtype."""
    fitted = read_versioned(location, FORMAT_VERSION).get("runtimes")
    if fitted and (now := runtimes_now()).isdisjoint(fitted):
        raise InputError(
            f"{location}: was fitted with the judge on {' and '.join(fitted)}, and here engine: auto picks "
            f"{' or '.join(sorted(now))}. Fit it again, with --set judge.calibration=fit."
        )


def load_calibrations(plan: Plan) -> Calibrations | None:
    """Those in the file that the config names, if it names one. They must be for the same judge, mode and prompt."""
    location = plan.config.judge.calibration if plan.judges.main and plan.config.judge else None
    if location is None or location in (FIT, OFFSETS):
        return None
    if not files.exists(location):
        raise InputError(f"{location}: no such file. judge.calibration is {FIT}, {OFFSETS}, or a saved {FILE_NAME}.")
    loaded = {}
    try:
        for entry in read_versioned(location, FORMAT_VERSION)["calibrations"]:
            task, name = key = entry["task"], entry["check"]
            if key not in plan.judges.fingerprints():
                continue
            if not _settle_prompt(plan, key, entry["fingerprint"]):
                raise InputError(f"{location}: {task} was calibrated for another judge, mode or prompt. Fit it again.")
            check = plan.tasks[task].check(name)
            width = calibration_fit.features(check, np.ones((1, len(check.choices))), [""], [[""]]).shape[1] + 1
            shape = (calibration_fit.FOLDS, len(check.choices), width)
            loaded[key] = Calibration(np.array(entry["weights"], np.float64).reshape(shape), int(entry["labels_used"]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{location}: not a calibration as ragbench writes it.") from error
    if not loaded:
        raise InputError(f"{location}: calibrates none of this run's tasks.")
    return loaded


def _settle_prompt(plan: Plan, key: tuple[str, str], fingerprint: str) -> bool:
    """Choose the version of a task's check's prompt that has this fingerprint. False if none that is open has."""
    name = plan.prompts.checks[key][-1].name
    for version in reversed(VERSIONS[name]) if name in plan.prompts.unsettled() else ():
        plan.prompts.chosen[name] = version
        if plan.judges.fingerprints()[key] == fingerprint:
            keep_version(plan, name, version, "the calibration was fitted with it")
            break
    return plan.judges.fingerprints()[key] == fingerprint
