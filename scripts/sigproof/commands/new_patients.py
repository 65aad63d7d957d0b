"""Reading the patients that a frozen signature is to score."""

from pathlib import Path

import pandas as pd

from sigproof.data.expression import read_expression
from sigproof.signature.scoring import Signature


def read_new_patients(signature: Signature, expression: Path, cdf: Path | None) -> pd.DataFrame:
    if cdf is None:
        return read_expression(expression, features=signature.preparation.features_in_)
    from sigproof.prepare.mas5 import mas5_table

    return mas5_table(expression, cdf)
