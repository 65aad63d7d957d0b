"""The values that a new patient lacks: absent features, missing values, and zeros written in their place."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.names import respelled
from sigproof.errors import InputError, some
from sigproof.prepare.block import block_of
from sigproof.prepare.kinds import CENTRED, COUNTS, SCORES, whole_share
from sigproof.prepare.pipeline import Preparation
from sigproof.prepare.scales import TrainingScale

MOST_FILLED = 0.2  # of the score

_RARE = 0.1  # in a feature with more zeros in training, a zero is taken as measured
_LEAST_LEVEL = 3  # on the log2 scale: 7 reads
_UNLIKELY_SDS, _IMPOSSIBLE_SDS = 3, 6
_MANY_UNLIKELY, _MANY_IF_CENTRED = 0.03, 0.1  # of a patient's features


def spelled_as(expression: pd.DataFrame, features: Iterable[str]) -> pd.DataFrame:
    renamed = expression.copy(deep=False)
    renamed.columns = pd.Index(respelled(expression.columns, features), name=expression.columns.name)
    return renamed


def _false_zeros(values: Floats, scale: TrainingScale, zero_shares: Floats, lone: bool) -> NDArray[np.bool_]:
    """Which of one patient's zeros stand for no value.

    Sequencing gives real zeros to genes of low or uneven expression. A zero is false where none could be measured
    (if `lone` ones count), or in any gene that is rarely zero once the patient has many unlikely ones.
    """
    zero, rarely_zero = values == 0, (zero_shares < _RARE) & ~np.isnan(values)
    if scale.kind == CENTRED:
        zero &= rarely_zero
        many = zero.sum() > max(2, _MANY_IF_CENTRED * rarely_zero.sum()) and whole_share(values) < 0.5
        return zero & many
    expected = scale.mean
    if scale.kind == COUNTS and (read := (values > 0) & (expected > _LEAST_LEVEL)).any():
        expected = expected + min(0, np.median(np.log2(values[read] + 1) - expected[read]))  # shallow reads
    unlikely = rarely_zero & (expected > np.maximum(_LEAST_LEVEL, _UNLIKELY_SDS * scale.sd))
    if (zero & unlikely).sum() > max(1, _MANY_UNLIKELY * unlikely.sum()):
        return zero & rarely_zero & (expected > scale.sd)
    return zero & unlikely & (expected > _IMPOSSIBLE_SDS * scale.sd) & (zero_shares == 0) & lone


def with_gaps(
    expression: pd.DataFrame, preparation: Preparation, zero_shares: Floats | None, lone: bool = True
) -> pd.DataFrame:
    """The preparation's input features, with NaN for whatever was not measured."""
    features, scale = preparation.features_in_, preparation.scale_
    present = np.flatnonzero(features.isin(expression.columns))
    values = np.full((len(expression), len(features)), np.nan)
    values[:, present] = block_of(expression, None, features, present).values
    zero_shares = np.zeros(len(features)) if zero_shares is None else zero_shares
    for row in values:
        if scale.kind != SCORES and (row == 0).any():
            row[_false_zeros(row, scale, zero_shares, lone)] = np.nan
    return pd.DataFrame(values, expression.index, features, copy=False)


def zero_shares_of(expression: pd.DataFrame, features: pd.Index) -> Floats:
    return (expression == 0).mean().reindex(features, fill_value=0).to_numpy(np.float64)


def without_false_zeros(batch: pd.DataFrame) -> pd.DataFrame:
    """For a batch with nothing to be held against but its own other values."""
    zero = batch == 0
    if not zero.any(axis=None) or not (judged := batch.columns[zero.mean() <= 0.5]).size:
        return batch
    own = Preparation([]).fit(batch[judged].mask(zero[judged]))
    gaps = with_gaps(batch, own, None, lone=False).isna()
    return batch.mask(gaps.reindex(columns=batch.columns, fill_value=False))


def check_filled(filled: pd.Series, lacking: pd.Index, on_average: bool) -> None:
    """`filled` is by sample, and `lacking` starts with the features that matter most."""
    if on_average:
        filled = pd.Series(filled.mean(), filled.index)
    if len(over := filled[filled > MOST_FILLED + 1e-9]):
        raise InputError(
            f"The samples {some(over.index, 3)} lack features that carry {'up to ' * bool(np.ptp(over) > 0.005)}"
            f"{over.max():.0%} of the score, and at most {MOST_FILLED:.0%} is filled in. Absent, missing or "
            f"written as 0: {some(lacking)}. Check that the ids are of the same kind as in training, or give "
            "`--feature-map`. "
            "Add these values, remove these samples, or train on the features that they have."
        )
