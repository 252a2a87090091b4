"""How many replicas a model gets, what each reserves, and how its requests are cut into blocks."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ragbench.config import ModelConfig
from ragbench.engines import is_local
from ragbench.inference.models import gpus_for_a_replica
from ragbench.inference.requests import Requests, Rows

# The most blocks that a replica works on at once. They overlap, which keeps its engine fed across their edges.
BLOCKS_AT_ONCE = 8
# The most text in a block, unless one request has more.
BLOCK_BYTES = 2 << 20
# How many GPUs to allow for where a cluster may grow and `max_gpus` doesn't say how far.
ASSUMED_GPUS = 8
# Models that only wait on an API or a function still cost a process each.
API_MODELS_AT_ONCE = 4

_SMALLEST_BLOCK, _LARGEST_BLOCK = 8, 4096
# A replica holds about two blocks, and so a third of its share of what is left. A slower one then holds up no other.
_BLOCKS_A_SHARE = 6
# More requests than this that share a prefix gain little by staying together, and would leave replicas idle.
_MOST_TOGETHER = 64
_MOST_REPLICAS = 256
# Loading another copy of a model isn't worth it for fewer requests.
_REQUESTS_FOR_A_REPLICA = 32


@dataclass(frozen=True)
class Pool:
    """What each replica reserves, and the number of replicas: at least, at the start, and at most."""

    gpus: float
    cpus: float
    least: int
    first: int
    most: int
    accelerator_type: str | None = None
    # The one node where they must run, if there is one.
    node_id: str | None = None


def size_pool(config: ModelConfig, requests: int, gpus_now: float, gpus_at_most: float, concurrent_models: int) -> Pool:
    """The GPUs are those that the model can use. `concurrent_models` want them, this one included.

    It starts with its part of the GPUs that are there, and may grow to all that the others leave.
    """
    gpus = gpus_for_a_replica(config, gpus_at_most > 0)
    # A model on the CPU reserves one, to keep off a head node that has none. Others mostly wait.
    cpus = 1 if is_local(config) and not gpus else 0
    if config.replicas:
        wanted = min(config.replicas, requests)
        return Pool(gpus, cpus, wanted, wanted, wanted, config.accelerator_type)
    if gpus < 1:
        return Pool(gpus, cpus, 1, 1, 1, config.accelerator_type)
    most = max(1, min(useful_replicas(requests), _MOST_REPLICAS, int((gpus_at_most or ASSUMED_GPUS) // gpus)))
    first = max(1, min(most, int(gpus_now / concurrent_models // gpus)))
    return Pool(gpus, cpus, 1, first, most, config.accelerator_type)


def useful_replicas(requests: int) -> int:
    return math.ceil(requests / _REQUESTS_FOR_A_REPLICA)


def cut_blocks(requests: Requests, pool: Pool, config: ModelConfig) -> list[Rows]:
    """The rows of each block. Requests that share a prefix stay together, so that the engine computes it once."""
    order = requests.prefix_order()
    bytes_before = np.concatenate([[0], np.cumsum(requests.sizes[order], dtype=np.int64)])
    cuts = _places_to_cut(requests.prefix[order], min(_MOST_TOGETHER, len(order) // pool.most))
    blocks, start = [], 0
    for end in accumulate(block_sizes(len(order), pool, config)):
        while start < end:
            fitting = int(np.searchsorted(bytes_before, bytes_before[start] + BLOCK_BYTES, side="right")) - 1
            last_fitting = int(cuts[np.searchsorted(cuts, fitting, side="right") - 1])
            limit = last_fitting if last_fitting > start else max(fitting, start + 1)
            stop = min(int(cuts[np.searchsorted(cuts, end)]), limit)
            blocks.append(order[start:stop])
            start = stop
    return blocks


def _places_to_cut(prefixes: Rows, most_together: int) -> Rows:
    """Wherever the prefix changes, and anywhere among more than `most_together` requests that share one."""
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(prefixes)) + 1, [len(prefixes)]])
    sizes = np.diff(bounds)
    allowed = np.append(np.repeat(sizes > most_together, sizes), True)
    allowed[bounds] = True
    return np.flatnonzero(allowed)


def block_sizes(requests: int, pool: Pool, config: ModelConfig) -> list[int]:
    """Requests in each block. Large ones, cheap to schedule, come first; small ones let replicas end together."""
    capacity = config.concurrency or (1024 if pool.gpus else 128 if is_local(config) else 32)
    slots = pool.most * BLOCKS_AT_ONCE
    # The smallest blocks must still fill an engine between them, even if some wait on one long request.
    smallest = max(1, min(max(2 * capacity // BLOCKS_AT_ONCE, min(capacity, _SMALLEST_BLOCK)), requests // slots))
    largest = _LARGEST_BLOCK
    if pool.most == 1:
        smallest = largest = max(smallest, min(requests // slots, _LARGEST_BLOCK))
    sizes = []
    while requests:
        sizes.append(min(requests, max(smallest, min(requests // (_BLOCKS_A_SHARE * pool.most), largest))))
        requests -= sizes[-1]
    return sizes
