"""Choosing a survival forest's settings and features by its out-of-bag error.

Each function takes `encoding.survival_data(X, y)`. The error that wins a search is optimistic.
"""

from math import ceil, floor, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.models.forest.encoding import with_features
from sigproof.models.forest.ensemble import Trees, grow_forest, mean_values
from sigproof.models.forest.importance import permutation_importance
from sigproof.models.forest.layout import LOG_RANK, Data, Rules
from sigproof.stats.concordance import c_index

NODESIZES = (*range(1, 10), *range(10, 101, 5))
NSPLITS = range(1, 51)
LEAST_IMPORTANCE = 1e-4
_TRIAL_TREES, _TRIAL_TIMES = 50, 50
_STEP, _STEPS, _LEAST_GAIN, _LOSSES = 1.25, 25, 1e-3, 3


class Settings(NamedTuple):
    """randomForestSRC 2.9.3's defaults."""

    n_estimators: int = 1000
    mtry: int | None = None  # the square root of the number of features, rounded up
    nodesize: int = 15
    nsplit: int = 10
    sample_fraction: float = 0.632

    def mtry_among(self, features: int) -> int:
        return min(self.mtry or ceil(sqrt(features)), features)


DEFAULTS = Settings()


def event_times(data: Data) -> Floats:
    return np.unique(data.target[data.weight > 0])


def grow_survival(
    data: Data, settings: Settings, seed: int, n_jobs: int | None, grid: Floats | None = None
) -> Trees:
    bag = max(1, round(settings.sample_fraction * len(data.order)))
    rules = Rules(
        LOG_RANK, settings.mtry_among(len(data.levels)), settings.nsplit, 2 * settings.nodesize, 1, bag
    )
    grid = event_times(data) if grid is None else grid
    return grow_forest(data, rules, settings.n_estimators, seed, n_jobs, grid)


def oob_c_index(data: Data, scores: Floats) -> float:
    scored = ~np.isnan(scores)
    return c_index(data.target[scored], data.weight[scored] > 0, scores[scored], forest_ties=True)


def _oob_error(trees: Trees, data: Data, n_jobs: int | None) -> float:
    return 1 - oob_c_index(data, mean_values(trees, data.values, True, n_jobs))


def _best_first(trials: list[tuple], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(trials, columns=[*columns, "error"]).sort_values(
        "error", kind="stable", ignore_index=True
    )


def tune_size(data: Data, nsplit: int = 10, seed: int = 0, n_jobs: int | None = None) -> pd.DataFrame:
    """randomForestSRC's `tune()`: every `nodesize` and `mtry` tried, with its `error`, the best first."""
    features, samples = data.values.shape
    fraction = min(DEFAULTS.sample_fraction, max(150, samples**0.75) / samples)
    grid = event_times(data)
    grid = grid[np.unique(np.linspace(0, len(grid) - 1, min(_TRIAL_TIMES, len(grid))).round().astype(int))]
    trials: list[tuple] = []

    def attempt(nodesize: int, mtry: int) -> tuple[float, float]:
        settings = Settings(_TRIAL_TREES, mtry, nodesize, nsplit, fraction)
        trees = grow_survival(data, settings, seed + len(trials), n_jobs, grid)
        trials.append((nodesize, mtry, _oob_error(trees, data, n_jobs)))
        return trials[-1][-1], (len(trees.nodes) / _TRIAL_TREES + 1) / 2

    start = min(features, features // 2 + 1)  # half of a data frame that also holds time and event
    for nodesize in NODESIZES:
        best, leaves = attempt(nodesize, start)
        if leaves <= 2 and nodesize > NODESIZES[0]:
            trials.pop()
            break
        for downward in (True, False):
            mtry, losses = start, 0
            for _ in range(_STEPS):
                mtry = min(ceil(mtry / _STEP), mtry - 1) if downward else _larger(mtry, features)
                if not 1 <= mtry <= features:
                    break
                error = attempt(nodesize, mtry)[0]
                if error < best * (1 - _LEAST_GAIN):
                    best = error
                elif not error > best or losses == _LOSSES:
                    break
                else:
                    losses += 1
    return _best_first(trials, ["nodesize", "mtry"])


def _larger(mtry: int, features: int) -> int:
    return max(min(floor(mtry * _STEP), features), mtry + 1)


def tune_nsplit(
    data: Data, settings: Settings = DEFAULTS, seed: int = 0, n_jobs: int | None = None
) -> pd.DataFrame:
    """Each `nsplit` from 1 to 50 with its `error`, the best first (Mosquera Orgueira 2020)."""
    forests = (grow_survival(data, settings._replace(nsplit=nsplit), seed, n_jobs) for nsplit in NSPLITS)
    errors = (_oob_error(trees, data, n_jobs) for trees in forests)
    return _best_first(list(zip(NSPLITS, errors, strict=True)), ["nsplit"])


def prune_features(
    data: Data, settings: Settings = DEFAULTS, seed: int = 0, n_jobs: int | None = None
) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """Refit and drop features whose permutation importance is below 1e-4, until none is.

    Gives the positions of those left, perhaps none, and each round's number of `features` and `error`.
    """
    kept, rounds = np.arange(len(data.levels)), []
    while len(kept):
        trees = grow_survival(data, settings, seed, n_jobs)
        rounds.append((len(kept), _oob_error(trees, data, n_jobs)))
        important = np.flatnonzero(permutation_importance(trees, data, seed, n_jobs) >= LEAST_IMPORTANCE)
        if len(important) == len(kept):
            break
        kept, data = kept[important], with_features(data, important)
    return kept, pd.DataFrame(rounds, columns=["features", "error"])
