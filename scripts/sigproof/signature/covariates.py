"""A new patient's covariates: read as in training, and held against it."""

from collections.abc import Mapping

import pandas as pd

from sigproof.errors import InputError, some, suggest

Levels = Mapping[str, list[str] | None]  # None for numbers
Limits = dict[str, tuple[float, float]]
CODES = ({0, 1}, {1, 2})


def coded(samples: pd.DataFrame, covariates: Levels) -> pd.DataFrame:
    columns = {}
    for name, levels in covariates.items():
        given = samples[name].astype(object)
        if levels is None:
            column = pd.to_numeric(given, errors="coerce")
        else:
            text = given.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell), "ignore")
            spelled = text.map(str.casefold, "ignore").map({level.casefold(): level for level in levels})
            column = spelled.astype(pd.CategoricalDtype(levels))
        if (wrong := column.isna() & given.notna()).any():
            sample = wrong.idxmax()
            cure = suggest(given[sample], levels) if levels else "Give a number."
            raise InputError(f"Sample {sample!r}: training never saw {given[sample]!r} as {name}. {cure}")
        columns[name] = column
    return pd.DataFrame(columns, samples.index)


def limits_of(training: pd.DataFrame) -> Limits:
    """Twice the range beyond each end. Large values in a larger unit, as years for days, stay within that.

    A column of 0/1 or 1/2 is a code, and another value would be another coding.
    """
    limits = {}
    for name, column in training.select_dtypes("number").items():
        low, high = float(column.min()), float(column.max())
        if set(column.dropna()) in CODES:
            limits[str(name)] = (low, high)
        elif margin := 2 * (high - low):
            limits[str(name)] = (max(low - margin, low / 3) if low >= 10 else low - margin, high + margin)
    return limits


def check_limits(covariates: pd.DataFrame, limits: Limits) -> None:
    for name, column in covariates.filter(list(limits)).items():
        low, high = limits[str(name)]
        if len(far := column[(column < low) | (column > high)]):
            raise InputError(
                f"The samples {some(far.index, 3)} have {name} far outside the range of training, such as "
                f"{far.iloc[0]:g}; it must lie between {low:.3g} and {high:.3g}. Give it in training's unit and coding."
            )


def check_complete(covariates: pd.DataFrame) -> None:
    for name, column in covariates.items():
        if len(empty := column.index[column.isna()]):
            raise InputError(
                f"The samples {some(empty, 3)} have no {name}, which the model needs. Add it, or remove them."
            )
