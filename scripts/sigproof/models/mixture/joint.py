"""Two Gaussian clusters on several probes, by the rules of R's Mclust(X, G = 2) (Scrucca 2016).

A model's three letters say whether the clusters' volume, shape and orientation are Equal, Variable or the
Identity. Mclust's EVE and VVE are left out.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.errors import InputError
from sigproof.models.mixture.agglomerate import starting_clusters
from sigproof.stats.mixture import MAX_ITERATIONS, MIN_VARIANCE, MIN_WEIGHT, TOLERANCE, probe_mixtures

COVARIANCE_MODELS = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EEV", "VEV", "EVV", "VVV")

_MAX_STARTING_ROWS = 2000  # the start takes quadratic time and memory
_MAX_SHAPE_ITERATIONS = 1000

Parameters = tuple[Floats, Floats, Floats]  # weights, means, covariances


@dataclass(frozen=True, eq=False)
class JointMixture:
    model: str
    weights: Floats  # 2
    means: Floats  # 2 × probes
    covariances: Floats  # 2 × probes × probes
    loglik: float
    bic_by_model: dict[str, float]  # larger is better; NaN where a model could not be fitted
    labels: NDArray[np.int8]  # the fitted patients' clusters, 1 or 2

    @property
    def bic(self) -> float:
        return self.bic_by_model[self.model]

    def posterior(self, X: ArrayLike) -> Floats:
        """Patients × 2: the probability of each cluster."""
        return _expect(np.asarray(X, dtype=np.float64), (self.weights, self.means, self.covariances))[0].T

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        return self.posterior(X).argmax(axis=1) + 1


def _volume(matrices: Floats) -> Any:
    """det^(1/d) per matrix, shaped to divide it."""
    sign, log_determinant = np.linalg.slogdet(matrices)
    return np.where(sign > 0, np.exp(log_determinant / matrices.shape[-1]), np.nan)[..., None, None]


def _constrained(volume: str, shape: str, scatters: Floats, sizes: Floats) -> Floats:
    sizes = sizes[:, None, None]
    if volume == "V" and shape != "E":
        return scatters / sizes
    if shape == "V":
        volumes = _volume(scatters)
        return scatters / volumes * volumes.sum() / sizes.sum()
    if volume == "E":
        return np.broadcast_to(scatters.sum(axis=0) / sizes.sum(), scatters.shape)
    volumes = np.ones_like(sizes)
    for _ in range(_MAX_SHAPE_ITERATIONS):
        common = (scatters / volumes).sum(axis=0)
        common /= _volume(common)
        previous = volumes
        volumes = (scatters * np.linalg.inv(common)).sum(axis=(1, 2), keepdims=True) / (len(common) * sizes)
        if not np.abs(volumes / previous - 1).max() > MIN_WEIGHT:
            break
    return volumes * common


def _maximise(values: Floats, posterior: Floats, model: str) -> Parameters:
    """Raises LinAlgError if a cluster has collapsed."""
    sizes, identity = posterior.sum(axis=1), np.eye(values.shape[1])
    if sizes.min() <= MIN_WEIGHT:
        raise np.linalg.LinAlgError
    means = posterior @ values / sizes[:, None]
    offsets = values - means[:, None]
    scatters = (offsets * posterior[:, :, None]).mT @ offsets
    volume, shape, orientation = tuple(model)
    if shape == "I":
        scatters = scatters.trace(axis1=1, axis2=2)[:, None, None] / len(identity) * identity
    elif orientation == "I":
        scatters = scatters * identity
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if (shape, orientation) == ("E", "V"):
            lengths, axes = np.linalg.eigh(scatters)
            covariances = axes @ _constrained(volume, shape, lengths[:, None] * identity, sizes) @ axes.mT
        else:
            covariances = _constrained(volume, shape, scatters, sizes)
    pivots = np.linalg.cholesky(covariances).diagonal(axis1=1, axis2=2) ** 2
    if not (pivots > np.maximum(MIN_VARIANCE, 1e-13 * covariances.diagonal(axis1=1, axis2=2))).all():
        raise np.linalg.LinAlgError
    return sizes / sizes.sum(), means, np.array(covariances)


def _expect(values: Floats, parameters: Parameters) -> tuple[Floats, float]:
    """The posterior (2 × patients) and the log-likelihood."""
    weights, means, covariances = parameters
    whitening = np.linalg.inv(np.linalg.cholesky(covariances))
    scaled = whitening @ (values - means[:, None]).mT
    peaks = np.log(weights) + np.log(whitening.diagonal(axis1=1, axis2=2) / np.sqrt(2 * np.pi)).sum(axis=1)
    joint = peaks[:, None] - (scaled**2).sum(axis=1) / 2
    density = np.logaddexp(joint[0], joint[1])
    return np.exp(joint - density), float(density.sum())


def _parameter_count(model: str, d: int) -> int:
    copies = {"I": 0, "E": 1, "V": 2}
    volume, shape, orientation = (copies[letter] for letter in model)
    return 1 + 2 * d + volume + shape * (d - 1) + orientation * d * (d - 1) // 2


def _run_em(values: Floats, model: str, rows: slice, start: NDArray[np.bool_]) -> JointMixture | None:
    try:
        parameters, loglik = _maximise(values[rows], np.array([~start, start], dtype=float), model), np.inf
        for _ in range(MAX_ITERATIONS):
            previous, (posterior, loglik) = loglik, _expect(values, parameters)
            converged = abs(loglik - previous) <= TOLERANCE * (1 + abs(loglik))
            # Mclust reports one more M-step if the weights are still moving, but keeps the labels.
            if not converged or ((posterior.mean(axis=1) - parameters[0]) ** 2).sum() > MIN_WEIGHT:
                parameters = _maximise(values, posterior, model)
            if converged:
                bic = float(2 * loglik - _parameter_count(model, values.shape[1]) * np.log(len(values)))
                labels = (posterior.argmax(axis=0) + 1).astype(np.int8)
                return JointMixture(model, *parameters, loglik, {model: bic}, labels)
    except np.linalg.LinAlgError:
        pass
    return None


def _on_one_probe(values: Floats) -> JointMixture | None:
    table, labels = probe_mixtures(values)
    row = table.iloc[0]
    if not row["model"]:
        return None
    return JointMixture(
        str(row["model"]),
        np.array([row["weight1"], 1 - row["weight1"]]),
        np.array([[row["mean1"]], [row["mean2"]]]),
        np.array([[[row["variance1"]]], [[row["variance2"]]]]),
        row["loglik"],
        {"E": row["bic_E"], "V": row["bic_V"]},
        labels[:, 0],
    )


def joint_mixture(X: ArrayLike) -> JointMixture | None:
    """The model with the best BIC for X (patients × probes), or None if none can be fitted."""
    values = np.ascontiguousarray(X, dtype=np.float64)
    if values.ndim != 2 or len(values) < 3 or not values.size or not np.isfinite(values).all():
        raise InputError("X must be patients × probes, with at least 3 patients and no missing values.")
    n, d = values.shape
    if d == 1:
        return _on_one_probe(values)
    rows = slice(None, None, -(-n // _MAX_STARTING_ROWS))
    start = starting_clusters(values[rows])
    models = [model for model in COVARIANCE_MODELS if n > d or model.endswith("I")]
    fits = {model: fit for model in models if (fit := _run_em(values, model, rows, start))}
    if not fits:
        return None
    bics = {model: fits[model].bic if model in fits else np.nan for model in models}
    return replace(max(fits.values(), key=lambda fit: fit.bic), bic_by_model=bics)
