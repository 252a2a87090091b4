"""The OpenAI API, and any other server that speaks it. docs/servers.md describes what this does with each reply.

This file decides what to ask: again, with more tokens, or without a parameter. connection.py gets a request to the
server, dialect.py builds it, and replies.py and refusals.py read what comes back.
"""

import asyncio
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from ragbench.config import SystemConfig
from ragbench.engines.base import Launch
from ragbench.engines.connection import Call, Connection, GivenUpError, RefusedError
from ragbench.engines.dialect import LIMITS, Body, Dialect, find_dialect
from ragbench.engines.refusals import Refusal
from ragbench.engines.replies import dig, is_cut_off, read_choice
from ragbench.engines.sources_in_reply import chunks_at, why_no_chunks
from ragbench.engines.token_counts import LONG_LIMIT, SMALLEST_CONTEXT, ReplyLimit, billed_tokens, overran, truncation
from ragbench.errors import ModelError
from ragbench.redaction import hide_in_response
from ragbench.types import OVER_BUDGET, Completion, Prompt

DEFAULT_CONCURRENCY = 32

_UNREADABLE_TRIES = 3
# After so many refusals in a row, the server is tested again: its model or the key may have been withdrawn.
_REFUSALS_TO_DOUBT = 8
_PADDING_TOKENS = 16


@dataclass
class _Request:
    prompt: Prompt
    text: str
    # The most tokens that its reply may have. None leaves that to the server.
    limit: int | None
    # All the replies that it was billed for, those to its neutral requests included.
    replies: list[Any] = field(default_factory=list)
    # Of its last reply.
    latency_s: float | None = None

    def form(self, dialect: Dialect) -> tuple[object, ...]:
        """Requests of one form differ only in their text."""
        return self.prompt.reply, self.prompt.labels, bool(self.prompt.rubric), self.limit, dialect.limit_names


class _OutdatedError(Exception):
    """The request has a feature that the server has since refused, and must be built again."""


class OpenAIEngine:
    def __init__(self, launch: Launch) -> None:
        self._config, self._note = launch.config, launch.note
        self.capacity = launch.config.concurrency or DEFAULT_CONCURRENCY
        self._connection = Connection(launch, self.capacity)
        self._limit = ReplyLimit(launch.config.max_tokens)
        self._dialect = Dialect(launch.config)
        self._left_out = lru_cache(self._dialect.left_out)
        # The forms that the server takes. If it refuses a request of such a form, the item is the cause.
        self._accepted: set[tuple[object, ...]] = set()
        self._refusals_in_a_row = 0
        # The most tokens of a prompt that the server is known to have read whole.
        self._longest_whole = SMALLEST_CONTEXT
        self._testing = asyncio.Lock()
        self._stopped: ModelError | None = None
        self._retrieved_path: str | None = getattr(launch.config, "retrieved_path", None)
        self._has_lacked_chunks = False

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        request = _Request(prompt, text, self._limit.first(prompt))
        completion = OVER_BUDGET
        try:
            for _ in range(_UNREADABLE_TRIES):
                completion = await self._read_reply(request)
                if completion.failure not in ("no_verdict", "error"):
                    break
        except GivenUpError as error:
            completion = completion if error.completion is OVER_BUDGET else error.completion
        except RefusedError as error:
            completion = _failure(error.refusal)
        except ModelError as error:
            self._stopped = error
            raise
        key, billed = [self._connection.key], [billed_tokens(reply) for reply in request.replies]
        return replace(
            completion,
            text=hide_in_response(completion.text, key),
            retrieved=completion.retrieved and tuple(hide_in_response(each, key) for each in completion.retrieved),
            retrieved_ids=completion.retrieved_ids
            and tuple(hide_in_response(each, key) for each in completion.retrieved_ids),
            latency_s=None if completion.failure else request.latency_s,
            prompt_tokens=sum(prompt for prompt, _ in billed),
            completion_tokens=sum(written for _, written in billed),
        )

    async def close(self) -> None:
        await self._connection.close()

    async def _read_reply(self, request: _Request) -> Completion:
        body, reply, left_out = await self._post(request)
        from_ollama, too_much = dig(reply, "system_fingerprint") == "fp_ollama", overran(body, reply)
        # Ollama ignores the limit's newer name, and a model that never stops would give no count to show it.
        if self._dialect.limit_names == LIMITS and (too_much or from_ollama):
            self._dialect = replace(self._dialect, limit_names=LIMITS[::-1])
        if error := await self._cut_prompt(request, body, reply, from_ollama):
            return Completion(failure="too_long", error=error)
        if too_much and body != self._dialect.body(request.prompt, request.text, request.limit):
            return await self._read_reply(request)
        has_our_limit = request.limit in (body.get(name) for name in LIMITS)
        if has_our_limit and self._limit.should_raise(request.limit, is_cut_off(reply)):
            request.limit = LONG_LIMIT
            return await self._read_reply(request)
        completion = read_choice(request.prompt, reply)
        if is_cut_off(reply) and body.keys().isdisjoint(LIMITS):
            completion = replace(completion, error="the reply was cut off by the server's own limit or context")
        if self._retrieved_path and request.prompt.reply == "text" and not completion.failure:
            completion = self._with_chunks(completion, reply, self._retrieved_path)
        return replace(completion, refused=left_out) if left_out else completion

    def _with_chunks(self, completion: Completion, reply: Any, path: str) -> Completion:
        """A reply without them keeps its response, and is unscored only where a task needs chunks."""
        if chunks := chunks_at(reply, path):
            return replace(completion, retrieved=chunks.texts, retrieved_ids=chunks.ids)
        if not self._has_lacked_chunks:
            self._has_lacked_chunks = True
            self._note(why_no_chunks(reply, path))
        return completion

    async def _cut_prompt(self, request: _Request, body: Body, reply: Any, from_ollama: bool) -> str | None:
        """The error, if the server read only a part of the prompt."""
        remedy = "Give the server a longer context"
        if isinstance(self._config, SystemConfig):
            if self._config.shortens_prompts:
                return None
            remedy += " or, if it drops text on purpose, set shortens_prompts"
        sign = truncation(body, reply) or (from_ollama and await self._full_context(request, reply))
        return f"the prompt is too long: {sign}. {remedy}, and run again with --retry-failed" if sign else None

    async def _full_context(self, request: _Request, reply: Any) -> str | None:
        """A slight cut shows only in that the server reads no more of a longer prompt. Each record length is tested."""
        counted, _ = billed_tokens(reply)
        if counted > self._longest_whole:
            longer = self._dialect.body(request.prompt, request.text + " x" * _PADDING_TOKENS, limit=1)
            request.replies.append(padded := await self._connection.post(Call(longer)))
            if billed_tokens(padded)[0] < counted + _PADDING_TOKENS // 2:
                return f"the server read {counted:,} tokens, and no more of a longer prompt"
            self._longest_whole = max(self._longest_whole, counted)
        return None

    async def _post(self, request: _Request) -> tuple[Body, Any, tuple[str, ...]]:
        """The body that the server accepted, its reply, and the refused features that the body left out."""
        while True:
            dialect = self._dialect
            form, left_out = request.form(dialect), self._left_out(request.prompt) if dialect.refused else ()
            body = dialect.body(request.prompt, request.text, request.limit)
            call = Call(body, partial(self._check_current, dialect), doubtful=form not in self._accepted)
            try:
                request.replies.append(await self._connection.post(call))
            except _OutdatedError:
                continue
            except RefusedError as error:
                # A 500 that proves to be no parameter's fault gets the rest of its tries.
                if await self._adapt(request, dialect, error.refusal) or error.refusal.may_pass:
                    continue
                # Our own limit may be more than the context has room for, or less than the model needs to think.
                unlimited = dialect.body(request.prompt, request.text)
                if self._limit.fixed or body == unlimited or not error.refusal.may_concern_length:
                    raise
                request.limit = None
                if form in self._accepted:
                    self._accepted.add(request.form(dialect))
                continue
            request.latency_s = call.latency_s
            self._accepted.add(form)
            self._refusals_in_a_row = 0
            return body, call.reply, left_out

    async def _check_current(self, dialect: Dialect) -> None:
        """Requests wait while the server is tested, since they may be about to change."""
        if self._testing.locked():
            async with self._testing:
                pass
        if self._stopped:
            raise self._stopped
        if dialect is not self._dialect:
            raise _OutdatedError

    async def _adapt(self, request: _Request, sent_in: Dialect, refusal: Refusal) -> bool:
        """Find out whether the server refuses more than this item. True if the request now has a better chance."""
        async with self._testing:
            if self._stopped or sent_in is not self._dialect:
                return True
            self._refusals_in_a_row += 1
            if request.form(sent_in) in self._accepted and self._refusals_in_a_row < _REFUSALS_TO_DOUBT:
                return False
            self._refusals_in_a_row = 0
            try:
                found = await self._test(request, refusal)
            except GivenUpError as error:
                # The test showed nothing, so nothing is given up but this request.
                gave_up = Completion(failure="error", error=str(refusal))
                raise GivenUpError(error.completion if error.completion is OVER_BUDGET else gave_up) from None
            if isinstance(found, Refusal) and not found.may_pass:
                self._connection.refuses_everything(found)
                return True
            self._accepted.add(request.form(sent_in))
            if isinstance(found, Refusal) or found.refused == self._dialect.refused:
                return False
            if self._limit.fixed and found.refused.issuperset(LIMITS):
                raise ModelError(f"its server refuses max_tokens: {self._limit.fixed} ({refusal})")
            self._dialect, self._left_out = found, lru_cache(found.left_out)
            self._note(f"the server refuses {', '.join(sorted(found.refused))}; going on without")
            return True

    async def _test(self, request: _Request, refusal: Refusal) -> Dialect | Refusal:
        async def ask(body: Body) -> Refusal | None:
            try:
                request.replies.append(await self._connection.post(Call(body, neutral=True, doubtful=True)))
            except RefusedError as error:
                return error.refusal
            return None

        again = await ask(self._dialect.neutral_body(request.prompt, request.limit))
        if again is None or (again.may_pass and not refusal.may_pass):
            return self._dialect
        return await find_dialect(self._dialect, request.prompt, request.limit, again, ask)


def _failure(refusal: Refusal) -> Completion:
    if refusal.too_long:
        return Completion(failure="too_long", error=f"the prompt is too long ({refusal})")
    return Completion(failure="error", error=str(refusal))
