"""A wave: replicas that are asked for together, as the actor pool of one Ray Data execution over a model's blocks."""

import inspect
import logging
import os
import socket
from pathlib import Path
from typing import Any

import ray
import ray.data

from ragbench.inference.ray.blocks import ANY_BLOCK
from ragbench.inference.ray.sizing import BLOCKS_AT_ONCE, Pool

_SETTINGS = {
    "enable_progress_bars": False,
    "print_on_execution_start": False,
    # The scheduler has its own time limits, and says what it is waiting for.
    "execution_no_progress_timeout_s": -1,
    # The scheduler shares out the GPUs. Ray Data's own budget would do so again, among the running executions.
    "op_resource_reservation_enabled": False,
    # An actor ends its wave by raising while it starts.
    "max_consecutive_actor_init_deaths": 0,
}


def run_wave(pool: Pool, size: int, nodes: dict[str, str], blocks: range, arguments: tuple[Any, ...]) -> None:
    """Deal the first of these blocks to so many replicas, on the nodes that the selector allows.

    A row of the dataset is a block's number; the replica fetches its text when it is needed. After them comes a row
    for each block that the wave can run at once. Those take the further blocks, what a failed replica left, and the
    blocks of later calls, until the coordinator is closed. A task of Ray Data's for every block would cost the
    coordinator several times as much.
    """
    configure(ray.data.DataContext.get_current())
    # A Ray that the user started shows them this process's output: Ray's warnings about how Ray Data uses it. Those
    # are in Ray's log files too, and a real failure is raised.
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    numbers = [*blocks[:size], *[ANY_BLOCK] * (size * BLOCKS_AT_ONCE)]
    dataset = ray.data.from_items([{"block": number} for number in numbers], override_num_blocks=len(numbers))
    placement: dict[str, Any] = {"accelerator_type": pool.accelerator_type, "label_selector": nodes}
    dataset.map_batches(
        _actor_class(),
        fn_constructor_args=arguments,
        batch_size=1,
        batch_format="pyarrow",
        num_cpus=pool.cpus,
        num_gpus=pool.gpus,
        **{name: value for name, value in placement.items() if value},
        **_actor_options(size),
    ).materialize()


def configure(context: Any) -> None:
    """Apply the settings that this version of Ray has. The context is this process's, and not the user's."""
    for name, value in _SETTINGS.items():
        if hasattr(context, name):
            setattr(context, name, value)
    # A Ray that the user started shows its actors' logs.
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)


def _actor_options(size: int) -> dict[str, Any]:
    strategy: dict[str, Any] = {
        "size": size,
        # A block that merely queued at a replica could not go to another that falls idle.
        "max_tasks_in_flight_per_actor": BLOCKS_AT_ONCE,
        "enable_true_multi_threading": True,
    }
    if "max_concurrent_calls_per_actor" in inspect.signature(ray.data.ActorPoolStrategy).parameters:
        return {"compute": ray.data.ActorPoolStrategy(**strategy, max_concurrent_calls_per_actor=BLOCKS_AT_ONCE)}
    # Before Ray 2.59.
    return {"compute": ray.data.ActorPoolStrategy(**strategy), "max_concurrency": BLOCKS_AT_ONCE}


def _actor_class() -> type:
    """Ray sends the code of a class that is defined in a function. So a node that can't import ragbench, or something
    that it needs, can still say which node it is."""

    class ReplicaActor:
        """If its process ends, Ray starts it again, wherever there is room."""

        def __init__(self, wave: int, coordinator: Any, references: list[Any]) -> None:
            context = ray.get_runtime_context()
            address = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
            gpus = tuple(sorted(map(str, context.get_accelerator_ids().get("GPU", ()))))
            place = (context.get_node_id(), f"{address} ({socket.gethostname()})", gpus)
            name = ray.get(coordinator.join.remote(wave, context.get_actor_id(), place))
            if name is None:
                raise RuntimeError("this wave isn't needed any more")
            try:
                from ragbench.inference.ray.replica import Replica

                self._replica = Replica(name, coordinator, references)
            except Exception as error:
                ray.get(coordinator.cannot_start.remote(name, f"{type(error).__name__}: {error}"))
                os._exit(1)

        def __call__(self, batch: Any) -> Any:
            self._replica.run(batch["block"][0].as_py())
            return batch

    return ReplicaActor
