"""The texts and the ids in a list of retrieved chunks, whether a file, a function or a server gave it."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

CHUNK_TEXT = ("text", "page_content", "content", "chunk", "contents")
CHUNK_ID = ("id", "_id", "id_", "chunk_id", "doc_id", "docid", "document_id", "node_id")
# Where frameworks wrap a chunk, or keep its id: LlamaIndex, Elasticsearch, Qdrant, LangChain and others.
_INNER = ("node", "document", "_source", "payload", "content", "metadata")


class Chunks(NamedTuple):
    """Best first. Each is None unless every chunk has one."""

    texts: tuple[str, ...] | None
    ids: tuple[str, ...] | None


def read_chunks(chunks: Iterable[Any]) -> Chunks | None:
    """None if they have neither. A chunk is a text, a mapping, or an object such as LangChain's Document."""
    listed = list(map(without_score, chunks))
    texts = [each if isinstance(each, str) else _find(each, CHUNK_TEXT, (str,)) for each in listed]
    ids = [_find(each, CHUNK_ID, (str, Integral)) for each in listed]
    if None in texts and None in ids:
        return None
    return Chunks(None if None in texts else tuple(texts), None if None in ids else tuple(map(as_id, ids)))


def without_score(chunk: Any) -> Any:
    """Many retrievers give pairs of a chunk and its score."""
    is_pair = isinstance(chunk, tuple | list) and len(chunk) == 2 and isinstance(chunk[1], Real)
    # A text with a number could as well be an id with its score.
    return chunk[0] if is_pair and not isinstance(chunk[0], str) else chunk


def as_id(value: object) -> str:
    return str(value).strip()


def _find(chunk: Any, names: tuple[str, ...], kinds: tuple[type, ...]) -> Any:
    if isinstance(chunk, str):
        return None
    outer = _fields(chunk, (*names, *_INNER))
    inner = (_fields(outer[name], names) for name in _INNER if not isinstance(outer[name], str | None))
    for fields in (outer, *inner):
        if (found := next((fields[name] for name in names if isinstance(fields[name], kinds)), None)) is not None:
            return found
    return None


def _fields(chunk: Any, names: Iterable[str]) -> dict[str, Any]:
    if not isinstance(chunk, Mapping):
        return {name: getattr(chunk, name, None) for name in names}
    # `pageContent` and `Page Content` are `page_content`.
    plain = {"".join(filter(str.isalnum, str(key).lower())): value for key, value in chunk.items()}
    return {name: chunk.get(name, plain.get(name.replace("_", ""))) for name in names}
