"""The driver's side of one loaded model: it starts the coordinator, sends it requests, and ends it."""

import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import RayError

from ragbench.engines import Launch
from ragbench.errors import ModelError
from ragbench.inference.environment import Environment
from ragbench.inference.models import Model
from ragbench.inference.rate_limits import RateLimits
from ragbench.inference.ray.coordinator import Coordinator, Update
from ragbench.inference.ray.pool import NODE_ID, Allowance
from ragbench.inference.ray.replica import Content
from ragbench.inference.ray.sizing import Pool, cut_blocks
from ragbench.inference.requests import Requests, Rows, pack

# Every block that runs or waits, and every request that asks for its turn, is a call to the coordinator.
_CONCURRENT_CALLS = 10_000
_REPLICAS_A_BLOCK_ON_ITS_WAY = 4
_SENDER_ENDS_S = 10
_WIND_DOWN_S = 2


class Execution:
    """Serves one call after another. `end` must follow, to give the model's GPUs back."""

    def __init__(self, model: Model, pool: Pool, environment: Environment) -> None:
        self.pool = pool
        self._config = config = model.config
        # By reference, so that the coordinator needn't import a user's function in order to pass it on.
        launch = Launch(config, model.revision, model.api_key, on_gpu=pool.gpus > 0, trusted=model.trusted)
        self._launch = [ray.put(environment), ray.put(launch)]
        self._limits = RateLimits(config.requests_per_minute, config.tokens_per_minute)
        here = {NODE_ID: ray.get_runtime_context().get_node_id()}
        actor = ray.remote(Coordinator).options(num_cpus=0, label_selector=here, max_concurrency=_CONCURRENT_CALLS)
        self._coordinator: Any = actor.remote(pool, self._limits)
        self._sender: threading.Thread | None = None
        self._sending_error: Exception | None = None
        # Whether the latest call has all of its results.
        self.finished = False

    def is_healthy(self) -> bool:
        try:
            return not ray.get(self._coordinator.has_failed.remote())
        except RayError:
            return False

    def begin_call(self, requests: Requests, budget: int | None, replicas: int) -> None:
        """The requests are cut into blocks that suit so many `replicas`."""
        self.finished, self._limits.budget = False, budget
        blocks = cut_blocks(requests, replace(self.pool, most=replicas), self._config)
        # If the coordinator is lost, the next update says so.
        with suppress(RayError):
            arguments = (self._coordinator, self._launch)
            ray.get(self._coordinator.begin_call.remote(len(requests), len(blocks), budget, arguments))
        to_send = (requests, blocks, replicas // _REPLICAS_A_BLOCK_ON_ITS_WAY)
        self._sender = threading.Thread(target=self._send, args=to_send, name="blocks", daemon=True)
        self._sender.start()

    def update(self, wait_s: float, allowance: Allowance) -> Update:
        if self._sending_error:
            raise self._sending_error
        try:
            update: Update = ray.get(self._coordinator.update.remote(wait_s, allowance))
        except RayError as error:
            return Update(error=ModelError(f"Ray lost the actor that gathers its results: {error}"))
        self.finished = update.finished
        return update

    def end(self) -> None:
        try:
            if self.finished:
                # A Ray Data execution that ends by itself also withdraws what it has asked of the cluster's autoscaler.
                ray.wait([self._coordinator.close.remote()], timeout=_WIND_DOWN_S)
        finally:
            ray.kill(self._coordinator)
        if self._sender:
            self._sender.join(_SENDER_ENDS_S)

    def _send(self, requests: Requests, blocks: list[Rows], unconfirmed: int) -> None:
        """Read a block's text only when the replicas are nearly ready for it.

        So many blocks may be `unconfirmed`, since a large pool takes them faster than one round trip at a time.
        """
        sent: deque[Any] = deque()
        try:
            prompts = ray.put(requests.prompts)
            for rows in blocks:
                content = Content(prompts, ray.put(pack(requests.read(rows))), self._limits.apply)
                sent.append(self._coordinator.add_block.remote(len(rows), content))
                if len(sent) > unconfirmed:
                    ray.get(sent.popleft())
        except ray.exceptions.RayActorError:
            pass  # The execution was ended, or the next update says that the coordinator is lost.
        except Exception as error:
            self._sending_error = error
