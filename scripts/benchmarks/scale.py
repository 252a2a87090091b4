"""How the pipeline scales, on a stand-in engine: with replicas, with systems, with rows to join, and on a repeat."""

import argparse
import json
import random
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from scripts import make_suite
from scripts.benchmarks.measuring import STANDIN, measure, parser, run_ragbench, show, show_ratio

RESPONSE_CHARACTERS = 2000
_NO_OTHERS = dict.fromkeys(["fresh", "crumqs", "uaeval", "null"], range(0))


def real_responses(data: Path) -> list[str]:
    rows = json.loads((data / "human_labels" / "evouna_nq.json").read_text())
    return [text for row in rows for name, text in row.items() if name.startswith("answer_") and text]


@contextmanager
def cpu_seconds_between(log: Path, loads: int) -> Iterator[dict[str, float]]:
    """Of the driver and the coordinator, from when so many replicas have loaded until the coordinator ends."""
    spent: dict[str, float] = {}
    ended = threading.Event()

    def watch() -> None:
        while not (log.exists() and log.read_text().count('"load"') >= loads):
            if ended.wait(0.2):
                return
        (driver,) = psutil.Process().children()
        (coordinator,) = (each for each in driver.children(recursive=True) if "ray::Coordinato" in each.name())
        processes = {"driver": driver, "coordinator": coordinator}
        first = {name: sum(each.cpu_times()[:2]) for name, each in processes.items()}
        with suppress(psutil.Error):
            while not ended.wait(0.2):
                spent.update({name: sum(each.cpu_times()[:2]) - first[name] for name, each in processes.items()})

    threading.Thread(target=watch, daemon=True).start()
    yield spent
    ended.set()


def replicas(arguments: argparse.Namespace, folder: Path) -> None:
    """Real responses, from a word to a page, and as many for each replica. The engine's wait grows with their length.

    A last run has one replica that doesn't wait, to find what a request costs when they come in bulk.
    """
    table = pd.read_csv(arguments.data / "freshqa" / "responses_three_models.csv")
    texts = random.Random(0).sample([*real_responses(arguments.data)[:3000], *table["llama7b_response"]], 1000)

    def run(count: int, copies: int, wait: float, concurrency: int) -> float:
        questions = [f"Case {n:06}?" for n in range(copies * len(texts))]
        rows = pd.DataFrame({"question": questions, "answer": "gold", "response": texts * copies})
        rows.to_parquet(path := folder / "rows.parquet")
        (log := folder / "engine.log").unlink(missing_ok=True)
        options = {"seconds_a_character": wait, "log": log, "ready_with": count}
        judge = {"engine": STANDIN, "model": "judge", "mode": "direct", "replicas": count, "concurrency": concurrency}
        config = {
            "benchmarks": {"qa": path},
            "systems": {"mine": {"responses": path}},
            "judge": judge | {"options": options, "self_test": "skip"},
        }
        with cpu_seconds_between(log, count) as spent:
            (usage,) = run_ragbench(config)[1]["models"]
        limits = ", ".join(f"{name} {usage['calls'] / seconds:,.0f}" for name, seconds in spent.items())
        print(f"{count}: {usage['calls']:,} requests in {usage['busy_s']:.1f} s; a CPU second: {limits}", flush=True)
        return float(usage["calls"] / usage["busy_s"] / count)

    rates = [[run(count, 4 * count, 0.001, 8) for count in (arguments.replicas, 1)] for _ in range(arguments.repeats)]
    show_ratio(f"the efficiency of {arguments.replicas} replicas", *zip(*rates, strict=True))
    run(1, 200, 0, 512)


def join(arguments: argparse.Namespace, folder: Path) -> None:
    """A dry run on replies to the probe's exported inputs, which are joined by `input_id`."""
    seconds = {}
    for scale in (0.7, 7):
        benchmarks = {"hops": make_suite.write_suite(folder, make_suite.numbers(scale) | _NO_OTHERS)["hops"]}
        benchmarks["hops"]["tasks"] = ["cheatability"]
        (config := folder / "config.json").write_text(json.dumps({"benchmarks": benchmarks}))
        measure(sys.executable, "-m", "ragbench", "export", config, "--output", inputs := folder / f"{scale}.jsonl")
        replies = pd.read_json(inputs, lines=True, dtype=False)[["input_id"]].assign(response="gold")
        replies.to_json(path := folder / "replies.jsonl", orient="records", lines=True)
        systems = {"mine": {"responses": str(path)}}
        config.write_text(json.dumps({"benchmarks": benchmarks, "systems": systems, "output_dir": str(folder / "out")}))
        runs = [measure(sys.executable, "-m", "ragbench", "run", config, "--dry-run") for _ in range(arguments.repeats)]
        seconds[scale] = [each.cpu_seconds for each in runs]
        show(f"{len(replies):,} rows", seconds[scale], " CPU seconds")
    show_ratio("ten times the rows", seconds[7], seconds[0.7])


def systems(arguments: argparse.Namespace, folder: Path) -> None:
    """Each response is its own stretch of real ones, joined end to end."""
    queries, text = make_suite.numbers(1), " ".join(real_responses(arguments.data))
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
            starts = (draw.randrange(len(text) - RESPONSE_CHARACTERS) for _ in questions)
            responses = [text[start : start + RESPONSE_CHARACTERS] for start in starts]
            pd.DataFrame({"question": questions, "response": responses}).to_parquet(paths[name])
        files.append({"responses": paths})
    seconds: dict[int, list[float]] = {10: [], 100: []}
    memory = []
    for _ in range(arguments.repeats):
        for count, own in seconds.items():
            sweep = {f"system-{number}": each for number, each in enumerate(files[:count])}
            judge = {"engine": STANDIN, "model": "judge", "mode": "direct", "concurrency": 512}
            measured, run = run_ragbench({"benchmarks": benchmarks, "systems": sweep, "judge": judge})
            own.append(measured.seconds)
            took = f"{measured.seconds:.0f} s, {measured.cpu_seconds:.0f} CPU s, {measured.peak_gib:.2f} GiB"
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
    parts = {part.__name__: part for part in (replicas, systems, join, repeat)}
    options = parser(__doc__)
    options.add_argument("--only", choices=parts)
    options.add_argument("--replicas", type=int, default=64, help="each takes about 150 MiB")
    arguments = options.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
