"""A simulated trial with a known subgroup, for the example and for checking methods. None of it is real data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

SUBGROUP_SHARE, MARKER_GENES, MARKER_SHIFT = 0.3, 40, 1.5


class Trial(NamedTuple):
    expression: pd.DataFrame
    samples: pd.DataFrame  # time, event, arm, and the true `subgroup`
    gene_sets: dict[str, list[str]]


def simulate_trial(
    seed: int,
    patients: int = 900,
    genes: int = 1000,
    sets: int = 200,
    control_hazard: float = 4.0,
    treated_hazard: float = 1.0,
) -> Trial:
    """The subgroup over-expresses the marker genes, and its hazard in each arm is multiplied as given.

    One gene set in ten is informative: half its genes are markers.
    """
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"simulated{number}" for number in range(1, patients + 1)], name="sample")
    names = np.array([f"gene{number}" for number in range(1, genes + 1)], object)
    subgroup, treated = rng.random(patients) < SUBGROUP_SHARE, rng.permutation(patients) % 2 == 0
    values = rng.normal(size=(patients, genes))
    values[:, :MARKER_GENES] += MARKER_SHIFT * subgroup[:, None]

    hazard = np.where(subgroup, np.where(treated, treated_hazard, control_hazard), 1)
    progression, follow_up = rng.exponential(48 / hazard), rng.uniform(24, 72, patients)
    samples = {
        "time": np.minimum(progression, follow_up).round(2),
        "event": (progression <= follow_up).astype(int),
        "arm": np.where(treated, "treated", "control"),
        "subgroup": subgroup.astype(int),
    }

    def draw_set(size: int, markers: int) -> list[str]:
        chosen = rng.choice(names[:MARKER_GENES], markers, replace=False)
        return [*chosen, *rng.choice(names[MARKER_GENES:], size - markers, replace=False)]

    gene_sets = {
        f"{'informative' if number % 10 == 0 else 'noise'}{number}": draw_set(
            size, size // 2 * (number % 10 == 0)
        )
        for number, size in enumerate(rng.integers(10, 31, sets), 1)
    }
    return Trial(pd.DataFrame(values, ids, names), pd.DataFrame(samples, ids), gene_sets)
