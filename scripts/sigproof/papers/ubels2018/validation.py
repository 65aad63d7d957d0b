"""The HRs of a study's out-of-fold classes: as published, without the leak, and under other seeds."""

import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output, without_leak
from sigproof.papers.ubels2018.hazards import (
    AS_PUBLISHED,
    LEAK_FREE,
    benefit_signal,
    class_hazards,
    hazard_claims,
    of_gesture,
)
from sigproof.study.cross_validation import cross_validate
from sigproof.study.predictions import Predictions
from sigproof.study.splits import with_seed


def _ensemble_sizes(predictions: Predictions) -> dict[str, int]:
    folds = predictions.fits["fold"].unique()
    chosen = of_gesture(predictions.details["gene_sets"])["fold"]
    return {f"in {fold}": (chosen == fold).sum() for fold in folds} | {"in all folds": len(chosen)}


def build(inputs: Inputs) -> Output:
    """Settings: the claims' `topic`, their `labels` by group, the columns to split `within`, and `seeds`."""
    ((name, results),) = inputs.studies.items()
    study, cohort, settings = results.study, results.cohort, inputs.settings

    def hazards_of(predictions: Predictions, within: list[str]) -> pd.DataFrame:
        return class_hazards(of_gesture(predictions.scores).join(cohort.samples, on="sample"), within)

    runs = {
        AS_PUBLISHED: results.out_of_fold,
        LEAK_FREE: cross_validate(without_leak(study), cohort, inputs.n_jobs),
    }
    hazards = {run: hazards_of(predictions, settings.get("within", [])) for run, predictions in runs.items()}
    seeds = {
        f"seed {seed}": hazards_of(cross_validate(*with_seed(study, cohort, seed), inputs.n_jobs, False), [])
        for seed in settings.get("seeds", [])
    }

    empty = of_gesture(results.out_of_fold.fits).query("no_signature != ''")["fold"]
    data = f"{inputs.source(name)}; our training" + "".join(f"; no signature in {fold}" for fold in empty)
    topic, labels = settings["topic"], settings.get("labels", {})
    claims = hazard_claims(
        topic, hazards[AS_PUBLISHED], data, labels, hazards[LEAK_FREE], list(seeds.values())
    )
    sizes, leak_free = map(_ensemble_sizes, runs.values())
    claims += [
        Claim("Text", f"{topic}, gene sets chosen {at}", sizes[at], data, leak_free[at]) for at in sizes
    ]
    claims += [
        Claim("Text", f"{topic}, {cohort.arms[arm]}: n", count, inputs.source(name))
        for arm, count in cohort.samples["arm"].value_counts().items()
    ]
    table = pd.concat(hazards | seeds, names=["run"]).reset_index()
    return Output(
        tables={f"{name}_hazards": table}, claims=claims, signals={topic: benefit_signal(hazards | seeds)}
    )
