"""A mirror of the real subsets in the shared data, and the config that runs the papers on it.

Every expression value and outcome is real, and what the subsets lack is absent. They hold a few hundred or
thousand probes, some chosen for their outcome, so each dataset is a `stand_in` and reproduces nothing.
"""

from pathlib import Path

import pandas as pd

from support import r_files
from support.geo_cohorts import Cohorts, cells, verbatim
from support.geo_files import write_platform
from support.geo_tree import write_annotation

SIGNATURE_PROBES = "a few hundred probes of published signatures"
STAND_INS = {
    "ubels_bortezomib": f"835 patients on {SIGNATURE_PROBES}",
    "gse24080": SIGNATURE_PROBES,
    "hovon65": SIGNATURE_PROBES,
    "gse2658_tt3": SIGNATURE_PROBES,
    "gse19784_pad": SIGNATURE_PROBES,
    "gse9782": SIGNATURE_PROBES,
    "gse68871": "1,000 probes that were chosen for their link with response",
    "gse10846": "3,833 of 54,675 probes",
    "gse23501": "66 arrays on 5,006 probes, without outcomes",
}
ABSENT = {
    "gse159426": {"geo": []},
    "gse120795": {"geo": []},
    "gse55145": {"geo": [], "reader": None},
    "emtab4032": {"reader": None},
}


def config():
    datasets = {name: {"stand_in": text, "expect": None} for name, text in STAND_INS.items()}
    datasets["gse23501"]["columns"] = {"time": {"optional": True}, "event": {"optional": True}}
    return {"datasets": datasets | ABSENT}


class RealCohorts(Cohorts):
    def __init__(self, folder, data):
        self.folder, self.data = folder, data

    def values(self, name):
        return pd.read_csv(self.data / name / "expression.tsv.gz", sep="\t", index_col=0).T

    def write_all(self, probes):
        self.ubels()
        first, second = (
            self.real("myeloma/GSE2658"),
            self.real("myeloma/GSE24080").dropna(subset="gse2658_sample"),
        )
        values = self.values("myeloma/GSE2658")
        self.series("GSE2658", values.loc[first.index], verbatim(first))
        self.gse24080(second, values.loc[second["gse2658_sample"]].set_axis(second.index))

        values = self.values("myeloma/GSE19784")
        self.series("GSE19784", values)
        r_files.write_training_arrays(self.folder, list(values.index))

        real, values = self.real("myeloma/GSE9782"), self.values("myeloma/GSE9782")
        keys = real[["treatment", "response"]].rename(columns={"response": "PGx_Response"})
        self.series("GSE9782-GPL96", values.loc[real.index], cells(keys, " = "), platform="GPL96")
        write_platform(self.folder, "GPL96", probes[probes.index.isin(values.columns)])

        response = self.real("myeloma/GSE68871")["response"].to_frame("response to vtd therapy")
        self.series("GSE68871", self.values("myeloma/GSE68871").loc[response.index], cells(response))

        real = self.real("cohorts/GSE10846")
        values = self.values("cohorts/GSE10846").loc[real.index]
        self.series("GSE10846", values, cells(self.lymphoma_keys(real), missing="NA"))
        self.series("GSE23501", self.values("cohorts/GSE23501"))


def build_subsets(folder, shared):
    folder, data = Path(folder), Path(shared) / "data"
    RealCohorts(folder, data).write_all(write_annotation(folder, data)[0])
    return folder
