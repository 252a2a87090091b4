"""The screen's sampling and proof, against judges whose error rates are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ragbench.judging.screen_model import NO_VERDICT, Features, ScreenModel, features_of
from ragbench.judging.screen_proof import RISK, try_screen


def screened(seed, errors, count=2400, agreement=0.97, fails=0.0):
    """The trial, and the system and the wrongness of each verdict of the screen. A system has a share of `errors`."""
    random = np.random.default_rng(seed)
    sign, system = random.choice([-1, 1], count), random.integers(len(errors), size=count)
    truth = (sign > 0) ^ (random.random(count) < np.array(errors)[system])
    truth = np.where(random.random(count) < fails, NO_VERDICT, truth)
    features = Features(sparse.csr_array(np.ones((count, 1))), (sign * random.uniform(1, 2, count))[:, None])
    parts = sparse.csr_array(np.eye(len(errors), dtype=np.intp)[system])
    steps, asked = try_screen(features.take, parts, agreement), np.zeros(count, dtype=int)
    wanted = next(steps)
    try:
        while True:
            asked[wanted] += 1
            wanted = steps.send(truth[wanted])
    except StopIteration as end:
        trial = end.value
    assert asked.max() == 1 and asked.sum() == trial.sampled + trial.unsure
    if trial.proof is None:
        return trial, np.empty(0, int), np.empty(0, bool)
    decided, choices = trial.proof.decide(np.flatnonzero(asked == 0), features.take, parts)
    return trial, system[decided], choices != truth[decided]


def test_a_predictable_judge_is_spared_most_requests():
    trial, _, wrong = screened(0, [0.002] * 3)
    assert len(wrong) > 0.9 * (2400 - trial.sampled - trial.unsure) and wrong.mean() < 0.01


@pytest.mark.parametrize("errors", [[0.5], [0.1], [0.5, 0.5, 0.5]])
def test_a_judge_that_cannot_be_predicted_keeps_every_request(errors):
    assert all(screened(seed, errors)[0].proof is None for seed in range(5))


def test_at_the_edge_of_the_asked_agreement_it_is_seldom_missed():
    runs = [screened(seed, [0.03] * 8, count=1500)[2] for seed in range(150)]
    assert np.mean([len(wrong) and wrong.mean() > 0.03 for wrong in runs]) <= RISK


def test_a_system_that_it_does_worse_on_goes_to_the_judge_and_costs_the_others_nothing():
    for seed in range(5):
        trial, systems, _ = screened(seed, [0, 0, 0.3, 0])
        assert trial.proof.barred.tolist() == [False, False, True, False]
        assert set(systems) == {0, 1, 3}


def test_the_judges_failures_count_against_it():
    assert screened(0, [0], fails=0.1)[0].proof is None
    assert screened(0, [0], fails=1)[0].proof is None


def test_an_agreement_that_takes_more_requests_to_prove_than_there_are_is_not_claimed():
    assert screened(0, [0], agreement=0.999)[0].proof is None


def test_one_response_can_have_opposite_verdicts_under_two_rubrics():
    responses, rubrics = ["I don't know.", "Which one?"] * 40, np.repeat([1, 2], 40)
    choices = (np.arange(80) + rubrics) % 2
    parts = sparse.csr_array(np.ones((80, 1)))
    model = ScreenModel(features_of(responses, None, rubrics, parts), choices)
    assert model.predict(features_of(responses[:2], None, rubrics[:2], parts[:2]))[0].tolist() == [1, 0]
    assert model.predict(features_of(responses[:2], None, rubrics[-2:], parts[:2]))[0].tolist() == [0, 1]


@given(st.lists(st.tuples(st.text(), st.lists(st.text(), max_size=3)), min_size=2, max_size=5), st.booleans())
def test_any_text_has_finite_features_that_do_not_depend_on_its_neighbours(rows, uses_gold):
    def features(rows):
        responses, answers = zip(*rows, strict=True)
        parts = sparse.csr_array(np.ones((len(rows), 1)))
        return features_of(responses, answers if uses_gold else None, np.zeros(len(rows), int), parts)

    together, alone = features(rows), features(rows[:1])
    assert np.isfinite(together.words).all() and (together.words[0] == alone.words[0]).all()
    assert (together.marks[[0]] != alone.marks).nnz == 0
