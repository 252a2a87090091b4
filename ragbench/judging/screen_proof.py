"""Fit a screen to a judge's verdicts on one check, and find what a second sample shows that it can decide.

Requests are numbered in a random order, so the first so many of any kind are a random sample of that kind.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from ragbench.judging.screen_model import Features, ScreenModel
from ragbench.metrics.groups import Mask
from ragbench.metrics.intervals import Floats, Integers

# With fewer requests, the samples would take nearly all.
LEAST_REQUESTS = 500
# The chance that a screen engages and then misses the asked agreement.
RISK = 0.05

# The two random samples have so many requests for each unit of the square root of their number.
_FIT_SAMPLE, _PROOF_SAMPLE = 4, 13
# The second sample's size suits this share of errors. Proving half the share takes twice the sample.
_USUAL_ERRORS = 0.03
# Each part gets at least so many of the second sample, and needs so many that the screen is confident of.
_SAMPLE_OF_A_PART, _LEAST_OF_A_PART = 25, 10
# The judge must take the requests that the screen is least sure of in any case. Asking it early lets the screen learn
# from them. Each round takes a share of a bounded pool, until the screen's errors on it are under so many times the
# allowed share.
_POOL, _ROUNDS, _SHARE_A_ROUND, _STILL_UNSURE = 20_000, 8, 0.05, 6
_THRESHOLDS = 40
# The places among the thresholds at which testing starts, each with its share of the risk. Higher thresholds leave so
# small a sample that one error would fail it.
_STARTS = {11: 0.2, 23: 0.8}
_PIECE = 5000


@dataclass(frozen=True)
class Proof:
    """The screen may decide a request on which it is at least `threshold` sure, unless it is in a barred part."""

    model: ScreenModel
    threshold: float
    barred: Mask
    # The requests of the second sample that it would have decided, its choices there, and where those were wrong.
    sample: Integers
    choices: Integers
    wrong: Mask
    # Which of them were drawn from all requests alike, and not to fill up a small part.
    uniform: Mask

    def decide(
        self, requests: Integers, features: Callable[[Integers], Features], parts: Any
    ) -> tuple[Integers, Integers]:
        """Those of these requests that it decides, and its choices."""
        requests = requests[parts[requests] @ self.barred == 0]
        choices, confidence = _predict(self.model, requests, features)
        sure = confidence >= self.threshold
        return requests[sure], choices[sure]


@dataclass(frozen=True)
class Trial:
    # How many requests the judge was asked in the random samples, and how many besides because the screen was unsure.
    sampled: int
    unsure: int
    proof: Proof | None


def try_screen(
    features: Callable[[Integers], Features], parts: Any, agreement: float
) -> Generator[Integers, Integers, Trial]:
    """Yields requests for the judge, each at most once, and is sent the index of its choice on each.

    `parts` is a sparse matrix that says which parts, such as systems, each request belongs to.
    """
    count, allowed = parts.shape[0], 1 - agreement
    asked = np.arange(first := round(_FIT_SAMPLE * math.sqrt(count)))
    choices = yield asked
    pool = features(np.arange(min(count, first + _POOL)))
    model = ScreenModel(pool.take(asked), choices)
    for _ in range(_ROUNDS):
        predicted, confidence = model.predict(pool)
        confidence[asked] = np.inf
        unsure = np.argsort(confidence, kind="stable")[: int(_SHARE_A_ROUND * len(confidence))]
        truth = yield unsure
        asked, choices = np.append(asked, unsure), np.append(choices, truth)
        model = ScreenModel(pool.take(asked), choices)
        if np.mean(predicted[unsure] != truth) < _STILL_UNSURE * allowed:
            break
    del pool
    rest = np.setdiff1d(np.arange(count), asked)
    size = round(_PROOF_SAMPLE * math.sqrt(count) * _USUAL_ERRORS / allowed)
    # With no more than that left, there would be nothing to decide.
    if size >= len(rest):
        return Trial(first, len(asked) - first, None)
    sample, uniform = _second_sample(rest, size, parts)
    truth = yield sample
    predicted, confidence = _predict(model, sample, features)
    wrong = predicted != truth
    unseen = (len(rest) - len(sample)) / uniform.sum()
    found = _lowest_threshold(confidence, wrong, uniform, parts[sample], unseen, allowed)
    proof = None
    if found:
        threshold, barred = found
        kept = (confidence >= threshold) & (parts[sample] @ barred == 0)
        proof = Proof(model, threshold, barred, sample[kept], predicted[kept], wrong[kept], uniform[kept])
    return Trial(first + len(sample), len(asked) - first, proof)


def _predict(
    model: ScreenModel, requests: Integers, features: Callable[[Integers], Features]
) -> tuple[Integers, Floats]:
    choices, confidence = np.empty(len(requests), np.intp), np.empty(len(requests))
    for start in range(0, len(requests), _PIECE):
        piece = slice(start, start + _PIECE)
        choices[piece], confidence[piece] = model.predict(features(requests[piece]))
    return choices, confidence


def _second_sample(rest: Integers, size: int, parts: Any) -> tuple[Integers, Mask]:
    """The last `size` requests and the last few of each part, and which of those are among the former.

    The first ones would flatter the screen, since the pool has lost its hardest requests.
    """
    rest = rest[::-1]
    by_part = parts[rest].tocsc()
    by_part.sort_indices()
    few = [own[:_SAMPLE_OF_A_PART] for own in np.split(by_part.indices, by_part.indptr[1:-1])]
    places = np.unique(np.concatenate([np.arange(min(size, len(rest))), *few]))
    return rest[places], places < size


def _lowest_threshold(
    confidence: Floats, wrong: Mask, uniform: Mask, parts: Any, unseen: float, allowed: float
) -> tuple[float, Mask] | None:
    """The lowest threshold that the sample proves, and the parts that are barred at it.

    Thresholds are tested from the highest down. One that passes hands its share of the risk on to the next, and one
    that fails loses it, so the chance of any false pass stays within RISK (Wiens's fallback procedure).
    Each request of the uniform sample stands for `unseen` that the judge hasn't seen.
    """
    levels = np.linspace(1, 0, _THRESHOLDS + 1)[1:]
    thresholds = np.quantile(confidence, levels, method="lower")
    found, risk = None, 0.0
    for place, threshold in enumerate(thresholds.tolist()):
        risk += RISK * _STARTS.get(place, 0)
        if not risk or threshold <= 0:
            continue
        sure = confidence >= threshold
        worse, far_worse = _worse_parts(parts[sure], wrong[sure], allowed)
        # Leaving out every part that looks worse would flatter the others, since some only had bad luck.
        counted = sure & uniform & (parts @ far_worse == 0)
        to_decide = int(unseen * (sure & uniform & (parts @ worse == 0)).sum())
        if to_decide and _chance_of_so_few(int(wrong[counted].sum()), int(counted.sum()), to_decide, allowed) <= risk:
            found = threshold, worse
        else:
            risk = 0.0
    return found


def _worse_parts(parts: Any, wrong: Mask, allowed: float) -> tuple[Mask, Mask]:
    """Those with too small a sample, or significantly more errors than both the allowed and a typical part's share.

    The second mask has those whose errors are significant even among so many parts.
    """
    seen, errors = parts.T @ np.ones(len(wrong), np.intp), parts.T @ wrong.astype(np.intp)
    typical = np.quantile(errors[seen > 0] / seen[seen > 0], 0.5, method="lower")
    chance = special.bdtrc(errors - 1, seen, max(allowed, typical))
    return (chance < RISK) | (seen < _LEAST_OF_A_PART), chance < RISK / len(seen)


def _chance_of_so_few(errors: int, seen: int, unseen: int, allowed: float) -> float:
    """Of at most so many errors among the `seen` requests, if the `unseen` ones had more than the allowed share."""
    too_many = errors + math.floor(allowed * unseen) + 1
    return float(stats.hypergeom.cdf(errors, seen + unseen, too_many, seen))
