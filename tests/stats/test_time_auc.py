import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.stats.time_auc import integrated_auc, time_auc
from support.survival import lymphoma, r_json, tied_patients

TIME, EVENT = [1, 2, 2, 3, 4, 5, 6, 7, 8, 9], [1, 1, 0, 0, 1, 1, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("times", "second_risk", "areas", "integral"),
    [
        ([2.5, 4.5, 7.5], 0.4, [0.785714, 0.88, 0.896552], 0.843131),
        ([2, 4, 7], 0.4, [1, 0.8, 0.857143], 0.906593),
        ([2.5, 4.5, 7.5], 0.5, [0.821429, 0.91, 0.896552], 0.866443),
    ],
)
def test_ten_patients_match_r(times, second_risk, areas, integral):
    risk = [0.9, second_risk, 0.7, 0.2, 0.8, 0.3, 0.6, 0.5, 0.1, 0.35]
    assert_allclose(time_auc(TIME, EVENT, risk, times), areas, atol=1e-6)
    assert integrated_auc(TIME, EVENT, risk, times) == pytest.approx(integral, abs=1e-6)


def test_real_patients_match_r(shared):
    y, X = lymphoma(shared, 1)
    marker = -X["1552531_a_at"]
    risks = {"paper_grid_tied_marker": marker, "paper_grid_binary_marker": marker > marker.median()}
    for name, expected in r_json(shared, "time_auc").items():
        data = y.time * 365.25, y.event, risks.get(name, marker + y.index * 1e-7), expected["times"]
        assert_allclose(
            [*time_auc(*data), integrated_auc(*data)], [*expected["auc"], expected["iauc"]], atol=1e-8
        )


@given(tied_patients())
def test_reversing_the_risk_mirrors_the_area(patients):
    time, event, risk = patients
    total = time_auc(time, event, risk, 3) + time_auc(time, event, -risk, 3)
    assert_allclose(total, 1 if (event & (time < 3)).any() and (time > 3).any() else np.nan)


def test_a_time_without_cases_or_controls_spoils_the_mean():
    assert np.isnan([integrated_auc(TIME, EVENT, TIME, times) for times in ([0.5, 4], [4, 9])]).all()
    with pytest.raises(InputError, match="increasing"):
        integrated_auc(TIME, EVENT, TIME, [4, 2])
