"""GESTURE's cuts of the training patients, and what each cut contributes whatever the gene set."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import comb

from sigproof.errors import InputError, some
from sigproof.kernels.lanes import WIDTH
from sigproof.stats.arm_cox import risk_order
from sigproof.stats.folds import balanced_folds

A, B, C = range(3)
_FOLD_NAMES = {"A": A, "B": B, "C": C}


class Cuts(NamedTuple):
    """Cuts × patients fold numbers, with -1 for a patient who is left out."""

    run1: NDArray[np.int64]
    run2: NDArray[np.int64]
    final: NDArray[np.int64]


def draw_cuts(outcome: pd.DataFrame, repeats: int, seed: int) -> Cuts:
    rng = np.random.default_rng(seed)
    cells = (outcome["arm"] * (outcome["stratum"].max() + 1) + outcome["stratum"]).to_numpy()

    def draw(count: int, folds: int) -> NDArray[np.int64]:
        return np.array([balanced_folds(outcome, cells, folds, rng) for _ in range(count)])

    return Cuts(draw(repeats, 3), draw(repeats, 3), draw(1, 2))


def given_cuts(splits: pd.DataFrame, samples: pd.Index) -> Cuts:
    """From a table with the columns `stage`, `repeat`, `sample` and `fold`."""
    rows, folds = samples.get_indexer(splits["sample"]), splits["fold"].map(_FOLD_NAMES)
    if (rows < 0).any():
        raise InputError(
            f"The splits name samples that are not in training: {some(splits['sample'][rows < 0])}."
        )
    if folds.isna().any():
        raise InputError(
            f"Inner folds must be A, B or C; found {some(splits['fold'][folds.isna()].unique())}."
        )
    stages = []
    for stage in Cuts._fields:
        chosen = (splits["stage"] == stage).to_numpy()
        if not chosen.any():
            raise InputError(f"The splits have no stage {stage!r}. GESTURE needs {some(Cuts._fields)}.")
        repeats, repeat = np.unique(splits["repeat"][chosen], return_inverse=True)
        cuts = np.full((len(repeats), len(samples)), -1)
        cuts[repeat, rows[chosen]] = folds[chosen]
        stages.append(cuts)
    return Cuts(*stages)


# The columns of Layout.sizes.
TREATED_IN_A, CONTROLS_IN_A, IN_B, IN_C = range(4)
# The rows of Layout.ranks and Layout.null.
RANK, EVENT_RANK = range(2)
NULL_MEAN, NULL_SD = range(2)


class Layout(NamedTuple):
    """Several cuts as padded arrays, one row per cut. Patients are numbered with the controls first."""

    controls: int
    time: NDArray[np.float64]  # by patient
    sizes: NDArray[np.int64]
    treated: NDArray[np.uint32]  # fold A's, counted from the first treated patient
    treated_ranks: NDArray[np.float32]  # the rank of the time; and the same for events, else infinity
    null: NDArray[np.float64]  # of the mean time of a treated patient's comparable neighbours
    control: NDArray[np.uint32]  # fold A's
    control_ranks: NDArray[np.float32]
    patients_b: NDArray[np.uint32]
    order_b: NDArray[np.int32]
    order_c: NDArray[np.int32]


def _null(comparable: NDArray[np.bool_], time: NDArray[np.float64], neighbours: int) -> NDArray[np.float64]:
    """Mean and sd of the mean comparable time among `neighbours` random controls, given that there is one."""
    controls = len(time)
    total, drawn = comparable.sum(axis=1, keepdims=True), np.arange(1, min(neighbours, controls) + 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = (comparable * time).sum(axis=1, keepdims=True) / total
        variance = (comparable * (time - mean) ** 2).sum(axis=1, keepdims=True) / total
        chance = comb(total, drawn) * comb(controls - total, len(drawn) - drawn)
        shrinkage = (chance / drawn * (total - drawn) / (total - 1)).sum(axis=1) / chance.sum(axis=1)
        sd = np.sqrt(variance[:, 0] * shrinkage)
    return np.array([mean[:, 0], np.where(sd > 1e-12 * mean[:, 0], sd, np.nan)])


def lay_out(outcome: pd.DataFrame, cuts: NDArray[np.int64], neighbours: int) -> Layout:
    """`outcome` must list the controls first."""
    time, arm = outcome["time"].to_numpy(), outcome["arm"].to_numpy()
    rank = np.unique(time, return_inverse=True)[1]
    ranks = np.array([rank, np.where(outcome["event"], rank, np.inf)])
    count, room = len(cuts), len(time) + WIDTH
    layout = Layout(
        controls=int((~arm).sum()),
        time=time.copy(),
        sizes=np.zeros((count, 4), np.int64),
        treated=np.zeros((count, room), np.uint32),
        treated_ranks=np.zeros((count, 2, room), np.float32),
        null=np.zeros((count, 2, room)),
        control=np.zeros((count, room), np.uint32),
        control_ranks=np.zeros((count, 2, room), np.float32),
        patients_b=np.zeros((count, room), np.uint32),
        order_b=np.zeros((count, room, 4), np.int32),
        order_c=np.zeros((count, room, 4), np.int32),
    )
    for cut, folds in enumerate(cuts):
        groups = [
            np.flatnonzero(group)
            for group in ((folds == A) & arm, (folds == A) & ~arm, folds == B, folds == C)
        ]
        treated, control, in_b, in_c = groups
        comparable = (ranks[EVENT_RANK, control] < rank[treated, None]) | (
            ranks[EVENT_RANK, treated, None] < rank[control]
        )
        layout.sizes[cut] = [len(group) for group in groups]
        layout.treated[cut, : len(treated)] = treated - layout.controls
        layout.treated_ranks[cut, :, : len(treated)] = ranks[:, treated]
        layout.null[cut, :, : len(treated)] = _null(comparable, time[control], neighbours)
        layout.control[cut, : len(control)] = control
        layout.control_ranks[cut, :, : len(control)] = ranks[:, control]
        layout.order_b[cut, : len(in_b)] = risk_order(outcome, in_b)
        layout.patients_b[cut] = layout.order_b[cut, :, 0]
        layout.order_c[cut, : len(in_c)] = risk_order(outcome, in_c)
    return layout
