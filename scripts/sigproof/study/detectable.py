"""How strong a signal this cohort could have found, from signals planted in its own expression.

A signal is the mean of some co-expressed genes. The cohort's own outcomes are dealt out to follow it more or less
closely, so the numbers of patients and events, and the censoring, stay as they are.
"""

import numpy as np
from scipy.special import logit

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.forecast import OddsForecast
from sigproof.stats.scaling import standardized
from sigproof.study.reruns import CrossValidations
from sigproof.study.shuffle import cells_of, exchanges
from sigproof.study.views import Views
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL

POWER, GENES = 0.8, 20
_NULL_RUNS, _PLANTED_RUNS, _BATCH, _MOST_VARIABLE = 100, 150, 50, 5_000


def _signals(values: Floats, rng: np.random.Generator) -> Floats:
    """Runs × patients. Each is built around one of the more variable genes."""
    genes = standardized(values, np.float32)[0]
    ties = genes[rng.integers(len(genes), size=_PLANTED_RUNS)] @ genes.T
    members = np.argsort(-np.abs(ties))[:, : min(GENES, max(len(genes) // 10, 1))]
    signals = np.einsum("rg,rgp->rp", np.sign(np.take_along_axis(ties, members, 1)), genes[members]).astype(
        np.float64
    )
    return signals / signals.std(axis=1, keepdims=True).clip(1e-12)


def _following(latent: Floats, residuals: Floats, cells: Integers) -> Integers:
    """The order of the outcomes that gives, in each cell, the highest to the patient with the highest latent value."""
    order = np.empty(len(cells), np.intp)
    order[np.lexsort((latent, cells))] = np.lexsort((residuals, cells))
    return order


def detectable(study: Study, cohort: Cohort, model: str, again: CrossValidations) -> float:
    """The true primary measure that would be found four times in five, or NaN if no planted one is."""
    task, patients, rng = task_of(study, cohort), Patients.of(cohort), np.random.default_rng([study.seed, 2])
    cells, residuals = cells_of(task, cohort, "plain"), task.endpoint.residuals(patients)
    signals = _signals(Views(study, cohort, np.ones(len(cells), bool)).most_variable(_MOST_VARIABLE), rng)
    share = np.linspace(0.05, 0.98, _PLANTED_RUNS)[:, None]
    latent = share * task.expressed(signals, patients) + np.sqrt(1 - share**2) * rng.normal(
        size=signals.shape
    )
    planted = [_following(each, residuals, cells) for each in latent]
    orders = np.vstack([exchanges(cells, rng, _NULL_RUNS), planted])
    runs = again.under("plain", [model], np.split(orders, len(orders) // _BATCH))
    null, found = np.split(np.array([run[model, task.primary, EVERYONE] for run in runs]), [_NULL_RUNS])  # type: ignore[index]

    def truth(signal: Floats, order: Integers) -> float:
        moved = Patients(patients.columns | patients.take(order).outcome, patients.covariates[:, :0])
        return task.statistics(Calls(moved, cells, signal, signal > 0), "estimate")[task.primary, EVERYONE]

    truths, hits = np.array(list(map(truth, signals, planted))), found > np.quantile(null, 1 - LEVEL)
    curve = OddsForecast().fit({"response": hits}, truths[:, None], np.zeros(len(hits), np.intp))
    needed = (
        curve.centre[0] + (logit(POWER) - curve.intercept) / curve.coefs[0] if curve.coefs[0] > 0 else np.inf
    )
    if needed > truths.max():
        return np.nan
    return float(task.primary.from_statistic(needed))
