"""The chance of the outcome by the horizon: in each class, and against what was predicted."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.stats.probabilities import calibration_slope
from sigproof.tasks.calls import Calls
from sigproof.tasks.endpoint import Endpoint
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, jackknifed

RATES = SENSITIVITY, SPECIFICITY, PPV, NPV = (
    Measure("sensitivity", "Sensitivity", "share"),
    Measure("specificity", "Specificity", "share"),
    Measure("ppv", "Positive predictive value", "share"),
    Measure("npv", "Negative predictive value", "share"),
)
SLOPE = Measure("calibration_slope", "Calibration slope", "linear", 1)
OBSERVED_TO_EXPECTED = Measure("observed_to_expected", "Observed / expected", "log", 1)
OBSERVED = Measure("observed_risk", "Observed chance of the outcome", "share")
EXPECTED = Measure("expected_risk", "Predicted chance of the outcome", "share")
_QUARTILES = 4
_VAGUEST_SLOPE = 2.5  # a standard error
TOO_SHORT = "no patient is followed to the horizon"


def with_covariates(measure: Measure) -> Measure:
    """The same measure, of the score combined with the covariates."""
    return measure._replace(key=f"combined_{measure.key}", label=f"{measure.label} with the covariates")


def risk_in(endpoint: Endpoint, calls: Calls, rows: Integers) -> float:
    return round(endpoint.observed(calls.patients.take(rows), None, calls.times[-1]), 12)


def risk_quartiles(risk: Floats) -> dict[Group, Integers]:
    parts = np.array_split(np.argsort(risk, kind="stable"), _QUARTILES)
    return {Group(f"risk quartile {number}", "quartile"): rows for number, rows in enumerate(parts, 1)}


def reaches_horizon(endpoint: Endpoint, calls: Calls, rows: NDArray | None = None) -> bool:
    """Whether the chance of the outcome by then can be estimated, in everyone or in these rows."""
    return endpoint.reaches(calls.patients if rows is None else calls.patients.take(rows), calls.times[-1])


def _absent(measures: tuple[Measure, ...], calls: Calls, reason: str) -> list[Estimate]:
    return [Estimate(measure, EVERYONE, np.nan, np.nan, len(calls.score), reason) for measure in measures]


def class_rates(endpoint: Endpoint, calls: Calls) -> list[Estimate]:
    """From each class's own curve, so that they agree with it (Heagerty 2000)."""
    if not reaches_horizon(endpoint, calls):
        return _absent(RATES, calls, TOO_SHORT)
    if not all(reaches_horizon(endpoint, calls, rows) for rows in (calls.high, ~calls.high)):
        return _absent(RATES, calls, f"in one class, {TOO_SHORT}")
    tables: dict[bytes, Floats] = {}

    def rate(measure: Measure, rows: Integers) -> float:
        if (key := rows.tobytes()) not in tables:
            classes = rows[calls.high[rows]], rows[~calls.high[rows]]
            risks = np.nan_to_num([risk_in(endpoint, calls, each) for each in classes])
            tables[key] = np.array([risks, 1 - risks]) * list(map(len, classes))
        (hits, misses), (false_alarms, spared) = tables[key]
        right = hits if measure in (SENSITIVITY, PPV) else spared
        wrong = misses if measure in (SENSITIVITY, NPV) else false_alarms
        return right / ((right + wrong) or np.nan)

    lacking = (
        f"no patient had {endpoint.outcome}",
        f"every patient had {endpoint.outcome}",
        "no patient is in the class of high scores",
        "no patient is in the class of low scores",
    )
    happened, weights = endpoint.status(calls.patients, calls.times[-1])
    return [
        jackknifed(measure, EVERYONE, partial(rate, measure), calls.everyone, reason)._replace(
            trials=int(np.count_nonzero(weights[among]))
        )
        for measure, reason, among in zip(
            RATES, lacking, (happened, ~happened, calls.high, ~calls.high), strict=True
        )
    ]


def calibration(
    endpoint: Endpoint, calls: Calls, risks: Floats | None, combined: bool = False
) -> list[Estimate]:
    """For patients × times `risks`, at the horizon."""
    if risks is None:
        return []
    risk, observed = risks[:, -1], partial(risk_in, endpoint, calls)
    if not reaches_horizon(endpoint, calls):
        found = _absent((SLOPE, OBSERVED_TO_EXPECTED), calls, TOO_SHORT)
    else:
        slope, se = calibration_slope(*endpoint.status(calls.patients, calls.times[-1]), risk)
        if se < _VAGUEST_SLOPE:
            found = [Estimate(SLOPE, EVERYONE, slope, se, len(risk))]
        elif not 0 < observed(calls.everyone) < 1:
            found = _absent((SLOPE,), calls, "every patient had the same outcome")
        elif np.isnan(se) and np.ptp(risk) > 1e-6:
            found = _absent((SLOPE,), calls, "the predictions separate the outcomes completely")
        else:
            found = _absent((SLOPE,), calls, "the predictions vary too little for so few outcomes")

        def log_ratio(rows: Integers) -> float:
            return np.log((observed(rows) or np.nan) / (risk[rows].mean() or np.nan))

        lacking = f"no patient had {endpoint.outcome}, or none was expected to"
        found.append(jackknifed(OBSERVED_TO_EXPECTED, EVERYONE, log_ratio, calls.everyone, lacking))
        settled = endpoint.settled(calls.patients, calls.times[-1])
        for group, rows in ({EVERYONE: calls.everyone} | risk_quartiles(risk)).items():
            if len(rows):
                expected = Estimate(EXPECTED, group, risk[rows].mean(), np.nan, len(rows))
                known = observed if reaches_horizon(endpoint, calls, rows) else lambda rows: np.nan
                seen = jackknifed(OBSERVED, group, known, rows, TOO_SHORT)
                found += [expected, seen._replace(trials=int(settled[rows].sum()))]
    return [each._replace(measure=with_covariates(each.measure)) for each in found] if combined else found


def net_benefit(endpoint: Endpoint, calls: Calls, risk: Floats, thresholds: Floats) -> Floats:
    """Of acting on those whose `risk` reaches each threshold (Vickers and Elkin 2006)."""
    picked = [np.flatnonzero(risk >= threshold) for threshold in thresholds]
    rate = np.nan_to_num([risk_in(endpoint, calls, rows) for rows in picked])
    return (rate - (1 - rate) * thresholds / (1 - thresholds)) * list(map(len, picked)) / len(risk)
