"""What the paper learns from the training patients before it grows a forest: the cluster and the GEP sets."""

from typing import Any

import pandas as pd

from sigproof.models.forest.survival import passes_screen
from sigproof.models.mixture import MixtureModel
from sigproof.papers.mosquera2020.variables import GEP_SETS
from sigproof.stats.cox import cox_screen


def high_risk(cluster: MixtureModel, probes: pd.DataFrame) -> pd.Series:
    return pd.Series(cluster.predict(probes) > 0.5, probes.index).astype(int)


class Selection:
    """Both genome-wide screens, on patients × probes. `mixture` holds settings of `MixtureModel`."""

    def __init__(
        self, probes: pd.DataFrame, outcome: pd.DataFrame, mixture: dict[str, Any], n_jobs: int
    ) -> None:
        self.cluster = MixtureModel(**mixture, n_jobs=n_jobs).fit(probes, outcome)
        self.screen = cox_screen(outcome["time"], outcome["event"], probes, n_jobs=n_jobs).set_axis(
            probes.columns
        )
        self.gep = {
            name: probes.columns[passes_screen(self.screen, q)].tolist() for name, q in GEP_SETS.items()
        }

    def variables(self, probes: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
        """`patients` with the chosen probes, and with `cluster` if there is one."""
        if not self.cluster.no_signature_:
            patients = patients.assign(cluster=high_risk(self.cluster, probes))
        return patients.join(
            probes[list(dict.fromkeys([*self.cluster.used_features_, *self.gep["GEP_0.1"]]))]
        )
