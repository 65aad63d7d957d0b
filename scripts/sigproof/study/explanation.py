"""Tables that show what the models did, for the figures and for results/<study>/tables."""

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.classification import operating_point
from sigproof.stats.curves import kaplan_meier
from sigproof.stats.hazard_ratio import hr_by_class_size
from sigproof.stats.over_representation import over_represented
from sigproof.stats.time_auc import time_auc
from sigproof.study.fold_tables import Tables
from sigproof.study.measures.benefit import Designs
from sigproof.study.measures.estimate import Calls
from sigproof.study.metrics import each_calls

_PATIENTS_PER_BIN, _MOST_BINS, _MOST_MARKERS = 30, 8, 8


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


def _calibration(calls: Calls) -> pd.DataFrame:
    """Predicted against observed survival at the horizon, in groups of like predictions."""
    assert calls.survival is not None
    predicted = calls.survival[:, -1]
    bins = np.array_split(
        np.argsort(predicted, kind="stable"), np.clip(len(predicted) // _PATIENTS_PER_BIN, 2, _MOST_BINS)
    )
    observed = [kaplan_meier(calls["time"][rows], calls["event"][rows]).at(calls.times[-1]) for rows in bins]
    return pd.DataFrame(
        {"predicted": [predicted[rows].mean() for rows in bins], "observed": observed, "n": map(len, bins)}
    )


def _auc_by_time(calls: Calls) -> pd.DataFrame:
    time, event, score = calls["time"], calls["event"], calls["score"]
    folds = [
        time_auc(time[rows], event[rows], score[rows], calls.times) for rows in calls.by_fold(calls.everyone)
    ]
    return pd.DataFrame({"time": calls.times, "auc": pd.DataFrame(folds).mean()})


def operating_points(cohort: Cohort, tables: Tables) -> pd.DataFrame:
    calls = tables["predictions"].merge(tables["thresholds"]).join(cohort.samples["response"], on="sample")
    return pd.DataFrame(
        {
            "model": model,
            "balance": balance,
            **operating_point(rows["response"], rows["score"] > rows["threshold"]),
        }
        for (model, balance), rows in calls.groupby(["model", "balance"], sort=False)
    )


def _markers(cohort: Cohort, importance: pd.DataFrame, preparation: Preparation) -> pd.DataFrame:
    """The prepared values of the features that folds chose most often."""
    often = importance.groupby("feature")["share_of_folds"].sum()
    chosen = often[often.index.isin(preparation.features_out_)].nlargest(_MOST_MARKERS).index
    return preparation.transform(cohort.expression, cohort.samples.get("batch"), chosen).reset_index()


def explanation_tables(study: Study, cohort: Cohort, tables: Tables, preparation: Preparation) -> Tables:
    first_repeat: dict[str, Calls] = {}
    for model, calls in each_calls(study, cohort, tables):
        first_repeat.setdefault(model, calls)

    def by_model(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(frames, names=["model", None]).reset_index(level=0).reset_index(drop=True)

    found = {"fits": tables["fits"]}
    if len(tables.get("importance", ())):
        found["importance"] = importance = _across_folds(tables["importance"], tables["fits"], "feature")
        if cohort.genes is not None:
            importance.insert(
                2, "gene", importance["feature"].map(cohort.genes.groupby(level=0).agg("/".join))
            )
    if len(tables.get("set_importance", ())):
        found["set_importance"] = sets = _across_folds(tables["set_importance"], tables["fits"], "set")
        sets["description"] = sets["set"].map(cohort.set_descriptions)
    if len(chosen := tables.get("gene_sets", pd.DataFrame())):
        found["gene_sets"] = chosen.assign(description=chosen["set"].map(cohort.set_descriptions))
        found["over_represented_genes"] = over_represented(chosen, cohort.gene_sets, cohort.genes)
    if study.task == "benefit":
        curves = {
            model: hr_by_class_size(calls.table, Designs(calls).confounders)
            for model, calls in first_repeat.items()
        }
        found["hr_by_class_size"] = by_model(curves)
    if study.task == "survival":
        found["auc_by_time"] = by_model({model: _auc_by_time(calls) for model, calls in first_repeat.items()})
        if with_curves := {
            model: _calibration(calls) for model, calls in first_repeat.items() if calls.survival is not None
        }:
            found["calibration"] = by_model(with_curves)
    if study.task == "response":
        found["operating_points"] = operating_points(cohort, tables)
        if "importance" in found and found["importance"]["feature"].isin(preparation.features_out_).any():
            found["markers"] = _markers(cohort, found["importance"], preparation)
    return found
