"""Runs models on the cluster: it waits for each one's turn and GPUs, and yields its results as they arrive."""

import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from ragbench.console import say, warn
from ragbench.engines import auto_runtime, auto_runtimes, is_local
from ragbench.errors import ModelError, ModelUnavailableError
from ragbench.inference.environment import Environment, environment_for, names_localhost
from ragbench.inference.models import Model, gpus_for_a_replica
from ragbench.inference.ray.capacity import Hardware, gpus_in_words
from ragbench.inference.ray.cluster import Cluster
from ragbench.inference.ray.coordinator import Update
from ragbench.inference.ray.execution import Execution
from ragbench.inference.ray.pool import Allowance
from ragbench.inference.ray.prefetch import Prefetcher
from ragbench.inference.ray.sizing import API_MODELS_AT_ONCE, ASSUMED_GPUS, Pool, size_pool, useful_replicas
from ragbench.inference.ray.turns import Capacity, Share, Turns
from ragbench.inference.requests import Requests

__all__ = ["Scheduler", "Update"]

_POLL_S = 0.5
_SAY_WAITING_AFTER_S, _SAY_WAITING_EVERY_S = 10, 60
# Long enough to download a large model, and so the sign of a replica that hangs.
_STALLED_S = 2 * 3600
# Starting a process takes some seconds even where nothing is lacking.
_START_UP_S = 120
# The models of a sweep start at about the same time. None grows until the others have had time to take their parts.
_GROW_AFTER_S = 2


class Scheduler:
    def __init__(self, gpu_wait_s: float, variables: Iterable[str], max_gpus: float | None = None) -> None:
        """`variables` names those of the environment that replicas get. `max_gpus` is what the cluster can grow to."""
        self._gpu_wait_s = gpu_wait_s
        self._variables = [*variables, "HF_TOKEN", "OMP_NUM_THREADS"]
        self._cluster = Cluster()
        self._max_gpus = max_gpus
        self._turns = Turns()
        self._gpus_last_used = 0.0
        self._stopping = False
        self._prefetcher = Prefetcher(self._nodes_for, lambda model: environment_for(model.config, self._variables))

    @property
    def is_embedded(self) -> bool:
        return self._cluster.embedded

    def run(
        self,
        model: Model,
        requests: Requests,
        budget: int | None,
        concurrent_models: int,
        keep_loaded: bool = False,
        upcoming: int = 0,
    ) -> Generator[Update, None, None]:
        """Yield updates until every request has its result or one has an error. Closing it early ends the replicas.

        At most `budget` requests are sent to an API. `concurrent_models` want the GPUs, this one included.
        With `keep_loaded`, a model that finished keeps its replicas for its next call, unless `release` is called
        or another model needs its GPUs or CPU first. The pool is also sized for that call's `upcoming` requests.
        """
        if not len(requests):
            return
        key = (model.role, model.name, model.identity, model.limits)
        kept, work = self._turns.resume(key), max(len(requests), upcoming)
        if kept and not kept[0].is_healthy():
            self._turns.end(*kept)
            kept = None
        try:
            execution, share = kept or self._start(model, work, concurrent_models)
        except ModelError as error:
            yield Update(error=error)
            return
        try:
            # A kept model may grow beyond what its first call needed.
            pool = self._size(model, work, concurrent_models)
            execution.begin_call(requests, budget, max(share.replicas, pool.first, pool.most // concurrent_models))
            yield from self._updates(model, work, execution, share, keep_loaded)
        finally:
            if keep_loaded and execution.finished and not self._stopping:
                self._turns.keep(key, execution, share)
            else:
                self._turns.end(execution, share)

    def expect(self, model: Model) -> None:
        """It will run in a later stage, so its weights may be fetched meanwhile."""
        self._prefetcher.expect(model, later=True)

    def runtimes(self, model: Model) -> set[str]:
        """What `engine: auto` would run the model with on this cluster. It loads nothing, and waits for no GPU."""
        config = model.config
        on_gpu = gpus_for_a_replica(config, self._hardware().gpus_at_most() > 0) > 0
        resource = f"accelerator_type:{config.accelerator_type}" if config.accelerator_type else "GPU"
        found = self._cluster.on_each_node(resource if on_gpu else "CPU", auto_runtime, config, on_gpu)
        return set(found) or auto_runtimes(model.config, on_gpu)

    def release(self) -> None:
        """End every model that was kept loaded."""
        self._turns.release()

    def stop(self) -> None:
        """Make every thread's `run` raise KeyboardInterrupt."""
        self._stopping = True

    def close(self) -> None:
        self.stop()
        try:
            self._prefetcher.close()
            self.release()
        finally:
            self._cluster.close()

    def _hardware(self) -> Hardware:
        return Hardware(self._cluster.live_nodes(), self._max_gpus, self._cluster.embedded)

    def _size(self, model: Model, requests: int, concurrent_models: int) -> Pool:
        hardware, kind = self._hardware(), model.config.accelerator_type
        return size_pool(model.config, requests, hardware.gpus(kind), hardware.gpus_at_most(kind), concurrent_models)

    def _start(self, model: Model, requests: int, concurrent_models: int) -> tuple[Execution, Share]:
        pool = self._size(model, requests, concurrent_models)
        hardware = self._hardware()
        hardware.check(pool)
        wants_gpu = model.config.gpus is None and gpus_for_a_replica(model.config, cluster_has_gpus=True)
        if pool.cpus and wants_gpu and self._max_gpus is None and hardware.may_grow():
            warn(f"{model}: the cluster has no GPU now, so it runs on a CPU. If GPU nodes can start, set max_gpus.")
        environment = environment_for(model.config, self._variables)
        if not is_local(model.config):
            pool = replace(pool, node_id=self._node_for(model, pool, environment))
        if pool.gpus:
            share = Share("gpus", pool.first, pool.gpus, pool.accelerator_type, pool.most)
        else:
            share = Share("cpu" if is_local(model.config) else "process")
        self._wait_for_turn(model, share)
        self._prefetcher.skip(model)
        try:
            return Execution(model, pool, environment), share
        except BaseException:
            self._turns.give_back(share)
            raise

    def _nodes_for(self, model: Model) -> list[str]:
        """Those that could take one of its replicas."""
        return [node for node, places in self._hardware().room(self._size(model, 1, 1)).by_node.items() if places]

    def _node_for(self, model: Model, pool: Pool, environment: Environment) -> str | None:
        """An API or a function runs beside the driver, whose `localhost` it then shares, unless it needs more nodes."""
        here = self._cluster.own_node_id()
        if not names_localhost(model.config, environment):
            return here if pool.most == 1 and not pool.gpus else None
        if not pool.gpus or here in self._hardware().room(pool).by_node:
            return here
        warn(f"{model}: the driver's node lacks the GPUs that it needs, so to it, localhost is another node.")
        return None

    def _wait_for_turn(self, model: Model, share: Share) -> None:
        with self._turns.waiting(share):
            while True:
                now, at_most = self._capacity(share)
                # An idle model gives way before the cluster is made to grow.
                if not self._turns.fits(share, now):
                    self._turns.release(share.resource)
                if self._turns.take(share, at_most, _POLL_S):
                    return
                self._check_stopping()
                self._prefetcher.expect(model)

    def _capacity(self, share: Share) -> tuple[Capacity, Capacity]:
        """Now, and once the cluster has grown."""
        if share.resource != "gpus":
            fixed: Capacity = {None: 1 if share.resource == "cpu" else API_MODELS_AT_ONCE}
            return fixed, fixed
        hardware, kinds = self._hardware(), {None, share.accelerator_type}
        return {kind: hardware.gpus(kind) for kind in kinds}, {kind: hardware.gpus_at_most(kind) for kind in kinds}

    def _resize(self, model: Model, requests: int, share: Share, update: Update, keep_loaded: bool) -> None:
        """Take over GPUs that have come free or may come, and leave to other models those that have no more work."""
        pool = self._size(model, requests, 1)
        if keep_loaded:
            wanted = pool.most
        else:
            wanted = update.busy_replicas + useful_replicas(update.untaken)
            wanted = min(max(wanted, pool.least if update.untaken else 1), pool.most)
        if update.untaken or keep_loaded or not self._turns.has_rivals(share):
            wanted = max(wanted, update.replicas)
        if update.trouble and not update.replicas and self._turns.has_rivals(share):
            # It may never load, so it looks for a good place with one replica, and other models get the rest.
            wanted = 1
        capacity = {kind: gpus or ASSUMED_GPUS for kind, gpus in self._capacity(share)[1].items()}
        self._turns.resize(share, wanted, capacity)

    def _updates(
        self, model: Model, requests: int, execution: Execution, share: Share, keep_loaded: bool
    ) -> Iterator[Update]:
        """The execution's updates, with an error added where the wait for a replica or a result is too long."""
        pool = execution.pool
        began = last_replica = last_result = time.monotonic()
        next_notice = last_replica + _SAY_WAITING_AFTER_S
        while True:
            allowance = Allowance(share.replicas if pool.gpus else pool.most, self._hardware().room(pool))
            update = execution.update(_POLL_S, allowance)
            self._check_stopping()
            if update.loaded:
                self._prefetcher.begin()
            now = time.monotonic()
            if pool.gpus and now - began > _GROW_AFTER_S and not (update.finished or update.error):
                self._resize(model, requests, share, update, keep_loaded)
            if update.replicas and pool.gpus:
                self._gpus_last_used = now
            # GPUs that another of this run's models is using will come free, so that wait doesn't count.
            last_replica = now if update.replicas else max(last_replica, self._gpus_last_used if pool.gpus else 0)
            last_result = now if update.results or not update.replicas else last_result
            waited = now - last_replica
            if pool.gpus and waited > _SAY_WAITING_AFTER_S:
                # There may be enough free GPUs in all, but not on one node.
                self._turns.release("gpus")
            if update.finished or update.error:
                pass
            elif waited > self._patience(pool, waited):
                cause = f"waited {waited:.0f} s for {self._lacking(model, pool, update)} gpu_wait_s sets how long."
                update.error = ModelUnavailableError(cause)
            elif now - last_result > _STALLED_S:
                update.error = ModelUnavailableError(f"it gave no result for {_STALLED_S // 3600} hours.")
            elif now >= next_notice and self._is_held_up(pool, waited):
                next_notice = now + _SAY_WAITING_EVERY_S
                say(f"{model}: waiting up to {self._gpu_wait_s:g} s for {self._lacking(model, pool, update)}")
            yield update
            if update.finished or update.error:
                return

    def _is_held_up(self, pool: Pool, waited: float) -> bool:
        """Whether the wait is for resources, and not merely for a process to start."""
        if waited < _SAY_WAITING_AFTER_S or not pool.gpus + pool.cpus:
            return False
        return waited >= _SAY_WAITING_EVERY_S or not self._has_room(pool)

    def _patience(self, pool: Pool, waited: float) -> float:
        """`gpu_wait_s`, with time to start up where the GPUs are there."""
        if waited > self._gpu_wait_s and self._has_room(pool):
            return self._gpu_wait_s + _START_UP_S
        return self._gpu_wait_s

    def _has_room(self, pool: Pool) -> bool:
        return pool.gpus <= self._hardware().gpus(pool.accelerator_type)

    def _lacking(self, model: Model, pool: Pool, update: Update) -> str:
        """What the model waits for, in sentences."""
        hardware, kind = self._hardware(), pool.accelerator_type
        lacking = "a worker with a free CPU."
        if pool.gpus:
            free = "" if kind else f", {self._cluster.free_gpus():g} free"
            growth = f", and can scale to {most:g}" if (most := self._max_gpus or 0) > hardware.gpus() else ""
            lacking = f"{gpus_in_words(pool)} on one node; the cluster has {hardware.gpus(kind):g}{free}{growth}."
        if kind and not hardware.gpus(kind):
            lacking += hardware.other_types(kind)
        if pool.gpus and not hardware.gpus() and not gpus_for_a_replica(model.config, cluster_has_gpus=False):
            lacking += " If it has no GPU nodes to start, leave max_gpus out to use its CPUs."
        return f"{lacking} So far it has failed: {update.trouble}" if update.trouble else lacking

    def _check_stopping(self) -> None:
        if self._stopping:
            raise KeyboardInterrupt
