"""The treatment's HR in each predicted class, and the claims that such a table settles."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS
from sigproof.papers.item import Claim
from sigproof.papers.signals import Signal, beyond_chance
from sigproof.stats.hazard_ratio import Z_95, hazard_ratio
from sigproof.tasks.calls import Patients
from sigproof.tasks.time_to_event import TimeToEvent
from sigproof.tasks.two_arms import ratio_by_class_size

MODEL = "gesture"
NO_BENEFIT, BENEFIT = TASKS["benefit"].classes
AS_PUBLISHED, LEAK_FREE = "as published", "leak-free"
# One-sided 5%, not the usual 1%: the authors' own classes reach only 1.9. So several runs must reach it.
_LEAST_ERRORS = 1.645
_MEASURES = {
    "HR": "hr",
    "lower 95% limit": "lower",
    "upper 95% limit": "upper",
    "p": "p",
    "n": "n",
    "% of patients": "percent",
}


def of_gesture(table: pd.DataFrame) -> pd.DataFrame:
    """A user may add other models to the paper's studies."""
    return table[table["model"] == MODEL]


def hazard_row(group: pd.DataFrame, among: int) -> dict[str, float | str]:
    """For a group out of `among` patients. The interval and p are the paper's: Wald's, by stratum."""
    fit = hazard_ratio(group, group["arm"])
    numbers = {name: getattr(fit, name) for name in ("hr", "lower", "upper", "p", "n")}
    return numbers | {"percent": 100 * len(group) / among, "not_estimable": fit.reason}


def class_hazards(patients: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """By `group`: all patients and each `class`, then the same for each value of the columns `within`."""
    parts = {"": patients} | {f" in {name}": part for key in within for name, part in patients.groupby(key)}
    rows: dict[str, dict] = {}
    for place, part in parts.items():
        classes = {name: part[part["class"] == name] for name in (BENEFIT, NO_BENEFIT)}
        rows |= {
            name + place: hazard_row(group, len(part)) for name, group in ({"all": part} | classes).items()
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("group")


def _lead(hazards: pd.DataFrame) -> float:
    """How many standard errors the benefit class's log HR lies below the others'; 0 without an estimate."""
    log_hr, log_upper = (
        np.log(hazards.loc[[NO_BENEFIT, BENEFIT], name].to_numpy(float)) for name in ("hr", "upper")
    )
    return float(np.nan_to_num((log_hr[0] - log_hr[1]) / np.hypot(*(log_upper - log_hr) / Z_95)))


def benefit_signal(runs: Mapping[str, pd.DataFrame]) -> Signal:
    """The least of three leads: as published, leak-free, and the mean over these and any other seeds."""
    leads = {run: _lead(hazards) for run, hazards in runs.items()}
    least = min(leads[AS_PUBLISHED], leads[LEAK_FREE], float(np.mean(list(leads.values()))))
    return beyond_chance("the gap between the two classes' hazard ratios", least, _LEAST_ERRORS)


def hazard_claims(
    topic: str,
    hazards: pd.DataFrame,
    data: str,
    labels: Mapping[str, str],
    leak_free: pd.DataFrame | None = None,
    seeds: Sequence[pd.DataFrame] = (),
) -> list[Claim]:
    """Each number of each group, under the figure that `labels` gives for the group, or else under Text."""
    claims = []
    for group, row in hazards.iterrows():
        for measure, column in _MEASURES.items():
            reason = f"not estimable: {row['not_estimable']}; " if pd.isna(row[column]) else ""
            claims.append(
                Claim(
                    labels.get(group, "Text"),
                    f"{topic}, {group}: {measure}",
                    row[column],
                    reason + data,
                    None if leak_free is None else leak_free.loc[group, column],
                    [table.loc[group, column] for table in seeds if group in table.index],
                )
            )
    return claims


def hr_by_class_size(scored: pd.DataFrame) -> pd.DataFrame:
    patients = Patients.of(Cohort(scored[[]], scored, scored[[]]))
    return ratio_by_class_size(TimeToEvent(), patients, scored["score"].to_numpy())
