"""The driver's peak memory, on a stand-in engine: for a sweep of long responses, and against a large store."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from scripts.benchmarks.measuring import STANDIN, measure, parser, run_ragbench, show
from scripts.benchmarks.scale import real_responses

QUESTIONS, SYSTEMS, CHUNKS, CHUNK_CHARACTERS = 13_763, 10, 10, 1000
SHORTEST, LONGEST = 2000, 20_000
STORED_VERDICTS = 5_000_000
JUDGE = {"engine": STANDIN, "model": "judge", "mode": "direct", "concurrency": 512}


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def questions(folder: Path, count: int) -> Path:
    return write_lines(folder / "qa.jsonl", ({"question": f"Case #{n}?", "answer": f"gold{n}x"} for n in range(count)))


def sweep(arguments: argparse.Namespace, folder: Path) -> None:
    """Responses and chunks are stretches of real responses, joined end to end."""
    text, draw = " ".join(real_responses(arguments.data)), random.Random(0)

    def stretch(characters: int) -> str:
        start = draw.randrange(len(text) - characters)
        return text[start : start + characters]

    def row(number: int) -> dict[str, Any]:
        response = f"It is gold{number * draw.randint(0, 1)}x. {stretch(draw.randint(SHORTEST, LONGEST))}"
        chunks = [stretch(CHUNK_CHARACTERS) for _ in range(CHUNKS)]
        return {"question": f"Case #{number}?", "response": response, "retrieved": chunks}

    paths = [write_lines(folder / f"system-{each}.jsonl", map(row, range(QUESTIONS))) for each in range(SYSTEMS)]
    print(f"{SYSTEMS} files of {paths[0].stat().st_size / 2**20:.0f} MiB each", flush=True)
    benchmark = questions(folder, QUESTIONS)
    for tasks in (["equivalence"], ["equivalence", "configs.example.grounding:GROUNDING"]):
        config = {
            "benchmarks": {"qa": {"path": benchmark, "tasks": tasks}},
            "systems": {path.stem: {"responses": path} for path in paths},
            "judge": JUDGE,
        }
        (path := folder / "config.json").write_text(json.dumps(config | {"output_dir": folder / "out"}, default=str))
        show("a dry run, peak", [measure(sys.executable, "-m", "ragbench", "run", path, "--dry-run").peak_gib], " GiB")
        runs = [run_ragbench(config) for _ in range(arguments.repeats)]
        name = f"{' and '.join(tasks)}, {runs[0][1]['model_calls']:,} requests"
        show(f"{name}, peak", [measured.peak_gib for measured, _ in runs], " GiB")
        show(f"{name}, time", [measured.seconds for measured, _ in runs], " s")


def store(arguments: argparse.Namespace, folder: Path) -> None:
    """One real verdict is stored, and then copied under random keys into one large part."""

    def run(count: int) -> tuple[float, int]:
        responses = ({"question": f"Case #{n}?", "response": f"It is gold{n}x."} for n in range(count))
        systems = {"mine": {"responses": write_lines(folder / "mine.jsonl", responses)}}
        config = {"benchmarks": {"qa": questions(folder, count)}, "systems": systems, "judge": JUDGE}
        measured, summary = run_ragbench(config, folder / "out")
        return measured.peak_gib * 1024, summary["model_calls"]

    run(1)
    (part,) = (folder / "out" / "store").rglob("*.parquet")
    rows = pq.read_table(part).take(np.zeros(STORED_VERDICTS // 5, dtype=int))
    with pq.ParquetWriter(part.with_name("large.parquet"), rows.schema, compression="zstd") as writer:
        for seed in range(5):
            content = pa.py_buffer(np.random.default_rng(seed).bytes(16 * len(rows)))
            writer.write_table(
                rows.set_column(0, "key", pa.Array.from_buffers(pa.binary(16), len(rows), [None, content]))
            )
    runs = [run(1 + 3 * repeat) for repeat in range(1, arguments.repeats + 1)]
    assert all(calls == 3 for _, calls in runs)
    show(f"three new items against {STORED_VERDICTS:,} stored verdicts, peak", [peak for peak, _ in runs], " MiB")


def main() -> None:
    parts = {part.__name__: part for part in (sweep, store)}
    options = parser(__doc__)
    options.add_argument("--only", choices=parts)
    arguments = options.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
