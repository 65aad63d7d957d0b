"""Meeting whatever could stop a study later on, without its long work."""

import numpy as np

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.base import Form
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.prepare.pipeline import Preparation
from sigproof.study.cross_validation import training_without
from sigproof.study.external import score_external
from sigproof.study.splits import folds_of
from sigproof.study.training import fit_on_everyone, training_on_everyone


def rehearse(study: Study, cohort: Cohort) -> Preparation:
    """Prepares every fold and scores the external cohorts. Returns the preparation of everyone."""
    forms: list[Form] = list(dict.fromkeys(MODELS[name].load().form or "levels" for name in models_of(study)))  # type: ignore[attr-defined]
    if not forms:
        return training_on_everyone(study, cohort, 1).views.training("levels").preparation
    for fold in folds_of(cohort.splits, cohort.samples.index):
        views = training_without(fold, study, cohort, 1).views
        for form in forms:
            views.new(form, fold.held_out)
    if cohort.external:
        # The default models stand in for slow ones: what is refused depends mostly on the data.
        quick = all(MODELS[name].quick for name in models_of(study))
        signatures = fit_on_everyone(study if quick else study.model_copy(update={"models": {}}), cohort)
        for name, other in cohort.external.items():
            score_external(study, name, other, signatures, np.empty(0))
    return training_on_everyone(study, cohort, 1).views.training(forms[0]).preparation
