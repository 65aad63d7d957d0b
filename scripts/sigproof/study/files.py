"""The files that each stage leaves in a study's folder. The workflow and `run_study` both write them here."""

import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.files import as_tsv
from sigproof.study.folder import ResultsFolder

if TYPE_CHECKING:
    from sigproof.signature.scoring import Signature
    from sigproof.study.evaluation import Evaluation
    from sigproof.study.predictions import Predictions

_MODEL = r"[a-z][a-z0-9_]*"


def _tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    return {f"{name}.tsv": as_tsv(table).encode() for name, table in tables.items()}


def _frozen(signatures: Mapping[str, "Signature"]) -> dict[str, bytes]:
    from sigproof.signature.file import save_signature

    with TemporaryDirectory() as scratch:
        for name, signature in signatures.items():
            save_signature(signature, Path(scratch, f"{name}.zip"))
        return {f"signatures/{name}.zip": Path(scratch, f"{name}.zip").read_bytes() for name in signatures}


def write_splits(folder: ResultsFolder, cohort: Cohort) -> None:
    folder.write("splits", _tables({"splits": cohort.by_sample(cohort.splits)}))


def write_predictions(folder: ResultsFolder, predictions: "Predictions", cohort: Cohort) -> None:
    folder.write("predictions", _tables({"predictions": predictions.table(cohort)}))


def write_signatures(folder: ResultsFolder, signatures: Mapping[str, "Signature"]) -> None:
    from sigproof.models.registry import MODELS
    from sigproof.signature.formula import formula_of

    for name, signature in signatures.items():
        if signature.patient_values:
            print(f"{folder.path / 'signatures' / name}.zip: {signature.patient_values}", file=sys.stderr)
    formulas = {
        f"signatures/{name}": table
        for name, each in signatures.items()
        if (table := formula_of(each)) is not None
    }
    folder.write_signatures(
        "signatures", _frozen(signatures) | _tables(formulas), rf"({'|'.join(MODELS)})\.(zip|tsv)"
    )


def write_evaluation(folder: ResultsFolder, evaluation: "Evaluation") -> None:
    calibrated = {
        name: each for other in evaluation.external.values() for name, each in other.calibrated.items()
    }
    folder.write_signatures("calibrated", _frozen(calibrated), rf"{_MODEL}-external(-\d+)?\.zip")
    tables = {f"tables/{name}": table for name, table in evaluation.tables.items()}
    folder.write("metrics", _tables(tables | {"metrics": evaluation.metrics.table()}))
