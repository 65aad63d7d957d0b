"""Simulated response cohorts."""

import numpy as np
import pandas as pd


def responders(patients=40, genes=200, shift=1.0, seed=0):
    """Normal noise, with the first five genes shifted in the responders, who are 40% of the patients."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(patients) < 0.4 * patients
    values = rng.normal(size=(patients, genes))
    values[labels, :5] += shift
    return pd.DataFrame(values).add_prefix("g"), pd.Series(labels.astype(int))
