"""Telling counts, linear values, logs and scores apart in a cohort."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.errors import InputError, some

COUNTS, LINEAR, LOG, CENTRED = "raw counts", "linear values", "log values", "log ratios or centred values"
SCORES = "scores or 0/1 marks"
UNLOGGED = (COUNTS, LINEAR)

LARGEST_LOG = 25  # 2^25 is above any intensity or read count
SMALL_PANEL = 100  # among fewer features, the typical one may well follow the signal
GLANCE_ROWS, GLANCE_COLUMNS = 64, 2_000

_LARGEST_CYCLE = 50  # qPCR cycle numbers are logs too
_LARGEST_SCORE = 300  # an H-score
_DEPTH_SPREAD = 0.2  # the standard deviation of log2 depth from which samples count as uncorrected
_LEVEL_SPREAD = 3  # the interquartile range of genes' mean logs, from which they are not centred
_PROBE = re.compile(r".+_[as]t|AFFX-.+|ILMN_\d+|A_\d+_P\d+|TC\w+\.hg\.\d+|\d{7,8}")


def evenly(count: int, most: int) -> slice:
    return slice(None, None, max(1, -(-count // most)))


def whole_share(values: Floats) -> float:
    positive = values > 0
    count = np.count_nonzero(positive)
    return float(np.count_nonzero(positive & (values == np.rint(values))) / count) if count else 1.0


def quantile(ordered: Floats, share: float) -> Floats:
    """numpy's quantile along the last axis of sorted values. Its own is many times slower than a sort."""
    below, fraction = divmod(share * (ordered.shape[-1] - 1), 1)
    lower, upper = ordered[..., int(below)], ordered[..., int(below) + (fraction > 0)]
    return lower + (upper - lower) * fraction


def are_probes(features: pd.Index) -> bool:
    names = features[evenly(len(features), 100)]
    return 2 * sum(_PROBE.fullmatch(str(name)) is not None for name in names) > len(names)


def look_centred(values: Floats) -> bool:
    """Small, and often negative. Real z-scores have a few huge values, from amplified genes."""
    return bool(np.mean(values < 0) > 0.2 and np.mean(values > LARGEST_LOG) < 0.1)


def _logged_and_unlogged(seen: Floats) -> tuple[list[int], list[int]]:
    """The rows of each kind, if there are both."""
    tops = np.fmax.reduce(seen, axis=1)
    small, large = np.flatnonzero(tops < LARGEST_LOG), np.flatnonzero(tops > 20 * LARGEST_LOG)
    if seen.shape[1] < 20 or not (len(small) and len(large)):
        return [], []
    logged = [int(row) for row in small if whole_share(seen[row]) < 0.5]
    unlogged = [int(row) for row in large if not look_centred(seen[row])]
    return (logged, unlogged) if logged and unlogged else ([], [])


def check_one_scale(values: Floats, samples: pd.Index) -> None:
    """Refuse a cohort that joins logged and unlogged samples, as no single transformation suits both."""
    logged, unlogged = _logged_and_unlogged(values[:, evenly(values.shape[1], GLANCE_COLUMNS)])
    if logged:
        raise InputError(
            f"The samples are on different scales: {some(samples[logged], 3)} look like logs, and "
            f"{some(samples[unlogged], 3)} do not. Put them all on one scale."
        )


def _depth_varies(seen: Floats, totals: Floats) -> bool:
    """Depth moves a sample's total and its typical gene together. A few abundant genes move them apart."""
    usable = totals > 0
    expressed = seen[usable].compress(np.mean(seen > 0, axis=0) > 0.9, axis=1)
    if min(expressed.shape) < 3:
        return False
    logs = np.log2(np.fmax(expressed, expressed[expressed > 0].min()))
    levels, sums = quantile(np.sort(logs - logs.mean(axis=0)), 0.5), np.log2(totals[usable])
    return bool(min(levels.std(), sums.std()) > _DEPTH_SPREAD and np.corrcoef(levels, sums)[0, 1] > 0.5)


def _are_counts(rows: NDArray, seen: Floats, whole: bool) -> bool:
    totals = rows.sum(axis=1, dtype=np.float64)
    if (gaps := np.isnan(totals)).any():
        totals[gaps] = np.nansum(rows[gaps], axis=1)
    if np.abs(totals / 1e6 - 1).max() < 0.01:  # TPM or CPM, even if rounded
        return False
    if whole or rows.shape[1] < SMALL_PANEL:
        return whole
    # Counts from salmon or RSEM are fractions. They add up to millions and, unlike intensities, have zeros.
    if np.median(totals) > 2e6 and np.mean(seen == 0) > 0.001:
        return True
    most_of_a_million = totals.max() < 1.01e6 and np.median(totals) > 5e5  # TPM, less some genes
    return not most_of_a_million and _depth_varies(seen, totals)


def _levels_differ(seen: Floats) -> bool:
    """Genes keep their own levels in log2(TPM + 0.001), however negative. Ratios and z-scores put all near zero."""
    levels = np.sort(np.nanmean(seen[:, np.isfinite(seen).any(axis=0)], axis=0))
    return len(levels) > 0 and bool(quantile(levels, 0.75) - quantile(levels, 0.25) > _LEVEL_SPREAD)


def kind_of(values: NDArray, features: pd.Index) -> str:
    """One of the five kinds above, judged from an even spread of samples × features."""
    rows = values[evenly(len(values), GLANCE_ROWS)]
    seen = rows[:, evenly(rows.shape[1], GLANCE_COLUMNS)].astype(np.float64, order="C")
    if strays := min(_logged_and_unlogged(seen), key=len):  # refused when trained on, and no evidence
        rows, seen = np.delete(rows, strays, axis=0), np.delete(seen, strays, axis=0)
    ordered = np.sort(seen[np.isfinite(seen)])
    if not len(ordered) and not len(ordered := np.sort(values[np.isfinite(values)])):
        return LOG
    low, middle, high = (quantile(ordered, share) for share in (0.001, 0.5, 0.999))
    if low < -high / 3 or (high > LARGEST_LOG and look_centred(ordered)):
        return LOG if high <= LARGEST_LOG and _levels_differ(seen) else CENTRED
    whole, no_long_tail = whole_share(ordered) > 0.5, middle > high / 5
    if high <= LARGEST_LOG or (high <= _LARGEST_CYCLE and no_long_tail):
        return SCORES if whole else LOG
    if are_probes(features):
        return LINEAR
    if high <= _LARGEST_SCORE and len(features) < SMALL_PANEL and (whole or no_long_tail):
        return SCORES
    return COUNTS if low >= 0 and _are_counts(rows, seen, whole) else LINEAR
