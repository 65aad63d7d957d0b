"""Scoring a second cohort, once, with the frozen signatures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError, some
from sigproof.validate.fold_tables import Tables, join_tables, survival_table
from sigproof.validate.horizon import evaluation_times, horizon_of
from sigproof.validate.measures.estimate import Calls
from sigproof.validate.metrics import MEASURES, each_calls, metrics_table
from sigproof.validate.shuffle import exchanges
from sigproof.validate.signature import Signature

_SHUFFLES = 999


@dataclass(frozen=True)
class External:
    metrics: pd.DataFrame
    predictions: pd.DataFrame
    calibrated: dict[str, Signature]  # by the name of its file
    notes: list[str]


def _shuffled_p(calls: Calls, rng: np.random.Generator) -> float:
    """These scores are independent of these outcomes, so shuffling the scores alone is an exact test."""

    def statistic(order: np.ndarray) -> float:
        moved = replace(calls, table=calls.table.assign(score=calls["score"][order]))
        return next(iter(MEASURES[calls.study.task].statistics(moved, "plain").values()))

    samples = replace(calls.cohort, samples=calls.table)
    cells, observed = samples.cells("stratum", "batch"), statistic(calls.everyone)
    exceeding = sum(
        statistic(order) >= observed for order in exchanges(cells, calls["patient"], rng, _SHUFFLES)
    )
    return (1 + exceeding) / (1 + _SHUFFLES)


def _known_levels(signature: Signature, covariates: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    covariates = covariates.copy()
    for name, levels in signature.covariates.items():
        if levels is not None:
            spelled = covariates[name].astype(str).str.casefold()
            unseen = covariates[name].notna() & ~spelled.isin([level.casefold() for level in levels])
            if unseen.any() and covariates[name].dtype == "category":
                notes.append(f"Samples whose {name} training never saw, imputed: {unseen.sum():,}.")
                covariates[name] = covariates[name].mask(unseen)
    return covariates


def _by_batch(
    signature: Signature, external: Cohort, notes: list[str]
) -> Iterator[tuple[str | None, Signature, pd.DataFrame]]:
    """For each part of the cohort: a file name if it was calibrated, its signature, and its prepared values."""
    covariates, batch = _known_levels(signature, external.covariates, notes), external.samples.get("batch")
    if batch is None:
        try:
            yield None, signature, signature.checked(external.expression, covariates)
            return
        except InputError as refusal:
            parts, reason = [external.expression], str(refusal).split(". ")[0]
    else:  # another cohort's "batch 1" is not training's
        parts, reason = [part for _, part in external.expression.groupby(batch)], "it has batches of its own"
    for number, part in enumerate(parts, 1):
        calibrated = signature.calibrate(part)
        name = f"{signature.model}-external" + (f"-{number}" if len(parts) > 1 else "")
        yield name, calibrated, calibrated.prepared(part, covariates)
        record = calibrated.provenance["calibration"]
        notes.append(
            f"{name}.zip was calibrated on {some(part.index, 2)} without their outcomes ({reason}). They lack "
            f"{record['absent_features']:,} of its {record['features']:,} features."
        )


def score_external(
    study: Study, cohort: Cohort, external: Cohort, signatures: dict[str, Signature]
) -> External:
    """Each external batch, and a cohort that a signature refuses as it is, is calibrated first, blind to outcomes."""
    if "time" in cohort.samples:
        study = study.model_copy(update={"horizon": horizon_of(study, cohort.samples)})
    parts: list[Tables] = []
    calibrated: dict[str, Signature] = {}
    notes = list(external.notes)
    for model, frozen in signatures.items():
        for name, signature, X in _by_batch(frozen, external, notes):
            calibrated |= {name: signature} if name else {}
            tables = {"predictions": signature.score_prepared(X).reset_index()}
            if hasattr(signature.estimator, "predict_survival"):
                tables["survival"] = survival_table(
                    signature.estimator, X, evaluation_times(study, cohort.samples)
                )
            parts.append(
                {key: table.assign(model=model, repeat=1, fold="external") for key, table in tables.items()}
            )

    tables = join_tables(parts)
    metrics = metrics_table(study, external, tables, out_of_fold=False)
    if study.task != "benefit":
        rng = np.random.default_rng(study.seed)
        p = {model: _shuffled_p(calls, rng) for model, calls in each_calls(study, external, tables)}
        primary = (metrics["group"] == "all") & (metrics["metric"] == MEASURES[study.task].PRIMARY)
        metrics.loc[primary, "p"] = metrics["model"][primary].map(p)
    metrics["group"] = ("external " + metrics["group"]).replace("external all", "external")
    predictions = tables["predictions"][["model", "sample", "score", "class"]].join(
        external.samples, on="sample"
    )
    return External(metrics, predictions, calibrated, list(dict.fromkeys(notes)))
