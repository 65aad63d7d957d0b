"""A dataset against the paper's patient counts. Patients may be absent or extra, but none may change class."""

from collections.abc import Collection, Iterator

import pandas as pd

from sigproof.datasets.columns import having
from sigproof.datasets.mismatch import Mismatch
from sigproof.datasets.spec import Counts

NEAR_SHARE, NEAR_PATIENTS = 0.1, 3
_MOST_MOVED = 1  # one patient in and another out looks like one who changed class
_MEDIAN_FACTOR = 2  # other units of time are at least four times apart


def _near(found: int, count: int) -> bool:
    return abs(found - count) <= max(NEAR_PATIENTS, NEAR_SHARE * count)


def _explained_by_total(found: int, count: int, labelled: int, total: int | None) -> bool:
    if total is None:
        return True
    gained = labelled - total
    swapped = not gained and found == total - count
    return not swapped and min(gained, 0) - _MOST_MOVED <= found - count <= max(gained, 0) + _MOST_MOVED


def _differences(table: pd.DataFrame, expect: Counts, lacks: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each difference, and whether it is harmless."""
    if expect.samples not in (None, len(table)):
        yield f"{len(table)} samples, not {expect.samples}", _near(len(table), expect.samples or 0)
    for column, counts in expect.values.items():
        for value, count in counts.items() if column not in lacks else ():
            if (found := int(having(table, column, [value]).sum())) != count:
                explained = _explained_by_total(found, count, table[column].count(), expect.samples)
                yield f"{found} with {column} = {value}, not {count}", explained and _near(found, count)
    for column, median in expect.medians.items():
        if column in table and not 1 / _MEDIAN_FACTOR < table[column].median() / median < _MEDIAN_FACTOR:
            yield f"a median {column} of {table[column].median():g}, not about {median:g}", False


def expected_among(table: pd.DataFrame, expect: Counts) -> pd.DataFrame:
    for column, value in expect.among.items():
        table = table[having(table, column, [value])]
    return table


def check_counts(
    table: pd.DataFrame, keys: pd.DataFrame, expect: Counts, where: str, lacks: Collection[str] = ()
) -> list[str]:
    """The differences that a run can live with. `keys` has the source's samples, and `lacks` the absent columns."""
    differences = list(_differences(expected_among(table, expect), expect, lacks))
    if expect.found not in (None, len(keys)):
        harmless = expect.samples is not None or _near(len(keys), expect.found or 0)
        differences.insert(0, (f"{len(keys)} samples in the source, not {expect.found}", harmless))
    if not all(harmless for _, harmless in differences):
        raise Mismatch(
            f"{where} does not have the known patient counts: it has {'; '.join(text for text, _ in differences)}. "
            "Its labels may be misread, so correct the dataset's `columns`. Drop the check only if they are right.",
            {"expect": None},
            keys,
        )
    return [text for text, _ in differences]
