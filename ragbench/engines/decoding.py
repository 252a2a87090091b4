"""Constrained replies from a local model, the same on vLLM and on Transformers.

We write the fixed parts of a reply, and the model fills the gaps, one Step each. So a reply always has its
form, no grammar is compiled, and the probabilities of a label or an answer can be read off directly.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from statistics import fmean

from ragbench.config import ModelConfig
from ragbench.engines.chat import ENOUGH_EVIDENCE, VERDICT_CUE, paragraph_ids, softmax
from ragbench.engines.template import Form
from ragbench.engines.tokens import Fork, Tokens, closing_spaces
from ragbench.types import Completion, Prompt

_MAX_TOKENS = {"direct": 1, "reasoned": 96, "sentence": 96, "text": 1024, "answer": 64, "supported": 64}
_THINKING_TOKENS = 8192
_LIST_TOKENS = 64
_CUE_TOKENS = 16
# The most tokens whose log-probabilities vLLM gives for one request.
_LABELS_A_STEP = 128
_ANSWER_ENDS = ('",', '"}', "\n")
# A model that won't write the choices as they are given may write them in one of these ways.
_OTHER_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str.capitalize,
    lambda choice: f"**{choice}",
    lambda choice: f"**{choice.capitalize()}",
    str.upper,
)
# Enough to see how a reply begins.
_FIRST_WORDS_TOKENS = 8
FIRST_PROMPT, _FIRST_QUESTION = Prompt("text"), "What is the capital of France?"


@dataclass(frozen=True, slots=True)
class Step:
    """Continue `ids`. With `labels`, give the log-probability that each of those tokens comes next instead."""

    ids: list[int]
    max_tokens: int = 1
    stop: tuple[str, ...] = ()
    allowed: list[int] | None = None
    labels: list[int] | None = None
    wants_logprobs: bool = False
    # Tokens that end the step, besides those with which the model's own settings end a reply.
    stop_ids: tuple[int, ...] = ()
    # Take the likeliest token each time, whatever the config's temperature.
    greedy: bool = False


@dataclass(frozen=True, slots=True)
class Generated:
    """The new tokens, with the one that completed a stop string, and their or the labels' log-probabilities."""

    ids: list[int]
    logprobs: list[float]
    finished: bool = True
    # How many of the step's `ids` the engine computed, and didn't find in its cache.
    computed: int = 0


Decoding = Generator[Step, Generated, Completion]


class Decoder:
    def __init__(self, tokens: Tokens, config: ModelConfig, context: int) -> None:
        self._tokens = tokens
        self._max_tokens = config.max_tokens
        self._thinking: bool = getattr(config, "thinking", False)
        self._context = context

    def first_look(self) -> Decoding:
        """Some models begin every reply with a thought, of which their template shows nothing. One question tells."""
        frame = self._tokens.frame(FIRST_PROMPT)
        ids = self._tokens.request(frame, _FIRST_QUESTION)
        if not frame.form.shows_thoughts and len(ids) + _FIRST_WORDS_TOKENS < self._context:
            self._tokens.template.learn_from((yield from self._first_words(ids)))
            self._tokens.frame.cache_clear()
        return Completion()

    def decode(self, prompt: Prompt, text: str) -> Decoding:
        frame = self._tokens.frame(prompt)
        # Text far beyond any context isn't worth tokenising.
        if len(text) > 64 * self._context:
            return self._too_long(f"{len(text):,} characters")
        ids, form = self._tokens.request(frame, text), frame.form
        budget = self._max_tokens or (_THINKING_TOKENS if self._thinking else _MAX_TOKENS[prompt.reply])
        reserved = {"direct": 1, "text": 1, "reasoned": _CUE_TOKENS + 1}.get(prompt.reply, _LIST_TOKENS + _CUE_TOKENS)
        cue = f"{VERDICT_CUE} " if prompt.reply == "reasoned" else form.after
        if prompt.reply in ("direct", "reasoned"):
            reserved += max((len(fork.path) for fork in self._tokens.forks(prompt.labels, cue)), default=0)
        if len(ids) + reserved >= self._context:
            return self._too_long(f"{len(ids):,} tokens")
        budget = min(budget, self._context - len(ids) - reserved)
        if prompt.reply == "direct":
            completion = yield from self._label(ids, prompt.labels, cue)
        elif prompt.reply == "reasoned":
            completion = yield from self._reasoned(ids, form, prompt.labels, cue, budget)
        elif prompt.reply == "sentence":
            completion = yield from self._sentence(ids, form, budget)
        elif prompt.reply == "text":
            completion = yield from self._text(ids, form, budget)
        else:
            completion = yield from self._answer(ids, form, budget, with_support=prompt.reply == "supported")
        return replace(completion, prompt_tokens=len(ids))

    def _label(self, ids: list[int], labels: tuple[str, ...], cue: str) -> Decoding:
        """The likeliest choice, if the model was about to write one of them."""
        steps, best = 0, 0.0
        for choices in dict.fromkeys([labels, *(tuple(map(spell, labels)) for spell in _OTHER_SPELLINGS)]):
            if len(set(choices)) < len(labels):
                continue
            forks = self._tokens.forks(choices, cue)
            if any(len(ids) + len(fork.path) >= self._context for fork in forks):
                continue
            probabilities, evidence = yield from self._probabilities(ids, len(labels), forks)
            if probabilities is None:
                return Completion(failure="no_verdict", error="the labels' probabilities are not numbers")
            steps, best = steps + len(forks), max(best, evidence)
            if evidence >= ENOUGH_EVIDENCE:
                label = labels[probabilities.index(max(probabilities))]
                return Completion(label=label, probabilities=tuple(probabilities), completion_tokens=steps)
        error = f"the choices ({', '.join(labels)}) have {best:.2%} of the model's probability between them"
        if len(ids) + _FIRST_WORDS_TOKENS < self._context:
            error += f"; it would write {(yield from self._first_words(ids))!r}"
        return Completion(failure="no_evidence", error=error, completion_tokens=steps)

    def _probabilities(
        self, ids: list[int], choices: int, forks: list[Fork]
    ) -> Generator[Step, Generated, tuple[list[float] | None, float]]:
        """Each choice's probability if at each fork the model may only go on with a choice, and the evidence.

        The evidence is the probability that the model, left to itself, writes a choice as far as the first fork.
        """
        probabilities, evidence = [1.0] * choices, 1.0
        for number, fork in enumerate(forks):
            tokens, logprobs = list(fork.branches), []
            for start in range(0, len(tokens), _LABELS_A_STEP):
                generated = yield Step(ids + fork.path, labels=tokens[start : start + _LABELS_A_STEP])
                logprobs += generated.logprobs
            if all(value == -math.inf for value in logprobs):
                return probabilities, 0.0
            if (shares := softmax(logprobs)) is None:
                return None, 0.0
            if number == 0:
                evidence = sum(map(math.exp, logprobs))
                for depth, token in enumerate(fork.path):
                    evidence *= math.exp((yield Step(ids + fork.path[:depth], labels=[token])).logprobs[0])
            # A choice that ends at this fork has several branches, one for each way to end.
            factors: dict[int, float] = defaultdict(float)
            for indices, share in zip(fork.branches.values(), shares, strict=True):
                for index in indices:
                    factors[index] += share
            for index, factor in factors.items():
                probabilities[index] *= factor
        return probabilities, evidence

    def _first_words(self, ids: list[int]) -> Generator[Step, Generated, str]:
        generated = yield Step(ids, _FIRST_WORDS_TOKENS, greedy=True)
        return self._tokens.decode(generated.ids, with_markers=True)

    def _sentence(self, ids: list[int], form: Form, budget: int) -> Decoding:
        stop, ends = ("\n", VERDICT_CUE.strip()), self._tokens.end_ids(form)
        generated = yield Step(ids, budget, stop, stop_ids=ends)
        text = _before(self._tokens.decode(_without_end(generated.ids, ends)), stop).strip()
        return Completion(text if generated.finished else f"{text} …", completion_tokens=len(generated.ids))

    def _reasoned(self, ids: list[int], form: Form, labels: tuple[str, ...], cue: str, budget: int) -> Decoding:
        # The label is read after the explanation in any case, so one that ran out of room loses no verdict.
        explanation = yield from self._sentence(ids, form, budget)
        written = self._tokens.encode_literally(closing_spaces(form.after) + explanation.text)[:budget]
        verdict = yield from self._label([*ids, *written, *self._tokens.encode(VERDICT_CUE)], labels, cue)
        spent = explanation.completion_tokens + verdict.completion_tokens
        return replace(verdict, text=explanation.text, completion_tokens=spent)

    def _text(self, ids: list[int], form: Form, budget: int) -> Decoding:
        ends = self._tokens.end_ids(form)
        generated = yield Step(ids, budget, stop_ids=ends)
        written = _without_end(generated.ids, ends)
        answer = form.answer_in(self._tokens.decode(written, with_markers=True))
        if not generated.finished or answer is None:
            return _cut_off(len(generated.ids))
        return Completion(self._tokens.without_markers(answer, written).strip(), completion_tokens=len(generated.ids))

    def _think(
        self, ids: list[int], form: Form, budget: int
    ) -> Generator[Step, Generated, tuple[list[int] | None, int]]:
        """The ids up to where the answer starts, or None if the thought didn't end, and the tokens spent on it."""
        mark, ends = form.thought.end_mark, self._tokens.end_ids(form)
        # A control token is in no decoded text, so only its id can stop the model.
        marker = self._tokens.marker_id(mark)
        stop, stop_ids = ((mark,), ends) if marker is None else ((), (*ends, marker))
        thought = yield Step(ids, budget, stop, stop_ids=stop_ids)
        if not thought.finished or len(thought.ids) >= budget:
            return None, len(thought.ids)
        written = self._tokens.decode(thought.ids, with_markers=True)
        if form.is_thinking(written) and mark in written:
            ids, rest = [*ids, *thought.ids], form.thought.closing.partition(mark)[2]
        else:
            rest = form.to_answer.removeprefix(form.after)
        return [*ids, *self._tokens.encode(rest.rstrip(" "))], len(thought.ids)

    def _answer(self, ids: list[int], form: Form, budget: int, *, with_support: bool) -> Decoding:
        spent = 0
        if self._thinking:
            to_answer, spent = yield from self._think(ids, form, budget)
            if to_answer is None:
                return _cut_off(spent)
            ids = to_answer
        ids = [*ids, *self._tokens.encode(closing_spaces(form.to_answer) + '{"answer": "')]
        generated = yield Step(ids, budget - spent, _ANSWER_ENDS, wants_logprobs=True)
        if not generated.finished:
            return _cut_off(spent + len(generated.ids))
        written = _before(self._tokens.decode(generated.ids), _ANSWER_ENDS).removesuffix('"')
        answer = Completion(
            text=_unescaped(written).strip(),
            confidence=self._confidence(generated, written),
            completion_tokens=spent + len(generated.ids),
        )
        if not with_support:
            return answer
        ids = [*ids, *self._tokens.encode_literally(f'{written}", "support": [')]
        listed = yield Step(ids, min(_LIST_TOKENS, self._context - len(ids)), ("]",), self._tokens.list_ids)
        # A list that never closes is the model repeating itself. Its complete ids still count as the prediction.
        numbers = re.findall(r"\d+" if listed.finished else r"\d+(?=\D)", self._tokens.decode(listed.ids))
        spent = answer.completion_tokens + len(listed.ids)
        return replace(answer, support=paragraph_ids(numbers), completion_tokens=spent)

    def _confidence(self, generated: Generated, written: str) -> float | None:
        """The mean log-probability of the tokens that spell the answer, without those that close it."""
        count = len(generated.ids)
        while count and self._tokens.decode(generated.ids[: count - 1]).startswith(written):
            count -= 1
        return fmean(generated.logprobs[:count]) if count else None

    def _too_long(self, size: str) -> Completion:
        error = f"the prompt has {size}, too long for a context of {self._context:,} tokens"
        return Completion(failure="too_long", error=error)


def _cut_off(count: int) -> Completion:
    error = f"the reply was cut off after {count:,} tokens; raise max_tokens or the context"
    return Completion(failure="cut_off", error=error, completion_tokens=count)


def _without_end(ids: list[int], ends: tuple[int, ...]) -> list[int]:
    return ids[:-1] if ids and ids[-1] in ends else ids


def _before(text: str, stops: tuple[str, ...]) -> str:
    return re.split("|".join(map(re.escape, stops)), text, maxsplit=1)[0]


def _unescaped(written: str) -> str:
    try:
        return str(json.loads(f'"{written}"'))
    except ValueError:
        return written
