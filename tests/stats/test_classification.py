from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sigproof.errors import InputError
from sigproof.stats.classification import auc, balanced_threshold, operating_point, pr_auc, roc_curve

patients = (
    st.lists(st.tuples(st.integers(0, 1), st.integers(-4, 4)), min_size=2, max_size=60)
    .map(lambda rows: np.array(rows).T)
    .filter(lambda columns: np.ptp(columns[0]))
)


@given(patients)
def test_areas_and_curve_match_scikit_learn(columns):
    labels, score = columns
    assert auc(labels, score) == pytest.approx(metrics.roc_auc_score(labels, score))
    assert pr_auc(labels, score) == pytest.approx(metrics.average_precision_score(labels, score))
    false, true, thresholds = roc_curve(labels, score)
    np.testing.assert_allclose([false, true], metrics.roc_curve(labels, score, drop_intermediate=False)[:2])
    assert [(score[labels == 1] > cut).mean() for cut in thresholds] == pytest.approx(true)


@given(patients, st.sampled_from(["0.1", "0.25", "1", "4", "10"]))
def test_threshold_is_the_lowest_of_the_cheapest(columns, balance):
    labels, score = columns
    distinct = np.unique(score)

    def cost(cut):
        return Fraction(balance) * int((score[labels == 0] > cut).sum()) + int(
            (score[labels == 1] <= cut).sum()
        )

    expected = min([-np.inf, *(distinct[1:] + distinct[:-1]) / 2, np.inf], key=cost)
    assert balanced_threshold(labels, score, float(balance)) == expected


def test_threshold_separates_neighbouring_floats():
    low = np.nextafter(1.0, 2)
    score = np.array([low, np.nextafter(low, 2)])
    assert (score > balanced_threshold([0, 1], score)).tolist() == [False, True]


def test_operating_point():
    point = operating_point([1, 1, 1, 0, 0], [1, 0, 0, 1, 0])
    assert point == {"sensitivity": 1 / 3, "specificity": 1 / 2, "ppv": 1 / 2, "npv": 1 / 3}
    assert np.isnan(operating_point([1, 0], [False, False])["ppv"])


@pytest.mark.parametrize("labels", [[0, 0], [1, 1], []])
@pytest.mark.parametrize("measure", [auc, pr_auc, balanced_threshold])
def test_one_class_is_not_estimable(measure, labels):
    assert np.isnan(measure(labels, range(len(labels))))


@pytest.mark.parametrize(
    ("labels", "score", "message"),
    [([1, 2], [0, 1], "0 or 1"), ([0, 1], [0, np.nan], "missing"), ([0, 1], [0], "per patient")],
)
def test_bad_input_is_refused(labels, score, message):
    with pytest.raises(InputError, match=message):
        auc(labels, score)
