"""The healthy controls: how many there are, and who."""

from sigproof.papers.borisov2021.patients import age_and_sex
from sigproof.papers.item import Claim, Inputs, Output

_QUANTITIES = (
    "youngest control",
    "oldest control",
    "mean age of the controls",
    "male controls",
    "female controls",
)


def build(inputs: Inputs) -> Output:
    (controls,) = inputs.datasets.values()
    samples, source = controls.samples, controls.source
    return Output(
        claims=[
            Claim("Fig 1", "healthy controls", len(samples), source),
            Claim("Fig 1", "healthy controls that fail QC", int((samples["passes_qc"] == 0).sum()), source),
            *age_and_sex(samples, _QUANTITIES, source),
        ]
    )
