"""The numbers that only the report shows, against R."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.stats.classification import auc
from sigproof.stats.incidence import cumulative_incidence
from sigproof.stats.intervals import incidence_errors
from sigproof.stats.probabilities import status_at, weighted_roc
from sigproof.tasks.binary import Binary
from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.probabilities import net_benefit
from sigproof.tasks.time_to_event import TimeToEvent
from sigproof.tasks.two_arms import TwoArms
from support.forecasts import HORIZON, calls_of, patients

R = pd.read_csv(Path(__file__).with_name("reference.tsv"), sep="\t", index_col=[0, 1, 2]).sort_index()
ENDPOINTS = {
    "survival": (TimeToEvent(), ("time", "event")),
    "competing": (TimeToEvent(True), ("time", "event", "competing")),
    "response": (Binary(), ("response",)),
}


def estimates(task, calls):
    return {(each.measure.key, each.group.label): each for each in task.estimates(calls)}


@pytest.mark.parametrize("name", ENDPOINTS)
def test_ratios_rates_and_calibration_are_those_of_rms_and_riskregression(name):
    endpoint, roles = ENDPOINTS[name]
    calls = calls_of(patients(), roles)
    ours = estimates(OneArm(endpoint), calls)
    for (key, group), each in estimates(TwoArms(endpoint), calls_of(patients(), (*roles, "arm"))).items():
        ours[f"arms {key}", group] = each
    theirs = R.loc[name].drop(["net_benefit", "roc", "curve", "follow_up"], errors="ignore")
    assert len(theirs) == 25
    for key, (value, se) in theirs.iterrows():
        assert ours[key].value == pytest.approx(value, abs=1e-5), key
        assert np.isnan(se) or ours[key].se == pytest.approx(se, abs=1e-5), key
    benefit = net_benefit(endpoint, calls, patients()["risk"].to_numpy(), np.array([0.3, 0.999]))
    assert benefit == pytest.approx([R.loc[name, "net_benefit", "0.3"]["value"], 0])


@pytest.mark.parametrize("name", ["survival", "competing"])
def test_a_curve_has_the_standard_error_of_prodlim(name):
    table = patients()
    outcome = table["time"].to_numpy(), table["cause"] == 1, (table["cause"] == 2) & (name == "competing")
    found = cumulative_incidence(*outcome).at(HORIZON), incidence_errors(*outcome, np.array([HORIZON]))[0]
    assert found == pytest.approx(tuple(R.loc[name, "curve", "all"]))


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 2)), min_size=1, max_size=30), st.integers(1, 6))
def test_weighted_statuses_give_the_cumulative_incidence_whatever_the_ties(followed, horizon):
    time, cause = np.array([*followed, (horizon, 0)], float).T
    happened, weights = status_at(time, cause == 1, cause == 2, horizon)
    assert weights.mean() == pytest.approx(1)
    assert (happened * weights).mean() == pytest.approx(
        cumulative_incidence(time, cause == 1, cause == 2).at(horizon)
    )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30), st.integers(2, 40))
def test_a_roc_curve_keeps_its_area_on_any_grid(scored, steps):
    case, score = np.array([*scored, (True, 2), (False, 3)], float).T
    curve = weighted_roc(case, 1 - case, score, np.linspace(0, 1, steps))
    assert curve.mean() == pytest.approx(auc(case, score))
    assert (np.diff(curve) > -1e-9).all()


def test_what_cannot_be_estimated_gives_its_true_reason():
    task, table = OneArm(TimeToEvent()), patients()

    def reasons(table, **changes):
        found = estimates(task, replace(calls_of(table, ("time", "event")), **changes))
        return {key: each.reason for key, each in found.items() if np.isnan(each.value)}

    assert reasons(table) == {}
    late = reasons(
        table.assign(cause=table["cause"] * (table["time"] < 20), time=table["time"].clip(upper=20))
    )
    for key in ("sensitivity", "calibration_slope", "observed_to_expected"):
        assert late[key, "all"] == "no patient is followed to the horizon"
    constant = reasons(table.assign(score=0.0, risk=0.4))
    assert constant["hr_per_sd", "all"] == "it does not vary"
    assert constant["ppv", "all"] == "no patient is in the class of high scores"
    assert "vary too little" in constant["calibration_slope", "all"]
    spared = reasons(table.assign(cause=table["cause"] * (table["stage"] != "II")))
    assert {group for _, group in spared} == {"stage: II against I"}
    assert "separates the outcomes" in spared["multivariable_hr", "stage: II against I"]


def test_a_covariates_unit_does_not_decide_whether_it_can_be_estimated():
    task, table = OneArm(Binary()), patients()
    usual, tiny = (
        estimates(task, calls_of(table.assign(age=table["age"] * unit), ["response"])) for unit in (1, 1e-6)
    )
    assert tiny["univariable_or", "age, per 1e-05"][2:4] == pytest.approx(
        usual["univariable_or", "age, per 10"][2:4]
    )
