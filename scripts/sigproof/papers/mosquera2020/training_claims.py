"""The training cohort's results as published, each beside its nested estimate."""

import numpy as np

from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.mosquera2020.cluster_effect import cluster_claims
from sigproof.papers.mosquera2020.concordance import c_index_claims
from sigproof.papers.mosquera2020.forests import CRPS_YEARS
from sigproof.papers.mosquera2020.variables import NO_CLUSTER, TRAINING, read_variables
from sigproof.papers.signals import beyond_chance, of_c_index


def build(inputs: Inputs) -> Output:
    source, variables = inputs.source(TRAINING), read_variables(inputs, "training_variables")
    nested, repeats = (
        inputs.table("nested_folds").groupby("model")["c_index"].mean(),
        inputs.table("nested_repeats"),
    )
    leaky = nested[nested.index.str.contains("GEP|cluster")]
    claims = c_index_claims(inputs.table("forests"), "training", source, leaky)
    crps = inputs.table("crps").query(f"group == 'Everyone' and time <= {CRPS_YEARS}")["crps"].iloc[-1]
    claims.append(Claim("Fig S1", f"CRPS at {CRPS_YEARS} years", crps, source, repeats["crps"].mean()))
    if "cluster" in variables:
        ratios = {kind: np.exp(np.log(repeats[f"{kind}_hr"]).mean()) for kind in ("plain", "adjusted")}
        claims += cluster_claims(variables, "GSE10846", source, ratios)
    errors = (np.log(repeats["plain_hr"]) / repeats["plain_log_hr_se"]).fillna(0).mean()
    signals = {
        "GSE10846 probes": of_c_index(
            "the probes' leak-free C-index", nested["GEP_0.1"], variables["event"].sum()
        ),
        "GSE10846 cluster": beyond_chance("the cluster's leak-free hazard ratio", errors),
    }
    return Output(claims=claims, signals=signals, why_not=NO_CLUSTER)
