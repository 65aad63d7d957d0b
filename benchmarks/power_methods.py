"""The methods of the power benchmark. Each gives the CPU seconds of a fit and held-out scores, per size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import run_r
from benchmarks.power_scenarios import HORIZON, Floats, Trial
from sigproof import Gesture, Interaction
from sigproof.models.lasso_cox import LassoCox

Runs = Iterator[tuple[float, Floats]]

GRF_TREES, GRF_DEFAULT_TREES = 500, 2000  # the default would take over half an hour


class InteractionLasso:
    """Lasso-Cox on the arm, every gene and every gene × centred arm."""

    def __init__(self, gene_sets: object, random_state: int) -> None:
        self.lasso = LassoCox(random_state=random_state)

    def _design(self, X: pd.DataFrame, arm: Floats) -> Floats:
        centred = arm[:, None] - 0.5
        return np.hstack([centred, X, X * centred])

    def fit(self, X: pd.DataFrame, y: pd.DataFrame) -> None:
        self.lasso.fit(self._design(X, y["arm"].to_numpy()), y)

    def decision_function(self, X: pd.DataFrame) -> Floats:
        control, treated = (self.lasso.predict(self._design(X, np.full(len(X), arm))) for arm in (0.0, 1.0))
        return (control - treated).round(12)  # main effects must cancel exactly


def in_python(estimator: Callable[..., Any], trial: Trial, sizes: Sequence[int]) -> Runs:
    for size in sizes:
        model, start = estimator(gene_sets=trial.gene_sets, random_state=1), process_time()
        model.fit(trial.expression[:size], trial.outcome[:size])
        yield process_time() - start, model.decision_function(trial.expression[trial.held_out])


def grf(trial: Trial, sizes: Sequence[int], trees: int = GRF_TREES) -> Runs:
    with TemporaryDirectory() as folder:
        trial.expression.to_numpy().tofile(Path(folder, "expression.bin"))
        trial.outcome.to_numpy(float).tofile(Path(folder, "outcome.bin"))
        printed = run_r(
            "power.R", folder, trial.expression.shape[1], trees, HORIZON, trial.held_out.start, *sizes
        )
    for line in printed.splitlines():
        numbers = np.array(line.split(), float)
        yield numbers[0], numbers[1:]


METHODS: dict[str, Callable[[Trial, Sequence[int]], Runs]] = {
    "interaction": partial(in_python, partial(Interaction, randomised=True)),
    "gesture": partial(in_python, Gesture),
    "grf": grf,
    "lasso": partial(in_python, InteractionLasso),
}
