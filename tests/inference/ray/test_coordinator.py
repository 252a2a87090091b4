"""The coordinator and its pool in this process, with waves of actors whose fate the test decides."""

import asyncio
import threading

import pytest
from ray.exceptions import RayActorError

from ragbench.errors import ModelError, ModelUnavailableError
from ragbench.inference.rate_limits import RateLimits
from ragbench.inference.ray import pool
from ragbench.inference.ray.coordinator import BLOCKS_AHEAD, Coordinator
from ragbench.inference.ray.places import Room
from ragbench.inference.ray.pool import Allowance
from ragbench.inference.ray.sizing import Pool

NODE = ("id", "10.0.0.1 (one)", ())
FIRST_WAVE = 0


@pytest.fixture(autouse=True)
def waves(monkeypatch):
    """In place of Ray Data. It has the size and the blocks of each wave that was asked for."""
    asked, test_over = [], threading.Event()

    def run_wave(_pool, size, _nodes, blocks, _arguments):
        asked.append((size, blocks))
        test_over.wait()

    monkeypatch.setattr(pool, "_run_wave", run_wave)
    yield asked
    test_over.set()


async def begun(*sizes, replicas=1, gpus=0):
    coordinator = Coordinator(Pool(gpus, 0, 1, 1, 1), RateLimits())
    await add_call(coordinator, *sizes)
    await update(coordinator, replicas)
    return coordinator


async def add_call(coordinator, *sizes):
    coordinator.begin_call(sum(sizes), len(sizes), None, ())
    for size in sizes:
        await coordinator.add_block(size, "text")


async def update(coordinator, replicas=1, places=1):
    await settled()
    found = await coordinator.update(0, Allowance(replicas, Room({"id": places})))
    await settled()
    return found


async def settled():
    for _ in range(5):
        await asyncio.sleep(0.001)


@pytest.mark.parametrize(
    ("gets_as_far_as", "starts", "cause"),
    [
        (0, 2, "dies while loading, probably for lack of memory (on node 10.0.0.1 (one))"),
        (1, 3, "it loads, but dies before it gives any result (on node 10.0.0.1 (one))"),
        (2, 11, "its process died 11 times in a row with no result"),
        (3, 201, None),
    ],
    ids=["loading", "loaded", "a health check", "a result"],
)
def test_a_model_that_keeps_dying_is_given_up_unless_results_come_between(gets_as_far_as, starts, cause):
    async def scenario():
        coordinator = await begun(1)
        steps = [
            lambda name: coordinator.loaded(name, "vllm"),
            coordinator.checked,
            lambda name: coordinator.report(name, {}, True),
        ]
        for deaths in range(202):
            joining = asyncio.create_task(coordinator.join(FIRST_WAVE, "the same actor", NODE))
            if error := (await update(coordinator)).error:
                return deaths, error
            for step in steps[:gets_as_far_as]:
                step(await joining)
        return deaths, None

    deaths, error = asyncio.run(scenario())
    assert deaths == starts
    assert (isinstance(error, ModelUnavailableError) and cause in str(error)) if cause else error is None


def test_an_error_in_the_pools_own_code_stops_the_model_and_is_no_dead_replica(monkeypatch):
    monkeypatch.setattr(pool, "_run_wave", lambda *_: {}["a slip"])

    async def scenario():
        coordinator = await begun(1)
        while not (found := await update(coordinator)).error:
            pass
        return found.error

    error = asyncio.run(scenario())
    assert type(error) is ModelError and "KeyError: 'a slip' (at " in str(error)


def test_a_wave_that_ray_cannot_start_says_why_and_does_not_give_the_model_up(monkeypatch):
    def fails(*_):
        raise RayActorError(error_msg="no room on the disk")

    monkeypatch.setattr(pool, "_run_wave", fails)
    monkeypatch.setattr(pool, "live_nodes", list)

    async def scenario():
        coordinator = await begun(1)
        while not (found := await update(coordinator)).trouble:
            pass
        return found

    found = asyncio.run(scenario())
    assert found.error is None and "no room on the disk" in found.trouble


def test_a_pool_grows_by_a_wave_that_is_dealt_the_blocks_that_are_left(waves):
    async def scenario():
        coordinator = await begun(1, 1, 1)
        assert (await coordinator.claim(await coordinator.join(FIRST_WAVE, "first", NODE), 0)).number == 0
        for _ in range(2):
            await update(coordinator, replicas=8)
        while len(waves) < 2:
            await settled()

    asyncio.run(scenario())
    assert waves == [(1, range(3)), (7, range(1, 3))]


def test_an_actor_holds_a_retired_card_until_another_has_a_good_one(waves):
    async def scenario():
        coordinator = await begun(1, gpus=1)
        bad, good = (("id", "one", (card,)) for card in "01")
        coordinator.ended(await coordinator.join(FIRST_WAVE, "first", bad), ModelUnavailableError("ECC error"))
        holding = asyncio.create_task(coordinator.join(FIRST_WAVE, "first", bad))
        notes = (await update(coordinator, places=2)).notes
        assert notes == ["the replica on node one, GPU 0 is retired: ECC error"] and not holding.done()
        # Waves and replicas take their numbers from one counter.
        assert await coordinator.join(2, "second", good) is not None
        await update(coordinator, places=2)
        assert await holding is None

    asyncio.run(scenario())


def test_the_blocks_of_a_silent_replica_go_to_another(monkeypatch):
    async def scenario():
        coordinator = await begun(1, replicas=2)
        silent, other = [await coordinator.join(FIRST_WAVE, actor, NODE) for actor in "ab"]
        assert await coordinator.claim(silent, 0) and not await coordinator.claim(other, 0)
        monkeypatch.setattr(pool, "_SILENT_S", 0)
        await update(coordinator, replicas=2)
        assert (await coordinator.claim_any(other))[0].alone

    asyncio.run(scenario())


def test_the_driver_is_held_back_until_replicas_take_blocks():
    async def scenario():
        coordinator = await begun()
        sending = asyncio.create_task(add_call(coordinator, *[1] * BLOCKS_AHEAD))
        await settled()
        assert not sending.done()
        await coordinator.claim_any(await coordinator.join(FIRST_WAVE, "actor", NODE))
        await sending

    asyncio.run(scenario())


def test_a_new_block_calls_only_one_of_the_idle_replicas(monkeypatch):
    monkeypatch.setattr("ragbench.inference.ray.coordinator._IDLE_POLL_S", 600)

    async def scenario():
        coordinator = await begun(replicas=3)
        names = [await coordinator.join(FIRST_WAVE, actor, NODE) for actor in "abc"]
        asking = [asyncio.create_task(coordinator.claim_any(name)) for name in names]
        await settled()
        await add_call(coordinator, 1)
        await settled()
        assert [each.done() for each in asking] == [True, False, False]
        await coordinator.close()
        assert await asyncio.gather(*asking) == [(None, True), (None, False), (None, False)]

    asyncio.run(scenario())


def test_a_late_report_of_an_earlier_call_is_dropped():
    async def scenario():
        coordinator = await begun(1)
        coordinator.report("quick", {0: ([0], b"first call")}, True)
        assert (await update(coordinator)).finished
        await add_call(coordinator, 2)
        coordinator.report("slow", {0: ([0], b"first call"), 1: ([1], b"second call")}, True)
        found = await update(coordinator)
        assert (found.results, found.finished) == ([b"second call"], False)

    asyncio.run(scenario())


def test_a_dead_replicas_block_goes_to_one_that_has_given_a_result():
    async def scenario():
        coordinator = await begun(1, 1, 1, replicas=3)
        dies, proven, unproven = [await coordinator.join(FIRST_WAVE, actor, NODE) for actor in "abc"]
        assert [(await coordinator.claim_any(name))[0].number for name in (dies, proven)] == [0, 1]
        coordinator.report(proven, {1: ([1], b"result")}, True)
        await coordinator.join(FIRST_WAVE, "a", NODE)
        assert (await coordinator.claim_any(unproven))[0].number == 2
        claim, _ = await coordinator.claim_any(proven)
        assert (claim.number, claim.alone) == (0, True)

    asyncio.run(scenario())
