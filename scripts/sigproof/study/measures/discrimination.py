"""What survival and response share: one ranking metric, within folds, by covariate level and over the clinic."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sigproof.study.measures.estimate import Calls, Estimate, Statistic, jackknifed, mean_over

# Given the calls and a score, the metric on some of their rows.
Ranking = Callable[[Calls, NDArray[np.float64]], Statistic]


def _gain(ranking: Ranking, calls: Calls) -> Statistic:
    """The two percentiles get equal weight. Fitted weights would need a further layer of folds."""
    assert calls.clinical is not None
    combined, alone = ranking(calls, (calls["score"] + calls.clinical) / 2), ranking(calls, calls.clinical)
    return lambda rows: combined(rows) - alone(rows)


def ranking_estimates(metric: str, ranking: Ranking, calls: Calls) -> list[Estimate]:
    statistic, folds = ranking(calls, calls["score"]), calls.by_fold(calls.everyone)
    estimates = [jackknifed("all", metric, statistic, folds, calls, "share")]
    if calls.clinical is not None:
        estimates.append(jackknifed("all", f"{metric}_gain", _gain(ranking, calls), folds, calls, "linear"))
        estimates += [
            jackknifed(level, metric, statistic, calls.by_fold(rows), calls, "share")
            for level, rows in calls.levels()
        ]
    return estimates


def ranking_statistics(
    metric: str, ranking: Ranking, calls: Calls, scheme: str
) -> dict[tuple[str, str], float]:
    folds = calls.by_fold(calls.everyone)
    if scheme == "plain":
        return {("all", metric): np.nan_to_num(mean_over(ranking(calls, calls["score"]), folds), nan=0.5)}
    if calls.clinical is None:
        return {}
    return {("all", f"{metric}_gain"): np.nan_to_num(mean_over(_gain(ranking, calls), folds))}
