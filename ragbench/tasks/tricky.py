"""Cases whose right verdict follows from a task's rules, for checking a judge without labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import yaml

from ragbench.config import BenchmarkConfig
from ragbench.errors import InputError, suggestion
from ragbench.tasks import TASKS, Ask, JudgedTask
from ragbench.tasks.prompting import show_for
from ragbench.types import DEFAULT_CATEGORY, Check, Item, Response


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
    # What the judge is shown after the item.
    shown: str


def tricky_cases(only: Sequence[str] = ()) -> list[TrickyCase]:
    judged = {name: task for name, task in TASKS.items() if isinstance(task, JudgedTask)}
    for name in only:
        if name not in judged:
            raise InputError(f"--task {name}: there are no cases for it. {suggestion(name, judged)}")
    every = _cases(judged)
    # A task with no cases of its own asks what other tasks do, and is tested on theirs.
    borrowing = (judged[name] for name in only if all(case.task != name for case in every))
    prompts = {check.prompt_name for task in borrowing for check in task.checks}
    return [case for case in every if not only or case.task in only or case.ask.prompt in prompts]


def _cases(judged: Mapping[str, JudgedTask]) -> list[TrickyCase]:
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
            response = Response((entry | case)["response"], retrieved=tuple(entry.get("retrieved", ())))
            for name in (name for name in judged if name in case):
                checks = {check.name: check for check in judged[name].checks}
                for ask in judged[name].asks_about(item, BenchmarkConfig(path="tricky.yaml")):
                    check = checks[ask.check]
                    for label in set(case[name].split()) & set(check.choices):
                        about = (case["rule"], item.question, case.get("sentence", response.text))
                        shown = show_for(check, response, case.get("sentence"))
                        cases.append(TrickyCase(name, *about, check, ask, label, category, shown))
    return cases


@cache
def _entries() -> Any:
    return yaml.safe_load(resources.files("ragbench.tasks").joinpath("tricky.yaml").read_bytes())
