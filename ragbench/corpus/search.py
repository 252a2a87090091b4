"""Search chunks by BM25."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from ragbench.corpus.chunks import Chunk
from ragbench.corpus.documents import Document
from ragbench.corpus.words import words


class SearchIndex:
    """A term is the English stem of a word that isn't a stop word. A chunk's heading is searched with its text."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        # It imports numba where that is installed, and vLLM 0.32 then fails to load in the same process.
        import bm25s

        self.chunks = chunks
        self._stop_words = frozenset(bm25s.stopwords.STOPWORDS_EN_PLUS)
        self._stemmer = Stemmer("english")
        self._term_ids: dict[str, int] = {}
        term_of_word: dict[str, int] = {}
        terms = []
        for chunk in chunks:
            own = [word for word in words(chunk.with_heading) if word not in self._stop_words]
            for word in own:
                if word not in term_of_word:
                    term_of_word[word] = self._term_ids.setdefault(self._stemmer.stemWord(word), len(self._term_ids))
            terms.append([term_of_word[word] for word in own])
        every = np.fromiter((term for own in terms for term in set(own)), np.int32)
        self._chunks_with = np.bincount(every, minlength=len(self._term_ids))
        self._bm25 = bm25s.BM25()
        if self._term_ids:
            self._bm25.index((terms, self._term_ids), create_empty_token=False, show_progress=False)

    def search(self, query: str, count: int, among: NDArray[np.bool_] | None = None) -> list[int]:
        """The indexes of the best chunks, best first. Each shares a term with the query, so there may be fewer."""
        return self.search_terms(self._terms(query), count, among)

    def search_terms(self, terms: Sequence[int], count: int, among: NDArray[np.bool_] | None = None) -> list[int]:
        if not terms:
            return []
        scores = self._bm25.get_scores_from_ids(list(terms))
        found = np.flatnonzero(scores > 0 if among is None else (scores > 0) & among)
        if len(found) > count:
            found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
        # Of two with the same score the earlier wins, so that every run shows a model the same chunks.
        best: list[int] = found[np.argsort(-scores[found], kind="stable")[:count]].tolist()
        return best

    def chunks_of(self, document: Document) -> NDArray[np.bool_]:
        """For `among`."""
        own = np.zeros(len(self.chunks), dtype=bool)
        own[self._indexes_of[document.id]] = True
        return own

    @cached_property
    def _indexes_of(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for at, chunk in enumerate(self.chunks):
            indexes.setdefault(chunk.document.id, []).append(at)
        return indexes

    def rare_terms(self, text: str, count: int) -> list[int]:
        """The text's rarest terms that some other chunk has too."""
        shared = [term for term in dict.fromkeys(self._terms(text)) if self._chunks_with[term] > 1]
        return sorted(shared, key=lambda term: int(self._chunks_with[term]))[:count]

    def _terms(self, text: str) -> list[int]:
        stems = self._stemmer.stemWords([word for word in words(text) if word not in self._stop_words])
        return [self._term_ids[stem] for stem in stems if stem in self._term_ids]
