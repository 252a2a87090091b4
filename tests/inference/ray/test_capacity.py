"""The arithmetic of pools: the GPUs to plan for, the places left to try, and the shares of a sweep."""

import pytest

from ragbench.config import SystemConfig
from ragbench.errors import ModelUnavailableError
from ragbench.inference.ray.capacity import Hardware
from ragbench.inference.ray.cluster import Node
from ragbench.inference.ray.places import Place, Places, Room
from ragbench.inference.ray.sizing import Pool, size_pool
from ragbench.inference.ray.turns import Share, Turns


def node(name, gpus=0, kind=None, managed=True):
    return Node(name, name, 4, gpus, frozenset([kind] if kind else []), managed)


@pytest.mark.parametrize(
    ("hardware", "gpus", "most"),
    [
        (Hardware([node("head")], max_gpus=8), 1, 8),
        (Hardware([node("head")]), 0, 1),
        (Hardware([node("head")], max_gpus=8, embedded=True), 0, 1),
        (Hardware([node("head"), node("a", 2)]), 1, 8),
        (Hardware([node("a", 2, managed=False)]), 1, 2),
        (Hardware([node("a", 16)], max_gpus=8), 1, 16),
    ],
)
def test_auto_takes_gpus_where_there_are_some_or_max_gpus_says_that_they_will_come(hardware, gpus, most):
    pool = size_pool(SystemConfig(model="m"), 10_000, hardware.gpus(), hardware.gpus_at_most(), 1)
    assert (pool.gpus, pool.cpus, pool.most) == (gpus, 1 - gpus, most)


def test_a_model_has_room_only_on_nodes_of_its_type_that_hold_a_whole_replica():
    hardware = Hardware([node("a", 5, "H100"), node("b", 1, "H100"), node("c", 4, "L4")], max_gpus=16)
    assert hardware.room(Pool(2, 0, 1, 1, 8, "H100")) == Room({"a": 2}, to_come=3)


def test_one_machine_with_another_type_of_gpu_is_not_waited_for():
    with pytest.raises(ModelUnavailableError, match=r"needs 1 H100 GPU and this machine has 0\. .* of type L4\.$"):
        Hardware([node("a", 1, "L4")], embedded=True).check(Pool(1, 0, 1, 1, 1, "H100"))


@pytest.mark.parametrize("settings", [{"gpus": 0}, {"engine": "openai"}])
def test_a_model_that_takes_no_gpu_cannot_name_a_type(settings):
    with pytest.raises(ValueError, match="accelerator_type is for a model that runs on the cluster's GPUs"):
        SystemConfig(model="m", accelerator_type="H100", **settings)


@pytest.mark.parametrize(
    ("failed", "room", "has_worked", "hopeless"),
    [
        (["a0"], Room({"a": 1}), False, True),
        (["a0"], Room({"a": 8}), False, False),
        (["a0", "b0", "c0"], Room(dict.fromkeys("abcd", 1)), False, False),
        (["a0", "b0"], Room(dict.fromkeys("ab", 1), to_come=6), False, False),
        (["a0", "b0", "c0"], Room(dict.fromkeys("abc", 1), to_come=5), False, True),
        (["a0", "b0", "c0"], Room(dict.fromkeys("abc", 1), to_come=5), True, False),
        (["a0"], Room({}), False, False),
        (["a"], Room({"a": 8}), False, True),
    ],
)
def test_a_model_is_given_up_only_when_no_place_is_worth_waiting_for(failed, room, has_worked, hopeless):
    places = Places()
    if has_worked:
        places.worked(Place("gone", "gone", ("0",)))
    for name, *cards in failed:
        places.failed(Place(name, name, tuple(cards)), "no memory", tries=1)
    assert places.are_hopeless(room) == hopeless


def test_three_models_share_all_of_eight_gpus_and_one_that_waits_comes_before_growth():
    turns, eight = Turns(), {None: 8}
    shares = [Share("gpus", wanted=8) for _ in range(3)]
    assert all(turns.take(share, eight, 0) for share in shares)
    # The first is ready long before the others.
    for share in [shares[0]] * 5 + shares:
        turns.resize(share, 8, eight)
    assert [share.replicas for share in shares] == [3, 3, 2]
    with turns.waiting(late := Share("gpus", 2)):
        turns.give_back(shares[0])
        turns.resize(shares[1], 8, eight)
        assert shares[1].replicas == 3 and turns.take(late, eight, 0)
    for share in shares[1:]:
        turns.resize(share, 8, eight)
    assert [share.replicas for share in shares[1:]] == [3, 3]


def test_gpus_that_a_model_has_no_work_for_go_to_another():
    turns, small, large = Turns(), Share("gpus", wanted=2), Share("gpus", size=2, wanted=4)
    assert turns.take(small, {None: 8}, 0) and turns.take(large, {None: 8}, 0)
    for share in (large, small, large):
        turns.resize(share, share.wanted, {None: 8})
    assert (small.replicas, large.replicas) == (2, 3)


def test_of_models_that_want_the_same_the_first_to_wait_goes_first():
    turns, first, second = Turns(), Share("gpus"), Share("gpus")
    with turns.waiting(first), turns.waiting(second):
        assert not turns.take(second, {None: 1}, 0) and turns.take(first, {None: 1}, 0)
