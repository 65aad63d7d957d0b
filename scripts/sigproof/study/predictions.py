"""What the models said about patients that they never saw."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.signature.expected import risks_of
from sigproof.signature.scoring import Signature
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.regressions import terms_of

COLUMNS = ["model", "repeat", "fold", "sample", "score", "class"]
_MOST_LEVELS = 6


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """By model as first listed, repeat and fold, so that the way jobs were cut leaves no trace."""
    filled = [table for table in tables if len(table)]
    if not filled:
        return tables[0]
    table = pd.concat(filled, ignore_index=True)
    keys = [pd.factorize(table["model"])[0], table["repeat"], table["fold"].str.len(), table["fold"]]
    order = pd.DataFrame(dict(enumerate(keys))).sort_values([0, 1, 2, 3], kind="stable").index
    return table.loc[order].reset_index(drop=True)


def _levels(covariates: pd.DataFrame) -> Iterator[tuple[str, Integers]]:
    """The patients at each level of each covariate. A number with many values is cut at its median."""
    for name, column in covariates.items():
        if column.nunique() <= _MOST_LEVELS:
            for level in sorted(column.dropna().unique()):
                yield (
                    f"{name} = {level if isinstance(level, str) else f'{level:g}'}",
                    np.flatnonzero(column == level),
                )
        elif column.dtype != "category":
            yield f"{name} ≤ {column.median():g}", np.flatnonzero(column <= column.median())
            yield f"{name} > {column.median():g}", np.flatnonzero(column > column.median())


@dataclass
class Predictions:
    """Every table starts with the columns `model`, `repeat` and `fold`."""

    scores: (
        pd.DataFrame
    )  # sample, score, class, raw_score, and with covariates the scores `clinical` and `combined`
    risks: pd.DataFrame = field(default_factory=pd.DataFrame)  # sample, basis, time, risk
    cuts: pd.DataFrame = field(default_factory=pd.DataFrame)  # cost, threshold
    fits: pd.DataFrame = field(default_factory=pd.DataFrame)  # patients, features, no_signature
    details: dict[str, pd.DataFrame] = field(default_factory=dict)  # whatever each model says of its fit

    @classmethod
    def by(
        cls, signature: Signature, X: pd.DataFrame, covariates: pd.DataFrame, times: Floats
    ) -> "Predictions":
        """For prepared values. The tables still lack their labels."""
        scores, covariates = (
            signature.score_prepared(X)[["score", "class", "raw_score"]],
            covariates.loc[X.index],
        )
        if signature.outlook:
            scores = scores.assign(
                **signature.outlook.with_covariates(scores["raw_score"].to_numpy(), covariates)
            )
        predictions = cls(scores.reset_index())
        if len(times) and (
            risks := risks_of(
                signature.estimator, signature.outlook, X, scores["raw_score"].to_numpy(), covariates, times
            )
        ):
            wide = pd.concat({basis: pd.DataFrame(each, X.index, times) for basis, each in risks.items()})
            predictions.risks = (
                wide.rename_axis(index=["basis", "sample"], columns="time").stack().reset_index(name="risk")
            )
        return predictions

    def table(self, cohort: Cohort) -> pd.DataFrame:
        return cohort.by_sample(self.scores[COLUMNS])

    def labelled(self, model: str, repeat: int, fold: str) -> "Predictions":
        def label(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(model=model, repeat=repeat, fold=fold)[["model", "repeat", "fold", *table]]

        details = {name: label(table) for name, table in self.details.items()}
        return Predictions(label(self.scores), label(self.risks), label(self.cuts), label(self.fits), details)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        tables = [_stacked([getattr(part, table.name) for part in parts]) for table in fields(cls)[:-1]]
        names = dict.fromkeys(name for part in parts for name in part.details)
        details = {
            name: _stacked([part.details[name] for part in parts if name in part.details]) for name in names
        }
        return cls(tables[0], tables[1], tables[2], tables[3], details)

    def calls(
        self, study: Study, cohort: Cohort, times: Floats, models: Collection[str] | None = None
    ) -> dict[str, list[Calls]]:
        """For each model, or for these: once for each repeat, with the patients in the cohort's order."""
        scores = self.scores if models is None else self.scores[self.scores["model"].isin(models)]
        patients, terms = Patients.of(cohort), tuple(terms_of(cohort.covariates))
        risks, cuts = (dict(list(table.groupby(["model", "repeat"]))) for table in (self.risks, self.cuts))
        found: dict[str, list[Calls]] = {}
        for run, table in scores.groupby(["model", "repeat"], sort=False):
            rows = np.flatnonzero(cohort.samples.index.isin(table["sample"]))
            table = table.set_index("sample").loc[cohort.samples.index[rows]].dropna(axis=1)
            calls = Calls(
                patients.take(rows),
                table["fold"].to_numpy(),
                table["score"].to_numpy(),
                table["class"].to_numpy() == TASKS[study.task].classes[1],
                **{
                    name: column.to_numpy() for name, column in table.filter(["clinical", "combined"]).items()
                },
                times=times,
                earlier_horizons=tuple(sorted(set(study.horizon or ()))[:-1]),
                levels=dict(_levels(cohort.covariates.iloc[rows])),
                terms=terms,
            )
            for basis, long in risks[run].groupby("basis") if run in risks and len(times) else ():
                calls.risks[basis] = (
                    long.pivot(index="sample", columns="time", values="risk").loc[table.index].to_numpy()
                )
            for cost, by_fold in cuts[run].groupby("cost") if run in cuts else ():
                calls.cuts[cost] = table["fold"].map(by_fold.set_index("fold")["threshold"]).to_numpy()
            found.setdefault(run[0], []).append(calls)
        return found
