"""The actor between the driver and one model's replicas. It runs on the driver's node and outlives any replica.

The driver adds blocks of requests and asks for updates. Replicas claim blocks and report results as they finish,
not when their block does, so a killed run loses only seconds. The coordinator also starts the replicas, which makes
it their owner in Ray: killing it ends them all, even those that are still waiting for a GPU.
"""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ragbench.errors import ModelError, ModelUnavailableError
from ragbench.inference.rate_limits import RateLimits
from ragbench.inference.ray.blocks import ANY_BLOCK, Blocks, Claim
from ragbench.inference.ray.places import Place
from ragbench.inference.ray.pool import Allowance, Replicas
from ragbench.inference.ray.sizing import Pool
from ragbench.redaction import redact

# The driver stays this many blocks ahead of the replicas, which bounds the text in the object store.
BLOCKS_AHEAD = 16
_IDLE_POLL_S = 1
# The replicas of a large pool report less often, besides at the end of each block.
_REPORTS_A_SECOND, _LONGEST_PAUSE_S = 20, 3


@dataclass
class Update:
    """What happened since the driver last asked."""

    # Packed tables of completions, each with its request's `row`.
    results: list[bytes] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The engine's name, once for each replica that has loaded the model.
    loaded: list[str] = field(default_factory=list)
    error: ModelError | None = None
    # How many replicas are alive, whether loading or loaded.
    replicas: int = 0
    # How many of them have work, and how many requests none has taken yet.
    busy_replicas: int = 0
    untaken: int = 0
    # What has kept replicas from running, if anything has.
    trouble: str | None = None
    # From when this call first had a loaded replica to its latest result.
    busy_s: float = 0.0
    # Whether every request of the call now has its result.
    finished: bool = False


class Coordinator:
    """Serves one call at a time. Every method runs on the actor's event loop, so none needs a lock."""

    def __init__(self, pool: Pool, limits: RateLimits) -> None:
        self._limits = limits
        self._replicas = Replicas(pool, self._take_back, self.note, self._fail)
        self._blocks = Blocks()
        self._blocks_expected = self._blocks_taken = self._blocks_asked_for = self._unsent = 0
        self._closed = False
        self._update = Update()
        self._noted: set[str] = set()
        self._call_began = self._first_loaded = self._last_result = 0.0
        self._blocks_changed = asyncio.Event()
        self._idle: deque[asyncio.Event] = deque()
        self._call_ended = asyncio.Event()

    # Called by the driver.

    def has_failed(self) -> bool:
        return self._update.error is not None

    def begin_call(self, requests: int, blocks: int, budget: int | None, replica_arguments: tuple[Any, ...]) -> None:
        self._blocks_expected += blocks
        self._unsent += requests
        self._limits.budget = budget
        self._replicas.arguments = replica_arguments
        self._call_began = time.monotonic()

    async def add_block(self, size: int, content: Any) -> None:
        """Returns once there is room for another."""
        self._blocks.add(size, content)
        self._unsent -= size
        # If every idle replica were called for each block, a large pool would do little but ask.
        self._call_idle(1)
        self._wake()
        while self._blocks.added >= max(self._blocks_taken, self._blocks_asked_for) + BLOCKS_AHEAD:
            await self._blocks_changed.wait()

    async def update(self, wait_s: float, allowance: Allowance) -> Update:
        """Fit the pool to the allowance. Returns after `wait_s`, or as soon as the call has finished or failed."""
        if not (self._update.finished or self._update.error):
            self._replicas.adjust(allowance, range(self._blocks_taken, self._blocks_expected))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._call_ended.wait(), wait_s)
        self._call_ended.clear()
        update, self._update = self._update, Update(error=self._update.error)
        update.replicas, update.trouble = self._replicas.placed, self._replicas.trouble
        update.busy_replicas, update.untaken = len(self._blocks.busy_replicas()), self._untaken()
        update.busy_s = max(self._last_result - max(self._first_loaded, self._call_began), 0)
        if update.finished:
            # What failed after the last result concerns only a later call.
            update.error = None
        return update

    async def close(self) -> None:
        """Tell the replicas that no more calls will come, and return when their waves have ended."""
        self._closed = True
        self._call_idle(len(self._idle))
        await self._replicas.wind_down()

    # Called by the replicas.

    async def join(self, wave: int, actor: str, place: tuple[str, str, tuple[str, ...]]) -> str | None:
        """An actor has started, or started again. The name of its replica, or None if it is to end its wave."""
        name = await self._replicas.join(wave, actor, Place(*place))
        return None if self._update.error else name

    def heartbeat(self, replica: str) -> bool:
        """Whether it is to go on."""
        return self._replicas.heard(replica)

    def ended(self, replica: str, cause: Exception) -> None:
        self._replicas.ended(replica, cause)

    def cannot_start(self, replica: str, cause: str) -> None:
        self._replicas.ended(replica, ModelUnavailableError(redact(cause)[:600]))

    def loaded(self, replica: str, engine: str) -> None:
        self._replicas.loaded(replica)
        self._first_loaded = self._first_loaded or time.monotonic()
        self._update.loaded.append(engine)

    def checked(self, replica: str) -> None:
        self._replicas.checked(replica)

    def note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self._update.notes.append(message)

    async def claim(self, replica: str, number: int) -> Claim | None:
        """The block that Ray Data dealt to the replica, once the driver has sent it. None if another has taken it."""
        self._blocks_asked_for = max(self._blocks_asked_for, number + 1)
        self._wake()
        while number >= self._blocks.added:
            await self._blocks_changed.wait()
        return self._claim(replica, number)

    async def claim_any(self, replica: str) -> tuple[Claim | None, bool]:
        """A block that no replica has, if there is one, and whether to ask again."""
        if (claim := self._claim(replica, ANY_BLOCK)) or self._closed:
            return claim, not self._closed
        # Nothing is claimed after the wait, since the replica may have died during it.
        self._idle.append(called := asyncio.Event())
        try:
            await asyncio.wait_for(called.wait(), _IDLE_POLL_S)
        except TimeoutError:
            with suppress(ValueError):
                self._idle.remove(called)
        return None, not self._closed

    def running_alone(self, block: int, row: int) -> None:
        self._blocks.running_alone(block, row)

    def report(self, replica: str, results: dict[int, tuple[list[int], bytes]], succeeded: bool) -> float:
        """New results by block: their rows, and their packed table. Returns how long to wait before the next."""
        for block, (rows, table) in results.items():
            # A replica that was taken for dead may report late, when its rows would mean another call's requests.
            if block in self._blocks:
                self._blocks.finish(block, rows)
                self._update.results.append(table)
                self._last_result = time.monotonic()
                if not self._blocks and not self._unsent:
                    self._update.finished = True
                    self._call_ended.set()
        if succeeded:
            self._replicas.answered(replica)
        return min(self._replicas.placed / _REPORTS_A_SECOND, _LONGEST_PAUSE_S)

    def reserve(self, tokens: int) -> float | None:
        return self._limits.reserve(tokens)

    def refund(self) -> None:
        self._limits.refund()

    def _claim(self, replica: str, wanted: int) -> Claim | None:
        if not self._replicas.heard(replica) or self._update.error:
            return None
        number = self._blocks.first_free(wanted, retried_too=self._replicas.may_retry(replica))
        if number is None:
            return None
        claim = self._blocks.claim(number, replica)
        if claim.alone:
            self.note("a replica died; its unfinished requests are tried again")
        self._blocks_taken = max(self._blocks_taken, number + 1)
        self._wake()
        return claim

    def _untaken(self) -> int:
        return self._unsent + self._blocks.free_requests()

    def _take_back(self, replica: str) -> None:
        self._blocks.take_back(replica)
        self._call_idle(len(self._idle))

    def _fail(self, error: ModelError) -> None:
        self._update.error = self._update.error or error
        self._call_ended.set()

    def _call_idle(self, count: int) -> None:
        """Have so many of the replicas that found no block ask again, the longest waiting first."""
        for _ in range(min(count, len(self._idle))):
            self._idle.popleft().set()

    def _wake(self) -> None:
        """Wake all who wait for a block to be added, asked for or taken."""
        self._blocks_changed.set()
        self._blocks_changed = asyncio.Event()
