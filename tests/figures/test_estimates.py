"""The numbers that only the report shows, against R."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from sigproof.stats.classification import auc
from sigproof.stats.incidence import cumulative_incidence
from sigproof.stats.intervals import incidence_errors
from sigproof.stats.probabilities import status_at, weighted_roc
from sigproof.tasks.absolute import AbsoluteEffects
from sigproof.tasks.binary import Binary
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.metrics import summarised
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


def rows_of(task, calls):
    return {
        (row.measure.key, row.group.label): row for row in summarised("model", task.estimates(calls), "A")
    }


def test_a_covariate_level_without_events_leaves_the_treatments_ratio_estimable():
    task, table, roles = TwoArms(TimeToEvent()), patients(), ("time", "event", "arm")
    spared = table["stage"] == "II"
    found = estimates(task, calls_of(table.assign(cause=table["cause"] * ~spared), roles))
    without = estimates(task, calls_of(table[~spared].reset_index(drop=True), roles))
    for group in ("all", "benefit", "no benefit"):  # in the limit, those patients leave the risk sets
        assert found["hr", group][2:4] == pytest.approx(without["hr", group][2:4], abs=1e-4)
    untreated = estimates(task, calls_of(table.assign(cause=table["cause"] * (table["arm"] == 0)), roles))
    assert "has no event" in untreated["hr", "all"].reason


def test_a_rate_of_0_or_100_percent_has_wilsons_interval():
    table = patients()
    table["response"] *= table["score"] > 0
    rows = rows_of(OneArm(Binary()), calls_of(table, ["response"]))
    low, responders = (table["score"] <= 0).sum(), table["response"].sum()
    for key, hits, trials in [
        (("npv", "all"), low, low),
        (("sensitivity", "all"), responders, responders),
        (("observed_risk", "risk quartile 1"), 0, 60),
    ]:
        expected = binomtest(hits, trials).proportion_ci(method="wilson")
        assert (rows[key].lower, rows[key].upper) == pytest.approx(tuple(expected))


def test_a_few_treated_patients_without_a_response_do_not_prove_harm():
    table = patients(400).assign(age=60.0, stage=pd.Categorical(["I"] * 400))
    others = table["score"] <= 0
    table = table.drop(table.index[others & (table["arm"] == 1)][8:]).reset_index(drop=True)
    others, every = table["score"] <= 0, np.arange(len(table)) % 6 == 0
    table.loc[others, "response"] = (every & (table["arm"] == 0)).astype(int)
    rows = rows_of(TwoArms(Binary()), calls_of(table, ["response", "arm"]))
    assert (rows["rate_treated", "no benefit"].estimate, rows["rate_treated", "no benefit"].n) == (0, 8)
    assert rows["rate_treated", "no benefit"].upper == pytest.approx(0.324, abs=0.001)
    assert rows["rate_control", "no benefit"].lower > 0.05
    assert rows["risk_difference", "no benefit"].allows(0)
    assert rows["response_gain_over_all", "all"].allows(0)


@pytest.mark.slow
def test_the_interval_of_a_difference_covers_where_responders_are_rare():
    """Summed over the likely counts of responders among 20 treated patients and 80 controls."""
    rng, arm, rows = np.random.default_rng(0), np.repeat([1, 0], [20, 80]), {}
    table = patients(100).assign(arm=arm, age=60.0, stage=pd.Categorical(["I"] * 100), score=1.0)
    for treated, controls in np.ndindex(9, 21):
        response = np.r_[np.arange(20) < treated, np.arange(80) < controls].astype(int)
        calls = calls_of(table.assign(response=response).iloc[rng.permutation(100)], ["response", "arm"])
        rows[treated, controls] = summarised("model", AbsoluteEffects(Binary()).estimates(calls), "A")[2]
    for rates in ((0.02, 0.1), (0.05, 0.05), (0.1, 0.1)):
        covered = sum(
            binom.pmf(counts, (20, 80), rates).prod() * row.allows(rates[0] - rates[1])
            for counts, row in rows.items()
        )
        assert covered > 0.93


def test_a_difference_of_rates_stays_within_one():
    rows = rows_of(TwoArms(Binary()), calls_of(patients(16), ["response", "arm"]))
    bounds = [(row.lower, row.upper) for (key, _), row in rows.items() if key == "risk_difference"]
    assert np.nanmax(np.abs(bounds)) == 1


@pytest.mark.parametrize("name", ENDPOINTS)
def test_other_seeds_and_panel_sizes_are_measured_as_the_reported_ratio_is(name):
    endpoint, roles = ENDPOINTS[name]
    task, calls = TwoArms(endpoint), calls_of(patients(80), (*roles, "arm"))
    value = task.primary.from_statistic(task.statistics(calls, "estimate")[task.primary, EVERYONE])
    assert value == pytest.approx(rows_of(task, calls)[task.primary.key, "all"].estimate)
