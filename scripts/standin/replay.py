"""A judge that repeats recorded verdicts: `engine: scripts.standin.replay:Engine`, with their file as `model`."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from ragbench.engines import Launch
from ragbench.types import Completion, Prompt


def name_of(choices: Sequence[str], text: str) -> str:
    """What the file calls a request."""
    return hashlib.sha256(f"{choices}{text}".encode()).hexdigest()


class Engine:
    capacity = 512

    def __init__(self, launch: Launch) -> None:
        self._verdicts: dict[str, str] = json.loads(Path(launch.config.model).read_text())

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        return Completion(label=self._verdicts[name_of(prompt.labels, text)])
