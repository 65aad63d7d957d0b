"""Reference values from R, and simulated survival data."""

import json

import numpy as np
import pandas as pd
from hypothesis import strategies as st


def r_table(shared, name):
    return pd.read_csv(shared / "reference/r" / f"{name}.tsv", sep="\t", index_col=0, dtype={"labels": str})


def r_json(shared, name):
    return json.loads((shared / "reference/r" / f"{name}.json").read_text())


def lymphoma(shared, rchop=None):
    """The patients (rchop, time, event) and their 60 probes, optionally of one arm."""
    table = r_table(shared, "input_chop")
    table = table if rchop is None else table[table["rchop"] == rchop]
    return table.iloc[:, :3], table.iloc[:, 3:]


def simulated(n=120, p=30, effect=1.0, seed=0):
    """Simulated expression whose first three genes follow a hidden subtype that raises the hazard."""
    rng = np.random.default_rng(seed)
    subtype = rng.random(n) < 0.5
    values = rng.normal(8, 1, (n, p))
    values[:, :3] += 4 * subtype[:, None]
    failure, censoring = rng.exponential(np.exp(-2 * effect * subtype)), rng.exponential(2, n)
    y = pd.DataFrame({"time": np.minimum(failure, censoring), "event": (failure <= censoring).astype(int)})
    return pd.DataFrame(values, columns=[f"g{gene}" for gene in range(p)]), y


def tied_patients(min_size=1):
    """Arrays of time, event and risk, with many ties in each."""
    patient = st.tuples(st.integers(0, 6), st.booleans(), st.integers(0, 4))
    return st.lists(patient, min_size=min_size, max_size=25).map(
        lambda rows: tuple(np.array(column) for column in zip(*rows, strict=True))
    )


EIGHT_TIMES = np.array([1, 2, 2, 3, 4, 5, 6, 7])
EIGHT_EVENTS = np.array([1, 1, 1, 0, 1, 0, 1, 0])
EIGHT_RISKS = np.array([8, 7, 5, 6, 3, 4, 2, 1])
