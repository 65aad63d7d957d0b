"""From predictions to the rows of metrics.tsv, and to the statistics that permutations test."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL
from sigproof.stats.hazard_ratio import Z_95, HazardRatio
from sigproof.study.fold_tables import Tables
from sigproof.study.horizon import evaluation_times
from sigproof.study.measures import benefit, response, survival
from sigproof.study.measures.estimate import Calls

COLUMNS = ["model", "group", "metric", "estimate", "lower", "upper", "p", "n"]
TEST = ["model", "group", "metric"]
MEASURES: dict[str, ModuleType] = {"benefit": benefit, "survival": survival, "response": response}

# Two patients in different folds each help to predict the other, so their pair enters a cross-validated metric
# twice. Without signal that doubles its variance, and with signal the effect fades. docs/validation.md gives the
# measured coverage.
CROSS_VALIDATION_INFLATION = np.sqrt(2)


def each_calls(study: Study, cohort: Cohort, tables: Tables) -> Iterator[tuple[str, Calls]]:
    """By model, once for each repeat."""
    times = evaluation_times(study, cohort.samples) if "time" in cohort.samples else np.empty(0)
    runs = dict(list(tables["predictions"].set_index("sample").groupby(["model", "repeat"], sort=False)))
    curves = dict(list(tables["survival"].groupby(["model", "repeat"]))) if "survival" in tables else {}
    clinical_model = CLINICAL.get(study.task)
    for (model, repeat), table in runs.items():
        baseline = None if model == clinical_model else runs.get((clinical_model, repeat))
        clinical = None if baseline is None else baseline["score"][table.index].to_numpy()
        predicted = curves.get((model, repeat))
        if predicted is not None:
            predicted = (
                predicted.pivot(index="sample", columns="time", values="survival").loc[table.index].to_numpy()
            )
        yield model, Calls(study, cohort, table.join(cohort.samples), times, clinical, predicted)


def statistics_of(study: Study, cohort: Cohort, tables: Tables, scheme: str) -> pd.Series:
    """By model, group and metric, averaged over repeats. Higher is stronger evidence."""
    rows = [
        (model, *test, value)
        for model, calls in each_calls(study, cohort, tables)
        for test, value in MEASURES[study.task].statistics(calls, scheme).items()
    ]
    return pd.DataFrame(rows, columns=[*TEST, "value"]).groupby(TEST, sort=False)["value"].mean()


def _wilson(share: float, margin: float) -> tuple[float, float]:
    """Wilson's interval for a proportion that has this margin of error, which keeps it within 0 and 1."""
    if not 0 < share < 1:
        return np.nan, np.nan
    pull = margin**2 / (share * (1 - share))
    centre, half = share + pull / 2, np.sqrt(margin**2 + pull**2 / 4)
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def _summary(repeats: pd.DataFrame, out_of_fold: bool) -> dict:
    """Repeats reuse the same patients, so averaging them is not taken to narrow the interval."""
    first, known = repeats.iloc[0], repeats.dropna(subset="value")
    value, se = known["value"].mean(), np.sqrt((known["se"] ** 2).mean())
    dependent = out_of_fold and first["predicted"]
    margin = Z_95 * se * (CROSS_VALIDATION_INFLATION if dependent else 1) if se > 0 else np.nan
    bounds = value + np.array([0, -margin, margin])
    if first["scale"] == "log":
        bounds = np.exp(bounds)
    elif first["scale"] == "share":
        bounds[1:] = _wilson(value, margin)
    textbook = first["scale"] == "log" and not dependent and len(known)
    return {
        **dict(zip(("estimate", "lower", "upper"), bounds, strict=True)),
        "p": HazardRatio(value, se, 0).p if textbook else np.nan,
        "n": round(repeats["n"].mean()),
        "reason": "" if len(known) else first["reason"],
    }


def metrics_table(study: Study, cohort: Cohort, tables: Tables, out_of_fold: bool = True) -> pd.DataFrame:
    """COLUMNS, and the `reason` for an absent estimate. Out of fold, `p` is left for the permutations to fill."""
    estimates = pd.DataFrame(
        {"model": model, **estimate._asdict()}
        for model, calls in each_calls(study, cohort, tables)
        for estimate in MEASURES[study.task].estimates(calls)
    )
    return pd.DataFrame(
        dict(zip(TEST, test, strict=True)) | _summary(repeats, out_of_fold)
        for test, repeats in estimates.groupby(TEST, sort=False)
    )
