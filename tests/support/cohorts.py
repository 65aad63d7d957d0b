"""Simulated cohorts with a planted signature: the genes UP rise with risk, response and benefit, and DOWN fall."""

import numpy as np
import pandas as pd

from support.studies import files_of

GENES = [f"G{number}" for number in range(120)]
UP, DOWN, NOISE = GENES[:4], GENES[4:8], GENES[8:]
ENTREZ = {gene: str(1000 + number) for number, gene in enumerate(GENES)}


def cohort(seed, patients=80, effect=1.2, baseline=0.0, benefit=False):
    """Each seed has a platform of its own."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"simulated{seed}-{number}" for number in range(patients)], name="sample")
    factor, treated = rng.normal(size=patients), rng.permutation(patients) % 2
    values = rng.normal(size=(patients, len(GENES))) + np.outer(factor, [1] * 4 + [-1] * 4 + [0] * len(NOISE))
    values = rng.uniform(7, 11, len(GENES)) + rng.uniform(0.5, 0.8, len(GENES)) * values
    signal = effect * factor * (2 * treated - 1 if benefit else 1)
    time, end = (
        rng.exponential(30 * np.exp((signal if benefit else -signal) - baseline)),
        rng.uniform(30, 90, patients),
    )
    samples = {
        "time": np.minimum(time, end).round(3),
        "event": (time < end).astype(int),
        "response": (rng.logistic(size=patients) < 1.5 * signal + baseline).astype(int),
        "arm": np.where(treated, "treated", "control"),
        "age": rng.integers(40, 80, patients),
        "marker": factor.round(3),
    }
    return pd.DataFrame(values, ids, GENES).round(4), pd.DataFrame(samples, ids), {}


def written(folder, **cohorts):
    """The value of `cohorts` or `external`."""
    return {name: files_of(folder / name, tables) for name, tables in cohorts.items()}


def renamed(tables, names):
    return tables[0].rename(columns=names), *tables[1:]


def entrez_map(folder):
    pd.Series(GENES, pd.Index(ENTREZ.values(), name="id"), name="symbol").to_csv(folder / "map.csv")
    return str(folder / "map.csv")
