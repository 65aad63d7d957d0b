import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError

from sigproof.stats.arm_cox import group_hazards, is_estimate, risk_order
from sigproof.stats.folds import balanced_folds
from sigproof.stats.hazard_ratio import hazard_ratio


def trial(seed, patients, distinct_times=1000, strata=1):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "time": rng.integers(distinct_times, size=patients).astype(float),
            "event": rng.random(patients) < 0.6,
            "arm": rng.permutation(patients) % 2 == 0,
            "stratum": rng.integers(strata, size=patients),
        }
    )


def fit(outcome):
    return group_hazards(risk_order(outcome), np.zeros((1, len(outcome)), np.int64), 1)[0, 0]


@given(st.integers(0, 9999), st.integers(6, 80), st.sampled_from([3, 10, 1000]), st.integers(1, 3))
def test_agrees_with_lifelines_under_ties_strata_and_separation(seed, patients, distinct_times, strata):
    outcome = trial(seed, patients, distinct_times, strata)
    hazard, p = fit(outcome)
    try:
        with warnings.catch_warnings(action="ignore"):
            options = {"precision": 1e-12, "r_precision": 1e-15}
            row = (
                CoxPHFitter()
                .fit(outcome, "time", "event", strata="stratum", fit_options=options)
                .summary.loc["arm"]
            )
    except ConvergenceError:
        assert not is_estimate(hazard)
        return
    if is_estimate(hazard):
        assert (hazard, p) == pytest.approx((row["exp(coef)"], row["p"]), rel=1e-5)
    else:
        assert row["se(coef)"] > 100
        assert np.isnan(hazard) or np.sign(np.log(hazard)) == np.sign(row["coef"])


@pytest.mark.parametrize(("dying_arm", "stand_in"), [(False, 1e-9), (True, 1e9)])
def test_separation_has_a_stand_in_for_the_search_and_no_estimate_for_users(dying_arm, stand_in):
    outcome = trial(0, 20)
    outcome["event"] = outcome["arm"] == dying_arm
    assert list(fit(outcome)) == [stand_in, 1]
    shown = hazard_ratio(outcome, outcome["arm"])
    assert np.isnan([shown.hr, shown.lower, shown.upper]).all()
    assert "not estimable" in str(shown)


def test_balanced_folds_share_their_hazard_ratio_and_a_tiny_cohort_still_gets_folds():
    outcome, rng = trial(1, 900), np.random.default_rng(0)
    folds = balanced_folds(outcome, outcome["arm"].to_numpy(int), 3, rng)
    assert np.ptp([fit(part)[0] for _, part in outcome.groupby(folds)]) <= 0.05
    assert np.ptp(np.bincount(folds[outcome["arm"]])) <= 1
    assert list(np.bincount(balanced_folds(outcome[:6], np.zeros(6, int), 3, rng))) == [2, 2, 2]


def test_a_covariate_level_without_events_leaves_the_hazard_ratio_of_the_others():
    outcome, spared = trial(3, 60), np.arange(60) < 6
    outcome.loc[spared, "event"] = False
    others = CoxPHFitter().fit(outcome[~spared].drop(columns="stratum"), "time", "event")
    assert hazard_ratio(outcome, outcome["arm"], spared).log_hr == pytest.approx(
        others.params_["arm"], abs=1e-4
    )
