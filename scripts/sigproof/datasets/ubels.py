"""The outcomes and folds that Ubels et al. 2018 published with their program (non-commercial licence)."""

from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.datasets.download import Downloads

REPOSITORY = "https://raw.githubusercontent.com/jubels/GESTURE/109313cb41ca5887106802a23b9a84369a54dc44"
SURVIVAL = "survivalBortezomib.Rdata"
_SHA256 = {
    SURVIVAL: "b30634019229a20bd75710812b188f28809f6072661100445bc68467bcebd7b1",
    "FoldsBortezomib.RData": "fc9aadf4126a22c9701b9093f303cdbf745b9128cb3c293432372a94b477b4be",
}
OUTER_FOLDS = ("D1", "D2", "D3")


def fetch(name: str, downloads: Downloads) -> Path:
    return downloads.fetch(f"{REPOSITORY}/{name}", _SHA256.get(name))


def folds_file(drug: str) -> str:
    return f"Folds{drug}.RData"


def _objects(name: str, downloads: Downloads) -> dict[str, Any]:
    import rdata

    return rdata.read_rda(fetch(name, downloads), default_encoding="ascii")


def survival_table(downloads: Downloads) -> pd.DataFrame:
    """All 910 patients by their GEO or ArrayExpress id. `patient` is the name that the fold lists use."""
    table = _objects(SURVIVAL, downloads)["survivalBortezomib"].astype(object)
    table["patient"] = table.index.astype(str)
    return table.set_axis(pd.Index(table.pop("sampleID"), name="sample")).rename(columns=str)


def published_splits(drug: str, downloads: Downloads) -> pd.DataFrame:
    """`outer`, `stage`, `repeat`, `sample` and `fold`, with samples named as the expression data names them."""
    folds = _objects(folds_file(drug), downloads)
    rows = []
    for outer in OUTER_FOLDS:
        training = folds[f"trainingFolds{outer}"]
        stages = {
            "validation": [{"FoldD": folds[f"patients{outer}"]}],
            "run1": training["Run1"],
            "run2": training["Run2"],
            "final": [training["FinalClassifier"]],
        }
        rows += [
            (outer, stage, repeat, str(patient), fold.removeprefix("Fold"))
            for stage, repeats in stages.items()
            for repeat, members in enumerate(repeats, 1)
            for fold, patients in members.items()
            for patient in patients
        ]
    splits = pd.DataFrame(rows, columns=["outer", "stage", "repeat", "sample", "fold"])
    if drug == "Bortezomib":
        patients = survival_table(downloads)["patient"]
        splits["sample"] = splits["sample"].map(pd.Series(patients.index, patients))
    return splits
