"""One cohort's column of Table 1."""

import numpy as np
import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output, column_claims
from sigproof.papers.sun2019.names import COHORTS


def characteristics(samples: pd.DataFrame) -> pd.Series:
    """NaN for what the samples do not record. Median times are among the patients with that event."""
    table = samples.reindex(columns=["time", "event", "os_time", "os_event", "age", "sex", "iss"])
    men, women = ((table["sex"] == sex).sum() for sex in ("male", "female"))
    staged = table["iss"].notna().any()
    return pd.Series(
        {
            "patients": len(table),
            "mean age": table["age"].mean(),
            "SD of age": table["age"].std(),
            "men per woman": men / women if women else np.nan,
            "progression (%)": 100 * table["event"].mean(),
            "median days to progression": table["time"][table["event"] == 1].median(),
            "death (%)": 100 * table["os_event"].mean(),
            "median days to death": table["os_time"][table["os_event"] == 1].median(),
            **{
                f"ISS {name} (%)": 100 * (table["iss"] == stage).mean() if staged else np.nan
                for stage, name in enumerate(("I", "II", "III"), 1)
            },
        }
    )


def build(inputs: Inputs) -> Output:
    ((name, dataset),) = inputs.datasets.items()
    cohort, column = COHORTS[name], characteristics(dataset.samples)
    claims = column_claims("Table 1", cohort, column, dataset.source)
    in_text = {
        "genes": dataset.expression.shape[1],
        "progressions": dataset.samples["event"].sum(),
        "progression (%)": column["progression (%)"],
    }
    claims += [
        Claim("Text", f"{cohort}: {row}", float(value), dataset.source) for row, value in in_text.items()
    ]
    return Output(
        tables={f"table1_{name}": column.rename_axis("characteristic").reset_index(name=cohort)},
        claims=claims,
    )
