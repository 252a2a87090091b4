"""Other families' tokenizers, files and kinds of layer on the real engines, with tiny models of random weights."""

import json
import os
import shutil
from importlib import metadata

import pytest

from ragbench.config import ModelConfig, SystemConfig
from ragbench.engines import Launch, start_engine
from ragbench.engines.chat import messages
from ragbench.engines.tokenizer import check_template, load_tokens
from ragbench.engines.vllm import prepare
from ragbench.errors import ModelError, ModelUnavailableError
from ragbench.types import Example, Prompt
from tests.engines.test_local import TINY, complete
from tests.support.scripted_model import TEMPLATES, tokenizer_with

pytestmark = pytest.mark.vllm

JUDGE = Prompt("direct", "Is it so?", (Example("It is.", "It says so.", "yes"),), ("yes", "no"))
SMALL = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 32,
    "max_position_embeddings": 2048,
    "initializer_range": 0.2,
}
BOTH_KINDS = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 16}


def mistral_file(name):
    return metadata.distribution("mistral-common").locate_file(f"mistral_common/data/{name}")


def mistral_folder(folder, file, template=None):
    """A repository as Mistral publishes them, without its weights."""
    from transformers import MistralConfig

    MistralConfig(architectures=["MistralForCausalLM"], **SMALL).save_pretrained(folder)
    shutil.copy(mistral_file(file), folder / ("tekken.json" if "tekken" in file else "tokenizer.model"))
    if template:
        (folder / "chat_template.jinja").write_text(TEMPLATES[template])
    if "tekken" not in file:
        settings = {"tokenizer_class": "LlamaTokenizer", "bos_token": "<s>", "eos_token": "</s>", "legacy": False}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return str(folder)


@pytest.mark.parametrize("engine", ["vllm", "transformers"])
def test_a_repository_of_mistrals_gets_the_ids_of_mistrals_own_library(tmp_path, engine):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    config = ModelConfig(engine=engine, model=mistral_folder(tmp_path, "tekken_240911.json"))
    prepare(Launch(config))
    tokens = load_tokens(config, None, engine)
    item = "Question: Is [INST] a word?\nResponse: No."
    request = ChatCompletionRequest(messages=messages(JUDGE, item, as_json=False))
    expected = MistralTokenizer.from_file(str(tmp_path / "tekken.json")).encode_chat_completion(request).tokens
    ids = tokens.request(tokens.frame(JUDGE), item.replace("[INST]", "this"))
    plain = ChatCompletionRequest(messages=messages(JUDGE, item.replace("[INST]", "this"), as_json=False))
    assert ids == MistralTokenizer.from_file(str(tmp_path / "tekken.json")).encode_chat_completion(plain).tokens
    inst = tokens.marker_id("[INST]")
    assert tokens.request(tokens.frame(JUDGE), item).count(inst) == expected.count(inst) == 2


@pytest.mark.parametrize("kind", ["byte pairs", "SentencePiece"])
def test_a_request_and_its_verdict_have_the_ids_of_the_whole_finished_conversation(tmp_path, kind):
    from transformers import AutoTokenizer

    name = TINY if kind == "byte pairs" else mistral_folder(tmp_path, "tokenizer.model.v1", "mistral")
    tokens = load_tokens(ModelConfig(engine="transformers", model=name), None, "transformers")
    item, frame = "Question: Is it so?\nResponse: No.", tokens.frame(JUDGE)
    (fork,) = tokens.forks(JUDGE.labels, frame.form.after)
    for token, (choice,) in fork.branches.items():
        turns = [*messages(JUDGE, item, as_json=False), {"role": "assistant", "content": JUDGE.labels[choice]}]
        whole = AutoTokenizer.from_pretrained(name).apply_chat_template(turns, return_dict=False)
        ours = [*tokens.request(frame, item), token]
        assert whole[: len(ours)] == ours


@pytest.mark.slow
def test_a_family_whose_conversations_vllm_writes_in_python_works(tmp_path):
    from transformers import LlamaConfig

    tokenizer_with(None).save_pretrained(tmp_path)
    LlamaConfig(architectures=["LlamaForCausalLM"], **SMALL).save_pretrained(tmp_path)
    config = ModelConfig(engine="vllm", model=str(tmp_path), options={"tokenizer_mode": "deepseek_v32"})
    prepare(Launch(config))
    assert check_template(config, None, [JUDGE]) == "its answer starts after '<\uff5cAssistant\uff5c></think>'"


def random_model(folder, family, template, **settings):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = tokenizer_with(TEMPLATES[template])
    ids = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id, "bos_token_id": None}
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SMALL | ids | {"pad_token_id": None} | settings)
    model = AutoModelForCausalLM.from_config(config).eval()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("family", "template", "settings"),
    [
        ("gemma3_text", "gemma3", BOTH_KINDS),
        ("gpt_oss", "gptoss", BOTH_KINDS | {"num_local_experts": 2, "num_experts_per_tok": 1}),
        ("mistral", "mistral_medium_3_5", {"sliding_window": 16}),
    ],
)
def test_packed_requests_beyond_a_sliding_window_get_the_plain_models_probabilities(
    tmp_path, monkeypatch, family, template, settings
):
    import torch

    monkeypatch.setattr("ragbench.engines.decoding.ENOUGH_EVIDENCE", 0.0)
    model = random_model(tmp_path, family, template, **settings)
    config = SystemConfig(engine="transformers", model=str(tmp_path), options={"dtype": "float32"})
    tokens = load_tokens(config, None, "transformers")
    items = ["It is so, " * 9, "It is so, " * 4 + "or not", "No."]
    with torch.inference_mode():
        logits = [model(torch.tensor([tokens.request(tokens.frame(JUDGE), item)])).logits[0, -1] for item in items]
    expected = [float(each[tokens.encode("yn")].softmax(-1)[0]) for each in logits]
    found = complete(start_engine(Launch(config))[1], JUDGE, items)
    assert [each.probabilities[0] for each in found] == pytest.approx(expected, abs=1e-4)


def test_transformers_refuses_a_hybrid_model_before_its_weights_load(tmp_path):
    from transformers import AutoConfig

    tokenizer_with(TEMPLATES["lfm2"]).save_pretrained(tmp_path)
    AutoConfig.for_model("lfm2", **SMALL, layer_types=["conv", "full_attention"]).save_pretrained(tmp_path)
    with pytest.raises(ModelUnavailableError, match="needs engine: vllm"):
        start_engine(Launch(SystemConfig(engine="transformers", model=str(tmp_path))))


@pytest.mark.parametrize("engine", ["vllm", "transformers"])
def test_an_unusable_template_is_refused_before_the_weights_are_looked_for(tmp_path, engine):
    from transformers import LlamaConfig

    tokenizer_with("{{ raise_exception('Only tools are supported') }}").save_pretrained(tmp_path)
    LlamaConfig(architectures=["LlamaForCausalLM"], **SMALL).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="Only tools are supported"):
        start_engine(Launch(SystemConfig(engine=engine, model=str(tmp_path))))


def test_the_defaults_on_a_gpu_are_settings_that_vllm_takes_and_options_replace(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def settings(**options):
        return prepare(Launch(ModelConfig(engine="vllm", model=TINY, options=options), on_gpu=True))

    from vllm import EngineArgs

    arguments = EngineArgs(**settings(chat_template_kwargs={"effort": "low"}))
    assert (arguments.max_num_seqs, arguments.max_model_len) == (256, -1)
    assert settings(max_num_seqs=8)["max_num_seqs"] == 8
    # vLLM refuses more sequences than tokens in a batch.
    assert settings(max_num_batched_tokens=128)["max_num_seqs"] == 128
