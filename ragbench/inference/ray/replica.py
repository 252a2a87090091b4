"""One replica of a model: it loads its engine, and runs blocks of requests on it until it is ended or can't go on."""

import asyncio
import atexit
import gc
import itertools
import json
import multiprocessing
import os
import re
import signal
import socket
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent import futures
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from urllib.request import getproxies_environment

import pyarrow as pa
import ray
from filelock import FileLock
from ray.exceptions import RayError, RayTaskError

from ragbench.engines import Engine, EngineDiedError, Launch, auto_runtime, engine_kind, engine_name, start_engine
from ragbench.engines.local import usable_cores
from ragbench.errors import ModelError, ModelUnavailableError, RagbenchError, describe_bug
from ragbench.inference.ray.blocks import ANY_BLOCK, WHOLE_BLOCK, Claim
from ragbench.inference.ray.isolation import IsolatedFunction
from ragbench.inference.requests import RESULT, completion_table, pack, unpack
from ragbench.redaction import hide_in_response, redact, secret_settings, secret_variables
from ragbench.types import Completion, Prompt

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_REPORT_EVERY_S = 0.25
_REPORTS_TO_A_HEARTBEAT = 12
_LONGEST_ERROR = 1000
_EXIT_S = 10
_CRASHED = Completion(failure="crashed", error="this request crashes the engine")
_HEALTH_CHECK = "Reply with the word OK."


class Content(NamedTuple):
    """What a replica needs to run a block. The first two are references to objects in Ray's store."""

    prompts: Any
    packed_requests: Any
    # Whether each request must ask the coordinator for its turn.
    rate_limited: bool


class _Request(NamedTuple):
    block: int
    row: int
    prompt: Prompt
    text: str


class Replica:
    def __init__(self, name: str, coordinator: Any, references: list[Any]) -> None:
        """Returns once the model has loaded. `references` are to the driver's environment and to the launch."""
        # Ray would allow one thread, since the replica reserves at most one CPU.
        if not ray.get_gpu_ids():
            os.environ["OMP_NUM_THREADS"] = str(usable_cores())
        # Fetching the launch may import a user's module, which may read the variables.
        variables = ray.get(references[0]).apply()
        launch: Launch = ray.get(references[1])
        self._name, self._coordinator = name, coordinator
        self._claiming, self._feeding = threading.Lock(), asyncio.Lock()
        self._prompts: dict[Any, Sequence[Prompt]] = {}
        self._rate_limited = False
        self._finished: deque[tuple[_Request, Completion]] = deque()
        self._reporting, self._next_report = threading.Lock(), 0.0
        self._running: set[asyncio.Task[None]] = set()
        self._stopped_by: futures.Future[Exception] = futures.Future()
        config, kind = launch.config, engine_kind(launch.config)
        settings = list(secret_settings([config.options, getattr(config, "params", {}), getproxies_environment()]))
        self._secrets = [*settings, launch.api_key.get_secret_value()] if launch.api_key else settings
        # What the model was given, and so could repeat. A user's own code has the environment too. An API's key is
        # left to its engine, which knows whether it was sent.
        self._given = settings if kind.needs_key or kind.is_local else [*settings, *secret_variables()]
        self._runtime = auto_runtime(config, launch.on_gpu) if engine_name(config) == "auto" else None
        # Whether the engine is known to work here. An API or a function has no engine that a request could break.
        self._works = kind.needs_key or engine_name(config) == "function"
        reports = threading.Thread(target=self._report_until_stopped, name="reports", daemon=True)
        reports.start()
        try:
            self._load(launch, variables)
        except BaseException as error:
            self._stop(error if isinstance(error, ModelError) else ModelUnavailableError(_load_failure(error)))
            reports.join()

    def run(self, number: int) -> None:
        """Ray Data calls this on several threads at once, each time with one block's number."""
        try:
            while not self._stopped_by.done() and self._run_block(number):
                pass
        except Exception as error:
            self._stop(error)
        if self._stopped_by.done():
            # The process is about to end. Ray deals an unfinished row again when it has started anew.
            threading.Event().wait()

    def _load(self, launch: Launch, variables: Collection[str]) -> None:
        def note(message: str) -> None:
            self._coordinator.note.remote(redact(message, self._secrets))

        # By default the garbage collector would take a fifth of the time to import vLLM, and a tenth of an API's,
        # on objects that are still in use.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with _alone_on_its_card(launch):
            name, self._engine = _start(replace(launch, note=note, permit=self._permit, refund=self._refund), variables)
        self._slots = asyncio.Semaphore(self._engine.capacity)
        gc.freeze()
        # Ray's own shutdown sometimes hangs, and the process would then keep its card.
        atexit.register(signal.alarm, _EXIT_S)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="requests", daemon=True).start()
        ray.get(self._coordinator.loaded.remote(self._name, name))

    def _report_until_stopped(self) -> NoReturn:
        """Then the process ends, which frees its card. Ray starts another, which asks whether it is wanted."""
        try:
            for tick in itertools.count():
                if futures.wait([self._stopped_by], _REPORT_EVERY_S).done:
                    break
                if time.monotonic() >= self._next_report:
                    self._report()
                if tick % _REPORTS_TO_A_HEARTBEAT == 0 and not ray.get(self._coordinator.heartbeat.remote(self._name)):
                    self._stop(ModelUnavailableError("it is no longer in the pool."))
            self._report()
        except Exception as error:
            self._stop(error)
        with suppress(RayError):
            ray.get(self._coordinator.ended.remote(self._name, self._stopped_by.result()))
        for child in multiprocessing.active_children():
            child.kill()
        os._exit(1)

    def _run_block(self, number: int) -> bool:
        """Whether to ask for another. Only one claimed block waits for the engine, which leaves the rest to others."""
        with self._claiming:
            if number == ANY_BLOCK:
                claim, ask_again = ray.get(self._coordinator.claim_any.remote(self._name))
            else:
                claim, ask_again = ray.get(self._coordinator.claim.remote(self._name, number)), False
            if claim is None:
                return bool(ask_again)
            begun = threading.Event()
            work = asyncio.run_coroutine_threadsafe(self._run_requests(self._read(claim), claim, begun), self._loop)
            begun.wait()
        work.result()
        self._report()
        return bool(ask_again)

    async def _run_requests(self, requests: list[_Request], claim: Claim, begun: threading.Event) -> None:
        # The next block starts feeding as soon as this one's last request is in, so the engine never drains.
        async with self._feeding:
            begun.set()
            if claim.alone:
                return await self._run_alone(requests, claim.singly)
            started = await self._feed(requests)
        await _all_ended(started)

    def _read(self, claim: Claim) -> list[_Request]:
        """The block's requests that are yet to be run."""
        content: Content = claim.content
        self._rate_limited = content.rate_limited
        if content.prompts not in self._prompts:
            self._prompts[content.prompts] = ray.get(content.prompts)
        prompts, table = self._prompts[content.prompts], unpack(ray.get(content.packed_requests))
        columns = (table[name].to_pylist() for name in ("row", "prompt", "prefix", "suffix"))
        requests = [
            _Request(claim.number, row, prompts[prompt], prefix + suffix)
            for row, prompt, prefix, suffix in zip(*columns, strict=True)
            if row not in claim.done
        ]
        self._finished.extend((each, _CRASHED) for each in requests if each.row in claim.fatal)
        return [each for each in requests if each.row not in claim.fatal]

    async def _run_alone(self, requests: list[_Request], singly: bool) -> None:
        """With nothing else in the engine, so that another crash tells the coordinator what caused it."""
        await _all_ended(self._running)
        if requests and not self._stopped_by.done():
            await self._check_health(requests[0].prompt)
        # Requests start in order, so the one that crashed is among the first that didn't finish.
        suspects = self._engine.capacity if singly else 0
        batches = [([each], each.row) for each in requests[:suspects]] + [(requests[suspects:], WHOLE_BLOCK)]
        for batch, row in batches:
            if batch and not self._stopped_by.done():
                await asyncio.to_thread(self._report)
                await self._coordinator.running_alone.remote(batch[0].block, row)
                await _all_ended(await self._feed(batch))

    async def _check_health(self, prompt: Prompt) -> None:
        """An engine that dies on every request dies here, before any request can be blamed for it."""
        if not self._works:
            try:
                await self._engine.complete(prompt, _HEALTH_CHECK)
            except EngineDiedError:
                raise
            except Exception:
                pass  # The engine lives, and may refuse a message that no user sent.
        self._works = True
        await self._coordinator.checked.remote(self._name)

    async def _feed(self, requests: list[_Request]) -> list[asyncio.Task[None]]:
        started = []
        for request in requests:
            await self._slots.acquire()
            task = asyncio.create_task(self._complete(request))
            self._running.add(task)
            task.add_done_callback(self._ended)
            started.append(task)
        return started

    async def _complete(self, request: _Request) -> None:
        try:
            if not self._stopped_by.done():
                self._finished.append((request, await self._engine.complete(request.prompt, request.text)))
                self._works = True
        except BaseException as error:  # An engine's `sys.exit` or cancellation would else leave the request open.
            self._stop(error)
            for task in self._running:
                task.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self._slots.release()

    async def _permit(self, tokens: int) -> bool:
        if not self._rate_limited:
            return True
        wait = await self._coordinator.reserve.remote(tokens)
        await asyncio.sleep(wait or 0)
        return wait is not None

    async def _refund(self) -> None:
        if self._rate_limited:
            await self._coordinator.refund.remote()

    def _stop(self, error: BaseException) -> None:
        """The first cause counts. An exception that no engine is meant to raise is a bug, and stops the model."""
        message = redact(str(error), self._secrets)
        with suppress(futures.InvalidStateError):
            if isinstance(error, EngineDiedError):
                self._stopped_by.set_result(EngineDiedError(message[:300]))
            elif isinstance(error, ModelError):
                self._stopped_by.set_result(type(error)(message))
            elif isinstance(error, RayError) and not isinstance(error, RayTaskError):
                self._stopped_by.set_result(ModelUnavailableError(f"it can't reach the driver: {message[-600:]}"))
            else:
                self._stopped_by.set_result(ModelError(redact(describe_bug(error), self._secrets)))

    def _report(self) -> None:
        with self._reporting:
            if not self._finished:
                return
            finished = [self._finished.popleft() for _ in range(len(self._finished))]
            by_block: dict[int, dict[int, Completion]] = {}
            for request, completion in finished:
                by_block.setdefault(request.block, {})[request.row] = self._cleaned(completion)
            results = {block: (list(by_row), _packed(by_row, self._runtime)) for block, by_row in by_block.items()}
            succeeded = any(completion.failure != "crashed" for _, completion in finished)
            pause = ray.get(self._coordinator.report.remote(self._name, results, succeeded))
            self._next_report = time.monotonic() + pause

    def _cleaned(self, completion: Completion) -> Completion:
        """Without keys, and without the lone surrogates that JSON allows and Parquet doesn't."""
        if not any(
            (completion.text, completion.error, completion.retrieved, completion.retrieved_ids, completion.fields)
        ):
            return completion

        def clean(text: str) -> str:
            return hide_in_response(text.encode(errors="replace").decode(), self._given)

        return replace(
            completion,
            text=clean(completion.text),
            error=completion.error and redact(clean(completion.error), self._secrets)[:_LONGEST_ERROR],
            retrieved=completion.retrieved and tuple(map(clean, completion.retrieved)),
            retrieved_ids=completion.retrieved_ids and tuple(map(clean, completion.retrieved_ids)),
            fields=completion.fields and json.dumps(_with_texts(json.loads(completion.fields), clean)),
        )


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its texts changed."""
    if isinstance(value, dict):
        return {change(name): _with_texts(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def _start(launch: Launch, variables: Collection[str]) -> tuple[str, Engine]:
    """The running engine, with its name. `variables` names those that the driver sent."""
    if (name := engine_name(launch.config)) != "function":
        return start_engine(launch)
    # The function uses the GPUs and the cores that this replica was given.
    names = [*variables, "OMP_NUM_THREADS", *(each for each in os.environ if "_VISIBLE_" in each)]
    return name, IsolatedFunction(launch, {each: os.environ[each] for each in names if each in os.environ})


def _alone_on_its_card(launch: Launch) -> AbstractContextManager[object]:
    """Models that share a card load one after the other. vLLM takes all memory that goes while it loads for its own."""
    if not 0 < (launch.config.gpus or 0) < 1:
        return nullcontext()
    card = f"{ray.get_runtime_context().get_node_id()}-{ray.get_gpu_ids()[0]}"
    return FileLock(Path(tempfile.gettempdir(), f"ragbench-{card}.lock"))


def _packed(by_row: dict[int, Completion], runtime: str | None) -> bytes:
    completions = list(by_row.values())
    reported = [list(by_row), [runtime] * len(by_row), [each.computed_tokens for each in completions]]
    return pack(pa.table([*completion_table(completions).columns, *reported], schema=RESULT))


async def _all_ended(tasks: Collection[asyncio.Task[None]]) -> None:
    if tasks:
        await asyncio.wait(tasks)


def _load_failure(error: BaseException) -> str:
    """The cause, which an engine that loads in a child process leaves only in the log."""
    if isinstance(error, RagbenchError):
        return str(error)
    message = f"{type(error).__name__}: {str(error)[:600]}"
    with suppress(OSError):
        log = Path("/proc/self/fd/1").readlink()
        if log.is_file() and (causes := re.findall(r"ERROR.* (\w+Error: .*)", log.read_text(errors="replace"))):
            message += f" The log, {log} on {socket.gethostname()}, has: {causes[-1][:600]}"
    return message
