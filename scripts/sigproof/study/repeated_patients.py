"""Keeping one cohort's patients out of another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammainc

from sigproof.data.cohort import Cohort
from sigproof.errors import some
from sigproof.stats.duplicates import MOST_FEATURES, closest_samples, duplicate_pairs

_AGREEING_SHARE, _LEVEL = 0.9, 0.01
_FEWEST_PAIRS, _ALIKE = 10, 0.5  # a correlation that other patients' genes do not reach on average


def _namesakes(external: Cohort, cohort: Cohort) -> Iterator[pd.Series]:
    """External sample → training sample, where they share a sample or patient id and, on the whole, its outcome."""
    outcome = [role for role in ("time", "event", "response") if role in cohort.samples]
    by_sample = [patients.samples.index.to_series() for patients in (external, cohort)]
    for theirs, ours in (by_sample, (external.patient_names, cohort.patient_names)):
        if theirs is None or ours is None or theirs.empty or ours.empty:
            continue
        theirs, ours = (
            theirs[theirs.index.isin(external.samples.index)],
            ours[ours.index.isin(cohort.samples.index)],
        )
        twin = theirs.str.casefold().map(dict(zip(ours.str.casefold(), ours.index, strict=True))).dropna()
        given, trained = external.samples.loc[twin.index, outcome], cohort.samples.loc[twin, outcome]
        if len(twin) and np.isclose(given, trained, rtol=0.02).all(axis=1).mean() >= _AGREEING_SHARE:
            yield twin


def _look_alike(twin: pd.Series, external: Cohort, cohort: Cohort) -> bool:
    """Whether more are closest to their namesake than would be, were it any patient with their response."""
    closest = closest_samples(external.expression, cohort.expression)[twin.index]
    patient = cohort.samples["patient"]
    matched = np.sum(patient[closest].to_numpy() == patient[twin].to_numpy())
    by_chance = (1 / patient.groupby(cohort.samples["response"]).transform("nunique")[twin]).sum()
    return bool(matched == len(twin) or gammainc(matched, by_chance) < _LEVEL)  # a Poisson tail


def _by_ending(expression: pd.DataFrame) -> pd.DataFrame:
    endings = expression.index.str.casefold().str.extract(r"([^\W_]+)\W*$")[0]
    telling = (endings.notna() & ~endings.duplicated(keep=False)).to_numpy()
    return expression[telling].set_axis(endings[telling])


def measured_again(first: pd.DataFrame, second: pd.DataFrame) -> int:
    """How many ids end alike, as A_101 and B_101 do, if those samples' genes also rise and fall together."""
    genes = first.columns.intersection(second.columns)[:MOST_FEATURES]
    ours, theirs = _by_ending(first[genes]).align(_by_ending(second[genes]), "inner")
    if len(ours) < _FEWEST_PAIRS:
        return 0
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant gene says nothing
        return len(ours) * bool(ours.rank().corrwith(theirs.rank()).mean() > _ALIKE)


def without_patients_of(cohort: Cohort, external: Cohort) -> Cohort:
    """Ids such as 1, 2, 3 meet by chance. Survival times then disagree, but responses, in sorted files, may not."""
    repeated = [sample for sample, _ in duplicate_pairs(external.profiles, cohort.profiles)]
    repeated = repeated if external.rows_of is None else list(external.rows_of[repeated])
    notes = list(external.notes)
    for twin in _namesakes(external, cohort):
        if "time" in cohort.samples or _look_alike(twin, external, cohort):
            repeated += list(twin.index)
        else:
            notes.append(
                f"Samples with the id and response of a training sample, but another profile: {len(twin):,} "
                f"({some(twin.index, 3)}). They were taken for other patients. If they are not, remove them."
            )
    if repeated := list(dict.fromkeys(repeated)):
        notes.append(
            f"Samples left out, as they duplicate another cohort's: {len(repeated):,} ({some(repeated)})."
        )
    return replace(external.take(~external.samples.index.isin(repeated)), notes=notes)
