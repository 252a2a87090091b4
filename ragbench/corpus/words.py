"""Text as words, for comparing it whatever its case, spacing and punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import AhoCorasick

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# The vowel signs of Indic scripts aren't letters to `re`, but they don't end a word.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"\d+(?:\.\d+)+|[{_UNSPACED}]|{_LETTER}+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*+\)")
_ASCII_WORD = re.compile(r"\d+(?:\.\d+)+|[a-z0-9]+")


def words(text: str) -> list[str]:
    """In lower case. A number such as 1.75.0 is one word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def plain(text: str) -> str:
    """Its words with a space on either side of each, so that `plain(a) in plain(b)` matches whole words alone.

    The targets of Markdown's links are left out, as they are from a quote of the rendered page.
    """
    return f" {' '.join(words(_LINK_TARGET.sub(' ', text)))} "


def overlap(first: Iterable[str], second: Iterable[str]) -> float:
    """The share of two texts' distinct words that both have."""
    one, other = set(first), set(second)
    return len(one & other) / max(len(one | other), 1)


def occurrences(phrases: Sequence[str], texts: Iterable[str]) -> Iterator[tuple[int, int]]:
    """The index of each phrase with that of each text that has its words in order. Each text is read once."""
    indexes: dict[str, list[int]] = {}
    for index, phrase in enumerate(phrases):
        if (pattern := plain(phrase)).strip():
            indexes.setdefault(pattern, []).append(index)
    if not indexes:
        return
    matcher, of_pattern = AhoCorasick(list(indexes)), list(indexes.values())
    for number, text in enumerate(texts):
        for found in sorted({each for each, *_ in matcher.find_matches_as_indexes(plain(text), overlapping=True)}):
            yield from ((index, number) for index in of_pattern[found])


def as_written(quote: str, text: str) -> str | None:
    """The part of the text that has the quote's words in order, or None. Markup between the words doesn't count."""
    own = _WORD.findall(quote)
    pattern = r"[\W_]*".join(map(re.escape, own))
    found = re.search(rf"(?<!{_LETTER}){pattern}(?!{_LETTER}|\.\d)", text, re.IGNORECASE) if own else None
    return found[0] if found else None
