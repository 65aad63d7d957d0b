"""The forests of Table 3. As in randomForestSRC, a forest drops the patients who lack one of its variables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sigproof.models.forest import SurvivalForest
from sigproof.papers.mosquera2020.variables import MODELS, OUTCOME, PRUNED, TUNED, parts_of
from sigproof.stats.brier import brier_score, running_crps

CRPS_YEARS = 4


class Fitted(NamedTuple):
    model: str
    forest: SurvivalForest
    patients: pd.DataFrame  # the complete rows of its variables and outcome


def complete_rows(variables: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    return variables[[*OUTCOME, *columns]].dropna()


def grow(patients: pd.DataFrame, **settings: Any) -> SurvivalForest:
    return SurvivalForest(**settings).fit(patients.drop(columns=OUTCOME), patients[OUTCOME])


def fit_models(
    variables: pd.DataFrame, gep: Mapping[str, Sequence[str]], models: Sequence[str] = MODELS, **settings: Any
) -> Iterator[Fitted]:
    """Each model on those of its parts that exist. One with no variable at all is passed over."""
    tuned: dict[str, int] = {}
    for model in models:
        if columns := list(chain(*parts_of(model, variables, gep).values())):
            patients = complete_rows(variables, columns)
            reduction = {"prune": True, "tune_nsplit": True, **tuned} if model == PRUNED else {}
            forest = grow(patients, **settings | reduction, tune=model == TUNED)
            if model == TUNED:
                tuned = {"mtry": forest.mtry_, "nodesize": forest.nodesize_}
            yield Fitted(model, forest, patients)


def crps_by_time(outcome: pd.DataFrame, curves: pd.DataFrame, group: Any = True) -> pd.Series:
    """The running CRPS of the patients in the mask `group`, with everyone's censoring weights.

    `curves` is patients × times.
    """
    times, group = curves.columns.to_numpy(float), np.broadcast_to(group, len(outcome))
    # The others are given perfect predictions, which leaves the group's share of the error.
    survival = np.where(group[:, None], curves, outcome["time"].to_numpy()[:, None] > times)
    brier = brier_score(outcome["time"], outcome["event"], survival, times, forest_weights=True)
    return pd.Series(running_crps(times, brier / group.mean()), pd.Index(times, name="time"))
