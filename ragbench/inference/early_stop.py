"""Stops a judge that gives most items of a check no verdict, because it was about to write something else."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.errors import ModelError
from ragbench.inference.requests import Requests, Rows

# Fewer items than this say nothing about the model, and are simply left without a verdict.
_FEWEST = 10
# The first items aren't a random sample, so they stop a run only if there are enough and nearly all of them failed.
_EARLY_COUNT, _EARLY_SHARE = 32, 0.9


class Evidence:
    """Counts, for each set of choices, the distinct requests that have a result and those that lack evidence."""

    def __init__(self, requests: Requests, distinct: Rows, *, stops: bool = True) -> None:
        self._requests, self._stops = requests, stops
        self._all = self._count(distinct)
        self._new: Counter[tuple[str, ...]] = Counter()
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._lacking: Counter[tuple[str, ...]] = Counter()
        self._example: dict[tuple[str, ...], str] = {}

    def add(self, rows: Rows, completions: pa.Table, *, stored: bool = False) -> None:
        """`rows` says which request each completion belongs to."""
        counts = self._count(rows)
        self._seen += counts
        if not stored:
            self._new += counts
        lacking = np.flatnonzero(pc.equal(completions["failure"], "no_evidence").fill_null(False).to_numpy())
        self._lacking += self._count(rows[lacking])
        for at in lacking.tolist():
            self._example.setdefault(self._choices(rows[at]), completions["error"][at].as_py())

    def error(self, model: str) -> ModelError | None:
        """Why to stop: most of a check's requests lack evidence, or nearly all of those so far."""
        for choices, lacking in self._lacking.items() if self._stops else ():
            seen = self._seen[choices]
            nearly_all = self._new[choices] >= _EARLY_COUNT and lacking >= _EARLY_SHARE * seen
            if nearly_all or (lacking >= _FEWEST and lacking > self._all[choices] / 2):
                return ModelError(
                    f"{model} gives no verdict on {lacking:,} of {seen:,} items. "
                    f"On one of them, {self._example[choices]}. "
                    "Try the other mode (direct or reasoned), a prompt with worked examples, or another model."
                )
        return None

    def _choices(self, row: int) -> tuple[str, ...]:
        return self._requests.prompts[int(self._requests.prompt[row])].labels

    def _count(self, rows: Rows) -> Counter[tuple[str, ...]]:
        counts: Counter[tuple[str, ...]] = Counter()
        for prompt, count in zip(self._requests.prompts, np.bincount(self._requests.prompt[rows]), strict=False):
            counts[prompt.labels] += int(count)
        return counts
