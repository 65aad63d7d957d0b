"""Which gene sets hold more of a list of genes than a random list would."""

from collections.abc import Iterable, Mapping

import pandas as pd


def enrichment(
    genes: Iterable[str], background: Iterable[str], sets: Mapping[str, Iterable[str]]
) -> pd.DataFrame:
    """One-sided hypergeometric tests, best first: `set size count fold_enrichment p q genes`.

    Only background genes that are in some set count, in the list and in the sets. `q` is Benjamini and Hochberg's,
    over every set with such a gene; sets that hold none of the list are then left out.
    """
    from scipy.stats import false_discovery_control, hypergeom

    measured = set(background)
    members = {name: kept for name, listed in sets.items() if (kept := measured.intersection(listed))}
    annotated = set().union(*members.values())
    chosen = annotated.intersection(genes)
    hits = [sorted(chosen & listed) for listed in members.values()]
    table = pd.DataFrame(
        {"set": list(members), "size": map(len, members.values()), "count": map(len, hits)}
    ).astype({"size": int, "count": int})
    table["fold_enrichment"] = table["count"] * len(annotated) / (table["size"] * len(chosen))
    # Thousands of sets share a few hundred pairs of size and count, and each tail is slow.
    pairs = table[["size", "count"]].drop_duplicates()
    pairs["p"] = hypergeom.sf(pairs["count"] - 1, len(annotated), pairs["size"], len(chosen))
    table = table.merge(pairs, how="left")
    table["q"] = false_discovery_control(table["p"])
    table["genes"] = [" ".join(found) for found in hits]
    return table[table["count"] > 0].sort_values(["p", "set"]).reset_index(drop=True)
