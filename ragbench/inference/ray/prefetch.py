"""Downloads the weights of the models that are yet to run, while another one runs."""

import threading
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import RayError

from ragbench.config import ModelConfig
from ragbench.console import say
from ragbench.engines import engine_kind, local_engine_name
from ragbench.engines.weights import download_weights, is_from_the_hub
from ragbench.inference.environment import Environment
from ragbench.inference.models import Model
from ragbench.inference.ray.pool import NODE_ID

# Of several nodes, some will never load a given model. So none gives up more than this share of its disk for it.
_SHARE_OF_A_DISK = 0.5
_POLL_S = 0.5

# A model's name on the hub, and its revision.
Weights = tuple[str, str | None]


class Prefetcher:
    """One model at a time: those that wait for their turn, and then those of later stages.

    Nothing depends on it. A replica still fetches whatever its node lacks, and reports what is wrong.
    """

    def __init__(
        self, nodes_for: Callable[[Model], list[str]], environment_for: Callable[[Model], Environment]
    ) -> None:
        self._nodes_for, self._environment_for = nodes_for, environment_for
        self._changed = threading.Condition()
        self._waiting: dict[Weights, Model] = {}
        self._later: dict[Weights, Model] = {}
        self._started: set[Weights] = set()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="prefetch", daemon=True)

    def expect(self, model: Model, *, later: bool = False) -> None:
        kind = engine_kind(model.config)
        if kind.is_local and not kind.is_classifier and is_from_the_hub(model.config):
            with self._changed:
                (self._later if later else self._waiting).setdefault(_weights_of(model), model)
                self._changed.notify()

    def skip(self, model: Model) -> None:
        """Its turn has come, and its replicas fetch for themselves."""
        with self._changed:
            self._started.add(_weights_of(model))

    def begin(self) -> None:
        """Once a model has loaded, so that its own download had the network to itself."""
        with self._changed:
            if self._thread.ident is None and not self._closed:
                self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._thread.ident is not None:
            self._thread.join()

    def _run(self) -> None:
        while model := self._next():
            try:
                self._fetch(model)
            except RayError:
                say(f"{model}: its weights couldn't be fetched ahead, and will be when it loads")

    def _next(self) -> Model | None:
        with self._changed:
            while self._changed.wait_for(lambda: self._closed or self._waiting or self._later) and not self._closed:
                queue = self._waiting or self._later
                model = queue.pop(weights := next(iter(queue)))
                if weights not in self._started:
                    self._started.add(weights)
                    return model
        return None

    def _fetch(self, model: Model) -> None:
        nodes = self._nodes_for(model)
        arguments = (model.config, model.revision, self._environment_for(model), _SHARE_OF_A_DISK if nodes[1:] else 1)
        # A process of its own each time, since it takes on the driver's variables.
        task: Any = ray.remote(num_cpus=0, max_calls=1, max_retries=0)(_download)
        calls = [task.options(label_selector={NODE_ID: node}).remote(*arguments) for node in nodes]
        while calls and ray.wait(calls, num_returns=len(calls), timeout=_POLL_S)[1]:
            if self._closed:
                for call in calls:
                    ray.cancel(call, force=True)
                return
        if size := max(ray.get(calls), default=0):
            say(f"{model}: {size / 2**30:.1f} GiB of weights were fetched ahead")


def _weights_of(model: Model) -> Weights:
    return model.config.model, model.revision


def _download(config: ModelConfig, revision: str | None, environment: Environment, share_of_disk: float) -> int:
    environment.apply()
    return download_weights(config.model, revision, local_engine_name(config), share_of_disk)
