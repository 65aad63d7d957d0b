"""Formulas that imitate the `Interaction` score."""

import numpy as np
import pandas as pd

from sigproof.arrays import Floats, Integers
from sigproof.models.interaction.estimator import class_threshold
from sigproof.models.panel.formula import PanelFormula
from sigproof.models.panel.imitation import Imitator
from sigproof.models.profile.features import TrainingGenes, exact_products
from sigproof.models.reruns import Scores

_MARKERS = 8


class BenefitImitator:
    """The teacher is too slow to refit in inner folds, so every row of lessons is its one fit to all patients."""

    def __init__(self, table: pd.DataFrame, strata: Integers) -> None:
        self._imitator = Imitator(TrainingGenes(table, strata), table)

    def _lessons(self, taught: Floats) -> tuple[Floats, Integers]:
        """By run and row. The genes that follow the teacher best are candidates even if they stand alone."""
        imitator, centred = self._imitator, taught - taught.mean(axis=1, keepdims=True)
        ties = np.abs(exact_products(centred[:, None].astype(np.float32), imitator.genes.scores))
        markers = np.sort(np.argpartition(ties, max(ties.shape[-1] - _MARKERS, 0))[..., -_MARKERS:])
        return taught[:, None].repeat(len(imitator.kept), axis=1), markers.repeat(len(imitator.kept), axis=1)

    def nested(self, taught: Floats, size: int) -> tuple[dict[int, PanelFormula], Floats]:
        lessons, markers = self._lessons(taught[None])
        return self._imitator.nested(lessons[0], size, markers[0])

    def rerun(self, taught: Floats, size: int, new: np.ndarray) -> Scores:
        lessons, markers = self._lessons(taught)
        scores = self._imitator.rerun(lessons, size, new, markers)
        return scores._replace(thresholds=np.array(list(map(class_threshold, scores.training))))
