"""The screen in a run: it picks the rows of its samples for the judge, and then decides those that they prove.

It is fitted and proved on the requests that the store lacks, since those are what it will decide. Stored ones, such as
last week's systems', would vouch for a new system that they say nothing about.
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
from ragbench.judging.screen_store import Screened, ScreenStore
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics.groups import choice_indexes
from ragbench.metrics.intervals import Floats, Integers, wilson
from ragbench.metrics.screen_errors import SCREEN, SCREEN_ERRORS, ScreenRecord
from ragbench.plan import Plan
from ragbench.plan.prompts import Source


class Screening:
    """One judge's screens: one for each check and prompt that it is the first to decide. They sample together."""

    def __init__(
        self,
        plan: Plan,
        verdicts: Verdicts,
        model: Model,
        store: ScreenStore,
        rows: Rows,
        requests: Requests,
        found: Lookup,
    ) -> None:
        """`rows` are the judge's open ones, with their requests, and what the store has of the judge's on those."""
        assert plan.config.judge and plan.config.judge.screen
        config, uses = plan.config.judge.screen, plan.prompts.uses
        self._verdicts, self._store, self._rows, self._requests = verdicts, store, rows, requests
        self._left = np.zeros(len(verdicts), dtype=bool)
        self._left[rows] = True
        is_first = plan.judges.prompts_of(model, as_first=True)
        reused, earlier = store.read(requests, found, is_first[requests.prompt])
        self._give(rows[reused], earlier)
        to_make = (found.stored_row_of_each < 0) & self._left[rows]
        draws = _draws(requests.keys, config.seed)
        self._screens = []
        for source in dict.fromkeys(uses[at].source for at in np.unique(requests.prompt) if is_first[at]):
            own = plan.prompts.come_from(source)[requests.prompt]
            count, decided = (len(np.unique(draws[each])) for each in (own, reused[own[reused]]))
            record = ScreenRecord(source.check.name, source.name, model.title, count, decided=decided, stored=decided)
            population = _Population(plan, verdicts, source, rows[own & to_make], draws[own & to_make])
            record = _with_lowest_agreement(record, earlier.numbers[own[reused]])
            self._screens.append(_Screen(population, record, config.agreement))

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
            if decided := screen.decide():
                rows, screened = decided
                self._store.write(self._requests.take(np.searchsorted(self._rows, rows)), screened)
                self._give(rows, screened)
            yield replace(screen.record, reason=None) if screen.record.decided else screen.record

    def left_for_the_judge(self) -> Rows:
        return np.flatnonzero(self._left)

    def _give(self, rows: Rows, screened: Screened) -> None:
        numbers = dict(zip(("confidence", *SCREEN_ERRORS), screened.numbers.T, strict=False))
        self._verdicts.update(rows, open=False, decided_by=SCREEN, verdict=screened.verdicts, **numbers)
        self._left[rows] = False


def _with_lowest_agreement(record: ScreenRecord, numbers: Floats) -> ScreenRecord:
    """Stored verdicts may come from several screens, each with a sample of its own."""
    for wrong, seen in np.unique(numbers[:, -2:], axis=0).tolist():
        agreement = wilson(1 - wrong / seen, seen)
        if (agreement.low or 0) < (record.agreement.low or 1):
            record = replace(record, agreement=agreement, measured_on=int(seen))
    return record


def _draws(keys: pa.Array, seed: int) -> Integers:
    """A random number for each request. A key is a hash already, and an odd factor gives each seed its own order."""
    halves = np.frombuffer(keys.buffers()[1] or b"", np.int64, 2 * len(keys))
    return halves[::2] * (2 * np.random.default_rng(seed).integers(2**62) + 1)


class _Population:
    """The distinct requests to make for one check and prompt, numbered in the order of their draws."""

    def __init__(self, plan: Plan, verdicts: Verdicts, source: Source, rows: Rows, draws: Integers) -> None:
        self.verdicts, self.source, self.rows = verdicts, source, rows
        _, first, self.request_of_row = np.unique(draws, return_index=True, return_inverse=True)
        self.first_row = rows[first]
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
        self.parts: Any = sparse.csr_array((np.ones(2 * len(rows), bool), marks), (len(first), len(names))).astype(int)

    def features(self, requests: Integers) -> Features:
        rows, verdicts = self.first_row[requests], self.verdicts
        return features_of(
            verdicts.spool.each(verdicts.take("response", rows)),
            [item.answers for item in verdicts.items(rows)] if self.source.check.uses_gold else None,
            self._rubric_of_prompt[verdicts.take("prompt", rows).to_numpy()],
            self.parts[requests],
        )


class _Screen:
    def __init__(self, population: _Population, record: ScreenRecord, agreement: float) -> None:
        self._population, self._agreement = population, agreement
        self.record = replace(record, reason=self._why_not_try())
        self._is_asked = np.zeros(len(population.first_row), dtype=bool)
        self._trial: Trial | None = None
        self._steps: Generator[Integers, Integers, Trial] = try_screen(population.features, population.parts, agreement)
        self._wanted = np.empty(0, np.intp) if self.record.reason else next(self._steps)

    def _why_not_try(self) -> str | None:
        check, count = self._population.source.check, len(self._population.first_row)
        if check.by_sentence or check.show:
            return "the judge is shown more than the response, which is all that the screen reads"
        if not count:
            return "the store has the judge's verdict on every request"
        if count < LEAST_REQUESTS:
            return f"it takes {LEAST_REQUESTS} requests that aren't stored, and there are {count}"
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

    def decide(self) -> tuple[Rows, Screened] | None:
        """The rows that it decides, and its verdicts. It completes its record."""
        if self._trial is None:
            return None
        population, proof = self._population, self._trial.proof
        unproved = f"its sample didn't show an agreement of {self._agreement:.1%} with the judge"
        self.record = replace(self.record, sampled=self._trial.sampled, reason=unproved)
        if proof is None:
            return None
        requests, choices = proof.decide(np.flatnonzero(~self._is_asked), population.features, population.parts)
        choice_of_request = np.full(len(self._is_asked), NO_VERDICT)
        choice_of_request[requests] = choices
        own = choice_of_request[population.request_of_row] != NO_VERDICT
        of_rows, names = population.request_of_row[own], population.source.check.choices
        given = choice_of_request[of_rows]
        # A response that several systems gave takes the worst of their rates.
        rates = np.zeros((len(self._is_asked), 3))
        by_part = _error_rates(proof, population.parts, len(names))
        np.maximum.at(rates, of_rows, by_part[population.system_of_row[own], given])
        wrong = proof.wrong[proof.uniform]
        sample = np.tile([wrong.sum(), len(wrong)], (len(of_rows), 1))
        numbers = np.column_stack([1 - rates[of_rows, 0], rates[of_rows, 1:], sample])
        barred = [population.part_names[at] for at in np.flatnonzero(proof.barred)]
        record = replace(self.record, decided=self.record.decided + len(requests), left_to_the_judge=barred)
        self.record = _with_lowest_agreement(record, numbers[:1])
        return population.rows[own], Screened(pa.array(names).take(given), numbers)


def _error_rates(proof: Proof, parts: Any, choices: int) -> Floats:
    """By part and by the screen's choice: the chance of an error, the share of errors in the sample, and its high end.

    The chance is by Laplace's rule, which is never 0. Where the sample has no such verdict, the share is that of all
    verdicts, and could be as high as 1.
    """
    given = np.eye(choices)[proof.choices]
    seen, wrong = (parts[proof.sample].T @ each for each in (given, given * proof.wrong[:, None]))
    rates = np.stack([(wrong + 1) / (seen + 2), np.full(seen.shape, proof.wrong.mean()), np.ones(seen.shape)], axis=-1)
    for part, choice in np.argwhere(seen):
        found = wilson(wrong[part, choice] / seen[part, choice], seen[part, choice])
        rates[part, choice, 1:] = found.value, found.high
    return rates
