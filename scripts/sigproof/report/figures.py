"""Which figures a study gets, beside those of its task."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import UNNAMED, Study
from sigproof.figures.benefit import ensemble_sizes
from sigproof.figures.estimates import null_distributions, ranked_bars
from sigproof.study.evaluation import Evaluation
from sigproof.study.predictions import Predictions
from sigproof.tasks.estimate import EVERYONE, Measure
from sigproof.tasks.lookup import task_of
from sigproof.tasks.shown.lookup import shown_for
from sigproof.tasks.shown.view import Figure, View, forest_of

_MOST_BARS, _MOST_PANELS = 15, 6


def _comparisons(view: View, primary: Measure, best: str) -> Iterator[Figure]:
    rows = view.metrics.where(measure=primary)
    yield Figure(
        "models",
        forest_of(rows.where(group=EVERYONE), primary.label),
        "Each model with its 95% interval. The dashed line is no prediction at all.",
    )
    if levels := [row for row in rows.where(model=best) if row.group.kind == "level"]:
        yield Figure(
            "covariate_levels",
            forest_of(levels, primary.label),
            "The best model within levels of the covariates.",
        )
    if tests := {row.model: row.test for row in rows.where(external=False) if row.test}:
        draws = pd.concat(
            pd.DataFrame({"model": model, "value": test.draws}) for model, test in tests.items()
        )
        real = pd.DataFrame(
            [(model, test.statistic, test.p) for model, test in tests.items()],
            columns=["model", "statistic", "p"],
        )
        yield Figure(
            "permutations",
            null_distributions(
                draws, real, "Strength of the interaction" if primary.scale == "log" else primary.label
            ),
            "The real result against the whole analysis rerun on shuffled cohorts. "
            "These p-values are for each model alone.",
        )


def _insides(view: View, predictions: Predictions) -> Iterator[Figure]:
    if len(importance := view.tables.get("importance", pd.DataFrame())):
        labels = importance["feature"].astype(str) + (
            " " + importance["gene"].fillna("") if "gene" in importance else ""
        )
        by_model = importance.set_index(labels.str.strip()).groupby("model", sort=False)["importance"]
        if bars := {model: values.nlargest(_MOST_BARS) for model, values in by_model if model in view.panels}:
            yield Figure(
                "important_genes",
                ranked_bars(bars, "Mean importance"),
                "The features that each model leaned on most across folds. They mean little unless the model predicts.",
            )
    if len(sizes := predictions.details.get("ensemble_size", pd.DataFrame())):
        yield Figure(
            "ensemble_size",
            ensemble_sizes(sizes[sizes["repeat"] == sizes["repeat"].min()]),
            "How GESTURE chose its number of gene sets in each fold: the first size at which the smoothed curve "
            "stops falling. These ratios come from training, so they are no evidence.",
        )
    if len(genes := view.tables.get("over_represented_genes", pd.DataFrame())):
        top = genes.head(_MOST_BARS).set_index("gene")["p"].clip(lower=1e-300)
        yield Figure(
            "over_represented_genes",
            ranked_bars({"gesture": -np.log10(top)}, "−log10 p (uncorrected)"),
            "The genes that GESTURE's chosen sets hold more often than the collection as a whole does.",
        )


def study_figures(
    study: Study, cohort: Cohort, predictions: Predictions, evaluation: Evaluation, best: str
) -> Iterator[Figure]:
    """The task's main figure first, then the comparison of models, then the rest."""
    scores = predictions.scores.join(cohort.samples, on="sample")
    first = dict(list(scores[scores["repeat"] == scores["repeat"].min()].groupby("model", sort=False)))
    panels = {model: first[model] for model in list(dict.fromkeys([best, *first]))[:_MOST_PANELS]}
    for name, other in evaluation.external.items():
        theirs = other.predictions.scores.query("model == @best").join(other.cohort.samples, on="sample")
        panels[f"{best}, external cohort" + f" {name}" * (name != UNNAMED)] = theirs
    task = task_of(study, cohort)
    view = View(study, cohort, evaluation.metrics, evaluation.tables, evaluation.horizon, panels)
    own = shown_for(task).figures(view)
    yield next(own)
    yield from _comparisons(view, task.primary, best)
    yield from own
    yield from _insides(view, predictions)
