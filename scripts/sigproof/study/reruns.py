"""The cross-validation again, under many shuffles of the outcomes. Each fold's profiles are prepared once."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import OUTCOME_ROLES, Cohort
from sigproof.data.study import Study
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.covariates import CovariateEncoder, present_means
from sigproof.models.plan import is_quick
from sigproof.models.registry import MODELS
from sigproof.models.reruns import Outcomes, Rerunnable, Rerunner, Scores
from sigproof.stats.percentiles import percentiles
from sigproof.study.cross_validation import MOST_VALUES_HELD, training_without
from sigproof.study.shuffle import with_outcomes_of
from sigproof.study.splits import Fold, folds_of
from sigproof.study.statistics import Run, statistics_of
from sigproof.study.training import Training
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.lookup import task_of

_JOBS_PER_CORE = 3  # with fewer, a core would often wait for the last job


class HeldOut(NamedTuple):
    """One model's results in one fold and one run."""

    score: Floats
    high: NDArray[np.bool_]
    clinical: Floats | None
    combined: Floats | None


class _FoldReruns:
    def __init__(
        self,
        study: Study,
        cohort: Cohort,
        models: Collection[str],
        batched: list[str],
        n_jobs: int,
        fold: Fold,
    ) -> None:
        self.fold, self.cohort, self.task = fold, cohort, task_of(study, cohort)
        training = training_without(fold, study, cohort, n_jobs)
        self.coded = training.encoder.coded(cohort.covariates)
        self.outcome = {
            role: column.to_numpy() for role, column in cohort.samples.filter(OUTCOME_ROLES).items()
        }
        self.strata = training.patients.strata
        self.rerunners: dict[str, Rerunner] = training.rerunners(batched, fold)
        # The prepared values are large, and only the other models still need them.
        self.training: Training | None = training if len(batched) < len(models) else None

    def _refitted(self, name: str, order: Integers, scheme: str) -> Scores:
        assert self.training is not None
        training = self.training.of(with_outcomes_of(self.cohort, order, self.task.moves_covariates(scheme)))
        return training.scores_without(self.fold, name, left_out=scheme == "covariates")

    def scores(self, models: Sequence[str], orders: NDArray, scheme: str) -> dict[str, list[HeldOut]]:
        """By model, for each order of the outcomes."""
        held_out, found = self.fold.held_out, {}
        coded = self.coded[orders if self.task.moves_covariates(scheme) else np.sort(orders)]
        coded = np.where(np.isnan(coded), present_means(coded[:, ~held_out])[:, None], coded)
        outcomes = Outcomes(
            {role: column[orders[:, ~held_out]] for role, column in self.outcome.items()},
            coded[:, ~held_out],
            coded[:, held_out],
        )
        for name in models:
            scores = (
                self.rerunners[name](outcomes)
                if name in self.rerunners
                else self._refitted(name, orders[0], scheme)
            )
            adds = scheme == "covariates" and not MODELS[name].clinical
            both = self.task.combined(outcomes, self.strata, scores) if adds else None
            found[name] = [
                HeldOut(
                    percentiles(raw, scores.training[run]) if self.task.has_own_classes else raw,
                    raw > (np.inf if scores.thresholds is None else scores.thresholds[run]),
                    *((both[0][run], both[1][run]) if both else (None, None)),
                )
                for run, raw in enumerate(scores.held_out)
            ]
        return found


class CrossValidations:
    def __init__(self, study: Study, cohort: Cohort, models: Collection[str], n_jobs: int) -> None:
        self.task, self.n_jobs = task_of(study, cohort), n_jobs
        self.folds = list(folds_of(cohort.splits, cohort.samples.index))
        self.patients = Patients.of(cohort, CovariateEncoder().fit(cohort.covariates))
        self.holds_folds = cohort.expression.size * len(self.folds) <= MOST_VALUES_HELD
        self.quick = {name for name in models if is_quick(study, name)}
        # A slow model with a rerunner shares some of its work between orders, unless its inner folds are given.
        self.sharing = {
            name
            for name in models
            if not MODELS[name].quick
            and issubclass(MODELS[name].load(), Rerunnable)
            and all(fold.inner is None for fold in self.folds)
        }
        batched = [name for name in models if name in self.quick | self.sharing]
        self._prepare = partial(
            _FoldReruns, study, cohort, models, batched, 1 if self.holds_folds else n_jobs
        )
        self._held: dict[int, _FoldReruns] = {}

    def _prepared(self, positions: range) -> dict[int, _FoldReruns]:
        if not self.holds_folds:
            return {position: self._prepare(self.folds[position]) for position in positions}
        self._held = self._held or dict(enumerate(thread_map(self._prepare, self.folds, self.n_jobs)))
        return self._held

    def _calls(self, order: Integers, scheme: str, folds: list[Fold], held_out: list[HeldOut]) -> Calls:
        rows = np.concatenate([np.flatnonzero(fold.held_out) for fold in folds])
        moved, patients = self.patients.take(order[rows]), self.patients.take(rows)
        covariates = moved.covariates if self.task.moves_covariates(scheme) else patients.covariates
        columns = [
            None if parts[0] is None else np.concatenate(parts) for parts in zip(*held_out, strict=True)
        ]
        numbers = np.repeat(range(len(folds)), [len(each.score) for each in held_out])
        return Calls(Patients(patients.columns | moved.outcome, covariates), numbers, *columns)  # type: ignore[arg-type]

    def under(self, scheme: str, models: Sequence[str], batches: Sequence[NDArray]) -> list[Run]:
        """The statistics under each order of the outcomes. Quick models fit a whole batch of orders together."""
        quick, orders = [name for name in models if name in self.quick], np.concatenate(batches)
        work = [(quick, batch) for batch in batches if quick]
        few = max(1, len(orders) * len(self.folds) // (_JOBS_PER_CORE * effective_n_jobs(self.n_jobs)))
        work += [
            ([name], orders[run])
            for name in models
            if name not in quick
            for run in blocks(len(orders), few if name in self.sharing else 1)
        ]
        held_out: dict[tuple[str, int], list[HeldOut]] = {}  # by model and the fold's position

        def score(positions: range) -> None:
            prepared, jobs = self._prepared(positions), [(at, *each) for at in positions for each in work]
            done = thread_map(lambda job: prepared[job[0]].scores(job[1], job[2], scheme), jobs, self.n_jobs)
            for (position, *_), by_model in zip(jobs, done, strict=True):
                for name, runs in by_model.items():
                    held_out.setdefault((name, position), []).extend(runs)

        every = range(len(self.folds))
        for together in blocks(len(every), len(every) if self.holds_folds else 1):
            score(every[together])
        repeats: dict[int, list[int]] = {}
        for position, fold in enumerate(self.folds):
            repeats.setdefault(fold.repeat, []).append(position)

        def calls(name: str, run: int, positions: list[int]) -> Calls:
            folds, results = (
                [self.folds[at] for at in positions],
                [held_out[name, at][run] for at in positions],
            )
            return self._calls(orders[run], scheme, folds, results)

        return [
            statistics_of(
                self.task,
                {name: [calls(name, run, each) for each in repeats.values()] for name in models},
                scheme,
            )
            for run in range(len(orders))
        ]
