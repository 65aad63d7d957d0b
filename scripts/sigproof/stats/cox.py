"""Cox regression with Efron's rule for ties, and the test of proportional hazards, as in R's survival 3."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, ndtr

from sigproof.data.outcomes import check_survival
from sigproof.errors import InputError
from sigproof.parallel import blocks, thread_map
from sigproof.stats.cox_kernel import Integers, fit_models, tie_groups
from sigproof.stats.curves import Floats, group_codes, kaplan_meier

Transform = Literal["km", "rank", "identity"]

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
    global_chisq: float
    global_p: float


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


def _time_weights(time: Floats, event: NDArray[np.bool_], transform: Transform) -> Floats:
    """1, g and g² per patient, where g is the transformed time, centred on the events."""
    if transform == "km":
        g = 1 - kaplan_meier(time, event).before(time)
    elif transform in ("rank", "identity"):
        g = pd.Series(time).rank().to_numpy() if transform == "rank" else time
    else:
        raise InputError(f"transform must be 'km', 'rank' or 'identity'; got {transform!r}.")
    g = g - g[event].mean() if len(np.unique(g[event])) > 1 else np.zeros(len(g))
    return g ** np.arange(3)[:, None]


def _trend_scores(results: Floats) -> tuple[Floats, Floats, Floats]:
    """Per model, the score for adding covariate × g(time), its variance matrix and the χ² per covariate."""
    covariance, cross, information = (results[:, row, 1:] for row in range(3))
    score, variance = results[:, 1, 0], information - cross @ covariance @ cross
    own = variance.diagonal(axis1=1, axis2=2)
    informative = own > 1e-9 * np.abs(information.diagonal(axis1=1, axis2=2))
    return score, variance, score**2 / np.where(informative, own, np.nan)


def cox_fit(time: ArrayLike, event: ArrayLike, X: ArrayLike, strata: ArrayLike | None = None) -> CoxFit:
    """One model on the columns of X (patients × covariates, or one vector), with a baseline per stratum."""
    time, event = check_survival(time, event)
    logliks, coefs, results = fit_models(
        _one_model(X, time), *risk_sets(time, event, strata), np.ones((1, len(time)))
    )
    blank = coefs[0] * 0
    return CoxFit(coefs[0], results[0, 0, 1:] + blank + blank[:, None], float(logliks[0]))


def schoenfeld_test(
    time: ArrayLike,
    event: ArrayLike,
    X: ArrayLike,
    strata: ArrayLike | None = None,
    transform: Transform = "km",
) -> SchoenfeldTest:
    """The score test that each log hazard ratio is constant in time, as cox.zph (Grambsch and Therneau 1994).

    The global test covers the covariates that have a test of their own.
    """
    time, event = check_survival(time, event)
    order, groups = risk_sets(time, event, strata)
    weights = _time_weights(time, event, transform).take(order, axis=1)
    _, coefs, results = fit_models(_one_model(X, time), order, groups, weights)
    score, variance, chisq = (part[0] for part in _trend_scores(results))
    chisq = np.where(np.isnan(coefs[0]), np.nan, chisq)
    tested = np.flatnonzero(~np.isnan(chisq))
    sd = np.sqrt(variance[tested, tested])
    z, correlation = score[tested] / sd, variance[np.ix_(tested, tested)] / np.outer(sd, sd)
    solvable = len(tested) and np.linalg.eigvalsh(correlation)[0] > 1e-9
    overall = float(z @ np.linalg.solve(correlation, z)) if solvable else np.nan
    return SchoenfeldTest(chisq, chdtrc(1, chisq), overall, float(chdtrc(len(tested), overall)))


def cox_screen(
    time: ArrayLike, event: ArrayLike, X: Any, strata: ArrayLike | None = None, n_jobs: int | None = None
) -> pd.DataFrame:
    """`coef`, `se`, `p` and `schoenfeld_p` of each column of X on its own.

    NaN for a column that is constant, has missing values or separates the outcomes.
    """
    time, event = check_survival(time, event)
    values = _matrix(X, time)
    order, groups = risk_sets(time, event, strata)
    weights = _time_weights(time, event, "km").take(order, axis=1)
    table = np.empty((values.shape[1], 4))

    def screen(block: slice) -> None:
        probes = values[:, None, block].astype(np.float64, order="C")
        _, coefs, results = fit_models(probes, order, groups, weights)
        coef = coefs[:, 0]
        se = np.sqrt(results[:, 0, 1, 0] + coef * 0)
        trend = np.sqrt(_trend_scores(results)[2][:, 0] + coef * 0)
        table[block] = np.column_stack([coef, se, two_sided_p(coef / se), two_sided_p(trend)])

    thread_map(screen, blocks(values.shape[1], _PROBES_PER_BLOCK), n_jobs)
    return pd.DataFrame(table, getattr(X, "columns", None), ["coef", "se", "p", "schoenfeld_p"])


def two_sided_p(z: Floats) -> Floats:
    return 2 * ndtr(-np.abs(z))
