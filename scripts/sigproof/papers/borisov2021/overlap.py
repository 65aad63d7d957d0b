"""Whether lists of genes share more than random lists would."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd


def pairwise_overlaps(lists: Mapping[str, Collection[str]]) -> pd.DataFrame:
    """`first`, `second`, `shared` and `jaccard` for each pair of lists. Two empty lists have no Jaccard index."""
    names, sets = list(lists), [set(genes) for genes in lists.values()]
    rows = [
        (names[i], names[j], len(sets[i] & sets[j]), len(sets[i] | sets[j]))
        for i, j in zip(*np.triu_indices(len(sets), 1), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["first", "second", "shared", "either"])
    return table.assign(jaccard=table["shared"] / table.pop("either"))


def random_overlap_test(
    lists: Mapping[str, Collection[str]], measured: Mapping[str, Collection[str]], draws: int, seed: int
) -> tuple[pd.DataFrame, float]:
    """`pairwise_overlaps` with `expected`, its 95% range and `p`; and the p-value of all pairs' total.

    Each draw replaces every list by as many random genes of those `measured` for it (Borisov 2021). That takes
    genes as independent, so lists of co-expressed genes make the p-values too small.
    """
    genes = pd.Index(sorted(set().union(*measured.values())))
    pools = [np.flatnonzero(genes.isin(list(measured[name]))) for name in lists]
    sizes = [len(set(listed)) for listed in lists.values()]
    table, rng = pairwise_overlaps(lists), np.random.default_rng(seed)
    null = np.empty((draws, len(table)))
    for counts in null:
        chosen = np.zeros((len(lists), len(genes)), np.float32)
        for row, pool, size in zip(chosen, pools, sizes, strict=True):
            row[rng.choice(pool, size, replace=False)] = 1
        counts[:] = (chosen @ chosen.T)[np.triu_indices(len(lists), 1)]
    shared = table["shared"].to_numpy()
    lower, upper = np.quantile(null, (0.025, 0.975), axis=0)
    p = (1 + (null >= shared).sum(axis=0)) / (1 + draws)
    total_p = (1 + (null.sum(axis=1) >= shared.sum()).sum()) / (1 + draws)
    return table.assign(expected=null.mean(axis=0), lower=lower, upper=upper, p=p), float(total_p)
