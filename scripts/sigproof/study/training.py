"""Fitting a study's preparation and models on some of its patients. Nothing here sees anyone else."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import signature as arguments_of
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError, suggest
from sigproof.models.registry import MODELS, models_of
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.freezing import frozen
from sigproof.signature.scoring import Signature, features_used, raw_scores
from sigproof.stats.percentiles import percentiles
from sigproof.tasks.lookup import task_of

Chunk = Mapping[str, Any]  # by model, what its `fit_chunk` gave


def new_estimator(name: str, study: Study, cohort: Cohort, seed: int, n_jobs: int) -> Any:
    """The model with the user's settings, and whatever it takes of what the study supplies."""
    model, settings = MODELS[name], models_of(study)[name]
    estimator_class = model.load()
    accepted = arguments_of(estimator_class).parameters
    supplied = {
        "random_state": seed,
        "n_jobs": n_jobs,
        "gene_sets": cohort.gene_sets,
        "covariates": list(cohort.covariates),
        "randomised": study.randomised,
    }
    settable = [key for key in accepted if key not in ("random_state", "n_jobs", "gene_sets", "treatment")]
    for key in settings:
        if key not in settable:
            cure = suggest(key, settable) if settable else "It takes none."
            raise InputError(f"The model {name} has no setting {key!r}. {cure}")
    return estimator_class(
        **{key: supplied[key] for key in supplied if key in accepted} | model.fixed | settings
    )


def check_models(study: Study, cohort: Cohort, chosen: NDArray[np.bool_]) -> None:
    """Raise what any model would about its settings or the number of these patients, before one is fitted."""
    for name in models_of(study):
        estimator = new_estimator(name, study, cohort, study.seed, 1)
        with _blaming(name):
            try:
                estimator.check_settings()
            except TypeError as error:
                raise InputError(f"a setting has the wrong type ({error}). Check its value.") from error
            estimator.check_outcome(task_of(study, cohort).target(cohort.samples[chosen]))


@contextmanager
def _blaming(model: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Model {model}: {error}") from error


class Training:
    """The patients marked in `chosen`, prepared from their own values alone unless a paper did otherwise."""

    def __init__(
        self, study: Study, cohort: Cohort, chosen: NDArray[np.bool_], seed: int, n_jobs: int
    ) -> None:
        self.study, self.cohort, self.seed, self.n_jobs = study, cohort, seed, n_jobs
        check_models(study, cohort, chosen)
        self.preparation = Preparation(study.normalize, study.reference_genes)
        expression, batch = cohort.expression, cohort.samples.get("batch")
        if study.procedure.prepare_on == "everyone":
            self.features = self.preparation.fit_transform(expression, batch)[chosen]
        else:
            self.features = self.preparation.fit_transform(expression, batch, rows=chosen)
        self.task = task_of(study, cohort)
        self.y = self.task.target(cohort.samples[chosen])

    def prepare(self, chosen: NDArray[np.bool_]) -> pd.DataFrame:
        return self.preparation.transform(
            self.cohort.expression, self.cohort.samples.get("batch"), rows=chosen
        )

    def inputs(self, estimator: Any, features: pd.DataFrame) -> pd.DataFrame:
        """The features, with the covariates beside them if the estimator reads any."""
        names = getattr(estimator, "covariates", None)
        return features.join(self.cohort.covariates[list(names)]) if names else features

    def _start(self, name: str, inner: pd.DataFrame | None) -> tuple[Any, pd.DataFrame, dict[str, Any]]:
        estimator = new_estimator(name, self.study, self.cohort, self.seed, self.n_jobs)
        takes_splits = inner is not None and "splits" in arguments_of(estimator.fit).parameters
        return estimator, self.inputs(estimator, self.features), {"splits": inner} if takes_splits else {}

    def fit_chunk(self, name: str, inner: pd.DataFrame | None, chunk: int, chunks: int) -> Any:
        estimator, X, options = self._start(name, inner)
        return estimator.fit_chunk(X, self.y, chunk, chunks, **options)

    def fit(self, name: str, inner: pd.DataFrame | None = None, chunks: Sequence[Chunk] = ()) -> Signature:
        estimator, X, options = self._start(name, inner)
        if chunks and name in chunks[0]:
            options["chunks"] = [chunk[name] for chunk in chunks]
        with _blaming(name):
            estimator.fit(X, self.y, **options)
        # Neither is needed for scoring: one is large, and the other would tie the stored bytes to the core count.
        estimator.set_params(**{key: None for key in ("gene_sets", "n_jobs") if key in vars(estimator)})
        scores = self.scores(estimator)
        used = set(features_used(estimator))
        covariates = {
            name: column.cat.categories.tolist() if column.dtype == "category" else None
            for name, column in self.cohort.covariates.items()
            if name in used
        }
        reference = scores[~np.isnan(scores)]  # a small forest may never leave a patient out of bag
        threshold = self.task.threshold(*self._ranked(estimator))
        return Signature(self.study.task, name, self.preparation, estimator, reference, threshold, covariates)

    def scores(self, estimator: Any) -> NDArray[np.float64]:
        """The training patients' raw scores: out of bag or leave-one-out where the model has those."""
        own = getattr(estimator, "training_scores_", None)
        if own is None:
            return raw_scores(self.study.task, estimator, self.inputs(estimator, self.features))
        return np.asarray(own, np.float64)

    def _ranked(self, estimator: Any) -> tuple[Any, NDArray[np.float64]]:
        """The outcomes and percentiles of the training patients who have a score."""
        scores = self.scores(estimator)
        known = ~np.isnan(scores)
        return self.y[known], percentiles(scores[known], scores[known])

    def cuts(self, estimator: Any) -> dict[float, float]:
        return self.task.cuts(*self._ranked(estimator))


def training_on_everyone(study: Study, cohort: Cohort, n_jobs: int) -> Training:
    return Training(study, cohort, np.ones(len(cohort.samples), bool), study.seed, n_jobs)


def fit_on_everyone(
    study: Study, cohort: Cohort, n_jobs: int = 1, chunks: Sequence[Chunk] = ()
) -> dict[str, Signature]:
    """The signatures to freeze, by model."""
    training = training_on_everyone(study, cohort, n_jobs)
    return {name: frozen(training.fit(name, None, chunks), study, cohort) for name in models_of(study)}
