"""A task's measures for thousands of scores of the same patients at once: known, shuffled and random signatures.

Scores are runs × patients. A ratio's value is its log.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.kernels.compiled import lean_kernel
from sigproof.kernels.parallel import blocks
from sigproof.models.reruns import Outcomes, Scores
from sigproof.stats.concordance import c_indices
from sigproof.stats.cox import risk_sets
from sigproof.stats.cox_kernel import fit_models
from sigproof.stats.hazard_ratio import Z_95
from sigproof.stats.ridge import logistic_ridge
from sigproof.stats.working_response import within_strata
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.estimate import MOST_REPLICATES, Measure
from sigproof.tasks.metrics import Metric
from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.task import Task
from sigproof.tasks.two_arms import Designs, TwoArms

Estimates = tuple[Floats, Floats]  # by run: the value and its textbook standard error
Design = Callable[[Floats], Floats]  # from one score to a regression's columns, linear in the score

_RUNS_AT_ONCE, _FEW_PATIENTS = 64, 400
_WEAK_PENALTY, _NO_PENALTY = 0.1, 1e-8


def _regressions(
    patients: Patients, scores: Floats, design: Design, rows: NDArray, penalty: float
) -> Estimates:
    """The first column's effect, as `Endpoint.regression` gives it."""
    fixed = design(np.zeros(len(patients)))[rows]
    slope, patients = design(np.ones(len(patients)))[rows] - fixed, patients.take(rows)
    found = np.full((2, len(scores)), np.nan)
    if "time" in patients.columns:
        order, ties = risk_sets(patients["time"].astype(float), patients["event"] == 1, patients["stratum"])
    for block in blocks(len(scores), _RUNS_AT_ONCE):
        terms = scores[block][:, rows]
        if "time" in patients.columns:
            columns = np.ascontiguousarray(fixed[..., None] + slope[..., None] * terms.T[:, None])
            _, coefs, results = fit_models(columns, order, ties, np.ones((1, len(order))))
            found[:, block] = coefs[:, 0], np.sqrt(results[:, 0, 1, 0] + 0 * coefs[:, 0])
        else:
            fit = logistic_ridge(
                patients["response"][None], fixed + slope * terms[..., None], patients.strata, penalty
            )
            found[:, block] = np.where(fit[1][:, 0] > 0, np.array(fit)[..., 0], np.nan)
    return found[0], found[1]


@lean_kernel
def _pair_by_pair(time: Floats, event: NDArray[np.bool_], scores: Floats, half_points: Floats) -> int:
    """Adds up each column's points, and counts the pairs. Few patients need no sorting, and runs share vectors."""
    pairs = 0
    for first in range(len(time)):
        for later in range(len(time) if event[first] else 0):
            if time[later] > time[first] or (time[later] == time[first] and not event[later]):
                pairs += 1
                for run in range(len(half_points)):
                    half_points[run] += np.sign(scores[first, run] - scores[later, run]) + 1
    return pairs


def _c_indices(time: Floats, event: NDArray[np.bool_], scores: Floats) -> Floats:
    if len(time) > _FEW_PATIENTS:
        return c_indices(time, event, scores, False)
    half_points = np.zeros(len(scores))
    pairs = _pair_by_pair(time, event, np.ascontiguousarray(scores.T), half_points)
    return half_points / (2 * pairs or np.nan)


def difference_of(task: Task) -> Measure:
    """The primary measure of a known signature against that of the trained model."""
    key, label = task.primary.key, task.primary.label
    if task.primary.scale == "log":
        return task.primary._replace(key=f"{key}_ratio", label=f"{label}, divided by the trained model's")
    return Measure(f"{key}_difference", f"{label}, less the trained model's", "linear")


class Many(ABC):
    """Patients are compared within their `groups`. Scores have mean 0 and SD 1, where a measure is per SD."""

    lacking: str  # why a value may be NaN

    def __init__(self, task: Task, patients: Patients, groups: NDArray) -> None:
        self.task, self.patients, self.everyone = task, patients, np.arange(len(patients))
        self.difference = difference_of(task)
        self.groups = np.unique(groups, return_inverse=True)[1]

    @abstractmethod
    def values(self, scores: Floats, rows: Integers) -> Floats:
        """The primary measure."""

    @abstractmethod
    def statistic(self, scores: Floats, measure: Measure) -> Floats:
        """What the shuffles test. Higher is stronger evidence, and what cannot be estimated is none."""

    @abstractmethod
    def tested(self, scheme: str) -> list[Measure]:
        """By the shuffles of this scheme."""

    @abstractmethod
    def estimates(self, scores: Floats) -> dict[Measure, Estimates]:
        """Those for which nothing is fitted to other patients."""

    def gains(self, folds: Sequence[tuple[NDArray[np.bool_], Floats]]) -> Estimates | None:
        """`added`, if it takes cross-validation. Each fold has a mask of those held out, and the scores."""
        return None

    def leaning(self, training: NDArray[np.bool_], cells: Integers) -> Floats:
        """By patient, and 0 outside `training`. A score runs the right way if its product with this is above 0."""
        residuals = np.zeros(len(training))
        residuals[training] = self.task.endpoint.residuals(self.patients.take(training))
        return within_strata(residuals, cells, training)

    def _ratios(self, scores: Floats, designs: dict[Measure, Design]) -> dict[Measure, Estimates]:
        return {
            measure: _regressions(self.patients, scores, design, self.everyone, _NO_PENALTY)
            for measure, design in designs.items()
        }

    def jackknifed(self, values: Callable[[Integers], Floats]) -> Estimates:
        count = min(len(self.everyone), MOST_REPLICATES)
        replicates = [values(np.flatnonzero(self.everyone % count != part)) for part in range(count)]
        return values(self.everyone), np.sqrt(np.var(replicates, axis=0) * (count - 1))

    def differences(self, scores: Floats, other: Floats) -> Estimates:
        """Each score's primary measure less that of one `other`, in the same patients."""
        both = np.vstack([other, scores])
        both = (both - both.mean(axis=1, keepdims=True)) / both.std(axis=1, keepdims=True).clip(1e-12)
        return self.jackknifed(lambda rows: (found := self.values(both, rows))[1:] - found[0])


class _OneArm(Many):
    task: OneArm
    lacking = "no two patients have outcomes that can be compared"

    def __init__(self, task: Task, patients: Patients, groups: NDArray) -> None:
        super().__init__(task, patients, groups)
        # The AUC is the C-index of responses that come at once and others that never do.
        self._event = patients[task.endpoint.roles[-1]] == 1
        self._time = np.asarray(patients.columns.get("time", ~self._event), np.float64)
        self._pairs = task.endpoint.pairs(patients)

    def values(self, scores: Floats, rows: Integers) -> Floats:
        total, pairs = np.zeros(len(scores)), 0.0
        for group in range(self.groups.max() + 1):
            if count := self._pairs(own := rows[self.groups[rows] == group]):
                total += count * _c_indices(self._time[own], self._event[own], scores.take(own, axis=1))
                pairs += count
        return total / (pairs or np.nan)

    @cached_property
    def _explained(self) -> Floats:
        """An orthonormal basis of the strata and the covariates."""
        strata = self.patients.strata
        columns = np.column_stack([np.eye(strata.max() + 1)[strata], self.patients.covariates])
        basis, sizes, _ = np.linalg.svd(
            columns / np.linalg.norm(columns, axis=0).clip(1e-12), full_matrices=False
        )
        return basis[:, sizes > 1e-9]

    def statistic(self, scores: Floats, measure: Measure) -> Floats:
        if measure == self.task.primary:
            return np.nan_to_num(self.values(scores, self.everyone), nan=measure.chance)
        # The partial correlation with the outcome. Unlike the gain, it needs no fit for each shuffle.
        rest = np.vstack([self.task.endpoint.residuals(self.patients), scores])
        rest -= rest @ self._explained @ self._explained.T
        rest /= np.linalg.norm(rest, axis=1, keepdims=True).clip(1e-6)
        return rest[1:] @ rest[0]

    def tested(self, scheme: str) -> list[Measure]:
        return [self.task.added if scheme == "covariates" else self.task.primary]

    def estimates(self, scores: Floats) -> dict[Measure, Estimates]:
        task, covariates = self.task, self.patients.covariates
        designs: dict[Measure, Design] = {task.per_sd: lambda term: term[:, None]}
        if covariates.size:
            designs[task.adjusted_per_sd] = lambda term: np.column_stack([term, covariates])
        return {task.primary: self.jackknifed(lambda rows: self.values(scores, rows))} | self._ratios(
            scores, designs
        )

    def gains(self, folds: Sequence[tuple[NDArray[np.bool_], Floats]]) -> Estimates:
        alone, both = np.zeros((2, *folds[0][1].shape))
        for held_out, scores in folds:
            training, runs = self.patients.take(~held_out), len(scores)

            def each_run(values: NDArray, runs: int = runs) -> NDArray:
                return np.broadcast_to(values, (runs, *values.shape))

            outcomes = Outcomes(
                {role: each_run(column) for role, column in training.outcome.items()},
                each_run(training.covariates),
                each_run(self.patients.covariates[held_out]),
            )
            fitted = self.task.combined(
                outcomes, training.strata, Scores(scores[:, ~held_out], scores[:, held_out])
            )
            assert fitted is not None
            alone[:, held_out], both[:, held_out] = fitted
        within = _OneArm(self.task, self.patients, np.argmax([held_out for held_out, _ in folds], axis=0))
        return within.differences(both, alone[0])


class _TwoArms(Many):
    lacking = "a compared group is empty, or has too few outcomes"

    def __init__(self, task: TwoArms, patients: Patients, groups: NDArray) -> None:
        super().__init__(task, patients, groups)
        primary, nothing = task.primary, np.zeros(len(patients))
        designs = Designs(Calls(patients, groups, nothing, nothing > 0))
        self._designs: dict[Measure, Design] = {primary: designs.interaction}
        self._designs |= {task.added: designs.adjusted} if patients.covariates.size else {}

    def values(self, scores: Floats, rows: Integers) -> Floats:
        return _regressions(self.patients, scores, self._designs[self.task.primary], rows, _NO_PENALTY)[0]

    def statistic(self, scores: Floats, measure: Measure) -> Floats:
        value, se = _regressions(self.patients, scores, self._designs[measure], self.everyone, _WEAK_PENALTY)
        return np.nan_to_num(measure.better * value / se)

    def tested(self, scheme: str) -> list[Measure]:
        return list(self._designs)

    def estimates(self, scores: Floats) -> dict[Measure, Estimates]:
        return self._ratios(scores, self._designs)

    def leaning(self, training: NDArray[np.bool_], cells: Integers) -> Floats:
        """The arm is centred, or prognosis in the larger arm would decide."""
        arm = within_strata(self.patients["arm"].astype(float), self.patients.strata, training)
        return self.task.primary.better * arm * super().leaning(training, cells)


def many(task: Task, patients: Patients, groups: NDArray) -> Many:
    return _TwoArms(task, patients, groups) if isinstance(task, TwoArms) else _OneArm(task, patients, groups)


def z_of(difference: Metric) -> float:
    """How far it lies on the better side of none, in the standard errors that its interval stands for."""
    ends = np.array([difference.estimate, difference.lower, difference.upper])
    value, lower, upper = np.log(ends) if difference.measure.scale == "log" else ends
    return difference.measure.better * value * 2 * Z_95 / (upper - lower)
