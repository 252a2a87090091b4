"""The arguments that the studies share, the judge that they describe, and the questions that they report on."""

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ragbench.config.schema import model_settings


def parser(description: str | None, parts: Sequence[str]) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("data", type=Path, help="the folder of public data; docs/development.md lists its files")
    options.add_argument("--judge", default="transformers:HuggingFaceTB/SmolLM3-3B", metavar="ENGINE:MODEL")
    options.add_argument("--prompt-version", default="v2", help="of the equivalence and stance prompts")
    options.add_argument("--offsets", action="store_true", help="judge with `calibration: offsets`")
    options.add_argument("--output-dir", type=Path, default=Path("results/studies"))
    options.add_argument("--only", choices=parts)
    return options


def base_config(arguments: argparse.Namespace, name: str) -> dict[str, Any]:
    settings = {"calibration": "offsets"} if arguments.offsets else {"self_test": "skip"}
    return {
        "output_dir": arguments.output_dir / name,
        "store": arguments.output_dir / "store",
        "judge": model_settings(arguments.judge) | {"mode": "direct", **settings},
        "prompts": dict.fromkeys(("equivalence", "stance"), arguments.prompt_version),
    }


def is_held_out(question: str) -> bool:
    """Two thirds of the questions are. Prompts, features and the classifier were tuned on the others."""
    return zlib.crc32(question.encode()) % 3 != 0
