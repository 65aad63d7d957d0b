"""Measuring and testing known signatures. Their scores saw no outcome; at most their direction is learned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.kernels.parallel import blocks
from sigproof.models.plan import MANY_PERMUTATIONS, known_permutations
from sigproof.stats.cox import two_sided_p
from sigproof.stats.percentiles import percentiles
from sigproof.study.predictions import Predictions
from sigproof.study.random_genes import Comparison, compared, random_signatures
from sigproof.study.shuffle import cells_of, exchanges
from sigproof.study.splits import Fold, fold_numbers
from sigproof.study.statistics import Tested
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.estimate import EVERYONE, Estimate, Measure
from sigproof.tasks.lookup import task_of
from sigproof.tasks.many import Estimates, many, z_of
from sigproof.tasks.metrics import Metric, Metrics, Test, summarised

_SHUFFLES_AT_ONCE, _ROUNDING = 250, 1e-9


class KnownScores:
    """Those of the study's own patients, or of an external cohort with the `signs` that the study's own gave."""

    def __init__(self, study: Study, cohort: Cohort, signs: Floats | None = None) -> None:
        self.study, self.cohort, self.task, self.external = (
            study,
            cohort,
            task_of(study, cohort),
            signs is not None,
        )
        self.names = list(cohort.known[0].scores)
        self.raw = np.hstack([part.scores.to_numpy().T for part in cohort.known])
        self.raw *= 1 if signs is None else signs[:, None]
        self.fixed = cohort.known[0].coverage["declared"][self.names].to_numpy() | self.external
        self.groups = cohort.cells("cohort")
        self.measures = many(self.task, Patients.of(cohort), self.groups)

    def _leaning(self, training: NDArray[np.bool_]) -> Floats:
        return self.measures.leaning(training, self.cohort.cells("stratum", "batch", "arm"))

    def signs(self, training: NDArray[np.bool_] | None = None) -> Floats:
        """By signature: -1 where a plain list runs the other way in the `training` patients, or in everyone."""
        training = np.ones(self.raw.shape[1], bool) if training is None else training
        return np.where(self.fixed | (self.raw @ self._leaning(training) >= 0), 1.0, -1.0)

    @cached_property
    def _fold(self) -> Integers:
        """Of the first repeat. A fixed score gains nothing from others."""
        return fold_numbers(self.cohort)[0]

    @cached_property
    def _leanings(self) -> Floats:
        return np.column_stack([self._leaning(self._fold != fold) for fold in range(self._fold.max() + 1)])

    def _turned(self, scores: Floats, signature: int) -> Floats:
        """Runs × patients, treated as this signature is: each fold takes the direction that the others show."""
        return (
            scores
            if self.fixed[signature]
            else scores * np.where(scores @ self._leanings < 0, -1, 1)[:, self._fold]
        )

    @cached_property
    def scores(self) -> Floats:
        return np.vstack([self._turned(self.raw[[each]], each) for each in range(len(self.names))])

    def _percentiles(self, scores: Floats) -> Floats:
        found = np.empty(scores.shape)
        for members in self.groups == np.unique(self.groups)[:, None]:
            found[:, members] = [percentiles(row, row) for row in scores[:, members]]
        return found

    def predictions(self, repeat: int, fold: str, held_out: NDArray[np.bool_] | None = None) -> Predictions:
        """A score is a percentile within the patient's cohort, and the high class is its upper half."""
        rows = slice(None) if held_out is None else held_out
        raw = self.raw if held_out is None else self.raw * self.signs(~held_out)[:, None]
        score, samples = self._percentiles(raw)[:, rows].ravel(), self.cohort.samples.index[rows]
        classes = np.array(TASKS[self.study.task].classes, object)[(score > 0.5 + _ROUNDING).astype(int)]
        columns = {"score": score, "class": classes, "raw_score": raw[:, rows].ravel()}
        found = Predictions(pd.DataFrame({"sample": np.tile(samples, len(raw))} | columns)).labelled(
            "", repeat, fold
        )
        found.scores["model"] = np.repeat(np.array(self.names, object), len(samples))
        return found

    def calls(self, predictions: Predictions, times: Floats, names: Sequence[str]) -> dict[str, list[Calls]]:
        """All folds' scores are on one scale, so a cohort is not divided into them."""
        found = predictions.calls(self.study, self.cohort, times, names)
        return {
            name: [only if self.study.cohorts else replace(only, fold=np.zeros(len(only.fold)))]
            for name, (only,) in found.items()
        }

    def _estimates(
        self, found: Mapping[Measure, Estimates], n: int, fixed: Sequence[bool]
    ) -> list[list[Estimate]]:
        """By signature."""
        return [
            [
                Estimate(
                    measure,
                    EVERYONE,
                    value[at],
                    se[at],
                    n,
                    self.measures.lacking * bool(np.isnan(value[at])),
                    not own,
                )
                for measure, (value, se) in found.items()
            ]
            for at, own in enumerate(fixed)
        ]

    def _paired(self, repeat: pd.DataFrame, chosen: NDArray[np.bool_]) -> list[list[Estimate]]:
        """Against one repeat of a model's predictions, within its folds, and as percentiles like them."""
        places = self.cohort.samples.index.get_indexer(repeat["sample"])
        repeat, places = (
            repeat[chosen[places]].iloc[np.argsort(places[chosen[places]])],
            np.sort(places[chosen[places]]),
        )
        measures = many(self.task, self.measures.patients.take(places), repeat["fold"].to_numpy())
        found = measures.differences(self._percentiles(self.scores)[:, places], repeat["score"].to_numpy())
        return self._estimates({measures.difference: found}, len(places), [False] * len(self.names))

    def _rows(self, chosen: NDArray[np.bool_], cohort: str, rival: pd.DataFrame) -> Metrics:
        measures = many(self.task, self.measures.patients.take(chosen), self.groups[chosen])
        parts = [self._estimates(measures.estimates(self.scores[:, chosen]), int(chosen.sum()), self.fixed)]
        parts += [self._paired(repeat, chosen) for _, repeat in rival.groupby("repeat")]
        if self.study.covariates and not cohort:
            folds = self._fold == np.unique(self._fold)[:, None]
            if gains := measures.gains(
                [(held_out, self.raw * self.signs(~held_out)[:, None]) for held_out in folds]
            ):
                parts.append(
                    self._estimates({self.task.added: gains}, len(chosen), [False] * len(self.names))
                )
        return Metrics(
            row
            for at, name in enumerate(self.names)
            for row in summarised(name, (each for part in parts for each in part[at]), cohort, self.external)
        )

    def metrics(self, rival: pd.DataFrame, cohort: str = "") -> Metrics:
        """`rival` has the predictions of the model to compare with, if any. `cohort` names an external one."""
        rows = self._rows(np.ones(len(self.groups), bool), cohort, rival)
        for name in () if self.external else self.study.cohorts:
            rows += self._rows((self.cohort.samples["cohort"] == name).to_numpy(), name, rival)
        return rows

    def shuffled(self, scheme: str, count: int, rng: np.random.Generator) -> dict[Measure, Floats]:
        """Runs × signatures, with the real run first. The scores move, and the outcomes stay in their folds."""
        cells, tested = cells_of(self.task, self.cohort, scheme), self.measures.tested(scheme)
        found = {measure: np.empty((count + 1, len(self.names))) for measure in tested}
        for block in blocks(count + 1, _SHUFFLES_AT_ONCE):
            orders = exchanges(cells, rng, block.stop - block.start)
            orders[: block.start == 0] = np.arange(len(cells))
            for at, raw in enumerate(self.raw):
                scores = self._turned(raw[orders], at)
                for measure in tested:
                    found[measure][block, at] = self.measures.statistic(scores, measure)
        return found

    def against_random_genes(self) -> Iterator[tuple[str, Comparison]]:
        draw = random_signatures(self.cohort.known, self.study.seed)
        for at, name in enumerate(self.names):
            if (scores := draw(name)) is not None:
                scores = self._turned(np.vstack([self.raw[at], scores]), at)
                yield name, compared(self.task.primary, self.measures.values(scores, self.measures.everyone))


def in_fold(study: Study, cohort: Cohort, fold: Fold) -> Predictions:
    """Only the first repeat has any."""
    found = KnownScores(study, cohort).predictions(fold.repeat, fold.name, fold.held_out)
    first = cohort.splits["repeat"][cohort.splits["stage"] == "validation"].iloc[0]
    return found if fold.repeat == first else replace(found, scores=found.scores[:0])


def with_paired_p(row: Metric, known: KnownScores) -> Metric:
    """For an external row. Neither score saw those patients, so the textbook's test holds there."""
    paired = row.measure == known.measures.difference and not row.reason
    return replace(row, textbook_p=float(two_sided_p(np.array(z_of(row))))) if paired else row


def _tests(names: Sequence[str], scheme: str, runs: Mapping[Measure, Floats]) -> dict[Tested, Test]:
    """`p_adjusted` is by the largest statistic of all the signatures (Westfall and Young 1993)."""
    found = {}
    for measure, values in runs.items():
        p, adjusted = (
            (each >= values[0] - _ROUNDING).mean(axis=0) for each in (values, values.max(axis=1)[:, None])
        )
        for at, name in enumerate(names):
            found[Tested(name, measure, EVERYONE)] = Test(
                scheme, values[0, at], values[1:, at], p[at], adjusted[at]
            )
    return found


def own_tests(known: KnownScores) -> dict[Tested, Test]:
    study, tests = known.study, dict[Tested, Test]()
    for number, scheme in enumerate(study.schemes if known_permutations(study) else ()):
        runs = known.shuffled(
            scheme, known_permutations(study), np.random.default_rng([study.seed, 5, number])
        )
        tests |= _tests(known.names, scheme, runs)
    return tests


def external_tests(cohorts: Mapping[str, KnownScores]) -> dict[str, dict[Tested, Test]]:
    """By cohort and, under "", for all of them together."""
    first = next(iter(cohorts.values()))
    task, rng = first.task, np.random.default_rng([first.study.seed, 6])
    runs = {
        name: known.shuffled(first.study.schemes[0], MANY_PERMUTATIONS, rng)
        for name, known in cohorts.items()
    }
    sizes = np.array([task.endpoint.scarcest(known.cohort.samples)[1] for known in cohorts.values()], float)
    weights = [
        task.pooled(one, sizes) for one in np.eye(len(sizes))
    ]  # the pooled statistic is a weighted sum
    runs[""] = {
        measure: np.tensordot(weights, [run[measure] for run in runs.values()], 1)
        for measure in first.measures.tested(first.study.schemes[0])
    }
    return {name: _tests(first.names, "external", run) for name, run in runs.items()}
