"""Figures, ranks and comparisons that rest on the screen."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.metrics.definitions import Metric
from ragbench.metrics.intervals import wilson
from ragbench.metrics.ranking import rank_systems
from ragbench.metrics.screen_errors import Doubt
from tests.metrics.items import ACCURACY, compared, figures, group, judged, verdicts

COLUMNS = ("correctness_screen_error", "correctness_screen_error_high")


def screened(marks, error, high, system="ours"):
    """The screen gave every `correct` verdict."""
    rates = ([rate if mark == "1" else None for mark in marks] for rate in (error, high))
    return group(system, COLUMNS, correctness=verdicts(marks), **dict(zip(COLUMNS, rates, strict=True)))


def test_an_interval_reaches_further_on_the_side_that_the_errors_came_from():
    row, plain = figures(screened("1" * 500 + "0" * 500, 0.02, 0.06))["accuracy"], wilson(0.5, 1000)
    half = math.hypot(plain.high - 0.5, 0.5 * 0.04)
    assert (row["low"], row["value"], row["high"]) == pytest.approx((0.5 - 0.5 * 0.02 - half, 0.5, 0.5 + half))


def test_a_lead_that_the_screen_could_have_made_is_no_finding():
    behind, ahead = "1" * 800 + "0" * 200, "1" * 820 + "0" * 180
    first = judged(behind, "first")
    for second, is_found in [
        (judged(ahead), True),
        (screened(ahead, 0.0, 0.005), True),
        (screened(ahead, 0.02, 0.05), False),
    ]:
        for pair in ((first, second), (second, first)):
            found = compared(*pair, ACCURACY, with_changes=False)
            assert (found.p < 0.05) == (not found.low < 0 < found.high) == is_found
        assert [row["rank"] for row in rank_systems([first, second], ACCURACY)] == [1, 1 + is_found]


def test_errors_that_raise_both_systems_alike_hide_no_difference():
    first, second = (screened("1" * right + "0" * (1000 - right), 0.03, 0.035, str(right)) for right in (800, 820))
    assert compared(first, second, ACCURACY, with_changes=False).p < 0.05


def test_errors_that_may_not_have_changed_a_score_cancel_nothing():
    items = screened("1" * 500 + "0" * 500, 0.02, 0.06)
    items = items.with_columns(dict.fromkeys(COLUMNS, [0.1] * 1000) | {"score": [1.0] * 500 + [0.0] * 500})
    computed = Metric("computed", ("score",), binary=True, rests_on=("correctness",))
    found, plain = figures(items, [ACCURACY, computed]), wilson(0.5, 1000)
    assert (found["accuracy"]["low"], found["computed"]["low"]) == pytest.approx((plain.low, plain.low - 0.05))


@given(st.integers(0, 50), st.floats(-0.2, 0.2), st.floats(0, 0.3))
def test_doubt_only_ever_widens_an_interval_and_keeps_it_between_0_and_1(right, shift, spread):
    plain = wilson(right / 50, 50)
    wide = Doubt(shift, spread).widen(plain)
    assert wide.value == plain.value and 0 <= wide.low <= plain.low + 1e-12 and plain.high - 1e-12 <= wide.high <= 1
