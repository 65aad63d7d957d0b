"""`sigproof predict`."""

import sys
from pathlib import Path

import pandas as pd

from sigproof.commands.new_patients import read_new_patients
from sigproof.data.expression import match_samples
from sigproof.data.files import as_tsv
from sigproof.data.samples import SampleSheet, read_sample_cells, sheet_of
from sigproof.errors import InputError, some
from sigproof.signature.file import load_signature
from sigproof.signature.matching import mapped
from sigproof.signature.scoring import Signature


def _sheet(signature: Signature, path: Path, layer: str | None) -> SampleSheet:
    cells = read_sample_cells(path, layer)
    return sheet_of(cells, signature.sample_column if signature.sample_column in cells.cells else "sample")


def _clinical_columns(signature: Signature, sheet: SampleSheet) -> pd.DataFrame:
    columns = {
        name: sheet.labels(name) if levels else sheet.covariate(name)
        for name, levels in signature.study_covariates.items()
        if name in signature.covariates or sheet.has(name)
    }
    if sheet.has(signature.batch_column):
        columns[signature.batch_column] = sheet.labels(signature.batch_column)
    return pd.DataFrame(columns, sheet.ids)


def predict(
    signature: Path,
    expression: Path,
    cdf: Path | None,
    samples: Path | None,
    times: list[float],
    same_batch: bool,
    layer: str | None,
    feature_map: Path | None,
) -> None:
    frozen = load_signature(signature)
    try:
        frozen.checked_times(times)
    except InputError as error:
        raise InputError(f"--times: {error}") from error
    sheet = _sheet(frozen, samples, layer if samples == expression else None) if samples else None
    values, clinical = read_new_patients(frozen, expression, cdf, layer, sheet.ids if sheet else ()), None
    if feature_map:
        values = mapped(values, feature_map, frozen.preparation.scale_.kind)
    if sheet:
        clinical = _clinical_columns(frozen, sheet)
        values = match_samples(values, sheet.ids, sheet.aliases)
    try:
        table = frozen.predict(values, clinical, same_batch, times)
    except InputError as error:
        raise InputError(f"{expression}: {error}") from error
    if reason := frozen.provenance.get("no_signature"):
        print(f"This fit found no signature ({reason}), so every patient scores alike.", file=sys.stderr)
    if len(seen := table.index[table["training_patient"].fillna(False)]):
        print(
            f"This signature was trained on {some(seen, 3)}. A training patient's score reflects their own "
            "outcome, and is no test of the signature. The study's predictions.tsv has out-of-fold scores.",
            file=sys.stderr,
        )
    if caveat := frozen.provenance.get("caveat"):
        print(f"About its training data: {caveat}", file=sys.stderr)
    sys.stdout.write(as_tsv(table.reset_index(), digits=4 if sys.stdout.isatty() else 10))
