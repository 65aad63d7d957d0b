"""How the high-risk cluster differs from the other patients of a cohort."""

import numpy as np
import pandas as pd

from sigproof.papers.item import Claim, column_claims
from sigproof.papers.mosquera2020.patients import characteristics
from sigproof.papers.mosquera2020.variables import CLINICAL
from sigproof.stats.hazard_ratio import HazardRatio, hazard_ratio

CLUSTERS = ("low-risk cluster", "high-risk cluster")


def cluster_hazard_ratios(patients: pd.DataFrame) -> dict[str, HazardRatio]:
    """The `plain` HR, and the one `adjusted` for the clinical columns among the patients who have them all."""
    plain = hazard_ratio(patients, patients["cluster"])
    if lacking := [name for name in CLINICAL if name not in patients or patients[name].isna().all()]:
        return {
            "plain": plain,
            "adjusted": HazardRatio(np.nan, np.nan, 0, f"no {' or '.join(lacking)} to adjust for"),
        }
    complete = patients.dropna(subset=CLINICAL)
    adjust = pd.get_dummies(complete[CLINICAL], drop_first=True)
    return {"plain": plain, "adjusted": hazard_ratio(complete, complete["cluster"], adjust)}


def by_cluster(patients: pd.DataFrame, cohort: str) -> pd.DataFrame:
    """A cohort's two columns of Table 2."""
    columns = {
        f"{cohort}, {name}": characteristics(patients[patients["cluster"] == number])
        for number, name in enumerate(CLUSTERS)
    }
    return pd.DataFrame(columns).rename_axis("characteristic")


def cluster_claims(
    patients: pd.DataFrame, cohort: str, source: str, leak_free: dict[str, float] | None = None
) -> list[Claim]:
    claims = [Claim("Text", f"{cohort}: high-risk cluster (%)", 100 * patients["cluster"].mean(), source)]
    for kind, ratio in cluster_hazard_ratios(patients).items():
        data = f"{source}; {ratio.reason or f'{ratio.n} patients'}"
        claims.append(
            Claim("Text", f"{cohort}: {kind} HR", ratio.hr, data, (leak_free or {}).get(kind, np.nan))
        )
        others = {"lower limit": ratio.lower, "upper limit": ratio.upper, "p": ratio.p}
        claims += [
            Claim("Text", f"{cohort}: {kind} HR, {what}", value, data) for what, value in others.items()
        ]
    for heading, column in by_cluster(patients, cohort).items():
        claims += column_claims("Table 2", heading, column, source)
    return claims
