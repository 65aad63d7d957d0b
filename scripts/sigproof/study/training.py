"""Fitting a study's preparation and models on some of its patients. Nothing here sees anyone else's outcome."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from inspect import signature as arguments_of
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.outlook import Outlook
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.models.reruns import Rerunner, Scores, remembering
from sigproof.signature.freezing import frozen
from sigproof.signature.scoring import Signature, features_used, raw_scores
from sigproof.stats.folds import stratified_folds
from sigproof.study.estimators import blaming, check_models, new_estimator
from sigproof.study.splits import Fold
from sigproof.study.views import Views
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of

Chunk = Mapping[str, Any]  # by model, what its `fit_chunk` gave
INNER_FOLDS = 5


class Fitted(NamedTuple):
    signature: Signature
    reference: Floats  # the training patients' scores, in their order


class Training:
    """The patients marked in `chosen`, prepared from their own values alone unless a paper did otherwise."""

    def __init__(
        self, study: Study, cohort: Cohort, chosen: NDArray[np.bool_], seed: int, n_jobs: int
    ) -> None:
        self.study, self.cohort, self.chosen, self.seed, self.n_jobs = study, cohort, chosen, seed, n_jobs
        self.task, self.encoder = task_of(study, cohort), CovariateEncoder().fit(cohort.covariates, chosen)
        check_models(study, cohort, chosen)
        self.views = Views(study, cohort, chosen)
        self._shared: dict[int, dict] = {}  # the models' common work, by the table that they learn from

    def of(self, cohort: Cohort) -> "Training":
        """The same prepared profiles with other outcomes."""
        other = copy(self)
        other.cohort, other.encoder = cohort, CovariateEncoder().fit(cohort.covariates, self.chosen)
        return other

    @property
    def features(self) -> pd.DataFrame:
        return self.views.training("scaled").features

    @property
    def y(self) -> Any:
        return self.task.target(self.cohort.samples[self.chosen], stratified=False)

    @property
    def patients(self) -> Patients:
        return Patients.of(self.cohort, self.encoder).take(self.chosen)

    def prepare(self, rows: NDArray[np.bool_]) -> pd.DataFrame:
        return self.views.new("scaled", rows)

    def _features_for(self, estimator: Any, rows: NDArray[np.bool_] | None = None) -> pd.DataFrame:
        """Of the training patients, or of other `rows`."""
        if estimator.form is None:
            return self.cohort.covariates.iloc[self.chosen if rows is None else rows, :0]
        return (
            self.views.training(estimator.form).features
            if rows is None
            else self.views.new(estimator.form, rows)
        )

    def inputs(self, estimator: Any, rows: NDArray[np.bool_] | None = None) -> pd.DataFrame:
        """The features, with the covariates beside them if the estimator reads any."""
        features, names = self._features_for(estimator, rows), getattr(estimator, "covariates", None)
        return features.join(self.cohort.covariates[list(names)]) if names else features

    def _start(
        self, name: str, inner: pd.DataFrame | None = None
    ) -> tuple[Any, pd.DataFrame, Any, dict[str, Any]]:
        estimator = new_estimator(name, self.study, self.cohort, self.seed, self.n_jobs)
        y = self.task.target(
            self.cohort.samples[self.chosen], estimator.takes_strata and not self.study.procedure.as_published
        )
        takes_splits = inner is not None and "splits" in arguments_of(estimator.fit).parameters
        return estimator, self.inputs(estimator), y, {"splits": inner} if takes_splits else {}

    def fit_chunk(self, name: str, inner: pd.DataFrame | None, chunk: int, chunks: int) -> Any:
        estimator, X, y, options = self._start(name, inner)
        return estimator.fit_chunk(X, y, chunk, chunks, **options)

    def _fitted_estimator(
        self, name: str, inner: pd.DataFrame | None, chunks: Sequence[Chunk] = ()
    ) -> tuple[Any, Floats]:
        estimator, X, y, options = self._start(name, inner)
        if "shared" in arguments_of(estimator.fit).parameters:
            options["shared"] = self._shared.setdefault(id(self._features_for(estimator)), {})
        if chunks and name in chunks[0]:
            options["chunks"] = [chunk[name] for chunk in chunks]
        with blaming(name):
            return estimator.fit(X, y, **options), self._own_scores(estimator, X)

    def _own_scores(self, estimator: Any, X: pd.DataFrame) -> Floats:
        own = getattr(estimator, "training_scores_", None)
        return raw_scores(estimator, X) if own is None else np.asarray(own, np.float64)

    def _left_out(self, name: str, fitted: Any, own: Floats) -> Floats:
        """Scores for the training patients from fits that never saw them, gene selection included."""
        if fitted.no_signature_ or fitted.scores_left_out or self.study.procedure.as_published:
            return own
        _, X, y, _ = self._start(name)
        cells = self.cohort.cells("arm", "response", "event")[self.chosen]
        folds, scores = (
            stratified_folds(cells, INNER_FOLDS, np.random.default_rng(self.seed), 1)[0],
            np.full(len(own), own.mean()),
        )
        for held_out in folds == np.unique(folds)[:, None]:
            estimator = new_estimator(name, self.study, self.cohort, self.seed, self.n_jobs)
            with suppress(InputError):  # too few patients are left for this model, so it predicts a constant
                inner = self._own_scores(estimator.fit(X[~held_out], y[~held_out]), X[~held_out])
                if inner.std():  # each fit has a scale of its own
                    standard = (raw_scores(estimator, X[held_out]) - inner.mean()) / inner.std()
                    scores[held_out] = own.mean() + own.std() * standard
        return scores

    def fit(
        self,
        name: str,
        inner: pd.DataFrame | None = None,
        chunks: Sequence[Chunk] = (),
        freezing: bool = False,
    ) -> Fitted:
        """A model with classes of its own gets inner folds, and with them probabilities, only for `freezing`."""
        estimator, own = self._fitted_estimator(name, inner, chunks)
        patients, task, used = self.patients, self.task, set(features_used(estimator))
        brief = (
            not freezing and task.has_own_classes and not estimator.scores_left_out
        ) or self.study.procedure.as_published
        left_out = own if brief else self._left_out(name, estimator, own)
        reference = own if task.has_own_classes else left_out
        # Neither is needed for scoring: one is large, and the other would tie the stored bytes to the core count.
        estimator.set_params(**{key: None for key in ("gene_sets", "n_jobs") if key in vars(estimator)})
        covariates = {
            name: column.cat.categories.tolist() if column.dtype == "category" else None
            for name, column in self.cohort.covariates.items()
        }
        read = {name: levels for name, levels in covariates.items() if name in used}
        threshold = None if task.has_own_classes else task.endpoint.threshold(patients, reference)
        if freezing and estimator.form == "formula":
            self._shared.clear()  # its own preparation needs the room
        preparation = self.views.scoring(
            estimator.form or "levels", features_used(estimator) if freezing else None
        )
        signature = Signature(
            self.study.task,
            name,
            preparation,
            estimator,
            reference,
            threshold,
            read,
            study_covariates=covariates,
        )
        if not brief:
            outlook = signature.outlook = Outlook(left_out, self.encoder, task.endpoint.quantity(patients))
            alone = (
                Patients(patients.columns, patients.covariates[:, :0]) if MODELS[name].clinical else patients
            )
            outlook.forecasts = task.forecasts(alone, outlook.term(left_out))
        return Fitted(signature, reference)

    def scores_without(self, fold: Fold, name: str, left_out: bool) -> Scores:
        """What a permutation needs of a fit."""
        estimator, own = self._fitted_estimator(name, fold.inner)
        X = self.inputs(estimator, fold.held_out)
        raw = raw_scores(estimator, X)
        if self.task.has_own_classes:
            return Scores(own[None], raw[None], np.array([raw[~estimator.predict(X)].max(initial=-np.inf)]))
        return Scores((self._left_out(name, estimator, own) if left_out else own)[None], raw[None])

    def rerunners(self, models: Sequence[str], fold: Fold) -> dict[str, Rerunner]:
        found = {}
        for name in models:
            estimator, _, y, _ = self._start(name)
            X, X_new = self._features_for(estimator), self._features_for(estimator, fold.held_out)
            found[name] = estimator.rerunner(X, y, X_new, common := self._shared.setdefault(id(X), {}))
            if MODELS[name].leads:
                found[name] = common["lead"] = remembering(found[name])
        return found


def training_on_everyone(study: Study, cohort: Cohort, n_jobs: int) -> Training:
    return Training(study, cohort, np.ones(len(cohort.samples), bool), study.seed, n_jobs)


def fit_on_everyone(
    study: Study, cohort: Cohort, n_jobs: int = 1, chunks: Sequence[Chunk] = ()
) -> dict[str, Signature]:
    """The signatures to freeze, by model."""
    if not study.trains:
        return {}
    training = training_on_everyone(study, cohort, n_jobs)
    seen = replace(
        cohort,
        expression=training.views.expression,
        samples=cohort.samples.drop(columns=["batch"] * bool(study.cohorts)),
    )
    return {
        name: frozen(training.fit(name, None, chunks, freezing=True).signature, study, seen)
        for name in models_of(study)
    }
