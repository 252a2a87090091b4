"""What the in-process engines share: one thread that loads the model and steps it, fed as requests arrive."""

import asyncio
import math
import os
import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from ragbench.engines.base import EngineDiedError, Launch
from ragbench.engines.decoding import FIRST_PROMPT, Decoder, Decoding, Generated, Step
from ragbench.errors import ModelError, own_error
from ragbench.types import Completion, Prompt

# The part of an engine's cache that unfinished jobs may claim, and what each is taken to write at most.
_CACHE_SHARE, _TYPICAL_REPLY_TOKENS = 0.8, 128


@dataclass(eq=False)
class Job:
    """One request, from its arrival to its completion."""

    prompt: Prompt
    decoding: Decoding
    result: Future[Completion]
    # The tokens of the engine's cache that it is expected to fill, and the prompt tokens computed for it so far.
    claim: int = 0
    computed: int = 0


class LocalEngine(ABC):
    # How many tokens the engine's cache holds, if it drops old ones to make room.
    cache_tokens: float = math.inf

    def __init__(self, launch: Launch) -> None:
        self._arrivals: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._unfinished: set[Job] = set()
        self._failure: Exception | None = None
        # The thread that runs the model also loads it. Each thread that computes gets its own OpenMP workers, and
        # with two such sets, the workers sleep between operations, which slows a model on the CPU.
        loaded: Future[tuple[Decoder, int]] = Future()
        threading.Thread(target=self._serve, args=(launch, loaded), name="engine", daemon=True).start()
        self._decoder, self.capacity = loaded.result()
        self._accept(FIRST_PROMPT, self._decoder.first_look()).result()

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        return await asyncio.wrap_future(self._accept(prompt, self._decoder.decode(prompt, text)))

    @abstractmethod
    def load(self, launch: Launch) -> tuple[Decoder, int]:
        """Load the model, and return its decoder and the engine's capacity."""

    @abstractmethod
    def submit(self, job: Job, step: Step) -> None:
        """Queue a job's next step."""

    @abstractmethod
    def advance(self) -> Iterable[tuple[Job, Generated]]:
        """Run the model, and return the steps that this finished.

        This and `submit` raise EngineDiedError where the engine itself broke. Any other error is taken to be ours.
        """

    def fail(self, error: Exception) -> None:
        """Make every unfinished and later request raise. Any thread may call this."""
        with self._lock:
            known = isinstance(error, ModelError | EngineDiedError)
            self._failure = self._failure or (error if known else own_error(error))
            while self._unfinished:
                self._unfinished.pop().result.set_exception(self._failure)

    def _accept(self, prompt: Prompt, decoding: Decoding) -> Future[Completion]:
        job = Job(prompt, decoding, Future())
        job.result.set_running_or_notify_cancel()
        with self._lock:
            if self._failure:
                raise self._failure
            self._unfinished.add(job)
            self._arrivals.put(job)
        return job.result

    def _serve(self, launch: Launch, loaded: Future[tuple[Decoder, int]]) -> None:
        try:
            loaded.set_result(self.load(launch))
        except BaseException as error:
            loaded.set_exception(error)
            return
        try:
            self._run_jobs()
        except Exception as error:
            self.fail(error)

    def _run_jobs(self) -> None:
        """A job starts only when the cache has room for it.

        Otherwise new jobs would push out the prompts of those that are between two steps, to be computed again.
        """
        running = claimed = 0
        previous: list[int] = []
        while True:
            while not running or (claimed < _CACHE_SHARE * self.cache_tokens and not self._arrivals.empty()):
                if step := self._resume(job := self._arrivals.get(), None):
                    # Jobs arrive sorted, so the one before shares the most.
                    own = len(step.ids) - reusable_tokens(previous, step.ids)
                    job.claim, previous = own + min(step.max_tokens, _TYPICAL_REPLY_TOKENS), step.ids
                    running, claimed = running + 1, claimed + job.claim
            for job, generated in self.advance():
                job.computed += generated.computed
                if not self._resume(job, generated):
                    running, claimed = running - 1, claimed - job.claim

    def _resume(self, job: Job, generated: Generated | None) -> Step | None:
        """Submit the job's next step. None if it has none, and is complete."""
        try:
            step = next(job.decoding) if generated is None else job.decoding.send(generated)
        except StopIteration as end:
            with self._lock:
                if job in self._unfinished:
                    self._unfinished.remove(job)
                    job.result.set_result(replace(end.value, computed_tokens=job.computed))
            return None
        self.submit(job, step)
        return step


def reusable_tokens(known: list[int], wanted: list[int]) -> int:
    """How many leading tokens can be reused. The last is always computed, since its logits are needed."""
    pairs = zip(known, wanted[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


@contextmanager
def dies_of(*errors: type[Exception]) -> Iterator[None]:
    """Wrap a call into the engine, after which these errors mean that it can serve nothing more."""
    try:
        yield
    except errors as error:
        raise EngineDiedError(f"{type(error).__name__}: {error}") from error


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_dtype() -> str:
    """bfloat16 where the processor computes in it. Emulated, it is several times slower than float32."""
    try:
        flags = Path("/proc/cpuinfo").read_text()
    except OSError:
        return "float32"
    return "bfloat16" if "bf16" in flags else "float32"
