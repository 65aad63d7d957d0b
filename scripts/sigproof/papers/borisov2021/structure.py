"""How samples group, without looking at outcomes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.cluster.hierarchy import linkage, to_tree


def ward_tree(values: pd.DataFrame) -> NDArray[np.float64]:
    """SciPy's linkage of the rows by Ward's criterion on Euclidean distances, which is R's ward.D2."""
    return linkage(values.to_numpy(np.float64), "ward")


def form_a_branch(tree: NDArray[np.float64], members: ArrayLike) -> bool:
    """Whether some branch holds the rows in the mask `members`, and no other."""
    wanted = set(np.flatnonzero(members))
    return any(set(node.pre_order()) == wanted for node in to_tree(tree, rd=True)[1])


def principal_components(values: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    """Each row's `PC1` and `PC2`, and the shares of the variance that they hold. Features are only centred."""
    from sklearn.decomposition import PCA

    pca = PCA(2, svd_solver="full")
    scores = pca.fit_transform(values.to_numpy(np.float64))
    return pd.DataFrame(scores, values.index, ["PC1", "PC2"]), pca.explained_variance_ratio_
