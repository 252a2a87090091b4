"""The requests that `doctor` sends a model: a seeded sample of those that the run would send."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ragbench.commands.dry_run import JudgeRequests
from ragbench.config import SystemConfig
from ragbench.inference.client import InferenceClient
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests
from ragbench.judging.self_test import cases_to_put
from ragbench.pipeline.answer import Answering
from ragbench.plan import Plan
from ragbench.plan.judges import Judges, is_classifier
from ragbench.plan.prompts import Prompts
from ragbench.spool import EMPTY, Spool
from ragbench.tasks import show_response
from ragbench.tasks.inputs import as_record, plain_input, show_input, system_prompt
from ragbench.tasks.tricky import tricky_cases
from ragbench.types import Item, Prompt

_QUESTION = "Which planet is nearest to the sun?"
_RESPONSE = "I could not find the answer to that question in the documents."


@dataclass(frozen=True)
class Sample:
    # Distinct requests: the longest, and then the others in a random order.
    requests: Requests
    # How many the run would make, after those in the store. None if that is unknown, and the requests are made up.
    to_make: int | None
    stored: int = 0
    # How many of those await a system's response, and may turn out to need no judge.
    awaited: int = 0
    # The systems that failed their check, whose responses a judge's count lacks.
    leaves_out: Sequence[str] = ()

    @property
    def prompts(self) -> list[Prompt]:
        return [self.requests.prompts[index] for index in np.unique(self.requests.prompt)]


class Sampler:
    """The store is read only to count what is left to do."""

    def __init__(self, plan: Plan | None, client: InferenceClient) -> None:
        self._plan, self._client = plan, client
        self._answering = plan and Answering(plan, client)

    def sample(self, model: Model, responses: Sequence[str]) -> Sample:
        """`responses` are those that systems have just given. For a judge, they stand for those that are to come."""
        if not (self._plan and self._answering):
            return Sample(_made_up(model), None)
        if model.role != "system":
            known, to_come = JudgeRequests(self._plan, self._answering, self._client).of(model)
            shown = known.spool.add(map(show_response, responses or [_RESPONSE])).to_numpy()
            to_come = replace(to_come, suffix=np.resize(shown, len(to_come)))
        else:
            (system,) = (each for each in self._plan.systems if each.name == model.name)
            known = self._answering.requests(system)
            to_come = known.take(np.arange(0))
        found = self._client.look_up(model, known)
        every = known.take(found.first).joined(to_come)
        to_make = len(found.lacking) + len(to_come)
        if model.role == "judge" and len(cases := cases_to_put(self._plan, model, every.prompt, to_make)):
            to_make += len(self._client.look_up(model, cases).lacking)
        failed = [f"system {each.name}" for each in self._plan.systems if not (each.model or each.config.responses)]
        return Sample(_shuffled(every) if len(every) else _made_up(model), to_make, found.reused, len(to_come), failed)


def _shuffled(requests: Requests) -> Requests:
    """A repeated request would find its whole prompt in the engine's cache."""
    rows = np.unique(requests.keys.dictionary_encode().indices.to_numpy(), return_index=True)[1]
    longest = rows[requests.sizes[rows].argmax()]
    return requests.take(np.concatenate([[longest], np.random.default_rng(0).permutation(rows[rows != longest])]))


def _made_up(model: Model) -> Requests:
    """One request that needs no input file."""
    config, spool = model.config, Spool()
    if model.role != "system":
        case = tricky_cases(["unanswerability" if is_classifier(config) else "equivalence"])[0]
        prompts = Prompts({}, [], spool)
        return Judges(prompts).as_asked(model, prompts.requests([case]))
    assert isinstance(config, SystemConfig)
    shown = plain_input(Item("", _QUESTION), "")
    text = json.dumps(as_record(shown)) if config.callable else show_input(shown, config.prompt)
    prompt = system_prompt("plain", config.prompt)
    return Requests(spool, (prompt,), np.zeros(1, np.int16), spool.add([text]).to_numpy(), np.full(1, EMPTY))
