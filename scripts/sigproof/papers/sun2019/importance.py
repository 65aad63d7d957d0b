"""The genes that matter most to regression forests of GuanRank, over the available cohorts."""

from collections.abc import Mapping

import pandas as pd

from sigproof.models.forest import RegressionForest
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.papers.prepared import prepared_together
from sigproof.papers.sun2019.names import COHORTS
from sigproof.stats.guanrank import guan_rank

_NAMED_IN_TEXT = ("TPX2", "UBE2C")


def combined(importance: Mapping[str, pd.Series], patients: Mapping[str, int]) -> pd.DataFrame:
    """By gene, best first: the mean `importance` weighted by patients. A cohort that lacks a gene gives it 0."""
    table, weights = pd.DataFrame(importance).rename_axis("gene"), pd.Series(patients)
    table.insert(0, "importance", table.fillna(0) @ weights / weights.sum())
    return table.sort_values(["importance", "gene"], ascending=[False, True])


def build(inputs: Inputs) -> Output:
    importance, patients = {}, {}
    for name, results in inputs.studies.items():
        genes = prepared_together(results)
        samples = results.cohort.samples
        forest = RegressionForest(
            **inputs.settings["forest"], random_state=results.study.seed, n_jobs=inputs.n_jobs
        )
        forest.fit(genes, guan_rank(samples["time"], samples["event"]))
        importance[COHORTS[name]] = pd.Series(forest.feature_importances_, genes.columns)
        patients[COHORTS[name]] = len(samples)
    table = combined(importance, patients)
    best = table[table["importance"] > 0].head(inputs.settings["genes"])
    data = f"{', '.join(patients)}; the paper gives no forest settings, so ours stand in"
    claims = [Claim("Text", "two most important genes", " ".join(sorted(best.index[:2])), data)]
    claims += [
        Claim("Text", f"{gene} is in the signature", yes_or_no(gene in best.index), data)
        for gene in _NAMED_IN_TEXT
    ]
    return Output(tables={"importance": table.reset_index(), "tableS1": best.reset_index()}, claims=claims)
