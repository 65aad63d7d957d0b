"""A source that is not as its dataset's entry says, and the config lines that would mend it."""

from typing import Any

import pandas as pd
import yaml

from sigproof.data.cells import MISSING
from sigproof.errors import InputError, some

BLANK = "FILL IN"  # stands in a mend for what only the user can know
_MISSING = {*MISSING, "nd", "unknown", "not available"}  # but not `None`, a subgroup in GSE19784
_MOST_VALUES, _WIDEST_VALUE = 8, 60


def as_text(cell: object) -> str | None:
    """A cell as text, with 1.0 as `1`, and None for the ways of writing that it is missing."""
    if pd.isna(cell):
        return None
    text = (str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)).strip()
    return None if text.casefold() in _MISSING else text


def _tally(cells: pd.Series) -> str:
    counts = cells.map(as_text).dropna().astype(str).str[:_WIDEST_VALUE].value_counts()
    if len(counts) > _MOST_VALUES:
        return f"{counts.sum()} values, such as {some(counts.index[:3])}"
    return ", ".join(f"{value} × {count}" for value, count in counts.items()) or "empty"


def overview(keys: pd.DataFrame) -> str:
    lines = [f"\n  {key}: {_tally(cells)}" for key, cells in keys.items()]
    return f"The source has {len(keys)} samples, with these keys:" + "".join(lines)


def config_lines(dataset: str, mend: dict[str, Any]) -> str:
    settings = {"datasets": {dataset: mend}}
    return yaml.safe_dump(settings, default_flow_style=None, sort_keys=False, allow_unicode=True).rstrip()


class Mismatch(InputError):
    """`mend` holds keys of the dataset's entry. `keys` is the source's sample table, where it tells the cause."""

    def __init__(self, problem: str, mend: dict[str, Any], keys: pd.DataFrame | None = None) -> None:
        super().__init__(problem)
        self.mend, self.keys = mend, keys

    def explained(self, dataset: str, with_keys: bool = True) -> str:
        found = "" if self.keys is None or not with_keys else f"\n{overview(self.keys)}"
        lines = config_lines(dataset, self.mend)
        return f"{self}{found}\nTo mend it, check these lines and add them to your config:\n{lines}"
