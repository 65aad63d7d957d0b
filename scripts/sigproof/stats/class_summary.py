"""Per-gene means, spreads and t statistics of two classes, for one training set or many at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.parallel import blocks

_VALUES_PER_BLOCK = 2**16  # stays in the processor's cache
_LEAST_VARIANCE = 1e-9  # of a gene's mean square, so that a gene with no spread within classes stays finite


@dataclass(frozen=True)
class ClassSummary:
    """Each field has one value per gene, or is training sets × genes."""

    difference: NDArray  # responders' mean less the others'
    midpoint: NDArray  # of the two means
    variance: NDArray  # pooled within classes
    sd_sum: NDArray  # of the two classes
    t: NDArray  # Student's, with the pooled variance; 0 for a constant gene


def summarise_classes(values: NDArray, labels: NDArray, training: NDArray | None = None) -> ClassSummary:
    """`values` is samples × genes and `labels` boolean. `training`, if given, is boolean sets × samples."""
    included = np.ones(len(labels), bool) if training is None else training
    members = np.stack([included & ~labels, included & labels]).astype(np.float64)
    sums, squares = np.empty((2, *members.shape[:-1], values.shape[1]))
    for block in blocks(values.shape[1], max(64, _VALUES_PER_BLOCK // len(values))):
        shifted = _from_first(values[:, block])
        sums[..., block] = members @ shifted
        squares[..., block] = members @ np.square(shifted, out=shifted)
    return _summary(values[0], members.sum(axis=-1, keepdims=True), sums, squares)


def leave_one_out_summaries(values: NDArray, labels: NDArray) -> ClassSummary:
    """`summarise_classes` without each sample in turn, in time that grows only with the size of `values`."""
    members, shifted = np.stack([~labels, labels])[..., None], _from_first(values)

    def others(terms: NDArray) -> NDArray:
        """Those before plus those after. Subtracting from the total would leave rounding in place of 0."""
        sums = np.zeros(terms.shape)
        np.cumsum(terms[:, :-1], axis=1, out=sums[:, 1:])
        sums[:, :-1] += terms[:, :0:-1].cumsum(axis=1)[:, ::-1]
        return sums

    return _summary(values[0], others(members), others(members * shifted), others(members * shifted**2))


def _from_first(values: NDArray) -> NDArray:
    """Measuring from the first sample keeps the sums of squares accurate."""
    return values - values[0].astype(np.float64)


def _summary(origin: NDArray, counts: NDArray, sums: NDArray, squares: NDArray) -> ClassSummary:
    means = sums / counts
    floor = _LEAST_VARIANCE * (squares[0] + squares[1]) + 1e-200
    within = np.maximum(squares - counts * means**2, floor)
    variance = (within[0] + within[1]) / np.maximum(counts[0] + counts[1] - 2, 1)
    difference = means[1] - means[0]
    return ClassSummary(
        difference=difference,
        midpoint=origin + (means[0] + means[1]) / 2,
        variance=variance,
        sd_sum=np.sqrt(within / np.maximum(counts - 1, 1)).sum(axis=0),
        t=difference / np.sqrt(variance * (1 / counts[0] + 1 / counts[1])),
    )


def top_by_t(summary: ClassSummary, n_genes: int) -> NDArray[np.bool_]:
    """A mask of the `n_genes` genes with the largest |t| in each training set, and any tied with the last."""
    strength = np.abs(summary.t)
    count = min(n_genes, strength.shape[-1])
    return (strength >= np.partition(strength, -count, axis=-1)[..., [-count]]) & (strength > 0)
