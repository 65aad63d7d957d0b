"""Matching a file's column names to samples, where submitters spell the same name in different ways."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from sigproof.data.characteristics import SEVERAL

_FILE_ENDING = re.compile(r"(\.(fastq|fq|bam|cel|txt|tsv|counts?|gz))+$")
_ADDED_BY_R = re.compile(r"^x(?=\d)")


def _words(name: object) -> str:
    """Letters and numbers between spaces, without case, punctuation, leading zeros or a file ending."""
    text = _ADDED_BY_R.sub("", _FILE_ENDING.sub("", str(name).casefold()))
    words = re.findall(r"\d+|[^\W\d_]+", text)
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


def _one_to_one(pairs: set[tuple[str, str]]) -> dict[str, str]:
    names, samples = Counter(name for name, _ in pairs), Counter(sample for _, sample in pairs)
    return {name: sample for name, sample in pairs if names[name] == samples[sample] == 1}


def samples_by_name(names: Iterable[str], labels: pd.DataFrame) -> dict[str, str]:
    """Name → sample, through the sample ids or the one column of `labels` that matches the most names.

    A name matches a label that equals it, holds it or is held in it. Ambiguous names are left out.
    """
    words = {name: _words(name) for name in names}
    equal, held = [], []
    for column in (labels.index.to_series(), *(cells.dropna() for _, cells in labels.items())):
        known = [
            (sample, _words(part)) for sample, cell in column.items() for part in str(cell).split(SEVERAL)
        ]
        near = [
            (name, sample, own == label)
            for name, own in words.items()
            for sample, label in known
            if own in label or label in own
        ]
        equal.append(_one_to_one({(name, sample) for name, sample, same in near if same}))
        held.append(_one_to_one({(name, sample) for name, sample, _ in near}))
    return max(equal + held, key=len)
