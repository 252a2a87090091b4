"""From a corpus to queries: withhold documents, group chunks, have a model write candidates, and check them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ragbench.config.query_settings import MULTI_HOP_KINDS, GenerateConfig
from ragbench.console import say
from ragbench.corpus.chunks import cut_into_chunks
from ragbench.corpus.documents import Document, check_ids, read_corpus
from ragbench.corpus.near_duplicates import clusters, near_duplicates
from ragbench.corpus.search import SearchIndex
from ragbench.datasets import Sources
from ragbench.errors import InputError
from ragbench.queries import split
from ragbench.queries.candidates import REPLY_CHECKS, Candidate, leaked_quotes, read_candidate, repeats, request_for
from ragbench.queries.generator import Generator
from ragbench.queries.grouping import ChunkGroup, Grouping
from ragbench.queries.model_checks import ModelCheck, Objection, model_checks
from ragbench.queries.query_set import FULLY, PARTLY, Dropped, QuerySet


@dataclass(frozen=True)
class Preparation:
    """All that is settled before a model loads."""

    kept: list[Document]
    withheld: list[Document]
    groups: list[ChunkGroup]
    checks: list[ModelCheck]
    notes: list[str]


def prepare(config: GenerateConfig, sources: Sources) -> Preparation:
    notes: list[str] = []
    documents = read_corpus(config.corpus, sources, notes)
    indexed = len(documents)
    if config.withheld:
        documents += read_corpus(config.withheld, sources, notes)
        check_ids("corpus and withheld", documents)
    cluster = clusters(len(documents), near_duplicates([each.text for each in documents]))
    if config.withheld:
        is_withheld = np.arange(len(documents)) >= indexed
    elif config.withhold_from:
        is_withheld = split.by_date(documents, cluster, config.withhold_from)
    else:
        is_withheld = split.by_share(documents, cluster, config.share, config.seed)
    kept, withheld = split.kept_and_withheld(documents, is_withheld)
    sizes = f"{len(kept):,} documents are kept and {len(withheld):,} withheld"
    if not kept:
        dates = sorted(each.date[:10] for each in documents)
        remedy = f"They are from {dates[0]} to {dates[-1]}." if config.withhold_from else "Add documents."
        raise InputError(f"{sizes}. {remedy}")
    if not withheld and (config.withhold_from or not config.share) and {FULLY, PARTLY} & set(config.kinds):
        setting = "withhold_from" if config.withhold_from else "share"
        raise InputError(f"{setting} withholds no document. Change it, or leave fully and partly out of kinds.")

    chunks = cut_into_chunks(documents, config.corpus.chunk_size)
    numbers = {each.id: number for number, each in enumerate(documents)}
    owners = np.array([numbers[chunk.document.id] for chunk in chunks], dtype=np.intp)
    index = SearchIndex(chunks)
    groups, lacking = Grouping(index, is_withheld[owners], cluster[owners]).groups(config)
    if impossible := [kind for kind in lacking if not any(group.kind == kind for group in groups)]:
        raise _too_small(config, impossible, sizes, len(set(cluster.tolist())))
    if lacking:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in lacking.items())
        notes.append(
            f"the corpus has chunks for only {len(groups):,} of {config.size:,} candidates. It lacks {counts}."
        )
    say(f"{sizes}; {len(chunks):,} chunks give {len(groups):,} candidates")
    checks = [each for each in model_checks(index, ~is_withheld[owners]) if each.name not in config.skip_checks]
    return Preparation(kept, withheld, groups, checks, notes)


def _too_small(config: GenerateConfig, kinds: Sequence[str], sizes: str, distinct: int) -> InputError:
    needs = "a chunk of a sentence or more"
    if set(kinds) & set(MULTI_HOP_KINDS):
        needs = f"{min(config.hops)} different documents that share rare words"
        needs += ", withheld ones among them" if {FULLY, PARTLY} & set(kinds) else ""
    others = ",".join(kind for kind in config.kinds if kind not in kinds)
    return InputError(
        f"the corpus is too small for {', '.join(kinds)} queries, which need {needs}. {sizes.capitalize()}. "
        f"With near-duplicates counted once, there are {distinct:,}. "
        f"Add documents{f', or --set kinds={others}' if others else ''}."
    )


def generate_queries(prepared: Preparation, generator: Generator) -> QuerySet:
    say("writing the candidates")
    replies = generator.ask([request_for(group) for group in prepared.groups])
    sieve = _Sieve([read_candidate(*each) for each in zip(prepared.groups, replies, strict=True)])
    for name, objection in REPLY_CHECKS.items():
        sieve.sift(name, sieve.left, map(objection, sieve.left))
    unanswerable = sieve.those(lambda each: each.kind in (FULLY, PARTLY))
    sieve.sift("quote_not_kept", unanswerable, leaked_quotes(unanswerable, prepared.kept))
    for check in prepared.checks:
        own = sieve.those(check.applies)
        sieve.sift(check.name, own, check.objections(own, generator))
    sieve.sift("distinct", sieve.left, repeats(sieve.left))
    queries = [each.as_query() for each in sieve.left]
    return QuerySet(prepared.kept, prepared.withheld, queries, sieve.dropped, sieve.checked, list(prepared.notes))


class _Sieve:
    def __init__(self, candidates: list[Candidate]) -> None:
        self.left = candidates
        self.dropped: list[Dropped] = []
        self.checked: dict[str, int] = {}

    def those(self, applies: Callable[[Candidate], bool]) -> list[Candidate]:
        return [each for each in self.left if applies(each)]

    def sift(self, check: str, candidates: Sequence[Candidate], found: Iterable[Objection | str | None]) -> None:
        gone = set()
        for candidate, given in zip(candidates, found, strict=True):
            if given:
                objection = given if isinstance(given, Objection) else Objection(given, bool(candidate.reply.error))
                self.dropped.append(Dropped(candidate.as_query(), check, objection.why, objection.failed))
                gone.add(candidate.group.number)
        self.checked[check] = len(candidates)
        self.left = self.those(lambda each: each.group.number not in gone)
        if candidates:
            say(f"{check}: {len(candidates) - len(gone):,} of {len(candidates):,} pass; {len(self.left):,} are left")
