"""ragbench on real vLLM, against the original FreshEval's shape, the bare engine and ray.data.llm."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from ragbench.commands.dry_run import JudgeRequests
from ragbench.config import load_config
from ragbench.inference.client import InferenceClient
from ragbench.pipeline.answer import Answering
from ragbench.plan import load_plan
from scripts.benchmarks.measuring import measure, parser, run_ragbench, show, show_ratio

COLUMNS = ["llama7b_response", "llama13b_response", "GPT4_response"]


def freshqa_config(data: Path, questions: int, judge: dict[str, Any]) -> dict[str, Any]:
    return {
        "benchmarks": {"freshqa": {"path": data / "freshqa" / "freshqa_2023-11-13.csv", "limit": questions}},
        "systems": {
            "three": {"responses": {"path": data / "freshqa" / "responses_three_models.csv", "column": COLUMNS}}
        },
        # The peers have no self-test, so both sides make the same requests.
        "judge": judge | {"self_test": "skip"},
    }


def messages_of(config: dict[str, Any]) -> list[str]:
    """The last message of each request that the run makes, sorted so that they share prefixes."""
    plan = load_plan(load_config(config))
    client = InferenceClient(plan.config, dry_run=True)
    requests, _ = JudgeRequests(plan, Answering(plan, client), client).of(plan.judges.main)
    parts = zip(plan.spool.each(requests.prefix), plan.spool.each(requests.suffix), strict=True)
    return sorted({prefix + suffix for prefix, suffix in parts})


def run_peer(side: str, judge: dict[str, Any], messages: list[str]) -> tuple[float, dict[str, float]]:
    """Its seconds from start to finish, and the figures that it took itself."""
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job.json")
        job.write_text(json.dumps({"judge": judge, "messages": messages}))
        measured = measure(sys.executable, "-m", "scripts.benchmarks.real_engine_peers", side, job)
        return measured.seconds, json.loads(job.with_suffix(".out").read_text())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options.add_argument("--options", type=json.loads, default={"max_model_len": 4096}, help="vLLM's, as JSON")
    options.add_argument("--questions", type=int, default=32, help="each has three responses; use 600 on a GPU")
    arguments = options.parse_args()
    judge = {"engine": "vllm", "model": arguments.model, "options": arguments.options, "replicas": 1}
    configs = {
        mode: freshqa_config(arguments.data, limit, judge | {"mode": mode})
        for mode, limit in {"direct": arguments.questions, "reasoned": arguments.questions // 2}.items()
    }
    work = {mode: messages_of(config) for mode, config in configs.items()}
    found: dict[str, list[float]] = defaultdict(list)

    def bare(mode: str) -> None:
        for name, figure in run_peer(mode, judge, work[mode])[1].items():
            found[name].append(figure)

    def ours(mode: str) -> None:
        measured, run = run_ragbench(configs[mode])
        assert run["model_calls"] == len(work[mode])
        seconds = run["stage_times"]["load"] + run["models"][0]["busy_s"] + run["stage_times"]["reduce"]
        found[f"ragbench {mode}, items a second"].append(len(work[mode]) / seconds)
        found[f"ragbench {mode}, seconds in all"].append(measured.seconds)

    for repeat in range(arguments.repeats):
        found["ray.data.llm direct, seconds in all"].append(run_peer("ray", judge, work["direct"])[0])
        for mode in configs:
            # The sides take turns to go first, so that a drift in the machine's speed favours neither.
            for side in (bare, ours) if repeat % 2 else (ours, bare):
                side(mode)
        print({name: round(values[-1], 3) for name, values in found.items()}, flush=True)
    print(f"{arguments.model}: {len(work['direct'])} direct and {len(work['reasoned'])} reasoned requests")
    for name, values in found.items():
        show(name, values)
    for name, (top, bottom) in {
        "direct over the original's shape": ("ragbench direct, items a second", "original, items a second"),
        "direct over the bare engine": ("ragbench direct, items a second", "bare direct, items a second"),
        "reasoned over the bare engine": ("ragbench reasoned, items a second", "bare reasoned, items a second"),
        "ray.data.llm's time over ours": ("ray.data.llm direct, seconds in all", "ragbench direct, seconds in all"),
    }.items():
        show_ratio(name, found[top], found[bottom])


if __name__ == "__main__":
    main()
