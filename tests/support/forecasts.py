"""Simulated patients with a score and predicted risks. tests/figures/reference.R works from the same table."""

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.regressions import terms_of

HORIZON = 30.25


def patients(count=240, seed=0):
    """`cause` is 0 for censoring, 1 for the event and 2 for a competing one. Many times are tied."""
    rng = np.random.default_rng(seed)
    score, age = rng.normal(size=count), rng.normal(60, 10, count).round()
    stage, arm = rng.choice(["I", "II", "III"], count), rng.integers(2, size=count)
    linear = 0.7 * score + 0.03 * (age - 60) + 0.5 * (stage == "III") - 0.4 * arm * score
    times = [rng.uniform(5, 80, count), rng.exponential(50 / np.exp(linear)), rng.exponential(120, count)]
    return pd.DataFrame(
        {
            "time": np.min(times, axis=0).round() + 1,
            "cause": np.argmin(times, axis=0),
            "response": (rng.logistic(size=count) < linear - 0.4).astype(int),
            "arm": arm,
            "age": age,
            "stage": pd.Categorical(stage),
            "score": score.round(6),
            "risk": (1 / (1 + np.exp(0.3 - 1.1 * score))).round(6),
        }
    )


def calls_of(table, roles, folds=1):
    """The `roles` are among time, event, competing, response and arm."""
    samples = table.assign(event=table["cause"] == 1, competing=table["cause"] == 2)[list(roles)]
    cohort = Cohort(table[[]], samples.astype(dict.fromkeys(roles[1:], int)), table[["age", "stage"]])
    score = table["score"].to_numpy()
    return Calls(
        Patients.of(cohort),
        np.arange(len(table)) % folds,
        score,
        score > 0,
        clinical=table["age"].to_numpy(),
        combined=score,
        times=np.array([HORIZON / 2, HORIZON] if "time" in roles else [0]),
        risks=dict.fromkeys(
            ["control", "treated"] if "arm" in roles else ["alone"],
            table[["risk"] * (1 + ("time" in roles))].to_numpy(),
        ),
        terms=tuple(terms_of(cohort.covariates)),
    )


if __name__ == "__main__":
    print(patients().to_csv(sep="\t", index=False), end="")
