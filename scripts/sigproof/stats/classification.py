"""How well scores or calls separate responders (label 1) from the rest. NaN means not estimable."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sigproof.errors import InputError, some


def _binary(values: ArrayLike, name: str) -> NDArray[np.bool_]:
    given = np.asarray(values)
    flags = given == 1
    if given.dtype != bool and not (flags | (given == 0)).all():
        raise InputError(f"{name} must be 0 or 1; found {some(dict.fromkeys(given.ravel().tolist()))}.")
    return flags


def _labelled(labels: ArrayLike, score: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    positive, scores = _binary(labels, "labels"), np.asarray(score, dtype=np.float64)
    if positive.ndim != 1 or positive.shape != scores.shape:
        raise InputError(
            f"Give one label and one score per patient; got {positive.shape} and {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise InputError("Some scores are missing or infinite. Remove those patients.")
    return positive, scores


def _calls_by_threshold(labels: ArrayLike, score: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
    """False positives, true positives and thresholds, from calling nobody to calling everybody."""
    positive, scores = _labelled(labels, score)
    order = np.argsort(-scores)
    ranked = np.concatenate(([np.inf], scores[order], [-np.inf]))
    called = np.flatnonzero(ranked[:-1] > ranked[1:])
    true = np.concatenate(([0], np.cumsum(positive[order])))[called]
    above, below = ranked[called], ranked[called + 1]
    with np.errstate(invalid="ignore"):
        middle = above / 2 + below / 2
    # Between neighbouring floats the midpoint can round up to the score that it should lie under.
    thresholds = np.where(middle < above, middle, below)
    thresholds[0] = np.inf
    return called - true, true, thresholds


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def auc(labels: ArrayLike, score: ArrayLike) -> float:
    """The chance that a responder scores above a non-responder, with ties counting half."""
    positive, scores = _labelled(labels, score)
    responders, others = scores[positive], np.sort(scores[~positive])
    twice_wins = others.searchsorted(responders, "left") + others.searchsorted(responders, "right")
    return _share(twice_wins.sum(), 2 * len(responders) * len(others))


def pr_auc(labels: ArrayLike, score: ArrayLike) -> float:
    """Average precision: the area under the precision-recall steps. A constant score gives the prevalence."""
    false, true, _ = _calls_by_threshold(labels, score)
    if not false[-1]:
        return np.nan
    return _share(np.diff(true) @ (true[1:] / (true[1:] + false[1:])), true[-1])


def roc_curve(labels: ArrayLike, score: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
    """False-positive rate, true-positive rate and the threshold for `score > threshold`, from (0, 0) up."""
    false, true, thresholds = _calls_by_threshold(labels, score)
    return false / (false[-1] or np.nan), true / (true[-1] or np.nan), thresholds


def balanced_threshold(labels: ArrayLike, score: ArrayLike, balance: float = 1.0) -> float:
    """The lowest threshold that minimises `balance` × false positives + false negatives (Borisov 2021).

    A patient is called positive when `score > threshold`. The threshold is a midpoint between two scores,
    or infinite where calling everybody or nobody costs least.
    """
    if not 0 < balance < np.inf:
        raise InputError(f"The balance factor must be a number above 0; got {balance}.")
    false, true, thresholds = _calls_by_threshold(labels, score)
    if not (false[-1] and true[-1]):
        return np.nan
    cost = balance * false + (true[-1] - true)
    return float(thresholds[cost <= cost.min() * (1 + 1e-12)][-1])  # 0.1 × 30 must tie with 3


def operating_point(labels: ArrayLike, called: ArrayLike) -> dict[str, float]:
    """Sensitivity, specificity and the positive and negative predictive values of yes-or-no calls."""
    positive, calls = _labelled(labels, _binary(called, "calls"))
    true_negative, false_positive, false_negative, true_positive = np.bincount(
        2 * positive + (calls > 0), minlength=4
    ).tolist()
    return {
        "sensitivity": _share(true_positive, true_positive + false_negative),
        "specificity": _share(true_negative, true_negative + false_positive),
        "ppv": _share(true_positive, true_positive + false_positive),
        "npv": _share(true_negative, true_negative + false_negative),
    }
