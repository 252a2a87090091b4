"""The answer stage: each system's responses, from its files or by running it."""

import json
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ragbench.errors import ModelError
from ragbench.inference.client import InferenceClient, Lookup
from ragbench.inference.function import CLOSED_BOOK, find_function, names_closed_book
from ragbench.inference.models import can_change_unseen, gpus_for_a_replica
from ragbench.inference.requests import Requests, Rows
from ragbench.plan import Plan
from ragbench.plan.evaluations import distinct_inputs
from ragbench.plan.system_responses import SystemResponses, from_completions, spooled, with_markers_as_errors
from ragbench.plan.systems import System
from ragbench.spool import Spool
from ragbench.tasks.inputs import as_record, prompt_with_chunks, show_input, system_prompt
from ragbench.types import Input, Prompt, Response, Setting

if TYPE_CHECKING:
    from ragbench.plan.reference_rag import Retriever

_SETTINGS: tuple[Setting, ...] = ("plain", "oracle", "probe", "closed_book")
_MODELS_AT_ONCE = 64


class Answering:
    def __init__(self, plan: Plan, client: InferenceClient) -> None:
        self._plan, self._client = plan, client
        self._systems = [system for system in plan.systems if system.evaluations]
        self._stopped: list[ModelError] = []
        # The systems of a sweep are mostly sent the same requests, so these and their keys are made once.
        self._requests: dict[object, tuple[dict[str, int], Requests]] = {}

    def responses(self) -> Generator[SystemResponses, None, None]:
        """Each system's on each of its evaluations. Those that need no model come first."""
        to_run = []
        for system in self._systems:
            if system.problem:
                self._plan.note(f"{system.problem} Its items are unscored.")
                failure = spooled([Response(error=system.problem)], self._plan.spool)
                yield from self._picked(system, failure, dict.fromkeys(self._inputs(system)[0], 0))
            elif system.model is None:
                yield from system.responses.values()
            else:
                found = self._look_up(system)
                if can_change_unseen(system.model.config) and found.reused:
                    self._plan.note(
                        f"{system.name}: {found.reused:,} stored responses are reused. "
                        "If it has changed, raise its version."
                    )
                if len(found.lacking):
                    to_run.append((system, found))
                else:
                    yield from self._run(system, found)
        for judge in self._plan.judges.in_turn if to_run else ():
            self._client.connect().expect(judge)
        yield from _side_by_side(to_run, self._run, self._client)

    def stored_responses(self, system: System) -> list[SystemResponses]:
        """Those that there are without running anything."""
        if system.model is None:
            return list(system.responses.values())
        found = self._look_up(system)
        stored_rows = found.stored_row_of_each.tolist()
        rows = {name: stored_rows[row] for name, row in self._inputs(system)[0].items() if stored_rows[row] >= 0}
        return self._picked(system, from_completions(found.stored), rows)

    def requests(self, system: System) -> Requests:
        return self._inputs(system)[1]

    def _inputs(self, system: System) -> tuple[dict[str, int], Requests]:
        """The row of each input's id among the system's requests, and those requests."""
        config, spool = system.config, self._plan.spool
        is_told = bool(config.callable) and names_closed_book(find_function(config))
        kind = (bool(config.callable), is_told, config.prompt, tuple(system.evaluations), *system.retrievers.items())
        if kind not in self._requests:
            inputs = distinct_inputs(system.evaluations)
            retrievers = _retrievers_by_input(system)

            def message(shown: Input) -> str:
                if config.callable:
                    return _for_a_function(shown, is_told)
                if shown.id in retrievers:
                    return retrievers[shown.id].message(shown.question, config.prompt)
                return show_input(shown, config.prompt)

            names, prefix, suffix = _spooled_by_question(inputs.values(), message, spool)
            prompts = tuple(
                Prompt("text") if config.callable else system_prompt(setting, config.prompt) for setting in _SETTINGS
            )
            # The oracle and the probe get one index, so that their requests stay together and share a cached prefix.
            indexes = {setting: prompts.index(prompt) for setting, prompt in zip(_SETTINGS, prompts, strict=True)}
            own = [len(_SETTINGS) if name in retrievers else indexes[inputs[name].setting] for name in names]
            prompt = np.array(own, dtype=np.int16)
            prompts += (prompt_with_chunks(config.prompt),) if retrievers else ()
            requests = Requests(spool, prompts, prompt, prefix, suffix)
            self._requests[kind] = {name: row for row, name in enumerate(names)}, requests
        return self._requests[kind]

    def _look_up(self, system: System) -> Lookup:
        assert system.model is not None
        return self._client.look_up(system.model, self.requests(system))

    def _run(self, system: System, found: Lookup, concurrent_models: int = 1) -> list[SystemResponses]:
        assert system.model is not None
        rows, requests = self._inputs(system)
        completed = self._client.complete(system.model, requests, found=found, concurrent_models=concurrent_models)
        if completed.stopped:
            self._stopped.append(completed.stopped)
            if len(self._stopped) + sum(bool(each.problem) for each in self._systems) == len(self._systems):
                raise completed.stopped
            self._plan.note(f"{completed.stopped} Their items are unscored.")
        return self._picked(system, from_completions(completed.table), rows)

    def _picked(self, system: System, table: pa.Table, rows: dict[str, int]) -> list[SystemResponses]:
        spool = self._plan.spool
        table = with_markers_as_errors(table, spool, self._plan.config.all_failure_markers)
        picked = (SystemResponses.picked(each, system.name, spool, table, rows, {}) for each in system.evaluations)
        return [
            retriever.with_chunks(each) if (retriever := system.retriever_for(each.evaluation)) else each
            for each in picked
        ]


def _spooled_by_question(
    inputs: Iterable[Input], message: Callable[[Input], str], spool: Spool
) -> tuple[list[str], Rows, Rows]:
    """The inputs' ids, and the prefix and the suffix of each one's message.

    The probe's inputs for one question share a prefix, which sends them to one replica. They are sorted, so that each
    follows the one with which it has the longest common beginning.
    """
    names: list[str] = []
    is_prefix: list[bool] = []

    def texts() -> Iterator[str]:
        for _, together in groupby(inputs, lambda shown: shown.question if shown.paragraphs else shown):
            messages = sorted((message(shown), shown.id) for shown in together)
            common = os.path.commonprefix([text for text, _ in messages])  # noqa: RUF071, since these aren't paths.
            names.extend(name for _, name in messages)
            is_prefix.extend([True, *[False] * len(messages)])
            yield common
            yield from (text[len(common) :] for text, _ in messages)

    ids = spool.add(texts()).to_numpy()
    starts = np.array(is_prefix, dtype=bool)
    return names, ids[starts][np.cumsum(starts)[~starts] - 1], ids[~starts]


def _retrievers_by_input(system: System) -> dict[str, "Retriever"]:
    return {
        shown.id: retriever
        for evaluation in system.evaluations
        if (retriever := system.retriever_for(evaluation))
        for (shown,) in evaluation.inputs
    }


def _for_a_function(shown: Input, is_told: bool) -> str:
    """Being told is part of the request, so a response from before the function asked to be told isn't reused."""
    told = {CLOSED_BOOK: True} if is_told and shown.setting == "closed_book" else {}
    return json.dumps(as_record(shown) | told)


def _side_by_side(
    systems: list[tuple[System, Lookup]],
    run: Callable[[System, Lookup, int], list[SystemResponses]],
    client: InferenceClient,
) -> Iterator[SystemResponses]:
    """Each on a thread of its own, where it waits for its turn on the cluster."""
    if not systems:
        return
    scheduler = client.connect()
    on_gpus = sum(bool(gpus_for_a_replica(system.config, cluster_has_gpus=True)) for system, _ in systems)
    with ThreadPoolExecutor(_MODELS_AT_ONCE) as pool:
        try:
            for future in as_completed(pool.submit(run, *each, max(1, on_gpus)) for each in systems):
                yield from future.result()
        except BaseException:
            scheduler.stop()
            pool.shutdown(cancel_futures=True)
            raise
