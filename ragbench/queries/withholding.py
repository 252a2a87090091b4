"""Withhold part of a benchmark's corpus, and label each question by what the rest really holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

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

    clues = list(dict.fromkeys(clue for one in questions for clue in one.unknown))
    holders: dict[str, set[str]] = {clue: set() for clue in clues}
    for clue, at in occurrences(clues, (f"{each.title}\n{each.text}" for each in kept)):
        holders[clues[clue]].add(kept[at].text)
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
    # For each of its sentences, the documents that have it.
    sentences: list[set[int]]
    titled: set[int]

    @property
    def anywhere(self) -> set[int]:
        return self.whole.union(self.titled, *self.sentences)

    def located(self, piece: Evidence, documents: Sequence[Document], withheld: Mask) -> Evidence | None:
        """The piece with its document, and whether it is withheld. None if the kept corpus has only some of it."""
        # A corpus that is already cut into chunks may have a paragraph's sentences in several.
        holding = self.whole or (self.sentences[0] if self.sentences and all(self.sentences) else set())
        is_withheld = all(withheld[at] for at in self.anywhere)
        if not (is_withheld or holding):
            return None
        own = min(holding & self.titled or holding or self.anywhere, default=None)
        return replace(piece, id="" if own is None else documents[own].id, withheld=is_withheld)


def _traces(pieces: Sequence[Evidence], documents: Sequence[Document]) -> dict[Evidence, _Trace]:
    sentences = [
        [each for each in _SENTENCE_END.split(one.text) if len(words(each)) >= _TELLING_WORDS] for one in pieces
    ]
    phrases = list(dict.fromkeys(chain((each.text for each in pieces), *sentences)))
    found: dict[str, set[int]] = {phrase: set() for phrase in phrases}
    for phrase, at in occurrences(phrases, (each.text for each in documents)):
        found[phrases[phrase]].add(at)
    titled: dict[str, set[int]] = {}
    for at, document in enumerate(documents):
        if document.title:
            titled.setdefault(plain(document.title), set()).add(at)
    return {
        piece: _Trace(found[piece.text], [found[each] for each in own], titled.get(plain(piece.title), set()))
        for piece, own in zip(pieces, sentences, strict=True)
    }


def _links(documents: Sequence[Document], traces: dict[Evidence, _Trace]) -> Iterator[tuple[int, int]]:
    """All the documents with a trace of one piece go together, so that each piece is wholly kept or wholly gone."""
    yield from near_duplicates([each.text for each in documents])
    for trace in traces.values():
        yield from pairwise(sorted(trace.anywhere))


def _notes_on_absent(traces: dict[Evidence, _Trace]) -> list[str]:
    absent = sum(not trace.anywhere for trace in traces.values())
    if absent and absent == len(traces):
        raise InputError("the corpus has none of the benchmark's evidence. Is it the benchmark's corpus?")
    return [f"{absent:,} of {len(traces):,} pieces of evidence are in no document, and count as withheld."] * bool(
        absent
    )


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
        return Dropped(query, "evidence_clear", "a kept document has the title or some sentences of its evidence")
    withheld = [each.withheld for each in evidence]
    if not question.unknown:
        return replace(query, kind=extent(withheld))
    own = {each.text for each in item.paragraphs}
    if all(holders[clue] - own for clue in question.unknown):
        return Dropped(query, "evidence_clear", "another question's paragraph may supply the one that it lacks")
    # A probe would take part of the evidence for all of it.
    hops = len(located) + len(question.unknown)
    return replace(query, kind=FULLY if all(withheld) else PARTLY, evidence=(), num_hops=hops)
