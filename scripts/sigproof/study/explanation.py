"""Tables that show what the models did, for the figures and for results/<study>/tables."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.over_representation import over_represented
from sigproof.study.predictions import Predictions
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.task import Task

_MOST_MARKERS = 8
_MOST_PATIENTS = 100_000  # beyond this, a trial's size only says that there is no effect to find


def _across_folds(details: pd.DataFrame, fits: pd.DataFrame, key: str) -> pd.DataFrame:
    """Mean importance over all of a model's fits, and the share of them that used each feature or set."""
    used = (
        details[details["importance"] > 0]
        .groupby(["model", key], sort=False)["importance"]
        .agg(["sum", "size"])
    )
    count = fits["model"].value_counts()[used.index.get_level_values("model")].to_numpy()
    table = pd.DataFrame(
        {"importance": used["sum"] / count, "share_of_folds": used["size"] / count}
    ).reset_index()
    return table.sort_values(
        ["model", "importance"], ascending=[True, False], kind="stable", ignore_index=True
    )


def _markers(cohort: Cohort, importance: pd.DataFrame, preparation: Preparation) -> pd.DataFrame:
    """The prepared values of the features that folds chose most often."""
    often = importance.groupby("feature")["share_of_folds"].sum()
    chosen = often[often.index.isin(preparation.features_out_)].nlargest(_MOST_MARKERS).index
    return preparation.transform(cohort.expression, cohort.samples.get("batch"), chosen).reset_index()


def _trial_sizes(task: Task, calls: Mapping[str, list[Calls]], metrics: Metrics) -> Iterator[dict]:
    """Patients to randomise and to screen, with and without the signature (Simon and Maitournam 2004)."""
    for model, repeats in calls.items():
        for design, targeted in (("untargeted", False), ("targeted", True)):
            share, size = task.trial_size(repeats, metrics.where(model=model), targeted)
            randomised = 2 * np.ceil(size / 2) if size <= _MOST_PATIENTS else np.nan
            counts = {"randomised": randomised, "screened": np.ceil(randomised / (share or np.nan))}
            yield {"model": model, "design": design, "eligible_share": share} | counts


def _by_size(task: Task, cohort: Cohort, predictions: Predictions) -> pd.DataFrame:
    """The primary measure of smaller and larger panels, out of fold.

    In each fold, they hand out the scores and classes of the panel itself, in their own order. That puts all folds
    on one scale, and gives the panel's own size the estimate of metrics.tsv.
    """
    patients, values, by_size = Patients.of(cohort), {}, predictions.details["by_size"]
    fold = ["model", "repeat", "fold"]
    # The first size that needs every feature stands for all those above it.
    most = len(cohort.expression.columns if cohort.candidates is None else cohort.candidates)
    last = by_size["genes"].where(by_size["genes"] >= most).min()
    by_size = by_size[~(by_size["genes"] > last)].assign(genes=lambda rows: rows["genes"].clip(upper=most))
    own = predictions.scores[predictions.scores["model"].isin(by_size["model"])]
    own = own.assign(rank=own.groupby(fold)["raw_score"].rank(method="first"))[
        [*fold, "rank", "score", "class"]
    ]
    ranks = by_size.groupby([*fold, "genes"])["score"].rank(method="min")
    scores = by_size.drop(columns="score").assign(rank=ranks).merge(own, on=[*fold, "rank"])
    high = [about.classes[1] for about in TASKS.values()]
    for run, rows in scores.groupby(["model", "genes", "repeat"]):
        calls = Calls(
            patients.take(cohort.samples.index.get_indexer(rows["sample"])),
            rows["fold"].to_numpy(),
            rows["score"].to_numpy(),
            rows["class"].isin(high).to_numpy(),
        )
        values[run] = task.statistics(calls, "estimate")[task.primary, EVERYONE]
    means = pd.Series(values).rename_axis(["model", "genes", "repeat"]).groupby(["model", "genes"]).mean()
    return task.primary.from_statistic(means).reset_index(name=task.primary.key)


def explanation_tables(
    task: Task,
    cohort: Cohort,
    predictions: Predictions,
    calls: Mapping[str, list[Calls]],
    metrics: Metrics,
    preparation: Preparation,
) -> Tables:
    fits, details = predictions.fits, predictions.details
    found = {"fits": fits, "trial_sizes": pd.DataFrame(_trial_sizes(task, calls, metrics))}
    for model, repeats in calls.items():
        for name, table in task.explanation(repeats).items():
            found[name] = pd.concat(
                [found.get(name), table.assign(model=model)[["model", *table]]], ignore_index=True
            )
    if len(details.get("importance", ())):
        found["importance"] = importance = _across_folds(details["importance"], fits, "feature")
        if cohort.genes is not None:
            importance.insert(
                2, "gene", importance["feature"].map(cohort.genes.groupby(level=0).agg("/".join))
            )
        if importance["feature"].isin(preparation.features_out_).any():
            found["markers"] = _markers(cohort, importance, preparation)
    if "by_size" in details:
        found["panel_sizes"] = _by_size(task, cohort, predictions)
    if len(details.get("set_importance", ())):
        found["set_importance"] = sets = _across_folds(details["set_importance"], fits, "set")
        sets["description"] = sets["set"].map(cohort.set_descriptions)
    if len(chosen := details.get("gene_sets", pd.DataFrame())):
        found["gene_sets"] = chosen.assign(description=chosen["set"].map(cohort.set_descriptions))
        found["over_represented_genes"] = over_represented(chosen, cohort.gene_sets, cohort.genes)
    return found
