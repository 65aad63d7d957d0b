"""The validation HRs when every chosen gene set has a few more or fewer prototypes (k), or another radius (γ)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sigproof.models.gesture.ensemble import vote_threshold
from sigproof.models.gesture.splits import B
from sigproof.papers.item import Inputs, Output
from sigproof.papers.ubels2018.hazards import BENEFIT, MODEL, NO_BENEFIT, class_hazards, of_gesture
from sigproof.study.cross_validation import training_without
from sigproof.study.estimators import new_estimator
from sigproof.study.results import StudyResults
from sigproof.study.splits import Fold, folds_of

Shift = tuple[int, int]  # of k, and of the radius rank


def _classes(results: StudyResults, fold: Fold, shifts: Sequence[Shift]) -> pd.DataFrame:
    """Held-out patients × shifts. The sets stay as chosen; the vote threshold is chosen anew in training."""
    study, cohort = results.study, results.cohort
    training = training_without(fold, study, cohort, 1)
    estimator = new_estimator(MODEL, study, cohort, training.seed, 1)
    search, cuts, sets = estimator.training(training.features, training.y, fold.inner)
    search.use(cuts.final)
    held_out = training.prepare(fold.held_out)
    values = np.vstack([training.features, held_out])
    votes = np.zeros((len(shifts), len(values)), np.int64)
    for name in of_gesture(results.out_of_fold.details["gene_sets"]).query("fold == @fold.name")["set"]:
        fit, own = search.fit_one(sets[name]), values[:, sets[name]]
        chosen = np.array([fit.choice["k"], fit.choice["radius_rank"]], int)
        found = fit.grid.sizes.any(axis=1).sum()  # the grid has a row for each prototype
        largest = [found, min(search.rules.radii, (cuts.final == B).sum())]
        for tally, shift in zip(votes, shifts, strict=True):
            tally += search.classifier(sets[name], fit, *np.clip(chosen + shift, 1, largest)).reaches(own)
    thresholds = [
        vote_threshold(search.outcome, tally[search.rows], search.rules) or np.inf for tally in votes
    ]
    reached = thresholds <= votes[:, len(training.y) :].T
    return pd.DataFrame(np.where(reached, BENEFIT, NO_BENEFIT), held_out.index)


def build(inputs: Inputs) -> Output:
    results, steps = inputs.studies["bortezomib"], inputs.settings["shifts"]
    patients = results.cohort.samples
    shifts = [(0, 0), *((step, 0) for step in steps), *((0, step) for step in steps)]
    classes = pd.concat(
        _classes(results, fold, shifts) for fold in folds_of(results.cohort.splits, patients.index)
    )
    hazards = {
        shift: class_hazards(patients.join(classes[number].rename("class"), how="inner")).drop("all")
        for number, shift in enumerate(shifts)
    }
    return Output(tables={"robustness": pd.concat(hazards, names=["k_shift", "radius_shift"]).reset_index()})
