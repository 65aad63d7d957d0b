"""The leave-one-out table of a slow classifier, without the fits that cannot change a score.

Only accountable cells reach a score. Once a cell has miscalled so many samples that it could not be accountable even
if it called all the others correctly, it needs no more fits. So the likeliest misses are tried first.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.models.flowps.grid import accountable, cell_wins, fill_table, leave_one_out_wins
from sigproof.models.flowps.learners import RESPONDER, Learner

_PILOT_STEP = 12


def pruned_table(
    learner: Learner,
    values: NDArray,
    labels: NDArray,
    margins: NDArray,
    sizes: NDArray,
    seed: int,
    n_jobs: int | None,
    fraction: float,
) -> NDArray:
    """`leave_one_out_table`, with a correct call in place of each skipped fit. The last k is always complete."""
    table, columns = np.full((len(labels), len(margins), len(sizes)), np.nan), np.arange(len(sizes))
    truth = RESPONDER * labels[:, None, None]

    def fill(wanted: NDArray, step: int) -> NDArray:
        missing, progress = wanted & np.isnan(table), f"FloWPS, pass {step} of 4"
        fill_table(table, learner, values, labels, margins, sizes, seed, missing, n_jobs, progress)
        return np.where(np.isnan(table), truth, table)

    def wins(calls: NDArray) -> NDArray:
        return np.concatenate([cell_wins(calls, labels)[None], leave_one_out_wins(calls, labels)])

    # A few whole columns show what the best cell reaches at least, and who is miscalled at a similar k.
    pilots = columns[::-_PILOT_STEP][::-1]
    calls = fill(np.isin(columns, pilots), 1)[:, :, pilots]
    best, missed = wins(calls).max(axis=(1, 2), keepdims=True), (calls != truth).astype(np.int8)
    above = pilots.searchsorted(columns)
    misses = missed[:, :, above] + missed[:, :, np.maximum(above - 1, 0)]
    calls = fill(misses == 2, 2)
    for step, count in ((3, 1), (4, 0)):
        hopeful = accountable(wins(calls), fraction, best).any(axis=0)
        calls = fill(hopeful & (misses == count), step)
    return calls
