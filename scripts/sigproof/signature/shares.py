"""How much of a model's score each feature carries, found by moving features and watching the score."""

from collections.abc import Callable

import numpy as np

from sigproof.arrays import Floats, Integers
from sigproof.kernels.parallel import blocks

Scorer = Callable[[Floats], Floats]  # patients × prepared features → raw scores

_GROUPS, _SPLIT_INTO = 64, 8
_HEAVY = 0.025  # a group with a larger share is split
_PATIENTS = 24
_RIDGE = 0.01
_CELLS_AT_ONCE = 4_000_000


def _strongest_first(score: Scorer, values: Floats, sd: Floats) -> Integers:
    """By a ridge regression of the score, so that features which weigh alike are measured together."""
    if values.shape[1] <= _GROUPS:
        return np.arange(values.shape[1])
    scores, z = score(values), values - values.mean(axis=0)
    z /= np.where(sd > 0, sd, np.inf)
    weights = np.linalg.solve(z @ z.T + _RIDGE * len(sd) * np.eye(len(z)), scores - scores.mean()) @ z
    return np.argsort(-np.abs(weights), kind="stable")


def score_shares(score: Scorer, values: Floats, sd: Floats) -> Floats:
    """Each feature's mean squared effect on the score when it moves by a standard deviation, as a share of all.

    For a linear model that is (weight × sd)². Features move in random directions, so a group's effect is the sum
    of its members'. Light groups are left whole, and their members share equally.
    """
    rng = np.random.default_rng(0)
    patients = values[rng.permutation(len(values))[:_PATIENTS]]
    # Patients move in proportion to their own deviation, so that a rare mutation crosses a tree's split.
    moves = patients - values.mean(axis=0)
    moves *= sd / np.maximum(np.sqrt(np.mean(moves**2, axis=0)), 1e-300) * rng.choice([-1, 1], moves.shape)
    unmoved, effects = score(patients), np.zeros(len(sd))
    groups = np.array_split(_strongest_first(score, values, sd), min(len(sd), _GROUPS))
    while groups:
        for block in blocks(len(groups), max(1, _CELLS_AT_ONCE // patients.size)):
            moved = np.tile(patients, (len(groups[block]), 1, 1))
            for copy, group in zip(moved, groups[block], strict=True):
                copy[:, group] += moves[:, group]
            changes = score(moved.reshape(-1, len(sd))).reshape(len(moved), -1) - unmoved
            for change, group in zip(changes, groups[block], strict=True):
                effects[group] = np.mean(change**2) / len(group)
        heavy = [
            group for group in groups if len(group) > 1 and effects[group].sum() > _HEAVY * effects.sum()
        ]
        groups = [part for group in heavy for part in np.array_split(group, min(len(group), _SPLIT_INTO))]
    return effects / effects.sum() if effects.any() else np.full(len(sd), 1 / len(sd))


def ignores_level(score: Scorer, logs: Floats) -> bool:
    """Whether doubling all of a patient's values leaves the score as it is."""
    scores = score(logs[:_PATIENTS])
    return bool(np.abs(score(logs[:_PATIENTS] + 1) - scores).max() < 0.01 * scores.std())
