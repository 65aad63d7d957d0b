"""Finding the second profiles of patients who were measured again, so that nobody is trained on twice."""

import re

import numpy as np
import pandas as pd

from sigproof.datasets.mismatch import BLANK, Mismatch
from sigproof.datasets.spec import Later
from sigproof.errors import some


def _marked(keys: pd.DataFrame, rule: Later) -> pd.Series:
    """A key that marks more samples than there are such patients is about something else."""
    if rule.samples:
        named = keys.index.isin(rule.samples) | keys["title"].isin(rule.samples)
        if named.sum() != len(rule.samples):
            problem = (
                f"`later` names {some(rule.samples)}, but {named.sum()} samples have such an id or title."
            )
            raise Mismatch(problem, {"later": {"samples": [BLANK]}}, keys)
        return named
    pattern = re.compile(rule.like, re.IGNORECASE)
    marks = keys.astype(str).map(lambda cell: bool(pattern.search(cell)))
    marked = marks.loc[:, marks.sum() <= len(rule.patients)].any(axis=1)
    return marked & (marked.sum() <= len(rule.patients))


def later_profiles(keys: pd.DataFrame, rule: Later) -> pd.Series:
    """1 for a later profile, 0 for a first one, and NaN for a patient's profiles that cannot be put in order."""
    later = _marked(keys, rule).astype(float)
    for patient in rule.patients:
        own = keys["title"].astype(str).str.contains(rf"(?<!\d){re.escape(patient)}(?!\d)")
        if (later[own] == 0).sum() > 1 and not rule.samples:
            later[own] = np.nan
    return later


def require_no_unknown_repeat(
    later: pd.Series, extra: int, rule: Later, keys: pd.DataFrame, where: str
) -> None:
    """`extra` is how many more first profiles there are than the paper has patients."""
    found = (later == 1).sum() + later.isna().sum() // 2
    if extra > 0 and found < len(rule.patients):
        raise Mismatch(
            f"{where} has {extra} more samples than the paper has patients, and nothing says which are the second "
            f"profiles of the patients {some(rule.patients)}. Name them by id or title, so that nobody is "
            "trained on twice.",
            {"later": {"samples": [BLANK] * len(rule.patients)}},
            keys,
        )
