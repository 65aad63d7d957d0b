"""Fig 2's analysis: whether out-of-fold risk classes separate survival within levels of the IPI."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.kernels.parallel import thread_map
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.papers.signals import Signal
from sigproof.stats.hazard_ratio import hazard_ratio
from sigproof.study.cross_validation import cross_validate
from sigproof.study.shuffle import shuffled
from sigproof.study.statistics import ENOUGH_EXCEEDANCES, sequential_p

ADVERSE_ABOVE = {"age": 60, "stage": 2, "ecog": 1, "ldh_ratio": 1, "extranodal_sites": 1}
LEVELS = ["IPI 0-1", "IPI 2-3", "IPI 4-5"]
UNKNOWN, ALL = "IPI unknown", "all, stratified by IPI"
HIGH = TASKS["survival"].classes[1]


def ipi_levels(samples: pd.DataFrame) -> pd.Series:
    """The International Prognostic Index gives a point for each adverse factor. It needs all five."""
    factors = samples[list(ADVERSE_ABOVE)]
    points = (factors > pd.Series(ADVERSE_ABOVE)).sum(axis=1)
    return (points // 2).map(dict(enumerate(LEVELS))).where(factors.notna().all(axis=1), UNKNOWN)


def _classified(cohort: Cohort, predictions: pd.DataFrame) -> pd.DataFrame:
    """The patients with a known IPI, under the first model and repeat."""
    calls = predictions.drop_duplicates("sample").set_index("sample")[["score", "class"]]
    patients = cohort.samples[["time", "event", "stratum"]].join(calls)
    return patients[patients["stratum"] != UNKNOWN]


def _log_hr(patients: pd.DataFrame) -> float:
    return hazard_ratio(patients, patients["class"] == HIGH).log_hr


def permutation_p(study: Study, cohort: Cohort, observed: float, most: int, n_jobs: int) -> tuple[float, int]:
    """Shuffle profiles within IPI levels and cross-validate again. A rerun without a HR counts against us."""

    def null_predictions(number: int) -> pd.DataFrame:
        return cross_validate(study, shuffled(study, cohort, "plain", number), details=False).scores

    # A thread for each rerun, as one fit has no use for several. Reruns past the stopping point are not counted.
    exceeds: list[bool] = []
    while len(exceeds) < most and sum(exceeds) < ENOUGH_EXCEEDANCES:
        reruns = thread_map(null_predictions, range(len(exceeds) + 1, most + 1)[:n_jobs], n_jobs)
        exceeds += [not _log_hr(_classified(cohort, predictions)) < observed for predictions in reruns]
    return sequential_p(exceeds) if exceeds else (np.nan, 0)


def build(inputs: Inputs) -> Output:
    (results,), (dataset,) = inputs.studies.values(), inputs.datasets.values()
    dataset.require(*ADVERSE_ABOVE)
    cohort = replace(
        results.cohort, samples=results.cohort.samples.assign(stratum=ipi_levels(dataset.samples))
    )
    patients = _classified(cohort, results.out_of_fold.scores)
    groups = {**dict(list(patients.groupby("stratum"))), ALL: patients}
    table = pd.DataFrame(
        {
            "level": level,
            "patients": len(members),
            "high_risk": (members["class"] == HIGH).sum(),
            "deaths": members["event"].sum(),
            "hr": np.exp(_log_hr(members)),
        }
        for level, members in groups.items()
    )
    p, used = permutation_p(
        results.study, cohort, _log_hr(patients), inputs.settings["permutations"], inputs.n_jobs
    )
    table.loc[table["level"] == ALL, ["p", "permutations"]] = p, used

    within = table["hr"][table["level"] != ALL]
    data = (
        f"{dataset.source}: {len(patients)} patients with an IPI and {cohort.expression.shape[1]:,} probes, in place "
        f"of Rosenwald's test set; out-of-fold classes of {next(iter(results.study.models))}; "
        f"HRs {', '.join(f'{hr:.2f}' for hr in within)}; permutation p = {p:.2g} over the levels together"
    )
    worse = None if within.isna().any() else yes_or_no((within > 1).all())
    claim = Claim("Fig 2", "high scores have worse survival within every IPI level", worse, data)
    tables = {"ipi_classes": patients.rename(columns={"stratum": "level"}).reset_index(), "ipi_test": table}
    signal = Signal(bool(p <= 0.05), f"the whole pipeline's permutation p is {p:.2g}")
    return Output(tables=tables, claims=[claim], signals={"CHOP": signal})
