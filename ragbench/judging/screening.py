"""The screen in a run: it picks the rows of its samples for the judge, and then decides those that they prove.

Samples are drawn by the requests' keys, whether they are stored or not. So a repeat draws the same ones, fits the same
screen, and makes no call.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from ragbench.inference.client import Lookup
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests, Rows
from ragbench.judging.screen_model import NO_VERDICT, Features, features_of
from ragbench.judging.screen_proof import LEAST_REQUESTS, Proof, Trial, try_screen
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics.groups import Mask, choice_indexes
from ragbench.metrics.intervals import Floats, Integers, wilson
from ragbench.metrics.screen_errors import SCREEN, SCREEN_ERRORS, ScreenRecord
from ragbench.plan import Plan
from ragbench.plan.prompts import Source


class Screening:
    """One judge's screens: one for each check and prompt that it is the first to decide. They sample together."""

    def __init__(
        self, plan: Plan, verdicts: Verdicts, model: Model, rows: Rows, requests: Requests, found: Lookup
    ) -> None:
        """`rows` are the judge's open ones, with their requests, and what the store has of those."""
        assert plan.config.judge and plan.config.judge.screen
        config, uses = plan.config.judge.screen, plan.prompts.uses
        self._left = np.zeros(len(verdicts), dtype=bool)
        self._left[rows] = True
        draws = _draws(requests.keys, config.seed)
        is_first = plan.judges.prompts_of(model, as_first=True)
        self._screens = []
        for source in dict.fromkeys(uses[at].source for at in np.unique(requests.prompt) if is_first[at]):
            own = np.array([use.source == source for use in uses])[requests.prompt]
            stored = found.stored_row[found.distinct[own]] >= 0
            population = _Population(plan, verdicts, source, rows[own], draws[own], stored)
            self._screens.append(_Screen(population, model.title, config.agreement))

    def wanted(self) -> Rows:
        """The rows that the judge is to take next. None are left once the samples are complete."""
        rows = np.concatenate([np.empty(0, np.intp), *(each.wanted_rows() for each in self._screens)])
        self._left[rows] = False
        return rows

    def learn(self, final: Verdicts) -> None:
        """Take in the verdicts on the rows that were wanted. One that is still open counts against the screen."""
        for screen in self._screens:
            screen.learn(final)

    def decide(self) -> Iterator[ScreenRecord]:
        for screen in self._screens:
            rows, record = screen.decide()
            self._left[rows] = False
            yield record

    def left_for_the_judge(self) -> Rows:
        return np.flatnonzero(self._left)


def _draws(keys: pa.Array, seed: int) -> Integers:
    """A random number for each request. A key is a hash already, and an odd factor gives each seed its own order."""
    halves = np.frombuffer(keys.buffers()[1] or b"", np.int64, 2 * len(keys))
    return halves[::2] * (2 * np.random.default_rng(seed).integers(2**62) + 1)


class _Population:
    """The distinct requests of one check and prompt, numbered in the order of their draws."""

    def __init__(
        self, plan: Plan, verdicts: Verdicts, source: Source, rows: Rows, draws: Integers, stored: Mask
    ) -> None:
        self.verdicts, self.source, self.rows = verdicts, source, rows
        _, first, self.request_of_row = np.unique(draws, return_index=True, return_inverse=True)
        self.first_row, self.stored = rows[first], stored[first]
        categories = [use.category for use in plan.prompts.uses]
        with_parts = [None, *sorted(set(filter(None, categories)))]
        self._rubric_of_prompt = np.array([with_parts.index(each) for each in categories])
        # The parts on which a screen must hold up: each system, and each benchmark's category.
        names: dict[tuple[str, str], int] = {}
        systems, kinds = np.empty(len(rows), np.intp), np.empty(len(rows), np.intp)
        for responses, span in verdicts.spans.items():
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            if own.start < own.stop:
                systems[own] = names.setdefault(("system", responses.system), len(names))
                benchmark, items = responses.evaluation.benchmark.name, responses.evaluation.items
                of_rows = [items[item].category or "" for item in verdicts.take("item", rows[own]).to_pylist()]
                numbers = {
                    each: names.setdefault(("benchmark", f"{benchmark} ({each})" if each else benchmark), len(names))
                    for each in dict.fromkeys(of_rows)
                }
                kinds[own] = [numbers[each] for each in of_rows]
        # In order of their names, so that the order of the config changes nothing.
        places = np.argsort(np.array([names[name] for name in sorted(names)]))
        self.part_names = [" ".join(name) for name in sorted(names)]
        self.system_of_row = places[systems]
        marks = (np.tile(self.request_of_row, 2), places[np.concatenate([systems, kinds])])
        self.parts: Any = sparse.csr_array((np.ones(2 * len(rows), bool), marks)).astype(np.intp)

    def features(self, requests: Integers) -> Features:
        rows, verdicts = self.first_row[requests], self.verdicts
        return features_of(
            verdicts.spool.each(verdicts.take("response", rows)),
            [item.answers for item in verdicts.items(rows)] if self.source.check.uses_gold else None,
            self._rubric_of_prompt[verdicts.take("prompt", rows).to_numpy()],
            self.parts[requests],
        )


class _Screen:
    def __init__(self, population: _Population, judge: str, agreement: float) -> None:
        self._population, self._agreement = population, agreement
        source, count = population.source, len(population.first_row)
        self._record = ScreenRecord(source.check.name, source.name, judge, count, reason=self._why_not_try())
        self._is_asked = np.zeros(count, dtype=bool)
        self._trial: Trial | None = None
        self._steps: Generator[Integers, Integers, Trial] = try_screen(population.features, population.parts, agreement)
        self._wanted = np.empty(0, np.intp) if self._record.reason else next(self._steps)

    def _why_not_try(self) -> str | None:
        population = self._population
        if population.source.check.by_sentence or population.source.check.show:
            return "the judge is shown more than the response, which is all that the screen reads"
        if population.stored.all():
            return "the store has every verdict"
        if len(population.stored) < LEAST_REQUESTS:
            return f"it takes {LEAST_REQUESTS} requests, and there are {len(population.stored)}"
        return None

    def wanted_rows(self) -> Rows:
        self._is_asked[self._wanted] = True
        rows: Rows = self._population.rows[np.isin(self._population.request_of_row, self._wanted)]
        return rows

    def learn(self, final: Verdicts) -> None:
        if len(self._wanted):
            rows = self._population.first_row[self._wanted]
            choices = choice_indexes(final.take("verdict", rows), self._population.source.check.choices)
            try:
                self._wanted = self._steps.send(np.where(final.equals("open", True)[rows], NO_VERDICT, choices))
            except StopIteration as end:
                self._wanted, self._trial = np.empty(0, np.intp), end.value

    def decide(self) -> tuple[Rows, ScreenRecord]:
        """Give its verdicts, and return their rows."""
        population, trial = self._population, self._trial
        record = replace(self._record, sampled=trial.sampled if trial else 0)
        if trial is None or trial.proof is None:
            unproved = f"its sample didn't show an agreement of {self._agreement:.1%} with the judge"
            return np.empty(0, np.intp), replace(record, reason=record.reason or unproved)
        proof, to_make = trial.proof, np.flatnonzero(~self._is_asked & ~population.stored)
        requests, choices = proof.decide(to_make, population.features, population.parts)
        choice_of_request = np.full(len(population.first_row), NO_VERDICT)
        choice_of_request[requests] = choices
        given = choice_of_request[population.request_of_row]
        own, names = given != NO_VERDICT, population.source.check.choices
        rows, given = population.rows[own], given[own]
        error, high = error_rates(proof, population.parts, len(names))[:, population.system_of_row[own], given]
        columns = dict(zip(SCREEN_ERRORS, (error, high), strict=True), verdict=pa.array(names).take(given))
        population.verdicts.update(rows, open=False, decided_by=SCREEN, confidence=1 - error, **columns)
        wrong = proof.wrong[proof.uniform]
        return rows, replace(
            record,
            decided=len(requests),
            agreement=wilson(1 - float(wrong.mean()), len(wrong)),
            measured_on=len(wrong),
            left_to_the_judge=[population.part_names[at] for at in np.flatnonzero(proof.barred)],
        )


def error_rates(proof: Proof, parts: Any, choices: int) -> Floats:
    """The share of errors in the sample, and the high end of its interval, each by part and by the screen's choice.

    Where the sample has no such verdict, the share is that of all verdicts, and could be as high as 1.
    """
    given = np.eye(choices)[proof.choices]
    seen, wrong = (parts[proof.sample].T @ each for each in (given, given * proof.wrong[:, None]))
    rates = np.stack([np.full(seen.shape, proof.wrong.mean()), np.ones(seen.shape)])
    for part, choice in np.argwhere(seen):
        found = wilson(wrong[part, choice] / seen[part, choice], seen[part, choice])
        rates[:, part, choice] = found.value, found.high
    return rates
