"""Fig 7 and Table 6: the differential genes that cohorts share."""

from collections.abc import Iterator

import pandas as pd

from sigproof.papers.borisov2021.cohorts import OWN, label, signed
from sigproof.papers.borisov2021.degs import changes_by_cohort
from sigproof.papers.borisov2021.overlap import random_overlap_test
from sigproof.papers.borisov2021.overlap_figures import observed_against_random, upset_plot
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no

DATA = "pydeseq2 on GSE159426; a moderated t-test, not DESeq2, on the arrays"
SUBSETS = ("vcd", "pad")  # of the full cohort, so left out of the test
COUNTED = ("FGFR3", "MAF", "IGHA2", "IGHV1-69", "GRB14")


def common_genes(changes: dict[str, pd.Series]) -> pd.DataFrame:
    """The genes that change the same way in one of the paper's own cohorts and in a literature cohort."""
    own = [name for name in changes if name in (*OWN, *SUBSETS)]
    rows = []
    for name in own:
        for other in (other for other in changes if other not in own):
            alike = changes[name][changes[name] * changes[other].reindex(changes[name].index) > 0]
            rows.append([name, other, list(alike.index), signed(alike)])
    return pd.DataFrame(rows, columns=["cohort", "other", "found", "genes"])


def _common_claims(common: pd.DataFrame) -> Iterator[Claim]:
    for row in common[common["cohort"].isin(OWN)].itertuples():
        yield Claim("Table 6", f"{label(row.cohort)}: genes shared with {label(row.other)}", row.genes, DATA)
    if len(with_full := common["found"][common["cohort"] == "full"]):
        times = with_full.explode().value_counts()
        yield Claim("Text", "genes shared with any literature cohort", len(times), DATA)
        for gene in COUNTED:
            yield Claim("Text", f"literature cohorts that share {gene}", int(times.get(gene, 0)), DATA)


def build(inputs: Inputs) -> Output:
    table = inputs.all_rows()
    changes = changes_by_cohort(table)
    lists = {label(name): genes.index for name, genes in changes.items() if name not in SUBSETS}
    measured = {label(name): genes for name, genes in table.groupby("cohort")["gene"]}
    pairs, p = random_overlap_test(lists, measured, inputs.settings["draws"], inputs.settings["seed"])
    common = common_genes(changes)
    claims = [
        Claim("Fig 7", "pairs of cohorts", len(pairs), DATA),
        Claim(
            "Fig 7", "cohorts share more genes than random lists", yes_or_no(p < 0.05), f"{DATA}; p = {p:.2g}"
        ),
        *_common_claims(common),
    ]
    if {"pad", "gse9782"} <= changes.keys():
        both = ", ".join(sorted(changes["pad"].index.intersection(changes["gse9782"].index))) or "none"
        claims.append(Claim("Text", "PAD subset: differential genes also in GSE9782", both, DATA))
    figures = {
        "fig7a": upset_plot(lists),
        "fig7b": observed_against_random(pairs, f"All pairs together: p = {p:.2g}"),
    }
    table6 = common.drop(columns="found").assign(
        cohort=common["cohort"].map(label), other=common["other"].map(label)
    )
    return Output(figures, {"table6": table6}, claims)
