"""vLLM, in the worker's own process."""

import itertools
import math
import multiprocessing
import os
import threading
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from ragbench.config import ModelConfig
from ragbench.engines.base import EngineDiedError, Launch
from ragbench.engines.decoding import Decoder, Generated, Step
from ragbench.engines.local import Job, LocalEngine, cpu_dtype, dies_of
from ragbench.engines.tokenizer import TEMPLATE_VARIABLES, load_tokens
from ragbench.engines.weights import locate_weights

# A replica lives on one node, so it has no need to look for an outward address.
ENVIRONMENT = {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
CPU_ENVIRONMENT = {
    "VLLM_CPU_KVCACHE_SPACE": "2",
    "VLLM_CPU_NUM_OF_RESERVED_CPU": "0",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "TORCHDYNAMO_DISABLE": "1",
}
SETTINGS = {
    "enable_prefix_caching": True,
    # The longest context that fits, in place of the model's whole one, which few cards can hold.
    "max_model_len": -1,
    # A model that also reads images keeps no memory for them.
    "language_model_only": True,
}
# A hybrid (Mamba) model keeps a state for each sequence, and doesn't start with the 1,024 that vLLM gives an H100.
_SEQUENCES_ON_A_GPU = 256


def prepare(launch: Launch) -> dict[str, Any]:
    """Set the variables that vLLM reads on import, and return its settings, with the config's `options` on top."""
    config = launch.config
    for name, value in (ENVIRONMENT | ({} if launch.on_gpu else CPU_ENVIRONMENT)).items():
        os.environ.setdefault(name, value)
    if config.batch_invariant:
        os.environ["VLLM_BATCH_INVARIANT"] = "1"
    model, revision = locate_weights(config.model, launch.revision)
    settings: dict[str, Any] = {"model": model, "revision": revision, **SETTINGS}
    if config.tensor_parallel > 1:
        # The replica already holds all its GPUs, on one node.
        settings |= {"tensor_parallel_size": config.tensor_parallel, "distributed_executor_backend": "mp"}
    if not launch.on_gpu:
        # A prefix is reused in whole blocks, and the CPU's default of 128 tokens is longer than most items.
        # Larger batches are no faster there, and their tensors are mapped into memory afresh at every layer.
        settings |= {"dtype": cpu_dtype(), "enforce_eager": True, "block_size": 32, "max_num_batched_tokens": 1024}
    else:
        settings["max_num_seqs"] = min(_SEQUENCES_ON_A_GPU, config.options.get("max_num_batched_tokens") or math.inf)
        if config.gpus and config.gpus < 1:
            settings["gpu_memory_utilization"] = 0.9 * config.gpus
    return settings | {name: value for name, value in config.options.items() if name != TEMPLATE_VARIABLES}


class VllmEngine(LocalEngine):
    """Built by `vllm.LLM`, so that `options` are its arguments, and stepped so that requests can join at any time."""

    def load(self, launch: Launch) -> tuple[Decoder, int]:
        self._config = launch.config
        settings = prepare(launch)
        tokens = load_tokens(launch.config, launch.revision, "vllm")
        from vllm import LLM

        earlier = set(multiprocessing.active_children())
        self._llm = LLM(**settings)
        if processes := set(multiprocessing.active_children()) - earlier:
            threading.Thread(target=self._watch, args=(processes,), name="watch", daemon=True).start()
        self._engine = self._llm.llm_engine
        self.cache_tokens = self._engine.vllm_config.cache_config.kv_cache_size_tokens or math.inf
        self._running: dict[str, tuple[Job, Step]] = {}
        self._numbers = itertools.count()
        decoder = Decoder(tokens, launch.config, self._llm.model_config.max_model_len)
        # Twice a full batch, so that the next one is always waiting.
        batch = self._engine.vllm_config.scheduler_config.max_num_seqs
        return decoder, launch.config.concurrency or 2 * batch

    def _watch(self, processes: set[BaseProcess]) -> None:
        """On a GPU, vLLM's core runs in a child process. If that is killed, `step` waits for it forever."""
        wait([process.sentinel for process in processes])
        self.fail(EngineDiedError("the process of vLLM's core has ended"))

    def submit(self, job: Job, step: Step) -> None:
        from vllm.inputs import tokens_input
        from vllm.v1.engine.exceptions import EngineDeadError

        name = str(next(self._numbers))
        self._running[name] = job, step
        with dies_of(EngineDeadError):
            self._engine.add_request(name, tokens_input(step.ids), sampling_params(step, self._config))

    def advance(self) -> Iterator[tuple[Job, Generated]]:
        with dies_of(Exception):
            outputs = self._engine.step()
        for output in outputs:
            if output.finished:
                job, step = self._running.pop(output.request_id)
                computed = len(step.ids) - (output.num_cached_tokens or 0)
                yield job, replace(read_output(step, output.outputs[0]), computed=computed)


def sampling_params(step: Step, config: ModelConfig) -> Any:
    from vllm.sampling_params import RequestOutputKind, SamplingParams

    common = {"max_tokens": step.max_tokens, "output_kind": RequestOutputKind.FINAL_ONLY}
    if step.labels:
        return SamplingParams(temperature=0, logprob_token_ids=step.labels, detokenize=False, **common)
    temperature = 0 if step.greedy else config.temperature
    return SamplingParams(
        temperature=temperature,
        top_p=config.top_p or 1.0,
        seed=config.seed if temperature else None,
        stop=list(step.stop),
        stop_token_ids=list(step.stop_ids),
        detokenize=bool(step.stop),
        allowed_token_ids=step.allowed,
        logprobs=0 if step.wants_logprobs else None,
        **common,
    )


def read_output(step: Step, output: Any) -> Generated:
    if output.finish_reason not in ("stop", "length"):
        raise EngineDiedError(f"vLLM ended a request with {output.finish_reason}")
    ids = list(output.token_ids)
    if step.labels:
        return Generated(ids, [output.logprobs[0][label].logprob for label in step.labels])
    logprobs = [each[token].logprob for each, token in zip(output.logprobs or (), ids, strict=False)]
    return Generated(ids, logprobs, finished=output.finish_reason == "stop")
