"""Making a study's estimators from its settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature as arguments_of
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError, suggest
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.tasks.lookup import task_of


def new_estimator(name: str, study: Study, cohort: Cohort, seed: int, n_jobs: int) -> Any:
    """The model with the user's settings, and whatever it takes of what the study supplies."""
    model, settings = MODELS[name], models_of(study)[name]
    estimator_class = model.load()
    accepted = arguments_of(estimator_class).parameters
    supplied = {
        "random_state": seed,
        "n_jobs": n_jobs,
        "gene_sets": cohort.gene_sets or None,
        # A model of one arm would predict from them, and the verdict must know of that.
        "covariates": list(cohort.covariates)
        * bool(model.reads_covariates or task_of(study, cohort).design_roles),
        "randomised": not study.confounded,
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
        with blaming(name):
            try:
                estimator.check_settings()
            except TypeError as error:
                raise InputError(f"a setting has the wrong type ({error}). Check its value.") from error
            estimator.check_outcome(task_of(study, cohort).target(cohort.samples[chosen], stratified=False))


@contextmanager
def blaming(model: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Model {model}: {error}") from error
