"""Fitting and applying ComBat, beside inmoose's own function for a whole matrix. The data are simulated."""

import numpy as np
import pandas as pd
from inmoose.pycombat import pycombat_norm

from benchmarks.harness import Timing, cpu_seconds, record
from sigproof.prepare.pipeline import Preparation

SAMPLES, BATCHES = 600, 3


def combat(features: int) -> Timing:
    rng = np.random.default_rng(0)
    batch = pd.Series(np.arange(SAMPLES) % BATCHES)
    X = pd.DataFrame(rng.normal(size=(SAMPLES, features)) + rng.normal(8, 1, (BATCHES, features))[batch])
    genes_in_rows = X.to_numpy().T

    def ours() -> pd.DataFrame:
        return Preparation(["combat"]).fit_transform(X, batch)

    def theirs() -> np.ndarray:
        return pycombat_norm(genes_in_rows, list(batch))

    difference = np.abs(ours().to_numpy().T - theirs()).max()
    return Timing(
        f"ComBat, {SAMPLES} × {features:,} in {BATCHES} batches",
        "inmoose pycombat_norm",
        cpu_seconds(ours),
        cpu_seconds(theirs, repeats=2),
        target=2,
        note=f"simulated; largest difference {difference:.0e}",
    )


def main() -> None:
    record("prepare", [combat(20_000), combat(54_675)])


if __name__ == "__main__":
    main()
