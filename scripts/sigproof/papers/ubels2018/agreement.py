"""Fig S1: how far the three folds' classifiers agree when each is applied to every patient."""

from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import binom, pearsonr

from sigproof.figures.estimates import ranked_bars
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.ubels2018.hazards import BENEFIT, of_gesture


def vote_counts(benefit: pd.DataFrame) -> pd.DataFrame:
    """For patients × classifiers: how many patients get 0, 1, … calls, and how many would by independent calls."""
    chance = reduce(np.convolve, ([1 - share, share] for share in benefit.mean()), np.ones(1))
    observed = np.bincount(benefit.sum(axis=1), minlength=len(chance))
    labels = [f"{calls} of {benefit.shape[1]} say benefit" for calls in range(len(chance))]
    return pd.DataFrame({"Observed": observed, "Expected by chance": chance * len(benefit)}, labels)


def build(inputs: Inputs) -> Output:
    predictions = inputs.studies["bortezomib"].out_of_fold
    everyone = of_gesture(pd.concat([predictions.scores, predictions.details["training_predictions"]]))
    calls = everyone.pivot(index="sample", columns=["repeat", "fold"], values="class") == BENEFIT
    scores = everyone.pivot(index="sample", columns=["repeat", "fold"], values="raw_score")
    counts = vote_counts(calls)
    observed, expected = counts.iloc[[0, -1]].sum()
    varied = scores.columns[scores.nunique() > 1]
    pairs = pd.DataFrame(
        [(one[1], other[1], *pearsonr(scores[one], scores[other])) for one, other in combinations(varied, 2)],
        columns=["classifier", "other", "correlation", "p"],
    )
    data = f"{inputs.source('bortezomib')}; our training"
    complete = len(varied) == scores.shape[1]
    numbers = {
        "patients whom all classifiers call no benefit": counts["Observed"].iloc[0],
        "patients whom all classifiers call benefit": counts["Observed"].iloc[-1],
        "p for more unanimous calls than by chance": binom.sf(
            observed - 1, len(calls), expected / len(calls)
        ),
        "largest p of the correlations between scores": pairs["p"].max() if complete else None,
    }
    note = "" if complete else "; a fold has no signature, so its scores are constant"
    claims = [Claim("Text", f"agreement, {name}", value, data + note) for name, value in numbers.items()]
    plot = ranked_bars(dict(counts.items()), "Patients")
    for axes in plot.figure.axes:
        axes.set_xlim(0, 1.05 * counts.max(axis=None))
    return Output({"figS1": plot}, {"agreement": pairs}, claims)
