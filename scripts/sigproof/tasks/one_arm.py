"""The design without a comparison: does the score order the outcomes?"""

from collections.abc import Iterator, Mapping

import numpy as np

from sigproof.arrays import Floats, Integers
from sigproof.models.forecast import Forecast
from sigproof.models.reruns import Outcomes, Scores
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Concern, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed, within_folds
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.probabilities import calibration, class_rates, with_covariates
from sigproof.tasks.regressions import Regressions, effects, per_sd
from sigproof.tasks.task import Statistics, Task, enrolled

_NO_PAIRS = "no fold has two patients whose outcomes can be compared"


class OneArm(Task):
    compares_within_folds = True
    has_own_classes = False

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.primary = ranking = endpoint.ranking
        self.added = Measure(
            f"{ranking.key}_gain", f"{ranking.label} gained over the covariates", "linear", 0
        )
        self.both, self.regressions, ratio = with_covariates(ranking), Regressions(endpoint), endpoint.ratio
        self.per_sd = ratio._replace(key=f"{ratio.key}_per_sd", label=f"{ratio.label} per SD of the score")
        self.adjusted_per_sd = ratio._replace(
            key=f"adjusted_{self.per_sd.key}", label=f"Adjusted {self.per_sd.name}"
        )

    def moves_covariates(self, scheme: str) -> bool:
        return scheme == "covariates"

    def forecasts(self, patients: Patients, term: Floats) -> dict[str, Forecast]:
        designs = {
            "alone": term[:, None],
            "clinical": patients.covariates,
            "combined": np.column_stack([term, patients.covariates]),
        }
        return {
            name: self.endpoint.forecast().fit(
                patients.outcome, design, patients.strata, int(name != "clinical")
            )
            for name, design in designs.items()
            if name == "alone" or patients.covariates.size
        }

    def combined(self, training: Outcomes, strata: Integers, scores: Scores) -> tuple[Floats, Floats]:
        fit, own, covariates = self.endpoint.forecast.coefficients, scores.training, training.new_covariates
        assert covariates is not None
        held_out = scores.held_out.clip(own.min(axis=1, keepdims=True), own.max(axis=1, keepdims=True))
        alone = fit(training.columns, training.covariates, strata)
        both = fit(training.columns, np.dstack([own, training.covariates]), strata, sign=1)
        return (covariates * alone[:, None]).sum(axis=2), (
            np.dstack([held_out, covariates]) * both[:, None]
        ).sum(axis=2)

    def predicted(self, calls: Calls) -> Floats | None:
        return calls.risks.get("alone")

    def _ranking(self, calls: Calls, score: Floats) -> Statistic:
        return within_folds(
            calls, self.endpoint.concordance(calls.patients, score), self.endpoint.pairs(calls.patients)
        )

    def _gain(self, calls: Calls) -> Statistic:
        assert calls.combined is not None and calls.clinical is not None
        both, alone = self._ranking(calls, calls.combined), self._ranking(calls, calls.clinical)
        return lambda rows: both(rows) - alone(rows)

    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        if scheme != "covariates":
            measure, statistic = self.primary, self._ranking(calls, calls.score)
        elif calls.combined is not None:
            measure, statistic = self.added, self._gain(calls)
        else:
            return {}
        value = statistic(calls.everyone)
        return {(measure, EVERYONE): measure.chance if np.isnan(value) else value}

    def pooled(self, statistics: Floats, sizes: Floats) -> float:
        return float(np.average(statistics, weights=sizes))

    def estimates(self, calls: Calls) -> list[Estimate]:
        ranking = self._ranking(calls, calls.score)
        found = [jackknifed(self.primary, EVERYONE, ranking, calls.everyone, _NO_PAIRS)]
        score = per_sd(calls.score)[:, None]
        ratios = [Estimate(self.per_sd, EVERYONE, *effects(self.endpoint, calls.patients, score)[0])]
        # A known signature has no probabilities. The clinical model has them, and nothing to be combined with.
        if calls.terms and (calls.combined is not None or not calls.risks):
            (adjusted,), covariates = self.regressions.beside(calls, score)
            ratios += [Estimate(self.adjusted_per_sd, EVERYONE, *adjusted), *covariates]
        if calls.combined is not None:
            found += [
                jackknifed(
                    self.both, EVERYONE, self._ranking(calls, calls.combined), calls.everyone, _NO_PAIRS
                ),
                jackknifed(self.added, EVERYONE, self._gain(calls), calls.everyone, _NO_PAIRS),
                *(
                    jackknifed(self.primary, Group(level, "level"), ranking, rows, _NO_PAIRS)
                    for level, rows in calls.levels.items()
                ),
            ]
        return [
            *found,
            *self.endpoint.accuracy(calls),
            *class_rates(self.endpoint, calls),
            *ratios,
            *calibration(self.endpoint, calls, self.predicted(calls)),
            *calibration(self.endpoint, calls, calls.risks.get("combined"), combined=True),
        ]

    def explanation(self, repeats: list[Calls]) -> Tables:
        return self.endpoint.explanation(repeats)

    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[tuple[str, Concern]]:
        for model, score in scores.items():
            known = np.flatnonzero(~np.isnan(score))
            for concern in self.endpoint.concerns(patients.take(known), score[known], f"the {model} score"):
                yield model, concern

    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        share, picked = enrolled(repeats, targeted)
        return share, self.endpoint.size_for_one_arm(picked, enrolled(repeats, False)[1])
