"""Fig 4: every available pair of cohorts."""

from sigproof.papers.item import Inputs, Output
from sigproof.papers.sun2019.comparison_figures import transfer_matrices
from sigproof.papers.sun2019.names import METRICS


def build(inputs: Inputs) -> Output:
    pairs = inputs.all_rows()
    return Output({"fig4": transfer_matrices(pairs, METRICS)})
