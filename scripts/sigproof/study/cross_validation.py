"""Out-of-fold predictions: every model fitted without each fold, then applied to it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import MODELS, models_of
from sigproof.signature.scoring import Signature
from sigproof.study.fold_tables import Tables, join_tables, survival_table
from sigproof.study.horizon import evaluation_times
from sigproof.study.splits import Fold, folds_of
from sigproof.study.training import Chunk, Training, training_on_everyone

BALANCES = (0.1, 0.25, 1.0, 4.0, 10.0)


def training_without(fold: Fold, study: Study, cohort: Cohort, n_jobs: int) -> Training:
    seed = np.random.SeedSequence([study.seed, abs(fold.repeat), fold.number]).generate_state(1)[0]
    return Training(study, cohort, ~fold.held_out, int(seed), n_jobs)


def _details(training: Training, signature: Signature, held_out: pd.DataFrame) -> Tables:
    study, estimator = training.study, signature.estimator
    fit = {
        "patients": len(training.y),
        "features": len(signature.features),
        "no_signature": estimator.no_signature_,
    }
    tables = {"fits": pd.DataFrame([fit]), **estimator.details()}
    if study.task == "benefit":
        trained_on = training.inputs(estimator, training.features)
        tables["training_predictions"] = signature.score_prepared(trained_on).reset_index()
    if study.task == "response":
        scores = training.scores(estimator)
        thresholds = [training.threshold(scores, balance) for balance in BALANCES]
        tables["thresholds"] = pd.DataFrame({"balance": BALANCES, "threshold": thresholds})
    if study.task == "survival" and hasattr(estimator, "predict_survival"):
        tables["survival"] = survival_table(
            estimator, held_out, evaluation_times(study, training.cohort.samples)
        )
    return tables


def validate_fold(
    fold: Fold,
    study: Study,
    cohort: Cohort,
    n_jobs: int = 1,
    chunks: Sequence[Chunk] = (),
    details: bool = True,
) -> Tables:
    """`predictions` for the held-out patients and, with `details`, the tables that explain each fit."""
    training = training_without(fold, study, cohort, n_jobs)
    features, parts = training.prepare(fold.held_out), []
    for name in models_of(study):
        signature = training.fit(name, fold.inner, chunks)
        held_out = training.inputs(signature.estimator, features)
        tables = {"predictions": signature.score_prepared(held_out).reset_index()}
        tables |= _details(training, signature, held_out) if details else {}
        labels = {"model": name, "repeat": fold.repeat, "fold": fold.name}
        parts.append({key: table.assign(**labels)[[*labels, *table]] for key, table in tables.items()})
    return join_tables(parts)


def fit_chunk(fold: Fold | None, study: Study, cohort: Cohort, chunk: int, chunks: int, n_jobs: int) -> Chunk:
    """One share of the gene sets, for each model that can split its search. No fold means everyone."""
    if fold is None:
        training = training_on_everyone(study, cohort, n_jobs)
    else:
        training = training_without(fold, study, cohort, n_jobs)
    names = [name for name in models_of(study) if MODELS[name].chunked]
    return {name: training.fit_chunk(name, fold and fold.inner, chunk, chunks) for name in names}


def folds_of_job(cohort: Cohort, job: int, jobs: int) -> list[Fold]:
    """Job 1, 2, … takes that fold in every repeat. A splits file with more folds than jobs shares them out."""
    return [fold for fold in folds_of(cohort.splits, cohort.samples.index) if (fold.number - job) % jobs == 0]


def cross_validate(study: Study, cohort: Cohort, n_jobs: int = 1, details: bool = True) -> Tables:
    folds = folds_of(cohort.splits, cohort.samples.index)
    return join_tables([validate_fold(fold, study, cohort, n_jobs, details=details) for fold in folds])
