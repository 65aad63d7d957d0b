"""The Lasso-Cox path by coordinate descent (Simon 2011), with Efron's rule for ties.

It minimises −loglik/n + penalty · Σ|β| on standardised features, as glmnet does.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.kernels.compiled import kernel
from sigproof.models.lasso_cox.newton import information, newton_step
from sigproof.stats.cox import risk_sets

_MAX_STEPS = 2000
_MAX_SWEEPS = 20
_STEPS_PER_INFORMATION = 5
_SCREEN_MARGIN = 1e-4  # covers the rounding of single precision


@kernel
def _partial_likelihood(
    predictor: Floats, order: Integers, groups: Integers, residual: Floats, expected: Floats
) -> float:
    """Also writes each patient's expected events and martingale residual, the gradient in the predictor."""
    highest = -np.inf
    for patient in order:
        highest = max(highest, predictor[patient])
    loglik = at_risk = hazard = 0.0
    steps = np.zeros((len(groups), 2))  # the hazard for those who outlive a time, and for its own events
    for group in range(len(groups)):
        first_event, stop, tied = groups[group, 2], groups[group, 3], 0.0
        for row in range(groups[group, 1], stop):
            expected[order[row]] = risk = math.exp(predictor[order[row]] - highest)
            if row < first_event:
                at_risk += risk
            else:
                tied, loglik = tied + risk, loglik + predictor[order[row]] - highest
        for row in range(first_event, stop):
            at_risk += tied / (stop - first_event)
            loglik -= math.log(at_risk)
            steps[group, 0] += 1 / at_risk
            steps[group, 1] += (row + 1 - first_event) / (stop - first_event) / at_risk
    for group in range(len(groups) - 1, -1, -1):
        for row in range(groups[group, 1], groups[group, 3]):
            event = int(row >= groups[group, 2])
            expected[order[row]] *= hazard + steps[group, event]
            residual[order[row]] = event - expected[order[row]]
        hazard += steps[group, 0]
    return loglik


@kernel(fastmath={"reassoc", "contract"})
def _sweep(
    x: Floats,
    expected: Floats,
    curvature: Floats,
    penalty: float,
    beta: Floats,
    residual: Floats,
    everyone: bool,
) -> float:
    """One round of coordinate descent on the quadratic model. Returns the largest gradient it removed."""
    largest = 0.0
    for j in range(len(x)):
        if beta[j] == 0 and not everyone:
            continue
        gradient = 0.0
        for i in range(x.shape[1]):
            gradient += x[j, i] * residual[i]
        if beta[j] == 0 and abs(gradient) <= penalty:
            continue
        if curvature[j] == 0:
            total = 0.0
            for i in range(x.shape[1]):
                total += x[j, i] * x[j, i] * expected[i]
            curvature[j] = max(total, 1e-12)
        pull = gradient + curvature[j] * beta[j]
        updated = math.copysign(max(abs(pull) - penalty, 0.0), pull) / curvature[j]
        change, beta[j] = updated - beta[j], updated
        for i in range(x.shape[1]):
            residual[i] -= change * x[j, i] * expected[i]
        largest = max(largest, abs(change) * curvature[j])
    return largest


@kernel
def _solve(
    x: Floats, order: Integers, groups: Integers, penalty: float, tolerance: float, beta: Floats,
    predictor: Floats, residual: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Move `beta` to the optimum over the rows of x. Returns the log-likelihood and the relative error left."""
    m, n = x.shape
    expected, working, accepted, curvature = np.zeros(n), np.empty(n), beta.copy(), np.empty(m)
    best = first = reached = np.inf
    for _ in range(_MAX_STEPS):
        size = 0.0
        for i in range(n):
            predictor[i] = 0.0
        for j in range(m):
            if beta[j] != 0:
                size += abs(beta[j])
                for i in range(n):
                    predictor[i] += beta[j] * x[j, i]
        loglik = _partial_likelihood(predictor, order, groups, residual, expected)
        objective = penalty * size - loglik
        if not -np.inf < objective <= best + 1e-12 * abs(best):  # the step overshot
            for j in range(m):
                beta[j] = (beta[j] + accepted[j]) / 2
            continue
        best, reached = objective, loglik
        for j in range(m):
            accepted[j], curvature[j] = beta[j], 0.0
        for i in range(n):
            working[i] = residual[i]
        first = 0.0
        for sweep in range(_MAX_SWEEPS):
            largest = _sweep(x, expected, curvature, penalty, beta, working, sweep == 0)
            first = max(first, largest)
            if largest <= max(tolerance * penalty, 0.2 * first):
                break
        if first <= tolerance * penalty:
            break
    for j in range(m):
        beta[j] = accepted[j]
    return reached, first / penalty


class LassoPaths:
    """Fits on several subsets of the patients, which go down the penalties together.

    Each is solved on a few candidate features. One matrix product then checks all the others, for all
    subsets, in single precision.
    """

    def __init__(
        self, time: Floats, event: NDArray[np.bool_], scores: NDArray[np.float32], subsets: list[Integers]
    ) -> None:
        """`scores` is features × patients, and each subset lists patients."""
        self._scores = scores
        self._everyone = risk_sets(time, event)
        self._risk_sets = []
        for rows in subsets:
            order, groups = risk_sets(time[rows], event[rows])
            self._risk_sets.append((rows[order], groups))
        self._sizes = np.array([len(rows) for rows in subsets])
        self._predictors, self._residuals = np.zeros((2, len(subsets), len(time)))
        self._logliks = np.zeros(len(subsets))
        self.coefs = np.zeros((len(subsets), len(scores)))
        for subset in range(len(subsets)):
            self._fit(subset, np.zeros(len(scores), bool), 1.0, 1.0)
        self._pulls = self._gradients()
        self.largest_penalty = float(self._pulls[0].max(initial=0))  # the first subset selects nothing here
        self._penalty = self.largest_penalty

    def _gradients(self) -> Any:
        residuals = (self._residuals / self._sizes[:, None]).astype(np.float32)
        return np.abs((self._scores @ residuals.T).T, order="C")

    def _fit(self, subset: int, candidates: NDArray[np.bool_], penalty: float, tolerance: float) -> float:
        features = np.flatnonzero(candidates)
        beta = self.coefs[subset, features]
        self._logliks[subset], error = _solve(
            self._scores[features].astype(np.float64),
            *self._risk_sets[subset],
            penalty * self._sizes[subset],
            tolerance,
            beta,
            self._predictors[subset],
            self._residuals[subset],
        )
        self.coefs[subset, features] = beta
        return error

    def move_to(self, penalty: float, tolerance: float) -> float:
        """Try to meet the optimality conditions within `tolerance` × `penalty`. Returns the tolerance met."""
        likely = penalty - min(abs(self._penalty - penalty), penalty / 4)  # the strong rule, bounded
        candidates = (self.coefs != 0) | (self._pulls > likely)
        unsettled, errors = list(range(len(candidates))), np.zeros(len(candidates))
        while unsettled:
            for subset in unsettled:
                errors[subset] = self._fit(subset, candidates[subset], penalty, tolerance)
            self._pulls = self._gradients()
            missed = (self._pulls > penalty * (1 - _SCREEN_MARGIN)) & ~candidates
            candidates |= missed
            unsettled = np.flatnonzero(missed.any(axis=1)).tolist()
        self._penalty = penalty
        return float(errors.max())

    def keep_first(self) -> None:
        """Stop fitting the other subsets."""
        self.coefs, self._pulls, self._sizes = self.coefs[:1], self._pulls[:1], self._sizes[:1]
        self._predictors, self._residuals = self._predictors[:1], self._residuals[:1]
        self._logliks = self._logliks[:1]

    def held_out_loglik(self) -> float:
        """What the patients outside each subset add to its log-likelihood (Verweij and van Houwelingen 1993)."""
        scratch = np.empty_like(self._residuals[0]), np.empty_like(self._residuals[0])
        whole = sum(_partial_likelihood(row, *self._everyone, *scratch) for row in self._predictors)
        return float(whole - self._logliks.sum()) if np.isfinite(whole) else np.nan


class LongLassoPaths(LassoPaths):
    """For many patients and few features: Newton's method on all the features, with no screening."""

    def __init__(
        self, time: Floats, event: NDArray[np.bool_], scores: NDArray[np.float32], subsets: list[Integers]
    ) -> None:
        super().__init__(time, event, scores, subsets)
        self._x = scores.astype(np.float64)
        self._information: dict[int, Floats] = {}

    def _newton(self, subset: int, penalty: float, tolerance: float) -> float:
        x, beta, accepted = self._x, self.coefs[subset].copy(), self.coefs[subset]
        predictor, residual, rows = self._predictors[subset], self._residuals[subset], self._risk_sets[subset]
        best, error, loglik = np.inf, np.inf, self._logliks[subset]
        for step in range(1, _MAX_STEPS):
            objective = penalty * np.abs(beta).sum() - loglik
            if -np.inf < objective <= best + 1e-12 * abs(best) and np.isfinite(residual).all():
                best, accepted[:], self._logliks[subset] = objective, beta, loglik
                if subset not in self._information or step % _STEPS_PER_INFORMATION == 0:
                    self._information[subset] = information(x, predictor, *rows)
                enough = tolerance * penalty
                error = newton_step(self._information[subset], x @ residual, penalty, enough, beta) / penalty
                if error <= tolerance:
                    break
            else:  # the step overshot
                beta = (beta + accepted) / 2
            np.matmul(beta, x, out=predictor)
            loglik = _partial_likelihood(predictor, *rows, residual, np.empty_like(residual))
        return error

    def move_to(self, penalty: float, tolerance: float) -> float:
        return max(self._newton(subset, penalty * size, tolerance) for subset, size in enumerate(self._sizes))
