"""The stacked model of each of two cohorts, tested on the other."""

from itertools import permutations

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError, some
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.sun2019.names import COHORTS, KERNEL, METRICS
from sigproof.papers.sun2019.scoring import accuracy
from sigproof.prepare.pipeline import Preparation
from sigproof.study.training import fit_on_everyone


def transferred_scores(study: Study, training: Cohort, test: Cohort) -> tuple[pd.Series, pd.Series]:
    """On the genes and covariates that both cohorts have: with the test cohort normalised as a whole, and leak-free.

    The first also standardises each gene within the test cohort. Without that, another platform's patients lie so
    far from all training patients that the kernel hardly tells them apart. Neither reads the test outcomes.
    """
    genes = training.expression.columns.intersection(test.expression.dropna(axis=1, how="all").columns)
    covariates = training.covariates.columns.intersection(test.covariates.columns)
    if genes.empty or covariates.empty:
        raise InputError(
            f"The cohorts of {some(training.samples.index, 1)} and {some(test.samples.index, 1)} share "
            f"{len(genes)} genes and {len(covariates)} covariates. Check their gene ids and `covariates`."
        )
    shared = Cohort(training.expression[genes], training.samples, training.covariates[covariates])
    signature = fit_on_everyone(study.model_copy(update={"models": {"stack": {}}}), shared)["stack"]
    # Gaps are filled on the test cohort's own scale; ranks then lose nothing that quantiles need.
    ranks = Preparation(["rank"]).fit_transform(test.expression[genes])
    together = signature.calibrate(test.expression[genes]).prepared(test.expression, test.covariates)
    alone = signature.prepared(ranks, test.covariates)
    return signature.score_prepared(together)["raw_score"], signature.score_prepared(alone)["raw_score"]


def build(inputs: Inputs) -> Output:
    rows, claims = [], []
    for first, second in permutations(inputs.studies):
        training, test = inputs.studies[first], inputs.studies[second]
        metrics, leak_free = (
            accuracy(test.cohort.samples.assign(raw_score=scores), inputs.settings["months"])
            for scores in transferred_scores(training.study, training.cohort, test.cohort)
        )
        rows.append(
            {
                "training": COHORTS[first],
                "test": COHORTS[second],
                **metrics,
                **leak_free.add_suffix("_leak_free"),
            }
        )
        covariates = " and ".join(name for name in training.study.covariates if name in test.study.covariates)
        data = f"{inputs.source(first)}; {inputs.source(second)}; clinical model on {covariates}; {KERNEL}"
        claims += [
            Claim(
                "Fig 4",
                f"{COHORTS[first]} to {COHORTS[second]}: {label}",
                metrics[metric],
                data,
                leak_free[metric],
            )
            for metric, label in METRICS.items()
        ]
    return Output(tables={"_".join(["pair", *inputs.studies]): pd.DataFrame(rows)}, claims=claims)
