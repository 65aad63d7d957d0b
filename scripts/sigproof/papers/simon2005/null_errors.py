"""Fig 1's simulation: errors on pure noise, at three levels of cross-validation."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.kernels.parallel import thread_map
from sigproof.models.simple_classifiers import linear_scores
from sigproof.papers.item import Inputs, Output
from sigproof.stats.class_summary import ClassSummary, summarise_classes, top_by_t

LEVELS = ["resubstitution", "partial cross-validation", "complete cross-validation"]


def contenders(values: NDArray, labels: NDArray, summary: ClassSummary, n_genes: int) -> NDArray[np.bool_]:
    """A mask that holds every gene which leaving out some sample could bring among the top `n_genes` by |t|.

    Genes rank by |difference| / √(sum of squares within classes). Leaving out a sample that lies e from the mean
    of its class of n moves the difference by e / (n − 1), and takes e² n / (n − 1) off the sum.
    """
    n = min(labels.sum(), (~labels).sum())
    farthest = np.max(
        [abs(own - own.mean(axis=0)).max(axis=0) for own in (values[labels], values[~labels])], 0
    )
    gap, shift, squares = abs(summary.difference), farthest / (n - 1), summary.variance * (len(labels) - 2)
    surely_reached = np.sort(np.maximum(gap - shift, 0) ** 2 / squares)[-n_genes:][0]
    return (gap + shift) ** 2 >= surely_reached * (squares - n * farthest * shift)


def errors_by_level(values: NDArray, labels: NDArray, rule: str, n_genes: int) -> NDArray[np.int64]:
    """Misclassified samples at each of LEVELS. Only the last chooses the genes without the sample left out."""
    summary = summarise_classes(values, labels)
    chosen, eligible = (
        values[:, top_by_t(summary, n_genes)],
        values[:, contenders(values, labels, summary, n_genes)],
    )
    scores = [
        linear_scores(chosen, labels, rule),
        linear_scores(chosen, labels, rule, leave_one_out=True),
        linear_scores(eligible, labels, rule, n_genes, leave_one_out=True),
    ]
    return ((np.array(scores) > 0) != labels).sum(axis=1)


def simulate(design: dict[str, Any], seed: int, n_jobs: int = 1) -> pd.DataFrame:
    """Data sets × LEVELS. Every value is standard normal, and half the profiles are put in each class."""
    labels = np.arange(design["profiles"]) % 2 == 0

    def one(number: int) -> NDArray[np.int64]:
        values = np.random.default_rng([seed, number]).standard_normal((len(labels), design["genes"]))
        return errors_by_level(values, labels, design["rule"], design["n_genes"])

    return pd.DataFrame(thread_map(one, range(design["data_sets"]), n_jobs, "Null data sets"), columns=LEVELS)


def build(inputs: Inputs) -> Output:
    errors = simulate(inputs.settings, inputs.settings["seed"], inputs.n_jobs)
    return Output(tables={"null_errors": errors, "null_design": pd.DataFrame([inputs.settings])})
