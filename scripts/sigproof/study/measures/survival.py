"""How well risk scores order patients, and how close predicted survival comes."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from sigproof.stats.brier import brier_score, crps
from sigproof.stats.concordance import c_index
from sigproof.stats.hazard_ratio import hazard_ratio
from sigproof.stats.time_auc import integrated_auc, time_auc
from sigproof.study.measures.discrimination import ranking_estimates, ranking_statistics
from sigproof.study.measures.estimate import Calls, Estimate, Statistic, from_hazard_ratio, jackknifed

PRIMARY = "c_index"


def _concordance(calls: Calls, score: NDArray[np.float64]) -> Statistic:
    time, event = calls["time"], calls["event"] == 1
    return lambda rows: c_index(time[rows], event[rows], score[rows])


statistics = partial(ranking_statistics, PRIMARY, _concordance)


def estimates(calls: Calls) -> list[Estimate]:
    time, event, score, curves = calls["time"], calls["event"] == 1, calls["score"], calls.survival
    horizon, folds = calls.times[-1:], calls.by_fold(calls.everyone)
    # Quartiles of the events, so that a small fold still has cases at each time.
    early = time[event & (time < horizon) & (time > 0)]
    grid = np.unique([*(np.quantile(early, (0.25, 0.5, 0.75)) if len(early) else ()), *horizon])
    measures: dict[str, tuple[Statistic, list]] = {
        "iauc": (lambda rows: integrated_auc(time[rows], event[rows], score[rows], grid), folds),
        "time_auc": (lambda rows: time_auc(time[rows], event[rows], score[rows], horizon)[0], folds),
    }
    if curves is not None:  # probabilities are on one scale in every fold
        pool = [calls.everyone]
        measures["brier"] = (
            lambda rows: brier_score(time[rows], event[rows], curves[rows, -1:], horizon)[0],
            pool,
        )
        measures["crps"] = (lambda rows: crps(time[rows], event[rows], curves[rows], calls.times), pool)
    return [
        *ranking_estimates(PRIMARY, _concordance, calls),
        *(
            jackknifed("all", metric, statistic, parts, calls, "share")
            for metric, (statistic, parts) in measures.items()
        ),
        from_hazard_ratio("high risk", "hr", hazard_ratio(calls.table, calls.high), calls["patient"]),
    ]
