"""Cases whose right verdict follows from a task's rules, for checking a judge without labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import yaml

from ragbench.config import BenchmarkConfig
from ragbench.errors import InputError, suggestion
from ragbench.tasks import TASKS, Ask, JudgedTask
from ragbench.types import DEFAULT_CATEGORY, Check, Item


@dataclass(frozen=True)
class TrickyCase:
    task: str
    rule: str
    question: str
    response: str
    check: Check
    ask: Ask
    label: str
    # The query's category.
    category: str


def tricky_cases(only: Sequence[str] = ()) -> list[TrickyCase]:
    judged = {name: task for name, task in TASKS.items() if isinstance(task, JudgedTask)}
    for name in only:
        if name not in judged:
            raise InputError(f"--task {name}: there are no cases for it. {suggestion(name, judged)}")
    cases = []
    for entry in _entries():
        category = entry.get("category", DEFAULT_CATEGORY)
        item = Item(
            "",
            entry["question"],
            tuple(entry.get("answers", ())),
            category=category,
            reason=entry.get("reason"),
        )
        for case in entry["cases"]:
            for name in (name for name in only or judged if name in case):
                checks = {check.name: check for check in judged[name].checks}
                for ask in judged[name].asks_about(item, BenchmarkConfig(path="tricky.yaml")):
                    check = checks[ask.check]
                    for label in set(case[name].split()) & set(check.choices):
                        shown = (case["rule"], item.question, case["response"])
                        cases.append(TrickyCase(name, *shown, check, ask, label, category))
    return cases


@cache
def _entries() -> Any:
    return yaml.safe_load(resources.files("ragbench.tasks").joinpath("tricky.yaml").read_bytes())
