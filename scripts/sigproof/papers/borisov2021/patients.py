"""The paper's own patients: who passes the read check, and Table 7's levels before and after treatment."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sigproof.papers.borisov2021.cohorts import TARGETS
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.prepare.pipeline import Preparation

_GROUPS = {"response": ("CR", "VGPR", "PR", "MR"), "regimen": ("PAD+VCD", "VCD", "PAD")}
_AGE_AND_SEX = ("youngest patient", "oldest patient", "mean age", "men", "women")


def _recorded(samples: pd.DataFrame, column: str, what: str, source: str) -> tuple[pd.Series | None, str]:
    """A column, if GEO has it, and what to say of it."""
    if column not in samples or samples[column].isna().all():
        return None, f"GEO does not give each {what}; supply it under `labels`"
    unknown = samples[column].isna().sum()
    return samples[column], source + f"; {unknown} have no {what}" * bool(unknown)


def age_and_sex(samples: pd.DataFrame, quantities: Sequence[str], source: str) -> Iterator[Claim]:
    """`quantities` name the lowest, highest and mean age, the men and the women."""
    ages, data = _recorded(samples, "age", "age", source)
    for quantity, statistic in zip(quantities[:3], ("min", "max", "mean"), strict=True):
        yield Claim("Text", quantity, None if ages is None else float(ages.agg(statistic)), data)
    sexes, data = _recorded(samples, "sex", "sex", source)
    for quantity, sex in zip(quantities[3:], ("male", "female"), strict=True):
        yield Claim("Text", quantity, None if sexes is None else int((sexes == sex).sum()), data)


def _counts(patients: pd.DataFrame, graded: pd.DataFrame, which: str, source: str) -> Iterator[Claim]:
    yield Claim("Text", f"profiles {which}", len(patients), source)
    for kind, samples, column in (
        ("response", graded, "response_category"),
        ("regimen", patients, "regimen"),
    ):
        cells, data = _recorded(samples, column, kind, source)
        for value in _GROUPS[kind]:
            count = None if cells is None else int((cells == value).sum())
            yield Claim("Text", f"profiles {which}: {kind} {value}", count, data)


def target_levels(
    counts: pd.DataFrame, titles: pd.Series, profiles: dict[str, dict[str, str]]
) -> pd.DataFrame:
    """By `patient`, `status` and `gene`, the normalised count in the one sample whose id or title fits."""
    normalised, rows = Preparation(["deseq2"]).fit_transform(counts).reindex(columns=TARGETS), []
    for patient, patterns in profiles.items():
        for status, pattern in patterns.items():
            found = titles.index[
                titles.str.fullmatch(rf"(?:{pattern})( \(relapse\))?", case=False) | (titles.index == pattern)
            ]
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
    titles = samples["title"].astype(str) + samples["later"].map({1: " (relapse)"}).fillna("")
    table = target_levels(dataset.expression, titles, inputs.settings["profiles"])
    patients = samples.query("later == 0")
    passed = patients.query("passes_qc == 1")
    claims = [
        Claim("Text", "genes", dataset.expression.shape[1], f"{source}; genes with a current symbol"),
        *_counts(patients, samples, "sequenced", source),  # the paper's responses add up to all 60 profiles
        *_counts(passed, passed, "passing QC", source),
        *age_and_sex(patients, _AGE_AND_SEX, source),
        *(
            Claim(
                "Table 7", f"{row.patient} {row.status}: {row.gene}", row.normalised_count, row.note or source
            )
            for row in table.itertuples()
        ),
    ]
    return Output(tables={"table7": table}, claims=claims)
