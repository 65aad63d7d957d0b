"""ComBat (Johnson, Li and Rabinovic 2007), frozen as a slope and an intercept per batch and feature.

Without covariates, ComBat sees the data only through each batch's means and variances. So inmoose's prior
and posterior estimators run on those, and not on the whole matrix at each iteration as in `pycombat_norm`.
"""

import numpy as np

from sigproof.arrays import Floats
from sigproof.data.cells import counted
from sigproof.errors import InputError, some, suggest
from sigproof.prepare.block import Block, Step

_NEARLY_CONSTANT = 1e-8  # standard deviation in a batch, relative to the size of the values
_TOLERANCE = 1e-8
_MOST_ITERATIONS = 1_000


def _posterior(shift: Floats, spread: Floats, size: int, mean_only: bool) -> tuple[Floats, Floats]:
    """One batch's standardised means and variances, shrunk towards those of the other features."""
    try:
        from inmoose.pycombat.pycombat_norm import compute_prior, postmean, postvar
    except ImportError as error:
        raise InputError(
            f"ComBat needs inmoose, which failed to load ({error}). Install a C++ compiler and Python's "
            "headers, then run `pip install inmoose`; or take combat out of `normalize`."
        ) from None

    centre, width = shift.mean(), shift.var()
    if mean_only:
        return postmean(centre, 1, width, width * shift), np.ones_like(spread)
    if spread.var() <= _TOLERANCE**2:  # a single feature, or copies of one, gives no prior
        return shift, spread
    a, b = (compute_prior(name, spread, mean_only=False) for name in "ab")
    variance = spread
    for _ in range(_MOST_ITERATIONS):
        mean = postmean(centre, variance, width * size, width * size * shift)
        variance, previous = postvar(size * (spread + (shift - mean) ** 2), size, a, b), variance
        if np.max(np.abs(variance / previous - 1)) < _TOLERANCE:
            break
    return mean, variance


class Combat(Step):
    def __init__(self, reference: str | int | None = None, mean_only: bool = False) -> None:
        self.reference = None if reference is None else str(reference)
        self.mean_only = mean_only

    def fit(self, block: Block) -> list[str]:
        if block.batch is None:
            raise InputError("normalize: combat needs batches. Add a `batch` column, or remove the step.")
        if len(unlabelled := block.samples[np.equal(block.batch, np.array(None))]):
            raise InputError(f"The samples {some(unlabelled)} have no batch. Give them one, or remove them.")
        self.batches: list[str] = sorted(set(block.batch))
        if self.reference is not None and self.reference not in self.batches:
            cure = suggest(self.reference, self.batches)
            raise InputError(f"normalize: combat's reference {self.reference!r} is not a batch. {cure}")
        slope = np.ones((len(self.batches), len(block.columns)))
        intercept, notes = np.zeros_like(slope), ["ComBat was skipped, as there is only one batch."]
        if len(self.batches) > 1:
            adjusted = self._estimate(block, slope, intercept)
            self.unadjusted = block.features[block.columns[~adjusted]]
            notes = counted(
                "Features that ComBat left unadjusted, being constant in a batch", self.unadjusted
            )
        self.slope, self.intercept = block.by_feature(slope), block.by_feature(intercept)
        return notes

    def _estimate(self, block: Block, slope: Floats, intercept: Floats) -> np.ndarray:
        """Fill in both batches × features arrays, and return which features were adjusted."""
        sizes = np.array([np.count_nonzero(block.batch == name) for name in self.batches])
        if lone := [name for name, size in zip(self.batches, sizes, strict=True) if size < 2]:
            raise InputError(
                f"ComBat cannot estimate a batch from one training sample: {some(lone)}. "
                "Merge small batches, or remove their samples."
            )
        means, squares = np.stack([block.moments(name) for name in self.batches], axis=1)
        variances = squares / sizes[:, None]
        # A constant feature would poison the prior that all features share.
        adjusted = (np.sqrt(variances) > _NEARLY_CONSTANT * (1 + np.abs(means))).all(axis=0)
        if not adjusted.any():
            return adjusted
        means, variances = means[:, adjusted], variances[:, adjusted]
        weights = sizes if self.reference is None else np.equal(self.batches, self.reference)
        grand, pooled = (np.average(each, axis=0, weights=weights) for each in (means, variances))
        sd = np.sqrt(pooled)
        for row, name in enumerate(self.batches):
            if name != self.reference:
                shift, spread = _posterior(
                    (means[row] - grand) / sd, variances[row] / pooled, sizes[row], self.mean_only
                )
                slope[row, adjusted] = 1 / np.sqrt(spread)
                intercept[row, adjusted] = grand - (grand + shift * sd) / np.sqrt(spread)
        return adjusted

    def apply(self, block: Block) -> None:
        given = [None] * len(block.samples) if block.batch is None else block.batch
        only = self.batches[0] if len(self.batches) == 1 else None
        labels = [only if label is None else label for label in given]
        cure = f"Training saw {some(self.batches)}. For a new batch, run `sigproof calibrate` first."
        if unlabelled := [
            sample for sample, label in zip(block.samples, labels, strict=True) if label is None
        ]:
            raise InputError(f"ComBat needs the batch of the samples {some(unlabelled)}. {cure}")
        if unseen := sorted(set(map(str, labels)) - set(self.batches)):
            raise InputError(f"ComBat was not fitted for the batch {some(unseen)}. {cure}")
        slopes, intercepts = (each.take(block.columns, axis=1) for each in (self.slope, self.intercept))
        own = np.searchsorted(self.batches, np.array(labels, str))
        for part, values in block.changing():
            values *= slopes[own[part]]
            values += intercepts[own[part]]

    def describe(self) -> str:
        reference = "" if self.reference is None else f" towards {self.reference}"
        kind = "mean-only ComBat" if self.mean_only else "ComBat"
        return f"{kind} across {len(self.batches)} batches{reference}" if len(self.batches) > 1 else ""
