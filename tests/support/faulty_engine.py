"""The stand-in engine with faults and gates, for tests of pools. Its log also says where each event happened.

| Option | Effect |
|---|---|
| `bad_gpus` | It can't load on these cards, nor on any node whose RAY_NODE_TYPE_NAME is `bad` |
| `dies_on` | It loads on these cards, but every request kills the engine |
| `load_s` | Seconds that a load takes, once `placed_with` replicas have a process |
| `held_until` | No request ends until this file exists |
| `together` | No request ends until so many live replicas, of any model, are in the middle of one |
| `takes_over` | By model: its requests after a replica's first four wait until so many of its own replicas are busy |

A request that holds BUG, EXIT or CANCEL raises what no engine is meant to. One that holds MUMBLE lacks evidence.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

import psutil
import ray

from ragbench.engines import EngineDiedError
from ragbench.types import Completion
from scripts.standin.engine import Engine as StandIn
from tests.support.runs import read_lines, wait_until

FAULTY = f"{__name__}:Engine"


class Engine(StandIn):
    def __init__(self, launch):
        self._model, self._options = launch.config.model, launch.config.options
        self._card, self._requests, self._opened = os.environ.get("CUDA_VISIBLE_DEVICES"), 0, set()
        self._node = ray.get_runtime_context().get_node_id()
        self._log("try", self._node)
        if os.environ.get("RAY_NODE_TYPE_NAME") == "bad" or self._card in self._options.get("bad_gpus", ()):
            raise RuntimeError("uncorrectable ECC error")
        if count := self._options.get("placed_with"):
            wait_until(lambda: _replicas_beside_this_one() >= count)
        time.sleep(self._options.get("load_s", 0))
        super().__init__(launch)

    async def complete(self, prompt, text):
        if self._card in self._options.get("dies_on", ()):
            raise EngineDiedError("an illegal memory access")
        if "BUG" in text:
            text.upper()()
        if "EXIT" in text:
            sys.exit("no more")
        if "CANCEL" in text:
            raise asyncio.CancelledError
        if "MUMBLE" in text:
            return Completion(failure="no_evidence", error="it would write something else")
        self._requests += 1
        if self._requests == 1:
            self._log("busy", self._node)
        while not Path(self._options.get("held_until", "/")).exists():
            await asyncio.sleep(0.5)
        await self._gate("together", self._options.get("together"), None)
        if self._requests > 4:
            await self._gate("took over", self._options.get("takes_over", {}).get(self._model), self._model)
        return await super().complete(prompt, text)

    async def _gate(self, name, count, model):
        """The first replica to see so many busy at once logs that, which opens the gate for all."""
        while count and name not in self._opened:
            events = read_lines(Path(self._options["log"]))
            busy = [each for each in events if each["event"] == "busy" and model in (None, each["model"])]
            if any(each["event"] == name for each in events):
                self._opened.add(name)
            elif len(alive := [each for each in busy if psutil.pid_exists(each["pid"])]) >= count:
                self._log(name, " ".join(sorted(each["model"] for each in alive)))
            else:
                await asyncio.sleep(0.5)


def finish_after_a_retirement(process, held_until):
    """Make the file once the run says that a place is retired. Gives the exit code and all that was printed."""
    try:
        lines = []
        for line in process.stdout:
            lines.append(line)
            if "is retired" in line:
                held_until.touch()
        return process.wait(), "".join(lines)
    finally:
        process.kill()


def _replicas_beside_this_one():
    """With this one. Ray names a process after its actor."""
    return sum("ReplicaActor" in " ".join(each.cmdline()) for each in psutil.Process().parent().children())
