"""The methods of the power benchmark. Each fit gives its CPU seconds and the held-out patients' scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

import numpy as np

from benchmarks.harness import run_r
from benchmarks.power_scenarios import ENDPOINTS, HORIZON, Trial
from sigproof import Gesture, Interaction
from sigproof.arrays import Floats

Runs = Iterator[tuple[float, Floats]]

IN_PYTHON = {"interaction": Interaction, "gesture": Gesture}
METHODS = (*IN_PYTHON, "grf", "ridge", "lasso")
GRF_TREES, GRF_DEFAULT_TREES = (
    500,
    2000,
)  # the sweep of shapes uses the first, and the power benchmark the second


class Job(NamedTuple):
    method: str
    endpoint: str
    patients: int


def in_python(trial: Trial, jobs: Sequence[Job]) -> Runs:
    for method, endpoint, size in jobs:
        model, start = IN_PYTHON[method](gene_sets=trial.gene_sets or None, random_state=1), process_time()
        model.fit(trial.expression[:size], trial.outcome[ENDPOINTS[endpoint]][:size])
        yield process_time() - start, model.decision_function(trial.expression[trial.held_out])


def in_r(trial: Trial, jobs: Sequence[Job], trees: int = GRF_DEFAULT_TREES) -> Runs:
    if not jobs:
        return
    with TemporaryDirectory() as folder:
        trial.expression.to_numpy().tofile(Path(folder, "expression.bin"))
        outcome = trial.outcome.reindex(columns=["time", "event", "response", "arm"])
        outcome.to_numpy(float).tofile(Path(folder, "outcome.bin"))
        settings = (trial.expression.shape[1], trees, HORIZON, trial.share, trial.held_out.start)
        printed = run_r("power.R", folder, *settings, *(":".join(map(str, job)) for job in jobs))
    for line in printed.splitlines():
        numbers = np.array(line.split(), float)
        yield numbers[0], numbers[1:]


def grf(trial: Trial, sizes: Sequence[int], trees: int = GRF_TREES) -> Runs:
    return in_r(trial, [Job("grf", "survival", size) for size in sizes], trees)


def run(trial: Trial, jobs: Sequence[Job]) -> dict[Job, tuple[float, Floats]]:
    """R starts once for all of its jobs."""
    here, there = ([job for job in jobs if (job.method in IN_PYTHON) == python] for python in (True, False))
    return dict(zip(here + there, [*in_python(trial, here), *in_r(trial, there)], strict=True))
