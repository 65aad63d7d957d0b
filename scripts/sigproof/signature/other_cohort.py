"""Fitting a frozen signature to a whole other cohort, blind to its outcomes."""

from dataclasses import dataclass

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.errors import InputError, some
from sigproof.signature.covariates import check_limits, coded
from sigproof.signature.gaps import MOST_FILLED
from sigproof.signature.scoring import Checked, Signature


@dataclass(frozen=True)
class Part:
    """A whole cohort or one of its batches, ready for `signature.score_prepared(values)`."""

    signature: Signature
    values: pd.DataFrame
    covariates: pd.DataFrame  # all the study's
    filled_in: pd.Series  # by sample, the share of the score
    file: str | None = None  # a name for the signature, if it was calibrated


def _covariates(signature: Signature, external: Cohort, notes: list[str]) -> pd.DataFrame:
    """A few gaps and unseen levels are imputed, as they were in cross-validation."""
    covariates = external.covariates.filter(list(signature.study_covariates))
    for name, column in covariates.items():
        if (levels := signature.study_covariates[str(name)]) is not None and column.dtype == "category":
            known = column.astype(str).str.casefold().isin([level.casefold() for level in levels])
            column = covariates[name] = column.where(known)
        if (empty := column.isna()).mean() > MOST_FILLED:
            raise InputError(
                f"{empty.sum():,} of the {len(empty):,} external samples have no {name}, or one that training never "
                f"saw, and at most {MOST_FILLED:.0%} are imputed. Complete it, or take it out of `covariates`."
            )
        if empty.any():
            notes.append(f"Samples whose {name} is empty or new to training, imputed: {empty.sum():,}.")
    return coded(covariates, signature.study_covariates)


def _part(signature: Signature, checked: Checked, covariates: pd.DataFrame, file: str | None = None) -> Part:
    check_limits(covariates, signature.covariate_limits or {})
    values = checked.values.join(covariates[list(signature.covariates)])
    return Part(signature, values, covariates, checked.filled_in, file)


def by_batch(signature: Signature, external: Cohort, notes: list[str], name: str = "external") -> list[Part]:
    """Each batch, or a cohort that the signature refuses as it is, is calibrated. Adds sentences to `notes`.

    As in cross-validation, a patient with many gaps is scored: the limit on filling in holds for each part's mean.
    """
    covariates, batch = _covariates(signature, external, notes), external.samples.get("batch")
    if batch is None or not signature.features:
        try:
            checked = signature.checked_expression(external.expression, on_average=True)
        except InputError as refusal:
            batches, reason = [external.expression], str(refusal).split(". ")[0]
        else:
            return _noted([_part(signature, checked, covariates)], notes)
    else:  # another cohort's "batch 1" is not training's
        batches, reason = (
            [part for _, part in external.expression.groupby(batch)],
            "it has batches of its own",
        )
    parts = []
    for number, expression in enumerate(batches, 1):
        calibrated = signature.calibrate(expression)
        file = f"{signature.model}-{name}" + (f"-{number}" if len(batches) > 1 else "")
        checked = calibrated.checked_expression(expression, same_batch=True, on_average=True)
        parts.append(_part(calibrated, checked, covariates, file))
        notes.append(
            f"{file}.zip was calibrated on {some(expression.index, 2)} without their outcomes ({reason})."
        )
    return _noted(parts, notes)


def _noted(parts: list[Part], notes: list[str]) -> list[Part]:
    filled = pd.concat([part.filled_in for part in parts])
    if filled.max() >= 0.005:
        notes.append(
            f"For {parts[0].signature.model}, values that were filled in carry {filled.mean():.1%} of the score on "
            f"average, and {filled.max():.1%} at most."
        )
    return parts
