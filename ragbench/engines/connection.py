"""Gets one request to an OpenAI-compatible server: its address, its key, rate limits, retries and outages.

The SDK sends the requests and waits between attempts, by its back-off or the server's `Retry-After`. Each of its
attempts passes through `Connection._attempt`, which applies the rate limits and decides whether to try again.
"""

import asyncio
import json
import re
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import aiohttp
import httpx2
import openai
from openai.lib import rate_limit_retry_budget
from pydantic_core import to_json

from ragbench.config.schema import API_VERSION
from ragbench.engines.base import Launch
from ragbench.engines.dialect import Body, Dialect
from ragbench.engines.refusals import Refusal, read_refusal
from ragbench.engines.token_counts import most_tokens
from ragbench.errors import ModelError, ServerDownError
from ragbench.types import OVER_BUDGET, Completion

# A request is given up at this many strikes. An error is one, if the server was serving others meanwhile.
_STRIKES = 10
_TIMEOUT_STRIKES = 3
# Lifts the SDK's limit of two minutes on a `Retry-After`, since `outage_s` is the limit here.
_RETRY_BUDGET_S = 30 * 24 * 3600
_MOST_REDIRECTS = 5
_PATH = "/chat/completions"

# The SDK's headers about its own platform. Its time for a request grows with the square of the number of headers.
_NO_PLATFORM_HEADERS = {
    f"X-Stainless-{name}": openai.omit
    for name in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async", "Retry-Count")
}
# For each option that is left out, the SDK makes a deep copy of its default.
_OPTIONS: openai.RequestOptions = {
    "params": {},
    "security": {"bearer_auth": True},
    "max_retries": sys.maxsize,
    # The SDK's limit is on each read, which a server that sends keep-alive spaces never reaches.
    "timeout": None,
}
# The SDK fills these from the environment, whatever the server.
_NO_ACCOUNT_HEADERS = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
# The SDK insists on a key, and so do some servers that accept any.
_NO_KEY = "none"

_Send = Callable[[], Awaitable[httpx2.Response]]


@dataclass
class Call:
    """One request, through all its attempts."""

    body: Body
    # Awaited before each attempt. It may raise, to keep the request from being sent.
    before_sending: Callable[[], Awaitable[None]] | None = None
    # A neutral request tests the server, and so doesn't wait behind the items' requests.
    neutral: bool = False
    # Whether three 500s from a server that is well count as a refusal. llama.cpp refuses a system message so.
    doubtful: bool = False
    # Whether it is given up at its first failure.
    once: bool = False

    # The server's JSON, once an attempt has succeeded.
    reply: Any = field(default=None, init=False)
    # How long that attempt took, without the waits and the failed attempts before it.
    latency_s: float | None = field(default=None, init=False)
    tokens: int = field(default=0, init=False)
    # Whether it is sent while the default key is held back.
    key_withheld: bool = field(default=False, init=False)
    failures: int = field(default=0, init=False)
    strikes: int = field(default=0, init=False)
    last_error: str = field(default="", init=False)
    # When it began or last failed.
    since: float = field(default_factory=time.monotonic, init=False)
    # Expiring this interrupts the SDK's wait before the next attempt.
    deadline: asyncio.Timeout = field(init=False)


# The SDK's callbacks aren't told which request they are for.
_call: ContextVar[Call] = ContextVar("call")


class RefusedError(Exception):
    """The server won't take this request as it is. That may be the item's fault, a parameter's or the server's."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


class GivenUpError(Exception):
    """The request kept failing, or `max_requests` is spent."""

    def __init__(self, completion: Completion) -> None:
        self.completion = completion


class _RetryableError(httpx2.RequestError):
    """A failure that may pass, which the SDK retries. It has a `refusal` and a `response` if the server gave one."""

    def __init__(
        self, message: str, strikes: int = 1, refusal: Refusal | None = None, response: httpx2.Response | None = None
    ) -> None:
        super().__init__(message)
        self.strikes, self.refusal, self.response = strikes, refusal, response


class _KeyAddedError(Exception):
    """The request lacks the key that the server is sent from now on, and must be built again."""


class _HttpClient(openai.DefaultAioHttpClient):
    """Hands each attempt to the connection. Event hooks would see neither time-outs nor connection errors."""

    def __init__(self, attempt: Callable[[_Send], Awaitable[httpx2.Response]], connections: int) -> None:
        super().__init__(limits=httpx2.Limits(max_connections=connections))
        self._attempt = attempt
        # The SDK sets these itself, or aiohttp does. Merging them into each request takes time.
        for name in ("Accept", "Connection", "User-Agent"):
            self.headers.pop(name, None)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # The body is read as part of the attempt.
        return await self._attempt(
            partial(self._follow, request, options | {"stream": False, "follow_redirects": False})
        )

    async def _follow(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        """Only a 307 or a 308 is followed. The other redirects turn a POST into a GET, which drops its body."""
        for _ in range(_MOST_REDIRECTS):
            response = await super().send(request, **options)
            if response.status_code not in (307, 308) or response.next_request is None:
                break
            request = response.next_request
            # httpx keeps the key from another host, but knows only this header for it.
            if "Authorization" not in request.headers:
                request.headers.pop("api-key", None)
        return response


class Connection:
    def __init__(self, launch: Launch, connections: int) -> None:
        self._config = config = launch.config
        self._launch = launch
        self._key = launch.api_key.get_secret_value() if launch.api_key else None
        # A server that the config gives no key gets the default one only after refusing to work without it.
        self._key_withheld = bool(self._key) and not launch.trusted and "api_key_env" not in config.model_fields_set
        address, _, self._api_version = (config.base_url or "").partition("?")
        if self._api_version and not API_VERSION.fullmatch(self._api_version):
            raise ModelError("its address must hold no query but api-version; put the key in api_key_env's variable")
        self._client = openai.AsyncOpenAI(
            base_url=address.rstrip("/").removesuffix(_PATH) or None,
            api_key=_NO_KEY,
            http_client=_HttpClient(self._attempt, connections),
            on_retry=self._on_retry,
        )
        self._use_key(None if self._key_withheld else self._key)
        self._address = str(self._client.base_url).rstrip("/") + _PATH
        self._url = f"{self._address}?{self._api_version}" if self._api_version else self._address
        self._one_at_a_time = asyncio.Lock()
        self._checking_health = asyncio.Lock()
        self._last_success = 0.0
        self._down_since: float | None = None
        self._paused_until = 0.0

    @property
    def key(self) -> str:
        """What the server is being sent."""
        return self._client.api_key

    async def close(self) -> None:
        await self._client.close()

    async def post(self, call: Call) -> Any:
        """The server's reply. It raises RefusedError, GivenUpError, or ModelError if no request can succeed."""
        content = to_json(call.body)
        call.tokens = most_tokens(call.body, len(content))
        outer = _call.set(call)
        try:
            async with asyncio.timeout(None) as call.deadline:
                while True:
                    call.key_withheld = self._key_withheld
                    with suppress(_KeyAddedError), rate_limit_retry_budget(_RETRY_BUDGET_S):
                        # The SDK's raw `post` skips its typed wrapping, which costs more than all the rest.
                        await self._client.post(
                            self._url, content=content, cast_to=httpx2.Response, options=self._options
                        )
                        return call.reply
        except (TimeoutError, openai.RateLimitError):
            raise ModelError(f"its server asks to wait longer than outage_s ({call.last_error})") from None
        finally:
            _call.reset(outer)

    def refuses_everything(self, refusal: Refusal) -> None:
        """Given the refusal of the plainest request, raise its cause, unless sending the default key may cure it."""
        # Gemini gives a 400 for a wrong key, at times with no code. A neutral request has no item to be quoted.
        about_a_key = "API_KEY_INVALID" in refusal.codes or re.search("api.key", refusal.message, re.IGNORECASE)
        if refusal.status in (404, 405) or "model_not_found" in refusal.codes:
            versioned = self._api_version or re.search("/v[0-9]", self._client.base_url.path)
            hint = "" if versioned else ". Or base_url is incomplete: for most servers it ends in /v1"
            raise ModelError(f"{self._address} doesn't know the model {self._config.model} ({refusal}){hint}")
        if refusal.status != 403 and not about_a_key:
            raise ModelError(f"its server refuses every request ({refusal})")
        self._add_key(refusal)

    def _use_key(self, key: str | None) -> None:
        self._client.api_key = key or _NO_KEY
        headers: dict[str, Any] = _NO_PLATFORM_HEADERS | ({} if self._launch.trusted else _NO_ACCOUNT_HEADERS)
        self._options = _OPTIONS.copy()
        # Azure's versioned addresses take the key in a header of their own.
        self._options["headers"] = headers | ({"api-key": key} if key and self._api_version else {})

    def _add_key(self, refusal: Refusal) -> None:
        """Send the default key from now on, if the server has served nothing without it. Otherwise stop."""
        variable = self._config.api_key_env
        if self._key and not self._key_withheld:
            raise ModelError(f"its server refuses the key in {variable} ({refusal})")
        if self._key is None or self._last_success:
            raise ModelError(f"its server asks for a key ({refusal}). Set api_key_env to the variable that holds it")
        self._key_withheld = False
        self._use_key(self._key)
        self._launch.note(
            f"{self._client.base_url.netloc.decode()} refused a request without a key, so it is sent the one in "
            f"{variable}. Set api_key_env to the variable that holds its own key, or to null to send none."
        )

    async def _attempt(self, send: _Send) -> httpx2.Response:
        """One of the SDK's attempts. It tries again after a _RetryableError or a 429, and after nothing else."""
        call = _call.get()
        try:
            # Until the server has accepted a request, a wrong key or a refused setting should cost only one.
            if not call.neutral and not self._last_success and self._down_since is None:
                async with self._one_at_a_time:
                    if not self._last_success and self._down_since is None:
                        return await self._send(call, send)
            return await self._send(call, send)
        except _RetryableError as error:
            if call.once:
                raise GivenUpError(Completion(failure="error", error=str(error))) from None
            await self._count_failure(call, error)
            if error.response is None or error.refusal is None:
                raise
            waits = {name: value for name, value in error.response.headers.items() if name.startswith("retry-after")}
            if not waits and error.refusal.wait_s:
                waits = {"retry-after": str(error.refusal.wait_s)}
            # Only after a 429 does the SDK honour a `Retry-After` of any length.
            return httpx2.Response(429, headers=waits, request=error.response.request)

    async def _send(self, call: Call, send: _Send) -> httpx2.Response:
        while (pause := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        if call.before_sending:
            await call.before_sending()
        if call.key_withheld != self._key_withheld:
            raise _KeyAddedError
        if not await self._launch.permit(call.tokens):
            raise GivenUpError(OVER_BUDGET)
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self._config.timeout_s):
                response = await send()
            call.latency_s = time.perf_counter() - started
        except TimeoutError:
            raise _RetryableError(f"no reply within {self._config.timeout_s:g} s", _TIMEOUT_STRIKES) from None
        except (httpx2.RequestError, aiohttp.ClientError, OSError) as error:
            cause = error.__cause__ or error
            raise _RetryableError(f"connection to {self._address} failed: {type(cause).__name__}: {cause}") from None
        try:
            call.reply = json.loads(response.content)
        except (ValueError, RecursionError):
            if response.is_success:
                raise _RetryableError("the reply is not JSON") from None
            call.reply = None
        if refusal := read_refusal(response.status_code, call.reply, response.content):
            if refusal.rate_limited:
                await self._launch.refund()
            raise self._meaning(call, refusal, response)
        self._last_success, self._down_since = time.monotonic(), None
        return response

    def _meaning(self, call: Call, refusal: Refusal, response: httpx2.Response) -> Exception:
        """Stop the model, try again, or leave the refusal to the engine."""
        if response.next_request:
            moved = response.next_request.url
            moved = moved.copy_with(path=moved.path.rstrip("/").removesuffix(_PATH) or "/")
            return ModelError(f"its server redirects to {moved} (HTTP {refusal.status}). Put that address in base_url")
        if refusal.no_quota:
            return ModelError(f"its quota is used up ({refusal})")
        if refusal.may_pass:
            # A rate limit is the request's fault only if it is too large ever to fit.
            allowed = response.headers.get("x-ratelimit-limit-tokens", "")
            too_large = allowed.isdecimal() and call.tokens > int(allowed) > 0
            return _RetryableError(str(refusal), int(too_large or not refusal.rate_limited), refusal, response)
        if call.key_withheld != self._key_withheld:
            return _KeyAddedError()
        if refusal.status == 401:
            self._add_key(refusal)
            return _KeyAddedError()
        return RefusedError(refusal)

    async def _count_failure(self, call: Call, error: _RetryableError) -> None:
        """The outage breaker: give up the request if only it keeps failing, and the model if all do for `outage_s`."""
        call.failures += 1
        call.last_error = str(error)
        self._down_since = self._down_since or time.monotonic()
        if error.strikes and call.failures > 2 and self._last_success < call.since:
            await self._check_health()
        if self._last_success >= call.since:
            if call.doubtful and call.failures > 2 and error.refusal and error.refusal.status == 500:
                raise RefusedError(error.refusal)
            call.strikes += error.strikes
            if call.strikes >= _STRIKES:
                raise GivenUpError(Completion(failure="error", error=f"{error} ({call.failures} tries)"))
        elif call.failures > 2 and self._down_since:
            outage = self._config.outage_s
            self._launch.note(f"the server is failing ({error}); trying again for up to {outage:g} s")
            if time.monotonic() - max(self._down_since, self._paused_until) > outage:
                raise ServerDownError(f"its server has failed for over {outage:g} s: {error}")
        call.since = time.monotonic()

    async def _check_health(self) -> None:
        """Send one trivial request, to tell a server that is down from one that fails on a certain request."""
        if not self._checking_health.locked():
            async with self._checking_health:
                with suppress(GivenUpError, RefusedError):
                    await self.post(Call(Dialect(self._config).health_check(), neutral=True, once=True))

    def _on_retry(self, event: openai.RetryEvent) -> None:
        """The SDK delays one request for a `Retry-After`. Pause the others too, or stop if it is too long."""
        wait, now = event.server_delay or 0, time.monotonic()
        if wait > self._config.outage_s:
            call = _call.get()
            call.last_error = f"{wait:g} s, with {call.last_error}"
            # The SDK ignores an exception raised here.
            call.deadline.reschedule(0)
        elif wait > 0 and now - (self._down_since or now) <= self._config.outage_s:
            self._paused_until = max(self._paused_until, now + wait)
