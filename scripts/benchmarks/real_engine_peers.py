"""The other sides of real_engine.py, each in a process of its own, with the engine settings that ragbench uses."""

import json
import os
import random
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from ragbench.config import ModelConfig
from ragbench.engines import Launch, vllm_runs_on_cpu
from ragbench.engines.decoding import Decoder
from ragbench.engines.local import usable_cores
from ragbench.engines.tokens import Tokens
from ragbench.engines.vllm import prepare, read_output, sampling_params
from ragbench.tasks import CORRECTNESS
from ragbench.tasks.prompting import load_prompt

PROMPT = load_prompt("fresheval", CORRECTNESS)[None]
ORIGINAL_RUBRIC_TOKENS, ORIGINAL_TOKENS_OUT, ORIGINAL_AT_ONCE = 2340, 64, 4
ORIGINAL_ONE_IN = 16


def bare(launch: Launch, mode: Literal["direct", "reasoned"], messages: list[str]) -> dict[str, float]:
    """All requests in one call to a freshly loaded engine. A reasoned verdict has two steps, and so two calls."""
    settings = prepare(launch)
    from vllm import LLM

    llm = LLM(**settings)
    tokens = Tokens(llm.get_tokenizer(), thinking=False)
    decoder = Decoder(tokens, launch.config, llm.llm_engine.model_config.max_model_len)
    start = time.perf_counter()
    decodings = [decoder.decode(replace(PROMPT, reply=mode), text) for text in messages]
    steps = [next(each) for each in decodings]
    for remaining in reversed(range(1 + (mode == "reasoned"))):
        prompts = [{"prompt_token_ids": step.ids} for step in steps]
        outputs = llm.generate(prompts, [sampling_params(step, launch.config) for step in steps], use_tqdm=False)
        if remaining:
            triples = zip(decodings, steps, outputs, strict=True)
            steps = [each.send(read_output(step, output.outputs[0])) for each, step, output in triples]
    return {"items a second": len(steps) / (time.perf_counter() - start)}


def notebook(launch: Launch, messages: list[str]) -> dict[str, float]:
    """Our rubric, repeated to the original's length and already in the cache.

    This side is slow, so it gets the middle item of every few by length, which keeps their mean length.
    """
    settings = prepare(launch)
    from vllm import LLM, SamplingParams

    llm = LLM(**settings)
    tokens = Tokens(llm.get_tokenizer(), thinking=False)
    before, after, _ = tokens.frame(PROMPT)
    rubric = (before * 20)[-ORIGINAL_RUBRIC_TOKENS:]
    items = sorted(map(tokens.encode_literally, messages), key=len)
    count = max(1, len(items) // ORIGINAL_ONE_IN // ORIGINAL_AT_ONCE) * ORIGINAL_AT_ONCE
    sample = [items[int((place + 0.5) * len(items) / count)] for place in range(count)]
    random.Random(0).shuffle(sample)
    prompts = [{"prompt_token_ids": [*rubric, *item, *after]} for item in sample]
    llm.generate({"prompt_token_ids": rubric}, SamplingParams(max_tokens=1), use_tqdm=False)
    sampling = SamplingParams(temperature=0, max_tokens=ORIGINAL_TOKENS_OUT, ignore_eos=True)
    start = time.perf_counter()
    for first in range(0, count, ORIGINAL_AT_ONCE):
        llm.generate(prompts[first : first + ORIGINAL_AT_ONCE], sampling, use_tqdm=False)
    return {
        "items a second": count / (time.perf_counter() - start),
        "items": count,
        "tokens in an item": fmean(map(len, sample)),
        "tokens in an item of all": fmean(map(len, items)),
        "tokens in our rubric": len(before),
    }


def ray_data_llm(launch: Launch, messages: list[str]) -> dict[str, float]:
    """At its best: prompts tokenised beforehand, its three CPU stages off, and all batches in flight."""
    from ragbench.inference.ray.cluster import Cluster

    settings = prepare(launch)
    cluster = Cluster()
    import ray.data
    from ray.data.llm import build_processor, vLLMEngineProcessorConfig
    from transformers import AutoTokenizer

    tokens = Tokens(AutoTokenizer.from_pretrained(settings["model"]), thinking=False)
    before, after, _ = tokens.frame(PROMPT)
    sampling = {
        "temperature": 0,
        "max_tokens": 1,
        "allowed_token_ids": list(tokens.forks(PROMPT.labels, "")[0].branches),
        "logprobs": 2,
    }
    rows = [
        {
            "prompt": "",
            "tokenized_prompt": [*before, *tokens.encode_literally(text), *after],
            "sampling_params": sampling,
        }
        for text in messages
    ]
    config = vLLMEngineProcessorConfig(
        model_source=settings.pop("model"),
        engine_kwargs=settings | {"logprobs_mode": "processed_logprobs"},
        batch_size=64,
        max_concurrent_batches=16,
        chat_template_stage=False,
        tokenize_stage=False,
        detokenize_stage=False,
        log_engine_metrics=False,
        placement_group_config={"bundles": [{"CPU": 1, "GPU": int(launch.on_gpu)}]},
    )
    done = build_processor(config)(ray.data.from_items(rows, override_num_blocks=max(1, len(rows) // 64))).take_all()
    cluster.close()
    assert len(done) == len(rows) and all(len(row["generated_tokens"]) == 1 for row in done)
    return {}


if __name__ == "__main__":
    side: Any = sys.argv[1]
    path = Path(sys.argv[2])
    job = json.loads(path.read_text())
    os.environ.setdefault("OMP_NUM_THREADS", str(usable_cores()))
    started = Launch(ModelConfig(**job["judge"]), on_gpu=not vllm_runs_on_cpu())
    peer = {"ray.data.llm": ray_data_llm, "notebook": notebook}.get(side)
    taken = peer(started, job["messages"]) if peer else bare(started, side, job["messages"])
    path.with_suffix(".out").write_text(json.dumps(taken))
