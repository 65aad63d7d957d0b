"""The numbers that the text quotes from Fig 1, with their spread over further runs of the simulation."""

import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.simon2005.null_errors import LEVELS, simulate


def quantities(errors: pd.DataFrame) -> dict[str, float]:
    resubstitution, partial, complete = LEVELS
    return {
        f"{resubstitution}: % of data sets with no error": 100 * (errors[resubstitution] == 0).mean(),
        f"{partial}: % of data sets with no error": 100 * (errors[partial] == 0).mean(),
        f"{complete}: median errors": errors[complete].median(),
        f"{complete}: fewest errors": errors[complete].min(),
        f"{complete}: most errors": errors[complete].max(),
    }


def build(inputs: Inputs) -> Output:
    (design,) = inputs.table("null_design").to_dict("records")
    runs = {design["seed"]: inputs.table("null_errors")}
    for seed in range(design["seed"] + 1, design["seed"] + 1 + inputs.settings["other_seeds"]):
        runs[seed] = simulate(design, seed, inputs.n_jobs)
    table = pd.DataFrame(map(quantities, runs.values()), pd.Index(runs, name="seed"), dtype=float)
    data = (
        "simulated, as in the paper: {data_sets:,} data sets of {profiles} × {genes:,}; {rule} on the top {n_genes} "
        "genes, which the paper does not specify"
    ).format(**design)
    honest = 100 * (runs[design["seed"]][LEVELS[-1]] == 0).mean()
    claims = [
        Claim(
            "Fig 1", name, values.iloc[0], data, None if name.startswith(LEVELS[-1]) else honest, list(values)
        )
        for name, values in table.items()
    ]
    return Output(tables={"null_spread": table.reset_index()}, claims=claims)
