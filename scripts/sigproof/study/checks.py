"""Things that can make a result mislead, looked for in every study."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import some
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.classification import auc
from sigproof.stats.cox import schoenfeld_test
from sigproof.stats.curves import log_rank
from sigproof.stats.duplicates import FEWEST_FEATURES
from sigproof.study.fold_tables import Tables
from sigproof.study.shuffle import exchanges
from sigproof.study.splits import folds_of
from sigproof.study.verdict import SCALES

_DOUBT_LEVEL = 0.01  # stricter than 0.05, since a study runs several checks
_MOST_PATIENTS, _SHUFFLES = 1000, 499
_WIDE_SPREAD = {"interaction_hr": np.log(2), "c_index": 0.1, "auc": 0.1}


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


def _batch_checks(cohort: Cohort) -> Iterator[Check]:
    samples = cohort.samples
    if "batch" not in samples or samples["batch"].nunique() < 2:
        return

    def by_batch(role: str) -> float:
        return chi2_contingency(pd.crosstab(samples["batch"], samples[role])).pvalue

    if "arm" in samples:
        handled = "stratum" in samples and (samples.groupby("stratum")["batch"].nunique() == 1).all()
        check = _tested(
            "Batch predicts the arm", by_batch("arm"), "The batches differ in their share of treated patients"
        )
        yield (
            check._replace(doubt=False, finding=f"{check.finding} The strata account for it.")
            if handled and check.doubt
            else check
        )
    strata = cohort.cells("stratum")
    p = (
        by_batch("response")
        if "response" in samples
        else log_rank(samples["time"], samples["event"], samples["batch"], strata).p
    )
    yield _tested(
        "Batch predicts the outcome",
        p,
        "The batches differ in outcome, so a score may be measuring the batch",
    )


def _proportional_hazards(study: Study, cohort: Cohort, tables: Tables) -> Iterator[Check]:
    samples, terms = cohort.samples.assign(cell=cohort.cells("stratum")), {}
    if study.task == "benefit":
        terms["the treatment"] = samples["arm"]
    elif study.task == "survival":
        scores = tables["predictions"].groupby(["model", "sample"], sort=False)["score"].mean()
        terms = {f"the {model} score": scores[model] for model in scores.index.unique("model")}
    for name, term in terms.items():
        patients = samples.loc[term.index]
        p = schoenfeld_test(patients["time"], patients["event"], term, patients["cell"]).p[0]
        yield _tested(
            f"Non-proportional hazards for {name}",
            p,
            f"The effect of {name} changes with time, so a hazard ratio is only its average",
        )


def _fits(tables: Tables) -> Iterator[Check]:
    for model, fits in tables["fits"].groupby("model", sort=False):
        if len(empty := fits["no_signature"][fits["no_signature"] != ""]):
            finding = f"{model} found no signature in {len(empty)} of {len(fits)} folds, and predicted a constant there"
            yield Check(f"Folds without a {model} signature", True, f"{finding}: {empty.iloc[0]}.")


def _seeds(primary: str, runs: pd.DataFrame | None) -> Iterator[Check]:
    if runs is None:
        yield Check("Spread over seeds", False, "Not run, as `permutations` is 0.")
        return
    overall = runs.query("group == 'all' and metric == @primary")
    for model, values in overall.groupby("model", sort=False)["value"]:
        low, high = np.sort(np.exp(-values) if primary == "interaction_hr" else values)[[0, -1]]
        wide = values.max() - values.min() > _WIDE_SPREAD[primary]
        finding = f"Over {len(values)} seeds, {model}'s {SCALES[primary][0]} ran from {low:.2f} to {high:.2f}"
        yield Check(
            f"Spread over seeds for {model}",
            bool(wide),
            finding + (", so one run says little." if wide else "."),
        )


def run_checks(
    study: Study,
    cohort: Cohort,
    tables: Tables,
    preparation: Preparation,
    primary: str,
    seeds: pd.DataFrame | None,
) -> pd.DataFrame:
    checks = [_duplicates(cohort)]
    if study.task == "benefit":
        checks.append(_expression_predicts_arm(study, cohort, preparation))
    checks += [
        *_batch_checks(cohort),
        *_proportional_hazards(study, cohort, tables),
        *_fits(tables),
        *_seeds(primary, seeds),
    ]
    return pd.DataFrame(checks)
