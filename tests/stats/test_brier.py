import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.stats.brier import brier_score, crps, running_crps
from sigproof.stats.curves import kaplan_meier
from support.survival import EIGHT_EVENTS, EIGHT_TIMES, tied_patients


def test_forest_weights_match_r():
    survival = [[0, 0, 0, 0]] + 7 * [[1, 5 / 7, 15 / 28, 15 / 56]]
    data = EIGHT_TIMES, EIGHT_EVENTS, survival, [1, 2, 4, 6]
    assert_allclose(brier_score(*data, forest_weights=True), [0, 0.178571, 0.214296, 0.158394], atol=1e-6)
    assert crps(*data, forest_weights=True) == pytest.approx(0.854844 / 5, abs=1e-6)


@given(tied_patients())
def test_the_kaplan_meier_curve_scores_its_own_variance(patients):
    time, event, _ = patients
    times = np.arange(time.max())
    curve = kaplan_meier(time, event).at(times)
    assert_allclose(brier_score(time, event, np.tile(curve, (len(time), 1)), times), curve * (1 - curve))


@pytest.mark.parametrize("forest_weights", [False, True])
def test_there_is_no_score_once_survivors_are_no_longer_followed(forest_weights):
    scores = brier_score(EIGHT_TIMES, EIGHT_EVENTS, np.full((8, 2), 0.5), [6.5, 8], forest_weights)
    assert np.isnan(scores).tolist() == [False, True]


def test_running_mean_starts_at_the_first_score():
    assert_allclose(running_crps([1, 2, 4], [0.1, 0.3, 0.3]), [0.1, 0.2, 0.8 / 3])


def test_a_transposed_matrix_is_refused():
    with pytest.raises(InputError, match="8 patients × 2 times"):
        brier_score(EIGHT_TIMES, EIGHT_EVENTS, np.ones((2, 8)), [1, 2])
