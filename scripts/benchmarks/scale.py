"""How the pipeline scales, on a stand-in engine: with replicas, with systems, and on a repeat."""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from scripts import make_suite
from scripts.benchmarks.measuring import STANDIN, measure, parser, run_ragbench, show, show_ratio


def real_responses(data: Path) -> list[str]:
    rows = json.loads((data / "human_labels" / "evouna_nq.json").read_text())
    return [text for row in rows for name, text in row.items() if name.startswith("answer_") and text]


def replicas(arguments: argparse.Namespace, folder: Path) -> None:
    """Real responses, from a word to a page. The engine's wait for each grows with its length."""
    table = pd.read_csv(arguments.data / "freshqa" / "responses_three_models.csv")
    texts = [*real_responses(arguments.data)[:3000], *table["llama7b_response"]]
    rows = pd.DataFrame({"question": [f"Case {n}?" for n in range(len(texts))], "answer": "gold", "response": texts})
    rows.to_parquet(path := folder / "rows.parquet")
    seconds: dict[int, list[float]] = {1: [], 4: []}
    for _ in range(arguments.repeats):
        for count, own in seconds.items():
            (log := folder / "engine.log").unlink(missing_ok=True)
            options = {"seconds_a_character": 0.0004, "log": log, "ready_with": count}
            judge = {"engine": STANDIN, "model": "judge", "mode": "direct", "replicas": count, "concurrency": 8}
            config = {
                "benchmarks": {"qa": path},
                "systems": {"mine": {"responses": path}},
                "judge": judge | {"options": options, "self_test": "skip"},
            }
            own.append(run_ragbench(config)[1]["models"][0]["busy_s"])
    for count, own in seconds.items():
        show(f"{count} replicas", own, " s")
    show_ratio("four replicas over one", seconds[1], seconds[4])


def systems(arguments: argparse.Namespace, folder: Path) -> None:
    """Each system has its own draw of real responses, marked so that no two requests are alike."""
    queries, texts = make_suite.numbers(1), real_responses(arguments.data)
    benchmarks = make_suite.write_suite(folder, queries)
    files: list[dict[str, Any]] = []
    for system in range(100):
        draw, paths = random.Random(system), {}
        for name, kinds in {
            "freshqa": ["fresh"],
            "crumqs": ["crumqs"],
            "uaeval": ["uaeval"],
            "hops": ["hops", "null"],
        }.items():
            questions = [
                make_suite.question(n, answerable=kind in ("fresh", "hops")) for kind in kinds for n in queries[kind]
            ]
            paths[name] = folder / f"{name}-{system}.parquet"
            pd.DataFrame(
                {"question": questions, "response": [f"{draw.choice(texts)} ({system})" for _ in questions]}
            ).to_parquet(paths[name])
        files.append({"responses": paths})
    seconds: dict[int, list[float]] = {10: [], 100: []}
    memory = []
    for _ in range(arguments.repeats):
        for count, own in seconds.items():
            sweep = {f"system-{number}": each for number, each in enumerate(files[:count])}
            judge = {"engine": STANDIN, "model": "judge", "mode": "direct", "concurrency": 512}
            measured, run = run_ragbench({"benchmarks": benchmarks, "systems": sweep, "judge": judge})
            own.append(measured.seconds)
            took = f"{measured.seconds:.0f} s, {measured.peak_gib:.2f} GiB"
            print(f"{count} systems: {run['model_calls']:,} calls, {took}, {run['stage_times']}", flush=True)
        memory.append(measured.peak_gib)
    show_ratio("100 systems over 10", seconds[100], seconds[10])
    show("the driver's peak with 100", memory, " GiB")


def repeat(arguments: argparse.Namespace, folder: Path) -> None:
    """The whole suite, with every task, for models that ragbench runs itself."""
    config = make_suite.suite_config(folder, make_suite.numbers(1), {"engine": STANDIN})
    for count in (3, 1):
        config["systems"] = dict(list(config["systems"].items())[:count])
        if count == 3:
            run_ragbench(config, folder / "out")
        runs = [run_ragbench(config, folder / "out") for _ in range(arguments.repeats)]
        assert not any(run["model_calls"] or any(each["loads"] for each in run["models"]) for _, run in runs)
        show(f"a repeat for {count} systems", [measured.seconds for measured, _ in runs], " s")
    command = Path(sys.executable).with_name("ragbench")
    show("ragbench --help", [measure(command, "--help").seconds for _ in range(arguments.repeats)], " s")


def main() -> None:
    parts = {part.__name__: part for part in (replicas, systems, repeat)}
    options = parser(__doc__)
    options.add_argument("--only", choices=parts)
    arguments = options.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
