import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from ragbench.metrics import intervals
from ragbench.metrics.f1 import answer_f1

FRACTIONS = st.floats(0, 1, allow_subnormal=False).map(lambda value: round(value, 6))


def scipy_wilson(right, count):
    return (right / count, *stats.binomtest(right, count).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("right", "count"), [(0, 1), (0, 30), (1, 30), (17, 40), (30, 30), (377, 600)])
def test_a_proportion_has_scipys_wilson_interval(right, count):
    found = intervals.mean((np.arange(count) < right).astype(float), np.arange(count), binary=True)
    assert astuple(found) == pytest.approx(scipy_wilson(right, count), abs=1e-12)


@pytest.mark.parametrize("is_ratio", [False, True])
def test_a_mean_and_a_ratio_have_scipys_percentile_bootstrap(is_ratio):
    random = np.random.default_rng(1)
    bottom = random.random(200) if is_ratio else np.ones(200)
    top = bottom * random.beta(0.5, 1, 200)
    low, high = stats.bootstrap(
        (top, bottom), lambda t, b, axis: t.sum(axis) / b.sum(axis), paired=True, method="percentile", rng=random
    ).confidence_interval
    found = intervals.ratio(top, bottom, np.arange(200))
    assert found.value == pytest.approx(top.sum() / bottom.sum())
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_repeating_every_question_does_not_narrow_the_interval():
    scores = (np.arange(100) < 60).astype(float)
    found = intervals.mean(np.tile(scores, 9), np.tile(np.arange(100), 9), binary=True)
    assert astuple(found) == pytest.approx(scipy_wilson(60, 100), abs=0.015)


def test_the_bootstrap_is_seeded():
    scores = np.random.default_rng(2).random(50)
    first = intervals.mean(scores, np.arange(50))
    intervals._weights.cache_clear()
    assert intervals.mean(scores, np.arange(50)) == first


@pytest.mark.parametrize("score", [0, 1])
def test_scores_that_are_all_alike_are_not_certain(score):
    found = intervals.mean(np.full(20, float(score)), np.arange(20) // 2)
    assert astuple(found) == pytest.approx(scipy_wilson(10 * score, 10))


def test_nothing_has_no_value():
    assert intervals.mean(np.zeros(0), np.arange(0), binary=True).value is None
    assert intervals.ratio(np.zeros(3), np.zeros(3), np.arange(3)).value is None


def test_a_weighted_sum_has_newcombes_interval():
    # The sum of one share and the complement of another is their difference, plus one.
    low, high = confint_proportions_2indep(45, 50, 12, 80, method="newcomb")
    found = intervals.weighted_sum([(0.5, intervals.wilson(45 / 50, 50)), (0.5, intervals.wilson(68 / 80, 80))])
    assert astuple(found) == pytest.approx((0.875, (low + 1) / 2, (high + 1) / 2))


@given(st.lists(st.tuples(FRACTIONS, FRACTIONS, st.integers(0, 9)), min_size=1, max_size=30))
def test_an_interval_holds_its_value_has_width_and_stays_within_zero_and_one(rows):
    share, bottom, questions = map(np.array, zip(*rows, strict=True))
    for found in (intervals.mean(share, questions), intervals.ratio(share * bottom, bottom, questions)):
        if found.value is not None:
            assert 0 <= found.low <= found.value <= found.high <= 1
            assert found.low < found.high


PHRASES = st.lists(st.sampled_from(["yes", "No", "the", "Orlo", "orlo,", "bay", "-"]), max_size=5).map(" ".join)


@given(PHRASES, PHRASES, PHRASES, st.booleans())
def test_f1_is_a_symmetric_fraction_that_an_alias_never_lowers(response, gold, alias, musique):
    found = answer_f1(response, [gold], musique=musique)
    assert 0 <= found == answer_f1(gold, [response], musique=musique) <= 1
    assert answer_f1(response, [alias, gold], musique=musique) >= found


def test_very_many_questions_get_the_interval_that_theory_gives_in_bounded_memory():
    scores = np.random.default_rng(1).random(90_000)
    tracemalloc.start()
    found, *_ = [intervals.mean(scores[:count], np.arange(count)) for count in (90_000, 80_000, 70_000)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.value == pytest.approx(scores.mean()) and peak < 64 << 20
    assert found.high - found.low == pytest.approx(2 * 1.96 * scores.std() / 300, rel=0.1)
