"""Every forest of Table 3 under several seeds, and the final forest's importance, curves and CRPS."""

import numpy as np
import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.papers.mosquera2020.forests import Fitted, crps_by_time, fit_models
from sigproof.papers.mosquera2020.variables import (
    CLINICAL,
    GEP_SETS,
    OUTCOME,
    PRUNED,
    TRAINING,
    parts_of,
    read_variables,
)

_ABOVE_COO = ("230130_at", "220983_s_at", "203633_at", "229276_at", "205668_at")
_QUARTILES = ("Lowest mortality quartile", "Second quartile", "Third quartile", "Highest quartile")


def _final_tables(final: Fitted, genes: pd.Series) -> dict[str, pd.DataFrame]:
    _, forest, patients = final
    importance = forest.permutation_importance(patients, patients[OUTCOME])[forest.selected_features_]
    ranked = importance.sort_values(ascending=False, kind="stable").rename_axis("variable").reset_index()
    ranked.insert(1, "name", [genes.get(variable, variable) for variable in ranked["variable"]])
    times = forest.event_times_
    curves = pd.DataFrame(forest.oob_survival(patients, times), patients.index, times).dropna()
    quartile = pd.qcut(pd.Series(forest.oob_scores_).dropna().rank(method="first"), 4, _QUARTILES)
    groups = {"Everyone": True} | {name: (quartile == name).to_numpy() for name in _QUARTILES}
    crps = {name: crps_by_time(patients.loc[curves.index], curves, group) for name, group in groups.items()}
    return {
        "tableS3": ranked,
        "training_curves": curves.reset_index(),
        "crps": pd.concat(crps, names=["group"]).reset_index(name="crps"),
    }


def _importance_claims(ranked: pd.DataFrame, sizes: pd.DataFrame, data: str) -> list[Claim]:
    """A variable that pruning dropped counts as less important than any that it kept."""
    above_coo = ranked["variable"][~(ranked["variable"] == "coo").cummax()]
    claims = [
        Claim("Text", f"{kind} in the final model", n.iloc[0], data, seeds=n.tolist())
        for kind, n in sizes.items()
    ]
    for place, name in zip(("most", "second most"), ranked["name"], strict=False):
        claims.append(Claim("Text", f"{place} important variable", name, data))
    claims += [
        Claim("Text", f"{probe} is more important than COO", yes_or_no(probe in set(above_coo)), data)
        for probe in _ABOVE_COO
    ]
    probes = ~above_coo.isin([*CLINICAL, "cluster"])
    return [*claims, Claim("Text", "probes more important than COO", int(probes.sum()), data)]


def build(inputs: Inputs) -> Output:
    study, variables = inputs.studies[TRAINING].study, read_variables(inputs, "training_variables")
    members = inputs.table("tableS2", index_col="probe")
    gep = {name: members.index[members[name].astype(bool)].tolist() for name in GEP_SETS}
    rows, tables = [], {}
    for seed in range(study.seed, study.seed + inputs.settings["seeds"]):
        for fitted in fit_models(
            variables, gep, **study.models["forest"], random_state=seed, n_jobs=inputs.n_jobs
        ):
            model, forest, patients = fitted
            rows.append(
                {
                    "model": model,
                    "seed": seed,
                    "c_index": np.nan if forest.no_signature_ else forest.oob_c_index_,
                    "patients": len(patients),
                    "mtry": forest.mtry_,
                    "nodesize": forest.nodesize_,
                    "nsplit": forest.nsplit_,
                    "lacks": " and ".join(
                        part for part, found in parts_of(model, variables, gep).items() if not found
                    ),
                    "offered": " ".join(patients.columns.drop(OUTCOME)),
                    "variables": " ".join(forest.selected_features_),
                }
            )
            if model == PRUNED and seed == study.seed:
                tables = _final_tables(fitted, members["gene"])
    tables["forests"] = forests = pd.DataFrame(rows)
    final = forests.query("model == @PRUNED")["variables"].str.split()
    sizes = pd.DataFrame(
        {"variables": final.map(len), "probes": final.map(lambda kept: members.index.isin(kept).sum())}
    )
    return Output(tables=tables, claims=_importance_claims(tables["tableS3"], sizes, inputs.source(TRAINING)))
