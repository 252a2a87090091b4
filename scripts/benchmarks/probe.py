"""The prompt tokens that real vLLM computes for the cheatability probe, against a perfect prefix tree."""

import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

from ragbench.config import load_config
from ragbench.engines.decoding import Decoder
from ragbench.engines.local import reusable_tokens
from ragbench.engines.tokenizer import load_tokens
from ragbench.inference.client import InferenceClient
from ragbench.pipeline.answer import Answering
from ragbench.plan import load_plan
from scripts.benchmarks.measuring import add_engine_options, logging_to, parser, read_log, run_ragbench

FILES = {"multihop_rag": "multihop_rag_500.json", "musique": "musique_200.jsonl"}
_ANY_LENGTH = 10**6


def perfect_tree(config: dict[str, Any]) -> tuple[int, int, int]:
    """The inputs, their prompt tokens, and those that are left when every common beginning is computed once.

    The words that lead from each answer to its support count too, since no cache can hold them.
    """
    plan = load_plan(load_config(config))
    (system,) = plan.systems
    assert system.model is not None
    requests = Answering(plan, InferenceClient(plan.config, dry_run=True)).requests(system)
    tokens = load_tokens(system.config, system.model.revision, "vllm")
    decoder = Decoder(tokens, system.config, _ANY_LENGTH)
    parts = zip(requests.prompt, plan.spool.each(requests.prefix), plan.spool.each(requests.suffix), strict=True)
    inputs = {(requests.prompts[prompt], prefix + suffix) for prompt, prefix, suffix in parts}
    prompts = sorted(next(decoder.decode(*each)).ids for each in inputs)
    every = sum(map(len, prompts)) + len(prompts) * len(tokens.encode(' "support": ['))
    return len(prompts), every, every - sum(reusable_tokens(*pair) for pair in pairwise(prompts))


def main() -> None:
    options = parser(__doc__)
    add_engine_options(options)
    options.add_argument("--questions", type=int, default=20)
    options.add_argument("--only", choices=FILES)
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "engine.log")
        system = logging_to(log, {"engine": "vllm", "model": arguments.model, "options": arguments.options})
        for name in [arguments.only] if arguments.only else FILES:
            benchmark = {"tasks": ["cheatability"], "limit": arguments.questions, "closed_book": False}
            if name == "multihop_rag":
                benchmark["where"] = {"question_type": ["inference_query", "comparison_query", "temporal_query"]}
            config = {
                "benchmarks": {name: benchmark | {"path": arguments.data / "multihop" / FILES[name]}},
                "systems": {"model": system},
            }
            inputs, every, least = perfect_tree(config)
            print(f"{name}: {inputs} inputs, {every:,} prompt tokens, {least:,} in a perfect tree", flush=True)
            for release in dict.fromkeys([None, arguments.release]):
                _, run = run_ragbench(config, release=release, may_leave_unscored=True)
                usage, engine = run["models"][0], read_log(log)
                print(
                    f"  {release or 'ragbench'}: {engine.prompt_tokens:,} computed, {engine.prompt_tokens / least:.3f} "
                    f"times the tree, in {engine.span_s:.0f} s. It reports {usage.get('computed_tokens')}, and "
                    f"{usage['failed']} inputs failed.",
                    flush=True,
                )


if __name__ == "__main__":
    main()
