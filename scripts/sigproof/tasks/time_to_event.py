"""The endpoint of follow-up until an event or censoring."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.study import Study
from sigproof.stats.brier import brier_score, crps
from sigproof.stats.concordance import c_index
from sigproof.stats.cox import cox_fit, schoenfeld_test
from sigproof.stats.curves import kaplan_meier, log_rank, nelson_aalen, restricted_mean
from sigproof.stats.hazard_ratio import hazard_ratio
from sigproof.stats.time_auc import integrated_auc, time_auc
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import PLANNING_Z, Concern, Effect, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed

IAUC = Measure("iauc", "AUC integrated over the event times", "share", 0.5)
TIME_AUC = Measure("time_auc", "AUC at the horizon", "share", 0.5)
BRIER = Measure("brier", "Brier score at the horizon", "share", better=-1)
CRPS = Measure("crps", "CRPS (mean Brier score)", "share", better=-1)
ASSUMED_HR = 0.7
_STEPS, _PATIENTS_PER_BIN, _MOST_BINS = 8, 30, 8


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


class TimeToEvent(Endpoint):
    name = "survival"
    roles = ("time", "event")
    ranking = Measure("c_index", "C-index", "share", 0.5)
    ratio = Measure("hr", "Hazard ratio", "log", 1, better=-1)
    mean = Measure("rmst", "Mean survival", "linear", 0)

    def target(self, samples: pd.DataFrame) -> Any:
        return samples[["time", "event"]]

    def scarcest(self, samples: pd.DataFrame) -> tuple[str, int]:
        return "events", samples["event"].sum()

    def times(self, study: Study, samples: pd.DataFrame) -> Floats:
        return (study.horizon or _usual_horizon(samples["time"])) * np.arange(1, _STEPS + 1) / _STEPS

    def residuals(self, patients: Patients) -> Floats:
        return patients["event"] - nelson_aalen(patients["time"], patients["event"]).at(patients["time"])

    def concordance(self, patients: Patients, score: Floats) -> Statistic:
        time, event = patients["time"], patients["event"] == 1
        return lambda rows: c_index(time[rows], event[rows], score[rows])

    def regression(self, patients: Patients, design: Floats) -> Effect:
        if not patients["event"].any():
            return Effect(np.nan, np.nan, len(patients))
        fit = cox_fit(patients["time"], patients["event"], design, patients["stratum"])
        return Effect(fit.coef[0], fit.se[0], len(patients))

    def effect(self, patients: Patients, design: Floats) -> Effect:
        return Effect(*hazard_ratio(patients.table(), design[:, 0], design[:, 1:]))

    def mean_outcome(self, patients: Patients, weights: Floats, horizon: float) -> float:
        return restricted_mean(patients["time"], patients["event"] == 1, horizon, weights)

    def difference_between(self, patients: Patients, groups: NDArray) -> float:
        return log_rank(patients["time"], patients["event"], groups, patients["stratum"]).p

    def concerns(self, patients: Patients, term: Floats, name: str) -> Iterator[Concern]:
        yield Concern(
            f"Non-proportional hazards for {name}",
            schoenfeld_test(patients["time"], patients["event"], term, patients["stratum"]).p[0],
            f"The effect of {name} changes with time, so a hazard ratio is only its average",
        )

    def threshold(self, y: Any, percentiles: Floats) -> float:
        return 0.5

    def accuracy(self, calls: Calls) -> list[Estimate]:
        time, event, score = calls.patients["time"], calls.patients["event"] == 1, calls.score
        horizon, folds = calls.times[-1:], calls.by_fold(calls.everyone)
        # Quartiles of the events, so that a small fold still has cases at each time.
        early = time[event & (time < horizon) & (time > 0)]
        grid = np.unique([*(np.quantile(early, (0.25, 0.5, 0.75)) if len(early) else ()), *horizon])
        measures: dict[Measure, tuple[Statistic, list]] = {
            IAUC: (lambda rows: integrated_auc(time[rows], event[rows], score[rows], grid), folds),
            TIME_AUC: (lambda rows: time_auc(time[rows], event[rows], score[rows], horizon)[0], folds),
        }
        if "alone" in calls.risks:  # probabilities are on one scale in every fold
            curves, pool = 1 - calls.risks["alone"], [calls.everyone]
            measures[BRIER] = (
                lambda rows: brier_score(time[rows], event[rows], curves[rows, -1:], horizon)[0],
                pool,
            )
            measures[CRPS] = (lambda rows: crps(time[rows], event[rows], curves[rows], calls.times), pool)
        return [
            *(jackknifed(measure, EVERYONE, *how, calls) for measure, how in measures.items()),
            Estimate(
                self.ratio,
                Group("high risk", "class"),
                *self.effect(calls.patients, calls.high[:, None].astype(float)),
            ),
        ]

    def explanation(self, repeats: list[Calls]) -> Tables:
        calls = repeats[0]
        time, event = calls.patients["time"], calls.patients["event"]
        areas = [
            time_auc(time[rows], event[rows], calls.score[rows], calls.times)
            for rows in calls.by_fold(calls.everyone)
        ]
        tables = {"auc_by_time": pd.DataFrame({"time": calls.times, "auc": pd.DataFrame(areas).mean()})}
        if "alone" in calls.risks:
            predicted = 1 - calls.risks["alone"][:, -1]
            count = np.clip(len(predicted) // _PATIENTS_PER_BIN, 2, _MOST_BINS)
            tables["calibration"] = pd.DataFrame(
                [
                    (
                        predicted[rows].mean(),
                        kaplan_meier(time[rows], event[rows]).at(calls.times[-1]),
                        len(rows),
                    )
                    for rows in np.array_split(np.argsort(predicted, kind="stable"), count)
                ],
                columns=["predicted", "observed", "n"],
            )
        return tables

    def size_for_one_arm(self, picked: pd.DataFrame, everyone: pd.DataFrame) -> float:
        return self.size_for_two_arms(picked, ASSUMED_HR)

    def size_for_two_arms(self, picked: pd.DataFrame, ratio: float) -> float:
        return schoenfeld_size(ratio, picked["event"].mean())
