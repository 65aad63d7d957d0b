"""Scoring a second cohort, once, with the frozen signatures."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError, some
from sigproof.stats.duplicates import duplicate_pairs
from sigproof.validate.fold_tables import Tables, join_tables, survival_table
from sigproof.validate.horizon import evaluation_times, horizon_of
from sigproof.validate.measures.estimate import Calls
from sigproof.validate.metrics import MEASURES, each_calls, metrics_table
from sigproof.validate.shuffle import exchange
from sigproof.validate.signature import Signature

_SHUFFLES = 999


@dataclass(frozen=True)
class External:
    metrics: pd.DataFrame
    predictions: pd.DataFrame
    calibrated: dict[str, Signature]
    notes: list[str]


def _without_training_patients(external: Cohort, cohort: Cohort) -> Cohort:
    repeated = list(
        dict.fromkeys(sample for sample, _ in duplicate_pairs(external.expression, cohort.expression))
    )
    if not repeated:
        return external
    if len(repeated) == len(external.samples):
        raise InputError("Every external sample duplicates a training sample. Give `external` new patients.")
    note = f"Samples left out, as they duplicate training samples: {len(repeated):,} ({some(repeated)})."
    kept = {name: getattr(external, name).drop(repeated) for name in ("expression", "samples", "covariates")}
    return replace(external, **kept, notes=[*external.notes, note])


def _shuffled_p(calls: Calls, rng: np.random.Generator) -> float:
    """These scores are independent of these outcomes, so shuffling the scores alone is an exact test."""

    def statistic(order: np.ndarray) -> float:
        moved = replace(calls, table=calls.table.assign(score=calls["score"][order]))
        return next(iter(MEASURES[calls.study.task].statistics(moved, "plain").values()))

    samples = replace(calls.cohort, samples=calls.table)
    cells, observed = samples.cells("stratum", "batch"), statistic(calls.everyone)
    exceeding = sum(statistic(exchange(cells, calls["patient"], rng)) >= observed for _ in range(_SHUFFLES))
    return (1 + exceeding) / (1 + _SHUFFLES)


def score_external(
    study: Study, cohort: Cohort, external: Cohort, signatures: dict[str, Signature]
) -> External:
    """A signature that refuses the cohort as it is gets calibrated on it first, blind to its outcomes."""
    external = _without_training_patients(external, cohort)
    if "time" in cohort.samples:
        study = study.model_copy(update={"horizon": horizon_of(study, cohort.samples)})
    parts: list[Tables] = []
    calibrated, notes = {}, list(external.notes)
    for model, signature in signatures.items():
        samples = external.covariates.join(external.samples.filter(["batch"]).add_prefix("role "))
        samples = samples.rename(columns={"role batch": signature.batch_column})
        try:
            X = signature.prepared(external.expression, samples)
        except InputError as refusal:
            signature = calibrated[model] = signature.calibrate(external.expression)
            X = signature.prepared(external.expression, samples, check=False)
            record = signature.provenance["calibration"]
            notes.append(
                f"{model} was calibrated on this cohort, without its outcomes, because: {str(refusal).split('. ')[0]}. "
                f"The cohort lacks {record['absent_features']:,} of its {record['features']:,} features."
            )
        tables = {"predictions": signature.score_prepared(X).reset_index()}
        if hasattr(signature.estimator, "predict_survival"):
            tables["survival"] = survival_table(
                signature.estimator, X, evaluation_times(study, external.samples)
            )
        parts.append(
            {name: table.assign(model=model, repeat=1, fold="external") for name, table in tables.items()}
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
    return External(metrics, predictions, calibrated, notes)
