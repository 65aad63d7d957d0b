"""Fig S1: the final forest's out-of-bag error over time."""

from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.predicted_survival import crps_curves


def build(inputs: Inputs) -> Output:
    return Output({"figS1": crps_curves(inputs.table("crps"), "years")})
