"""The pass mark of a judge's self-test, and the note on the figures of a judge that missed it."""

from collections.abc import Iterable, Mapping
from typing import Any

from ragbench.metrics.definitions import Metric

# The cases are balanced, so a constant judge agrees on at most half. docs/measurements.md has real judges' scores.
PASS_MARK = 0.75

# An entry of `parts` in `run.self_test`: one model on the cases of one prompt.
Part = Mapping[str, Any]


def has_passed(agreed: int, cases: int) -> bool:
    return agreed >= PASS_MARK * cases


def parts_of(run: Mapping[str, Any]) -> list[Part]:
    """`run` is that section of summary.json. Earlier releases had no self-test."""
    return [part for check in run.get("self_test", {}).values() for part in check["parts"]]


def failed_parts(run: Mapping[str, Any]) -> list[Part]:
    return [part for part in parts_of(run) if not part["passed"]]


def failure_in_words(part: Part) -> str:
    subject = part["check"] + f" ({part['prompt']})" * (part["prompt"] != part["check"])
    return (
        f"{part['judge']} failed its self-test on {subject}, "
        f"with {part['agreed']} of {part['cases']} cases right where {PASS_MARK:.0%} are needed"
    )


def marks(failed: Iterable[Part], task: str, metric: Metric) -> list[str]:
    """The notes for a figure of this metric."""
    own = (part for part in failed if task in part["tasks"] and part["check"] in metric.checks)
    return [f"unreliable: {failure_in_words(part)}" for part in own]
