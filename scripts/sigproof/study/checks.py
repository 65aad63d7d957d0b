"""Things that can make a result mislead, looked for in every study."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import some
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.classification import auc
from sigproof.stats.duplicates import FEWEST_FEATURES
from sigproof.study.permutation import Run
from sigproof.study.predictions import Predictions
from sigproof.study.shuffle import exchanges
from sigproof.study.splits import folds_of
from sigproof.tasks.calls import Patients
from sigproof.tasks.estimate import EVERYONE, Measure
from sigproof.tasks.lookup import task_of

_DOUBT_LEVEL = 0.01  # stricter than 0.05, since a study runs several checks
_MOST_PATIENTS, _SHUFFLES = 1000, 499
_WIDE_SPREAD = {"log": np.log(2), "share": 0.1}


class Check(NamedTuple):
    check: str
    doubt: bool
    finding: str


def _tested(name: str, p: float, worry: str, detail: str = "") -> Check:
    if np.isnan(p):
        return Check(name, False, "It could not be tested.")
    shown = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    finding = worry if p < _DOUBT_LEVEL else "A weak sign of it" if p < 0.05 else "No sign of it"
    return Check(name, bool(p < _DOUBT_LEVEL), f"{finding} ({detail}{shown}).")


def _duplicates(cohort: Cohort) -> Check:
    name, pairs = "Duplicate samples", cohort.duplicates
    if not pairs:
        few = cohort.expression.shape[1] < FEWEST_FEATURES
        return Check(
            name, False, "No two are equal; there are too few features to say more." if few else "None found."
        )
    sides = [cohort.samples.index.get_indexer(side) for side in zip(*pairs, strict=True)]
    parted = np.any(
        [
            fold.held_out[sides[0]] != fold.held_out[sides[1]]
            for fold in folds_of(cohort.splits, cohort.samples.index)
        ],
        axis=0,
    )
    listed = some(f"{one} = {other}" for one, other in pairs)
    if parted.any():
        return Check(name, True, f"The given splits put near-identical samples in different folds: {listed}.")
    return Check(name, False, f"Near-identical samples were kept in one fold: {listed}.")


def _expression_predicts_arm(study: Study, cohort: Cohort, preparation: Preparation) -> Check:
    """By leave-one-out ridge regression of the arm, centred within strata, on the prepared expression."""
    rng = np.random.default_rng(study.seed)
    rows = np.sort(rng.permutation(len(cohort.samples))[:_MOST_PATIENTS])
    samples, strata = cohort.samples.iloc[rows], cohort.cells("stratum")[rows]
    X = preparation.transform(cohort.expression.iloc[rows], samples.get("batch"))
    X = (X - X.groupby(strata).transform("mean")).to_numpy()
    similarity = X @ X.T
    inverse = np.linalg.inv(similarity / (similarity.diagonal().mean() or 1) + np.eye(len(X)))
    from_others = np.eye(len(X)) - inverse / inverse.diagonal()[:, None]
    arm = samples["arm"].to_numpy()
    centred = arm - pd.Series(arm).groupby(strata).transform("mean").to_numpy()
    orders = [np.arange(len(X)), *exchanges(strata, samples["patient"].to_numpy(), rng, _SHUFFLES)]
    areas = np.array([auc(arm[order], from_others @ centred[order]) for order in orders])
    worry = "Expression tells the arms apart, so they differ in more than their treatment"
    return _tested("Expression predicts the arm", (areas >= areas[0]).mean(), worry, f"AUC {areas[0]:.2f}, ")


def _batch_predicts_arm(samples: pd.DataFrame) -> Check:
    from scipy.stats import chi2_contingency

    p = chi2_contingency(pd.crosstab(samples["batch"], samples["arm"])).pvalue
    check = _tested("Batch predicts the arm", p, "The batches differ in their share of treated patients")
    if check.doubt and "stratum" in samples and (samples.groupby("stratum")["batch"].nunique() == 1).all():
        return check._replace(doubt=False, finding=f"{check.finding} The strata account for it.")
    return check


def _fits(predictions: Predictions) -> Iterator[Check]:
    for model, fits in predictions.fits.groupby("model", sort=False):
        if len(empty := fits["no_signature"][fits["no_signature"] != ""]):
            finding = f"{model} found no signature in {len(empty)} of {len(fits)} folds, and predicted a constant there"
            yield Check(f"Folds without a {model} signature", True, f"{finding}: {empty.iloc[0]}.")


def _seeds(primary: Measure, runs: list[Run]) -> Iterator[Check]:
    if not runs:
        yield Check("Spread over seeds", False, "Not run, as `permutations` is 0.")
        return
    for tested in (tested for tested in runs[0] if tested[1:] == (primary, EVERYONE)):
        values = np.array([run[tested] for run in runs])
        low, high = np.sort(np.exp(primary.better * values) if primary.scale == "log" else values)[[0, -1]]
        wide = bool(np.ptp(values) > _WIDE_SPREAD[primary.scale])
        finding = f"Over {len(runs)} seeds, {tested.model}'s {primary.name} ran from {low:.2f} to {high:.2f}"
        yield Check(
            f"Spread over seeds for {tested.model}",
            wide,
            finding + (", so one run says little." if wide else "."),
        )


def run_checks(
    study: Study, cohort: Cohort, predictions: Predictions, preparation: Preparation, seeds: list[Run]
) -> list[Check]:
    task, samples, patients = task_of(study, cohort), cohort.samples, Patients.of(cohort)
    checks = [_duplicates(cohort)]
    if "arm" in samples:
        checks.append(_expression_predicts_arm(study, cohort, preparation))
    if cohort.cells("batch").any():
        checks += [_batch_predicts_arm(samples)] if "arm" in samples else []
        p = task.endpoint.difference_between(patients, cohort.cells("batch"))
        worry = "The batches differ in outcome, so a score may be measuring the batch"
        checks.append(_tested("Batch predicts the outcome", p, worry))
    scores = predictions.scores.pivot_table("score", "sample", "model", sort=False).reindex(samples.index)
    concerns = task.concerns(patients, {model: score.to_numpy() for model, score in scores.items()})
    return [
        *checks,
        *(_tested(*concern) for concern in concerns),
        *_fits(predictions),
        *_seeds(task.primary, seeds),
    ]
