"""The chunks that a RAG server sends along with its answer, at the path that `retrieved_path` gives."""

from collections.abc import Iterator
from typing import Any

from ragbench.retrieved import Chunks, read_chunks

_DEPTH_SEARCHED = 6


def chunks_at(reply: Any, path: str) -> Chunks | None:
    """None unless the path leads to a list of chunks."""
    found = _follow(reply, path.split("."))
    return read_chunks(found) if isinstance(found, list) else None


def why_no_chunks(reply: Any, path: str) -> str:
    others = ", ".join(_lists_of_chunks(reply, ())) or "none"
    return f"a reply has no list of chunks at retrieved_path, {path}. Paths in it that could be one: {others}"


def _follow(value: Any, steps: list[str]) -> Any:
    """A number picks one entry of a list, and a key is looked up in each of its entries."""
    if not steps:
        return value
    if isinstance(value, dict):
        return _follow(value.get(steps[0]), steps[1:])
    if not isinstance(value, list):
        return None
    if steps[0].isdecimal():
        return _follow(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else None
    return [_follow(entry, steps) for entry in value]


def _lists_of_chunks(value: Any, steps: tuple[str, ...]) -> Iterator[str]:
    if len(steps) > _DEPTH_SEARCHED or steps[-1:] == ("logprobs",):
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists_of_chunks(inner, (*steps, key))
    elif isinstance(value, list) and value:
        if read_chunks(value):
            yield ".".join(steps)
        else:
            yield from _lists_of_chunks(value[0], (*steps, "0"))
