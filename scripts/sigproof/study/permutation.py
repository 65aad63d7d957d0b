"""Permutation tests of the whole pipeline, stopped early when the p-value is plainly large."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.kernels.parallel import with_progress
from sigproof.models.plan import families_of, models_of
from sigproof.models.registry import MODELS
from sigproof.study.detectable import detectable
from sigproof.study.jobs import OTHER_SEEDS, Part, batches_of
from sigproof.study.predictions import Predictions
from sigproof.study.reruns import CrossValidations
from sigproof.study.shuffle import Shuffles, shuffled
from sigproof.study.splits import with_seed
from sigproof.study.statistics import Draws, Run, Tested, statistics_of, still_open, tests_of
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL

MOST_PATIENTS_FOR_SEEDS = 2_000  # with more, the seed hardly moves the result


class Reruns(NamedTuple):
    permutations: dict[str, Draws]  # by scheme
    seeds: Draws
    detectable: float | None = None  # see study/detectable.py

    @classmethod
    def joined(cls, parts: Iterable["Reruns"]) -> "Reruns":
        whole = cls({}, {})
        for part in parts:
            whole = (
                whole._replace(seeds=part.seeds, detectable=part.detectable)
                if part.seeds or part.detectable
                else whole
            )
            for scheme, draws in part.permutations.items():
                whole.permutations.setdefault(scheme, {}).update(draws)
        return whole


def _once(study: Study, cohort: Cohort, scheme: str, models: list[str], n_jobs: int) -> Run:
    unmoved = np.arange(len(cohort.samples))[None]
    return CrossValidations(study, cohort, models, n_jobs).under(scheme, models, [unmoved])[0]


def _under_other_seeds(study: Study, cohort: Cohort, n_jobs: int) -> Draws:
    """The primary measure when folds, unless they are fixed, and models are drawn afresh."""
    found: Draws = {}
    if len(cohort.samples) > MOST_PATIENTS_FOR_SEEDS:
        return found
    fixed = study.splits or study.cohorts
    for seed in range(study.seed + 1, study.seed + 1 + OTHER_SEEDS):
        again = (study.model_copy(update={"seed": seed}), cohort) if fixed else with_seed(study, cohort, seed)
        found[seed] = _once(*again, "estimate", list(families_of(study)[0].models), n_jobs)
    return found


def rerun(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    part: Part,
    earlier: Reruns | None = None,
    n_jobs: int = 1,
) -> Reruns:
    """This part of the reruns, less the permutations that the `earlier` ones have made needless."""
    found = Reruns({}, _under_other_seeds(study, cohort, n_jobs) if part.seeds else {})
    task, families, calls = (
        task_of(study, cohort),
        families_of(study),
        predictions.calls(study, cohort, np.empty(0)),
    )
    again = CrossValidations(study, cohort, list(models_of(study)), n_jobs)
    for scheme in part.schemes:
        observed, shuffles = statistics_of(task, calls, scheme), Shuffles(study, cohort, scheme)
        known = earlier.permutations.get(scheme, {}) if earlier else {}
        draws = found.permutations[scheme] = {}
        # A fold that is too large to keep is prepared once for all, which forgoes stopping early.
        batches = batches_of(part.start, part.stop)
        rounds = [[batch] for batch in batches] if again.holds_folds else [batches[:10], batches[10:]]
        for batches in with_progress(rounds, "Permutations", len(rounds)):
            if not batches or not (models := still_open(families, observed, known | draws, batches[0].start)):
                break
            numbers = [number for batch in batches for number in batch]
            if shuffles.keep_folds:
                runs = again.under(
                    scheme, models, [np.array(list(map(shuffles.order, batch))) for batch in batches]
                )
            else:
                runs = [
                    _once(study, shuffled(study, cohort, scheme, number), scheme, models, n_jobs)
                    for number in numbers
                ]
            draws |= zip(numbers, runs, strict=True)
    model, scheme = families[0].models[0], study.schemes[0]
    if not (part.seeds and MODELS[model].leads):
        return found
    so_far = Reruns.joined([found, earlier] if earlier else [found]).permutations.get(scheme, {})
    tests = tests_of(families, scheme, statistics_of(task, calls, scheme), so_far)
    test = tests[
        Tested(model, task.primary, EVERYONE)
    ]  # without its permutations, this job cannot tell that it is shown
    return found if test.p <= LEVEL else found._replace(detectable=detectable(study, cohort, model, again))
