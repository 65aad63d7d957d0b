"""One column of Table 3, as claims."""

import pandas as pd

from sigproof.papers.item import Claim
from sigproof.papers.mosquera2020.variables import MODELS


def c_index_claims(
    forests: pd.DataFrame, cohort: str, source: str, nested: pd.Series | None = None
) -> list[Claim]:
    """`forests` has a row for each `model` and seed. The first seed gives the value, and all give its spread."""
    claims = []
    for model in MODELS:
        runs, quantity = forests[forests["model"] == model], f"{model}: {cohort} C-index"
        lacks = runs["lacks"].iloc[0] if len(runs) else model
        leak_free = None if nested is None else nested.get(model)
        if pd.notna(lacks):
            claims.append(
                Claim(
                    "Table 3",
                    quantity,
                    None,
                    f"the training cohort and its screens yield no {lacks}",
                    leak_free,
                )
            )
            continue
        first = runs.iloc[0]
        data = f"{source}; {first['patients']} patients with every variable"
        data += "; the forest or these patients give no order" * pd.isna(first["c_index"])
        claims.append(Claim("Table 3", quantity, first["c_index"], data, leak_free, runs["c_index"].tolist()))
    return claims
