"""A study's expression as the papers use it outside cross-validation."""

import pandas as pd

from sigproof.prepare.pipeline import Preparation
from sigproof.study.results import StudyResults


def prepared_together(results: StudyResults) -> pd.DataFrame:
    """Patients × features, with the study's steps fitted on all of them."""
    cohort = results.cohort
    return Preparation(results.study.normalize).fit_transform(cohort.expression, cohort.samples.get("batch"))
