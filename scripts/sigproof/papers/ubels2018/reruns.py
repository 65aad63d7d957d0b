"""A study as it would be without the paper's leak, or with other folds."""

from dataclasses import replace

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.validate.splits import draw_splits


def without_leak(study: Study) -> Study:
    """ComBat, the filter and the scaling are fitted without the validation fold."""
    return study.model_copy(update={"prepare_on": "training"})


def with_seed(study: Study, cohort: Cohort, seed: int) -> tuple[Study, Cohort]:
    """Outer and inner folds are drawn, in place of the published ones."""
    return study.model_copy(update={"seed": seed}), replace(cohort, splits=draw_splits(cohort, study, seed))
