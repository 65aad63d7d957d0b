"""What the items share: the cohorts' and learners' names, and each cohort's core markers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sigproof.datasets.stored import StoredDataset
from sigproof.papers.prepared import prepared_together
from sigproof.stats.markers import column_aucs, core_markers
from sigproof.study.results import StudyResults

LEARNERS = {"svm": "SVM", "rf": "RF", "ridge": "RR", "bayes": "BNB", "mlp": "MLP"}
OWN = ("full", "vcd")  # the paper's own patients; the other cohorts are from the literature
TARGETS = ["PSMB1", "PSMB5"]  # of bortezomib
WITHOUT, WITH, CONTINUOUS = "without FloWPS", "FloWPS", "without FloWPS, continuous"
AS_PUBLISHED, NESTED = "as published", "nested"


def label(cohort: str) -> str:
    """As the paper's tables have it."""
    return {"full": "full cohort", "vcd": "VCD cohort", "pad": "PAD subset"}.get(cohort, cohort.upper())


def trained_on(dataset: StoredDataset) -> pd.DataFrame:
    """The paper's own patients: each one's first profile, if it passes the read check and has a response."""
    dataset.require("response")
    return dataset.samples.query("passes_qc == 1 and later == 0").dropna(subset="response")


def signed(effects: pd.Series) -> str:
    """Genes in alphabetical order, each marked + if it is higher in responders."""
    return (
        ", ".join(f"{gene} ({'+' if up else '-'})" for gene, up in (effects > 0).sort_index().items())
        or "none"
    )


@dataclass(frozen=True)
class WholeCohort:
    """A study's patients, normalised together as the paper does."""

    results: StudyResults

    @cached_property
    def values(self) -> pd.DataFrame:
        return prepared_together(self.results)

    @property
    def response(self) -> pd.Series:
        return self.results.cohort.samples["response"]

    def aucs(self, genes: pd.Index) -> pd.Series:
        """Above 0.5 for a gene that is higher in responders."""
        if genes.empty:
            return pd.Series(index=genes, dtype=float)
        return pd.Series(column_aucs(self.values[genes].to_numpy(), self.response.to_numpy() == 1), genes)

    @cached_property
    def markers(self) -> pd.DataFrame:
        """`auc` and Welch's `p` by core marker. Both flatter it, since it was chosen on these patients."""
        from scipy.stats import ttest_ind

        responded, names = self.response.to_numpy() == 1, self.values.columns
        genes = names[core_markers(self.values.to_numpy(), responded, names=np.asarray(names))].sort_values()
        levels = self.values[genes].to_numpy()
        p = ttest_ind(levels[responded], levels[~responded], equal_var=False).pvalue
        return pd.DataFrame({"auc": self.aucs(genes), "p": p}).rename_axis("gene")
