"""How well each benefit model ranks held-out patients by their true benefit, in simulated trials."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.power_methods import METHODS
from benchmarks.power_scenarios import SIZES, Design, simulate


def accuracy(method: str, chosen: Iterable[Design]) -> pd.DataFrame:
    """One row per fit, with Spearman's correlation on each scale. A constant score counts as 0."""
    rows = []
    with threadpool_limits(1):
        for design in chosen:
            trial, sizes = simulate(design), SIZES[design.matrix]
            truth = trial.truth[trial.held_out].round(9).reset_index(drop=True)
            for size, (seconds, scores) in zip(sizes, METHODS[method](trial, sizes), strict=True):
                found = (
                    truth.corrwith(pd.Series(scores), method="spearman")
                    if np.ptp(scores)
                    else truth.mean() * 0
                )
                rows.append(
                    {"method": method, **design._asdict(), "patients": size, **found, "seconds": seconds}
                )
    return pd.DataFrame(rows)
