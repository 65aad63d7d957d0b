"""Several real cohorts and known signatures, from the files as they are."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.stats import zscore

from sigproof import run_study
from support.studies import metric

# From the folder's SOURCE.md: the C-index and the hazard ratio per SD.
AURKA = {
    "MAINZ": (0.69, 1.69),
    "NKI": (0.69, 1.68),
    "TRANSBIG": (0.58, 1.22),
    "UNT": (0.64, 1.35),
    "UPP": (0.63, 1.45),
    "VDX": (0.61, 1.43),
}


@pytest.fixture
def files(shared):
    def of(name):
        folder = shared / "data/cohorts" / name
        return {"expression": folder / "expression.tsv.gz", "samples": folder / "samples.tsv"}

    return of


def by_cohort(result, model, name):
    return result.metrics.query("model == @model and metric == @name and group == 'all'").set_index("cohort")[
        "estimate"
    ]


def test_aurka_in_six_breast_cohorts(files):
    cohorts = {name: files(f"breast7/{name}") for name in AURKA}
    result = run_study(
        task="survival", cohorts=cohorts, models="none", known={"AURKA": ["+AURKA"]}, permutations=19
    )
    found = np.column_stack(
        [by_cohort(result, "AURKA", name)[list(AURKA)] for name in ("c_index", "hr_per_sd")]
    )
    expected = pd.DataFrame(AURKA).T
    # There, NKI's six patients without a value are left out. Here they get the mean.
    x, y = (pd.read_table(path, index_col=0) for path in cohorts["NKI"].values())
    y = y[["time", "event"]].assign(z=zscore(x.loc["AURKA"].fillna(x.loc["AURKA"].mean())))
    fit = CoxPHFitter().fit(y, "time", "event")
    expected.loc["NKI"] = fit.concordance_index_, fit.hazard_ratios_["z"]
    assert found == pytest.approx(expected.to_numpy(), abs=0.006)  # which has two decimals
    assert result.verdict.headline == "The known signature AURKA predicts survival."
    shared = [doubt for doubt in result.verdict.doubts if "count twice" in doubt]
    assert [doubt.split(" seem")[0] for doubt in shared] == [
        "The cohorts TRANSBIG and UNT",
        "The cohorts TRANSBIG and UPP",
        "The cohorts UNT and UPP",
    ]


def test_four_glioma_cohorts_beside_two_known_genes(files):
    cohorts = {name: files(f"glioma/{name}") for name in ("Phillips", "Freije", "Nutt", "Vital")}
    result = run_study(task="survival", cohorts=cohorts, known={"two": ["IGFBP2", "CHI3L1"]}, permutations=19)
    for name, own in cohorts.items():
        x, y = (pd.read_table(path, index_col=0) for path in own.values())
        expected = concordance_index(y["time"], -x.loc[["IGFBP2", "CHI3L1"], y.index].mean(), y["event"])
        assert by_cohort(result, "two", "c_index")[name] == pytest.approx(expected, abs=1e-3)
    assert min(metric(result, "c_index", model=model)["lower"] for model in ("profile", "panel", "two")) > 0.5
    assert result.verdict.headline.endswith("profile was not shown to beat the known signature two.")


def test_melanoma_from_symbols_to_entrez_ids_beside_interferon_genes(files):
    external = files("GSE91061")
    external["feature_map"] = external["samples"].with_name("features.tsv.gz")
    known = {"interferon": ["IFNG", "STAT1", "IDO1", "CXCL9", "CXCL10", "HLA-DRA"]}
    result = run_study(**files("GSE160638"), task="response", external=external, known=known, permutations=19)
    row = result.tables["known_signatures"].iloc[0]
    assert (row["genes_found"], row["direction"], row["comparison"]) == (6, "up", "unclear")
    assert row[["estimate", "external_estimate"]].tolist() == pytest.approx([0.86, 0.66], abs=0.01)
    assert result.verdict.answer != "yes"


def test_ovarian_cohorts_on_two_platforms_need_no_feature_filled_in(files):
    result = run_study(**files("GSE51088"), task="survival", external=files("GSE8842"), permutations=0)
    other = result.cohort.external["external"].expression
    for signature in result.signatures.values():
        assert other[signature.features].notna().mean().min() >= 0.5
    assert (
        result.tables["external_predictions"]["filled_in"].mean() < 0.02
    )  # single values that the arrays lack
    assert metric(result, "c_index", "external")["n"] == 83
