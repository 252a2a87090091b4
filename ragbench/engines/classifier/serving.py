"""The classifier as an engine. It batches the requests that have arrived, and reads each response once."""

import asyncio
import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor

import torch

from ragbench.engines.base import Launch
from ragbench.engines.classifier.choices import verdict
from ragbench.engines.classifier.network import Network
from ragbench.engines.classifier.trained import fingerprint_of, trained_file
from ragbench.engines.local import dies_of
from ragbench.errors import InputError, ModelError
from ragbench.types import Completion, Prompt

# A response is read once for all the checks that ask about it, if no more than so many others came in between.
_REMEMBERED = 500_000

Shares = list[float]


class ClassifierEngine:
    def __init__(self, launch: Launch) -> None:
        config = launch.config
        if unknown := config.options.keys() - {"encoder"}:
            raise ModelError(f"the classifier has no option {', '.join(sorted(unknown))}. Its one option is encoder.")
        try:
            if fingerprint_of(config.model) != launch.revision:
                raise ModelError("this worker has another classifier than the driver. Install the same on both.")
        except InputError as error:
            raise ModelError(f"on the worker, {error}") from error
        device = "cuda" if launch.on_gpu and torch.cuda.is_available() else "cpu"
        # One thread loads and computes, as in the other local engines.
        self._thread = ThreadPoolExecutor(1, "engine")
        arguments = (trained_file(config.model), config.options.get("encoder"), config.revision, device)
        self._network = self._thread.submit(Network.load, *arguments).result()
        self.capacity = config.concurrency or 256
        self._known: dict[bytes, Shares] = {}
        self._waiting: dict[bytes, tuple[str, str]] = {}
        self._computing = asyncio.Lock()

    async def complete(self, prompt: Prompt, text: str) -> Completion:
        pair = (_field("Question", text), _field("Response", text))
        key = hashlib.blake2b(json.dumps(pair).encode(), digest_size=16).digest()
        if key not in self._known:
            self._waiting[key] = pair
            # Let the other requests that have arrived join the batch.
            await asyncio.sleep(0)
            async with self._computing:
                if key not in self._known:
                    self._waiting[key] = pair
                    await self._compute()
        return verdict(prompt, self._known[key])

    async def _compute(self) -> None:
        batch, self._waiting = {key: pair for key, pair in self._waiting.items() if key not in self._known}, {}
        with dies_of(RuntimeError, MemoryError):
            found = await asyncio.wrap_future(self._thread.submit(self._network.probabilities, list(batch.values())))
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        self._known |= zip(batch, found, strict=True)


def _field(name: str, text: str) -> str:
    """An item's fields are JSON strings, each on a line of its own. A task that words its item otherwise gives none."""
    found = re.findall(rf'^{name}: (".*")$', text, re.MULTILINE)
    return str(json.loads(found[-1])) if found else ""
