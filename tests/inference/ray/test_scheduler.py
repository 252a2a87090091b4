"""The scheduler on an embedded Ray: models that stay loaded, and text that is sent as it is needed."""

import os
import signal
from collections import Counter
from contextlib import closing

import numpy as np
import psutil
import pytest

from ragbench.config import SystemConfig
from ragbench.errors import ModelError
from ragbench.inference.models import check_model
from ragbench.inference.ray.coordinator import BLOCKS_AHEAD
from ragbench.inference.ray.scheduler import Scheduler
from ragbench.inference.ray.sizing import BLOCK_BYTES, BLOCKS_AT_ONCE, Pool, cut_blocks
from tests.inference.ray.calls import Questions, call, completions, logged, standin
from tests.support.faulty_engine import FAULTY
from tests.support.runs import api, wait_until


@pytest.fixture
def scheduler(embedded_ray):
    with closing(Scheduler(900, [])) as running:
        yield running


@pytest.fixture
def log(tmp_path):
    return tmp_path / "engine.log"


def wait_for_the_end_of_replicas(log):
    wait_until(lambda: not any(psutil.pid_exists(each["pid"]) for each in logged(log, "load")))


def test_a_kept_model_loads_once_for_calls_with_other_prompts_until_one_does_not_keep_it(scheduler, log):
    model = standin(log)
    assert call(scheduler, model, Questions(range(50)), keep=True) == 1
    assert call(scheduler, model, Questions(range(3), "sentence"), keep=True) == 0
    assert call(scheduler, model, Questions(range(101, 400)), keep=False) == 0
    assert len(logged(log, "load")) == 1
    wait_for_the_end_of_replicas(log)


@pytest.mark.slow
def test_a_kept_replica_that_is_killed_between_calls_or_during_one_is_replaced(scheduler, log):
    model = standin(log, options={"seconds": 0.2}, concurrency=4)
    call(scheduler, model, Questions(range(4)), keep=True)
    os.kill(logged(log, "load")[0]["pid"], signal.SIGKILL)
    assert call(scheduler, model, Questions(range(11, 20)), keep=True) == 1
    victims = [logged(log, "load")[1]["pid"]]

    def kill_once(results):
        if results and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    assert call(scheduler, model, Questions(range(21, 120)), keep=True, watch=kill_once) == 1
    scheduler.release()
    wait_for_the_end_of_replicas(log)


@pytest.mark.slow
def test_a_request_that_crashes_a_kept_model_fails_alone(scheduler, log):
    requests = Questions([*range(5), "5 SEGFAULT", *range(6, 40)])
    results, _ = completions(scheduler, standin(log), requests, keep=True)
    assert {row: each["failure"] for row, each in enumerate(results) if each["failure"]} == {5: "crashed"}


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("BUG", "TypeError: 'str' object is not callable (at faulty_engine.py:"),
        ("EXIT", "SystemExit: no more"),
        ("CANCEL", "CancelledError"),
    ],
)
@pytest.mark.slow
def test_a_bug_stops_the_model_with_its_cause_and_is_not_taken_for_a_dead_engine(scheduler, log, word, cause):
    model = check_model("system", "model", SystemConfig(engine=FAULTY, model="model", options={"log": str(log)}))
    updates = list(scheduler.run(model, Questions([1, f"2 {word}", 3]), None, 1))
    assert type(updates[-1].error) is ModelError and cause in str(updates[-1].error)
    assert len(logged(log, "load")) == 1 and not any(update.notes for update in updates)


def test_each_call_of_a_kept_model_has_its_own_budget(scheduler, server):
    model = check_model("system", "model", SystemConfig(**api(server)))
    for budget, sent in ((2, 2), (None, 6), (3, 3)):
        results, _ = completions(scheduler, model, Questions(range(6)), keep=True, budget=budget)
        assert sum(each["failure"] != "over_budget" for each in results) == sent


@pytest.mark.slow
def test_a_call_that_is_closed_early_does_not_keep_its_model(scheduler, log):
    with closing(scheduler.run(standin(log, options={"seconds": 600}), Questions(range(4)), None, 1, True)) as stream:
        next(update for update in stream if update.loaded)
    wait_for_the_end_of_replicas(log)


def test_text_is_read_only_a_few_blocks_ahead_of_its_results(scheduler):
    requests = Questions(range(300), size=BLOCK_BYTES // 2)
    model = standin("", options={"seconds": 0.05})
    ahead = []
    call(scheduler, model, requests, keep=False, watch=lambda results: ahead.append((results, sum(requests.reads))))
    assert set(requests.reads) <= {1, 2}
    assert max(read for results, read in ahead if not results) <= 2 * (BLOCKS_AHEAD + 2 * BLOCKS_AT_ONCE)


def test_a_failure_to_read_the_text_is_raised(scheduler, log, monkeypatch):
    def read(self, rows):
        raise OSError("the disk is gone")

    monkeypatch.setattr(Questions, "read", read)
    with pytest.raises(OSError, match="the disk is gone"):
        call(scheduler, standin(log), Questions(range(4)), keep=False)


@pytest.mark.parametrize("size", [100, 30_000])
def test_requests_that_share_a_prefix_stay_in_one_block_unless_they_are_very_many(size):
    requests = Questions(range(3000), size=size)
    requests.prefix = np.maximum(requests.prefix, 1500) // 15
    blocks = cut_blocks(requests, Pool(1, 0, 1, 8, 8), SystemConfig(model="m"))
    blocks_of = Counter(prefix for block in blocks for prefix in set(requests.prefix[block].tolist()))
    assert blocks_of.pop(100) >= 8 and set(blocks_of.values()) == {1}
    assert all(requests.sizes[block].sum() <= BLOCK_BYTES for block in blocks)


@pytest.mark.parametrize("sizes", [[20_000] * 5000, [10, 3 * BLOCK_BYTES, 10, 0, BLOCK_BYTES] * 40, [0]])
def test_blocks_keep_the_order_and_only_a_single_request_may_exceed_their_bytes(sizes):
    requests = Questions(range(len(sizes)), size=sizes)
    blocks = cut_blocks(requests, Pool(0, 0, 1, 1, 1), SystemConfig(model="m"))
    assert [row for block in blocks for row in block] == list(requests.prefix_order())
    assert all(len(block) == 1 or 0 < requests.sizes[block].sum() <= BLOCK_BYTES for block in blocks)
