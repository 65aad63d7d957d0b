"""The values on their way through the steps, and what every step provides."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.errors import InputError, some
from sigproof.kernels.parallel import blocks

Positions = NDArray[np.intp]
Rows = NDArray[np.bool_] | None

_CACHE_CELLS = 40_000


def parts(count: int, width: int, fewest: int = 1) -> list[slice]:
    """Runs of rows that stay in the processor's cache, so that several passes cost little more than one."""
    return blocks(count, max(fewest, _CACHE_CELLS // max(width, 1)))


def gathered(source: NDArray, rows: Positions, columns: Positions) -> Floats:
    """A copy of these rows and columns in row order, however `source` lies in memory."""
    values = target = np.empty((len(rows), len(columns)))
    transposed = abs(source.strides[0]) < abs(source.strides[1])
    if transposed:
        source, target, rows, columns = source.T, values.T, columns, rows
    all_rows = np.array_equal(rows, np.arange(source.shape[0]))
    all_columns = np.array_equal(columns, np.arange(source.shape[1]))
    for part in parts(len(rows), source.shape[1], 32 if transposed else 1):
        piece = source[part if all_rows else rows[part]]
        target[part] = piece if all_columns else piece.take(columns, axis=1)
    return values


@dataclass
class Block:
    """A private copy, which steps change in place. Its columns are `features[columns]`, in rising order."""

    values: Floats
    samples: pd.Index
    features: pd.Index
    columns: Positions
    batch: NDArray[np.object_] | None  # text, or None for a sample without a label
    complete: bool  # no value is missing
    kind: str = ""  # of the values as they now are; known only while fitting
    _moments: dict[str | None, Floats] = field(default_factory=dict)

    def changing(self) -> Iterator[tuple[slice, Floats]]:
        """The only way to change values: a few rows at a time, with their positions."""
        self._moments.clear()
        return ((part, self.values[part]) for part in parts(*self.values.shape))

    def keep(self, columns: Positions) -> None:
        if len(columns) == len(self.columns):
            return
        where, shape = self.places(columns), (len(self.values), len(columns))
        few = 2 * len(columns) < len(self.columns)  # otherwise the values close up, with no second copy
        kept = np.empty(shape) if few else self.values.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
        for part in parts(*self.values.shape):
            kept[part] = self.values[part].take(where, axis=1)
        self.values, self.columns = kept, columns
        self._moments = {name: known.take(where, axis=1) for name, known in self._moments.items()}

    def places(self, columns: Positions) -> Positions:
        """Where these features lie in `values`."""
        places = np.empty(len(self.features), np.intp)
        places[self.columns] = np.arange(len(self.columns))
        return places[columns]

    def by_feature(self, parameters: Floats) -> Floats:
        """Parameters of the current columns, spread out so that `[..., columns]` finds them later."""
        if len(self.columns) == len(self.features):
            return parameters
        spread = np.full((*parameters.shape[:-1], len(self.features)), np.nan)
        spread[..., self.columns] = parameters
        return spread

    def moments(self, batch: str | None = None) -> Floats:
        """The `moments` of all samples or of one batch, which several steps share until a value changes."""
        if batch not in self._moments:
            rows = None if batch is None else np.flatnonzero(self.batch == batch)
            self._moments[batch] = moments(self.values, rows)
        return self._moments[batch]

    def mean_and_sd(self) -> tuple[Floats, Floats]:
        mean, squares = self.moments()
        return mean, standard_deviation(mean, squares, len(self.values))

    def standardise(self, mean: Floats, factor: Floats) -> None:
        known = self._moments.get(None)
        for _, values in self.changing():
            values -= mean
            values *= factor
        if known is not None:
            self._moments[None] = np.array([(known[0] - mean) * factor, known[1] * factor**2])


def are_numbers(X: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([dtype.kind in "fiu" for dtype in X.dtypes], bool)


def numbers_of(X: pd.DataFrame) -> NDArray:
    """The values, without a copy where they are numbers of one type."""
    try:
        return X.to_numpy(np.float64) if X.iloc[:0].to_numpy().dtype == object else X.to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(f"Expression values must be numbers ({error}).") from None


def block_of(
    X: pd.DataFrame, batch: pd.Series | None, features: pd.Index, columns: Positions, rows: Rows = None
) -> Block:
    """A copy of `features[columns]` from X, matched by name, with the batches matched by sample."""
    if X.columns.has_duplicates:
        raise InputError(f"The features {some(X.columns[X.columns.duplicated()])} are repeated. Merge them.")
    where = columns if X.columns.is_(features) else X.columns.get_indexer(features[columns])
    if (where < 0).any():
        absent = features[columns[where < 0]]
        raise InputError(
            f"The expression data lack {len(absent):,} of the {len(columns):,} features needed: "
            f"{some(absent)}. Check that the ids are of the same kind. "
            "For another platform, run `sigproof calibrate` first."
        )
    if X.iloc[:0].to_numpy().dtype == object:  # other columns may hold text
        X, where = X.iloc[:, where], np.arange(len(where))
    source = numbers_of(X)
    samples = X.index if rows is None else X.index[rows]
    values = gathered(source, np.arange(len(X)) if rows is None else np.flatnonzero(rows), where)
    complete = bool(np.isfinite(values).all())
    if not complete and (infinite := np.isinf(values).any(axis=1)).any():
        raise InputError(
            f"The samples {some(samples[infinite])} have infinite values. Replace those with NA."
        )
    labels = None
    if batch is not None:
        aligned = batch if batch.index.equals(X.index) else batch.reindex(X.index)
        given = aligned.to_numpy(object)[slice(None) if rows is None else rows]
        labels = np.where(pd.isna(given), np.array(None), np.array(list(map(str, given)), object))
    return Block(values, samples, features, columns, labels, complete)


class Step:
    """A step learns from the training block, and then treats each sample on its own."""

    def fit(self, block: Block) -> list[str]:
        """Learn the parameters, and return sentences about what was dropped or left alone."""
        return []

    def apply(self, block: Block) -> None:
        """Change the block's values."""

    def needs(self) -> Positions:
        """The features that the step reads in order to transform any other."""
        return np.empty(0, np.intp)

    def describe(self) -> str:
        """A phrase for the report; empty if the step does nothing worth saying."""
        return ""


def moments(values: Floats, rows: Positions | None = None) -> Floats:
    """Each column's mean and sum of squared deviations, as two rows.

    Measuring from the first row keeps the precision, and gives exactly 0 for a constant column.
    """
    count = len(values if rows is None else rows)
    result = np.zeros((2, values.shape[1]))
    for columns in parts(values.shape[1], 16):
        strip, (total, squares) = values[:, columns], result[:, columns]
        origin = strip[0 if rows is None else rows[0]]
        for part in parts(count, len(origin)):
            deviations = strip[part if rows is None else rows[part]] - origin
            total += deviations.sum(axis=0)
            squares += np.einsum("ij,ij->j", deviations, deviations)
        result[:, columns] = origin + total / count, np.maximum(squares - total**2 / count, 0)
    return result


def standard_deviation(mean: Floats, squares: Floats, count: int) -> Floats:
    """That of a sample, and 0 for a column that varies by rounding error alone."""
    sd = np.sqrt(squares / max(count - 1, 1))
    return np.where(sd > 1e-12 * np.abs(mean), sd, 0.0)


def present_means(values: Floats, rows: Positions | None = None) -> Floats:
    """Column means that skip missing values; NaN where there are none to average."""
    total, count = np.zeros((2, values.shape[1]))
    for part in parts(len(values if rows is None else rows), values.shape[1]):
        piece = values[part if rows is None else rows[part]]
        present = piece == piece
        total += np.where(present, piece, 0).sum(axis=0)
        count += present.sum(axis=0, dtype=np.int32)
    return np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0)


def count_above(values: Floats, floor: Floats | float) -> NDArray[np.int32]:
    """How many values of each column exceed `floor`."""
    count = np.zeros(values.shape[1], np.int32)
    for part in blocks(len(values), 255):  # counting in bytes is far quicker
        count += (values[part] > floor).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return count
