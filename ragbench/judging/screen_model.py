"""The screen's model: logistic regression from a response's n-grams and word features to the judge's verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from ragbench.metrics.evidence import match_features, word_features
from ragbench.metrics.intervals import Floats, Integers

# In place of a choice's index: the judge failed, or its verdict would go on to a second opinion.
NO_VERDICT = -1

# A response commits to an answer, or declines, at its start or its end. So only these characters become n-grams.
_HEAD, _TAIL = 1000, 500
_NGRAMS = HashingVectorizer(
    token_pattern=r"\w+|\?", ngram_range=(1, 2), n_features=2**18, binary=True, alternate_sign=False
)
_INVERSE_PENALTY = 20
# A response's n-grams have a length of 1 between them. These are a word feature's spread, and the value of a part.
_WORD_SCALE, _PART_SCALE = 0.3, 0.5


@dataclass(frozen=True)
class Features:
    """A row for each request: a sparse matrix of n-grams and parts, and a dense one of word features."""

    marks: Any
    words: Floats

    def take(self, rows: Integers) -> Self:
        return type(self)(self.marks[rows], self.words[rows])


def features_of(
    responses: Iterable[str], answers: Sequence[Sequence[str]] | None, rubrics: Integers, parts: Any
) -> Features:
    """`answers` are the gold ones, for a check that uses them. `parts` marks each request's systems and category.

    `rubrics` numbers the part of the prompt that each is judged by, with 0 for a prompt that has no parts. "I don't
    know" is acceptable in one category and not in another, so each of those also gets n-grams of its own.
    """
    ends, words = [], []
    for row, response in enumerate(responses):
        ends.append(response if len(response) <= _HEAD + _TAIL else f"{response[:_HEAD]} {response[-_TAIL:]}")
        if answers is None:
            words.append(word_features(ends[-1], (), uses_gold=False))
        else:
            words.append(match_features(response, answers[row]) + word_features(response, answers[row], uses_gold=True))
    shared = _NGRAMS.transform(ends)
    own = shared.indices + _NGRAMS.n_features * np.repeat(rubrics, np.diff(shared.indptr))
    shape = (len(ends), _NGRAMS.n_features * (int(rubrics.max()) + 1))
    for_all, for_own = (sparse.csr_array((shared.data, each, shared.indptr), shape) for each in (shared.indices, own))
    # A gold answer in the response says less for a system that often goes on to contradict it.
    has_gold = np.array([[answers is not None and each[0]] for each in words], dtype=np.float64)
    by_part = [parts.multiply(_PART_SCALE * each) for each in (has_gold, 1 - has_gold)]
    return Features(sparse.hstack([*by_part, for_all.maximum(for_own)], format="csr"), np.array(words))


class ScreenModel:
    def __init__(self, features: Features, choices: Integers) -> None:
        self._columns = np.unique(features.marks.indices)
        self._centre, spread = features.words.mean(axis=0), features.words.std(axis=0)
        self._scale = np.where(spread > 1e-6, spread / _WORD_SCALE, np.inf)
        self._choices = np.unique(choices)
        self._regression = OneVsRestClassifier(
            LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", random_state=0)
        )
        if len(self._choices) > 1:
            self._regression.fit(self._inputs(features), choices)

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        """Each request's likeliest choice, and the confidence in it, which is 0 for NO_VERDICT."""
        is_constant = len(self._choices) == 1
        shares = (
            np.ones((len(features.words), 1)) if is_constant else self._regression.predict_proba(self._inputs(features))
        )
        choices = self._choices[shares.argmax(axis=1)]
        return choices, np.where(choices == NO_VERDICT, 0, shares.max(axis=1))

    def _inputs(self, features: Features) -> Any:
        """Of the n-grams, only those that were seen in fitting."""
        marks = features.marks
        width = max(marks.shape[1], int(self._columns.max(initial=0)) + 1)
        wide = sparse.csr_matrix((marks.data, marks.indices, marks.indptr), (marks.shape[0], width))
        words = sparse.csr_matrix((features.words - self._centre) / self._scale)
        inputs = sparse.hstack([wide[:, self._columns], words], format="csr")
        # liblinear takes only 32-bit indexes.
        inputs.indices, inputs.indptr = inputs.indices.astype(np.int32), inputs.indptr.astype(np.int32)
        return inputs
