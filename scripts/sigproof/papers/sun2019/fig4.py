"""Fig 4: every available pair of cohorts."""

from sigproof.papers.item import Inputs, Output
from sigproof.papers.sun2019.comparison_figures import transfer_matrices
from sigproof.papers.sun2019.names import METRICS


def build(inputs: Inputs) -> Output:
    pairs = inputs.all_rows()
    plot, plain = transfer_matrices(pairs, METRICS), pairs.query("covariates == 'none' and training < test")
    if len(plain):
        names = ", ".join(plain["training"] + " with " + plain["test"])
        plot.figure.suptitle(f"Expression alone, as they share no covariate: {names}", fontsize=9)
    return Output({"fig4": plot})
