"""The genes of a study's chosen sets: which are over-represented, and how those of every fold are linked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sigproof.data.gene_sets import FEWEST_FEATURES
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.prepared import prepared_together
from sigproof.papers.ubels2018.hazards import of_gesture
from sigproof.stats.over_representation import over_represented

ALPHA, LEAST_CORRELATION, LARGEST_LINKING_SET = 0.05, 0.3, 20
MOST_LINKED = 100  # genes, beyond which a network cannot be read


def links(values: pd.DataFrame, probes: pd.Series, sets: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Pairs of the genes that `probes` names. A gene's expression is the mean of its probes."""
    by_gene = values[probes.index].T.groupby(probes.to_numpy()).mean().T
    genes, pairs = by_gene.columns, np.triu_indices(by_gene.shape[1], 1)
    small = [members for members in sets.values() if len(members) <= LARGEST_LINKING_SET]
    names = probes.groupby(level=0).agg(set).to_dict()
    held = [set().union(*(names.get(feature, ()) for feature in members)) for members in small]
    member = np.array([[gene in own for gene in genes] for own in held if len(own) > 1], int)
    table = pd.DataFrame({"gene": genes[pairs[0]], "other": genes[pairs[1]]})
    table["correlation"] = by_gene.corr().to_numpy()[pairs]
    table["shared_sets"] = (member.T @ member)[pairs] if len(member) else 0
    return table[(table["correlation"].abs() >= LEAST_CORRELATION) | (table["shared_sets"] > 0)]


def _listed(genes: pd.Series) -> str:
    return " ".join(sorted(genes)) or "none"


def build(inputs: Inputs) -> Output:
    ((name, results),) = inputs.studies.items()
    cohort, chosen = results.cohort, of_gesture(results.out_of_fold.details["gene_sets"])
    values = prepared_together(results)
    kept, names = set(values.columns), set(chosen["set"])
    sets = {key: [one for one in members if one in kept] for key, members in cohort.gene_sets.items()}
    sets = {key: members for key, members in sets.items() if len(members) >= FEWEST_FEATURES or key in names}
    symbols = (values.columns.to_series() if cohort.genes is None else cohort.genes).loc[
        lambda s: s.index.isin(kept)
    ]

    table = over_represented(chosen, sets, symbols)
    table["in_every_fold"] = table["folds"] == results.out_of_fold.fits["fold"].nunique()
    common = table[table["in_every_fold"]]
    significant = common[common["p"] < ALPHA]
    pten = set(symbols.index[symbols == "PTEN"])
    with_pten = sum(not pten.isdisjoint(members) for members in sets.values())
    numbers: dict[str, Any] = {
        "gene sets tested": len(sets),
        "genes in the chosen sets": len(table),
        "genes in every classifier": len(common),
        "genes in every classifier: names": _listed(common["gene"]),
        "genes in every classifier: more often than expected": (common["ratio"] > 1).sum(),
        "over-represented genes": len(significant),
        "over-represented genes: names": _listed(significant["gene"]),
        "over-represented genes: top four": _listed(common.nlargest(4, "ratio")["gene"]),
        "PTEN: gene sets": with_pten,
        "PTEN: expected count": with_pten / len(sets) * len(chosen),
        "PTEN: p": table.set_index("gene")["p"].get(
            "PTEN", 1.0
        ),  # never chosen: a count of 0 or more is sure
    }
    data = f"{inputs.source(name)}; our training, on a later release of the Gene Ontology"
    claims = [Claim("Text", f"{name}, {quantity}", value, data) for quantity, value in numbers.items()]
    linked = links(values, symbols[symbols.isin(common["gene"][:MOST_LINKED])], sets)
    return Output(tables={f"{name}_genes": table, f"{name}_links": linked}, claims=claims)
