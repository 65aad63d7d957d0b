"""The signature trained on all of Total Therapy, applied to HOVON-65."""

from sigproof.papers.item import Inputs, Output
from sigproof.papers.ubels2018.hazards import MODEL, class_hazards, hazard_claims


def build(inputs: Inputs) -> Output:
    cohort, signature = inputs.studies["bortezomib"].cohort, inputs.studies["total_therapy"].signature(MODEL)
    hovon = cohort.samples[cohort.samples["stratum"] == "HOVON"]
    expression = cohort.expression.loc[hovon.index]
    hazards = class_hazards(hovon.join(signature.calibrate(expression).predict(expression)))
    notes = [
        inputs.source("total_therapy"),
        "our training; HOVON-65 is calibrated to the frozen signature, blind to outcomes, so nothing leaks",
        signature.estimator.no_signature_,
    ]
    claims = hazard_claims("Total Therapy to HOVON-65", hazards, "; ".join(filter(None, notes)), {}, hazards)
    return Output(tables={"transfer_hazards": hazards.reset_index()}, claims=claims)
