"""Did the retriever find the evidence? The measures are MultiHop-RAG's (Tang and Yang 2024), and nDCG."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ragbench.config import BenchmarkConfig
from ragbench.metrics.definitions import Display, Metric
from ragbench.tasks.matching import (
    Evidence,
    as_details,
    doubt_about_matching,
    find_evidence,
    text_ranks,
    why_not_comparable,
)
from ragbench.tasks.task import Case, Outcome, ScoredTask
from ragbench.types import RETRIEVAL_ONLY, Benchmark, Item, Response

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


def retrieval_scores(retrieved: Sequence[str], facts: Sequence[str]) -> dict[str, float]:
    return _scores(text_ranks(retrieved, facts), _USUAL)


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


def _outcome(
    item: Item, response: Response | None, evidence: Sequence[Evidence] | None, figures: Sequence[tuple[str, int]]
) -> Outcome:
    if response is None:
        return Outcome()
    # Chunks are scored even if the system then failed to answer. A failure with no chunks is unscored, not a miss.
    if response.error and not (response.retrieved or response.retrieved_ids):
        is_empty_list = response.retrieved is not None or response.retrieved_ids is not None
        if response.error != RETRIEVAL_ONLY or not is_empty_list:
            return Outcome(error=response.error)
    if evidence is None:
        return Outcome(error=why_not_comparable(item, response))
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
        searched = []
        for case in cases:
            (response,) = case.responses
            searched.append((case.item, response, find_evidence(case.item, response) if response else None))
        doubt = doubt_about_matching(searched)
        return (replace(_outcome(*each, figures), note=doubt) for each in searched)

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
