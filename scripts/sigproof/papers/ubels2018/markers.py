"""The treatment's HR in the classes that known myeloma markers define, for Fig 2c."""

import pandas as pd

from sigproof.datasets.emc92 import emc92_weights
from sigproof.papers.item import Inputs, Output
from sigproof.papers.ubels2018.hazards import hazard_row, hr_by_class_size

EMC92_HIGH_RISK = 0.827  # Kuiper et al. 2012
# Zhan's subtypes as GEO spells them in either series, with the translocation that each stands in for.
_SUBTYPES = {
    "MF, for t(14;16) and t(14;20)": ["MF"],
    "MS, for t(4;14)": ["MS"],
    "CD-1": ["CD1", "CD-1"],
    "CD-2": ["CD2", "CD-2"],
    "CD-1 or CD-2, for t(11;14)": ["CD1", "CD-1", "CD2", "CD-2"],
    "HY, for hyperdiploidy": ["HY"],
    "LB": ["LB"],
    "PR": ["PR"],
}


def standardised(expression: pd.DataFrame, batch: pd.Series) -> pd.DataFrame:
    """Each probe within each batch. A missing value takes the mean."""
    batches = expression.groupby(batch)
    return ((expression - batches.transform("mean")) / batches.transform("std")).fillna(0)


def marker_hazards(patients: pd.DataFrame, emc92: pd.Series, rpl5: pd.Series) -> pd.DataFrame:
    """`model`, `share` and `hr`, along a `curve` for a score and at one point for a class."""
    total_therapy = patients.assign(score=-rpl5).query("stratum == 'TT'")  # RPL5 was found in HOVON-65
    curves = {"EMC-92": patients.assign(score=emc92), "low RPL5, in Total Therapy": total_therapy}
    curves = {name: scored for name, scored in curves.items() if scored["score"].notna().all()}
    classes = {name: patients["subgroup"].isin(spellings) for name, spellings in _SUBTYPES.items()}
    classes["EMC-92 high risk"] = emc92 > EMC92_HIGH_RISK
    points = [
        (name, chosen.mean(), hazard_row(patients[chosen], len(patients))["hr"], False)
        for name, chosen in classes.items()
    ]
    tables = [pd.DataFrame(points, columns=["model", "share", "hr", "curve"])]
    tables += [hr_by_class_size(scored).assign(model=name, curve=True) for name, scored in curves.items()]
    return pd.concat(tables, ignore_index=True)


def build(inputs: Inputs) -> Output:
    results = inputs.studies["bortezomib"]
    cohort, weights = results.cohort, emc92_weights(inputs.downloads)
    assert cohort.genes is not None
    patients = cohort.samples.join(
        inputs.datasets[str(results.study.dataset)].samples.reindex(columns=["subgroup"])
    )
    rpl5 = cohort.genes.index[cohort.genes == "RPL5"]
    emc92 = cohort.expression.reindex(columns=weights.index)  # a probe that is absent takes the mean
    table = marker_hazards(
        patients,
        standardised(emc92, patients["batch"]) @ weights,
        standardised(cohort.expression[rpl5], patients["batch"]).mean(axis=1),
    )
    return Output(tables={"known_markers": table})
