"""Holding a single new patient's values against those of training."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.prepare.block import Block, Positions, moments, present_means, standard_deviation
from sigproof.prepare.kinds import (
    CENTRED,
    COUNTS,
    GLANCE_COLUMNS,
    GLANCE_ROWS,
    LARGEST_LOG,
    LINEAR,
    UNLOGGED,
    evenly,
    look_centred,
    quantile,
    whole_share,
)

_FEW_FEATURES = 10  # with fewer, only gross differences tell


class TrainingScale:
    """What the training values looked like before any step, to hold new patients against."""

    def __init__(self, block: Block, levelled: bool) -> None:
        self.kind = block.kind
        self.levelled = levelled  # the steps undo a sample's depth or loading, so that is no change of scale
        seen = block.values[evenly(len(block.values), GLANCE_ROWS)]
        self.highest = float(np.fmax.reduce(seen, axis=None))
        self.lowest = float(np.fmin.reduce(seen, axis=None))
        self.whole = self.kind in UNLOGGED and whole_share(seen[0]) > 0.9
        self.per_million = all(abs(self._total(row) / 1e6 - 1) < 0.03 for row in seen[:4])
        logs = self._logs(seen)
        if not block.complete:
            np.copyto(logs, present_means(logs), where=np.isnan(logs))
        mean, squares = moments(logs)
        self.mean = block.by_feature(mean)
        self.sd = block.by_feature(standard_deviation(mean, squares, len(logs)))
        glance = evenly(len(mean), GLANCE_COLUMNS)
        distances = np.abs(self._distances(logs[:, glance], block.columns[glance]))
        self.usual_distance, self.usual_shift = quantile(np.sort(distances), 0.9).tolist()
        logs -= logs.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", logs, logs) / len(mean))
        self.least_spread, self.most_spread = float(spreads.min()), float(spreads.max())

    @property
    def often_negative(self) -> bool:
        """So often that a whole profile without a negative value is on another scale."""
        return self.kind == CENTRED or bool(np.mean(self.mean < 0) > 0.1)

    def _total(self, values: Floats) -> float:
        return float(np.nansum(values if self.kind in UNLOGGED else np.exp2(values.clip(max=100)) - 1))

    def _logs(self, values: Floats) -> Floats:
        if self.kind not in UNLOGGED:
            return values.copy()
        logs = np.maximum(values, 0)
        logs += 1
        return np.log2(logs, out=logs)

    def _distances(self, logs: Floats, columns: Positions) -> Floats:
        """Each row's median standard deviations from the training mean: in size (usually 0.7), and with sign (0)."""
        mean, sd = self.mean[columns], self.sd[columns]
        telling: NDArray[np.bool_] = (sd > 0) & (mean > 1 if self.kind in UNLOGGED else True)
        if not telling.any():
            return np.zeros((2, len(logs)))
        shift = logs.compress(telling, axis=1) - mean[telling]
        if self.levelled:
            shift -= quantile(np.sort(shift), 0.5)[:, None]
        shift /= sd[telling]
        return np.array([quantile(np.sort(each), 0.5) for each in (np.abs(shift), shift)])

    def problem(self, values: Floats, columns: Positions, probes: bool) -> str | None:
        """How one sample's values, of any of the features, plainly differ from the training scale."""
        given = ~np.isnan(values)
        if not given.any():
            return None
        values, columns = values[given], columns[given]
        enough = len(values) >= _FEW_FEATURES
        if self.lowest >= 0 and np.mean(values < 0) > 0.1 and (enough or self.lowest > 1):
            return "are often negative, like z-scores or log ratios"
        if self.kind in UNLOGGED:
            surely_reached = np.exp2(np.fmax.reduce(self.mean[columns] - 2 * self.sd[columns]))
            small = min(LARGEST_LOG, surely_reached / (2 if enough else 8))
            if values.max() < small and whole_share(values) < 1:
                return "are all small, like logs"
            if self.kind == COUNTS and self.whole and enough and whole_share(values) < 0.5:
                return "are not whole numbers, like TPM or normalised counts"
            if self.kind == COUNTS and not self.whole and abs(self._total(values) / 1e6 - 1) < 0.001:
                return "add up to a million, like TPM"
            counted = np.count_nonzero(values) >= _FEW_FEATURES and whole_share(values) == 1
            if self.kind == LINEAR and counted and not (self.whole or probes):
                return "are whole numbers, like raw counts"
        elif np.mean(values > max(2 * self.highest - self.lowest, LARGEST_LOG)) > 0.01 and not (
            self.kind == CENTRED and look_centred(values)
        ):
            return "are far too large, like counts or linear values"
        if self.per_million and not self.levelled:
            total, complete = self._total(values) / 1e6, len(values) == np.isfinite(self.mean).sum()
            if total > 1.1 or (complete and total < 0.9):
                return f"add up to {total:.2g} million, where training's add up to one, like TPM"
        if self._is_far(self._logs(values), columns):
            return "lie far from those of the training samples"
        return None

    def _is_far(self, logs: Floats, columns: Positions) -> bool:
        distance, shift = self._distances(logs[None], columns)[:, 0]
        if distance > max(1, self.usual_distance) * (3 if len(logs) >= _FEW_FEATURES else 8):
            return True
        # A signature's few genes may well rise together, but not everything that training measured.
        if len(logs) < max(100, 0.8 * len(self.mean)):
            return False
        if self.often_negative and logs.min() >= 0:
            return True
        if self.kind == CENTRED:
            logs = np.minimum(logs, self.highest)  # one amplified gene would make the whole spread
        usual_spread = self.least_spread / 2 <= logs.std() <= self.most_spread * 2
        return not usual_spread or abs(shift) > max(1.25, 4 * self.usual_shift)
