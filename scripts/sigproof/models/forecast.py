"""Probabilities of an outcome, from a regression on a few columns such as a score and the covariates."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sigproof.arrays import Floats, Integers
from sigproof.stats.curves import baseline_grid, efron_baseline
from sigproof.stats.ridge import cox_ridge, logistic_ridge

Columns = Mapping[str, NDArray]  # the outcome's roles
_STEPS = 200


def time_steps(time: Floats, ended: NDArray | None = None) -> Floats:
    return baseline_grid(time.max(), _STEPS, () if ended is None else time[ended > 0])


class Forecast:
    """Strata have baselines of their own in the fit. A new patient has none, so gets the cohort's."""

    coefs: Floats
    centre: Floats

    @staticmethod
    def _ridge(outcomes: Columns, designs: Floats, strata: Integers) -> Floats:
        raise NotImplementedError

    @classmethod
    def coefficients(cls, outcomes: Columns, designs: Floats, strata: Integers, sign: int = 0) -> Floats:
        """Runs × columns. With `sign`, the first column is left out where its effect goes the other way."""
        coefs = cls._ridge(outcomes, designs, strata)
        if sign and (wrong := sign * coefs[:, 0] < 0).any():
            coefs[wrong, 0] = 0
            again = {role: column[wrong] for role, column in outcomes.items()}
            coefs[wrong, 1:] = cls._ridge(again, designs[wrong, :, 1:], strata)
        return coefs

    def fit(self, outcome: Columns, design: Floats, strata: Integers, sign: int = 0) -> Self:
        self.centre = design.mean(axis=0)
        self.coefs = self.coefficients(
            {role: column[None] for role, column in outcome.items()}, design[None], strata, sign
        )[0]
        return self

    def linear(self, design: Floats, coefs: Floats | None = None) -> Floats:
        # A matrix product may round equal rows differently, which would break ties between equal patients.
        return np.multiply(design - self.centre, self.coefs if coefs is None else coefs, order="C").sum(
            axis=1
        )

    def risks(self, design: Floats, times: Floats) -> Floats:
        """Patients × times: the chance of the outcome."""
        raise NotImplementedError


class OddsForecast(Forecast):
    @staticmethod
    def _ridge(outcomes: Columns, designs: Floats, strata: Integers) -> Floats:
        return logistic_ridge(outcomes["response"], designs, strata)[0]

    def fit(self, outcome: Columns, design: Floats, strata: Integers, sign: int = 0) -> Self:
        from scipy.optimize import brentq

        linear = super().fit(outcome, design, strata, sign).linear(design)
        rate = np.clip(outcome["response"].mean(), 1e-3, 1 - 1e-3)
        self.intercept = brentq(lambda level: expit(level + linear).mean() - rate, -50, 50)
        return self

    def risks(self, design: Floats, times: Floats) -> Floats:
        return np.repeat(expit(self.intercept + self.linear(design))[:, None], len(times), axis=1)


class HazardForecast(Forecast):
    """With competing events, a second cause-specific model turns the hazard into a cumulative incidence."""

    @staticmethod
    def _ridge(outcomes: Columns, designs: Floats, strata: Integers) -> Floats:
        return cox_ridge(outcomes["time"], outcomes["event"], designs, strata)

    def fit(self, outcome: Columns, design: Floats, strata: Integers, sign: int = 0) -> Self:
        super().fit(outcome, design, strata, sign)
        time, competing = outcome["time"], outcome.get("competing", np.zeros(len(design), int))
        self.competing_coefs = cox_ridge(time[None], competing[None], design[None], strata)[0]
        self.grid = time_steps(time, outcome["event"] + competing)
        self.hazard, self.competing_hazard = (
            efron_baseline(time, event, self.linear(design, coefs), other).at(self.grid)
            for event, other, coefs in (
                (outcome["event"], competing, self.coefs),
                (competing, outcome["event"], self.competing_coefs),
            )
        )
        return self

    def risks(self, design: Floats, times: Floats) -> Floats:
        own, other = (
            np.exp(self.linear(design, coefs).clip(-30, 30))[:, None] * np.diff(hazard, prepend=0)
            for coefs, hazard in ((self.coefs, self.hazard), (self.competing_coefs, self.competing_hazard))
        )
        both = own + other
        leaving = np.diff(-np.expm1(-both.cumsum(axis=1)), prepend=0)
        incidence = (leaving * np.divide(own, both, out=np.zeros_like(own), where=both > 0)).cumsum(axis=1)
        return np.array([np.interp(times, self.grid, row) for row in incidence]).reshape(
            len(design), len(times)
        )
