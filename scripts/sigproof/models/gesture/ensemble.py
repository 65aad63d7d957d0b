"""How many gene sets vote, and how many votes make the benefit class."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from skmisc.loess import loess

from sigproof.kernels.compiled import kernel
from sigproof.kernels.parallel import thread_map
from sigproof.models.gesture.candidates import NestedClasses, fit_roughly, lowest_hazard, room_for_candidates
from sigproof.models.gesture.one_set import GridRules
from sigproof.models.gesture.splits import A, B, C
from sigproof.stats.arm_cox import ARM, PATIENT, RiskOrder, exact_hazard, risk_order

LEAST_GAIN = 1e-4
_FEWEST_TO_SMOOTH = 7  # below this, a local quadratic passes through every point


@kernel
def _best_threshold(
    order: RiskOrder,
    votes: NDArray[np.int64],
    most: int,
    min_share: float,
    alpha: float,
    critical: float,
    room: NestedClasses,
) -> int:
    """The vote count from which the class has the lowest HR, or 0 if none qualifies."""
    tally = np.zeros(most + 1, np.int64)
    fewest = np.full(2, most)
    for position in range(len(order)):
        count, arm = votes[order[position, PATIENT]], order[position, ARM]
        room.entries[0, position] = most - count
        tally[count] += 1
        fewest[arm] = min(fewest[arm], count)
    inside = candidates = np.int64(0)
    for threshold in range(
        most, max(fewest[0], fewest[1]), -1
    ):  # lower ones leave an arm with no one outside
        inside += tally[threshold]
        if tally[threshold] and inside / len(order) > min_share:
            room.limit[candidates], room.precedence[candidates] = most - threshold, threshold
            candidates += 1
    fit_roughly(order, room, np.int64(0), candidates)
    best = lowest_hazard(order, room, candidates, alpha, critical)[0]
    return room.precedence[best] if best >= 0 else 0


@kernel
def _held_out_hazards(
    inside: NDArray[np.uint8], tuning: RiskOrder, held_out: RiskOrder, min_share: float, room: NestedClasses
) -> NDArray[np.float64]:
    hazards = np.full(len(inside), np.nan)
    votes, outside = np.zeros(inside.shape[1], np.int64), np.empty(len(held_out), np.float32)
    for size in range(1, len(inside) + 1):
        for patient in range(len(votes)):
            votes[patient] += inside[size - 1, patient]
        threshold = _best_threshold(tuning, votes, size, min_share, np.inf, 0.0, room) if size > 1 else 1
        if threshold:
            for position in range(len(held_out)):
                outside[position] = votes[held_out[position, PATIENT]] < threshold
            hazards[size - 1] = exact_hazard(held_out, outside, 0.0, room.shares)[0]
    return hazards


def hazards_by_size(
    outcome: pd.DataFrame,
    cuts: NDArray[np.int64],
    classes: NDArray[np.uint8],
    rules: GridRules,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    """Sizes × cuts fold-C HRs of the vote of the first sets. `classes` is sets × cuts × packed bits."""

    def on_cut(cut: int) -> NDArray[np.float64]:
        tuning, held_out = np.flatnonzero(np.isin(cuts[cut], (A, B))), np.flatnonzero(cuts[cut] == C)
        return _held_out_hazards(
            np.unpackbits(classes[:, cut], axis=-1, count=len(outcome)),
            risk_order(outcome, tuning),
            risk_order(outcome, held_out),
            rules.min_share,
            room_for_candidates(1, len(classes), len(outcome)),
        )

    return np.column_stack(thread_map(on_cut, range(len(cuts)), n_jobs))


def size_curve(hazards: NDArray[np.float64]) -> pd.DataFrame:
    """By size: the median HR, its loess fit, and whether it is the first size that gains next to nothing."""
    sizes = np.arange(1, len(hazards) + 1)
    curve = pd.DataFrame({"size": sizes, "median": pd.DataFrame(hazards).median(axis=1)}).dropna()
    curve["loess"] = curve["median"]
    if len(curve) >= _FEWEST_TO_SMOOTH:
        smoother = loess(curve["size"].to_numpy(float), curve["median"].to_numpy())
        smoother.fit()
        curve["loess"] = np.array(smoother.outputs.fitted_values)
    levelled = curve["size"][-curve["loess"].diff() < LEAST_GAIN]
    return curve.assign(chosen=curve["size"] == (levelled.iloc[0] if len(levelled) else curve["size"].max()))


def vote_threshold(outcome: pd.DataFrame, votes: NDArray[np.int64], rules: GridRules) -> int:
    """The threshold with the lowest significant HR, or 0 if there is none."""
    most = int(votes.max())
    room = room_for_candidates(1, most, len(outcome))
    return _best_threshold(
        risk_order(outcome), votes, most, rules.min_share, rules.alpha, rules.critical, room
    )
