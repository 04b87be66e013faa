"""The scorecard's statistics and the critic's classifier, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from steprail.quality.judges import logistic
from steprail.quality.judges.scoring import ceiling
from steprail.quality.ranking import Ranking, roc_auc
from steprail.quality.resampling import estimate, resample


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 3)), max_size=30))
def test_areas_match_scikit_learn_with_ties_and_weights(cases):
    scores, truth, weights = np.array(cases, dtype=float).reshape(-1, 3).T
    found = roc_auc(scores, truth, weights), Ranking(scores, truth).areas(weights)[1]
    if len(set(truth[weights > 0])) < 2:
        assert np.isnan(found).all()
    else:
        references = metrics.roc_auc_score, metrics.average_precision_score
        assert found == pytest.approx([f(truth, scores, sample_weight=weights) for f in references])


@pytest.mark.parametrize("penalty", [0.01, 5])
def test_the_classifier_matches_scikit_learn(penalty):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(200, 6))
    wrong = x[:, 0] - x[:, 1] + generator.normal(size=200) > 1
    reference = LogisticRegression(C=1 / penalty, tol=1e-9).fit(x, wrong)
    expected = [*reference.coef_[0], *reference.intercept_]
    assert logistic.fit(x, wrong, penalty) == pytest.approx(expected, abs=1e-3)


def test_the_classifier_stays_finite_on_separable_or_uniform_labels():
    x = np.arange(-10.0, 10)[:, None] * 100
    for wrong in (x[:, 0] > 0, np.zeros(20, bool)):
        logits = logistic.logits_of(x, logistic.fit(x, wrong, 0.01))
        assert np.isfinite(logits).all() and ((logits > 0) == wrong).all()


def test_steps_of_one_trace_are_resampled_together():
    def width(copies):
        values = np.repeat(np.arange(100) % 2, copies)
        traces = np.repeat(np.arange(100), copies)
        (value,), (draws,) = resample(traces, lambda w: [w @ values / w.sum(1)])
        found = estimate(value, draws, "")
        return found["high"] - found["low"]

    assert width(1) == pytest.approx(2 * 1.96 * 0.05, abs=0.02)
    assert width(9) == pytest.approx(width(1))


def test_the_ceiling_scores_each_person_against_the_other():
    pairs = [[True, True]] * 6 + [[True, False]] * 4 + [[False, False]] * 30
    a, b = np.array(pairs).T
    found = ceiling(list(enumerate(pairs)))
    assert found["pr_auc"] == pytest.approx(metrics.average_precision_score([*a, *b], [*b, *a]))
    assert found["intervals"]["pr_auc"]["low"] < found["pr_auc"] < 1
    assert "two people" in ceiling([])["intervals"]["pr_auc"]["reason"]
