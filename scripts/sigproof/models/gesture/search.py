"""Fitting many gene sets on many cuts, on several threads."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Singles
from sigproof.kernels.lanes import WIDTH, padded
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.gesture.candidates import Grid, room_for_a_grid
from sigproof.models.gesture.classes import Members, unpacked
from sigproof.models.gesture.distances import distance_table, in_lanes, squared_distances
from sigproof.models.gesture.one_set import CHOICE, GridRules, Scratch, fit_sets, room_for_a_set
from sigproof.models.gesture.splits import joined, lay_out

_SETS_PER_TASK = 64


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
    members: Members
    scratch: Scratch
    grid: Grid


class Search:
    """Training data laid out for the kernels. Inside, and in the classes that it finds, the controls come first."""

    def __init__(self, expression: pd.DataFrame, outcome: pd.DataFrame, rules: GridRules) -> None:
        self.rows = np.argsort(outcome["arm"].to_numpy(), kind="stable")
        self.expression, self.outcome, self.rules = expression, outcome.iloc[self.rows], rules
        self.values = in_lanes(expression.to_numpy(), self.rows)

    def of(self, outcome: pd.DataFrame) -> "Search":
        """The same profiles and arms with other times and events."""
        other = copy(self)
        other.outcome = outcome.iloc[self.rows]
        return other

    def use(self, cuts: NDArray[np.int64]) -> "Search":
        """Work on these cuts (cuts × patients, in table order) from now on."""
        self.cuts = cuts[:, self.rows]
        self.layout = lay_out(self.outcome, self.cuts, self.rules.neighbours)
        return self

    def _room(self) -> tuple[Scratch, Grid]:
        rules, patients = self.rules, len(self.rows)
        scratch = room_for_a_set(patients, self.layout.controls, rules)
        return scratch, room_for_a_grid(rules.prototypes, rules.radii, patients)

    def fit_all(
        self, sets: list[NDArray[np.int64]], room: tuple[Scratch, Grid] | None = None
    ) -> tuple[NDArray, Members]:
        """Sets × cuts × CHOICE, and the classes as sets × cuts × `Members`. Sets are column numbers."""
        (scratch, grid), cuts = room or self._room(), len(self.layout.sizes)
        choices = np.full((len(sets), cuts, len(CHOICE)), np.nan)
        classes = np.zeros((len(sets), cuts, len(grid.members)), np.uint16)
        genes, ends = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
        fit_sets(self.values, genes, ends, self.layout, self.rules, scratch, grid, choices, classes)
        return choices, classes

    def fit_one(self, genes: NDArray[np.int64], room: tuple[Scratch, Grid] | None = None) -> SetFit:
        """On the last cut."""
        room = room or self._room()
        choices, classes = self.fit_all([genes], room)
        return SetFit(dict(zip(CHOICE, choices[0, -1], strict=True)), classes[0, -1], *room)

    def classifier(self, genes: NDArray[np.int64], fit: SetFit, k: int, radius_rank: int) -> SetClassifier:
        rows = self.rows[self.layout.controls + fit.grid.centres[:k].astype(int)]
        return SetClassifier(
            features=self.expression.columns[genes].tolist(),
            prototypes=self.expression.index[rows].tolist(),
            centres=self.expression.to_numpy()[np.ix_(rows, genes)],
            squared_radii=fit.grid.radii[:k, radius_rank - 1].copy(),
        )

    def voters(
        self, sets: dict[str, NDArray[np.int64]], n_jobs: int | None
    ) -> tuple[dict[str, SetClassifier], NDArray[np.int64]]:
        """The classifiers of the sets that have a class on the last cut, and their votes, in the order of `rows`."""
        names = list(sets)

        def fit_some(block: slice) -> list[tuple[str, SetClassifier, Members]]:
            room, found = self._room(), []
            for name in names[block]:
                fit = self.fit_one(sets[name], room)
                k, rank = fit.choice["k"], fit.choice["radius_rank"]
                if not np.isnan(k):
                    found.append((name, self.classifier(sets[name], fit, int(k), int(rank)), fit.members))
            return found

        classifiers, votes = {}, np.zeros(len(self.rows), np.int64)
        parts = thread_map(fit_some, blocks(len(names), _SETS_PER_TASK), n_jobs)
        for name, classifier, members in chain(*parts):
            classifiers[name] = classifier
            votes += unpacked(members)[: len(votes)]
        return classifiers, votes


def screen(
    searches: Sequence[Search], sets: list[NDArray[np.int64]], run2: int, n_jobs: int | None
) -> tuple[Floats, Members]:
    """Searches × sets × cuts fold-C HRs, and the classes on the last `run2` cuts.

    The searches differ in their outcomes and cuts alone, so each set's distances serve them all.
    """
    together, shape = copy(searches[0]), (len(searches), len(searches[0].cuts))
    together.layout = joined([search.layout for search in searches])
    hazards = np.empty((len(searches), len(sets), shape[1]))
    classes = np.empty((len(searches), len(sets), run2, padded(len(together.rows)) // WIDTH), np.uint16)

    def fit_some(block: slice) -> None:
        choices, found = together.fit_all(sets[block])
        hazards[:, block] = choices[..., CHOICE.index("hr_c")].reshape(-1, *shape).swapaxes(0, 1)
        classes[:, block] = found.reshape(len(found), *shape, -1)[:, :, -run2:].swapaxes(0, 1)

    thread_map(fit_some, blocks(len(sets), _SETS_PER_TASK), n_jobs, progress="GESTURE gene sets")
    return hazards, classes
