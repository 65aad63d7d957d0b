"""The real cohorts on which models are compared, their two halves, and the folds that every method gets.

The halves were fixed before any model was tried, by a rule that reads no result. Cohorts that share patients
form a group. Groups are taken by their largest cohort, from the most patients to the fewest, and each goes to
the half that has fewer cohorts so far (to development on a tie).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import SHARED
from sigproof.data.cohort import Cohort
from sigproof.datasets.bundled import survset_cohort
from sigproof.stats.folds import stratified_folds
from sigproof.study.several_cohorts import on_one_scale

GROUPS_BY_SIZE = (
    ("dataOvarian1",), ("bortezomib",), ("DBCD", "vdv"), ("DLBCL", "CHOP"), ("R-CHOP",), ("gse3143",),
    ("GSE51088",), ("gse1992",), ("AML_Bull",), ("NSBCD", "gse4335"), ("GSE26901",), ("MCLcleaned",), ("GSE8842",),
)  # fmt: skip
GLIOMA = ("Freije", "Nutt", "Phillips", "Vital")
FOLDS = 5
_CLINICAL = ["age", "size", "grade", "erlev"]  # SurvSet lists these among the genes


class Fold(NamedTuple):
    """`y` has `time` and `event`, or `response`; with several training cohorts, `stratum` too."""

    name: str
    X: pd.DataFrame
    y: pd.DataFrame
    X_new: pd.DataFrame
    y_new: pd.DataFrame


def halves() -> dict[str, list[str]]:
    dealt: dict[str, list[str]] = {"development": [], "held out": []}
    for group in GROUPS_BY_SIZE:
        min(dealt.values(), key=len).extend(group)
    return dealt


def _from_files(folder: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    path = SHARED / "data/cohorts" / folder
    samples = pd.read_csv(path / "samples.tsv", sep="\t", index_col=0)
    return pd.read_csv(path / "expression.tsv.gz", sep="\t", index_col=0)[samples.index].T, samples


def cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    if name in ("CHOP", "R-CHOP"):
        X, samples = _from_files("GSE10846")
        X, samples = X[samples["arm"] == name], samples[samples["arm"] == name]
    elif name == "bortezomib":
        X, samples = _from_files(name)
        X = X - X.groupby(samples["batch"]).transform("mean") + X.mean()
    elif name.startswith("GSE"):
        X, samples = _from_files(name)
    else:
        X, samples = survset_cohort(name)
    return X.drop(columns=_CLINICAL, errors="ignore").astype(float), samples[["time", "event"]]


def early_event(y: pd.DataFrame) -> pd.DataFrame:
    """An event by the median event time, as a response. Patients who were censored by then are left out."""
    early = y["time"] <= y["time"][y["event"] == 1].median()
    return pd.DataFrame({"response": early.astype(int)})[~early | (y["event"] == 1)]


def folds_of(X: pd.DataFrame, y: pd.DataFrame, repeats: int) -> Iterator[Fold]:
    """Stratified on the event or response. Gaps get the training mean, and constant features are dropped."""
    X, cells = X.loc[y.index], y.iloc[:, -1].to_numpy(np.int64)
    for repeat, dealt in enumerate(stratified_folds(cells, FOLDS, np.random.default_rng(0), repeats)):
        for fold in range(FOLDS):
            new, values = dealt == fold, X.to_numpy()
            values = np.where(np.isnan(values), np.nanmean(values[~new], axis=0), values)
            table = pd.DataFrame(values, X.index, X.columns).loc[:, np.ptp(values[~new], axis=0) > 0]
            yield Fold(f"{repeat}-{fold}", table[~new], y[~new], table[new], y[new])


def glioma_folds() -> Iterator[Fold]:
    """Each cohort is left out in turn. The genes that all share are put on one scale, as `cohorts` does."""
    cohorts = {name: _from_files(f"glioma/{name}") for name in GLIOMA}
    varying = pd.concat([X.std() > 0 for X, _ in cohorts.values()], axis=1, join="inner").all(axis=1)
    pooled = pd.concat([X for X, _ in cohorts.values()], join="inner")[varying.index[varying]].dropna(axis=1)
    y = pd.concat([y[["time", "event"]].assign(stratum=name) for name, (_, y) in cohorts.items()])
    for name in GLIOMA:
        new = (y["stratum"] == name).to_numpy()
        X = on_one_scale(Cohort(pooled, y.assign(cohort=y["stratum"]), y[[]]), ~new)
        yield Fold(name, X[~new], y[~new], X[new], y[new])
