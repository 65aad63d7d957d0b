"""The endpoint of follow-up until an event or censoring."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.study import Study
from sigproof.models.forecast import HazardForecast
from sigproof.stats.brier import brier_score, running_crps
from sigproof.stats.concordance import c_index
from sigproof.stats.cox import cox_fit, schoenfeld_test
from sigproof.stats.curves import log_rank, nelson_aalen
from sigproof.stats.incidence import cumulative_incidence
from sigproof.stats.probabilities import status_at
from sigproof.stats.time_auc import integration_weights, time_auc
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import PLANNING_Z, Concern, Effect, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed, within_folds
from sigproof.tasks.probabilities import reaches_horizon, risk_in, risk_quartiles

IAUC = Measure("iauc", "AUC integrated over the event times", "share", 0.5)
TIME_AUC = Measure("time_auc", "AUC at the horizon", "share", 0.5)
BRIER = Measure("brier", "Brier score at the horizon", "share", better=-1)
CRPS = Measure("crps", "CRPS (mean Brier score)", "share", better=-1)
HIGH_RISK = Group("high risk", "class")
ASSUMED_HR = 0.7
_STEPS = 8


def schoenfeld_size(hazard_ratio: float, event_rate: float) -> float:
    """Patients for two equal arms."""
    possible = hazard_ratio < 1 and event_rate > 0
    return 4 * PLANNING_Z**2 / np.log(hazard_ratio) ** 2 / event_rate if possible else np.nan


def _usual_horizon(time: pd.Series) -> float:
    """About the time at which a quarter of the patients are still followed."""
    # Someone must be followed beyond it, also where follow-up ends at a fixed time.
    quartile = min(time[time > 0].quantile(0.75), time[time < time.max()].max() or time.max() / 2)
    rounded = float(f"{quartile:.2g}")
    return rounded if rounded < time.max() else float(quartile)


def _competing(patients: Patients) -> NDArray[np.bool_]:
    return patients.columns.get("competing", np.zeros(len(patients))) == 1


def at_horizon(measure: Measure, horizon: float, last: float) -> Measure:
    """The last horizon has the plain name."""
    named = measure._replace(
        key=f"{measure.key}_at_{horizon:g}", label=measure.label.replace("the horizon", f"time {horizon:g}")
    )
    return measure if horizon == last else named


def _auc_at(calls: Calls, horizon: float) -> Statistic:
    time, event, competing = calls.patients["time"], calls.patients["event"] == 1, _competing(calls.patients)
    cases, controls = event & (time < horizon), time > horizon
    return within_folds(
        calls,
        lambda rows: time_auc(time[rows], event[rows], calls.score[rows], [horizon], competing[rows])[0],
        lambda rows: cases[rows].sum() * controls[rows].sum(),
    )


def _auc_by(calls: Calls, horizon: float) -> Statistic:
    """An event at the horizon itself counts, as in the Brier score. With rounded times, many fall on it."""
    return _auc_at(calls, np.nextafter(horizon, np.inf))


def _integrated_auc(calls: Calls) -> Statistic:
    time, event, horizon = calls.patients["time"], calls.patients["event"] == 1, calls.times[-1]
    early = time[event & (time < horizon)]
    quartiles = np.quantile(early, (0.25, 0.5, 0.75)) if len(early) else np.empty(0)
    grid = np.union1d(quartiles[quartiles > early.min(initial=np.inf)], [horizon])
    areas, weights = [_auc_at(calls, moment) for moment in grid], integration_weights(time, event, grid)
    return lambda rows: float(weights @ [area(rows) for area in areas])


def _brier(calls: Calls, steps: NDArray) -> Callable[[Integers], Floats]:
    """Probabilities are on one scale in every fold."""
    time, event, competing = calls.patients["time"], calls.patients["event"] == 1, _competing(calls.patients)
    curves = 1 - calls.risks["alone"][:, steps]
    return lambda rows: brier_score(
        time[rows], event[rows], curves[rows], calls.times[steps], competing=competing[rows]
    )


class TimeToEvent(Endpoint):
    name = "survival"
    roles = ("time", "event")
    ranking = Measure("c_index", "C-index", "share", 0.5)
    ratio = Measure("hr", "Hazard ratio", "log", 1, better=-1)
    mean = Measure("rmst", "Mean survival", "linear", 0)
    outcome = "an event by the horizon"
    forecast = HazardForecast

    def __init__(self, competing: bool = False) -> None:
        self.competing = competing
        if competing:
            self.ratio = self.ratio._replace(label="Cause-specific hazard ratio")
            self.mean = self.mean._replace(label="Mean time without the event")

    def scarcest(self, samples: pd.DataFrame) -> tuple[str, int]:
        return "events", samples["event"].sum()

    def times(self, study: Study, samples: pd.DataFrame) -> Floats:
        horizons = study.horizon or [_usual_horizon(samples["time"])]
        return np.union1d(max(horizons) * np.arange(1, _STEPS + 1) / _STEPS, horizons)

    def residuals(self, patients: Patients) -> Floats:
        return patients["event"] - nelson_aalen(patients["time"], patients["event"]).at(patients["time"])

    def concordance(self, patients: Patients, score: Floats) -> Statistic:
        time, event = patients["time"], patients["event"] == 1
        return lambda rows: c_index(time[rows], event[rows], score[rows])

    def pairs(self, patients: Patients) -> Statistic:
        # An event precedes a censoring at the same time.
        event = patients["event"] == 1
        moment = np.where(event, patients["time"], np.nextafter(patients["time"], np.inf))
        return lambda rows: (
            len(rows) - np.sort(moment[rows]).searchsorted(moment[rows][event[rows]], "right")
        ).sum()

    def observed(self, patients: Patients, weights: Floats | None, time: float) -> float:
        if not len(patients):
            return np.nan
        return float(
            cumulative_incidence(patients["time"], patients["event"], _competing(patients), weights).at(time)
        )

    def status(self, patients: Patients, time: float) -> tuple[NDArray, Floats]:
        return status_at(patients["time"], patients["event"] == 1, _competing(patients), time)

    def quantity(self, patients: Patients) -> str:
        return "incidence" if _competing(patients).any() else "survival"

    def in_words(self, patients: Patients, risk: float, time: float, unit: str | None) -> tuple[str, float]:
        when = f"{time:,g} {unit}" if unit else f"time {time:,g}"
        return (
            (f"an incidence by {when}", risk)
            if _competing(patients).any()
            else (f"a survival at {when}", 1 - risk)
        )

    def regression(self, patients: Patients, design: Floats) -> Effect:
        if not patients["event"].any():
            return Effect(np.nan, np.nan, len(patients), "no events")
        fit = cox_fit(patients["time"], patients["event"], design, patients["stratum"])
        return Effect(fit.coef[0], fit.se[0], len(patients))

    def coefficients(self, patients: Patients, design: Floats) -> tuple[Floats, Floats]:
        fit = cox_fit(patients["time"], patients["event"], design, patients["stratum"])
        return fit.coef, fit.se

    def unbounded(self, patients: Patients) -> str:
        if not patients["event"].any():
            return "no events"
        return "a compared group has no event while a like patient of the other is at risk"

    def mean_outcome(self, patients: Patients, weights: Floats, horizon: float) -> float:
        """The time without the event."""
        risk = cumulative_incidence(patients["time"], patients["event"], _competing(patients), weights)
        lost = np.diff(risk.values, prepend=0) @ np.maximum(horizon - risk.times, 0)
        return float(horizon - lost) if len(patients) else np.nan

    def difference_between(self, patients: Patients, groups: NDArray) -> float:
        return log_rank(patients["time"], patients["event"], groups, patients["stratum"]).p

    def concerns(self, patients: Patients, term: Floats, name: str) -> Iterator[Concern]:
        yield Concern(
            f"Non-proportional hazards for {name}",
            schoenfeld_test(patients["time"], patients["event"], term, patients["stratum"]).p[0],
            f"The effect of {name} changes with time, so a hazard ratio is only its average",
        )

    def threshold(self, patients: Patients, scores: Floats) -> float:
        return 0.5

    def accuracy(self, calls: Calls) -> list[Estimate]:
        measures = {IAUC: _integrated_auc(calls)}
        for horizon in (*calls.earlier_horizons, calls.times[-1]):
            measures[at_horizon(TIME_AUC, horizon, calls.times[-1])] = _auc_by(calls, horizon)
            if "alone" in calls.risks:
                brier, at = at_horizon(BRIER, horizon, calls.times[-1]), _brier(calls, calls.times == horizon)
                measures[brier] = lambda rows, scores=at: scores(rows)[0]  # type: ignore[misc]
        if "alone" in calls.risks:
            at_steps = _brier(calls, calls.times > 0)
            measures[CRPS] = lambda rows: running_crps(calls.times, at_steps(rows))[-1]
        lacking = "no patient is followed past the horizon, or none has an event before it"
        return [
            *(
                jackknifed(measure, EVERYONE, statistic, calls.everyone, lacking)
                for measure, statistic in measures.items()
            ),
            Estimate(self.ratio, HIGH_RISK, *self.effect(calls.patients, calls.high[:, None].astype(float))),
        ]

    def explanation(self, repeats: list[Calls]) -> Tables:
        calls = repeats[0]
        areas = [_auc_by(calls, moment)(calls.everyone) for moment in calls.times]
        tables = {"auc_by_time": pd.DataFrame({"time": calls.times, "auc": areas})}
        if "alone" in calls.risks:
            risk = calls.risks["alone"][:, -1]
            tables["calibration"] = pd.DataFrame(
                [
                    (1 - risk[rows].mean(), 1 - risk_in(self, calls, rows), len(rows))
                    for rows in reversed(risk_quartiles(risk).values())
                    if reaches_horizon(self, calls, rows)
                ],
                columns=["predicted", "observed", "n"],
            )
        return tables

    def size_for_one_arm(self, picked: pd.DataFrame, everyone: pd.DataFrame) -> float:
        return self.size_for_two_arms(picked, ASSUMED_HR)

    def size_for_two_arms(self, picked: pd.DataFrame, ratio: float) -> float:
        return schoenfeld_size(ratio, picked["event"].mean())
