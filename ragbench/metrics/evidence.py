"""String matching and word-overlap features of a response, for the audit's baseline, calibration and the screen."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ragbench.metrics.f1 import normalise, shared_tokens

# Only this many characters of a response are used. More would cost time and tell nothing new.
_LONGEST = 4000


def contains_answer(response: str, answers: Sequence[str]) -> bool:
    """The string-matching baseline: whether the response contains a gold answer, both normalised as for F1."""
    text = normalise(response)
    return any(gold and gold in text for gold in map(normalise, answers))


def word_features(response: str, answers: Sequence[str], *, uses_gold: bool) -> list[float]:
    text = _plain(response[:_LONGEST])
    length = math.log1p(len(text.split()))
    if not uses_gold:
        return [length, float("?" in response)]
    overlaps = [_overlap(text, _plain(answer)) for answer in answers or [""]]
    return [length, float(contains_answer(response, answers)), *map(max, zip(*overlaps, strict=True))]


def match_features(response: str, answers: Sequence[str]) -> list[float]:
    """How far to trust a gold answer that a response has as whole words. All are 0 where it has none.

    One of many answers, or a short one late in a long response, is often there by chance.
    """
    text, golds = _plain(response[:_LONGEST]), {_plain(answer) for answer in answers} - {""}
    places = {gold: place for gold in golds if (place := f" {text} ".find(f" {gold} ")) >= 0}
    if not places:
        return [0.0] * 7
    gold_words = {word for gold in golds for word in gold.split()}
    return [
        1.0,
        math.log(len(golds)),
        len(places) / len(golds),
        len(gold_words.intersection(text.split())) / len(gold_words),
        math.log1p(min(places.values())),
        math.log1p(len(text)),
        math.sqrt(max(len(gold.split()) for gold in places)),
    ]


def _overlap(text: str, gold: str) -> list[float]:
    shared = shared_tokens(text, gold)
    padded, gold_letters = f" {text} ", _trigrams(gold)
    numbers, gold_numbers = set(re.findall(r"\d+", text)), set(re.findall(r"\d+", gold))
    return [
        float(bool(text) and text in gold),
        shared / max(len(gold.split()), 1),
        shared / max(len(text.split()), 1),
        sum(letters in padded for letters in gold_letters) / max(len(gold_letters), 1),
        float(not gold_numbers or bool(numbers & gold_numbers)),
    ]


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    """Without accents, and with every kind of dash and punctuation as a space."""
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return normalise(re.sub(r"\W+", " ", text))


def _trigrams(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[start : start + 3] for start in range(len(text))}
