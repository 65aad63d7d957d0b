"""Time and memory of one fold with the default models, at a usual size and at ten times each dimension."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import record
from sigproof.data.cohort import Cohort
from sigproof.data.simulate import simulate_trial
from sigproof.data.study import TASKS, Study
from sigproof.study.cross_validation import validate_fold
from sigproof.study.splits import folds_of, with_folds

USUAL = {"patients": 300, "genes": 15_000, "sets": 2_000}


def _cpu_seconds(task: str, patients: int, genes: int, sets: int) -> float:
    trial = simulate_trial(0, patients, genes, sets if task == "benefit" else 0)
    roles = trial.samples.assign(
        arm=(trial.samples["arm"] == "treated").astype(int), response=trial.samples["subgroup"]
    )
    samples = roles[list(TASKS[task].roles)].assign(patient=np.arange(patients))
    cohort = Cohort(trial.expression, samples, samples[[]], gene_sets=trial.gene_sets)
    study = Study(task=task, dataset="simulated", treatment=["treated"], randomised=True)
    fold = next(folds_of(with_folds(study, cohort).splits, samples.index))
    with threadpool_limits(1):
        start = time.process_time()
        validate_fold(fold, study, cohort)
        return time.process_time() - start


def measure(task: str, size: dict[str, int]) -> dict:
    _cpu_seconds(task, 150, 200, 20)  # loads the libraries and kernels
    seconds = _cpu_seconds(task, **size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    shown = size | {"sets": size["sets"] if task == "benefit" else ""}
    return {"task": task, **shown, "cpu_seconds": seconds, "peak_gigabytes": peak}


def main() -> None:
    rows = []
    for task in TASKS:
        for larger in (None, "patients", "genes", *(["sets"] if task == "benefit" else [])):
            size = {name: count * (10 if name == larger else 1) for name, count in USUAL.items()}
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that each peak is its own
                rows.append(fresh.submit(measure, task, size).result())
    record("scaling", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
