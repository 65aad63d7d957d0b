"""Whether one cohort's core markers, or its fitted models, serve in another."""

from functools import cache
from itertools import permutations

import pandas as pd

from sigproof.models.flowps import MarkerClassifier
from sigproof.papers.borisov2021.cohorts import LEARNERS, OWN, WholeCohort, label
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.classification import auc

COLUMNS = ["source", "target", "learner", "markers", "measured", "refitted_auc", "transferred_auc"]


def transfer_table(cohorts: dict[str, WholeCohort], learners: list[str]) -> pd.DataFrame:
    """On the source's markers that the target has: leave-one-out in the target, and the source's own model.

    Each cohort is put on the log scale and standardised by itself, blind to response. Cohorts that share
    patients are not compared.
    """
    wanted = [gene for whole in cohorts.values() for gene in whole.markers.index]
    levels = {
        name: Preparation(["log2", "scale"]).fit_transform(whole.values).filter(dict.fromkeys(wanted))
        for name, whole in cohorts.items()
    }

    @cache  # a source's own model is the same for all targets that measure the same markers
    def fitted(cohort: str, genes: tuple[str, ...], learner: str, seed: int) -> MarkerClassifier:
        model = MarkerClassifier(learner, selection=None, random_state=seed)
        return model.fit(levels[cohort][list(genes)], cohorts[cohort].response)

    rows = []
    for (source, trained), (target, tested) in permutations(cohorts.items(), 2):
        if trained.response.index.isin(tested.response.index).any():
            continue
        genes = trained.markers.index.intersection(levels[target].columns)
        for learner in learners:
            aucs: list[float | None] = [None, None]
            if len(genes):
                settings = (tuple(genes), learner, trained.results.study.seed)
                refitted = fitted(target, *settings).training_scores_
                moved = fitted(source, *settings).decision_function(levels[target])
                aucs = [auc(tested.response, refitted), auc(tested.response, moved)]
            rows.append(
                [label(source), label(target), LEARNERS[learner], len(trained.markers), len(genes), *aucs]
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def build(inputs: Inputs) -> Output:
    cohorts = {name: WholeCohort(results) for name, results in inputs.studies.items()}
    table = transfer_table(cohorts, inputs.settings["learners"])

    def claim(quantity: str, aucs: pd.Series) -> Claim:
        data = f"{aucs.count()} pairs of cohort and learner, without FloWPS; the bound is the paper's for a good marker"
        if not aucs.count():
            return Claim("Text", quantity, None, "no other cohort measures any of the markers")
        return Claim("Text", quantity, aucs.median(), data)

    claims = [claim("median AUC of a model in another cohort", table["transferred_auc"])]
    for name in cohorts.keys() & OWN:
        aucs = table["refitted_auc"][table["source"] == label(name)]
        claims.append(claim(f"{label(name)}: median AUC of its markers, refitted in another cohort", aucs))
    return Output(tables={"transfer": table}, claims=sorted(claims, key=lambda claim: claim.quantity))
