"""Ordinary classifiers trained on made-up benefit labels: the baselines of Ubels et al. 2018, Tables 1 and 2."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.utils._param_validation import Interval, StrOptions

from sigproof.arrays import Floats
from sigproof.data.outcomes import benefit_outcome
from sigproof.errors import InputError, whole_number
from sigproof.models.base import Estimator, finite_matrix, seed_from
from sigproof.models.benefit import benefit_gradient
from sigproof.models.forest.targets import ClassificationForest
from sigproof.stats.arm_cox import group_hazards, risk_order
from sigproof.stats.class_summary import summarise_classes
from sigproof.stats.folds import stratified_folds

Labels = NDArray[np.bool_]

FOLDS = 3
HIGHEST_HR, ALPHA = 0.5, 0.05  # what a searched labelling must beat
MOST_LABELLINGS = 20  # that are compared, since with a strong treatment nearly all qualify
TUNING_TREES = 200


def survival_labels(outcome: pd.DataFrame, percent: float) -> Labels:
    """The treated patients with the longest times and the controls with the shortest, censored or not."""
    time = outcome["time"].where(outcome["arm"] == 0, -outcome["time"])
    by_arm = time.groupby(outcome["arm"])
    return (by_arm.rank(method="first") <= (by_arm.transform("size") * percent / 100).round()).to_numpy()


def searched_labels(outcome: pd.DataFrame, percent: float, tries: int, rng: np.random.Generator) -> Labels:
    """Labellings × patients: those random classes whose HR is significant and under 0.5, lowest first."""
    first = np.arange(len(outcome)) < round(len(outcome) * percent / 100)
    drawn = rng.permuted(np.tile(first, (tries, 1)), axis=1)
    hazard, p = group_hazards(risk_order(outcome), (~drawn).astype(np.int64), 1)[:, 0].T
    good = np.flatnonzero((hazard < HIGHEST_HR) & (p < ALPHA))
    return drawn[good[np.argsort(hazard[good], kind="stable")[:MOST_LABELLINGS]]]


def _ranked_genes(values: Floats, labels: Labels, training: Labels | None = None) -> NDArray[np.intp]:
    return np.argsort(-np.abs(summarise_classes(values, labels, training).t), kind="stable")


class NearestMean:
    def __init__(self, values: Floats, labels: Labels) -> None:
        summary = summarise_classes(values, labels)
        self.difference, self.midpoint = summary.difference, summary.midpoint

    def score(self, values: Floats) -> Floats:
        return (self.difference * (values - self.midpoint)).sum(axis=1)


class ForestVote:
    def __init__(self, values: Floats, labels: Labels, trees: int, seed: int, n_jobs: int | None) -> None:
        forest = ClassificationForest(trees, "gini", random_state=seed, n_jobs=n_jobs)
        self.forest = forest.fit(values, labels).set_params(n_jobs=None)  # keeps the core count out of files

    def score(self, values: Floats) -> Floats:
        return self.forest.decision_function(values) - 0.5


def _radial_kernel(values: Floats, vectors: Floats) -> Floats:
    exponents = cdist(values, vectors, "sqeuclidean")
    exponents /= -values.shape[1]
    return np.exp(exponents, out=exponents)


class RadialMachine:
    """scikit-learn's SVM with gamma = 1 / genes, kept as plain arrays."""

    def __init__(self, values: Floats, similarity: Floats, labels: Labels, cost: float) -> None:
        from sklearn.svm import SVC

        machine = SVC(C=cost, kernel="precomputed").fit(similarity, labels)
        self.vectors, self.weights = values[machine.support_], machine.dual_coef_[0]
        self.intercept = machine.intercept_[0]

    def score(self, values: Floats) -> Floats:
        return (_radial_kernel(values, self.vectors) * self.weights).sum(axis=1) + self.intercept


class LabelClassifier(Estimator):
    """Labels `percent` of the training patients as benefiting, and learns those labels from expression.

    Genes are ranked by |t|. Their number, and the SVM's C, are those with the best balanced accuracy in
    three-fold cross-validation, where each fold ranks the genes anew. Scale `X` first.

    Parameters
    ----------
    learner
        "nearest_mean", "rf" or "svm".
    labels
        "survival" for `survival_labels`. "searched" takes, of the `searched_labels` among `tries` random
        classes, the one that a nearest mean classifier learns best.
    gene_counts
        The numbers of genes to try.
    costs
        The values of C to try. The paper tries every C from 1 to 100.
    n_estimators
        The final forest's trees. Tuning grows at most 200.

    Examples
    --------
    >>> LabelClassifier(treatment="treated", random_state=0).fit(X, trial).predict(X).shape
    (200,)
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        "learner": [StrOptions({"nearest_mean", "rf", "svm"})],
        "labels": [StrOptions({"survival", "searched"})],
        "percent": [Interval(Real, 0, 100, closed="neither")],
        **{name: [Interval(Integral, 1, None, closed="left")] for name in ("tries", "n_estimators")},
        **{name: [list, tuple] for name in ("gene_counts", "costs")},
    }

    def __init__(
        self,
        learner: str = "nearest_mean",
        labels: str = "survival",
        percent: float = 25,
        tries: int = 1000,
        gene_counts: Sequence[int] = (10, 30, 100, 300),
        costs: Sequence[float] = (1, 10, 100),
        n_estimators: int = 2000,
        treatment: object = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.labels = labels
        self.percent = percent
        self.tries = tries
        self.gene_counts = gene_counts
        self.costs = costs
        self.n_estimators = n_estimators
        self.treatment = treatment
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_settings(self) -> None:
        self._validate_params()
        for count in self.gene_counts or [0]:
            whole_number("Each of gene_counts", count, 1)
        if not self.costs or not all(
            isinstance(cost, Real) and 0 < float(cost) < np.inf for cost in self.costs
        ):
            raise InputError(f"costs must list numbers above 0; got {self.costs!r}.")

    def _learn(
        self, learner: str, values: Floats, labels: Labels, costs: Sequence[float], trees: int, seed: int
    ) -> Sequence[NearestMean | ForestVote | RadialMachine]:
        """One fit for each cost if the learner has one."""
        if learner == "svm":
            similarity = _radial_kernel(values, values)
            return [RadialMachine(values, similarity, labels, cost) for cost in costs]
        if learner == "rf":
            return [ForestVote(values, labels, trees, seed, self.n_jobs)]
        return [NearestMean(values, labels)]

    def _tune(self, learner: str, values: Floats, labels: Labels, seed: int) -> pd.DataFrame:
        """Each setting's cross-validated accuracy. A labelling gets the same folds whatever the learner."""
        folds = stratified_folds(labels.astype(np.int64), FOLDS, np.random.default_rng(seed), 1)[0]
        training = folds != np.arange(FOLDS)[:, None]
        rankings, trees = _ranked_genes(values, labels, training), min(self.n_estimators, TUNING_TREES)
        rows, costs = [], sorted(self.costs) if learner == "svm" else [np.nan]
        for count in sorted({min(count, values.shape[1]) for count in self.gene_counts}):
            calls = np.empty((len(costs), len(labels)), bool)
            for seen, ranking in zip(training, rankings, strict=True):
                chosen = values[:, ranking[:count]]
                fits = self._learn(learner, chosen[seen], labels[seen], costs, trees, seed)
                calls[:, ~seen] = [fit.score(chosen[~seen]) > 0 for fit in fits]
            for cost, right in zip(costs, calls == labels, strict=True):
                rows.append((count, cost, right.mean(), (right[labels].mean() + right[~labels].mean()) / 2))
        table = pd.DataFrame(rows, columns=["genes", "cost", "accuracy", "balanced_accuracy"])
        return table.assign(chosen=table.index == table["balanced_accuracy"].idxmax())

    def _choose_labels(self, values: Floats, outcome: pd.DataFrame, seed: int) -> Labels | None:
        if self.labels == "survival":
            options = survival_labels(outcome, self.percent)[None]
        else:
            options = searched_labels(outcome, self.percent, self.tries, np.random.default_rng([seed, 1]))
        if not len(options):
            self.no_signature_ = f"no random class had a significant HR under {HIGHEST_HR}"
        elif np.bincount(options[0], minlength=2).min() < FOLDS:
            self.no_signature_ = f"one label has fewer than {FOLDS} patients"
        elif not np.ptp(values, axis=0).any():
            self.no_signature_ = "no feature varies"
        elif len(options) == 1:
            return options[0]
        else:
            return max(
                options,
                key=lambda one: self._tune("nearest_mean", values, one, seed)["balanced_accuracy"].max(),
            )
        return None

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has `time`, `event` and `arm` for each sample."""
        self.check_settings()
        values, outcome = finite_matrix(self._training_table(X, y)), benefit_outcome(y, self.treatment)
        seed = seed_from(self.random_state)
        self.labels_ = labels = self._choose_labels(values, outcome, seed)
        self.used_features_, self.tuning_, self.classifier_ = self.feature_names_in_[:0], None, None
        if labels is not None:
            self.tuning_ = self._tune(self.learner, values, labels, seed)
            best = self.tuning_[self.tuning_["chosen"]].iloc[0]
            genes = _ranked_genes(values, labels)[: best["genes"]]
            self.used_features_ = self.feature_names_in_[genes]
            chosen = np.array(values[:, genes], order="C")
            self.classifier_ = self._learn(
                self.learner, chosen, labels, [best["cost"]], self.n_estimators, seed
            )[0]
        return self

    def decision_function(self, X: Any) -> Floats:
        """One score for each row of `X`, above 0 in the benefit class."""
        table = self._scoring_table(X, getattr(self, "used_features_", None))
        if self.classifier_ is None:
            return np.zeros(len(table))
        return self.classifier_.score(np.array(finite_matrix(table), order="C"))

    def score(self, X: Any, y: Any) -> float:
        """The `benefit_gradient` of these patients' scores. Higher is better."""
        return benefit_gradient(self.decision_function(X), y, self.treatment)

    def predict(self, X: Any) -> Labels:
        """For each row of `X`, whether the patient is in the benefit class."""
        return self.decision_function(X) > 0

    def details(self) -> dict[str, pd.DataFrame]:
        """The accuracy on the made-up labels. That of the `chosen` setting is optimistic, being the best."""
        return {} if self.tuning_ is None else {"label_accuracy": self.tuning_}
