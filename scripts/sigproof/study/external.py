"""Scoring a second cohort, once, with the frozen signatures."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.signature.other_cohort import by_batch
from sigproof.signature.scoring import Signature
from sigproof.study.fold_tables import Tables, join_tables, survival_table
from sigproof.study.horizon import evaluation_times, horizon_of
from sigproof.study.measures.estimate import Calls
from sigproof.study.metrics import MEASURES, each_calls, metrics_table
from sigproof.study.shuffle import exchanges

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
        for name, signature, X in by_batch(frozen, external, notes):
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
