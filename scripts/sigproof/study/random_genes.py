"""Would random genes have done as well, and does a score merely follow the cohort's leading factor?"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.known import Known
from sigproof.data.study import Study
from sigproof.signature.scoring import Signature
from sigproof.stats.random_genes import DRAWS, StandIns, are_enough, expression_classes
from sigproof.stats.scaling import standardized
from sigproof.stats.working_response import within_strata
from sigproof.study.predictions import Predictions
from sigproof.study.training import Training
from sigproof.study.views import Views
from sigproof.tasks.calls import Patients
from sigproof.tasks.estimate import Measure
from sigproof.tasks.many import many
from sigproof.tasks.task import Task

RANDOM_SCORES = "random_scores"  # among a fold's details
_MOST_VARIABLE, _ROUNDING = 2_000, 1e-9


class Comparison(NamedTuple):
    """Of the primary measure, as a statistic: higher is better."""

    value: float
    draws: Floats

    def p(self, draws: Floats | None = None) -> float:
        return (1 + np.sum((self.draws if draws is None else draws) >= self.value - _ROUNDING)) / (1 + DRAWS)


def compared(primary: Measure, values: Floats) -> Comparison:
    """The signature's value comes first. What cannot be estimated counts as no prediction."""
    ratio = primary.scale == "log"
    values = np.nan_to_num(primary.better * values, nan=0 if ratio else primary.chance)
    return Comparison(values[0], values[1:])


def random_panels(
    training: Training, panel: Signature, lesson: Floats, held_out: pd.DataFrame
) -> pd.DataFrame | None:
    """Held-out patients × draws, as percentiles. `held_out` is what the panel scores."""
    from sigproof.models.panel.random_panels import pool_of, random_panel_scores

    cohort, seed = training.cohort, training.study.seed
    pool = pool_of(cohort.expression.columns if cohort.candidates is None else cohort.candidates, seed)
    X = training.views.training(panel.estimator.form).features
    scores = random_panel_scores(X, training.patients.strata, lesson, held_out, panel.features, pool, seed)
    return (
        None
        if scores is None
        else pd.DataFrame(ndtr(scores.T), held_out.index.rename("sample")).reset_index()
    )


def of_panels(task: Task, cohort: Cohort, predictions: Predictions) -> Iterator[tuple[str, Comparison]]:
    """Out of fold, and only where every fold had genes enough."""
    patients = Patients.of(cohort)
    for model, table in predictions.details.get(RANDOM_SCORES, pd.DataFrame({"model": []})).groupby("model"):
        own = predictions.scores[predictions.scores["model"] == model]
        if len(own) == len(table):
            values, scores = [], np.vstack([own["score"], table[list(range(DRAWS))].to_numpy().T])
            for rows in own.groupby("repeat").indices.values():
                places = cohort.samples.index.get_indexer(own["sample"].iloc[rows])
                measures = many(task, patients.take(places), own["fold"].to_numpy()[rows])
                values.append(measures.values(standardized(scores[:, rows].T)[0], measures.everyone))
            yield str(model), compared(task.primary, np.mean(values, axis=0))


def random_signatures(parts: Sequence[Known], seed: int) -> Callable[[str], Floats | None]:
    """From a known signature's name to draws × patients: its own weights on other genes, scored in the same way.

    A draw has the same genes in every cohort, less the stand-ins of those that a cohort lacks.
    """

    def typical(values: list[pd.Series]) -> pd.Series:
        """Platforms have scales of their own, so a gene's place counts."""
        return pd.concat([each.rank(pct=True) for each in values], axis=1).mean(axis=1)

    level = typical([part.means for part in parts])
    spread = typical([pd.Series(part.logs.to_numpy().std(axis=1), part.logs.index) for part in parts])
    places = [part.logs.index.get_indexer(level.index) for part in parts]
    pool = np.min(places, axis=0) >= 0
    if not are_enough(pool_size := int(pool.sum()), 1):
        return lambda name: None
    classes = pd.Series(expression_classes(level.to_numpy(), spread.to_numpy(), pool), level.index)
    stand_ins = StandIns(np.where(pool, classes, -1), seed)

    def scores(name: str) -> Floats | None:
        if name not in parts[0].weights:
            return None
        weights = pd.concat([part.weights[name] for part in parts], axis=1).fillna(0).sort_index()
        if not are_enough(pool_size, size := len(weights)):
            return None
        chosen = stand_ins.of(
            classes[weights.index].to_numpy(), np.random.default_rng([seed, *name.encode()])
        )
        found = []
        for part, own, (_, column) in zip(parts, places, weights.items(), strict=True):
            entries = (
                np.tile(column.to_numpy(np.float32), DRAWS),
                own[chosen].ravel(),
                np.arange(DRAWS + 1) * size,
            )
            raw = csr_array(entries, shape=(DRAWS, len(part.logs))) @ part.logs.to_numpy()
            found.append(raw / raw.std(axis=1, keepdims=True).clip(1e-12))
        return np.hstack(found, dtype=np.float64)

    return scores


def leading_factor(study: Study, cohort: Cohort, views: Views, predictions: Predictions) -> pd.DataFrame:
    """Each score's rank correlation with the first principal component of the most variable genes, without sign."""
    from sklearn.utils.extmath import randomized_svd

    if study.procedure.as_published or not are_enough(cohort.expression.shape[1], 1):
        return pd.DataFrame(columns=["model", "correlation", "factor_variance"])
    values = within_strata(views.most_variable(_MOST_VARIABLE).T, cohort.cells("cohort"))
    _, sizes, axes = randomized_svd(values, 1, random_state=0)
    factor = pd.Series(axes[0], cohort.samples.index).groupby(cohort.cells("cohort")).rank(pct=True)
    scores = predictions.scores.pivot_table("score", "sample", "model", sort=False).rank()
    varying = scores.loc[:, scores.std() > 0]
    correlation = varying.corrwith(factor).abs().reindex(scores.columns)
    return correlation.reset_index(name="correlation").assign(
        factor_variance=sizes[0] ** 2 / np.sum(values**2)
    )
