"""How many gene sets vote, and how many votes make the benefit class."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from skmisc.loess import loess

from sigproof.arrays import Singles
from sigproof.kernels.compiled import lean_kernel
from sigproof.kernels.lanes import padded, where
from sigproof.kernels.parallel import thread_map
from sigproof.models.gesture.candidates import ClassRules, Grid, best_class, room_for_a_grid
from sigproof.models.gesture.classes import FollowUp, Members, follow_up, gather_class, unpacked
from sigproof.models.gesture.one_set import GridRules
from sigproof.models.gesture.splits import A, B, C
from sigproof.stats.arm_cox import ARM, PATIENT, exact_hazard

LEAST_GAIN = 1e-4
_FEWEST_TO_SMOOTH = 7  # below this, a local quadratic passes through every point


@lean_kernel
def _try_thresholds(
    minus_votes: Singles,
    tuning: FollowUp,
    held_out: FollowUp,
    rules: ClassRules,
    grid: Grid,
    seen: NDArray[np.bool_],
    thresholds: NDArray[np.int64],
    hazards: NDArray[np.float64],
) -> None:
    """For each row of votes: choose the threshold unless one is given, and fit its class among the held-out patients.

    Votes with a minus sign serve as distances, and thresholds as radii.
    """
    for row in range(len(minus_votes)):
        grid.centres[0] = row
        if not thresholds[row]:
            most, fewest_treated, fewest_control = 0, len(seen), len(seen)
            for position in range(len(tuning)):
                votes, arm = int(-minus_votes[row, tuning[position, PATIENT]]), tuning[position, ARM]
                seen[votes], most = True, max(most, votes)
                fewest_treated = min(fewest_treated, where(arm > 0, votes, len(seen)))
                fewest_control = min(fewest_control, where(arm > 0, len(seen), votes))
            ranks = np.int64(0)  # a literal would compile `best_class` a second time
            for votes in range(most, -1, -1):
                if seen[votes] and votes > max(
                    fewest_treated, fewest_control
                ):  # each arm keeps someone outside
                    grid.radii[0, ranks] = -votes
                    ranks += 1
                seen[votes] = False
            found, rank, _, _ = best_class(minus_votes, tuning, np.int64(1), ranks, rules, grid)
            if found < 0:
                continue
            thresholds[row] = -grid.radii[0, rank]
        grid.radii[0, 0] = -thresholds[row]
        size = gather_class(
            minus_votes, grid.centres[:1], grid.radii, np.int64(0), held_out, grid.members, grid.order
        )
        hazards[row] = exact_hazard(grid.order[:size], grid.everyone, grid.shares)[0]


def _held_out_hazards(
    votes: NDArray, tuning: FollowUp, held_out: FollowUp, rules: GridRules, thresholds: NDArray[np.int64]
) -> NDArray[np.float64]:
    """`votes` is rows × padded patients. `thresholds` gets a choice wherever it is 0 and a class qualifies."""
    class_rules = ClassRules(rules.min_share, np.inf, rules.alpha, rules.critical, True, True)
    most, hazards = int(votes.max(initial=1)), np.full(len(votes), np.nan)
    grid, seen = room_for_a_grid(1, most, votes.shape[1]), np.zeros(most + 1, bool)
    _try_thresholds(
        np.negative(votes, dtype=np.float32), tuning, held_out, class_rules, grid, seen, thresholds, hazards
    )
    return hazards


def hazards_by_size(
    outcome: pd.DataFrame, cuts: NDArray[np.int64], classes: Members, rules: GridRules, n_jobs: int | None
) -> NDArray[np.float64]:
    """Sizes × cuts fold-C HRs of the vote of the first sets. `classes` is sets × cuts × `Members`."""
    order, any_p = follow_up(outcome), rules._replace(alpha=np.inf, critical=-np.inf)

    def on_cut(cut: int) -> NDArray[np.float64]:
        folds, votes = cuts[cut, order[:, PATIENT]], unpacked(classes[:, cut]).cumsum(axis=0, dtype=np.int32)
        thresholds = (np.arange(len(classes)) == 0).astype(np.int64)  # one set keeps its own class
        return _held_out_hazards(votes, order[np.isin(folds, (A, B))], order[folds == C], any_p, thresholds)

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
    order, threshold = follow_up(outcome), np.zeros(1, np.int64)
    _held_out_hazards(
        np.pad(votes, (0, padded(len(votes)) - len(votes)))[None], order, order[:0], rules, threshold
    )
    return int(threshold[0])
