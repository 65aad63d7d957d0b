"""Everything that a study reports, from its predictions, permutations and signatures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import MODELS, models_of
from sigproof.signature.scoring import Signature
from sigproof.study.checks import run_checks
from sigproof.study.explanation import explanation_tables
from sigproof.study.external import External
from sigproof.study.fold_tables import Tables
from sigproof.study.horizon import horizon_of
from sigproof.study.metrics import MEASURES, TEST, metrics_table, statistics_of
from sigproof.study.permutation import Draws, null_draws, p_values
from sigproof.study.planning import ASSUMPTIONS, trial_sizes
from sigproof.study.verdict import contenders, verdict


def evaluate(
    study: Study,
    cohort: Cohort,
    tables: Tables,
    signatures: Mapping[str, Signature],
    draws: Mapping[str, Draws],
    other_seeds: pd.DataFrame | None = None,
    external: External | None = None,
) -> dict[str, Any]:
    """Plain data for the figures and the report. `draws` has the permutations by scheme."""
    primary, signature = MEASURES[study.task].PRIMARY, next(iter(signatures.values()))
    found = explanation_tables(study, cohort, tables, signature.preparation)
    metrics = metrics_table(study, cohort, tables)
    tests, nulls, seeds = [], [], None
    for scheme, drawn in draws.items():
        observed = statistics_of(study, cohort, tables, scheme)
        if observed.empty:  # only the clinical model ran, so nothing can add to it
            continue
        null = null_draws(observed, drawn, study.permutations)
        tests.append(p_values(observed, null, contenders(signatures)).assign(scheme=scheme))
        nulls += [
            observed.reset_index().assign(value=row, permutation=number) for number, row in enumerate(null, 1)
        ]
        if seeds is None and other_seeds is not None:
            seeds = pd.concat(
                [observed.reset_index().assign(seed=study.seed), other_seeds], ignore_index=True
            )
    if tests:
        found["permutation_tests"] = pd.concat(tests, ignore_index=True)
        found["permutation_draws"] = pd.concat(nulls, ignore_index=True)
        metrics = metrics.merge(found["permutation_tests"], "left", TEST, suffixes=("", "_permuted"))
        metrics["p"] = metrics["p"].fillna(metrics.pop("p_permuted").where(metrics["estimate"].notna()))
    else:
        metrics = metrics.assign(p_adjusted=np.nan, permutations=np.nan)
    if external is not None:
        metrics = pd.concat([metrics, external.metrics], ignore_index=True)
        found["external_predictions"] = external.predictions

    found["checks"] = run_checks(study, cohort, tables, signature.preparation, primary, seeds)
    found["trial_sizes"] = trial_sizes(
        study.task, tables["predictions"].join(cohort.samples, on="sample"), metrics
    )
    found["not_estimable"] = metrics.loc[metrics["estimate"].isna(), [*TEST, "reason"]]
    return {
        "verdict": verdict(study, metrics, signatures, bool(cohort.cells("stratum", "batch").any())),
        "primary": primary,
        "metrics": metrics,
        "tables": found,
        "horizon": horizon_of(study, cohort.samples) if "time" in cohort.samples else None,
        "flow": cohort.notes + signature.preparation.notes_,
        "external_flow": external.notes if external else [],
        "preparation": signature.preparation.describe(),
        "models": {name: (MODELS[name].summary, signatures[name].provenance) for name in models_of(study)},
        "trial_assumption": ASSUMPTIONS[study.task],
    }
