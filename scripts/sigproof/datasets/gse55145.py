"""GSE55145's supplementary table. Nothing public says what its row ids are, so each reading of them is tried."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from sigproof.datasets.annotation import LEAST_KNOWN_SHARE, current_symbols, probe_symbols
from sigproof.datasets.download import DownloadError, Downloads
from sigproof.datasets.mismatch import Mismatch
from sigproof.errors import some

ENOUGH_SHARE = 0.5  # of the rows with a gene; with that, no further reading is tried
OWN_TABLE = {"expression": "genes_by_samples.tsv"}
_ROW_ID, _PROBE_COLUMN = "the first column", "u133pl2_id"


def read_table(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Values by `ifm67_` number and row number, and the rows' other columns. Four lines precede the header."""
    table = pd.read_csv(path, sep="\t", skiprows=4, index_col=0, low_memory=False, encoding_errors="replace")
    table = table.rename_axis(_ROW_ID).reset_index()
    numbers = table.columns.str.extract(r"(ifm67_\d+)", expand=False)
    if numbers.isna().all():
        raise Mismatch(
            f"{path} has no column ifm67_… on its fifth line, only {some(table.columns, 20)}.", OWN_TABLE
        )
    values = table.loc[:, numbers.notna()].apply(pd.to_numeric, errors="coerce").astype(float)
    return values.T.set_axis(numbers.dropna()), table.loc[:, numbers.isna()].astype(str)


def _readings(names: pd.DataFrame, platform: str, downloads: Downloads) -> Iterator[tuple[str, pd.Series]]:
    """Symbols by row. A bare number is never taken for a gene id, since half of all small numbers are one."""
    for column, cells in names.items():
        ids = cells.str.split(r"\s*(?:///|[,;|])\s*", regex=True).explode()
        if column in (_PROBE_COLUMN, _ROW_ID) and ids.str.endswith("_at").any():
            yield f"{column}, as probe sets of GPL570", probe_symbols(ids, "GPL570", downloads)
            if ids[ids.str.endswith("_at")].str.fullmatch(r"(\d+|ENSG\d+|AFFX.*)_at").all():
                genes = ids[ids.str.endswith("_at")].str.removesuffix("_at")
                yield f"{column}, as Brainarray's gene ids", current_symbols(genes, downloads)
        elif re.search("symbol|entrez|gene.?(name|id)", str(column), re.IGNORECASE):
            yield str(column), current_symbols(ids, downloads)
    with suppress(DownloadError):  # a large file, so it comes last
        yield f"{_ROW_ID}, as probe sets of {platform}", probe_symbols(names[_ROW_ID], platform, downloads)


def row_symbols(names: pd.DataFrame, platform: str, downloads: Downloads) -> tuple[str, pd.Series]:
    """The reading that gives the most rows a gene, and its symbols by row."""
    best, symbols = "", pd.Series(dtype=object)
    for reading, found in _readings(names, platform, downloads):
        if found.index.nunique() > symbols.index.nunique():
            best, symbols = reading, found
        if symbols.index.nunique() >= ENOUGH_SHARE * len(names):
            break
    if symbols.index.nunique() < LEAST_KNOWN_SHARE * len(names):
        shown = "; ".join(f"{column} has {some(cells, 2)}" for column, cells in names.items())
        raise Mismatch(
            f"GSE55145: only {symbols.index.nunique():,} of {len(names):,} rows can be given a gene ({shown}). "
            "Save its values with gene symbols in the first column and the ifm67_ numbers as the header.",
            OWN_TABLE,
        )
    return best, symbols[~symbols.reset_index().duplicated().to_numpy()]
