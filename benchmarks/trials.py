"""Default benefit studies of real randomised trials. The settings were fixed before the first run."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmarks.harness import SHARED, record
from sigproof import read_expression, run_study

# One was trained on the veliparib arm's outcomes. The others are proteins, which many patients lack.
LEFT_OUT = ["VCpred_TN", "ERBB2.Y1248", "EGFR.Y1173", "mTOR.S2448", "TIE2.Y992"]
# The HER2 status that each arm was open to.
HER2 = {"VC": 0, "Pembro": 0, "Ganitumab": 0, "Ganetespib": 0, "TDM1/P": 1, "Pertuzumab": 1}
OPEN_TO_ALL = ("N", "MK2206", "AMG386")


def _trial(name: str) -> dict[str, Any]:
    folder = SHARED / "data/cohorts" / name
    return {"expression": folder / "expression.tsv.gz", "samples": folder / "samples.tsv", "randomised": True}


def ispy2(arm: str) -> dict[str, Any]:
    keys = _trial("ispy2") | {"treatment": arm, "control": "Ctr", "covariates": ["hr", "her2", "mp2"]}
    keys["expression"] = read_expression(keys["expression"]).drop(columns=LEFT_OUT)
    return keys | ({"subset": {"her2": HER2[arm]}, "covariates": ["hr", "mp2"]} if arm in HER2 else {})


def studies() -> Iterator[tuple[str, dict[str, Any]]]:
    for arm in (*HER2, *OPEN_TO_ALL):
        yield f"I-SPY2, {arm}", ispy2(arm)
    yield "GSE173839", _trial("GSE173839") | {"treatment": "durvalumab/olaparib", "covariates": ["hr", "mp2"]}
    external = {"treatment": "atezolizumab", "external": _trial("oak-poplar/OAK")}
    yield "POPLAR → OAK", _trial("oak-poplar/POPLAR") | external


def answer(keys: dict[str, Any]) -> dict[str, Any]:
    result, group = run_study(task="benefit", **keys), "external" if "external" in keys else "all"
    rows = result.metrics.query("model == 'interaction' and metric.str.startswith('score_interaction')")
    row = rows[rows["group"] == group].iloc[0]
    return {
        "patients": row["n"],
        "ratio per SD": f"{row['estimate']:.2f} ({row['lower']:.2f} to {row['upper']:.2f})",
        "one-sided p": round(row["p"], 3),
        "answer": result.verdict.answer,
    }


if __name__ == "__main__":
    record("trials", pd.DataFrame({"trial": name} | answer(keys) for name, keys in studies()))
