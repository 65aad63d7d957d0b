"""FloWPS on its full grid, against one scikit-learn fit per cell and patient. The cohorts are simulated."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

from benchmarks.harness import Timing, cpu_seconds, record
from sigproof.models.flowps import FloWPS
from sigproof.models.flowps.grid import cell_predictions
from sigproof.models.flowps.learners import learner_for, published_estimators
from sigproof.stats.markers import core_markers

GENES = 36_596
RANDOM = ("rf", "mlp")
SAMPLED_PATIENTS = 4


def plain_prediction(estimator: Any, values: NDArray, labels: NDArray, patient: int, m: int, k: int) -> float:
    """One cell of the leave-one-out table, straight from its definition. The tests use it too."""
    query, training = values[patient], np.delete(values, patient, axis=0)
    kept = ((training > query).sum(axis=0) > m) & ((training < query).sum(axis=0) > m)
    if not kept.any():
        kept[:] = True
    query, training = query[kept], training[:, kept]
    nearest = np.argsort(((training - query) ** 2).sum(axis=1), kind="stable")[:k]
    training, target = training[nearest], 100 * np.delete(labels, patient)[nearest]
    if len(set(target)) == 1:
        return 0.0 if estimator.__sklearn_tags__().estimator_type == "regressor" else float(target[0])
    mean, sd = training.mean(axis=0), np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = clone(estimator).fit((training - mean) / sd, target)
    return round(float(model.predict([(query - mean) / sd])[0]), 4)


def learner_timing(name: str, cohort: str, values: NDArray, labels: NDArray) -> Timing:
    patients, rng = len(labels), np.random.default_rng(0)
    grid = FloWPS("bayes", selection=None).fit(values, labels)
    margins, sizes = grid.m_values_, grid.k_values_
    fits = patients * len(margins) * len(sizes)

    def fast(patient: int, margins: NDArray = margins, sizes: NDArray = sizes) -> NDArray:
        others = np.arange(patients) != patient
        return cell_predictions(
            learner_for(name), values[others], labels[others], values[patient], margins, sizes, 0
        )

    if patients > (100 if name in RANDOM else 500):
        sample = rng.choice(patients, SAMPLED_PATIENTS, replace=False)
        seconds = cpu_seconds(lambda: [fast(patient) for patient in sample], 1) * patients / len(sample)
        scaled = f"; ours scaled up from {len(sample)} patients"
    else:
        seconds = cpu_seconds(lambda: FloWPS(name, selection=None).fit(values, labels), 2)
        scaled = ""

    estimator, count = published_estimators()[name], 60 if name in RANDOM else 600
    if name in RANDOM:
        estimator.set_params(random_state=0)
    cells = [(rng.integers(patients), rng.choice(margins), rng.choice(sizes)) for _ in range(count)]
    plain: list[float] = []
    peer = cpu_seconds(
        lambda: plain.extend(plain_prediction(estimator, values, labels, *cell) for cell in cells), 1
    )
    ours = [fast(patient, np.array([m]), np.array([k])).item() for patient, m, k in cells]
    same = np.isclose(ours, plain, rtol=0, atol=2e-4).sum()
    return Timing(
        f"FloWPS {name}, {patients} {cohort} patients, {values.shape[1]} markers, full grid",
        "scikit-learn loop",
        seconds,
        peer * fits / count,
        50 if name in RANDOM else 100,
        f"loop scaled up from {count} of {fits:,} fits, of which {same} agree"
        + (" under other seeds" if name in RANDOM else "")
        + scaled,
    )


def cohort_timings(patients: int) -> Iterator[Timing]:
    values = np.random.default_rng(patients).normal(size=(patients, GENES))
    labels = np.arange(patients) % 2 == 0
    markers = values[:, core_markers(values, labels)].copy()
    for name in published_estimators():
        yield learner_timing(name, "simulated", markers, labels)
    sampled = 500
    peer = cpu_seconds(lambda: [roc_auc_score(labels[1:], gene) for gene in values[1:, :sampled].T], 1)
    yield Timing(
        f"Core markers, {patients} simulated patients × {GENES:,} genes",
        "scikit-learn loop",
        cpu_seconds(lambda: core_markers(values, labels)),
        peer * patients * GENES / sampled,
        2,
        f"loop scaled up from {sampled} of {patients * GENES:,} AUCs",
    )


def main() -> None:
    record("flowps", [timing for patients in (53, 208) for timing in cohort_timings(patients)])


if __name__ == "__main__":
    main()
