"""The `Gesture` estimator."""

from collections.abc import Iterator, Sequence
from copy import copy
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.gene_sets import FEWEST_FEATURES, random_gene_sets
from sigproof.data.outcomes import benefit_outcome
from sigproof.errors import InputError, whole_number
from sigproof.kernels.parallel import blocks
from sigproof.models.base import Estimator, finite_matrix, seed_from
from sigproof.models.benefit import benefit_gradient
from sigproof.models.gene_sets import GivenSets, named_sets, no_usable_set
from sigproof.models.gesture.candidates import MOST_IN_AN_ARM
from sigproof.models.gesture.distances import in_lanes
from sigproof.models.gesture.ensemble import hazards_by_size, size_curve, vote_threshold
from sigproof.models.gesture.one_set import LARGEST_SHARE, GridRules
from sigproof.models.gesture.search import Search, SetClassifier, screen
from sigproof.models.gesture.splits import Cuts, draw_cuts, given_cuts
from sigproof.models.reruns import Outcomes, Rerunner, Scores
from sigproof.stats.arm_cox import NO_CONTROL_EVENT, is_estimate

_MOST_BYTES_AT_ONCE = 150_000_000  # for the runs that share their distances


def _bytes_per_run(patients: int, sets: int, repeats: int) -> int:
    """About what a screen holds: each set's HRs and classes, and two copies of the cuts' layout."""
    return repeats * (sets * (16 + patients // 8) + 4 * patients * (80 + patients // 32))


class Training(NamedTuple):
    search: Search
    cuts: Cuts
    sets: dict[str, NDArray[np.int64]]  # column numbers


class Gesture(Estimator):
    """GESTURE (Ubels et al. 2018, Nature Communications 9:2943). The defaults are the paper's.

    Treated patients who outlived their most similar controls are prototypes. Each gene set votes for the patients
    near its prototypes, and enough votes from the best sets put a patient in the benefit class.
    `X` is samples × features. Distances use it as it is, so scale it first. `y` has `time`, `event`, `arm` and
    optionally `stratum`.

    Parameters
    ----------
    gene_sets
        Name → features, or a GMT file. None draws random sets.
    treatment
        The arm of interest. None if `arm` is 0/1.
    neighbours
        The controls that each treated patient is compared with.
    prototypes
        The largest number of prototypes that the grid tries.
    radii
        The largest radius rank that the grid tries.
    min_share
        A class must hold more than this share of the patients.
    alpha
        The level at which a class's HR counts as significant in training.
    repeats
        The cuts in each of the two runs.
    max_sets
        The largest ensemble.

    Examples
    --------
    >>> Gesture(gene_sets, treatment="treated", random_state=0).fit(X, trial).predict(X).shape
    (200,)
    """

    def __init__(
        self,
        gene_sets: GivenSets = None,
        treatment: object = None,
        neighbours: int = 10,
        prototypes: int = 10,
        radii: int = 30,
        min_share: float = 0.2,
        alpha: float = 0.05,
        repeats: int = 12,
        max_sets: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.gene_sets = gene_sets
        self.treatment = treatment
        self.neighbours = neighbours
        self.prototypes = prototypes
        self.radii = radii
        self.min_share = min_share
        self.alpha = alpha
        self.repeats = repeats
        self.max_sets = max_sets
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _sets_in(self, features: pd.Index, seed: int) -> dict[str, NDArray[np.int64]]:
        named = named_sets(self.gene_sets)
        column = {feature: number for number, feature in enumerate(features.tolist())}
        sets = {
            name: np.array([column[feature] for feature in dict.fromkeys(members) if feature in column])
            for name, members in (random_gene_sets(features, seed) if named is None else named).items()
        }
        usable = {name: genes for name, genes in sets.items() if len(genes) >= FEWEST_FEATURES}
        if not usable:
            raise no_usable_set()
        return usable

    def check_settings(self) -> None:
        for name in ("neighbours", "prototypes", "radii", "repeats", "max_sets"):
            whole_number(name, getattr(self, name))
        if not (0 <= self.min_share < LARGEST_SHARE and 0 < self.alpha <= 1):
            raise InputError(
                f"min_share must lie from 0 to below {LARGEST_SHARE}, and alpha above 0 and at most 1."
            )

    def check_outcome(self, y: Any) -> None:
        """Refuse a cohort whose fold A would have no more controls than each patient has neighbours."""
        treated = benefit_outcome(y, self.treatment)["arm"]
        controls = (~treated).sum()
        if max(controls, treated.sum()) > MOST_IN_AN_ARM:
            raise InputError(
                f"GESTURE trains on at most {MOST_IN_AN_ARM:,} patients in an arm. Choose another model."
            )
        if controls < (needed := 3 * (self.neighbours + 1)):
            raise InputError(
                f"There are too few patients for GESTURE's inner folds: {controls} controls to train on, where "
                f"{needed} are needed. Lower its `neighbours`, or choose another model."
            )

    def _search(self, X: Any, y: Any) -> Search:
        self.check_settings()
        self.check_outcome(y)
        table, outcome = self._training_table(X, y), benefit_outcome(y, self.treatment)
        expression = pd.DataFrame(finite_matrix(table), table.index, table.columns, copy=False)
        alpha = float(self.alpha)
        critical = NormalDist().inv_cdf(alpha / 2) ** 2
        rules = GridRules(
            self.neighbours, self.prototypes, self.radii, float(self.min_share), alpha, critical
        )
        return Search(expression, outcome, rules)

    def training(self, X: Any, y: Any, splits: pd.DataFrame | None = None) -> Training:
        """The data, cuts and gene sets that a fit works on."""
        search, seed = self._search(X, y), seed_from(self.random_state)
        cuts = (
            draw_cuts(benefit_outcome(y, self.treatment), self.repeats, seed)
            if splits is None
            else given_cuts(splits, search.expression.index)
        )
        return Training(search, cuts, self._sets_in(search.expression.columns, seed))

    def _screen(self, trainings: Sequence[Training], chunk: int, chunks: int) -> list[dict[str, NDArray]]:
        """For trainings that differ only in their outcomes and cuts."""
        sets, run2 = list(trainings[0].sets.values()), len(trainings[0].cuts.run2)
        searches = [search.use(np.concatenate([cuts.run1, cuts.run2])) for search, cuts, _ in trainings]
        return [
            {"sets": np.arange(chunk, len(sets), chunks), "hazards": hazards, "classes": classes}
            for hazards, classes in zip(
                *screen(searches, sets[chunk::chunks], run2, self.n_jobs), strict=True
            )
        ]

    def fit_chunk(self, X: Any, y: Any, chunk: int, chunks: int, splits: pd.DataFrame | None = None) -> dict:
        """One of `chunks` shares of the search, for `fit` to join. Needs an integer `random_state`."""
        return self._screen([self.training(X, y, splits)], chunk, chunks)[0]

    def fit(
        self, X: Any, y: Any, splits: pd.DataFrame | None = None, chunks: Sequence[dict] = ()
    ) -> "Gesture":
        """`splits` (`stage`, `repeat`, `sample`, `fold`) replaces the drawn cuts. `chunks` are from `fit_chunk`."""
        training = self.training(X, y, splits)
        self._choose_ensemble(training, chunks or self._screen([training], 0, 1))
        return self

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        """See `Rerunnable`. Each run draws its own cuts, since they are balanced by outcome."""
        design = y.filter(["arm", "stratum"])
        search, seed = self._search(X, design.assign(time=1.0, event=True)), seed_from(self.random_state)
        sets = self._sets_in(X.columns, seed)
        at_once = max(1, _MOST_BYTES_AT_ONCE // _bytes_per_run(len(X), len(sets), self.repeats))

        def training_for(time: Floats, event: NDArray) -> Training:
            outcome = benefit_outcome(design.assign(time=time, event=event), self.treatment)
            return Training(search.of(outcome), draw_cuts(outcome, self.repeats, seed), sets)

        def votes_in(trainings: list[Training]) -> Iterator[tuple[NDArray, NDArray, int]]:
            for training, part in zip(trainings, self._screen(trainings, 0, 1), strict=True):
                model = copy(self)
                own = model._choose_ensemble(training, [part])
                yield own, model.decision_function(X_new), model.threshold_ - 1

        def rerun(outcomes: Outcomes) -> Scores:
            time, event = outcomes.columns["time"], outcomes.columns["event"]
            runs = [
                run
                for some in blocks(len(time), at_once)
                for run in votes_in(list(map(training_for, time[some], event[some])))
            ]
            return Scores(*(np.array(part, float) for part in zip(*runs, strict=True)))

        return rerun

    def _choose_ensemble(self, training: Training, parts: Sequence[dict]) -> NDArray[np.int64]:
        """Finish the fit from the screened sets. Returns the training patients' votes."""
        search, cuts, sets = training
        numbers, hazards, classes = (np.concatenate([part[key] for part in parts]) for key in parts[0])
        self.classifiers_: dict[str, SetClassifier] = {}
        self.used_features_: list = []
        self.threshold_ = 1
        scored = np.flatnonzero(~np.isnan(hazards).any(axis=1))

        def ranked(run: slice) -> NDArray[np.intp]:
            return scored[np.lexsort((numbers[scored], hazards[scored, run].mean(axis=1)))]

        run1, run2 = slice(len(cuts.run1)), slice(len(cuts.run1), None)
        best_classes = classes[ranked(run1)[: self.max_sets]]
        by_size = hazards_by_size(
            search.outcome, cuts.run2[:, search.rows], best_classes, search.rules, self.n_jobs
        )
        self.size_curve_ = size_curve(by_size)
        if self.size_curve_.empty:
            self.no_signature_ = "no gene set could be scored on every inner split"
            return np.zeros(len(search.rows), np.int64)

        names, size = list(sets), self.size_curve_["size"][self.size_curve_["chosen"]].item()
        kept = {names[number]: sets[names[number]] for number in numbers[ranked(run2)[:size]]}
        classifiers, votes = search.use(cuts.final).voters(kept, self.n_jobs)
        threshold = vote_threshold(search.outcome, votes, search.rules)
        if not threshold:
            self.no_signature_ = "no vote threshold gave a significant class in training"
            return np.zeros_like(votes)
        self.classifiers_, self.threshold_ = classifiers, threshold
        self.used_features_ = list(dict.fromkeys(f for part in classifiers.values() for f in part.features))
        return votes[np.argsort(search.rows)]

    def decision_function(self, X: Any) -> NDArray[np.int64]:
        """For each row of `X`, the number of gene sets that vote for benefit."""
        table = self._scoring_table(X, getattr(self, "used_features_", None))
        values, votes = in_lanes(finite_matrix(table)), np.zeros(len(table), np.int64)
        row = {feature: number for number, feature in enumerate(self.used_features_)}
        for part in self.classifiers_.values():
            votes += part.reaches_laid_out(values[[row[feature] for feature in part.features]], len(table))
        return votes

    def predict(self, X: Any) -> NDArray[np.bool_]:
        """For each row of `X`, whether the patient is in the benefit class."""
        return self.decision_function(X) >= self.threshold_

    def score(self, X: Any, y: Any) -> float:
        """The `benefit_gradient` of these patients' scores. Higher is better."""
        return benefit_gradient(self.decision_function(X), y, self.treatment)

    def details(self) -> dict[str, pd.DataFrame]:
        """Tables that explain the fit. `gene_sets` has a row for each chosen set."""
        shown = self.size_curve_.copy()
        unbounded = shown["median"] > NO_CONTROL_EVENT / 4  # a median can be half a stand-in
        shown["median"] = shown["median"].where(is_estimate(shown["median"]) & ~unbounded)
        if unbounded.any():
            shown["loess"] = np.nan
        rows = [
            (name, rank, len(part.features), len(part.centres), self.threshold_)
            for rank, (name, part) in enumerate(self.classifiers_.items(), 1)
        ]
        columns = ["set", "rank", "features", "prototypes", "threshold"]
        return {"ensemble_size": shown, "gene_sets": pd.DataFrame(rows, columns=columns)}
