"""Fitting a frozen signature to a whole other cohort, blind to its outcomes."""

from collections.abc import Iterator

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.errors import InputError, some
from sigproof.signature.scoring import Signature


def _known_levels(signature: Signature, covariates: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    covariates = covariates.copy()
    for name, levels in signature.covariates.items():
        if levels is not None:
            spelled = covariates[name].astype(str).str.casefold()
            unseen = covariates[name].notna() & ~spelled.isin([level.casefold() for level in levels])
            if unseen.any() and covariates[name].dtype == "category":
                notes.append(f"Samples whose {name} training never saw, imputed: {unseen.sum():,}.")
                covariates[name] = covariates[name].mask(unseen)
    return covariates


def by_batch(
    signature: Signature, external: Cohort, notes: list[str]
) -> Iterator[tuple[str | None, Signature, pd.DataFrame]]:
    """For each part of the cohort: a file name if it was calibrated, its signature, and its prepared values."""
    covariates, batch = _known_levels(signature, external.covariates, notes), external.samples.get("batch")
    if batch is None:
        try:
            yield None, signature, signature.checked(external.expression, covariates)
            return
        except InputError as refusal:
            parts, reason = [external.expression], str(refusal).split(". ")[0]
    else:  # another cohort's "batch 1" is not training's
        parts, reason = [part for _, part in external.expression.groupby(batch)], "it has batches of its own"
    for number, part in enumerate(parts, 1):
        calibrated = signature.calibrate(part)
        name = f"{signature.model}-external" + (f"-{number}" if len(parts) > 1 else "")
        yield name, calibrated, calibrated.prepared(part, covariates)
        record = calibrated.provenance["calibration"]
        notes.append(
            f"{name}.zip was calibrated on {some(part.index, 2)} without their outcomes ({reason}). They lack "
            f"{record['absent_features']:,} of its {record['features']:,} features."
        )
