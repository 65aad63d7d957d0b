"""Writing results so that a file is either whole or absent."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"'*[-=+@\t\r]")  # text that is guarded already gets a second apostrophe


@contextmanager
def written_whole(path: Path | str) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` once the block has succeeded."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(cell, str) or not _FORMULA.match(cell) or len(cell) == 1:
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell


def unguarded(cell: str) -> str:
    """The text as it was before `as_tsv` put an apostrophe before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_tsv(table: "pd.DataFrame", digits: int = 10) -> str:
    """Tab-separated text without the index. Ten digits hide rounding noise between machines."""
    safe = table.copy()
    for name in table.select_dtypes(["object", "category", "string"]):
        safe[name] = table[name].astype(object).map(_as_text)
    return safe.rename(columns=_as_text).to_csv(
        sep="\t", index=False, float_format=f"%.{digits}g", lineterminator="\n"
    )


def write_table(table: "pd.DataFrame", path: Path | str) -> None:
    with written_whole(path) as partial:
        partial.write_text(as_tsv(table), encoding="utf-8")
