"""Find a question's gold evidence among the retrieved chunks, and notice where the two can't be matched."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ragbench.console import shorten
from ragbench.types import Item, Response

NO_CHUNKS = "the response carries no retrieved chunks"
NO_IDS = "the gold evidence is given by id, and the retrieved chunks have no ids"
NO_TEXTS = "the gold evidence is given as text, and the retrieved chunks have only ids"

# Ids and texts that describe the same evidence find it about equally often.
_AGREEING_SHARE = 0.9
# Questions. A difference in spelling shows in the first few hundred, and the search is slow.
_SEARCHED_FOR_NEAR_MISSES = 300


class Evidence(NamedTuple):
    """One piece of gold evidence, with the rank of the first chunk that has it, counted from 1."""

    text: str | None
    id: str | None
    rank: int | None


class _Match(NamedTuple):
    item: Item
    response: Response
    evidence: Sequence[Evidence]


def find_evidence(item: Item, response: Response) -> list[Evidence] | None:
    """By id where both sides have ids, and otherwise by text. None if they have neither in common."""
    ids = () if response.retrieved == () else response.retrieved_ids
    if item.evidence_ids and ids is not None:
        return [Evidence(None, each, ids.index(each) + 1 if each in ids else None) for each in item.evidence_ids]
    texts = () if ids == () and response.retrieved is None else response.retrieved
    if not item.facts or texts is None:
        return None
    return [Evidence(fact, None, rank) for fact, rank in zip(item.facts, text_ranks(texts, item.facts), strict=True)]


def why_not_comparable(item: Item, response: Response) -> str:
    if response.retrieved is None and response.retrieved_ids is None:
        return NO_CHUNKS
    return NO_IDS if item.evidence_ids and not item.facts else NO_TEXTS


def doubt_about_matching(searched: Iterable[tuple[Item, Response | None, Sequence[Evidence] | None]]) -> str | None:
    """Evidence and chunks that were cut, spelt or named differently don't match, however good the retriever is."""
    found = [_Match(item, response, evidence) for item, response, evidence in searched if response and evidence]
    by_id, by_text = ([each for each in found if (each.evidence[0].id is None) is kind] for kind in (False, True))
    return "; ".join([*_doubts_about_ids(by_id), *_doubts_about_texts(by_text)]) or None


def _doubts_about_ids(matches: Sequence[_Match]) -> Iterator[str]:
    remedy = "retrieved_ids, where it is given, replaces the chunks' own ids"
    some_id = next((ids[0] for each in matches if (ids := each.response.retrieved_ids)), None)
    both = [each for each in matches if each.item.facts and each.response.retrieved]
    by_id = sum(any(piece.rank for piece in each.evidence) for each in both)
    by_text = sum(any(text_ranks(each.response.retrieved or (), each.item.facts)) for each in both)
    if some_id and not any(piece.rank for each in matches for piece in each.evidence):
        examples = f"{shorten(matches[0].evidence[0].id or '', 60)} against {shorten(some_id, 60)}"
        yield f"no evidence id is ever among the chunks' ids, so they may name different things ({examples}); {remedy}"
    elif by_id < _AGREEING_SHARE * by_text:
        yield f"evidence is found for {by_id:,} questions by id, which counts, but for {by_text:,} by text; {remedy}"
    lists = ((each.response.retrieved, each.response.retrieved_ids) for each in matches)
    if uneven := sum(len(texts) != len(ids) for texts, ids in lists if texts is not None and ids is not None):
        yield f"{uneven:,} responses don't have one id for each chunk, and only their ids count"


def _doubts_about_texts(matches: Sequence[_Match]) -> Iterator[str]:
    longest = max((len(_squeezed(chunk)) for each in matches for chunk in each.response.retrieved or ()), default=0)
    pieces = [piece for each in matches for piece in each.evidence]
    too_long = sum(len(_squeezed(piece.text or "")) > longest > 0 for piece in pieces)
    if too_long:
        yield (
            f"{too_long:,} of {len(pieces):,} pieces of evidence are longer than any chunk, so they count as missed. "
            "Give shorter quotes, or evidence_ids"
        )
    if nearly := sum(map(_count_near_misses, matches[:_SEARCHED_FOR_NEAR_MISSES])):
        yield (
            f"at least {nearly:,} of {len(pieces):,} pieces of evidence count as missed, though a chunk has them in "
            "another case or punctuation. Quote them exactly, or give evidence_ids"
        )
    elif longest and too_long < len(pieces) and not any(piece.rank for piece in pieces):
        yield "no chunk ever contains a piece of evidence word for word. If it isn't quoted exactly, give evidence_ids"


def _count_near_misses(match: _Match) -> int:
    missed = [_letters(piece.text or "") for piece in match.evidence if piece.rank is None]
    chunks = list(map(_letters, match.response.retrieved or ())) if missed else []
    return sum(any(text in chunk for chunk in chunks) for text in missed)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def as_details(evidence: Sequence[Evidence]) -> dict[str, Any]:
    return {"kind": "evidence", "evidence": [each._asdict() for each in evidence]}


def _squeezed(text: str) -> str:
    return text.replace(" ", "").replace("\n", "").replace("\r", "")


def text_ranks(retrieved: Sequence[str], facts: Sequence[str]) -> list[int | None]:
    chunks = list(enumerate(map(_squeezed, retrieved), start=1))
    return [next((rank for rank, chunk in chunks if fact in chunk), None) for fact in map(_squeezed, facts)]
