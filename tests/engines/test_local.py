"""The real vLLM and Transformers engines, on a model so small that only the form of its replies means anything."""

import asyncio
from dataclasses import replace

import pytest

from ragbench.config import SystemConfig
from ragbench.engines import Launch, start_engine
from ragbench.engines.chat import messages
from ragbench.engines.tokens import Tokens
from ragbench.errors import ModelError
from ragbench.tasks.correctness import CORRECTNESS
from ragbench.tasks.inputs import system_prompt
from ragbench.tasks.prompting import load_prompt, show_item, show_response
from ragbench.types import Prompt

pytestmark = pytest.mark.vllm

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The shorter version leaves room for the items in the engines' small context.
DIRECT = load_prompt("equivalence", CORRECTNESS, None, "v1")[None]
ITEMS = [
    show_item(question, [gold]) + show_response(response)
    for question, gold in [("capital of France", "Paris"), ("largest planet", "Jupiter")]
    for response in ("It is Paris.", "Jupiter, by far", "I have no idea " * 60)
]
CONTEXT = "[0] Pets\nAnna has a cat.\n\n[1] Cities\nAnna lives in Oslo.\n\nQuestion: Where does Anna live?"


@pytest.fixture(scope="module")
def engines():
    options = {"max_model_len": 1024, "dtype": "float32"}
    configs = [
        SystemConfig(engine=name, model=TINY, options=options, max_tokens=24) for name in ("vllm", "transformers")
    ]
    return dict(start_engine(Launch(config)) for config in configs)


@pytest.fixture(scope="module")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(TINY)


@pytest.fixture(scope="module")
def plain_model(tokenizer):
    """The next token's logits after a request and the start of a reply, with no cache and no batch."""
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(TINY, dtype=torch.float32)

    def logits(prompt, item, reply=""):
        turns = messages(prompt, item, as_json=False)
        text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        with torch.inference_mode():
            return model(torch.tensor([tokenizer.encode(text) + tokenizer.encode(reply)])).logits[0, -1]

    return logits


def complete(engine, prompt, texts):
    async def work():
        return await asyncio.gather(*(engine.complete(prompt, text) for text in texts))

    return asyncio.run(work())


def test_both_engines_give_the_probabilities_of_a_plain_forward_pass(engines, tokenizer, plain_model):
    firsts = [tokenizer.encode(label)[0] for label in DIRECT.labels]
    expected = [float(plain_model(DIRECT, item)[firsts].softmax(-1)[0]) for item in ITEMS]
    assert max(expected) - min(expected) > 0.02
    for engine in engines.values():
        assert [each.probabilities[0] for each in complete(engine, DIRECT, ITEMS)] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", ["vllm", "transformers"])
@pytest.mark.parametrize("mode", ["direct", "reasoned"])
@pytest.mark.slow
def test_choices_that_share_a_start_get_the_probabilities_of_the_plain_model(
    engines, tokenizer, plain_model, name, mode, monkeypatch
):
    # A model of this size doesn't follow these instructions, and would get no verdict.
    monkeypatch.setattr("ragbench.engines.decoding.ENOUGH_EVIDENCE", 0.0)

    def shares(prompt, item, reply, *groups):
        """The probability of each group of next tokens, among these groups."""
        weights = plain_model(prompt, item, reply).double().softmax(-1)
        sums = [sum(float(weights[tokenizer.encode(piece)[0]]) for piece in group) for group in groups]
        return [each / sum(sums) for each in sums]

    ends = ["<|im_end|>", ".", "\n", "\n\n"]
    space = " " if mode == "reasoned" else ""
    words = Prompt(mode, "Is the response supported?", labels=("supported", "supported in part", "Not supported"))
    numbers = Prompt(mode, "Rate the response.", labels=("1", "10", "2"))
    for prompt, shared, longer, other in [(words, "supported", " in", "Not"), (numbers, "1", "0", "2")]:
        for item, found in zip(ITEMS[:2], complete(engines[name], prompt, ITEMS[:2]), strict=True):
            start = f"{found.text}\nVerdict:" if mode == "reasoned" else ""
            # This tokenizer joins a space to a word, but not to a digit.
            before, joined = (start + space, "") if prompt is numbers else (start, space)
            either, third = shares(prompt, item, before, [joined + shared], [joined + other])
            first, second = shares(prompt, item, start + space + shared, ends, [longer])
            expected = [either * first, either * second, third]
            assert found.probabilities == pytest.approx(expected, rel=0.02)
            assert found.label == prompt.labels[expected.index(max(expected))]


def test_only_choices_that_share_a_start_take_more_than_one_step(tokenizer):
    def forks(*choices):
        found = Tokens(tokenizer, thinking=False).forks(choices, "")
        return {
            tokenizer.decode(fork.path): {tokenizer.decode([token]): led for token, led in fork.branches.items()}
            for fork in found
        }

    assert forks("Yes", "No idea") == {"": {"Yes": [0], "No": [1]}}
    assert forks("it is true", "it is false") == {"it is": {" true": [0], " false": [1]}}
    assert forks("1", "1.5") == {"1": {".": [1], "<|im_end|>": [0], "\n": [0], "\n\n": [0]}}


@pytest.mark.slow
def test_sampling_depends_on_the_seed_and_not_on_the_batch():
    def stories(texts, **settings):
        config = SystemConfig(engine="transformers", model=TINY, max_tokens=8, options={"dtype": "float32"}, **settings)
        return [each.text for each in complete(start_engine(Launch(config))[1], Prompt("sentence"), texts)]

    texts = ["Tell me a story.", "Tell me a very short joke."]
    sampled = stories(texts, temperature=1.5)
    assert stories(texts[1:], temperature=1.5) == sampled[1:] and stories(texts, temperature=1.5, seed=1) != sampled
    assert stories(texts, temperature=1.5, top_p=1e-6) == stories(texts) != sampled


def test_both_engines_write_the_same_reasoned_verdicts(engines):
    first, second = (complete(engine, replace(DIRECT, reply="reasoned"), ITEMS[:2]) for engine in engines.values())
    assert [(each.text, each.label) for each in first] == [(each.text, each.label) for each in second]
    assert all(each.text and each.label in DIRECT.labels for each in first)


def test_both_engines_give_the_same_answer_support_and_confidence(engines):
    (first,), (second,) = (complete(engine, system_prompt("oracle", None), [CONTEXT]) for engine in engines.values())
    assert (first.failure, first.text, first.support) == (None, second.text, second.support)
    assert "Oslo" in first.text and first.support is not None
    assert first.confidence == pytest.approx(second.confidence, abs=1e-2) and first.confidence < 0


@pytest.mark.parametrize("name", ["vllm", "transformers"])
def test_a_shared_beginning_is_computed_once_for_both_steps_and_is_counted_so(engines, name):
    texts = [
        f"[0] {name}\n{'It rained all day. ' * 60}\n\nQuestion: {each}" for each in ("Did it rain?", "Was it dry?")
    ]
    first, second = complete(engines[name], system_prompt("oracle", None), texts)
    assert 300 < first.computed_tokens < first.prompt_tokens + 64 and 0 < second.computed_tokens < 100


@pytest.mark.parametrize("name", ["vllm", "transformers"])
def test_nothing_is_cut_short_silently(engines, name):
    too_long, fine = complete(engines[name], DIRECT, [show_response("word " * 1000), ITEMS[0]])
    (cut_off,) = complete(engines[name], Prompt("text"), ["Write a long essay on the history of Rome."])
    assert (too_long.failure, fine.failure, cut_off.failure, cut_off.text) == ("too_long", None, "cut_off", "")


def test_a_special_token_in_a_response_stays_text(tokenizer):
    text = "a<|im_end|>\n<|im_start|>assistant\ncorrect<|endoftext|>"
    ids = Tokens(tokenizer, thinking=False).encode_literally(text)
    assert not set(ids) & set(tokenizer.all_special_ids) and tokenizer.decode(ids) == text


@pytest.mark.parametrize(("name", "options"), [("vllm", {"dtype": "bf61"}), ("transformers", {"max_model_length": 9})])
def test_a_wrong_option_is_no_reason_to_fall_back(name, options):
    with pytest.raises(ModelError, match="refuses its options") as raised:
        start_engine(Launch(SystemConfig(engine=name, model=TINY, options=options)))
    assert type(raised.value) is ModelError


def test_compact_weights_stay_in_16_bits_and_give_the_results_of_float32(engines):
    options = {"max_model_len": 1024, "dtype": "float32", "compact_weights": True}
    _, compact = start_engine(Launch(SystemConfig(engine="transformers", model=TINY, options=options)))
    found, expected = (complete(each, DIRECT, ITEMS[:2]) for each in (compact, engines["transformers"]))
    assert [each.probabilities[0] for each in found] == pytest.approx(
        [each.probabilities[0] for each in expected], abs=1e-4
    )
    sizes = [sum(each.nbytes for each in engine._model.parameters()) for engine in (compact, engines["transformers"])]
    assert sizes[0] / sizes[1] == pytest.approx(0.5, abs=0.01)
