"""GEO's free-text sample characteristics as a table, each cell assigned by its own key."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from sigproof.errors import InputError, some

SEVERAL = " /// "  # joins the different values that one sample has under one key
FIELDS = {"title": "title", "description": "description", "source": "source_name_ch1"}
_BRACKETED = re.compile(r"\[([^=\]]+)=(.*?)(?: \(.*\))?\]")

Entries = Mapping[str, Sequence[str]]  # one sample's header fields, such as `title` and `characteristics_ch1`


def _split(cell: str) -> tuple[str, str]:
    """The key and value of `key: value`, `key = value` or `[KEY=value (explanation)]`."""
    if bracketed := _BRACKETED.fullmatch(cell):
        return bracketed[1].strip(), bracketed[2].strip()
    for separator in (": ", " = ", ":", "="):
        key, found, value = cell.partition(separator)
        if found and key.strip():
            return key.strip(), value.strip()
    return "characteristics", cell


def _nested_keys(samples: Sequence[Sequence[tuple[str, str]]]) -> set[str]:
    """Keys that go on past a colon, as in `Clinical info: Stage: 3`, unlike a value that holds a colon.

    Such a key either occurs several times in a sample, or goes on in the same way in every sample.
    """
    repeated = {key for pairs in samples for key, n in Counter(key for key, _ in pairs).items() if n > 1}
    continuations = defaultdict(set)
    for pairs in samples:
        for key, value in pairs:
            continuations[key].add(value.rpartition(": ")[0])
    return repeated | {key for key, seen in continuations.items() if len(seen) == 1}


def _keyed(samples: Iterable[Sequence[str]]) -> list[list[tuple[str, str]]]:
    split = [[_split(cell.strip()) for cell in cells if cell.strip()] for cells in samples]
    nested = _nested_keys(split)

    def whole_key(key: str, value: str) -> tuple[str, str]:
        rest, found, last = f"{value} ".rpartition(": ")
        return (f"{key}: {rest}", last.strip()) if found and key in nested else (key, value)

    return [[whole_key(*pair) for pair in pairs] for pairs in split]


def sample_table(samples: Mapping[str, Entries]) -> pd.DataFrame:
    """Text by GSM id: `title`, `description`, `source` and one column per characteristic key."""
    rows: list[dict[str, list[str]]] = [
        {column: list(entries.get(field, ())) for column, field in FIELDS.items()}
        for entries in samples.values()
    ]
    for channel, suffix in (("ch1", ""), ("ch2", " (ch2)")):
        keyed = _keyed(entries.get(f"characteristics_{channel}", ()) for entries in samples.values())
        for row, pairs in zip(rows, keyed, strict=True):
            for key, value in pairs:
                taken = " (characteristic)" if key in (*FIELDS, "sample") else ""
                row.setdefault(key + taken + suffix, []).append(value)
    joined = [
        {key: SEVERAL.join(dict.fromkeys(filter(None, values))) or None for key, values in row.items()}
        for row in rows
    ]
    return pd.DataFrame(joined, pd.Index(samples, name="sample"), dtype=object)


def require_one_value(samples: pd.DataFrame, keys: Iterable[str], where: object) -> None:
    """Stop if a sample has different values under one of the keys that an analysis needs."""
    for key in keys:
        several = samples[key][samples[key].astype(str).str.contains(SEVERAL, regex=False)]
        if len(several):
            raise InputError(
                f"{where}: {some(several.index)} has more than one value for {key!r} ({several.iloc[0]!r}). "
                "Give a sample table of your own that says which one holds."
            )
