"""What `compare`, `audit` and `check-judge` print."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ragbench.console import shorten
from ragbench.metrics.self_test_marks import PASS_MARK, has_passed
from ragbench.report.printing import line, table
from ragbench.report.text_blocks import Block, TextTable


def show_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, TextTable):
            table(block.title, block.heads, block.rows, named=block.named)
        else:
            line(block.text, block.style)


def show_cases(outcomes: Sequence[Mapping[str, Any]]) -> None:
    def counts(cases: Sequence[Mapping[str, Any]]) -> list[int]:
        unscored = sum(each["verdict"] is None for each in cases)
        passed = sum(each["verdict"] == each["expected"] for each in cases)
        return [len(cases), passed, len(cases) - passed - unscored, unscored]

    by_check: dict[tuple[str, str, str], list[Mapping[str, Any]]] = {}
    for each in outcomes:
        by_check.setdefault((each["task"], each["check"], each["judge"]), []).append(each)
    for (task, _, _), cases in by_check.items():
        for case in (each for each in cases if each["verdict"] != each["expected"]):
            line(f"{task} {'FAILS' if case['verdict'] else 'has no verdict on'}: {case['rule']}", "yellow")
            line(f"  {shorten(case['question'])} -> {shorten(case['response'], 100)}")
            line(
                f"  expected {case['expected']}, got {case['verdict'] or 'none'}. {shorten(case['explanation'], 120)}",
                "dim",
            )

    def result(cases: int, passed: int, _failed: int, unscored: int) -> str:
        return "passes" if has_passed(passed, cases) else "unknown" if has_passed(passed + unscored, cases) else "FAILS"

    rows: list[list[object]] = [[*names, *counts(cases), result(*counts(cases))] for names, cases in by_check.items()]
    heads = ("Task", "Check", "Judge", "Cases", "Passed", "Failed", "Unscored", f"Self-test, at {PASS_MARK:.0%}")
    table("Tricky cases", heads, [*rows, ["all", "", "", *counts(outcomes), ""]], named=3)
