"""Which genes the chosen gene sets hold more often than chance would have it (Ubels 2018)."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd
from scipy.special import bdtrc


def over_represented(
    chosen: pd.DataFrame, sets: Mapping[str, Sequence[str]], genes: pd.Series | None
) -> pd.DataFrame:
    """By gene, for the `set`s that each `fold` chose: the count against a binomial draw of as many sets.

    `genes` maps features to gene symbols. The p-values are one-sided and uncorrected, and serve to rank genes.
    """
    names = {} if genes is None else genes.groupby(level=0).agg(list).to_dict()
    members = {
        name: {gene for feature in listed for gene in names.get(feature, [feature])}
        for name, listed in sets.items()
    }
    in_any = Counter(gene for listed in members.values() for gene in listed)
    rows = [
        (fold, gene)
        for fold, name in zip(chosen["fold"], chosen["set"], strict=True)
        for gene in members[name]
    ]
    table = (
        pd.DataFrame(rows, columns=["fold", "gene"])
        .groupby("gene")["fold"]
        .agg(folds="nunique", observed="size")
    )
    chance = table.index.map(in_any).to_numpy(float) / len(sets)
    table["expected"] = chance * len(chosen)
    table["ratio"] = table["observed"] / table["expected"]
    table["p"] = bdtrc(table["observed"].to_numpy(int) - 1, len(chosen), chance)
    return table.sort_values("p", kind="stable").reset_index()
