"""Fig 2c: the HR in the benefit class against the size of that class, beside the known markers."""

import numpy as np
import pandas as pd

from sigproof.figures.benefit import hr_against_size
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.ubels2018.hazards import MODEL, hr_by_class_size

_SMALL = 0.3  # the largest class for which the paper says that GESTURE does best


def build(inputs: Inputs) -> Output:
    markers = inputs.table("known_markers")
    ours = hr_by_class_size(inputs.studies["bortezomib"].predictions(MODEL)).assign(model="GESTURE")
    curves, points = (markers[markers["curve"] == kind].drop(columns="curve") for kind in (True, False))
    overall = ours["hr"][ours["share"].idxmax()]
    plot = hr_against_size(pd.concat([ours, curves]), overall, points)

    small, ours = points[points["share"] < _SMALL].dropna(), ours.dropna().sort_values("share")
    rivals = small["hr"] <= np.interp(small["share"], ours["share"], ours["hr"])
    data = f"{inputs.source('bortezomib')}; GEO's molecular subtypes stand in for the FISH classifiers"
    best = small["model"][small["hr"].idxmin()].partition(",")[0] if len(small) else None
    claims = [
        Claim("Fig 2c", "marker with the lowest HR, of classes under 30%", best, data),
        Claim(
            "Fig 2c", "markers that beat GESTURE, of classes under 30%", rivals.sum(), f"{data}; our training"
        ),
    ]
    return Output({"fig2c": plot}, claims=claims)
