"""The training cohort's forests, scored on the test cohort."""

from typing import Any

import numpy as np
import pandas as pd

from sigproof.models.forest import SurvivalForest
from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.concordance import c_index_claims
from sigproof.papers.mosquera2020.forests import complete_rows, grow
from sigproof.papers.mosquera2020.variables import OUTCOME, PRUNED, TEST, TRAINING, read_variables
from sigproof.papers.signals import of_c_index
from sigproof.stats.concordance import c_index


def regrown(run: pd.Series, training: pd.DataFrame, **settings: Any) -> SurvivalForest:
    """The forest of one row of the table `forests`: its seed and settings give the same trees, without the searches."""
    patients = complete_rows(training, run["offered"].split())[[*OUTCOME, *run["variables"].split()]]
    chosen = {key: int(run[key]) for key in ("mtry", "nodesize", "nsplit")}
    return grow(patients, **settings | chosen, random_state=int(run["seed"]))


def build(inputs: Inputs) -> Output:
    study, runs = inputs.studies[TRAINING].study, inputs.table("forests")
    training, test = read_variables(inputs, "training_variables"), read_variables(inputs, "test_variables")
    scores, curves = runs[["model", "seed", "lacks"]].assign(c_index=np.nan, patients=0), test[[]].iloc[:0]
    for row, run in runs.dropna(subset="c_index").iterrows():
        patients = complete_rows(test, run["variables"].split())
        if patients.empty:
            continue
        forest = regrown(run, training, **study.models["forest"], n_jobs=inputs.n_jobs)
        concordance = c_index(patients["time"], patients["event"], forest.predict(patients), forest_ties=True)
        scores.loc[row, ["c_index", "patients"]] = concordance, len(patients)
        if run["model"] == PRUNED and run["seed"] == study.seed:
            times = forest.event_times_
            curves = pd.DataFrame(forest.predict_survival(patients, times), patients.index, times)
    probes = scores.query("model == 'GEP_0.1'")["c_index"].mean()
    return Output(
        signals={
            "GSE23501 probes": of_c_index(
                "the probes' C-index in the test cohort", probes, test["event"].sum()
            )
        },
        tables={"test_forests": scores, "test_curves": curves.reset_index()},
        claims=c_index_claims(scores, "test", inputs.datasets[TEST].source),
    )
