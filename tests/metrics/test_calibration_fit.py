import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ragbench.metrics import calibration_fit as calibration

# Each question comes three times, in three spellings.
QUESTIONS = [form.format(number) for number in range(60) for form in ("Which {}?", "WHICH {}?", " which  {}?")]
FOLDS = calibration.folds(QUESTIONS)
OWN = np.arange(180) < 3


def labelled(kinds):
    random = np.random.default_rng(kinds)
    labels = random.integers(kinds, size=180)
    return np.column_stack([labels + random.normal(0, 0.7, 180), random.normal(5, 9, 180), np.ones(180)]), labels


@pytest.mark.parametrize("kinds", [2, 3])
def test_an_item_is_decided_by_scikit_learns_regression_on_the_other_folds(kinds):
    evidence, labels = labelled(kinds)
    own = FOLDS[0] == FOLDS
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.3)).fit(evidence[~own], labels[~own])
    found = calibration.fit(evidence, labels, FOLDS, kinds).probabilities(evidence, FOLDS)
    assert found[own] == pytest.approx(model.predict_proba(evidence[own]), abs=1e-4)


def test_a_questions_own_labels_never_move_its_probabilities():
    evidence, labels = labelled(2)
    before, after = (
        calibration.fit(evidence, each, FOLDS, 2).probabilities(evidence, FOLDS) for each in (labels, labels ^ OWN)
    )
    assert np.array_equal(before[OWN], after[OWN])
    assert not np.allclose(before, after)


@pytest.mark.parametrize("seed", range(20))
def test_offsets_give_the_same_probabilities_whatever_the_judges_leaning(seed):
    random = np.random.default_rng(seed)
    kinds = 2 + seed % 2
    labels = np.arange(48) % kinds
    fair = random.dirichlet(np.full(kinds, 3), 48)
    leaning = calibration.with_offsets(fair, random.normal(0, 2, kinds))
    mended = [calibration.with_offsets(each, calibration.fit_offsets(each, labels)) for each in (fair, leaning)]
    assert not np.allclose(fair, leaning) and np.allclose(*mended)
    assert calibration.fit_offsets(fair, np.zeros(48, int)) is None


def test_a_label_that_was_never_given_is_never_chosen():
    evidence, labels = labelled(2)
    found = calibration.fit(evidence, 2 * labels, FOLDS, 3).probabilities(evidence, FOLDS)
    assert not found[:, 1].any()
    assert np.mean(found.argmax(axis=1) == 2 * labels) > 0.7


def test_too_few_labels_or_too_few_of_a_kind_fit_nothing():
    evidence, labels = labelled(2)
    assert calibration.fit(evidence[:39], labels[:39], FOLDS[:39], 2) is None
    assert calibration.fit(evidence, OWN.astype(int), FOLDS, 2) is None


@pytest.mark.parametrize(("target", "threshold"), [(0.5, 0.6), (0.9, 0.99), (0.92, np.inf)])
def test_the_threshold_is_the_lowest_whose_agreement_surely_meets_the_target(target, threshold):
    # Wilson's low end is 0.912 for 40 of 40, and 0.645 for 60 of 80. A tie of confidence is never cut in two.
    confidence, agrees = np.repeat([0.99, 0.6], 40), (np.arange(80) < 60).astype(float)
    assert calibration.threshold_for(target, confidence, agrees) == threshold
