"""What `ragbench audit` says, as tables and lines that the terminal and a notebook share."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from ragbench import files
from ragbench.console import shorten
from ragbench.report.printing import with_interval
from ragbench.report.summary import Figure
from ragbench.report.text_blocks import Block, Line, TextTable
from ragbench.types import ALL_SYSTEMS

_EXAMPLES = 5


def audit_blocks(content: Mapping[str, Any], folder: str) -> Iterator[Block]:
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
        yield TextTable(title, ("System or slice", "n", "Agreement", "Kappa", "String matching"), rows)
        matrix = [[label, *counts] for label, counts in zip(whole["labels"], whole["confusion"], strict=True)]
        yield TextTable("Labels down, verdicts across", ["", *whole["labels"]], matrix)
        if bins := whole["calibration"]:
            rows = [
                [f"{each['confidence']:.1%}", each["n"], _figure(each | {"value": each["agreement"]})] for each in bins
            ]
            yield TextTable("Calibration", ("Mean confidence", "n", "Agreement"), rows)
        if whole["disagreements"]:
            yield Line("")
            yield Line("The most confident disagreements", "bold")
        for each in whole["disagreements"][:_EXAMPLES]:
            yield Line(f"{shorten(each['question'])} (gold: {shorten(' | '.join(each['answers']), 60)})")
            yield Line(
                f"  {each['system']}: {shorten(each['response'])} -> is {each['label']}, judged {each['verdict']}",
                "dim",
            )
    yield Line("")
    for trial in content["calibrated"]:
        subject = f"the judge on {trial['task']} ({trial['check']})"
        if trial["agreement"]:
            yield Line(
                f"Once calibrated, {subject} agrees {_figure(trial['agreement'])}, on questions it wasn't fitted on."
            )
        else:
            yield Line(f"No calibration for {subject}: {trial['why_not']}.")
    if content["calibration_saved"]:
        yield Line(f"To judge with that calibration: --set judge.calibration={files.join(folder, 'calibration.json')}")
    yield Line(f"Every system's and slice's confusion matrix and calibration are in {files.join(folder, 'audit.json')}")


def _figure(estimate: Mapping[str, Any] | None, *, percent: bool = True) -> str:
    return with_interval(Figure.of(estimate, percent=percent)) if estimate else ""
