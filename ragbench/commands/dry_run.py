"""What a run would do, from its inputs and the store, with no model and no Ray."""

from collections import Counter
from typing import Any

import numpy as np

from ragbench import files
from ragbench.config import Config, JudgeConfig, load_dotenv
from ragbench.engines import engine_name, is_local
from ragbench.engines.chat import messages
from ragbench.errors import InputError
from ragbench.inference.client import InferenceClient
from ragbench.inference.models import Model, gpus_for_a_replica
from ragbench.inference.requests import Requests
from ragbench.judging.calibration import load_calibrations
from ragbench.judging.deciders import by_rule
from ragbench.judging.labelling import Labelling
from ragbench.judging.prompt_versions import follow_the_store
from ragbench.judging.screen_store import ScreenStore
from ragbench.judging.self_test import cases_to_put
from ragbench.judging.verdicts import Verdicts
from ragbench.pipeline.answer import Answering
from ragbench.pipeline.items import item_rows
from ragbench.plan import Plan, load_plan
from ragbench.plan.judges import is_classifier

# No tokenizer is loaded. English takes about four characters a token, and replies are guessed by their kind.
_CHARACTERS_A_TOKEN = 4
_REPLY_TOKENS = {"direct": 6, "reasoned": 45, "text": 150, "answer": 10, "supported": 20}


def estimate_work(config: Config, *, retry_failed: bool) -> dict[str, Any]:
    load_dotenv()
    plan = load_plan(config)
    # A run makes these checks too before it loads a model.
    Labelling(plan)
    calibrations = load_calibrations(plan)
    notes = _notes_on_read_only(config)
    if problems := [system.problem for system in plan.systems if system.problem]:
        raise InputError("\n".join(problems))
    client = InferenceClient(config, retry_failed=retry_failed, dry_run=True)
    answering = Answering(plan, client)
    models = [work_of(client, system.model, answering.requests(system)) for system in plan.systems if system.model]
    if plan.judges.main and config.judge:
        waiting = JudgeRequests(plan, answering, client)
        for model in plan.judges.in_turn:
            known, to_come = waiting.of(model)
            if config.judge.screen:
                store = ScreenStore(client, model, config.judge, calibrations)
                screened = store.read(known, client.look_up(model, known))[0]
                known = known.take(np.setdiff1d(np.arange(len(known)), screened))
            work = work_of(client, model, known, to_come)
            if len(cases := cases_to_put(plan, model, np.concatenate([known.prompt, to_come.prompt]), work["to_make"])):
                notes.append(f"{model}: its requests include {len(cases)} cases of the self-test.")
                work = work_of(client, model, known.joined(cases), to_come)
            models.append(work)
        notes += _judging_notes(plan, config.judge, models[-len(plan.judges.in_turn) :], waiting)
    systems = Counter(evaluation for evaluation, _ in plan.pairs())
    return {
        "evaluations": [
            {"benchmark": each.benchmark.name, "task": each.task.name, "items": len(each.items), "systems": count}
            for each, count in systems.items()
        ],
        "models": models,
        "matching": [entry for system in plan.systems for entry in system.matching],
        "notes": notes,
    }


class JudgeRequests:
    """What the judges would be asked: about the responses that exist, and those that are yet to come."""

    def __init__(self, plan: Plan, answering: Answering, client: InferenceClient) -> None:
        self._plan = plan
        every = (responses for system in plan.systems for responses in answering.stored_responses(system))
        judged = [responses for responses in every if responses.evaluation.is_judged]
        verdicts = Verdicts(plan, {responses: item_rows(responses, plan.schema) for responses in judged})
        by_rule(verdicts)
        follow_the_store(verdicts, plan, client)
        self._known = verdicts.requests(verdicts.open_rows())
        to_run = {system.name for system in plan.systems if system.model}
        prompts, prefixes = [np.empty(0, np.int16)], [np.empty(0, np.intp)]
        for responses in (each for each in judged if each.system in to_run):
            asks = plan.prompts.asks[responses.evaluation]
            awaited = asks.filter(responses.table["text"].take(asks["item"]).is_null())
            prompts.append(awaited["prompt"].to_numpy())
            prefixes.append(awaited["prefix"].to_numpy())
        prompt, typical = np.concatenate(prompts), plan.spool.add([" " * _REPLY_TOKENS["text"] * _CHARACTERS_A_TOKEN])
        suffix = typical.to_numpy().repeat(len(prompt))
        self._to_come = Requests(plan.spool, plan.prompts.all, prompt, np.concatenate(prefixes), suffix)
        self.awaited = len(prompt)

    def of(self, model: Model) -> tuple[Requests, Requests]:
        """Those of the checks that this judge decides first, or all for the fallback.

        Each of the second kind has a blank response of typical length.
        """
        judges = self._plan.judges
        own = judges.prompts_of(model, as_first=True) | (model.role == "fallback")
        known, to_come = (each.take(np.flatnonzero(own[each.prompt])) for each in (self._known, self._to_come))
        return judges.as_asked(model, known), judges.as_asked(model, to_come)


def _notes_on_read_only(config: Config) -> list[str]:
    """A dry run only reads, so a folder that is read-only is no error here. One that can't even be made is."""
    notes = []
    for folder in (config.output_dir, config.store_location):
        try:
            files.check_writable(folder)
        except InputError as error:
            # The default store is part of the run folder, and is made only when a run needs it.
            if not files.is_folder(folder if config.store else config.output_dir):
                raise
            notes.append(f"{error} A run needs to write there.")
    return notes


def _judging_notes(plan: Plan, config: JudgeConfig, work: list[dict[str, Any]], requests: JudgeRequests) -> list[str]:
    notes = []
    if awaited := requests.awaited:
        notes.append(f"{awaited:,} of the judge's requests await responses; rules and repeats will spare some.")
        if any(check.by_sentence for task in plan.tasks.values() for check in task.checks):
            notes.append("An awaited response counts as one sentence. Each further one takes a request of its own.")
    if config.mode == "cascade" or config.explain != "none":
        notes.append("The judge's second pass, for a cascade or explanations, depends on its first and is not counted.")
    if config.screen and any(each["to_make"] for each in work):
        notes.append("The screen may save many of the judge's requests. Only its samples can tell, so all are counted.")
    if passing := [check for check in plan.judges.own if plan.judges.of_check(check)[1:]]:
        notes.append(f"{plan.judges.main} also takes the {' and '.join(passing)} items that are left undecided.")
    if fallback := config.fallback:
        to_make = sum(each["to_make"] for each in work)
        every = requests.of(plan.judges.fallback) if plan.judges.fallback else ()
        tokens_each = sum(map(_characters, every)) // _CHARACTERS_A_TOKEN // max(sum(map(len, every)), 1)
        most = to_make if fallback.max_requests is None else fallback.max_requests
        each = [tokens_each, _REPLY_TOKENS[fallback.mode]]
        cost = f", for about {most * fallback.prices.of(*each):,.2f}" if fallback.prices else ""
        notes.append(
            f"The fallback, {fallback.model}, takes what the judge can't decide: up to {most:,} requests{cost}."
        )
    return notes


def work_of(client: InferenceClient, model: Model, requests: Requests, *to_come: Requests) -> dict[str, Any]:
    found = client.look_up(model, requests)
    lacking = [requests.take(found.first[found.lacking]), *to_come]
    count, prompt_tokens = sum(map(len, lacking)), sum(map(_characters, lacking)) // _CHARACTERS_A_TOKEN
    replies = sum(
        int(np.array([_REPLY_TOKENS[one.reply] for one in each.prompts])[each.prompt].sum()) for each in lacking
    )
    config = model.config
    if is_classifier(config):
        # It reads no rubric, and writes nothing.
        prompt_tokens = replies = 0
    return {
        "model": str(model),
        "engine": engine_name(config),
        "requests": found.reused + count,
        "stored": found.reused,
        "to_make": count,
        "prompt_tokens": prompt_tokens,
        "completion_tokens": replies,
        "gpus": gpus_for_a_replica(config, cluster_has_gpus=True) * (config.replicas or 1) if count else 0,
        "gpus_optional": is_local(config) and not gpus_for_a_replica(config, cluster_has_gpus=False),
        "cost": config.prices and config.prices.of(prompt_tokens, replies),
    }


def _characters(requests: Requests) -> int:
    """In all the messages of all the requests."""
    rubrics = [sum(len(turn["content"]) for turn in messages(each, "", as_json=True)) for each in requests.prompts]
    texts = (requests.spool.characters(ids).sum() for ids in (requests.prefix, requests.suffix))
    return int(np.array(rubrics)[requests.prompt].sum() + sum(texts))
