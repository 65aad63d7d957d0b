"""Fig S1: the final forest's out-of-bag error over time."""

from sigproof.figures.predicted_survival import crps_curves
from sigproof.papers.item import Inputs, Output


def build(inputs: Inputs) -> Output:
    return Output({"figS1": crps_curves(inputs.table("crps"), "years")})
