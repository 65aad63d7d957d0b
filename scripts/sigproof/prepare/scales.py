"""Telling counts, linear values and logs apart, in a cohort and in a single new patient."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.errors import InputError, some
from sigproof.prepare.block import Block, Positions, moments, present_means, standard_deviation

COUNTS, LINEAR, LOG, CENTRED = "raw counts", "linear values", "log values", "log ratios or centred values"
UNLOGGED = (COUNTS, LINEAR)

_LARGEST_LOG = 25  # 2^25 is above any intensity or read count
_LARGEST_CYCLE = 50  # qPCR cycle numbers are logs too
_FEW_FEATURES = 10  # with fewer, only gross differences tell
_GLANCE_ROWS, _GLANCE_COLUMNS = 64, 2_000


def _evenly(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))


def _whole_share(values: Floats) -> float:
    positive = values > 0
    count = np.count_nonzero(positive)
    return float(np.count_nonzero(positive & (values == np.rint(values))) / count) if count else 1.0


def _quantile(ordered: Floats, share: float) -> Floats:
    """numpy's quantile along the last axis of sorted values. Its own is many times slower than a sort."""
    below, fraction = divmod(share * (ordered.shape[-1] - 1), 1)
    lower, upper = ordered[..., int(below)], ordered[..., int(below) + (fraction > 0)]
    return lower + (upper - lower) * fraction


def detect_scale(values: Floats) -> str:
    """One of the four scales above, judged from an even spread of the values."""
    seen = values[_evenly(len(values), _GLANCE_ROWS), _evenly(values.shape[1], _GLANCE_COLUMNS)].flatten()
    seen.sort()
    seen = np.sort(values[~np.isnan(values)]) if np.isnan(seen[0]) else seen[: seen.searchsorted(np.nan)]
    low, middle, high = (_quantile(seen, share) for share in (0.001, 0.5, 0.999))
    if low < -high / 3:
        return CENTRED
    if high <= _LARGEST_LOG or (high <= _LARGEST_CYCLE and middle > high / 5):
        return LOG
    # Estimated counts and averaged repeats leave some fractions.
    return COUNTS if low >= 0 and _whole_share(seen) > 0.5 else LINEAR


def check_one_scale(block: Block) -> None:
    """Refuse a cohort that joins logged and unlogged samples, as no single transformation suits both."""
    if len(block.columns) < 20:
        return
    seen = block.values[:, _evenly(len(block.columns), _GLANCE_COLUMNS)]
    tops = np.fmax.reduce(seen, axis=1)
    unlogged = tops > 20 * _LARGEST_LOG
    if unlogged.any():
        logged = [row for row in np.flatnonzero(tops < _LARGEST_LOG) if _whole_share(seen[row]) < 0.5]
        if logged:
            raise InputError(
                f"The samples are on different scales: {some(block.samples[logged], 3)} look like logs, and "
                f"{some(block.samples[unlogged], 3)} do not. Put them all on one scale."
            )


class TrainingScale:
    """What the training values looked like before any step, to hold new patients against."""

    def __init__(self, block: Block) -> None:
        self.kind = detect_scale(block.values)
        seen = block.values[_evenly(len(block.values), _GLANCE_ROWS)]
        self.highest = float(np.fmax.reduce(seen, axis=None))
        self.lowest = float(np.fmin.reduce(seen, axis=None))
        self.whole = self.kind == COUNTS and _whole_share(seen[0]) > 0.9
        logs = self._logs(seen)
        if not block.complete:
            np.copyto(logs, present_means(logs), where=np.isnan(logs))
        mean, squares = moments(logs)
        self.mean = block.by_feature(mean)
        self.sd = block.by_feature(standard_deviation(mean, squares, len(logs)))
        glance = _evenly(len(mean), _GLANCE_COLUMNS)
        distances = np.abs(self._distances(logs[:, glance], block.columns[glance]))
        self.usual_distance, self.usual_shift = _quantile(np.sort(distances), 0.9).tolist()
        logs -= logs.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", logs, logs) / len(mean))
        self.least_spread, self.most_spread = float(spreads.min()), float(spreads.max())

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
        if self.kind == COUNTS:
            shift -= _quantile(np.sort(shift), 0.5)[:, None]  # sequencing depth is no change of scale
        shift /= sd[telling]
        return np.array([_quantile(np.sort(each), 0.5) for each in (np.abs(shift), shift)])

    def problem(self, values: Floats, columns: Positions) -> str | None:
        """How one sample's values, of any of the features, plainly differ from the training scale."""
        given = ~np.isnan(values)
        if 2 * given.sum() < len(values):
            return "are mostly missing"
        values, columns = values[given], columns[given]
        enough = len(values) >= _FEW_FEATURES
        if self.lowest >= 0 and np.mean(values < 0) > 0.1 and (enough or self.lowest > 1):
            return "are often negative, like z-scores or log ratios"
        if self.kind in UNLOGGED:
            surely_reached = np.exp2(np.fmax.reduce(self.mean[columns] - 2 * self.sd[columns]))
            small = min(_LARGEST_LOG, surely_reached / (2 if enough else 8))
            if values.max() < small and _whole_share(values) < 1:
                return "are all small, like logs"
            if self.whole and enough and _whole_share(values) < 0.5:
                return "are not whole numbers, like TPM or normalised counts"
        elif np.mean(values > max(2 * self.highest - self.lowest, _LARGEST_LOG)) > 0.01:
            return "are far too large, like counts or linear values"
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
        if self.kind == CENTRED and logs.min() >= 0:
            return True
        usual_spread = self.least_spread / 2 <= logs.std() <= self.most_spread * 2
        return not usual_spread or abs(shift) > max(1.25, 4 * self.usual_shift)
