"""Figs 2a and 2b, and all else that the authors' own table of outcomes and classes settles. Nothing is trained."""

import numpy as np
import pandas as pd

from sigproof.models.label_baselines import survival_labels
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.ubels2018.hazards import BENEFIT, NO_BENEFIT, class_hazards, hazard_claims
from sigproof.papers.ubels2018.survival_plots import arm_curves
from sigproof.stats.hazard_ratio import hazard_ratio

_ARMS = ("control", "bortezomib")
_NEIGHBOURS, _PERCENT = 10, 25


def _comparable_share(patients: pd.DataFrame) -> float:
    """Of all pairs of a treated patient and a control, those whose shorter time is an event."""
    control, treated = (patients[patients["arm"] == arm][["time", "event"]].to_numpy() for arm in (0, 1))
    lead = np.subtract.outer(treated[:, 0], control[:, 0])
    return float(((lead > 0) * control[:, 1] + (lead < 0) * treated[:, [1]]).mean())


def build(inputs: Inputs) -> Output:
    dataset = inputs.datasets["ubels_outcomes"]
    patients = dataset.samples.assign(arm=lambda table: (table["arm"] == _ARMS[1]).astype(int))
    patients["class"] = patients["published_class"].map({0: NO_BENEFIT, 1: BENEFIT})
    hazards = class_hazards(patients, ["outer_fold", "stratum"])
    unclassified = hazards.index.str.startswith("all")

    claims = hazard_claims("authors' outcomes", hazards[unclassified], dataset.source, {"all": "Fig 2a"})
    claims += hazard_claims(
        "authors' classes",
        hazards[~unclassified],
        f"{dataset.source}; recomputed from the authors' published classes, not from our training",
        dict.fromkeys((BENEFIT, NO_BENEFIT), "Fig 2b"),
    )
    sizes = {_ARMS[arm]: count for arm, count in patients["arm"].value_counts().items()}
    sizes |= {
        f"{_ARMS[arm]} in {trial}": len(part) for (trial, arm), part in patients.groupby(["trial", "arm"])
    }
    claims += [Claim("Text", f"authors' outcomes, {name}: n", n, dataset.source) for name, n in sizes.items()]
    claims.append(
        Claim(
            "Text",
            f"comparable neighbours out of {_NEIGHBOURS}",
            _NEIGHBOURS * _comparable_share(patients),
            f"{dataset.source}; the mean over all controls stands in for that over the nearest",
        )
    )
    labelled = patients[survival_labels(patients, _PERCENT)]
    fit = hazard_ratio(labelled, labelled["arm"])
    apart = "every labelled treated patient outlasts every labelled control, so the HR tends to 0 and has no estimate"
    separated = labelled.query("arm == 1")["time"].min() > labelled.query("arm == 0")["time"].max()
    data = apart if separated else fit.reason or dataset.source
    claims.append(Claim("Text", "HR in the survival-derived training labels", fit.hr, data))
    figures = {
        "fig2a": arm_curves(patients, _ARMS, "months", "All patients", by_class=False),
        "fig2b_published": arm_curves(
            patients, _ARMS, "months", "The authors' published classes", by_class=True
        ),
    }
    return Output(figures, {"authors_hazards": hazards.reset_index()}, claims)
