"""The rule by which names of samples, features and columns match."""

import re
from collections.abc import Iterable

import pandas as pd

from sigproof.data.cells import folded


def respelled(labels: Iterable[str], ids: Iterable[str]) -> list[str]:
    """The labels, spelled as in `ids` where they differ only in case, spaces or R's `make.names`."""
    ids = list(ids)

    def as_r_name(sample: str) -> str:
        return re.sub(r"^x(?=\d)", "", re.sub(r"[^\w.]", ".", folded(sample)))

    labels = list(labels)
    for key in (folded, as_r_name):
        taken, given = set(labels), set(ids)
        free = pd.Series({sample: key(sample) for sample in ids if sample not in taken}, dtype=object)
        loose = pd.Series({label: key(label) for label in labels if label not in given}, dtype=object)
        spelling = {form: sample for sample, form in free.drop_duplicates(keep=False).items()}
        renamed = loose.drop_duplicates(keep=False).map(spelling).dropna().to_dict()
        labels = [renamed.get(label, label) for label in labels]
    return labels
