"""How well scores tell responders from the rest."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from sigproof.stats.classification import auc, operating_point, pr_auc
from sigproof.study.measures.discrimination import ranking_estimates, ranking_statistics
from sigproof.study.measures.estimate import Calls, Estimate, Statistic, jackknifed

PRIMARY = "auc"


def _auc(calls: Calls, score: NDArray[np.float64]) -> Statistic:
    responded = calls["response"]
    return lambda rows: auc(responded[rows], score[rows])


statistics = partial(ranking_statistics, PRIMARY, _auc)


def estimates(calls: Calls) -> list[Estimate]:
    responded, score = calls["response"], calls["score"]
    # Pooled, because average precision runs far too high in a fold of a dozen patients.
    precision = jackknifed(
        "all", "pr_auc", lambda rows: pr_auc(responded[rows], score[rows]), [calls.everyone], calls, "share"
    )
    at_threshold = [
        Estimate(
            "all",
            metric,
            value,
            np.nan,
            "share",
            len(score),
            "no patient got that call" if np.isnan(value) else "",
        )
        for metric, value in operating_point(responded, calls.high).items()
    ]
    return [*ranking_estimates(PRIMARY, _auc, calls), precision, *at_threshold]
