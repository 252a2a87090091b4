"""The arguments that the studies share, and the judge that they describe."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def parse(description: str | None, parts: Sequence[str] = ()) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data; docs/development.md lists its files")
    parser.add_argument("--engine", default="transformers")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--output-dir", type=Path, default=Path("results/studies"))
    if parts:
        parser.add_argument("--only", choices=parts)
    return parser.parse_args()


def base_config(arguments: argparse.Namespace, name: str) -> dict[str, Any]:
    return {
        "output_dir": arguments.output_dir / name,
        "store": arguments.output_dir / "store",
        "judge": {"engine": arguments.engine, "model": arguments.model, "mode": "direct"},
    }
