"""Requests and their completions, held as columns so that millions of them stay small."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ragbench.engines.chat import messages
from ragbench.spool import Spool, cut_into_pieces
from ragbench.types import Completion, Prompt

Rows = NDArray[np.intp]

KEY = pa.binary(16)
COMPLETION = pa.schema(
    {
        "text": pa.large_string(),
        "label": pa.string(),
        "probabilities": pa.list_(pa.float64()),
        "support": pa.list_(pa.int32()),
        "confidence": pa.float64(),
        "retrieved": pa.list_(pa.large_string()),
        "prompt_tokens": pa.int32(),
        "completion_tokens": pa.int32(),
        "failure": pa.string(),
        "error": pa.large_string(),
        "declined": pa.bool_(),
        "refused": pa.list_(pa.string()),
        "retrieved_ids": pa.list_(pa.large_string()),
        "latency_s": pa.float64(),
        "fields": pa.large_string(),
    }
)
# What a replica reports for a request. Of the last three, the store keeps only `runtime`.
RESULT = pa.schema([*COMPLETION, ("row", pa.int64()), ("runtime", pa.string()), ("computed_tokens", pa.int32())])


def digest(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()


def prompt_version(prompt: Prompt) -> str:
    """Changes with any word that a model would be shown."""
    return digest(prompt.reply, prompt.labels, messages(prompt, "", as_json=True), messages(prompt, "", as_json=False))


@dataclass(frozen=True)
class Requests:
    """Request i is `prompts[prompt[i]]`, and a last message made of the texts `prefix[i]` and `suffix[i]`.

    The texts are in the spool. For a judge, the prefix shows the item, and so is the same for every system, and the
    suffix shows the response. For the probe, the prefix is what all the inputs of one question begin with.
    """

    spool: Spool
    prompts: tuple[Prompt, ...]
    prompt: NDArray[np.int16]
    prefix: Rows
    suffix: Rows

    def __len__(self) -> int:
        return len(self.prompt)

    @cached_property
    def sizes(self) -> Rows:
        """The bytes in each request's last message."""
        return self.spool.sizes(self.prefix) + self.spool.sizes(self.suffix)

    @cached_property
    def keys(self) -> pa.Array:
        """The hash of all that each request shows a model. The store files a model's results under these."""
        versions = [prompt_version(prompt).encode() for prompt in self.prompts]
        packed = bytearray()
        for piece in cut_into_pieces(self.sizes):
            texts = (self.spool.read(ids[piece]).cast(pa.large_binary()) for ids in (self.prefix, self.suffix))
            for prompt, prefix, suffix in zip(
                self.prompt[piece].tolist(), *(each.to_pylist() for each in texts), strict=True
            ):
                packed += hashlib.sha256(versions[prompt] + prefix + suffix).digest()[: KEY.byte_width]
        return pa.Array.from_buffers(KEY, len(self), [None, pa.py_buffer(packed)])

    def prefix_order(self) -> Rows:
        """By prompt and then by item, so that an engine's prefix cache serves all of a sweep's systems."""
        order: Rows = np.lexsort((self.prefix, self.prompt))
        return order

    def read(self, rows: Rows) -> pa.Table:
        """These requests with their text, as a replica gets them."""
        prefixes, which = np.unique(self.prefix[rows], return_inverse=True)
        columns = {
            "row": rows,
            "prompt": self.prompt[rows],
            "prefix": pa.DictionaryArray.from_arrays(which.astype(np.int32), self.spool.read(prefixes)),
            "suffix": self.spool.read(self.suffix[rows]),
        }
        return pa.table(columns)

    def take(self, rows: Rows) -> Self:
        return replace(self, prompt=self.prompt[rows], prefix=self.prefix[rows], suffix=self.suffix[rows])

    def joined(self, later: Self) -> Self:
        """These and the `later` ones, whose prompts begin with the same ones."""
        prompt = np.concatenate([self.prompt, later.prompt])
        prefix, suffix = np.concatenate([self.prefix, later.prefix]), np.concatenate([self.suffix, later.suffix])
        return replace(later, prompt=prompt, prefix=prefix, suffix=suffix)

    def with_prompts(self, change: Callable[[Prompt], Prompt]) -> Self:
        return replace(self, prompts=tuple(map(change, self.prompts)))

    def in_mode(self, mode: str) -> Self:
        """As a judge in this mode is first asked. A cascade starts with `direct` verdicts."""
        return self.with_prompts(lambda prompt: replace(prompt, reply="reasoned" if mode == "reasoned" else "direct"))


def completion_table(completions: Sequence[Completion]) -> pa.Table:
    columns = {name: [getattr(each, name) for each in completions] for name in COMPLETION.names}
    return pa.table(columns, schema=COMPLETION)


def pack(table: pa.Table) -> bytes:
    """A table as it travels between the driver and the replicas."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def unpack(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
