"""The whole analysis inside each training fold, scored on patients that none of its steps saw."""

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.cluster_effect import cluster_hazard_ratios
from sigproof.papers.mosquera2020.forests import CRPS_YEARS, crps_by_time, fit_models
from sigproof.papers.mosquera2020.selection import Selection
from sigproof.papers.mosquera2020.variables import MODELS, OUTCOME, PRUNED, TRAINING
from sigproof.stats.concordance import c_index
from sigproof.study.cross_validation import training_without
from sigproof.study.splits import Fold, folds_of


def one_fold(fold: Fold, study: Study, cohort: Cohort, n_jobs: int) -> tuple[pd.DataFrame, ...]:
    """Each model's C-index; the held-out patients with their cluster; and their curves from the final forest."""
    training, patients = (
        training_without(fold, study, cohort, n_jobs),
        cohort.samples[OUTCOME].join(cohort.covariates),
    )
    selection = Selection(training.features, training.y, study.models["mixture"], n_jobs)
    seen = selection.variables(training.features, patients[~fold.held_out])
    unseen = selection.variables(training.prepare(fold.held_out), patients[fold.held_out])
    times = np.unique(patients.query(f"event == 1 and time <= {CRPS_YEARS}")["time"])

    # A model without variables gives every patient the same score.
    scores = pd.DataFrame({"c_index": 0.5, "variables": 0}, pd.Index(MODELS, name="model"))
    curves = pd.DataFrame()
    for model, forest, fitted_on in fit_models(
        seen, selection.gep, **study.models["forest"], random_state=training.seed, n_jobs=n_jobs
    ):
        scored = unseen[fitted_on.columns].dropna()
        concordance = c_index(scored["time"], scored["event"], forest.predict(scored), forest_ties=True)
        scores.loc[model] = concordance, len(forest.selected_features_)
        if model == PRUNED:
            curves = pd.DataFrame(forest.predict_survival(scored, times), scored.index, times)
    found = {
        "cluster_probes": len(selection.cluster.used_features_),
        "gep_probes": len(selection.gep["GEP_0.1"]),
    }
    clustered = patients[fold.held_out].assign(cluster=unseen.get("cluster", 0), stratum=fold.name)
    return scores.assign(repeat=fold.repeat, fold=fold.name, **found).reset_index(), clustered, curves


def nested_estimates(study: Study, cohort: Cohort, n_jobs: int) -> dict[str, pd.DataFrame]:
    """`nested_folds` has the C-indices. `nested_repeats` has the cluster's HRs, stratified by fold, and the CRPS."""
    by_repeat: dict[int, list[tuple[pd.DataFrame, ...]]] = {}
    for fold in folds_of(cohort.splits, cohort.samples.index):
        by_repeat.setdefault(fold.repeat, []).append(one_fold(fold, study, cohort, n_jobs))
    folds, repeats = [], []
    for repeat, parts in by_repeat.items():
        scores, clustered, curves = map(pd.concat, zip(*parts, strict=True))
        fits = cluster_hazard_ratios(clustered)
        ratios = {f"{kind}_hr": fit.hr for kind, fit in fits.items()} | {"plain_log_hr_se": fits["plain"].se}
        crps = crps_by_time(cohort.samples.loc[curves.index], curves).iloc[-1]
        folds.append(scores)
        repeats.append({"repeat": repeat, **ratios, "crps": crps})
    return {"nested_folds": pd.concat(folds), "nested_repeats": pd.DataFrame(repeats)}


def build(inputs: Inputs) -> Output:
    results = inputs.studies[TRAINING]
    return Output(tables=nested_estimates(results.study, results.cohort, inputs.n_jobs))
