"""Did the retriever find the evidence? The measures are MultiHop-RAG's (Tang and Yang 2024), and nDCG."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ragbench.config import BenchmarkConfig
from ragbench.console import shorten
from ragbench.metrics.definitions import Display, Metric
from ragbench.tasks.task import Case, Outcome, ScoredTask
from ragbench.types import RETRIEVAL_ONLY, Benchmark, Item, Response

NO_CHUNKS = "the response carries no retrieved chunks"
NO_IDS = "the gold evidence is given by id, and the retrieved chunks have no ids"
NO_TEXTS = "the gold evidence is given as text, and the retrieved chunks have only ids"

# Without `k`, the figures are the ones that MultiHop-RAG's authors report.
_USUAL = (("mrr", 10), ("hits", 4), ("hits", 10), ("recall", 10), ("map", 10))
_KINDS = {
    "mrr": (
        "MRR",
        "Mean reciprocal rank: 1 over the rank of the first chunk with gold evidence, or 0 beyond rank {k}.",
    ),
    "hits": ("Hits", "The share of questions with some gold evidence in the first {k} chunks."),
    "recall": ("Recall", "The share of the gold evidence in the first {k} chunks."),
    "ndcg": (
        "nDCG",
        "How near the top of the first {k} chunks the gold evidence is. It is 1 if all of it comes first.",
    ),
    "map": (
        "MAP",
        "The mean of 1 over the rank of each piece of evidence, up to rank {k}. This is MultiHop-RAG's formula.",
    ),
}


class Evidence(NamedTuple):
    """One piece of gold evidence, with the rank of the first chunk that has it, counted from 1."""

    text: str | None
    id: str | None
    rank: int | None


def find_evidence(item: Item, response: Response) -> list[Evidence] | None:
    """By id where both sides have ids, and otherwise by text. None if they have neither in common."""
    ids = () if response.retrieved == () else response.retrieved_ids
    if item.evidence_ids and ids is not None:
        return [Evidence(None, each, ids.index(each) + 1 if each in ids else None) for each in item.evidence_ids]
    texts = () if ids == () and response.retrieved is None else response.retrieved
    if not item.facts or texts is None:
        return None
    return [Evidence(fact, None, rank) for fact, rank in zip(item.facts, _ranks(texts, item.facts), strict=True)]


def why_not_comparable(item: Item, response: Response) -> str:
    if response.retrieved is None and response.retrieved_ids is None:
        return NO_CHUNKS
    return NO_IDS if item.evidence_ids and not item.facts else NO_TEXTS


def doubt_about_matching(pairs: Iterable[tuple[Item, Response]]) -> str | None:
    """Evidence and chunks that were cut or named differently never match, however good the retriever is."""
    pieces: list[Evidence] = []
    longest, some_id = 0, ""
    for item, response in pairs:
        pieces += find_evidence(item, response) or ()
        longest = max([longest, *(len(_squeezed(chunk)) for chunk in response.retrieved or ())])
        some_id = some_id or next(iter(response.retrieved_ids or ()), "")
    by_id = [each for each in pieces if each.id is not None]
    if by_id and some_id and not any(each.rank for each in by_id):
        examples = f"{shorten(by_id[0].id or '', 60)} against {shorten(some_id, 60)}"
        return f"no evidence id is ever among the chunks' ids, so they may name different things ({examples})"
    texts = [_squeezed(each.text) for each in pieces if each.text is not None]
    if longest and (too_long := sum(len(text) > longest for text in texts)):
        return (
            f"{too_long:,} of {len(texts):,} pieces of evidence are longer than any chunk, so they count as missed. "
            "Give shorter quotes, or evidence_ids"
        )
    if longest and texts and not any(each.rank for each in pieces):
        return "no chunk ever contains a piece of evidence word for word. If it isn't quoted exactly, give evidence_ids"
    return None


def as_details(evidence: Sequence[Evidence]) -> dict[str, Any]:
    return {"kind": "evidence", "evidence": [each._asdict() for each in evidence]}


def _squeezed(text: str) -> str:
    return text.replace(" ", "").replace("\n", "").replace("\r", "")


def _ranks(retrieved: Sequence[str], facts: Sequence[str]) -> list[int | None]:
    chunks = list(enumerate(map(_squeezed, retrieved), start=1))
    return [next((rank for rank, chunk in chunks if fact in chunk), None) for fact in map(_squeezed, facts)]


def retrieval_scores(retrieved: Sequence[str], facts: Sequence[str]) -> dict[str, float]:
    return _scores(_ranks(retrieved, facts), _USUAL)


def _scores(ranks: Sequence[int | None], figures: Iterable[tuple[str, int]]) -> dict[str, float]:
    return {f"{kind}_at_{k}": _score(kind, k, ranks) for kind, k in figures}


def _score(kind: str, k: int, ranks: Sequence[int | None]) -> float:
    """Each piece of evidence counts once. Several in one chunk could take MAP and nDCG above 1, so they are capped."""
    found, ideal = sorted(rank for rank in ranks if rank and rank <= k), range(1, min(len(ranks), k) + 1)
    if not found or kind == "hits":
        return float(bool(found))
    if kind == "mrr":
        return 1 / found[0]
    if kind == "recall":
        return len(found) / len(ranks)
    if kind == "map":
        return min(sum(1 / rank for rank in found) / len(ideal), 1.0)
    return min(_discounted(found) / _discounted(ideal), 1.0)


def _discounted(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)


def _outcome(case: Case, figures: Sequence[tuple[str, int]]) -> Outcome:
    (response,) = case.responses
    if response is None:
        return Outcome()
    # Chunks are scored even if the system then failed to answer. A failure with no chunks is unscored, not a miss.
    if response.error and not (response.retrieved or response.retrieved_ids):
        is_empty_list = response.retrieved is not None or response.retrieved_ids is not None
        if response.error != RETRIEVAL_ONLY or not is_empty_list:
            return Outcome(error=response.error)
    if (evidence := find_evidence(case.item, response)) is None:
        return Outcome(error=why_not_comparable(case.item, response))
    return Outcome(_scores([each.rank for each in evidence], figures), details=as_details(evidence))


def _metric(kind: str, k: int) -> Metric:
    name, (title, definition) = f"{kind}_at_{k}", _KINDS[kind]
    return Metric(
        name,
        (name,),
        binary=kind == "hits",
        noted=True,
        title=f"{title}@{k}",
        definition=definition.format(k=k),
        percent=kind in ("hits", "recall"),
    )


def _task(figures: Sequence[tuple[str, int]]) -> ScoredTask:
    def score(cases: Sequence[Case], _: Benchmark) -> Iterator[Outcome]:
        doubt = doubt_about_matching((case.item, reply) for case in cases for reply in case.responses if reply)
        return (replace(_outcome(case, figures), note=doubt) for case in cases)

    # With many cut-offs, the table keeps to the most telling kinds. The rest are in the report and metrics.csv.
    in_table = ("hits", "mrr", "recall", "ndcg", "map") if len(figures) <= 10 else ("recall", "ndcg")
    return ScoredTask(
        name="retrieval",
        metrics=tuple(_metric(*each) for each in figures),
        select=lambda items: [item for item in items if item.facts or item.evidence_ids],
        score=score,
        needs="questions with gold evidence",
        needs_retrieved=True,
        configured=_configured,
        display=Display(
            title="Retrieval",
            anchor="retrieval",
            introduction="How early the gold evidence appears among the retrieved chunks.",
            details=tuple(f"{kind}_at_{k}" for shown in in_table for kind, k in sorted(figures) if kind == shown),
        ),
    )


def _configured(benchmarks: Sequence[BenchmarkConfig]) -> ScoredTask:
    """MRR at the deepest cut-off ranks the systems, unless a benchmark without `k` keeps that at 10."""
    cut_offs = sorted({k for each in benchmarks for k in each.k or ()}, reverse=True)
    usual = _USUAL if not all(each.k for each in benchmarks) else ()
    return _task(list(dict.fromkeys([*usual, *((kind, k) for k in cut_offs for kind in _KINDS)])))


RETRIEVAL = _task(_USUAL)
