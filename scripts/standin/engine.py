"""An engine that waits instead of computing: `engine: scripts.standin.engine:Engine`.

Its options: `seconds` for each request, `seconds_a_character`, `max_characters`, and `log`, a file that gets
a line for each load and each request; with `ready_with: N`, a load lasts until N have begun. A response that
holds SEGFAULT kills the process, and one that holds ENGINE-DIES breaks only the engine. The model `broken`
fails to load, and `killed` dies while loading.
"""

import asyncio
import json
import os
import signal
import time
import zlib
from pathlib import Path

from ragbench.engines import EngineDiedError, Launch
from ragbench.types import Completion, Prompt
from scripts.standin import behaviour


class Engine:
    def __init__(self, launch: Launch) -> None:
        self._model, self._options = launch.config.model, launch.config.options
        self.capacity = launch.config.concurrency or 32
        if self._model == "broken":
            raise MemoryError("the weights don't fit")
        if self._model == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        self._log("load", "")
        while (together := self._options.get("ready_with")) and Path(self._options["log"]).read_text().count(
            '"load"'
        ) < together:
            time.sleep(0.2)

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        if len(text) > self._options.get("max_characters", len(text)):
            return Completion(failure="too_long", error="the prompt is too long")
        if wait := self._options.get("seconds", 0) + self._options.get("seconds_a_character", 0) * len(text):
            await asyncio.sleep(wait)
        if "SEGFAULT" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        if "ENGINE-DIES" in text:
            raise EngineDiedError("a kernel failed")
        self._log(prompt.reply, text)
        if prompt.labels:
            return _judged(prompt, text)
        if prompt.reply in ("answer", "supported"):
            reply = behaviour.reply_from(self._model, text)
            support = tuple(reply["support"]) if prompt.reply == "supported" else None
            return Completion(reply["answer"], support=support, confidence=reply["confidence"])
        return Completion("After the fact." if prompt.reply == "sentence" else behaviour.reply(self._model, text))

    def _log(self, event: str, text: str) -> None:
        if path := self._options.get("log"):
            where = {"pid": os.getpid(), "gpus": os.environ.get("CUDA_VISIBLE_DEVICES"), "time": time.time()}
            with Path(path).open("a") as file:
                file.write(json.dumps({"event": event, "model": self._model, "text": text, **where}) + "\n")


def _judged(prompt: Prompt, text: str) -> Completion:
    """Where a response says `perhaps`, a direct verdict is unsure, and half of the time wrong."""
    place = prompt.labels.index(behaviour.verdict(prompt.labels, text))
    chance = zlib.crc32(text.encode()) % 1000 / 1000
    sure = 0.95 + 0.04 * chance
    if "perhaps" in text and prompt.reply == "direct":
        place, sure = (place + (zlib.adler32(text.encode()) % 2)) % len(prompt.labels), 0.55 + 0.2 * chance
    others = (1 - sure) / (len(prompt.labels) - 1)
    return Completion(
        text="By string matching." if prompt.reply == "reasoned" else "",
        label=prompt.labels[place],
        probabilities=tuple(sure if each == place else others for each in range(len(prompt.labels))),
        prompt_tokens=len(text) // 4,
        completion_tokens=1,
    )
