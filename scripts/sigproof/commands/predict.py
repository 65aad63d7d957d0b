"""`sigproof predict`."""

import sys
from pathlib import Path

import pandas as pd

from sigproof.commands.new_patients import read_new_patients
from sigproof.data.expression import match_samples
from sigproof.data.files import as_tsv
from sigproof.data.samples import read_samples
from sigproof.data.tables import read_table
from sigproof.errors import InputError, some
from sigproof.signature.file import load_signature
from sigproof.signature.scoring import Signature

_ABOUT_THE_INPUT = ["training_patient", "filled_in"]  # the last columns


def _clinical_columns(signature: Signature, path: Path) -> pd.DataFrame:
    named_as_in_training = signature.sample_column in read_table(path).columns
    sheet = read_samples(path, signature.sample_column if named_as_in_training else "sample")
    columns = {
        name: sheet.labels(name) if levels else sheet.covariate(name)
        for name, levels in signature.covariates.items()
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
) -> None:
    frozen = load_signature(signature)
    values, clinical = read_new_patients(frozen, expression, cdf), None
    if samples:
        clinical = _clinical_columns(frozen, samples)
        values = match_samples(values, clinical.index)
    try:
        table = frozen.predict(values, clinical, same_batch)
        if times:
            curves = frozen.predict_survival(values, times, clinical, same_batch)
            curves = curves.rename(columns=lambda time: f"survival_at_{time:g}")
            table = pd.concat([table.drop(columns=_ABOUT_THE_INPUT), curves, table[_ABOUT_THE_INPUT]], axis=1)
    except InputError as error:
        raise InputError(f"{expression}: {error}") from error
    if reason := frozen.provenance.get("no_signature"):
        print(f"This fit found no signature ({reason}), so every patient scores alike.", file=sys.stderr)
    if len(seen := table.index[table["training_patient"].fillna(False)]):
        print(f"It was trained on {some(seen, 3)}, so their scores flatter it.", file=sys.stderr)
    if caveat := frozen.provenance.get("caveat"):
        print(f"About its training data: {caveat}", file=sys.stderr)
    sys.stdout.write(as_tsv(table.reset_index()))
