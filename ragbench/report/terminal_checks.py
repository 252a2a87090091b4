"""What `compare`, `audit` and `check-judge` print."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from ragbench import files
from ragbench.console import shorten
from ragbench.metrics.comparison import Comparison
from ragbench.metrics.definitions import described_tasks
from ragbench.metrics.self_test_marks import PASS_MARK, has_passed
from ragbench.report.printing import line, table, with_interval
from ragbench.report.summary import Figure, Summary
from ragbench.types import ALL_SYSTEMS

_EXAMPLES = 5


def show_comparisons(
    comparisons: Sequence[Comparison], warnings: Sequence[str], summary: Summary, *, between_runs: bool
) -> None:
    sides = ("Baseline", "This run") if between_runs else ("First", "Second")
    subject = attrgetter("benchmark", "task", "metric")
    for (benchmark, task, metric), peers in groupby(sorted(comparisons, key=subject), key=subject):
        found, shown = list(peers), described_tasks(summary["run"])[task].metric(metric)
        rows = [_comparison_row(each, percent=shown.percent) for each in found]
        heads = (*sides, "n", "Scores", f"{sides[1]} less {sides[0].lower()}", "p, Holm", f"{sides[1]} is")
        table(f"{benchmark}: {task}, {shown.title}", heads, rows, named=2)
        for each in found:
            if each.lost:
                line(
                    f"{each.lost:,} items that {sides[0].lower()} has scored are not scored for {each.second_system}.",
                    "yellow",
                )
            if each.changes:
                _show_changes(each)
    line()
    line("Differences are on shared items. Each 95% interval stands alone; p is corrected for all the rows.")
    for warning in warnings:
        line(f"warning: {warning}", "yellow")


def _comparison_row(each: Comparison, *, percent: bool) -> list[object]:
    difference = with_interval(Figure(each.difference, each.low, each.high, percent=percent))
    finding = ("worse" if each.second_is_worse else "better") if each.significant else "not clearly different"
    return [
        each.first_system,
        each.second_system,
        each.n,
        " to ".join(Figure(value, percent=percent).text for value in (each.first, each.second)),
        difference.replace("%", " points"),
        *((f"{each.p_adjusted:.2g}", finding) if each.difference is not None else ("", "nothing shared")),
    ]


def _show_changes(each: Comparison) -> None:
    rose = sum(change.second > change.first for change in each.changes)
    line(f"{each.second_system}: {rose:,} items rose and {len(each.changes) - rose:,} fell. --output writes them all.")
    for change in sorted(each.changes, key=lambda change: change.second - change.first)[:_EXAMPLES]:
        line(f"  {shorten(change.question, 100)}")
        line(f"    {each.first_system}, {change.first:.2g}: {shorten(change.first_response or '')}", "dim")
        line(f"    {each.second_system}, {change.second:.2g}: {shorten(change.second_response or '')}", "dim")


def show_audit(content: Mapping[str, Any], folder: str) -> None:
    for (benchmark, task, check), peers in groupby(
        content["audit"], key=lambda each: (each["benchmark"], each["task"], each["check"])
    ):
        entries = list(peers)
        whole = entries[0]
        rows = [
            [
                each["system"] if each["system"] != ALL_SYSTEMS or each["slice"] == "all" else each["slice"],
                each["n"],
                _figure(each["agreement"]),
                _figure(each["kappa"], percent=False),
                _figure(each["baseline"]),
            ]
            for each in entries
        ]
        title = f"{benchmark}: {task}, {check}. Labelled by {', '.join(whole['labelled_by'])}."
        table(title, ("System or slice", "n", "Agreement", "Kappa", "String matching"), rows)
        matrix = [[label, *counts] for label, counts in zip(whole["labels"], whole["confusion"], strict=True)]
        table("Labels down, verdicts across", ["", *whole["labels"]], matrix)
        if bins := whole["calibration"]:
            rows = [
                [f"{each['confidence']:.1%}", each["n"], _figure(each | {"value": each["agreement"]})] for each in bins
            ]
            table("Calibration", ("Mean confidence", "n", "Agreement"), rows)
        if whole["disagreements"]:
            line("\nThe most confident disagreements", "bold")
        for each in whole["disagreements"][:_EXAMPLES]:
            line(f"{shorten(each['question'])} (gold: {shorten(' | '.join(each['answers']), 60)})")
            line(
                f"  {each['system']}: {shorten(each['response'])} -> is {each['label']}, judged {each['verdict']}",
                "dim",
            )
    line()
    for trial in content["calibrated"]:
        subject = f"the judge on {trial['task']} ({trial['check']})"
        if trial["agreement"]:
            line(f"Once calibrated, {subject} agrees {_figure(trial['agreement'])}, on questions it wasn't fitted on.")
        else:
            line(f"No calibration for {subject}: {trial['why_not']}.")
    if content["calibration_saved"]:
        line(f"To judge with that calibration: --set judge.calibration={files.join(folder, 'calibration.json')}")
    line(f"Every system's and slice's confusion matrix and calibration are in {files.join(folder, 'audit.json')}")


def _figure(estimate: Mapping[str, Any] | None, *, percent: bool = True) -> str:
    return with_interval(Figure.of(estimate, percent=percent)) if estimate else ""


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
