"""One cohort's five learners, with and without FloWPS: as published, and nested."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.models.flowps import FloWPS
from sigproof.papers.borisov2021.cohorts import (
    AS_PUBLISHED,
    CONTINUOUS,
    LEARNERS,
    NESTED,
    OWN,
    TARGETS,
    WITH,
    WITHOUT,
    WholeCohort,
    label,
    signed,
)
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.papers.signals import of_auc
from sigproof.stats.classification import auc, balanced_threshold, operating_point, pr_auc
from sigproof.study.results import StudyResults
from sigproof.tasks.binary import BALANCES
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import summarised

AREAS = {"auc": "ROC AUC", "pr_auc": "AUPR"}
RANDOM = ("rf", "mlp")
FAVOURITE = {"full": "bayes", "vcd": "mlp"}  # the learner whose rates the text quotes


def as_published(
    whole: WholeCohort, seeds: int, max_cells: dict[str, int | None], n_jobs: int
) -> pd.DataFrame:
    """Leave-one-out on markers chosen from everyone, by `learner`, `variant`, `seed` and `balance`."""
    rows, first, response = [], whole.results.study.seed, whole.response
    for learner in LEARNERS:
        for seed in range(first, first + (seeds if learner in RANDOM else 1)):
            fit = FloWPS(learner, max_cells=max_cells.get(learner), random_state=seed, n_jobs=n_jobs)
            fit.fit(whole.values, response)
            thinned = fit.details().get("grid", {"note": [""]})["note"][0]
            variants = {
                WITHOUT: fit.baseline_scores_,
                WITH: fit.training_scores_,
                CONTINUOUS: fit.untrimmed_scores_,
            }
            for variant, scores in variants.items():
                areas = {"auc": auc(response, scores), "pr_auc": pr_auc(response, scores)}
                note = fit.no_signature_ or (thinned if variant == WITH else "")
                for balance in BALANCES:
                    rates = operating_point(response, scores > balanced_threshold(response, scores, balance))
                    keys = {"learner": learner, "variant": variant, "seed": seed, "balance": balance}
                    rows.append(keys | areas | rates | {"note": note})
    return pd.DataFrame(rows)


def nested(results: StudyResults) -> pd.DataFrame:
    """The same columns from the study's outer folds, where the baseline's score is continuous."""
    study, cohort = results.study, results.cohort
    task, parts = task_of(study, cohort), []
    for name, repeats in results.out_of_fold.calls(
        study, cohort, np.zeros(1)
    ).items():  # a response has no time
        metrics = summarised(name, (estimate for calls in repeats for estimate in task.estimates(calls)))
        areas = {row.measure.key: row.estimate for row in metrics if row.measure.key in AREAS}
        parts.append(task.explanation(repeats)["operating_points"].assign(model=name, **areas))
    rows = pd.concat(parts, ignore_index=True)
    model = rows.pop("model")

    def note(name: str) -> str:
        fits, cells = results.out_of_fold.fits.query("model == @name"), study.models[name].get("max_cells")
        empty = (fits["no_signature"] != "").sum()
        grid = f", a grid of at most {cells} cells" if cells else ", a continuous score" * (name in LEARNERS)
        lacking = f", no marker in {empty} of {len(fits)} folds" if empty else ""
        return f"{study.repeat_count} × {study.fold_count} outer folds{grid}{lacking}"

    return rows.assign(
        learner=model.str.removeprefix("flowps_"),
        variant=np.where(model.isin(LEARNERS), CONTINUOUS, WITH),
        seed=study.seed,
        note=model.map({name: note(name) for name in model.unique()}),
    )


def _cohort_claims(name: str, whole: WholeCohort, source: str) -> Iterator[Claim]:
    response, markers, cohort = whole.response, whole.markers, label(name)
    yield Claim("Table 3", f"{cohort}: patients", len(response), source)
    yield Claim("Table 3", f"{cohort}: responders", int(response.sum()), source)
    yield Claim("Table 3", f"{cohort}: non-responders", int((1 - response).sum()), source)
    genes = f"{source}; {whole.values.shape[1]:,} genes under their current symbols"
    yield Claim("Table 3", f"{cohort}: core markers", len(markers), genes)
    for table in ("Table 2", "Table 4") if name in OWN else ("Table 4",):
        yield Claim(table, f"{cohort}: core marker genes", signed(markers["auc"] - 0.5), genes)
    aucs = whole.aucs(whole.values.columns.intersection(TARGETS))
    for gene in TARGETS:
        if gene in aucs:
            yield Claim("Text", f"{cohort}: AUC of {gene}", max(aucs[gene], 1 - aucs[gene]), source)
        else:
            yield Claim(
                "Text", f"{cohort}: AUC of {gene}", None, f"{gene} is not among the genes of {cohort}"
            )


def _model_claims(name: str, published: pd.DataFrame, honest: pd.DataFrame, source: str) -> Iterator[Claim]:
    published, honest = published.query("balance == 1"), honest.query("balance == 1")

    def claim(item: str, quantity: str, learner: str, variant: str, metric: str) -> Claim:
        runs = published[(published["learner"] == learner) & (published["variant"] == variant)]
        folds = honest[(honest["learner"] == learner) & ((honest["variant"] == WITH) == (variant == WITH))]
        leak_free = folds[metric].iloc[0] if len(folds) else None
        notes = [source, runs["note"].iloc[0].rstrip("."), *("leak-free: " + folds["note"])]
        data = "; ".join(filter(None, notes))
        return Claim(
            item, f"{label(name)}: {quantity}", runs[metric].iloc[0], data, leak_free, list(runs[metric])
        )

    for learner, short in LEARNERS.items():
        for metric, area in AREAS.items():
            yield claim("Table 5", f"{area} of {short} without FloWPS", learner, WITHOUT, metric)
            yield claim("Table 5", f"{area} of {short} with FloWPS", learner, WITH, metric)

    def by_variant(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.groupby(["learner", "variant"])["auc"].first().unstack()

    aucs = by_variant(published)
    gainers = list(LEARNERS) if name in OWN else [learner for learner in LEARNERS if learner != "ridge"]
    folds = by_variant(honest).reindex(index=gainers, columns=[WITH, CONTINUOUS])
    yield Claim(
        "Text",
        f"{label(name)}: FloWPS raises the AUC of {', '.join(map(LEARNERS.__getitem__, gainers))}",
        yes_or_no((aucs[WITH] > aucs[WITHOUT])[gainers].all()),
        f"{source}; leak-free: outer folds, against a continuous score",
        yes_or_no((folds[WITH] > folds[CONTINUOUS]).all()) if folds.notna().all(axis=None) else None,
    )
    if learner := FAVOURITE.get(name, ""):
        yield claim("Text", f"AUC of {LEARNERS[learner]} with FloWPS", learner, WITH, "auc")
        for rate in ("sensitivity", "specificity"):
            yield claim("Text", f"{rate} of {LEARNERS[learner]} with FloWPS at B = 1", learner, WITH, rate)
    else:
        yield claim("Text", "best AUC with FloWPS", aucs[WITH].idxmax(), WITH, "auc")


def build(inputs: Inputs) -> Output:
    ((name, results),) = inputs.studies.items()
    whole, source = WholeCohort(results), inputs.source(name)
    published = as_published(whole, inputs.settings["seeds"], inputs.settings["max_cells"], inputs.n_jobs)
    honest = nested(results)
    table = pd.concat({AS_PUBLISHED: published, NESTED: honest}, names=["protocol"]).reset_index(level=0)
    claims = [*_cohort_claims(name, whole, source), *_model_claims(name, published, honest, source)]
    responders, area = whole.response.sum(), honest.query("variant == @WITH")["auc"].mean()
    signal = of_auc("the learners' mean leak-free AUC", area, responders, len(whole.response) - responders)
    return Output(tables={f"performance_{name}": table}, claims=claims, signals={label(name): signal})
