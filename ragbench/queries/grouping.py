"""Choose the chunks that each candidate is written from."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ragbench.config.query_settings import MULTI_HOP_KINDS, GenerateConfig
from ragbench.corpus.chunks import Chunk
from ragbench.corpus.search import SearchIndex
from ragbench.corpus.words import overlap, words
from ragbench.metrics.groups import Mask
from ragbench.queries.query_set import ANSWERABLE, FULLY, PARTLY

K = TypeVar("K")

# A shorter chunk is a heading or a signature, and states no fact.
_FEWEST_WORDS = 6
# A chunk with more of these characters is a listing, whose many rare terms would attract every chain.
_CODE, _MOST_CODE = re.compile(r"[`<>{}\[\]=_/\\]"), 0.05
# Figures that aren't years or versions, and names of two words. A model can't answer from memory about small details,
# so chunks that have them are preferred, up to so many.
_DETAIL = re.compile(
    r"(?<![\w.#/-])(?!(?:19|20)\d\d\b)\d[\d,]*+(?:(?:\.\d+)?%|(?![\w-]|\.\d))|(?<=[a-z,] )[A-Z][a-z]+ [A-Z][a-z]+"
)
_MOST_DETAILS = 4
_RARE_TERMS = 30
_NEIGHBOURS = 6
# Two chunks with more of their words in common say the same thing, so a question needs only one of them.
_MOST_OVERLAP = 0.6
_TRIES = 30


@dataclass(frozen=True)
class Passage:
    chunk: Chunk
    withheld: bool


@dataclass(frozen=True)
class ChunkGroup:
    # Counts from 1. A larger `size` only adds groups, so it reuses all that is stored.
    number: int
    kind: str
    passages: tuple[Passage, ...]
    # How many of them the question must need.
    fewest_hops: int = 2

    @property
    def query_id(self) -> str:
        return f"q{self.number:05}"


class Grouping:
    """A group is a chain of chunks from different documents, each of which shares rare terms with the one before."""

    def __init__(self, index: SearchIndex, withheld: Mask, cluster: NDArray[np.intp]) -> None:
        """`withheld` and `cluster` have an entry for each chunk."""
        self._index, self._withheld, self._cluster = index, withheld, cluster
        usable = np.array([len(words(chunk.text)) >= _FEWEST_WORDS for chunk in index.chunks], dtype=bool)
        prose = usable & np.array([_is_prose(chunk.text) for chunk in index.chunks], dtype=bool)
        # In a corpus that is mostly code or tables, those are what people ask about.
        usable = prose if 2 * prose.sum() >= usable.sum() else usable
        self._usable = {True: usable & withheld, False: usable & ~withheld}
        self._details = np.array([min(len(set(_DETAIL.findall(each.text))), _MOST_DETAILS) for each in index.chunks])
        self._cumulative_odds = {side: np.cumsum(mask * 3.0**self._details) for side, mask in self._usable.items()}

    def groups(self, config: GenerateConfig) -> tuple[list[ChunkGroup], Counter[str]]:
        """Distinct groups, and for each kind how many more were wanted than the corpus gave."""
        kinds = _in_proportion(config.kinds)
        hops = {kind: _in_proportion(config.hops) for kind in MULTI_HOP_KINDS}
        found: dict[tuple[str, frozenset[int]], ChunkGroup] = {}
        lacking: Counter[str] = Counter()
        for number, kind in zip(range(1, config.size + 1), kinds, strict=False):
            rng = random.Random(f"{config.seed}:{number}")
            wanted, fewest = (next(hops[kind]), min(config.hops)) if kind in hops else (1, 1)
            # Once a kind has run out many times, trying as hard again only takes long.
            for _ in range(_TRIES if lacking[kind] < _TRIES else 1):
                chain = self._chain(_sides(kind, wanted, rng), rng)
                if len(chain) >= fewest and (key := (kind, frozenset(chain))) not in found:
                    passages = tuple(Passage(self._index.chunks[at], bool(self._withheld[at])) for at in chain)
                    found[key] = ChunkGroup(number, kind, passages, fewest)
                    break
            else:
                lacking[kind] += 1
        return list(found.values()), lacking

    def _chain(self, sides: Sequence[bool], rng: random.Random) -> list[int]:
        """A chunk for each side, withheld or kept, for as long as related ones are found."""
        if not (odds := self._cumulative_odds[sides[0]])[-1]:
            return []
        chain = [int(np.searchsorted(odds, rng.random() * odds[-1], side="right"))]
        for side in sides[1:]:
            texts = [self._index.chunks[at].text for at in chain]
            terms = self._index.rare_terms(self._index.chunks[chain[-1]].with_heading, _RARE_TERMS)
            among = self._usable[side] & ~np.isin(self._cluster, self._cluster[chain])
            related = self._index.search_terms(terms, _NEIGHBOURS, among)
            new = (at for at in related if not any(_restates(self._index.chunks[at].text, each) for each in texts))
            if (best := max(new, key=lambda at: min(int(self._details[at]), _MOST_DETAILS // 2), default=None)) is None:
                break
            chain.append(best)
        return chain


def _is_prose(text: str) -> bool:
    return len(_CODE.findall(text)) <= _MOST_CODE * len(text)


def _restates(text: str, other: str) -> bool:
    return overlap(words(text), words(other)) > _MOST_OVERLAP


def _sides(kind: str, count: int, rng: random.Random) -> list[bool]:
    """Whether each chunk is withheld. A partly unanswerable chain has both sides even if it ends after two."""
    if kind == PARTLY:
        first = rng.random() < 0.5
        return [first, not first, *(rng.random() < 0.5 for _ in range(count - 2))]
    return [kind == FULLY] * count if kind in (FULLY, ANSWERABLE) else [False]


def _in_proportion(weights: Mapping[K, float]) -> Iterator[K]:
    """The keys without end, so that any first part of them has each about as often as its weight says."""
    counts = dict.fromkeys(weights, 0)
    while True:
        counts[key := min(counts, key=lambda each: (counts[each] + 0.5) / weights[each])] += 1
        yield key
