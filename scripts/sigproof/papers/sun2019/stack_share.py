"""Which share of the clinical model gives the best stack. The paper tried several, and kept a half."""

from collections.abc import Sequence

import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.sun2019.names import METRICS
from sigproof.papers.sun2019.scoring import accuracy

SHARES = range(0, 101, 10)


def by_share(predictions: pd.DataFrame, samples: pd.DataFrame, months: Sequence[float]) -> pd.DataFrame:
    """Each metric's mean over folds, by the clinical model's `share` in per cent."""
    scores = predictions.pivot(index=["repeat", "fold", "sample"], columns="model", values="raw_score")
    folds = [fold for _, fold in scores.reset_index().join(samples, on="sample").groupby(["repeat", "fold"])]

    def mixed(fold: pd.DataFrame, share: float) -> pd.Series:
        return accuracy(
            fold.assign(raw_score=share * fold["clinical"] + (1 - share) * fold["guanrank_gp"]), months
        )

    means = {share: pd.DataFrame(mixed(fold, share / 100) for fold in folds).mean() for share in SHARES}
    return pd.DataFrame(means).T.rename_axis("share")


def build(inputs: Inputs) -> Output:
    table = inputs.all_rows("shares_")
    means = table.groupby("share").mean(numeric_only=True)
    best, leak_free = (
        means[[metric + suffix for metric in METRICS]].mean(axis=1).idxmax() if len(means) else None
        for suffix in ("", "_leak_free")
    )
    data = (
        f"the mean of both metrics over {', '.join(table['cohort'].unique()) or 'no cohort with covariates'}, in steps "
        f"of {SHARES.step}%; the paper does not say which shares it tried or how it compared them"
    )
    claim = Claim("Text", "best share of the clinical model in the stack (%)", best, data, leak_free)
    return Output(tables={"stack_share": table}, claims=[claim])
