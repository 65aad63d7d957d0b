"""Things that can make a result mislead, looked for in every study."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import UNNAMED, Study
from sigproof.errors import some
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.classification import auc
from sigproof.stats.cox import two_sided_p
from sigproof.stats.duplicates import FEWEST_FEATURES
from sigproof.study.external import External
from sigproof.study.patients import differences
from sigproof.study.predictions import Predictions
from sigproof.study.repeated_patients import measured_again
from sigproof.study.shuffle import covariate_levels, exchanges
from sigproof.study.splits import folds_of
from sigproof.study.statistics import Run
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.estimate import EVERYONE, Measure, jackknifed
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.pooling import pooled_row
from sigproof.tasks.task import Task

_DOUBT_LEVEL = 0.01  # stricter than 0.05, since a study runs several checks
_MOST_PATIENTS, _SHUFFLES = 1000, 499
_NOTABLE_MISCALIBRATION, _FEW_SHARED = 0.1, 0.5
_WIDE_SPREAD = {"log": np.log(2), "share": 0.1}


class Check(NamedTuple):
    check: str
    doubt: bool
    finding: str
    model: str = ""  # where it concerns only one


def _tested(name: str, p: float, worry: str, detail: str = "") -> Check:
    if np.isnan(p):
        return Check(name, False, "It could not be tested.")
    shown = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    finding = worry if p < _DOUBT_LEVEL else "A weak sign of it" if p < 0.1 else "No sign of it"
    return Check(name, bool(p < _DOUBT_LEVEL), f"{finding} ({detail}{shown}).")


def _duplicates(cohort: Cohort) -> Iterator[Check]:
    name = "Duplicate samples"
    pairs = [
        pair for pair in cohort.duplicates if set(pair) <= set(cohort.samples.index)
    ]  # the rest were averaged
    differing = {pair: found for pair in pairs if (found := differences(cohort, list(pair)))}
    parted = [
        pair
        for fold in (folds_of(cohort.splits, cohort.samples.index) if len(cohort.splits) else ())
        for pair in pairs
        if len(set(fold.held_out[cohort.samples.index.get_indexer(pair)])) > 1
    ]
    if differing:
        listed = "; ".join(
            f"{one} and {other} in {', '.join(found)}" for (one, other), found in list(differing.items())[:5]
        )
        yield Check(
            name,
            True,
            f"Near-identical profiles differ in their clinical data, which looks like a mix-up: {listed}.",
        )
    if parted:
        listed = some(dict.fromkeys(map(" = ".join, parted)))
        yield Check(name, True, f"The given splits put near-identical samples in different folds: {listed}.")
    elif cohort.duplicates and not differing:
        yield Check(
            name,
            False,
            f"Near-identical samples were kept together: {some(map(' = '.join, cohort.duplicates))}.",
        )
    elif not cohort.duplicates:
        few = cohort.expression.shape[1] < FEWEST_FEATURES
        yield Check(
            name, False, "No two are equal; there are too few features to say more." if few else "None found."
        )


def _expression_predicts_arm(
    task: Task, study: Study, cohort: Cohort, patients: Patients, preparation: Preparation
) -> Check:
    """By leave-one-out ridge regression of the arm, centred within strata, on the prepared expression.

    Arms are shuffled among like covariates, since an allocation that follows those is allowed for.
    """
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
    cells = covariate_levels(task, patients.take(rows), strata) if study.covariates else strata
    orders = [np.arange(len(X)), *exchanges(cells, rng, _SHUFFLES)]
    areas = np.array([auc(arm[order], from_others @ centred[order]) for order in orders])
    worry = "Expression tells the arms apart, so they differ in more than their treatment"
    worry += " and covariates" * bool(study.covariates)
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
            yield Check(f"Folds without a {model} signature", True, f"{finding}: {empty.iloc[0]}.", model)


def _seeds(primary: Measure, runs: list[Run]) -> Iterator[Check]:
    if len(runs) < 2:
        yield Check(
            "Spread over seeds",
            False,
            "Not run: it is skipped without permutations, and in very large cohorts.",
        )
        return
    for tested in runs[-1]:
        values = np.array([run[tested] for run in runs])
        low, high = np.sort(primary.from_statistic(values))[[0, -1]]
        wide = bool(np.ptp(values) > _WIDE_SPREAD[primary.scale])
        finding = f"Over {len(runs)} seeds, {tested.model}'s {primary.name} ran from {low:.2f} to {high:.2f}"
        yield Check(
            f"Spread over seeds for {tested.model}",
            wide,
            finding + (", so one run says little." if wide else "."),
            tested.model,
        )


def _calibration(task: Task, study: Study, where: str, model: str, calls: Calls) -> Iterator[Check]:
    if (predicted := task.predicted(calls)) is None:
        return
    # The last time at which the cohort still has patients.
    step = max(
        np.searchsorted(calls.times, calls.patients.columns.get("time", calls.times).max(), "right") - 1, 0
    )
    time, risk = calls.times[step], predicted[:, step]

    def excess(rows: np.ndarray) -> float:
        return task.endpoint.observed(calls.patients.take(rows), None, time) - risk[rows].mean()

    gap = jackknifed(task.primary, EVERYONE, excess, calls.everyone, "")
    expected, observed = (
        task.endpoint.in_words(calls.patients, risk.mean() + shift, time, study.time_unit)
        for shift in (0, gap.value)
    )
    wrong = bool(
        abs(gap.value) > _NOTABLE_MISCALIBRATION
        and not two_sided_p(np.array(gap.value / gap.se)) >= _DOUBT_LEVEL
    )
    finding = f"In {where}, {model} predicted {expected[0]} of {expected[1]:.0%}, and {observed[1]:.0%} was observed"
    yield Check(
        f"Calibration of {model} in {where}",
        wrong,
        finding + ", so its probabilities do not hold there" * wrong + ".",
        model,
    )


def _left_out_calibration(task: Task, study: Study, calls: Mapping[str, list[Calls]]) -> Iterator[Check]:
    """Pooled over the cohorts, too high a risk in one hides too low a risk in another."""
    for name, (model, (first, *_)) in product(study.cohorts, calls.items()):
        yield from _calibration(
            task, study, f"the left-out cohort {name}", model, first.take(first.fold == name)
        )


def _shared_patients(study: Study, cohort: Cohort) -> Iterator[Check]:
    """Those that set-up could not be sure enough of, one by one, to leave out."""
    parts = dict(iter(cohort.expression.groupby(cohort.samples["cohort"]))) if study.cohorts else {}
    tables = list((parts or {"training": cohort.expression}).items())
    tables += [(name, other.expression) for name, other in cohort.external.items()]
    for (one, ours), (other, theirs) in combinations(tables, 2):
        if count := measured_again(ours, theirs):
            finding = (
                f"The cohorts {one} and {other} seem to share {count:,} patients, who then count twice: "
            )
            finding += (
                "their ids end alike, and their expression agrees. Leave them out of one with `subset`."
            )
            yield Check(f"Patients in both {one} and {other}", True, finding)


def _across_cohorts(
    task: Task, study: Study, cohort: Cohort, external: Mapping[str, External], metrics: Metrics
) -> Iterator[Check]:
    if cohort.shared_share < 1:
        finding = f"Other cohorts lack {1 - cohort.shared_share:.0%} of the features, "
        finding += "so the models were trained on the rest. None was filled in."
        yield Check("Shared features", cohort.shared_share < _FEW_SHARED, finding)
    for name, other in external.items():
        where = "the external cohort" + f" {name}" * (name != UNNAMED)
        yield from (
            check._replace(finding=f"In {where}: {check.finding}")
            for check in _duplicates(other.cohort)
            if check.doubt
        )
        for model, calls in other.calls.items():
            yield from _calibration(task, study, where, model, calls)
    by_cohort = Metrics(row for row in metrics.where(measure=task.primary, group=EVERYONE) if row.cohort)
    for outside, model in product((False, True), dict.fromkeys(row.model for row in by_cohort)):
        rows = by_cohort.where(model=model, external=outside)
        if len(rows) > 1 and (fit := pooled_row(rows)[1]):
            worry = f"The {task.primary.name} of {model} differs between the cohorts"
            yield _tested(f"Cohorts disagree about {model}", fit.q_p, worry, f"I² = {fit.i2:.0%}, ")._replace(
                model=model
            )


def run_checks(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    calls: Mapping[str, list[Calls]],
    preparation: Preparation,
    seeds: list[Run],
    external: Mapping[str, External],
    metrics: Metrics,
) -> list[Check]:
    task, samples, patients = task_of(study, cohort), cohort.samples, Patients.of(cohort)
    checks = list(_duplicates(cohort))
    if task.design_roles:
        checks.append(_expression_predicts_arm(task, study, cohort, patients, preparation))
    if cohort.cells("batch").any() and not study.cohorts:
        checks += [_batch_predicts_arm(samples)] if task.design_roles else []
        p = task.endpoint.difference_between(patients, cohort.cells("batch"))
        worry = "The batches differ in outcome, so a score may be measuring the batch"
        checks.append(_tested("Batch predicts the outcome", p, worry))
    scores = predictions.scores.pivot_table("score", "sample", "model", sort=False).reindex(samples.index)
    for model, concern in task.concerns(
        patients, {model: score.to_numpy() for model, score in scores.items()}
    ):
        checks.append(_tested(*concern)._replace(model=model))
    return [
        *checks,
        *_fits(predictions),
        *(_seeds(task.primary, seeds) if study.trains else ()),
        *_left_out_calibration(task, study, calls),
        *_shared_patients(study, cohort),
        *_across_cohorts(task, study, cohort, external, metrics),
    ]
