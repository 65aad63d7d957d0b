"""The simple classifiers that Simon 2005 recommends, on the genes with the largest t statistics.

The linear ones score a patient by Σ weight × (value − midpoint of the class means), and call a responder
above 0. They differ only in the weights.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sigproof.errors import check_choice
from sigproof.models.nearest import nearest_distances
from sigproof.models.response import SelectingClassifier
from sigproof.stats.class_summary import ClassSummary, leave_one_out_summaries, summarise_classes, top_by_t

WEIGHTS: dict[str, Callable[[ClassSummary], NDArray]] = {
    "dlda": lambda genes: genes.difference / genes.variance,
    "compound_covariate": lambda genes: genes.t,
    "weighted_voting": lambda genes: genes.difference / genes.sd_sum,
}


def linear_scores(
    values: NDArray, labels: NDArray, rule: str, n_genes: int | None = None, leave_one_out: bool = False
) -> NDArray[np.float64]:
    """Scores of the rows of a samples × genes array, by resubstitution or leave-one-out.

    With `n_genes`, every fit chooses its own genes, so leave-one-out is complete cross-validation. Passing
    only genes that were chosen beforehand makes it partial.
    """
    summary = (leave_one_out_summaries if leave_one_out else summarise_classes)(values, labels)
    weights = WEIGHTS[rule](summary)
    if n_genes is not None:
        weights = weights * top_by_t(summary, n_genes)
    return (weights * (values - summary.midpoint)).sum(axis=1)


class LinearClassifier(SelectingClassifier):
    """A weighted sum of the `n_genes` genes with the largest t statistics, for response.

    `rule` is "dlda" (diagonal linear discriminant), "compound_covariate" or "weighted_voting".

    Examples
    --------
    >>> len(LinearClassifier("dlda", n_genes=10).fit(X, response).used_features_)
    10
    """

    def __init__(self, rule: str = "dlda", *, selection: str | None = "t", n_genes: int = 30) -> None:
        self.rule = rule
        self.selection = selection
        self.n_genes = n_genes

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("rule", self.rule, WEIGHTS)

    def _learn(self, values: NDArray, labels: NDArray) -> NDArray:
        summary = summarise_classes(values, labels)
        self.weights_, self.midpoint_ = WEIGHTS[self.rule](summary), summary.midpoint
        return linear_scores(values, labels, self.rule, leave_one_out=True)

    def _score(self, values: NDArray) -> NDArray:
        return (self.weights_ * (values - self.midpoint_)).sum(axis=1)


class NearestNeighbor(SelectingClassifier):
    """Scores by the Euclidean distance to the nearest non-responder, less that to the nearest responder.

    Examples
    --------
    >>> NearestNeighbor().fit(X[:150], response[:150]).predict(X[150:]).shape
    (50,)
    """

    def __init__(self, *, selection: str | None = "t", n_genes: int = 30) -> None:
        self.selection = selection
        self.n_genes = n_genes

    def _lead(self, values: NDArray, rows: NDArray) -> NDArray:
        """`rows` gives each patient's own row in the training data, which is passed over, or -1."""
        other, responder = (
            nearest_distances(values, rows, self.values_[members], np.flatnonzero(members))
            for members in (~self.labels_, self.labels_)
        )
        return other - responder

    def _learn(self, values: NDArray, labels: NDArray) -> NDArray:
        self.values_, self.labels_ = values, labels
        return self._lead(values, np.arange(len(values)))

    def _score(self, values: NDArray) -> NDArray:
        return self._lead(values, np.full(len(values), -1))
