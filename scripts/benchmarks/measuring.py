"""Run a side of a benchmark as a process of its own, and report the repeats."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from ragbench.engines.local import usable_cores

STANDIN = "scripts.standin.engine:Engine"


@dataclass(frozen=True)
class Measured:
    seconds: float
    # Of the largest process, which in a run is the driver.
    peak_gib: float
    output: str
    # With those of the processes that it waited for, such as an embedded Ray's own, but not Ray's workers.
    cpu_seconds: float


@dataclass(frozen=True)
class EngineLog:
    """What vLLM's scheduler did in one run."""

    prompt_tokens: int
    # The time in its steps, and from the start of the first to the end of the last.
    busy_s: float
    span_s: float


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument(
        "data",
        type=lambda given: Path(given).resolve(),
        help="the folder of public data; docs/development.md lists its files",
    )
    options.add_argument("--repeats", type=int, default=3)
    print(f"{platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}", flush=True)
    return options


def add_engine_options(options: argparse.ArgumentParser) -> None:
    options.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options.add_argument("--options", type=json.loads, default={}, help="vLLM's, as JSON")
    options.add_argument("--release", type=Path, help="a checkout of another release, to run as a further side")


def logging_to(log: Path, model: dict[str, Any]) -> dict[str, Any]:
    """The settings of a vLLM model, such that its scheduler logs to this file."""
    counting = {"scheduler_cls": "counting_scheduler.Counting", "additional_config": {"log": str(log)}}
    return model | {"options": model["options"] | counting}


def read_log(log: Path) -> EngineLog:
    """It empties the file for the next run. Steps may overlap."""
    steps = [json.loads(line) for line in log.read_text().splitlines()]
    log.unlink()
    ends = [steps[0]["start"], *(step["end"] for step in steps)]
    busy = sum(step["end"] - max(step["start"], earlier) for step, earlier in zip(steps, ends, strict=False))
    return EngineLog(sum(step["prompt_tokens"] for step in steps), busy, ends[-1] - ends[0])


def measure(*command: object, release: Path | None = None, may_leave_unscored: bool = False) -> Measured:
    """With `release`, the command runs in that checkout, and imports ragbench from there."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        paths = [release and release.resolve(), os.environ.get("PYTHONPATH"), Path(__file__).parent / "engine_plugins"]
        python_path = os.pathsep.join(map(str, filter(None, paths)))
        environment = {"RAY_ADDRESS": "local", **os.environ, "PYTHONPATH": python_path}
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment, cwd=release)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    # A run with unscored items exits with 3.
    if status and not (may_leave_unscored and os.waitstatus_to_exitcode(status) == 3):
        sys.exit(f"{command} failed:\n{output[-4000:]}")
    return Measured(seconds, usage.ru_maxrss / 2**20, output, usage.ru_utime + usage.ru_stime)


def run_ragbench(
    config: dict[str, Any], folder: Path | None = None, release: Path | None = None, may_leave_unscored: bool = False
) -> tuple[Measured, dict[str, Any]]:
    """The command's time and memory, and its summary's `run`. Without a folder, the store is empty."""
    with tempfile.TemporaryDirectory() as scratch:
        path, output = Path(scratch, "config.json"), folder or Path(scratch, "out")
        path.write_text(json.dumps(config | {"output_dir": output}, default=str))
        measured = measure(
            sys.executable, "-m", "ragbench", "run", path, release=release, may_leave_unscored=may_leave_unscored
        )
        return measured, json.loads((output / "summary.json").read_text())["run"]


def show(name: str, values: Sequence[float], unit: str = "") -> None:
    print(f"{name}: {median(values):.4g}{unit} (from {min(values):.4g} to {max(values):.4g})", flush=True)


def show_ratio(name: str, tops: Sequence[float], bottoms: Sequence[float]) -> None:
    show(name, [top / bottom for top, bottom in zip(tops, bottoms, strict=True)], " times")
