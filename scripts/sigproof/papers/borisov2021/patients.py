"""The paper's own patients: who passes the read check, and Table 7's levels before and after treatment."""

from collections.abc import Iterator

import pandas as pd

from sigproof.papers.borisov2021.cohorts import TARGETS
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.prepare.pipeline import Preparation

CATEGORIES = {"CR": r"CR|complete", "VGPR": r"VGPR|very good", "PR": r"PR|partial", "MR": r"MR|minimal"}


def _counts(samples: pd.DataFrame, which: str, source: str) -> Iterator[Claim]:
    graded = {
        category: samples["response_category"].astype(str).str.match(rf"({pattern})\b", case=False).sum()
        for category, pattern in CATEGORIES.items()
    }
    regimens = samples.reindex(columns=["regimen"])["regimen"]
    treated = {regimen: (regimens == regimen).sum() for regimen in ("PAD+VCD", "VCD", "PAD")}
    yield Claim("Text", f"profiles {which}", len(samples), source)
    for kind, counts in (("response", graded), ("regimen", treated)):
        known = any(counts.values())
        data = source if known else f"GEO does not give each {kind}; supply it under `labels`"
        for value, count in counts.items():
            yield Claim("Text", f"profiles {which}: {kind} {value}", int(count) if known else None, data)


def target_levels(
    counts: pd.DataFrame, titles: pd.Series, profiles: dict[str, dict[str, str]]
) -> pd.DataFrame:
    """By `patient`, `status` and `gene`, the normalised count in the one sample whose id or title fits."""
    normalised, rows = Preparation(["deseq2"]).fit_transform(counts).reindex(columns=TARGETS), []
    for patient, patterns in profiles.items():
        for status, pattern in patterns.items():
            found = titles.index[titles.str.fullmatch(pattern, case=False) | (titles.index == pattern)]
            sample = found[0] if len(found) == 1 else None
            note = "" if sample else f"{len(found)} samples fit {patient} {status}; name one under `profiles`"
            rows += [
                [patient, status, sample, gene, sample and normalised.loc[sample, gene], note]
                for gene in TARGETS
            ]
    return pd.DataFrame(rows, columns=["patient", "status", "sample", "gene", "normalised_count", "note"])


def build(inputs: Inputs) -> Output:
    (dataset,) = inputs.datasets.values()
    samples, source = dataset.samples, dataset.source
    table = target_levels(dataset.expression, samples["title"].astype(str), inputs.settings["profiles"])
    claims = [
        Claim("Text", "genes", dataset.expression.shape[1], f"{source}; genes with a current symbol"),
        *_counts(samples, "sequenced", source),
        *_counts(samples.query("passes_qc == 1"), "passing QC", source),
        *(
            Claim(
                "Table 7", f"{row.patient} {row.status}: {row.gene}", row.normalised_count, row.note or source
            )
            for row in table.itertuples()
        ),
    ]
    return Output(tables={"table7": table}, claims=claims)
