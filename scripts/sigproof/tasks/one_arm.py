"""The design without a comparison: does the score order the outcomes?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.stats.folds import stratified_folds
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Concern, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed, mean_over
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.task import Statistics, Task, enrolled


class OneArm(Task):
    compares_within_folds = True
    shuffles_outcomes = True

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.primary = ranking = endpoint.ranking
        self.added = Measure(
            f"{ranking.key}_gain", f"{ranking.label} gained over the covariates", "linear", 0
        )

    def target(self, samples: pd.DataFrame) -> Any:
        return self.endpoint.target(samples)

    def deal(self, patients: Patients, cells: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
        return stratified_folds(cells, folds, rng, 1)[0]

    def threshold(self, y: Any, percentiles: Floats) -> float:
        return self.endpoint.threshold(y, percentiles)

    def cuts(self, y: Any, percentiles: Floats) -> dict[float, float]:
        return self.endpoint.cuts(y, percentiles)

    def _gain(self, calls: Calls) -> Statistic:
        assert calls.combined is not None and calls.clinical is not None
        both, alone = (
            self.endpoint.concordance(calls.patients, score) for score in (calls.combined, calls.clinical)
        )
        return lambda rows: both(rows) - alone(rows)

    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        if scheme == "plain":
            measure, statistic = self.primary, self.endpoint.concordance(calls.patients, calls.score)
        elif calls.combined is not None:
            measure, statistic = self.added, self._gain(calls)
        else:
            return {}
        value = mean_over(statistic, calls.by_fold(calls.everyone))
        return {(measure, EVERYONE): measure.chance if np.isnan(value) else value}

    def estimates(self, calls: Calls) -> list[Estimate]:
        statistic, folds = (
            self.endpoint.concordance(calls.patients, calls.score),
            calls.by_fold(calls.everyone),
        )
        found = [jackknifed(self.primary, EVERYONE, statistic, folds, calls)]
        if calls.combined is not None:
            found.append(jackknifed(self.added, EVERYONE, self._gain(calls), folds, calls))
            found += [
                jackknifed(self.primary, Group(level, "level"), statistic, calls.by_fold(rows), calls)
                for level, rows in calls.levels.items()
            ]
        return found + self.endpoint.accuracy(calls)

    def explanation(self, repeats: list[Calls]) -> Tables:
        return self.endpoint.explanation(repeats)

    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[Concern]:
        for model, score in scores.items():
            known = np.flatnonzero(~np.isnan(score))
            yield from self.endpoint.concerns(patients.take(known), score[known], f"the {model} score")

    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        share, picked = enrolled(repeats, targeted)
        return share, self.endpoint.size_for_one_arm(picked, enrolled(repeats, False)[1])
