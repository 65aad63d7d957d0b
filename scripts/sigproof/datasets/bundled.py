"""Cohorts that need no download: two from the SurvSet package, and a simulated trial."""

from pathlib import Path

import numpy as np
import pandas as pd
from SurvSet.data import SurvLoader

from sigproof.data.files import written_whole
from sigproof.data.simulate import simulate_trial
from sigproof.datasets.stored import store_dataset

_CHOP_PATIENTS = 181  # they come first


def survset_cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression, and `time` and `event`, of one of SurvSet's tables."""
    table = SurvLoader().load_dataset(name)["df"]
    table.index = pd.Index(name + table["pid"].astype(str), name="sample")
    return table.filter(regex="^num_").rename(columns=lambda column: column[4:]), table[["time", "event"]]


def store_bundled(folder: Path) -> None:
    expression, samples = survset_cohort("chop")
    arm = np.where(np.arange(len(samples)) < _CHOP_PATIENTS, "CHOP", "R-CHOP")
    store_dataset(
        folder / "survset_chop", expression, samples.assign(arm=arm), "GSE10846, 3,833 probes, from SurvSet"
    )

    expression, samples = survset_cohort("vdv")
    metastasis = ((samples["time"] <= 5) & (samples["event"] == 1)).astype(int)
    source = "van 't Veer 2002, 4,705 genes, from SurvSet"
    store_dataset(folder / "survset_vdv", expression, samples.assign(metastasis=metastasis), source)

    trial = simulate_trial(seed=0)
    store_dataset(folder / "simulated_trial", trial.expression, trial.samples, "simulated data")
    with written_whole(folder / "simulated_trial/sets.gmt") as partial:
        lines = ("\t".join([name, "simulated", *genes]) + "\n" for name, genes in trial.gene_sets.items())
        partial.write_text("".join(lines), encoding="utf-8")
