"""Reading a finished study back from its folder under results/."""

import pickle
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.study.predictions import Predictions

if TYPE_CHECKING:
    from sigproof.signature.scoring import Signature


class StudyResults:
    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder = study, folder

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.load(self.folder / "work/cohort.pickle")

    @cached_property
    def out_of_fold(self) -> Predictions:
        return pickle.loads((self.folder / "work/predictions.pickle").read_bytes())

    def predictions(self, model: str) -> pd.DataFrame:
        """One model's out-of-fold predictions, with each patient's outcome beside them."""
        return self.out_of_fold.scores.query("model == @model").join(self.cohort.samples, on="sample")

    def signature(self, model: str) -> "Signature":
        from sigproof.signature.file import load_signature

        return load_signature(self.folder / "signatures" / f"{model}.zip")
