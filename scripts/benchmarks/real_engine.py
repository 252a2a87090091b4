"""ragbench on real vLLM, against the original FreshEval's shape, the bare engine and ray.data.llm."""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ragbench.commands.dry_run import JudgeRequests
from ragbench.config import load_config
from ragbench.inference.client import InferenceClient
from ragbench.pipeline.answer import Answering
from ragbench.plan import load_plan
from scripts.benchmarks.measuring import (
    add_engine_options,
    logging_to,
    measure,
    parser,
    read_log,
    run_ragbench,
    show,
    show_ratio,
)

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
    add_engine_options(options)
    options.add_argument("--questions", type=int, default=200, help="each has three responses; use 600 on a GPU")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments, Path(folder, "engine.log"))


def compare(arguments: argparse.Namespace, log: Path) -> None:
    settings = {"max_model_len": 4096} | arguments.options
    judge = logging_to(log, {"engine": "vllm", "model": arguments.model, "options": settings, "replicas": 1})
    configs = {
        mode: freshqa_config(arguments.data, limit, judge | {"mode": mode})
        for mode, limit in {"direct": arguments.questions, "reasoned": arguments.questions // 2}.items()
    }
    work = {mode: messages_of(config) for mode, config in configs.items()}
    found: dict[str, list[float]] = defaultdict(list)

    def record(side: str, figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            found[f"{side}, {name}"].append(figure)
        print(side, {name: round(figure, 3) for name, figure in figures.items()}, flush=True)

    def peer(side: str, mode: str) -> None:
        seconds, figures = run_peer(side, judge, work[mode])
        engine = read_log(log)
        record(side, figures | {"seconds in all": seconds, "tokens computed": engine.prompt_tokens})

    def ours(name: str, mode: str, release: Path | None = None) -> None:
        config = configs[mode]
        if release:
            # The first release has no self-test to skip.
            config = config | {"judge": judge | {"mode": mode}}
        measured, run = run_ragbench(config, release=release, may_leave_unscored=True)
        assert run["model_calls"] == len(work[mode])
        engine, times = read_log(log), run["stage_times"]
        seconds = times["load"] + run["models"][0]["busy_s"] + times["reduce"]
        figures = {
            "requests": run["model_calls"],
            "items a second": run["model_calls"] / seconds,
            "seconds in all": measured.seconds,
            "tokens computed": engine.prompt_tokens,
            "the driver's CPU seconds": measured.cpu_seconds,
            "engine busy once loaded": engine.busy_s / engine.span_s,
            "engine busy in all": engine.busy_s / measured.seconds,
        }
        record(f"{name} {mode}", figures)

    sides: list[Callable[[], None]] = [partial(peer, "notebook", "direct"), partial(peer, "ray.data.llm", "direct")]
    for mode in configs:
        sides += [partial(ours, "ragbench", mode), partial(peer, mode, mode)]
        sides += [partial(ours, "the release", mode, arguments.release)] if arguments.release else []
    for repeat in range(arguments.repeats):
        # The order is reversed each time, so that a drift in the machine's speed favours no side.
        for side in sides[:: -1 if repeat % 2 else 1]:
            side()
    for name, values in found.items():
        show(name, values)
    speed, seconds = "items a second", "seconds in all"
    for name, (top, bottom) in {
        "direct over the notebook's settings": (f"ragbench direct, {speed}", f"notebook, {speed}"),
        "direct over the bare engine": (f"ragbench direct, {speed}", f"direct, {speed}"),
        "reasoned over the bare engine": (f"ragbench reasoned, {speed}", f"reasoned, {speed}"),
        "ray.data.llm's time over ours": (f"ray.data.llm, {seconds}", f"ragbench direct, {seconds}"),
    }.items():
        show_ratio(name, found[top], found[bottom])


if __name__ == "__main__":
    main()
