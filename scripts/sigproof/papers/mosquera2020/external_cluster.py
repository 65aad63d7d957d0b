"""The training cohort's clusters, predicted in the test cohort."""

import numpy as np
import pandas as pd

from sigproof.models.mixture import MixtureModel
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.mosquera2020.cluster_effect import by_cluster, cluster_claims, cluster_hazard_ratios
from sigproof.papers.mosquera2020.selection import high_risk
from sigproof.papers.mosquera2020.variables import (
    NO_CLUSTER,
    NO_TEST,
    OUTCOME,
    TEST,
    TRAINING,
    read_variables,
)
from sigproof.papers.signals import beyond_chance
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.cox import cox_screen
from sigproof.stats.mixture import probe_mixtures

_CONFIRMED_GENES = ("TNFRSF9", "BCL2L1")


def in_second_cluster(training: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """For each probe alone, whether a test patient is likelier to be in its second training cluster."""
    fits = probe_mixtures(training)[0]

    def deviance(weight: pd.Series, mean: pd.Series, variance: pd.Series) -> pd.DataFrame:
        return (test - mean) ** 2 / variance + np.log(variance / weight**2)

    first = deviance(fits["weight1"], fits["mean1"], fits["variance1"])
    return deviance(1 - fits["weight1"], fits["mean2"], fits["variance2"]) < first


def build(inputs: Inputs) -> Output:
    study, dataset = inputs.studies[TRAINING].study, inputs.datasets[TEST]
    training, test = read_variables(inputs, "training_variables"), read_variables(inputs, "test_patients")
    if test.empty:
        note = pd.DataFrame({"note": [NO_TEST]})
        tables = {"test_variables": training.iloc[:0].reset_index(), "table2": note}
        return Output(tables=tables, why_not=NO_TEST)
    probes = Preparation(study.normalize).fit_transform(dataset.expression.loc[test.index])
    chosen = training.columns.difference([*test.columns, "cluster"], sort=False)
    test = test.join(probes.reindex(columns=chosen).fillna(training[chosen].mean()))
    genes = inputs.table("cluster_probes", index_col="probe")["gene"]
    if genes.empty:
        tables = {"test_variables": test.reset_index(), "table2": pd.DataFrame({"note": [NO_CLUSTER]})}
        return Output(tables=tables, why_not=NO_CLUSTER)

    # The probes that passed among all pass again among themselves, so this is the published fit.
    cluster = MixtureModel(**study.models["mixture"]).fit(training[genes.index], training[OUTCOME])
    test["cluster"] = high_risk(cluster, test)
    alone = in_second_cluster(training[genes.index], test[genes.index]).astype(float)
    p = cox_screen(test["time"], test["event"], alone)["p"].set_axis(genes)
    claims = [Claim("Text", "GSE23501: cluster probes with p < 0.05", int((p < 0.05).sum()), dataset.source)]
    for gene in _CONFIRMED_GENES:
        data = dataset.source if gene in p else f"no probe of {gene} passes the training screen"
        claims.append(Claim("Text", f"GSE23501: p of {gene}'s clusters", p[p.index == gene].min(), data))
    table2 = by_cluster(training, "GSE10846").join(by_cluster(test, "GSE23501"))
    fits = cluster_hazard_ratios(test)
    fit = fits["plain"] if fits["adjusted"].reason else fits["adjusted"]
    return Output(
        signals={
            "GSE23501 cluster": beyond_chance(
                "the cluster's hazard ratio in the test cohort", fit.log_hr / fit.se
            )
        },
        tables={"test_variables": test.reset_index(), "table2": table2.reset_index()},
        claims=claims + cluster_claims(test, "GSE23501", dataset.source),
    )
