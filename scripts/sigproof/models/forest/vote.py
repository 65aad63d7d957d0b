"""A classification forest's vote on one sample, for callers that need millions of small forests."""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.models.forest.layout import BOOTSTRAP, ENTROPY, Data, Rules, workspace
from sigproof.models.forest.tree import grow_tree


@kernel
def forest_vote(
    X: NDArray[np.float64],
    labels: NDArray[np.bool_],
    query: NDArray[np.float64],
    trees: int,
    seed: int,
    criterion: int = ENTROPY,
) -> float:
    """The probability of class 1 for `query`, from a forest on X (samples × features) and 0/1 `labels`.

    Distributed as scikit-learn's `RandomForestClassifier(trees, class_weight="balanced_subsample")` with
    the criterion ENTROPY or GINI. Kernels can call it. X needs a sample and a feature; nothing checks that.
    """
    samples, features = X.shape
    values, point = np.empty((features, samples), np.float32), np.empty(features, np.float32)
    target, order = np.empty(samples), np.empty(samples, np.int32)
    for sample in range(samples):
        target[sample], order[sample] = labels[sample], sample
        for feature in range(features):
            values[feature, sample] = X[sample, feature]
    for feature in range(features):
        point[feature] = query[feature]
    data = Data(values, np.zeros(features, np.int32), target, target, order)
    rules = Rules(criterion, int(np.sqrt(features)), 0, 2, 1, BOOTSTRAP)
    work = workspace(features, samples)
    votes = 0.0
    for tree in range(trees):
        count = grow_tree(data, rules, work, np.int64(seed), tree, point)
        votes += work.nodes[count - 1]["value"]
    return votes / trees
