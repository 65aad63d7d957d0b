"""Reading the patients that a frozen signature is to score."""

import sys
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from sigproof.data.expression import read_expression_noted
from sigproof.signature.scoring import Signature


def read_new_patients(
    signature: Signature, expression: Path, cdf: Path | None, layer: str | None, ids: Collection[str] = ()
) -> pd.DataFrame:
    if cdf is None:
        known = signature.preparation.features_in_.append(
            [each.genes.index for each in signature.feature_maps]
        )
        values, notes = read_expression_noted(expression, ids, known, layer)
        sys.stderr.writelines(f"{note}\n" for note in notes)
        return values
    from sigproof.prepare.mas5 import mas5_table

    return mas5_table(expression, cdf)
