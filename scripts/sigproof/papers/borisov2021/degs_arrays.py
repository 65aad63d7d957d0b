"""Differential expression in the microarray cohorts, and how alike their lists are."""

from sigproof.papers.borisov2021.cohorts import WholeCohort, label
from sigproof.papers.borisov2021.degs import changes_by_cohort, joined
from sigproof.papers.borisov2021.differential import moderated_t_test
from sigproof.papers.borisov2021.overlap import pairwise_overlaps
from sigproof.papers.item import Claim, Inputs, Output


def build(inputs: Inputs) -> Output:
    cohorts = ((name, WholeCohort(results)) for name, results in inputs.studies.items())
    table = joined({name: moderated_t_test(whole.values, whole.response) for name, whole in cohorts})
    lists = {name: changes.index for name, changes in changes_by_cohort(table).items()}
    claims = []
    for pair in pairwise_overlaps(lists).itertuples():
        sizes = (
            f"{len(lists[pair.first])} and {len(lists[pair.second])} genes by a moderated t-test, not DESeq2"
        )
        data = f"{inputs.source(pair.first)}; {inputs.source(pair.second)}; {sizes}"
        claims.append(
            Claim(
                "Fig 7", f"Jaccard index of {label(pair.first)} and {label(pair.second)}", pair.jaccard, data
            )
        )
    return Output(tables={"degs_arrays": table}, claims=claims)
