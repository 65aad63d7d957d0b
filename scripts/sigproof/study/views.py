"""A fold's expression in each form that a model may want. All is learned from the training patients."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.base import Form
from sigproof.prepare.names import StepSpec, check_steps
from sigproof.prepare.pipeline import Preparation
from sigproof.study.several_cohorts import on_one_scale

# More levels than this are kept in single precision, in which the models that read them work anyway.
MOST_DOUBLES = 120_000_000


class Prepared(NamedTuple):
    preparation: Preparation
    features: pd.DataFrame  # of the training patients


class Views:
    def __init__(self, study: Study, cohort: Cohort, chosen: NDArray[np.bool_]) -> None:
        self.study, self.chosen, self.candidates = study, chosen, cohort.candidates
        self.reference_genes = cohort.reference_genes
        self.expression = on_one_scale(cohort, chosen) if study.cohorts else cohort.expression
        self.batch = None if study.cohorts else cohort.samples.get("batch")
        self._corrected = (
            self.batch if study.normalize is None or "combat" in dict(check_steps(study.normalize)) else None
        )
        self._made: dict[Form, Prepared] = {}
        self._plain: Preparation | None = None

    def _fit(self, preparation: Preparation, batch: pd.Series | None) -> Prepared:
        if self.study.procedure.prepare_on == "everyone":
            return Prepared(preparation, preparation.fit_transform(self.expression, batch)[self.chosen])
        features = preparation.fit_transform(self.expression, batch, rows=self.chosen)
        single = not preparation.scaled and features.size > MOST_DOUBLES
        return Prepared(preparation, features.astype(np.float32) if single else features)

    def _make(self, form: Form) -> Prepared:
        study, scaled = self.study, form == "scaled"
        if form == "formula" and (study.cohorts or not (study.normalize is not None or self.reference_genes)):
            return self.training("levels")
        if study.cohorts:  # each was prepared when it was read
            return self._fit(Preparation(["scale"], scaled=scaled, features=self.candidates), None)
        if form != "formula":
            return self._fit(
                Preparation(study.normalize, self.reference_genes, scaled, self.candidates), self.batch
            )
        # A formula needs logs whatever `normalize` says, and housekeeping genes are its natural counterweight.
        features = (
            self.expression.columns if self.candidates is None else [*self.candidates, *self.reference_genes]
        )
        return self._fit(Preparation(None, self.reference_genes, False, features), self._corrected)

    def training(self, form: Form) -> Prepared:
        if form not in self._made:
            self._made[form] = self._make(form)
        return self._made[form]

    def most_variable(self, count: int) -> Floats:
        """Training patients × that many genes, as levels."""
        preparation, features = self.training("levels")
        return features.to_numpy()[:, np.argsort(-preparation.output_sd_, kind="stable")[:count]].astype(
            float
        )

    def _plain_logs(self, features: pd.Index | list[str]) -> Preparation:
        """Reads no other gene, and moves every value alike when the depth changes."""
        steps: list[StepSpec] = [{"log2": {"offset": 0, "floor": 1}}]
        steps += [{"combat": {"mean_only": True}}] * (self._corrected is not None)
        return self._fit(Preparation(steps, features=features), self._corrected).preparation

    def scoring(self, form: Form, features: list[str] | None = None) -> Preparation:
        """What new patients go through. A signature's own reads only the `features` that a formula uses."""
        preparation, _ = self.training(form)
        if form != "formula":
            return preparation
        if features:
            return self._plain_logs(features)
        self._plain = self._plain or (
            preparation if preparation.changes_nothing else self._plain_logs(preparation.features_out_)
        )
        return self._plain

    def new(self, form: Form, rows: NDArray[np.bool_]) -> pd.DataFrame:
        return self.scoring(form).transform(self.expression, self.batch, rows=rows)
