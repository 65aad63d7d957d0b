"""Permutation tests of the whole pipeline, stopped early when the p-value is plainly large."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.kernels.parallel import with_progress
from sigproof.study.jobs import OTHER_SEEDS, Part
from sigproof.study.predictions import Predictions
from sigproof.study.shuffle import shuffled
from sigproof.study.splits import with_seed
from sigproof.tasks.estimate import Group, Measure
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Test

ENOUGH_EXCEEDANCES = 10
_ROUNDING = 1e-12
_LEAST_SPREAD = 0.5  # as a share of the noisiest model's


class Tested(NamedTuple):
    model: str
    measure: Measure
    group: Group


Run = dict[Tested, float]  # the statistics of one cross-validation; higher is stronger evidence
Draws = dict[int, Run]  # by the number of the permutation, or by seed


class Reruns(NamedTuple):
    permutations: dict[str, Draws]  # by scheme
    seeds: Draws

    @classmethod
    def joined(cls, parts: Iterable["Reruns"]) -> "Reruns":
        whole = cls({}, {})
        for part in parts:
            whole.seeds.update(part.seeds)
            for scheme, draws in part.permutations.items():
                whole.permutations.setdefault(scheme, {}).update(draws)
        return whole


def statistics_of(study: Study, cohort: Cohort, predictions: Predictions, scheme: str) -> Run:
    """Averaged over repeats."""
    task = task_of(study, cohort)
    run: Run = {}
    for model, repeats in predictions.calls(study, cohort, np.empty(0)).items():
        each = [task.statistics(calls, scheme) for calls in repeats]
        run |= {Tested(model, *test): float(np.mean([found[test] for found in each])) for test in each[0]}
    return run


def _rerun(study: Study, cohort: Cohort, scheme: str, n_jobs: int) -> Run:
    from sigproof.study.cross_validation import cross_validate

    return statistics_of(study, cohort, cross_validate(study, cohort, n_jobs, details=False), scheme)


def _settled(observed: Run, runs: Collection[Run]) -> bool:
    return all(
        sum(run[test] >= value - _ROUNDING for run in runs) >= ENOUGH_EXCEEDANCES
        for test, value in observed.items()
    )


def permute(
    study: Study, cohort: Cohort, scheme: str, observed: Run, numbers: range, earlier: Draws, n_jobs: int = 1
) -> Draws:
    """These permutations, up to the one that settles every test given the `earlier` ones."""
    draws: Draws = {}
    for number in with_progress(numbers, "Permutations", len(numbers)):
        if _settled(observed, (earlier | draws).values()):
            break
        draws[number] = _rerun(study, shuffled(study, cohort, scheme, number), scheme, n_jobs)
    return draws


def under_other_seeds(study: Study, cohort: Cohort, scheme: str, n_jobs: int = 1) -> Draws:
    """The test statistics when folds, unless they are fixed, and models are drawn afresh."""
    seeds = range(study.seed + 1, study.seed + 1 + OTHER_SEEDS)
    reseeded = {
        seed: (study.model_copy(update={"seed": seed}), cohort)
        if study.splits
        else with_seed(study, cohort, seed)
        for seed in seeds
    }
    return {seed: _rerun(*again, scheme, n_jobs) for seed, again in reseeded.items()}


def rerun(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    part: Part,
    earlier: Reruns | None = None,
    n_jobs: int = 1,
) -> Reruns:
    draws = {}
    for scheme in part.schemes:
        observed = statistics_of(study, cohort, predictions, scheme)
        known = earlier.permutations.get(scheme, {}) if earlier else {}
        draws[scheme] = permute(study, cohort, scheme, observed, range(part.start, part.stop), known, n_jobs)
    return Reruns(draws, under_other_seeds(study, cohort, part.seeds, n_jobs) if part.seeds else {})


def sequential_p(exceeds: Sequence[bool] | NDArray[np.bool_]) -> tuple[float, int]:
    """Besag and Clifford's (1991) p-value, and how many permutations it took."""
    hits = np.flatnonzero(exceeds)
    if len(hits) >= ENOUGH_EXCEEDANCES:
        used = int(hits[ENOUGH_EXCEEDANCES - 1]) + 1
        return ENOUGH_EXCEEDANCES / used, used
    return (1 + len(hits)) / (1 + len(exceeds)), len(exceeds)


def _by_largest_statistic(runs: Floats) -> Floats:
    """Westfall and Young's p-values, from runs × models with the real run first."""
    # Standardised over the real and shuffled runs alike, so that a noisy model cannot drown a steady one. The floor
    # is for a model that is constant in most runs, whose least stir would otherwise outrank any real signal.
    spread = runs.std(axis=0)
    standard = (runs - runs.mean(axis=0)) / np.maximum(spread, max(_LEAST_SPREAD * spread.max(), _ROUNDING))
    return (standard.max(axis=1, keepdims=True) >= standard[0] - _ROUNDING).mean(axis=0)


def tests_of(
    scheme: str, observed: Run, draws: Draws, limit: int, tried: Collection[str]
) -> dict[Tested, Test]:
    """`p_adjusted` allows for choosing among the models in `tried`."""
    kept: list[Run] = []
    while len(kept) < limit and not _settled(
        observed, kept
    ):  # where one job working alone would have stopped
        kept.append(draws[len(kept) + 1])
    tests = {}
    for tested, value in observed.items():
        null = np.array([run[tested] for run in kept])
        p, used = sequential_p(null >= value - _ROUNDING)
        rivals = [tested._replace(model=model) for model in tried if tested.model in tried]
        family = [tested, *(rival for rival in rivals if rival in observed and rival != tested)]
        runs = np.array([[run[member] for member in family] for run in (observed, *kept)])
        adjusted = max(p, _by_largest_statistic(runs)[0]) if len(family) > 1 else p
        tests[tested] = Test(scheme, value, null, p, used, adjusted)
    return tests
