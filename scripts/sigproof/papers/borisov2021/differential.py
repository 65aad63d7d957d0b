"""Genes that differ between responders and the rest: DESeq2 for counts, and a moderated t-test for logs.

Both take samples × genes and 0/1 labels, and give `log2_fold_change` (responders over the rest), `p` and `q`
(Benjamini and Hochberg's) by gene. A gene that cannot be tested has NaN.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.errors import InputError
from sigproof.stats.class_summary import summarise_classes

COLUMNS = ["log2_fold_change", "p", "q"]
_MOST_PRIOR_DF = 1e6  # stands for infinity, which means that all genes share one variance


def _responders(labels: ArrayLike) -> NDArray[np.bool_]:
    responded = np.asarray(labels) == 1
    if min(responded.sum(), (~responded).sum()) < 2:
        raise InputError("Differential expression needs two patients in each class. Check the responses.")
    return responded


def deseq2_test(counts: pd.DataFrame, labels: ArrayLike, n_jobs: int = 1) -> pd.DataFrame:
    """pydeseq2's Wald test on raw counts (Love 2014). Its filters leave `q` empty for weak genes and outliers."""
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    from sigproof.papers.borisov2021.all_genes import AllGenes

    classes = pd.DataFrame({"response": np.where(_responders(labels), "yes", "no")}, counts.index)
    if not ((counts >= 0) & (counts == counts.round())).all(axis=None):
        raise InputError("DESeq2 needs raw counts, but some values are missing, negative or fractions.")
    read = counts.loc[:, counts.any()].astype(int)
    options = {"inference": AllGenes(n_cpus=n_jobs), "n_cpus": n_jobs, "quiet": True}
    fitted = DeseqDataSet(counts=read, metadata=classes, design="~response", **options)
    fitted.deseq2()
    tests = DeseqStats(fitted, ["response", "yes", "no"], **options)
    tests.summary()
    return (
        tests.results_df[["log2FoldChange", "pvalue", "padj"]]
        .set_axis(COLUMNS, axis=1)
        .reindex(counts.columns)
    )


def _variance_prior(variances: NDArray, df: int) -> tuple[float, float]:
    """The prior's variance and degrees of freedom, from the mean and spread of the log variances."""
    from scipy.optimize import brentq
    from scipy.special import digamma, polygamma

    logs = np.log(variances) - digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - polygamma(1, df / 2) if len(logs) > 1 else 0
    if excess <= polygamma(1, _MOST_PRIOR_DF / 2):
        return variances.mean(), _MOST_PRIOR_DF
    half = brentq(lambda half: polygamma(1, half) - excess, 1e-6, _MOST_PRIOR_DF / 2)
    return np.exp(logs.mean() + digamma(half) - np.log(half)), 2 * half


def moderated_t_test(log2_values: pd.DataFrame, labels: ArrayLike) -> pd.DataFrame:
    """Student's test with each gene's variance drawn towards that of all genes, as limma's eBayes (Smyth 2004)."""
    from scipy import stats

    responded = _responders(labels)
    tested = np.ptp(log2_values.to_numpy(np.float64), axis=0) > 0  # and so complete
    table = pd.DataFrame(np.nan, log2_values.columns, COLUMNS)
    if tested.any():
        genes, df = (
            summarise_classes(log2_values.to_numpy(np.float64)[:, tested], responded),
            len(responded) - 2,
        )
        prior, prior_df = _variance_prior(genes.variance, df)
        moderated = (prior_df * prior + df * genes.variance) / (prior_df + df)
        t = genes.t * np.sqrt(genes.variance / moderated)
        p = 2 * stats.t.sf(np.abs(t), min(df + prior_df, df * tested.sum()))
        table.loc[tested] = np.column_stack([genes.difference, p, stats.false_discovery_control(p)])
    return table
