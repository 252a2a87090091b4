"""What the in-process engines share: one thread that steps the model, fed as requests arrive."""

import asyncio
import ctypes
import os
import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ragbench.engines.base import EngineDiedError
from ragbench.engines.decoding import Decoder, Decoding, Generated, Step
from ragbench.errors import ModelError
from ragbench.types import Completion, Prompt


@dataclass(eq=False)
class Job:
    prompt: Prompt
    decoding: Decoding
    result: Future[Completion]


class LocalEngine(ABC):
    def __init__(self, decoder: Decoder, capacity: int) -> None:
        self.capacity = capacity
        self._decoder = decoder
        self._arrivals: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._open: set[Job] = set()
        self._broken: Exception | None = None
        release_openmp_threads()
        threading.Thread(target=self._serve, name="engine", daemon=True).start()

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        job = Job(prompt, self._decoder.decode(prompt, text), Future())
        self._arrivals.put(job)
        return await asyncio.wrap_future(job.result)

    @abstractmethod
    def submit(self, job: Job, step: Step) -> None:
        """Take on a job's next step."""

    @abstractmethod
    def advance(self) -> Iterable[tuple[Job, Generated]]:
        """Run the model once, and return the steps that this finished."""

    def _serve(self) -> None:
        while True:
            try:
                while not self._open or not self._arrivals.empty():
                    self._admit(self._arrivals.get())
                for job, generated in self.advance():
                    self._resume(job, generated)
            except Exception as error:
                died = EngineDiedError(f"{type(error).__name__}: {error}")
                self._broken = error if isinstance(error, ModelError) else died
                while self._open:
                    self._open.pop().result.set_exception(self._broken)

    def _admit(self, job: Job) -> None:
        if not job.result.set_running_or_notify_cancel():
            return
        if self._broken:
            job.result.set_exception(self._broken)
        else:
            self._open.add(job)
            self._resume(job, None)

    def _resume(self, job: Job, generated: Generated | None) -> None:
        try:
            step = next(job.decoding) if generated is None else job.decoding.send(generated)
        except StopIteration as end:
            self._open.remove(job)
            job.result.set_result(end.value)
        else:
            self.submit(job, step)


def release_openmp_threads() -> None:
    """End the team that this thread used for loading. While it lives, the next team sleeps between operations.

    GNU OpenMP lets threads spin only as long as all its teams together fit on the cores.
    """
    soft_pause = 1
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD).omp_pause_resource_all(soft_pause)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_dtype() -> str:
    """bfloat16 where the processor computes in it. Emulated, it is several times slower than float32."""
    try:
        flags = Path("/proc/cpuinfo").read_text()
    except OSError:
        return "float32"
    return "bfloat16" if "bf16" in flags else "float32"
