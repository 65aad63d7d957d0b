"""Partial against complete cross-validation on van 't Veer's breast cancers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.models.simple_classifiers import WEIGHTS, linear_scores
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.stats.class_summary import summarise_classes, top_by_t

CORRELATION = "correlation"  # van 't Veer's own kind of classifier


def correlation_scores(values: NDArray, relapsed: NDArray, n_genes: int) -> NDArray[np.float64]:
    """Minus each patient's correlation with the mean disease-free profile of the others, on their top genes."""
    others = ~np.eye(len(relapsed), dtype=bool)
    chosen = top_by_t(summarise_classes(values, relapsed, others), n_genes)
    return -np.array(
        [
            np.corrcoef(profile[genes], values[:, genes][training & ~relapsed].mean(axis=0))[0, 1]
            for profile, training, genes in zip(values, others, chosen, strict=True)
        ]
    )


def error_table(values: NDArray, relapsed: NDArray, n_genes: int, missed: int) -> pd.DataFrame:
    """Disease-free patients called high risk, at the cut that misses `missed` of those who relapsed."""
    preselected = values[:, top_by_t(summarise_classes(values, relapsed), n_genes)]
    rows = []
    for rule in (CORRELATION, *WEIGHTS):
        for level, genes in (("partial", preselected), ("complete", values)):
            if rule == CORRELATION:
                risk = correlation_scores(genes, relapsed, n_genes)
            else:
                risk = linear_scores(genes, relapsed, rule, n_genes, leave_one_out=True)
            called = risk >= np.sort(risk[relapsed])[missed]
            errors = called[~relapsed]
            rows.append(
                [rule, level, (~called[relapsed]).sum(), len(errors), errors.sum(), 100 * errors.mean()]
            )
    columns = ["classifier", "cross_validation", "relapses_missed", "disease_free", "errors", "percent"]
    return pd.DataFrame(rows, columns=columns)


def build(inputs: Inputs) -> Output:
    (dataset,), settings = inputs.datasets.values(), inputs.settings
    relapsed = dataset.samples["metastasis"].to_numpy() == 1
    table = error_table(
        dataset.expression.to_numpy(np.float64), relapsed, settings["n_genes"], settings["missed"]
    )
    own = table[table["classifier"] == CORRELATION].set_index("cross_validation")
    data = (
        f"{dataset.source} (not the whole array); correlation with the disease-free profile on "
        f"{settings['n_genes']} genes, cut to miss {settings['missed']} of {relapsed.sum()} relapses"
    )
    claims = [Claim("Text", "van 't Veer: disease-free patients", int((~relapsed).sum()), dataset.source)]
    for column, what in (("errors", "disease-free patients misclassified"), ("percent", "error rate, %")):
        partial, complete = map(float, own[column][["partial", "complete"]])
        claims.append(
            Claim("Text", f"van 't Veer, partial cross-validation: {what}", partial, data, complete)
        )
        claims.append(Claim("Text", f"van 't Veer, complete cross-validation: {what}", complete, data))
    return Output(tables={"vant_veer": table}, claims=claims)
