import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.stats.curves import (
    baseline_grid,
    breslow_baseline,
    censoring_curve,
    efron_baseline,
    kaplan_meier,
    log_rank,
    nelson_aalen,
    restricted_mean,
)
from support.survival import EIGHT_EVENTS, EIGHT_TIMES, lymphoma, r_json, r_table, tied_patients


def test_steps_are_taken_at_their_time():
    curve = kaplan_meier([1, 2, 3, 4], [1, 0, 1, 1])
    assert_allclose(curve.at([0, 1, 2, 3, 9]), [1, 0.75, 0.75, 0.375, 0])
    assert curve.before(3) == 0.75
    hazard = nelson_aalen(EIGHT_TIMES[1:], EIGHT_EVENTS[1:])
    assert_allclose(hazard.at([1, 2, 4, 6]), [0, 0.285714, 0.535714, 1.035714], atol=1e-6)


def test_kaplan_meier_matches_r(shared):
    y, _ = lymphoma(shared, 1)
    assert_allclose(kaplan_meier(y.time, y.event).at(y.time), r_table(shared, "guanrank_rchop").km, atol=1e-9)


@given(tied_patients())
def test_survival_times_censoring_is_the_share_still_followed(patients):
    time, event, _ = patients
    grid = np.arange(8)
    product = kaplan_meier(time, event).at(grid) * censoring_curve(time, event).at(grid)
    assert_allclose(product, (time[:, None] > grid).mean(axis=0), atol=1e-12)


@given(tied_patients())
def test_whole_weights_count_as_copies(patients):
    time, event, copies = patients
    repeated = restricted_mean(time.repeat(copies), event.repeat(copies), 4.5)
    assert_allclose(restricted_mean(time, event, 4.5, copies), repeated)


def test_restricted_mean_without_censoring_is_the_mean_of_capped_times():
    assert restricted_mean(EIGHT_TIMES, np.ones(8), 4.5) == pytest.approx(EIGHT_TIMES.clip(max=4.5).mean())
    assert restricted_mean([1, 2], [0, 0], 5) == 5
    assert np.isnan(restricted_mean([], [], 5))


@given(tied_patients())
def test_breslow_expects_as_many_events_as_happened(patients):
    time, event, risk = patients
    assert breslow_baseline(time, event, risk).at(time) @ np.exp(risk) == pytest.approx(event.sum())


def test_log_rank_matches_r(shared):
    y, X = lymphoma(shared)
    expected, probe = r_json(shared, "cox_multivariable")["survdiff"], X.iloc[:, 0]
    for name, arguments in {
        "arm": [y.rchop],
        "stratified": [probe > probe.median(), y.rchop],
        "three_groups": [y.index % 3],
    }.items():
        test = log_rank(y.time, y.event, *arguments)
        assert_allclose([test.chisq, test.p], [expected[name]["chisq"], expected[name]["p"]], rtol=1e-7)


def test_log_rank_needs_two_groups_at_risk():
    assert np.isnan(log_rank(EIGHT_TIMES, EIGHT_EVENTS, np.zeros(8)).p)
    assert np.isnan(log_rank(EIGHT_TIMES, np.zeros(8), EIGHT_EVENTS).p)
    assert log_rank([1, 2, 3, 4, 5], [0, 1, 1, 1, 1], list("abcbc")).df == 1


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        kaplan_meier([1, 2], [1, 1], weights)


@given(tied_patients())
def test_efrons_baseline_is_breslows_without_ties(patients):
    time, event, risk = patients
    time = time + np.arange(len(time)) / 1e4
    assert_allclose(efron_baseline(time, event, risk).at(time), breslow_baseline(time, event, risk).at(time))


def test_tied_patients_leave_efrons_risk_set_one_by_one():
    time, event, risk = [1, 1, 1, 2], np.array([1, 1, 0, 1]), np.log([1, 3, 2, 4])
    assert_allclose(efron_baseline(time, event, risk).at([1, 2]), np.cumsum([1 / 10 + 1 / 8, 1 / 4]))
    assert efron_baseline(time, event, risk, 1 - event).at(1) == pytest.approx(
        2 / 3 * (1 / 10 + 1 / 8 + 1 / 6)
    )


def test_a_baselines_grid_holds_only_the_times_that_events_share():
    grid = baseline_grid(10, 5, [1.5, 1.5, 3, 3, 3, 7.1])
    assert_allclose(grid, [0, 0.625, 2.5, 3, 3, 5.625, 10])
    assert grid[3] < grid[4] == 3
