"""The stacked model of each of two cohorts, tested on the other."""

from itertools import permutations

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.datasets.stored import CONSTANT
from sigproof.errors import InputError, some
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.signals import of_c_index
from sigproof.papers.sun2019.names import COHORTS, KERNEL, METRICS, clinical_model
from sigproof.papers.sun2019.scoring import accuracy
from sigproof.prepare.pipeline import Preparation
from sigproof.study.training import fit_on_everyone


def shared_covariates(training: Cohort, test: Cohort) -> list[str]:
    return [name for name in training.covariates if name in test.covariates and name != CONSTANT]


def transferred_scores(study: Study, training: Cohort, test: Cohort) -> pd.DataFrame:
    """On the genes and covariates that both cohorts have: with the test cohort normalised `together`, and each `alone`.

    The first also standardises each gene within the test cohort. Without that, another platform's patients lie so
    far from all training patients that the kernel hardly tells them apart. `expression` is the first without its
    clinical half. None reads the test outcomes.
    """
    genes = training.expression.columns.intersection(test.expression.dropna(axis=1, how="all").columns)
    covariates = shared_covariates(training, test) or [CONSTANT]
    ours, theirs = (cohort.covariates.assign(**{CONSTANT: 0})[covariates] for cohort in (training, test))
    if genes.empty:
        raise InputError(
            f"The cohorts of {some(training.samples.index, 1)} and {some(test.samples.index, 1)} share "
            "no gene. Check their gene ids."
        )
    shared = Cohort(training.expression[genes], training.samples, ours)
    signature = fit_on_everyone(study.model_copy(update={"models": {"stack": {}}}), shared)["stack"]
    # Gaps are filled on the test cohort's own scale; ranks then lose nothing that quantiles need.
    ranks = Preparation(["rank"]).fit_transform(test.expression[genes])
    together = signature.calibrate(test.expression[genes]).prepared(test.expression, theirs)
    alone = signature.prepared(ranks, theirs)
    scores = {"together": signature.score_prepared(together), "alone": signature.score_prepared(alone)}
    table = pd.DataFrame({name: scored["raw_score"] for name, scored in scores.items()})
    return table.assign(expression=signature.estimator.expression_.predict(together))


def build(inputs: Inputs) -> Output:
    rows, claims, signals = [], [], {}
    for first, second in permutations(inputs.studies):
        training, test = inputs.studies[first], inputs.studies[second]
        covariates = " and ".join(shared_covariates(training.cohort, test.cohort))
        pair = f"{COHORTS[first]} to {COHORTS[second]}"
        metrics, leak_free, expression = (
            accuracy(test.cohort.samples.assign(raw_score=scores), inputs.settings["months"])
            for _, scores in transferred_scores(training.study, training.cohort, test.cohort).items()
        )
        signals[pair] = of_c_index(
            "the C-index of expression alone", expression["c_index"], test.cohort.samples["event"].sum()
        )
        rows.append(
            {
                "training": COHORTS[first],
                "test": COHORTS[second],
                "covariates": covariates or "none",
                **metrics,
                **leak_free.add_suffix("_leak_free"),
            }
        )
        data = f"{inputs.source(first)}; {inputs.source(second)}; {clinical_model(covariates)}; {KERNEL}"
        claims += [
            Claim(
                "Fig 4",
                f"{pair}: {label}",
                metrics[metric] if covariates else None,
                data if covariates else clinical_model(covariates),
                leak_free[metric] if covariates else None,
            )
            for metric, label in METRICS.items()
        ]
    return Output(
        tables={"_".join(["pair", *inputs.studies]): pd.DataFrame(rows)}, claims=claims, signals=signals
    )
