"""Calibrate a judge: predict the labels from its probabilities and from word overlap with the gold answers.

A calibration is one logistic regression for each fold of questions, fitted on the other folds. An item is
always decided by its own fold's, so no figure ever rests on a label that helped to decide it, even when a
saved calibration meets the same questions again.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ragbench.metrics.evidence import word_features
from ragbench.metrics.intervals import Floats, Integers, wilson
from ragbench.types import Check, question_key

FOLDS = 20
LEAST_LABELS = 40
# Every fold's training set needs at least this many labels of each of two choices.
_LEAST_OF_A_KIND = 5
_INVERSE_PENALTY = 0.3
_NEVER = -1e3


def folds(questions: Iterable[str]) -> Integers:
    names = (question_key(question).encode() for question in questions)
    return np.fromiter((zlib.crc32(name) % FOLDS for name in names), dtype=np.intp)


def features(check: Check, probabilities: Floats, responses: Iterable[str], answers: Sequence[Sequence[str]]) -> Floats:
    """The judge's log-odds against its last choice, followed by the response's word features."""
    logs = _logs(probabilities)
    words = [word_features(*each, uses_gold=check.uses_gold) for each in zip(responses, answers, strict=True)]
    return np.column_stack([logs[:, :-1] - logs[:, -1:], np.array(words)])


@dataclass(frozen=True)
class Calibration:
    # Indexed by fold, choice and feature. The last feature is the intercept.
    weights: Floats
    labels_used: int

    def probabilities(self, evidence: Floats, fold: Integers) -> Floats:
        inputs = np.column_stack([evidence, np.ones(len(evidence))])
        logits = np.zeros((len(inputs), self.weights.shape[1]))
        for number, weights in enumerate(self.weights):
            logits[fold == number] = inputs[fold == number] @ weights.T
        return _softmax(logits)


def fit(evidence: Floats, labels: Integers, fold: Integers, choices: int) -> Calibration | None:
    """None if there are too few labels, or if nearly all of them are the same choice."""
    from sklearn.linear_model import LogisticRegression

    trainings = [fold != number for number in range(FOLDS)]
    varied = all(np.sort(np.bincount(labels[rows], minlength=choices))[-2] >= _LEAST_OF_A_KIND for rows in trainings)
    if len(labels) < LEAST_LABELS or not varied:
        return None
    weights = np.zeros((FOLDS, choices, evidence.shape[1] + 1))
    for fitted, rows in zip(weights, trainings, strict=True):
        centre, scale = evidence[rows].mean(axis=0), evidence[rows].std(axis=0)
        scale[scale < 1e-6] = np.inf
        model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
            (evidence[rows] - centre) / scale, labels[rows]
        )
        slopes = model.coef_ / scale
        fitted[:, -1] = _NEVER
        fitted[model.classes_] = 0
        # With two classes, scikit-learn gives one row of weights: the second class against the first.
        fitted[model.classes_[-len(slopes) :]] = np.column_stack([slopes, model.intercept_ - slopes @ centre])
    return Calibration(weights, len(labels))


def fit_offsets(probabilities: Floats, labels: Integers) -> Floats | None:
    """For each choice, what to add to its log-probability so that on balanced cases none is favoured on average.

    None unless there are several cases of every choice.
    """
    if np.bincount(labels, minlength=probabilities.shape[1]).min() < _LEAST_OF_A_KIND:
        return None
    logs = _logs(probabilities)
    offsets: Floats = -np.mean([logs[labels == label].mean(axis=0) for label in np.unique(labels)], axis=0)
    return offsets


def with_offsets(probabilities: Floats, offsets: Floats) -> Floats:
    return _softmax(_logs(probabilities) + offsets)


def _logs(probabilities: Floats) -> Floats:
    return np.log(np.clip(probabilities, 1e-9, 1))


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def threshold_for(target: float, confidence: Floats, agrees: Floats) -> float:
    """The lowest threshold at which the verdicts that are at least that confident reach the `target` agreement.

    Agreement is taken at the low end of its Wilson interval. If no threshold reaches the target, the result is
    infinite, so that every verdict is escalated.
    """
    order = np.argsort(-confidence, kind="stable")
    ranked, hits = confidence[order], np.cumsum(agrees[order])
    for count in range(len(ranked), 0, -1):
        ends_a_tie = count == len(ranked) or ranked[count] < ranked[count - 1]
        if ends_a_tie and (wilson(hits[count - 1] / count, count).low or 0) >= target:
            return float(ranked[count - 1])
    return np.inf
