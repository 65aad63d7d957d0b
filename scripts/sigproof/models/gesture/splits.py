"""GESTURE's cuts of the training patients, and what each cut contributes whatever the gene set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import comb

from sigproof.errors import InputError, some
from sigproof.kernels.lanes import WIDTH, padded
from sigproof.models.gesture.classes import FollowUp, Members, follow_up, packed
from sigproof.models.gesture.distances import places_in_tile
from sigproof.stats.arm_cox import PATIENT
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
TREATED_IN_A, CONTROLS_IN_A, IN_B, IN_C, TREATED_IN_C = range(5)
# The rows of Layout.times.
CONTROL_TIME, TREATED_TIME, NULL_MEAN, NULL_SD = range(4)


class Layout(NamedTuple):
    """Several cuts as padded arrays, one row per cut. Patients are numbered with the controls first."""

    controls: int
    sizes: NDArray[np.int64]
    treated: NDArray[np.uint32]  # fold A's, counted from the first treated patient
    comparable: Members  # by word of fold A's treated patients, then by its control
    times: NDArray[np.float64]  # fold A's, and the null of the mean time of a patient's comparable neighbours
    places_a: NDArray[np.uint32]  # of fold A's controls, for `nearest`
    places_b: NDArray[np.uint32]
    order_b: FollowUp
    order_c: FollowUp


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
    time, arm, order = outcome["time"].to_numpy(), outcome["arm"].to_numpy(), follow_up(outcome)
    event_time = np.where(outcome["event"], time, np.inf)
    count, room, controls = len(cuts), padded(len(time)), int((~arm).sum())
    layout = Layout(
        controls=controls,
        sizes=np.zeros((count, 5), np.int64),
        treated=np.zeros((count, room), np.uint32),
        comparable=np.zeros((count, padded(len(time) - controls) // WIDTH, controls), np.uint16),
        times=np.zeros((count, 4, room)),
        places_a=np.zeros((count, padded(controls)), np.uint32),
        places_b=np.zeros((count, room), np.uint32),
        order_b=np.zeros((count, room, 4), np.uint16),
        order_c=np.zeros((count, room, 4), np.uint16),
    )
    for cut, folds in enumerate(cuts):
        groups = [
            np.flatnonzero(group)
            for group in ((folds == A) & arm, (folds == A) & ~arm, folds == B, folds == C, (folds == C) & arm)
        ]
        treated, control, in_b, in_c, _ = groups
        comparable = (event_time[control] < time[treated, None]) | (event_time[treated, None] < time[control])
        layout.sizes[cut] = [len(group) for group in groups]
        layout.treated[cut, : len(treated)] = treated - controls
        layout.comparable[cut, : padded(len(treated)) // WIDTH, : len(control)] = packed(comparable.T).T
        layout.times[cut, CONTROL_TIME, : len(control)] = time[control]
        layout.times[cut, TREATED_TIME, : len(treated)] = time[treated]
        layout.times[cut, NULL_MEAN:, : len(treated)] = _null(comparable, time[control], neighbours)
        layout.places_a[cut] = places_in_tile(control, controls)
        layout.places_b[cut] = places_in_tile(in_b, len(time))
        layout.order_b[cut, : len(in_b)] = order[folds[order[:, PATIENT]] == B]
        layout.order_c[cut, : len(in_c)] = order[folds[order[:, PATIENT]] == C]
    return layout


def joined(layouts: Sequence[Layout]) -> Layout:
    """The cuts of them all, for patients whose arms are the same in each."""
    controls, *arrays = zip(*layouts, strict=True)
    return Layout(controls[0], *map(np.concatenate, arrays))
