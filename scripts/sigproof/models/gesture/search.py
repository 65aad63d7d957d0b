"""Fitting many gene sets on many cuts, on several threads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.gesture.candidates import NestedClasses, room_for_candidates
from sigproof.models.gesture.distances import distance_table, in_lanes, squared_distances
from sigproof.models.gesture.one_set import CHOICE, GridRules, Scratch, fit_set, room_for_a_set
from sigproof.models.gesture.splits import lay_out

_SETS_PER_TASK = 32


@dataclass(frozen=True)
class SetClassifier:
    """Votes for the patients who lie within the radius of any prototype."""

    features: list
    prototypes: list  # the training samples
    centres: NDArray[np.float64]  # prototypes × features
    squared_radii: Singles

    def reaches(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """For patients × features."""
        return self.reaches_laid_out(in_lanes(values), len(values))

    def reaches_laid_out(self, values: Singles, patients: int) -> NDArray[np.bool_]:
        distances = distance_table(len(self.centres), patients)
        squared_distances(in_lanes(self.centres), 0, values, np.arange(len(self.features)), distances)
        within = distances[: len(self.centres), :patients] <= self.squared_radii[:, None]
        return np.logical_or.reduce(within)


@dataclass(frozen=True)
class SetFit:
    """One set on one cut, with the working arrays as the kernel left them."""

    choice: dict[str, float]
    scratch: Scratch
    candidates: NestedClasses


class Search:
    """Training data laid out for the kernels. Inside, and in `inside` results, the controls come first."""

    def __init__(self, expression: pd.DataFrame, outcome: pd.DataFrame, rules: GridRules) -> None:
        self.rows = np.argsort(outcome["arm"].to_numpy(), kind="stable")
        self.expression, self.outcome, self.rules = expression, outcome.iloc[self.rows], rules
        self.values = in_lanes(expression.to_numpy(np.float32)[self.rows])

    def use(self, cuts: NDArray[np.int64]) -> "Search":
        """Work on these cuts (cuts × patients, in table order) from now on."""
        self.cuts = cuts[:, self.rows]
        self.layout = lay_out(self.outcome, self.cuts, self.rules.neighbours)
        return self

    def _fit(self, sets: list[NDArray[np.int64]]) -> tuple[NDArray, NDArray, Scratch, NestedClasses]:
        rules, patients = self.rules, len(self.rows)
        scratch = room_for_a_set(self.layout, rules)
        candidates = room_for_candidates(rules.prototypes, rules.prototypes * rules.radii, patients)
        choices = np.full((len(sets), len(self.cuts), len(CHOICE)), np.nan)
        inside = np.zeros((len(sets), len(self.cuts), patients), bool)
        for genes, *results in zip(sets, choices, inside, strict=True):
            fit_set(self.values, genes, self.layout, rules, scratch, candidates, *results)
        return choices, np.packbits(inside, axis=-1), scratch, candidates

    def fit_all(self, sets: list[NDArray[np.int64]], n_jobs: int | None) -> tuple[NDArray, NDArray]:
        """Sets × cuts × CHOICE, and the classes as sets × cuts × packed bits. Sets are column numbers."""
        parts = [sets[block] for block in blocks(len(sets), _SETS_PER_TASK)] or [[]]
        fits = thread_map(lambda part: self._fit(part)[:2], parts, n_jobs, progress="GESTURE gene sets")
        choices, inside = zip(*fits, strict=True)
        return np.concatenate(choices), np.concatenate(inside)

    def fit_one(self, genes: NDArray[np.int64]) -> SetFit:
        """On the last cut."""
        choices, _, scratch, candidates = self._fit([genes])
        return SetFit(dict(zip(CHOICE, choices[0, -1], strict=True)), scratch, candidates)

    def classifier(self, genes: NDArray[np.int64], fit: SetFit, k: int, radius_rank: int) -> SetClassifier:
        rows = self.rows[self.layout.controls + fit.scratch.prototypes[:k].astype(int)]
        return SetClassifier(
            features=self.expression.columns[genes].tolist(),
            prototypes=self.expression.index[rows].tolist(),
            centres=self.expression.to_numpy()[np.ix_(rows, genes)],
            squared_radii=fit.scratch.radii[:k, radius_rank - 1].copy(),
        )
