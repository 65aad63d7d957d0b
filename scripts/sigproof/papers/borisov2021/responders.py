"""Who the paper's "responders" are in GSE2658 and GSE19784, for which GEO records no response."""

import pandas as pd

from sigproof.papers.item import Inputs, Output

MILESTONE = 24  # months; the usual cut for event-free survival in myeloma


def readings(patients: pd.DataFrame) -> dict[str, pd.Series]:
    event = patients["event"] == 1
    early = event & (patients["time"] < MILESTONE)
    return {
        "progressed or died": event,
        "never progressed": ~event,
        f"progressed or died within {MILESTONE} months": early,
        f"no event within {MILESTONE} months": ~early,
    }


def check_readings(patients: pd.DataFrame, responders: int, others: int) -> pd.DataFrame:
    """Each reading's counts against the paper's. They are `possible` if leaving patients out could give them."""
    table = pd.DataFrame(
        {"reading": name, "responders": calls.sum(), "non_responders": (~calls).sum()}
        for name, calls in readings(patients).items()
    )
    spare = table[["responders", "non_responders"]] - [responders, others]
    verdict = pd.Series("impossible", table.index).mask((spare >= 0).all(axis=1), "possible")
    return table.assign(
        published_responders=responders,
        published_non_responders=others,
        verdict=verdict.mask((spare == 0).all(axis=1), "exact"),
    )


def build(inputs: Inputs) -> Output:
    tables = {}
    for name, group in inputs.settings["groups"].items():
        if (dataset := inputs.datasets.get(group["dataset"])) and not group.keys() & dataset.lacks.keys():
            patients = (
                dataset.samples[dataset.samples["iss"] == group["iss"]] if "iss" in group else dataset.samples
            )
            tables[name] = check_readings(patients, *group["published"])
    return Output(tables={"responder_readings": pd.concat(tables, names=["cohort"]).reset_index(level=0)})
