"""The user's own Python function, plain or async, as a system under test: finding it, and calling it."""

import asyncio
import copy
import inspect
import json
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ragbench import plugins
from ragbench.config import SystemConfig
from ragbench.errors import InputError
from ragbench.inference.requests import digest
from ragbench.inference.returned import read_returned
from ragbench.types import Completion

DEFAULT_CONCURRENCY = 8
# The parameter by which a function asks to be told when it must not retrieve.
CLOSED_BOOK = "closed_book"


def find_function(config: SystemConfig) -> Callable[..., Any]:
    """The function, checked to take `(question, paragraphs, **params)`."""
    function = plugins.load(config.callable) if isinstance(config.callable, str) else config.callable
    if not callable(function):
        raise InputError(f"{config.callable} is not a function.")
    try:
        inspect.signature(function).bind("", [], **_defaults(function) | config.params)
    except TypeError as error:
        raise InputError(f"the function must take (question, paragraphs, **params): {error}.") from error
    except ValueError:
        pass  # Some compiled functions have no signature to check.
    found: Callable[..., Any] = function
    return found


def names_closed_book(function: Callable[..., Any]) -> bool:
    """`**params` doesn't count, since such a function may never look."""
    try:
        parameter = inspect.signature(function).parameters.get(CLOSED_BOOK)
    except ValueError:
        return False
    return parameter is not None and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {CLOSED_BOOK: False} if names_closed_book(function) else {}


def source_fingerprint(config: SystemConfig, function: Callable[..., Any]) -> str | None:
    """The hash of the module that defines the function, and of the one that the config names. None with no source.

    A notebook's module has no source, so there the function's own counts.
    """
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    named = sys.modules.get(config.callable.partition(":")[0]) if isinstance(config.callable, str) else None
    sources = {_source(inspect.getmodule(function)) or _source(function), _source(named)} - {""}
    return digest(sorted(sources)) if sources else None


def _source(defined: Any) -> str:
    try:
        return inspect.getsource(defined)
    except (OSError, TypeError):
        return ""


class FunctionCaller:
    """Whatever a call raises or returns becomes a Completion. Only ending its process can stop one that hangs."""

    def __init__(self, config: SystemConfig) -> None:
        self._function = find_function(config)
        self._params = _defaults(self._function) | config.params
        # The calls of an async function share one loop, since they may share a client that is bound to it.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, name="function", daemon=True).start()

    def call(self, record: str) -> Completion:
        """`record` is an input as JSON. Several threads may call at once."""
        shown = json.loads(record)
        params = copy.deepcopy(self._params) | ({CLOSED_BOOK: True} if shown.get(CLOSED_BOOK) else {})
        started = time.perf_counter()
        try:
            value = self._function(shown["question"], shown["paragraphs"], **params)
            if inspect.isawaitable(value):
                value, error = asyncio.run_coroutine_threadsafe(_outcome(value), self._loop).result()
                if error is not None:
                    raise error
            # Reading runs the user's code too, if the value holds a generator.
            return replace(read_returned(value), latency_s=time.perf_counter() - started)
        except BaseException as error:
            return Completion(failure="error", error=f"the function raised {type(error).__name__}: {error}")

    def _run_loop(self) -> None:
        # A task that the function started stops the loop if it exits.
        while True:
            with suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()


async def _outcome(value: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """The result or the exception. asyncio would act on a CancelledError or a SystemExit, and not pass it on."""
    try:
        return await value, None
    except BaseException as error:
        return None, error
