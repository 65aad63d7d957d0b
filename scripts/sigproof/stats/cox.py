"""Cox regression with Efron's rule for ties, and the test of proportional hazards, as in R's survival 3."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, ndtr

from sigproof.arrays import Floats, Integers
from sigproof.data.outcomes import check_survival
from sigproof.errors import InputError
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.stats.cox_kernel import fit_models, tie_groups
from sigproof.stats.curves import group_codes, kaplan_meier

_PROBES_PER_BLOCK = 512


@dataclass(frozen=True, eq=False)
class CoxFit:
    """One entry per covariate. All are NaN for one that is constant, repeats earlier ones or diverges."""

    coef: Floats  # log hazard ratios
    covariance: Floats
    loglik: float

    @property
    def estimable(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.coef)

    @property
    def se(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def p(self) -> Floats:
        """Two-sided Wald p-values."""
        return two_sided_p(self.coef / self.se)


class SchoenfeldTest(NamedTuple):
    chisq: Floats  # per covariate, on 1 degree of freedom
    p: Floats


def risk_sets(time: Floats, event: NDArray[np.bool_], strata: Any = None) -> tuple[Integers, Integers]:
    """The order in which patients join the risk sets, and its `tie_groups`."""
    codes = group_codes(strata, time, "strata")
    order = np.lexsort((event, -time, codes))
    return order, tie_groups(order, time, event, codes)


def _matrix(X: ArrayLike, time: Floats) -> NDArray[Any]:
    values = np.asarray(X)
    if values.ndim not in (1, 2) or len(values) != len(time):
        raise InputError(f"X needs one row for each of the {len(time)} patients; got {values.shape}.")
    return values[:, None] if values.ndim == 1 else values


def _one_model(X: ArrayLike, time: Floats) -> Floats:
    values = _matrix(X, time)[:, :, None].astype(np.float64, order="C")
    if not np.isfinite(values).all():
        raise InputError("A Cox model's covariates have missing or infinite values. Remove those patients.")
    return values


def _time_weights(time: Floats, event: NDArray[np.bool_]) -> Floats:
    """1, g and g² per patient, where g is time on the Kaplan-Meier scale, centred on the events."""
    g = 1 - kaplan_meier(time, event).before(time)
    g = g - g[event].mean() if event.any() and np.ptp(g[event]) else np.zeros(len(g))
    return np.array([np.ones(len(g)), g, g * g])


def _trend_chisq(results: Floats) -> Floats:
    """Models × covariates score statistics for adding covariate × g(time)."""
    covariance, cross, information = (results[:, row, 1:] for row in range(3))
    variance = (information - cross @ covariance @ cross).diagonal(axis1=1, axis2=2)
    informative = variance > 1e-9 * np.abs(information.diagonal(axis1=1, axis2=2))
    return results[:, 1, 0] ** 2 / np.where(informative, variance, np.nan)


def cox_fit(time: ArrayLike, event: ArrayLike, X: ArrayLike, strata: ArrayLike | None = None) -> CoxFit:
    """One model on the columns of X (patients × covariates, or one vector), with a baseline per stratum."""
    time, event = check_survival(time, event)
    logliks, coefs, results = fit_models(
        _one_model(X, time), *risk_sets(time, event, strata), np.ones((1, len(time)))
    )
    blank = coefs[0] * 0
    return CoxFit(coefs[0], results[0, 0, 1:] + blank + blank[:, None], float(logliks[0]))


def schoenfeld_test(
    time: ArrayLike, event: ArrayLike, X: ArrayLike, strata: ArrayLike | None = None
) -> SchoenfeldTest:
    """The score test that each log hazard ratio is constant in time, as cox.zph (Grambsch and Therneau 1994)."""
    time, event = check_survival(time, event)
    order, groups = risk_sets(time, event, strata)
    weights = _time_weights(time[order], event[order])
    _, coefs, results = fit_models(_one_model(X, time), order, groups, weights)
    chisq = np.where(np.isnan(coefs[0]), np.nan, _trend_chisq(results)[0])
    return SchoenfeldTest(chisq, chdtrc(1, chisq))


def cox_screen(
    time: ArrayLike, event: ArrayLike, X: Any, strata: ArrayLike | None = None, n_jobs: int | None = None
) -> pd.DataFrame:
    """`coef`, `se`, `p` and `schoenfeld_p` of each column of X on its own.

    NaN for a column that is constant, has missing values or separates the outcomes.
    """
    time, event = check_survival(time, event)
    values = _matrix(X, time)
    order, groups = risk_sets(time, event, strata)
    weights = _time_weights(time[order], event[order])
    table = np.empty((values.shape[1], 4))

    def screen(block: slice) -> None:
        probes = values[:, None, block].astype(np.float64, order="C")
        _, coefs, results = fit_models(probes, order, groups, weights)
        coef = coefs[:, 0]
        se = np.sqrt(results[:, 0, 1, 0] + coef * 0)
        trend = np.sqrt(_trend_chisq(results)[:, 0] + coef * 0)
        table[block] = np.column_stack([coef, se, two_sided_p(coef / se), two_sided_p(trend)])

    thread_map(screen, blocks(values.shape[1], _PROBES_PER_BLOCK), n_jobs)
    return pd.DataFrame(table, getattr(X, "columns", None), ["coef", "se", "p", "schoenfeld_p"])


def two_sided_p(z: Floats) -> Floats:
    return 2 * ndtr(-np.abs(z))
