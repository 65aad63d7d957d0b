"""DESeq2 on the paper's own patients: all of them, and those given VCD or PAD."""

from sigproof.papers.borisov2021.cohorts import trained_on
from sigproof.papers.borisov2021.degs import changes_by_cohort, joined
from sigproof.papers.borisov2021.differential import deseq2_test
from sigproof.papers.item import Claim, Inputs, Output


def build(inputs: Inputs) -> Output:
    (dataset,) = inputs.datasets.values()
    passed = trained_on(dataset)
    groups = {"full": passed}
    for name, given in inputs.settings["regimens"].items() if "regimen" in passed else ():
        if (treated := passed["regimen"].isin(given)).any():
            groups[name] = passed[treated]
    table = joined(
        {
            name: deseq2_test(dataset.expression.loc[patients.index], patients["response"], inputs.n_jobs)
            for name, patients in groups.items()
        }
    )
    data = f"{dataset.source}; pydeseq2"
    counts = dict.fromkeys(("patients", "differential genes"))
    if "pad" in groups:
        counts = {"patients": len(groups["pad"]), "differential genes": len(changes_by_cohort(table)["pad"])}
    else:
        data = "GEO does not give each regimen; supply it under `labels`"
    claims = [Claim("Text", f"PAD subset: {what}", count, data) for what, count in counts.items()]
    return Output(tables={"degs_rna_seq": table}, claims=claims)
