"""Permutation tests of the whole pipeline, stopped early when the p-value is plainly large."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.kernels.parallel import with_progress
from sigproof.study.metrics import TEST, statistics_of
from sigproof.study.permutation_jobs import OTHER_SEEDS, schemes_of
from sigproof.study.shuffle import shuffled
from sigproof.study.splits import with_seed

ENOUGH_EXCEEDANCES = 10
_ROUNDING = 1e-12
_LEAST_SPREAD = 0.5  # as a share of the noisiest model's

# By permutation number, the statistics in the order of the observed ones.
Draws = dict[int, NDArray[np.float64]]


def _rerun(study: Study, cohort: Cohort, scheme: str, n_jobs: int) -> pd.Series:
    from sigproof.study.cross_validation import cross_validate

    return statistics_of(study, cohort, cross_validate(study, cohort, n_jobs, details=False), scheme)


def _settled(observed: pd.Series, draws: Iterable[NDArray[np.float64]]) -> bool:
    return bool(np.all(sum(draw >= observed.to_numpy() - _ROUNDING for draw in draws) >= ENOUGH_EXCEEDANCES))


def permute(
    study: Study,
    cohort: Cohort,
    scheme: str,
    observed: pd.Series,
    numbers: range,
    earlier: Draws,
    n_jobs: int = 1,
) -> Draws:
    """These permutations, up to the one that settles every test given the `earlier` ones."""
    draws: Draws = {}
    for number in with_progress(numbers, "Permutations", len(numbers)):
        if _settled(observed, [*earlier.values(), *draws.values()]):
            break
        statistics = _rerun(study, shuffled(study, cohort, scheme, number), scheme, n_jobs)
        draws[number] = statistics[observed.index].to_numpy()
    return draws


def sequential_p(exceeds: Sequence[bool] | NDArray[np.bool_]) -> tuple[float, int]:
    """Besag and Clifford's (1991) p-value, and how many permutations it took."""
    hits = np.flatnonzero(exceeds)
    if len(hits) >= ENOUGH_EXCEEDANCES:
        used = int(hits[ENOUGH_EXCEEDANCES - 1]) + 1
        return ENOUGH_EXCEEDANCES / used, used
    return (1 + len(hits)) / (1 + len(exceeds)), len(exceeds)


def null_draws(observed: pd.Series, draws: Draws, limit: int) -> NDArray[np.float64]:
    """Permutations × tests, up to where one job working alone would have stopped."""
    kept: list[NDArray[np.float64]] = []
    while len(kept) < limit and not _settled(observed, kept):
        kept.append(draws[len(kept) + 1])
    return np.array(kept)


def _by_largest_statistic(runs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Westfall and Young's p-values, from runs × models with the real run first."""
    # Standardised over the real and shuffled runs alike, so that a noisy model cannot drown a steady one. The floor
    # is for a model that is constant in most runs, whose least stir would otherwise outrank any real signal.
    spread = runs.std(axis=0)
    standard = (runs - runs.mean(axis=0)) / np.maximum(spread, max(_LEAST_SPREAD * spread.max(), _ROUNDING))
    return (standard.max(axis=1, keepdims=True) >= standard[0] - _ROUNDING).mean(axis=0)


def p_values(observed: pd.Series, null: NDArray[np.float64], tried: Collection[str]) -> pd.DataFrame:
    """One-sided, by test. `p_adjusted` allows for choosing among the models in `tried`."""
    table, runs = observed.rename("statistic").reset_index(), np.vstack([observed, null])
    exceeds = null >= observed.to_numpy() - _ROUNDING
    table[["p", "permutations"]] = [sequential_p(column) for column in exceeds.T]
    table["p_adjusted"] = table["p"]
    for _, family in table[table["model"].isin(tried)].groupby(TEST[1:]):
        if len(family) > 1:
            adjusted = _by_largest_statistic(runs[:, family.index])
            table.loc[family.index, "p_adjusted"] = np.maximum(adjusted, family["p"])
    return table.astype({"permutations": int}).assign(shuffled_mean=null.mean(axis=0))


def under_other_seeds(study: Study, cohort: Cohort, n_jobs: int = 1) -> pd.DataFrame:
    """The test statistics when folds, unless they are fixed, and models are drawn afresh."""
    scheme, runs = schemes_of(study.model_copy(update={"permutations": 1}))[0], []
    for seed in range(study.seed + 1, study.seed + 1 + OTHER_SEEDS):
        reseeded = (
            (study.model_copy(update={"seed": seed}), cohort)
            if study.splits
            else with_seed(study, cohort, seed)
        )
        statistics = _rerun(*reseeded, scheme, n_jobs)
        runs.append(statistics.reset_index().assign(seed=seed))
    return pd.concat(runs, ignore_index=True)
