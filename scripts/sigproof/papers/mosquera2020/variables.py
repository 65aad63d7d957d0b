"""The table of variables that passes between this paper's items, and the rows of Table 3 that use them.

It has a row per patient: `time`, `event`, the clinical columns, `cluster` (1 for high risk) and the chosen probes.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from sigproof.papers.item import Inputs

TRAINING, TEST = "gse10846", "gse23501"
OUTCOME, CLINICAL = ["time", "event"], ["age", "sex", "stage", "coo"]
GEP_SETS = {"GEP_0.01": 0.01, "GEP_0.05": 0.05, "GEP_0.1": 0.1}
NO_CLUSTER = "no probe's clusters pass the Bonferroni screen, so there is no high-risk cluster"
NO_TEST = "no test patient has an outcome"

FULL = "Age, Gender, Stage, COO, GEP_0.1, cluster"
TUNED, PRUNED = f"{FULL} (optimized)", f"{FULL} (reduced and optimized)"
MODELS = [
    *GEP_SETS,
    "Age, Gender, Stage",
    "Age, Gender, Stage, COO",
    "Age, Gender, Stage, cluster",
    "Age, Gender, Stage, COO, cluster",
    "GEP_0.1, cluster",
    "GEP_0.1, COO",
    "Age, Gender, Stage, GEP_0.1",
    "Age, Gender, Stage, GEP_0.1, cluster",
    "Age, Gender, Stage, GEP_0.1, COO",
    FULL,
    TUNED,
    PRUNED,
]
_COLUMN_OF = {"Age": "age", "Gender": "sex", "Stage": "stage", "COO": "coo", "cluster": "cluster"}


def parts_of(model: str, variables: pd.DataFrame, gep: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The columns behind each part of a model's name. A part that the screens did not yield has none."""
    columns = {part: [column] for part, column in _COLUMN_OF.items() if column in variables} | dict(gep)
    return {part: list(columns.get(part, ())) for part in model.partition(" (")[0].split(", ")}


def read_variables(inputs: Inputs, name: str) -> pd.DataFrame:
    return inputs.table(name, index_col="sample")
