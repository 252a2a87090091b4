import asyncio
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ragbench.config import SystemConfig
from ragbench.datasets import columns
from ragbench.errors import InputError
from ragbench.inference.function import FunctionCaller, find_function
from ragbench.types import Completion


def record(question="Q?", **fields):
    return json.dumps({"question": question, "paragraphs": [], **fields})


def call(function, **settings):
    return FunctionCaller(SystemConfig(callable=function, **settings)).call(record())


def returning(value):
    return call(lambda question, paragraphs: value)


def broken_generator():
    yield "a"
    raise ConnectionError("the stream broke")


def test_a_mapping_may_carry_support_confidence_and_chunks():
    reply = {
        "response": 7,
        "support": np.array([1, 2]),
        "confidence": np.float32(0.5),
        "retrieval_list": [{"text": "a"}],
    }
    assert call(lambda question, paragraphs: reply) == Completion("7", support=(1, 2), confidence=0.5, retrieved=("a",))


@pytest.mark.parametrize(
    "function",
    [
        lambda question, paragraphs: None,
        lambda question, paragraphs: {"text": "a"},
        lambda question, paragraphs: {"prediction": "a", "reply": "b"},
        lambda question, paragraphs: {"response": "", "error": "the index is down"},
        lambda question, paragraphs: {"response": "a", "declined": "no"},
        lambda question, paragraphs: broken_generator(),
        lambda question, paragraphs: {"response": "a", "support": broken_generator()},
        lambda question, paragraphs: {"response": "a", "retrieval_list": broken_generator()},
        lambda question, paragraphs: {"response": "a", "confidence": "high"},
        lambda question, paragraphs: {"response": "a", "support": "12"},
        lambda question, paragraphs: "<think>Perhaps",
        lambda question, paragraphs: next(iter(())),
        lambda question, paragraphs: sys.exit(1),
    ],
)
def test_what_is_no_response_is_a_failure_and_not_a_blank(function):
    assert call(function).failure == "error"


@pytest.mark.parametrize("kind", [asyncio.CancelledError, KeyboardInterrupt, SystemExit, GeneratorExit, BaseException])
def test_whatever_one_call_raises_the_next_is_answered(kind):
    def plain(question, paragraphs):
        if question == "bad":
            raise kind("out")
        return "fine"

    async def asynchronous(question, paragraphs):
        return plain(question, paragraphs)

    async def in_a_task(question, paragraphs):
        return await asyncio.create_task(asynchronous(question, paragraphs))

    for function in (plain, asynchronous, in_a_task):
        caller = FunctionCaller(SystemConfig(callable=function))
        assert caller.call(record("bad")).error == f"the function raised {kind.__name__}: out"
        assert caller.call(record("good")) == Completion("fine")


def test_a_result_may_use_every_name_that_a_file_may():
    for name in (*columns.RESPONSE, *columns.ANSWER, "Model Response"):
        assert returning({name: "a"}) == Completion("a"), name
    for name in columns.RETRIEVED:
        assert returning({"response": "a", name: ["b", {"page_content": "c"}]}).retrieved == ("b", "c"), name
    for name in columns.SUPPORT:
        assert returning({"response": "a", name: iter([2])}).support == (2,), name
    for name in columns.CONFIDENCE:
        assert returning({"response": "a", name: 0.5}).confidence == 0.5, name


def test_other_fields_beside_the_documented_ones_are_kept_and_change_nothing():
    others = {"answer": "b", "reply": "c", "retrieved": 5}
    assert returning({"response": "a", **others}) == Completion("a", fields=json.dumps(others))


def test_of_other_fields_those_that_json_can_hold_are_kept_without_keys():
    returned = {"cost": np.float32(0.5), "client": object(), "nan": float("nan"), "llm": {"api_key": "sk-1", "n": 2}}
    kept = json.loads(returning({"response": "a", "stream": iter(int, 1), **returned}).fields)
    assert kept == {"cost": 0.5, "llm": {"api_key": "[hidden]", "n": 2}}


@pytest.mark.parametrize(
    ("returned", "texts", "ids"),
    [
        ({"retrieved": [{"id": np.int64(7), "text": "t"}]}, ("t",), ("7",)),
        ({"retrieved": [SimpleNamespace(page_content="t", id=None, metadata={"id": "d"})]}, ("t",), ("d",)),
        ({"retrieved": [SimpleNamespace(node=SimpleNamespace(text="t", id_="d"), score=1)]}, ("t",), ("d",)),
        ({"retrieved": [(SimpleNamespace(page_content="t", id="d"), np.float32(0.5))]}, ("t",), ("d",)),
        ({"retrieved": [{"doc_id": "d"}]}, None, ("d",)),
        ({"retrieved_contexts": ["t"], "retrieved_context_ids": [3]}, ("t",), ("3",)),
        ({"retrieved": [{"id": "d", "text": "t"}, "u"]}, ("t", "u"), None),
    ],
)
def test_chunks_keep_their_ids(returned, texts, ids):
    assert returning({"response": "a", **returned}) == Completion("a", retrieved=texts, retrieved_ids=ids)


def test_a_function_may_decline():
    assert returning({"response": "Pass.", "declined": np.True_}) == Completion("Pass.", declined=True)
    assert returning({"declined": True}) == Completion(declined=True)
    assert returning({"response": "a", "declined": False}) == Completion("a")


def test_a_function_that_names_closed_book_is_told_on_every_call():
    caller = FunctionCaller(SystemConfig(callable=lambda question, paragraphs, *, closed_book: str(closed_book)))
    assert [caller.call(each).text for each in (record(), record(closed_book=True))] == ["False", "True"]
    assert call(lambda question, paragraphs, **params: str(params)).text == "{}"


def test_a_function_that_cannot_take_its_params_is_bad_input():
    with pytest.raises(InputError, match="top_k"):
        find_function(SystemConfig(callable=lambda question, paragraphs: "", params={"top_k": 5}))
