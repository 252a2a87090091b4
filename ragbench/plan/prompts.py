"""The judge's prompts in a run, and what each judged evaluation asks with them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ragbench.errors import InputError, suggestion, task_code
from ragbench.inference.requests import Requests, digest, prompt_version
from ragbench.metrics.groups import Mask
from ragbench.plan.evaluations import Evaluation
from ragbench.spool import Spool
from ragbench.tasks import BUILT_IN_CHECKS, Ask, Check, JudgedTask
from ragbench.tasks.behaviours import CLASSIFIED, classifier_prompt
from ragbench.tasks.faithfulness import FAITHFULNESS_CHECK
from ragbench.tasks.prompting import BUILT_IN, VERSIONS, is_version, load_prompt
from ragbench.tasks.tricky import TrickyCase
from ragbench.types import CATEGORIES, Prompt, Response

# A prompt under None, and under each category if it has a part for each.
Variants = Mapping[str | None, Prompt]


@dataclass(frozen=True)
class Source:
    """Where a check's prompt comes from: a file, the check's own rubric, or else the built-in one of this name."""

    check: Check
    name: str
    file: str | None = None
    inline: bool = False
    # Whether the file is a task's, and not one from the config.
    of_task: bool = False

    @property
    def is_built_in(self) -> bool:
        return not (self.file or self.inline)

    @property
    def asks_a_built_in_question(self) -> bool:
        """It has a built-in check's choices and sees the same text, though the config may have reworded its rubric."""
        same = any((each.name, each.choices) == (self.check.name, self.check.choices) for each in BUILT_IN_CHECKS)
        same = (same and not (self.check.show or self.check.by_sentence)) or self.check == FAITHFULNESS_CHECK
        return same and self.name in BUILT_IN and not (self.inline or self.of_task)

    @property
    def is_classified(self) -> bool:
        return self.is_built_in and self.asks_a_built_in_question and self.name == self.check.name in CLASSIFIED


class Use(NamedTuple):
    """One prompt of a run."""

    source: Source
    # The category that the judge is told, which picks a part of the prompt.
    category: str | None
    # The query's own category, where the classifier may decide it. Its rules depend on that for stance too.
    query_category: str | None


class Prompts:
    def __init__(self, replacements: Mapping[str, str], evaluations: Sequence[Evaluation], spool: Spool) -> None:
        """`replacements` is the config's `prompts`: a file, or a version of the built-in prompt, for each name."""
        tasks = {each: each.task for each in evaluations if isinstance(each.task, JudgedTask)}
        self._spool = spool
        self._task_files = {name: file for task in tasks.values() for name, file in task.prompt_files.items()}
        inline = [check.prompt_name for task in tasks.values() for check in task.checks if check.rubric]
        for name in replacements:
            if name not in (known := [*BUILT_IN, *self._task_files, *inline]):
                raise InputError(f"prompts: there is no prompt {name}. {suggestion(name, known)}")
        # The versions of built-in prompts that have been settled on. The others are at their newest.
        self.chosen = {name: given for name, given in replacements.items() if is_version(name, given)}
        self._files = {name: given for name, given in replacements.items() if name not in self.chosen}
        # A request names its prompt by its index here, which stays the same when another version is chosen.
        self._indexes: dict[Use, int] = {}
        self._loaded: dict[tuple[Source, str | None], Variants] = {}
        # The sources that each task's checks use, by task and check.
        self.checks: dict[tuple[str, str], list[Source]] = {}
        # For each evaluation, a row for each item and check: the item's index, the check's name, the index of the
        # prompt in `all`, and the prefix of the request, in the spool.
        self.asks = {evaluation: self._asks_table(evaluation, task) for evaluation, task in tasks.items()}

    @property
    def all(self) -> tuple[Prompt, ...]:
        return tuple(map(self._prompt, self._indexes))

    @property
    def uses(self) -> list[Use]:
        """Of each prompt in `all`."""
        return list(self._indexes)

    def come_from(self, source: Source) -> Mask:
        """For each prompt in `all`, whether it is from this source."""
        return np.array([use.source == source for use in self._indexes], dtype=bool)

    def for_classifier(self, *, has_next_decider: bool) -> tuple[Prompt, ...]:
        """As `all`, with the classifier's rules in place of the prompts that it can stand in for."""
        return tuple(
            classifier_prompt(use.source.check, use.query_category, has_next_decider=has_next_decider)
            if use.source.is_classified
            else self._prompt(use)
            for use in self._indexes
        )

    def is_built_in(self, task: str, check: str) -> bool:
        return all(source.is_classified for source in self.checks[task, check])

    def unsettled(self) -> list[str]:
        """The built-in prompts in use that have several versions, and none chosen."""
        names = dict.fromkeys(source.name for source, *_ in self._indexes if source.is_built_in)
        return [name for name in names if len(VERSIONS[name]) > 1 and name not in self.chosen]

    def check_version(self, task: str, check: str, *, for_classifier: bool = False) -> str:
        """The hash of the prompt that decides a task's check."""
        source = self.checks[task, check][-1]
        if for_classifier:
            return digest(*(classifier_prompt(source.check, each, has_next_decider=False) for each in CATEGORIES))
        return self._version(source)

    def versions(self) -> dict[str, str]:
        """Hashes by prompt name. Where tasks use one name for different prompts, the hash covers them all."""
        found: dict[str, set[str]] = {}
        for source, *_ in self._indexes:
            found.setdefault(source.name, set()).add(self._version(source))
        return {name: min(each) if len(each) == 1 else digest(*sorted(each)) for name, each in found.items()}

    def requests(self, cases: Sequence[TrickyCase]) -> Requests:
        """For responses that belong to no benchmark."""
        indexes = [
            self._index(self._source(case.check, case.ask.prompt, {}), case.ask.category, case.category)
            for case in cases
        ]
        prefixes = self._spool.add(case.ask.text for case in cases)
        suffixes = self._spool.add(case.shown for case in cases)
        return Requests(self._spool, self.all, np.array(indexes, np.int16), prefixes.to_numpy(), suffixes.to_numpy())

    def _asks_table(self, evaluation: Evaluation, task: JudgedTask) -> pa.Table:
        asked = list(_asked(evaluation, task))
        checks = {check.name: check for check in task.checks}
        kinds = [(ask.check, ask.prompt, ask.category, evaluation.items[row].category) for row, ask in asked]
        indexes = {}
        for kind in dict.fromkeys(kinds):
            check, name, *categories = kind
            if check not in checks:
                raise InputError(f"{task.name} asks for the unknown check {check}. {suggestion(check, checks)}")
            source = self._source(checks[check], name, task.prompt_files)
            indexes[kind] = self._index(source, *categories)
            self.checks.setdefault((task.name, check), []).append(source)
        texts = list(dict.fromkeys(ask.text for _, ask in asked))
        ids = dict(zip(texts, self._spool.add(texts).to_pylist(), strict=True))
        columns = {
            "item": pa.array([row for row, _ in asked], pa.int32()),
            "check": pa.array([ask.check for _, ask in asked], pa.string()),
            "prompt": pa.array([indexes[kind] for kind in kinds], pa.int16()),
            "prefix": pa.array([ids[ask.text] for _, ask in asked], pa.int64()),
        }
        return pa.table(columns)

    def _source(self, check: Check, name: str, own_files: Mapping[str, str]) -> Source:
        """The config's file, else the task's file, else the check's rubric, else another task's file or ours."""
        if file := self._files.get(name):
            return Source(check, name, file)
        if name not in own_files and check.rubric and name == check.prompt_name:
            return Source(check, name, inline=True)
        if file := own_files.get(name) or self._task_files.get(name):
            return Source(check, name, file, of_task=True)
        if name not in BUILT_IN:
            raise InputError(f"the check {check.name} has no prompt {name}. Give it a rubric, or one of prompt_files.")
        return Source(check, name)

    def _variants(self, source: Source) -> Variants:
        check, version = source.check, self.chosen.get(source.name)
        if (key := (source, version)) not in self._loaded:
            own: Variants = {None: Prompt("direct", check.rubric.strip(), check.examples, check.choices)}
            self._loaded[key] = own if source.inline else load_prompt(source.name, check, source.file, version)
        return self._loaded[key]

    def _index(self, source: Source, category: str | None, query_category: str | None) -> int:
        # A faulty file is reported now, before any model loads.
        self._variants(source)
        own = next((each for each in (category, query_category) if each in CATEGORIES), None)
        use = Use(source, category or None, own if source.is_classified else None)
        return self._indexes.setdefault(use, len(self._indexes))

    def _prompt(self, use: Use) -> Prompt:
        variants = self._variants(use.source)
        if use.category in variants:
            return variants[use.category]
        # A prompt with no part for each category is told which one applies.
        return replace(variants[None], rubric=f"{variants[None].rubric}\n\nCategory: {use.category}")

    def _version(self, source: Source) -> str:
        """It changes with the prompt, and with what `show` makes of a long sample response that has many chunks."""
        parts = [prompt_version(prompt) for prompt in self._variants(source).values()]
        if show := source.check.show:
            response, *chunks = (" ".join(f"Text {text}, line {line}." for line in range(500)) for text in range(101))
            # A `show` that needs its own form of response, such as JSON, can't be sampled.
            with suppress(Exception):
                parts.append(digest(show(Response(response, retrieved=tuple(chunks)))))
        return digest(*parts)


def _asked(evaluation: Evaluation, task: JudgedTask) -> Iterator[tuple[int, Ask]]:
    """Each ask, with its item's index."""
    for row, item in enumerate(evaluation.items):
        with task_code(f"`asks` of {task.name}, which takes an item and the settings and returns a list of Ask,"):
            asks = list(task.asks_about(item, evaluation.config))
            checks = {ask.check for ask in asks}
        if len(checks) < len(asks):
            raise InputError(f"{task.name} asks one check twice about the item {item.id}. Make the second a new check.")
        yield from ((row, ask) for ask in asks)
