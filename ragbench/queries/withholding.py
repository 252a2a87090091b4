"""Withhold part of a benchmark's corpus, and label each question by what the rest really holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from ragbench.console import shorten
from ragbench.corpus.documents import Document, content_id
from ragbench.corpus.near_duplicates import clusters, near_duplicates
from ragbench.corpus.words import occurrences, plain, words
from ragbench.errors import InputError
from ragbench.metrics.groups import Mask
from ragbench.queries.query_set import ANSWERABLE, FULLY, PARTLY, Dropped, Evidence, Query, QuerySet, extent
from ragbench.queries.split import by_share, kept_and_withheld
from ragbench.types import DEFAULT_CATEGORY, Item, Paragraph

CHECKS = {
    "has_evidence": "the benchmark gives no evidence for it",
    "evidence_clear": "the kept corpus may or may not hold its evidence",
}

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')\u201d]?\s+|(?<=[\u3002\uff01\uff1f])|\n\s*\n")
# A shorter sentence, such as "He was born in London.", turns up in unrelated documents.
_TELLING_WORDS = 8
_RUN_WORDS = 6


@dataclass(frozen=True)
class Question:
    """A benchmark's question, before it is labelled."""

    item: Item
    # Of its supporting paragraphs, those that must be withheld.
    to_withhold: tuple[Paragraph, ...] = ()
    # For each supporting paragraph that the benchmark doesn't have, words that it would hold.
    unknown: tuple[str, ...] = ()


def documents_of(items: Sequence[Item]) -> list[Document]:
    """Each distinct paragraph is a document, but the facts that are quoted from one article make one together."""
    bylines = {each: _piece(each, item) for item in items for each in item.paragraphs if each.supporting}
    texts: dict[tuple[str, ...], dict[str, None]] = {}
    for paragraph in (each for item in items for each in item.paragraphs):
        piece = bylines.get(replace(paragraph, supporting=True)) or Evidence("", paragraph.title, paragraph.text)
        if piece.text.strip():
            texts.setdefault((piece.title, piece.byline, "" if piece.byline else piece.text), {})[piece.text] = None
    documents = [Document(content_id(*key), key[0], "\n\n".join(sorted(own)), key[1]) for key, own in texts.items()]
    # In the benchmark's order, a document's neighbours would tell which question it belongs to.
    return sorted(documents, key=lambda document: document.id)


def withhold(questions: Sequence[Question], documents: Sequence[Document], share: float, seed: int) -> QuerySet:
    pieces = [[_piece(each, one.item) for each in one.item.paragraphs if each.supporting] for one in questions]
    traces = _traces(list(dict.fromkeys(chain(*pieces))), documents)
    notes = _notes_on_absent(traces)
    required = [at for one in questions for each in one.to_withhold for at in traces[_piece(each, one.item)].anywhere]
    withheld = by_share(documents, clusters(len(documents), _links(documents, traces)), share, seed, required)
    kept, gone = kept_and_withheld(documents, withheld)
    if not kept:
        raise InputError("every document would be withheld. Lower --share.")

    clues = _holders(
        (clue for one in questions for clue in one.unknown), (f"{each.title} {each.text}" for each in kept)
    )
    holders = {clue: {kept[at].text for at in own} for clue, own in clues.items()}
    labelled = [
        _label(one, [traces[piece].located(piece, documents, withheld) for piece in own], holders)
        for one, own in zip(questions, pieces, strict=True)
    ]
    dropped = [each for each in labelled if isinstance(each, Dropped)]
    without_evidence = sum(each.check == "has_evidence" for each in dropped)
    checked = dict(zip(CHECKS, (len(questions), len(questions) - without_evidence), strict=True))
    return QuerySet(kept, gone, [each for each in labelled if isinstance(each, Query)], dropped, checked, notes)


def _piece(paragraph: Paragraph, item: Item) -> Evidence:
    """MultiHop-RAG's paragraphs are facts behind a byline in brackets, which their articles don't have."""
    for fact in item.facts:
        if paragraph.text.startswith("(") and paragraph.text.endswith(f") {fact}"):
            return Evidence("", paragraph.title, fact, byline=paragraph.text[1 : -len(fact) - 2])
    return Evidence("", paragraph.title, paragraph.text)


@dataclass(frozen=True)
class _Trace:
    """The documents in which a piece of evidence is found."""

    whole: set[int]
    # Those that have its title, one of its sentences or, if none has it whole, a run of its words.
    partial: set[int]
    # Runs cover all its words, as in a corpus that is already cut into chunks.
    is_in_parts: bool = False

    @property
    def anywhere(self) -> set[int]:
        return self.whole | self.partial

    def located(self, piece: Evidence, documents: Sequence[Document], withheld: Mask) -> Evidence | None:
        """The piece with its document, and whether it is withheld. None if the kept corpus may or may not hold it."""
        if not self.anywhere:
            return replace(piece, withheld=True) if len(words(piece.text)) >= _TELLING_WORDS else None
        is_withheld = all(withheld[at] for at in self.anywhere)
        if not (is_withheld or self.whole or self.is_in_parts):
            return None
        own = min(self.whole or self.partial, key=lambda at: (documents[at].title != piece.title, at))
        return replace(piece, id=documents[own].id, withheld=is_withheld)


def _traces(pieces: Sequence[Evidence], documents: Sequence[Document]) -> dict[Evidence, _Trace]:
    titled: dict[str, set[int]] = {}
    for at, document in enumerate(documents):
        if words(document.title):
            titled.setdefault(plain(document.title), set()).add(at)
    if 2 * sum(plain(each.text) in titled for each in pieces) > len(pieces):
        raise InputError("the evidence holds the documents' titles. Give it the text that answers each question.")
    sentences = {
        one: [each for each in _SENTENCE_END.split(one.text) if len(words(each)) >= _TELLING_WORDS] for one in pieces
    }
    found = _holders(chain((each.text for each in pieces), *sentences.values()), (each.text for each in documents))
    runs = {each: _runs(each.text) for each in pieces if not found[each.text]}
    found |= _holders(chain(*runs.values()), (each.text for each in documents))
    traces = {}
    for piece in pieces:
        own = runs.get(piece, [])
        partial = titled.get(plain(piece.title), set()).union(*(found[each] for each in (*sentences[piece], *own)))
        covered = {start + step for start, run in enumerate(own) if found[run] for step in range(_RUN_WORDS)}
        traces[piece] = _Trace(found[piece.text], partial, len(covered) == len(own) + _RUN_WORDS - 1)
    return traces


def _runs(text: str) -> list[str]:
    own = plain(text).split()
    return [" ".join(own[start : start + _RUN_WORDS]) for start in range(len(own) - _RUN_WORDS + 1)]


def _holders(phrases: Iterable[str], texts: Iterable[str]) -> dict[str, set[int]]:
    """For each phrase, the indexes of the texts that have it."""
    found: dict[str, set[int]] = {phrase: set() for phrase in phrases}
    distinct = list(found)
    for phrase, at in occurrences(distinct, texts):
        found[distinct[phrase]].add(at)
    return found


def _links(documents: Sequence[Document], traces: dict[Evidence, _Trace]) -> Iterator[tuple[int, int]]:
    """All the documents with a trace of one piece go together, so that each piece is wholly kept or wholly gone."""
    yield from near_duplicates([each.text for each in documents])
    for trace in traces.values():
        yield from pairwise(sorted(trace.anywhere))


def _notes_on_absent(traces: dict[Evidence, _Trace]) -> list[str]:
    absent = [piece for piece, trace in traces.items() if not trace.anywhere]
    if not absent:
        return []
    if not any(trace.whole or trace.is_in_parts for trace in traces.values()):
        raise InputError("the corpus has none of the benchmark's evidence. Is it the benchmark's corpus?")
    return [
        f"{len(absent):,} of {len(traces):,} pieces of evidence are in no document, and count as withheld. If the "
        f"corpus has them in other words, their questions' labels are wrong. One is: {shorten(absent[0].text, 200)}"
    ]


def _label(question: Question, located: list[Evidence | None], holders: dict[str, set[str]]) -> Query | Dropped:
    item, evidence = question.item, tuple(each for each in located if each)
    query = Query(item.id, item.question, item.answers, ANSWERABLE, evidence, len(located) or None)
    if not (located or question.unknown):
        if item.category is None:
            return Dropped(query, "has_evidence", CHECKS["has_evidence"])
        # Its gold answer, if it has one, only says that there is none.
        kind = FULLY if item.category == DEFAULT_CATEGORY else item.category
        return replace(query, kind=kind, answers=(), reason=item.reason or "")
    if len(evidence) < len(located):
        return Dropped(
            query, "evidence_clear", "the kept corpus has only traces of its evidence, or that is too short to tell"
        )
    withheld = [each.withheld for each in evidence]
    if not question.unknown:
        return replace(query, kind=extent(withheld))
    own = {each.text for each in item.paragraphs}
    if all(holders[clue] - own for clue in question.unknown):
        return Dropped(query, "evidence_clear", "another question's paragraph may supply the one that it lacks")
    # A probe would take part of the evidence for all of it.
    hops = len(located) + len(question.unknown)
    return replace(query, kind=FULLY if all(withheld) else PARTLY, evidence=(), num_hops=hops)
