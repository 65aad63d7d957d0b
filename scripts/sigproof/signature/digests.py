"""Recognising a training patient's profile without holding it."""

from hashlib import blake2b

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.signature.gaps import spelled_as

FEATURES = 16  # of about 6 bits each: with fewer, a profile could be found by trying every one
_STEPS_PER_SD = 16
_GRIDS = 16


def telling_features(candidates: pd.DataFrame) -> pd.Index:
    """The first features whose values are fine enough to tell patients apart."""
    varied = candidates.nunique() >= min(len(candidates) / 2, 50)
    even = ((candidates == candidates.min()) | candidates.isna()).mean() < 0.25
    return candidates.columns[varied & even & (candidates.std() > 0)][:FEATURES]


class Digests:
    """Hashes of each patient's values, rounded to several randomly shifted grids, all in one sorted list.

    Saving a file with fewer digits moves a value across some grid's line, but hardly across one on every grid.
    """

    def __init__(self, training: pd.DataFrame, unlogged: bool) -> None:
        self.features, self.unlogged = training.columns, unlogged
        values = self._values(training)
        self.steps = np.nanstd(values, axis=0) / _STEPS_PER_SD
        # Drawn from the cohort, so that equal inputs give equal files and two cohorts' digests share nothing.
        self.salt = blake2b(np.sort(np.nan_to_num(values), axis=None).tobytes(), digest_size=16).hexdigest()
        self.shifts = np.random.default_rng(int(self.salt, 16)).random((_GRIDS, FEATURES))
        self.hashes = np.unique(self._hashes(values))

    def _values(self, expression: pd.DataFrame) -> Floats:
        values = expression[self.features].to_numpy(np.float64)
        return np.arcsinh(values) if self.unlogged else values

    def _hashes(self, values: Floats) -> NDArray[np.uint64]:
        """Patients × grids."""
        cells = np.floor(np.nan_to_num(values / self.steps, nan=2.0**40)[:, None] + self.shifts)
        rows, salt = cells.clip(-(2**40), 2**40).astype("<i8").reshape(-1, FEATURES), bytes.fromhex(self.salt)
        digests = b"".join(blake2b(row.tobytes(), digest_size=8, salt=salt).digest() for row in rows)
        return np.frombuffer(digests, "<u8").reshape(len(values), len(self.shifts))

    def recognises(self, expression: pd.DataFrame) -> pd.Series:
        """By sample; NA where a feature that would tell is lacking."""
        given = spelled_as(expression, self.features).filter(self.features)
        values = self._values(given.reindex(columns=self.features))
        found = pd.Series(np.isin(self._hashes(values), self.hashes).any(axis=1), expression.index, "boolean")
        return found.mask(~found & np.isnan(values).any(axis=1))
