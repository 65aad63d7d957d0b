"""Out-of-fold predictions: every model fitted without each fold, then applied to it."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.kernels.parallel import thread_map
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.study.jobs import all_quick
from sigproof.study.known import in_fold
from sigproof.study.predictions import Predictions
from sigproof.study.random_genes import RANDOM_SCORES, random_panels
from sigproof.study.splits import Fold, folds_of
from sigproof.study.training import Chunk, Training, training_on_everyone

MOST_VALUES_HELD = 120_000_000  # of expression, in all the folds that are in memory at once


def training_without(fold: Fold, study: Study, cohort: Cohort, n_jobs: int) -> Training:
    seed = np.random.SeedSequence([study.seed, abs(fold.repeat), fold.number]).generate_state(1)[0]
    return Training(study, cohort, ~fold.held_out, int(seed), n_jobs)


def validate_fold(
    fold: Fold,
    study: Study,
    cohort: Cohort,
    n_jobs: int = 1,
    chunks: Sequence[Chunk] = (),
    details: bool = True,
) -> Predictions:
    """Scores for the held-out patients and, with `details`, their risks and the tables that explain each fit."""
    known = [in_fold(study, cohort, fold)] if cohort.known else []
    if not study.trains:
        return known[0]
    training = training_without(fold, study, cohort, n_jobs)
    endpoint, parts = training.task.endpoint, []
    times = endpoint.times(study, cohort.samples) if details else np.empty(0)
    fits = {name: training.fit(name, fold.inner, chunks) for name in models_of(study)}
    lesson = next((fit.reference for name, fit in fits.items() if MODELS[name].leads), None)
    for name, (signature, reference) in fits.items():
        estimator = signature.estimator
        held_out = training.inputs(estimator, fold.held_out)
        part = Predictions.by(signature, held_out, cohort.covariates, times)
        if details:
            fit = (len(reference), len(signature.features), estimator.no_signature_)
            part.fits = pd.DataFrame([fit], columns=["patients", "features", "no_signature"])
            part.cuts = pd.DataFrame(
                endpoint.cuts(training.patients, reference).items(), columns=["cost", "threshold"]
            )
            part.details = estimator.details()
            if hasattr(estimator, "nested_scores"):
                by_size = estimator.nested_scores(held_out).rename_axis(index="sample", columns="genes")
                part.details["by_size"] = by_size.stack().reset_index(name="score")
                random = random_panels(training, signature, reference if lesson is None else lesson, held_out)
                part.details |= {} if random is None else {RANDOM_SCORES: random}
            if study.procedure.scores_training:
                part.details["training_predictions"] = signature.score_prepared(
                    training.inputs(estimator)
                ).reset_index()
        parts.append(part.labelled(name, fold.repeat, fold.name))
    return Predictions.joined(parts + known)


def folds_of_job(cohort: Cohort, job: int, jobs: int) -> list[Fold]:
    """Job 1, 2, … takes that fold in every repeat. A splits file with more folds than jobs shares them out."""
    return [fold for fold in folds_of(cohort.splits, cohort.samples.index) if (fold.number - job) % jobs == 0]


class TimedFold(NamedTuple):
    predictions: Predictions
    seconds: float  # of CPU time


def timed_folds(
    folds: Sequence[Fold],
    study: Study,
    cohort: Cohort,
    n_jobs: int,
    chunks: Sequence[Sequence[Chunk]] = (),
    details: bool = True,
) -> list[TimedFold]:
    """Each of `chunks` has one share of the search for each of the folds."""
    # Quick models have no use for threads, so their folds run side by side if memory allows.
    at_once = n_jobs if all_quick(study) and cohort.expression.size * n_jobs <= MOST_VALUES_HELD else 1

    def validate(position: int) -> TimedFold:
        started, own = time.process_time(), [chunk[position] for chunk in chunks]
        predictions = validate_fold(folds[position], study, cohort, n_jobs // at_once, own, details)
        return TimedFold(predictions, time.process_time() - started)

    return thread_map(validate, range(len(folds)), at_once, "Folds")


def cross_validate(study: Study, cohort: Cohort, n_jobs: int = 1, details: bool = True) -> Predictions:
    folds = timed_folds(folds_of_job(cohort, 1, 1), study, cohort, n_jobs, details=details)
    return Predictions.joined([fold.predictions for fold in folds])


def fit_chunk(fold: Fold | None, study: Study, cohort: Cohort, chunk: int, chunks: int, n_jobs: int) -> Chunk:
    """One share of the gene sets, for each model that can split its search. No fold means everyone."""
    if fold is None:
        training = training_on_everyone(study, cohort, n_jobs)
    else:
        training = training_without(fold, study, cohort, n_jobs)
    names = [name for name in models_of(study) if MODELS[name].chunked]
    return {name: training.fit_chunk(name, fold and fold.inner, chunk, chunks) for name in names}
