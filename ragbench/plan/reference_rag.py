"""The reference RAG system: a model that is shown the chunks that BM25 finds for each plain question."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from ragbench.config.schema import CorpusConfig
from ragbench.corpus.chunks import Chunk, cut_into_chunks
from ragbench.corpus.documents import Document, read_corpus
from ragbench.corpus.search import SearchIndex
from ragbench.corpus.words import occurrences
from ragbench.datasets import Sources
from ragbench.plan.evaluations import Evaluation
from ragbench.plan.system_responses import SystemResponses
from ragbench.plan.systems import System
from ragbench.spool import Spool
from ragbench.tasks.inputs import question_with_chunks
from ragbench.types import DEFAULT_CATEGORY

DEFAULT_TOP_K = 5

_BYLINE = re.compile(r"\A\([^()]*\) ")


@dataclass(frozen=True, eq=False)
class _Corpus:
    config: CorpusConfig
    documents: Sequence[Document]
    index: SearchIndex

    @property
    def name(self) -> str:
        return self.config.path if isinstance(self.config.path, str) else "the corpus"


class Retriever:
    """One corpus and one `top_k`, for all the systems that have them."""

    def __init__(self, corpus: _Corpus, top_k: int, spool: Spool) -> None:
        self._index, self._top_k, self._spool = corpus.index, top_k, spool
        self._chunks: dict[str, list[Chunk]] = {}
        # For each question, ids in the spool: of the record of its chunks, then of each one's text and document id.
        self._spooled: dict[str, list[int]] = {}

    def message(self, question: str, own_prompt: str | None) -> str:
        return question_with_chunks(question, [each.with_heading for each in self._search(question)], own_prompt)

    def with_chunks(self, responses: SystemResponses) -> SystemResponses:
        ids = [self._ids(item.question) for item in responses.evaluation.items]
        table = responses.table
        for name, first in (("retrieved", 1), ("retrieved_ids", 2)):
            field = table.field(name)
            table = table.set_column(
                table.column_names.index(name), field, pa.array([each[first::2] for each in ids], field.type)
            )
        return replace(responses, table=table, chunk_records=[each[0] for each in ids])

    def _search(self, question: str) -> list[Chunk]:
        if question not in self._chunks:
            self._chunks[question] = [self._index.chunks[at] for at in self._index.search(question, self._top_k)]
        return self._chunks[question]

    def _ids(self, question: str) -> list[int]:
        if question not in self._spooled:
            chunks = self._search(question)
            record = [{"id": each.document.id, "title": each.document.title, "text": each.text} for each in chunks]
            texts = [
                json.dumps(record, ensure_ascii=False),
                *(part for each in chunks for part in (each.text, each.document.id)),
            ]
            self._spooled[question] = self._spool.add(texts).to_pylist()
        return self._spooled[question]


def with_retrievers(systems: Sequence[System], sources: Sources, spool: Spool, notes: list[str]) -> list[System]:
    """Each corpus is read and indexed once."""
    corpora: dict[object, _Corpus] = {}
    retrievers: dict[tuple[_Corpus, int], Retriever] = {}
    searched: dict[tuple[_Corpus, Evaluation], None] = {}
    changed = []
    for system in systems:
        own, top_k = {}, system.config.top_k or DEFAULT_TOP_K
        for evaluation in (each for each in system.evaluations if not each.probes):
            if config := system.config.corpus_for(benchmark := evaluation.benchmark.name):
                key = (config.model_dump_json(), None if isinstance(config.path, str) else id(config.path))
                if key not in corpora:
                    documents = read_corpus(config, sources, notes)
                    corpora[key] = _Corpus(
                        config, documents, SearchIndex(cut_into_chunks(documents, config.chunk_size))
                    )
                corpus = corpora[key]
                own[benchmark] = retrievers.setdefault((corpus, top_k), Retriever(corpus, top_k, spool))
                searched[corpus, evaluation] = None
        changed.append(replace(system, retrievers=own))
    notes += [note for pair in searched for note in (*_notes_on_wrong_corpus(*pair), *_notes_on_cut_evidence(*pair))]
    return changed


def _notes_on_wrong_corpus(corpus: _Corpus, evaluation: Evaluation) -> Iterator[str]:
    """It is easy to give a system the whole corpus, from which nothing was withheld, or another benchmark's."""
    items, name = [each for each in evaluation.items if each.paragraphs], evaluation.benchmark.name
    evidence = [{_BYLINE.sub("", each.text) for each in item.paragraphs if each.supporting} for item in items]
    pieces = list(set().union(*evidence))
    held = {pieces[at] for at, _ in occurrences(pieces, (each.text for each in corpus.documents))}
    lacking = [own <= held for item, own in zip(items, evidence, strict=True) if item.category == DEFAULT_CATEGORY]
    if any(lacking):
        yield (
            f"{corpus.name} has all the evidence of {sum(lacking):,} of {name}'s {len(lacking):,} unanswerable "
            "queries, so a right answer counts against a system. Use the corpus that was made with them."
        )
    answerable = [not own & held for item, own in zip(items, evidence, strict=True) if item.category is None]
    if 2 * sum(answerable) > len(answerable):
        yield (
            f"{corpus.name} has none of the evidence of {sum(answerable):,} of {name}'s {len(answerable):,} answerable "
            "queries. Is it the right corpus?"
        )


def _notes_on_cut_evidence(corpus: _Corpus, evaluation: Evaluation) -> Iterator[str]:
    facts = list({fact for item in evaluation.items for fact in item.facts}) if evaluation.task.uses_retrieved else []
    found = {at for at, _ in occurrences(facts, (each.text for each in corpus.index.chunks))}
    if absent := len(facts) - len(found):
        yield (
            f"{absent:,} of {evaluation.benchmark.name}'s {len(facts):,} pieces of evidence are in no single chunk of "
            f"{corpus.name}, so they can't be retrieved. A larger chunk_size cuts fewer in two."
        )
