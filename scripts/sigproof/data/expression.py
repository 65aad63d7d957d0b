"""Expression files as samples × features, with a count of whatever was left out or merged."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data import barcodes
from sigproof.data.cells import TOTAL, all_folded, counted, is_number, matching
from sigproof.data.matrix import (
    FEATURE_HEADER,
    SAMPLE_HEADER,
    Matrix,
    check_size,
    names_labels,
    read_parquet_matrix,
)
from sigproof.data.sample_files import holds_one_sample, one_measure, read_folder
from sigproof.data.sample_ids import labels_of, named_after_files, without_bam_paths
from sigproof.data.series_matrix import is_series_matrix, read_series_matrix
from sigproof.data.soft import is_family, read_family
from sigproof.data.tables import file_format, reading
from sigproof.data.text_matrix import read_matrix
from sigproof.errors import InputError, some

_SUMMARY = re.compile(
    rf"N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_\w+|{TOTAL.pattern}"
    r"|_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    re.IGNORECASE,
)
# An outcome left among the features would predict itself.
CLINICAL = re.compile(
    r"((os|pfs|rfs|dfs|efs|survival|vital)[ ._]?)?(time|event|status|months|days)|os|pfs|survival|dead|death"
    r"|respon(se|der)|outcome|class|label|arm|treatment|batch|stratum|age|sex|stage|grade",
    re.IGNORECASE,
)
_NO_FEATURE = re.compile(f"|{_SUMMARY.pattern}|{CLINICAL.pattern}", re.IGNORECASE)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|okt|dez)"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]\d+)?|{_MONTH}[-/ ]\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[./]\d\d?[./]\d{2,4}",
    re.IGNORECASE,
)
_FEATURE_ID = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}.*|.+_at|ILMN_\d+|A_\d+_P\d+|[NX][MR]_\d+.*|TP53|ACTB|GAPDH|MYC|EGFR"
)
_SAMPLE_ID = re.compile(r"TCGA-.+|(GSM|[SED]RR|MMRF_|(sample|patient)[ _-]?)\d.*", re.IGNORECASE)
_WIDEST_USUAL_COHORT = 2_000
OBJECTS = {"h5ad": "sigproof.data.h5ad", "r": "sigproof.data.r_objects"}  # slow to import


def _evidence_for_rows(
    matrix: Matrix, samples: Collection[str], features: Collection[str]
) -> Iterator[float]:
    """Positive where samples seem to lie in rows, negative for columns. The most telling comes first."""

    def known(labels: list[str], names: Collection[str]) -> float:
        # The share of the labels breaks ties, as numbered samples also occur among Entrez ids.
        found = len(set(all_folded(names)).intersection(all_folded(labels))) if len(names) else 0
        return found * found / len(labels)

    rows, columns, corner = matrix.rows, matrix.columns, matrix.corner
    yield known(rows, samples) - known(columns, samples)
    yield known(columns, features) - known(rows, features)
    yield matching(_FEATURE_ID, columns).mean() - matching(_FEATURE_ID, rows).mean()
    yield matching(_SAMPLE_ID, rows).mean() - matching(_SAMPLE_ID, columns).mean()
    yield bool(SAMPLE_HEADER.search(corner)) - bool(FEATURE_HEADER.search(corner))
    yield len(columns) > max(len(rows), _WIDEST_USUAL_COHORT)


def _check_header(path: Path, matrix: Matrix) -> None:
    if not matrix.rows or not matrix.columns:
        raise InputError(f"{path} holds no expression values. It needs a header, row names and numbers.")
    if not any(matrix.rows):
        raise InputError(f"{path} has no names for its rows. Put them in the first column.")
    corner = matrix.corner
    if all(map(is_number, matrix.columns)) and not names_labels(corner):
        fractions = not all(map(str.isdigit, matrix.columns))
        from_htseq = "__no_feature" in matrix.rows[-5:]  # which names no samples unless it is asked to
        if fractions or from_htseq or _SUMMARY.fullmatch(corner) or _FEATURE_ID.fullmatch(corner):
            raise InputError(f"{path} starts with values ({corner!r}). Add a header that names the columns.")


def _matrix(path: Path, kind: str, samples: Collection[str], layer: str | None, notes: list[str]) -> Matrix:
    if kind == "folder":
        return read_folder(path, samples, layer, notes)
    if kind in OBJECTS:
        return import_module(OBJECTS[kind]).read_values(path, layer, notes)
    matrix = read_parquet_matrix(path) if kind == "parquet" else read_matrix(path)
    if holds_one_sample(matrix):
        matrix, sample = one_measure(path, matrix, layer), named_after_files([str(path.absolute())], samples)
        notes.append(
            f"{path.name} holds one sample, {sample[0]!r}, read from the column {matrix.columns[0]!r}."
        )
        return replace(matrix, columns=sample, corner="feature")
    if layer:
        notes.append(f"{path.name} is one table, so `layer` does not apply to it.")
    return replace(matrix, columns=without_bam_paths(matrix.columns, samples))


def _merged(expression: pd.DataFrame, wanted: np.ndarray) -> pd.DataFrame:
    """The wanted features. Repeats are averaged within each sample, so that no patient depends on another."""
    names, values = expression.columns, expression.to_numpy()
    repeated, kept = wanted & names.duplicated(keep=False), wanted & ~names.duplicated()
    merged, merged_names = values[:, kept], names[kept]
    if repeated.any():
        means = pd.DataFrame(values[:, repeated].T, copy=False).groupby(names[repeated]).mean()
        merged[:, merged_names.get_indexer(means.index)] = means.to_numpy().T
    return pd.DataFrame(merged, expression.index, merged_names, copy=False)


def _oriented(path: Path, matrix: Matrix, samples_are_rows: bool) -> pd.DataFrame:
    """Samples × features, refusing labels that cannot be trusted."""
    ids, names = (matrix.rows, matrix.columns) if samples_are_rows else (matrix.columns, matrix.rows)
    check_size(path, len(ids), len(names))

    def place(position: int, in_rows: bool) -> str:
        return f"line {matrix.lines[position]}" if in_rows else f"value column {position + 1}"

    values = matrix.values if samples_are_rows else matrix.values.T
    seen: dict[str, int] = {}
    for position, (sample, key) in enumerate(zip(ids, all_folded(ids), strict=True)):
        if not sample and not np.isnan(values[position]).all():
            raise InputError(f"{path}, {place(position, samples_are_rows)}: the sample has no id. Name it.")
        if sample and (earlier := seen.setdefault(key, position)) != position:
            raise InputError(
                f"{path}: the sample {sample!r} is in {place(earlier, samples_are_rows)} and "
                f"{place(position, samples_are_rows)}. Remove one, or give each its own id."
            )
    if np.isinf([np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)]).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{path}: {names[column]!r} is infinite in the sample {ids[row]!r}. Take logs after adding 1, or write NA."
        )
    if dates := np.flatnonzero(matching(_DATE, names)).tolist():
        raise InputError(
            f"{path}, {place(dates[0], not samples_are_rows)}: a spreadsheet has turned gene names into dates "
            f"({some(names[position] for position in dates)}), as it does to MARCH1 and SEPT2. "
            "Restore the names, or export the file again with that column as text."
        )
    return pd.DataFrame(
        values, pd.Index(ids, name="sample"), pd.Index(names, object, name="feature"), copy=False
    )


def _all_missing(values: np.ndarray) -> np.ndarray:
    """Which rows have no value. Their first cell clears most of them."""
    missing = np.isnan(values[:, :1]).all(axis=1)
    missing[missing] = np.isnan(values[missing]).all(axis=1)
    return missing


def _tidied(expression: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    names = expression.columns
    wanted = ~matching(_NO_FEATURE, names.to_numpy())
    for what, kind in (("Summary rows", _SUMMARY), ("Clinical variables among the features", CLINICAL)):
        notes += counted(f"{what} left out", [name for name in names[~wanted] if kind.fullmatch(name)])
    if unnamed := np.count_nonzero(names[~wanted] == ""):
        notes.append(f"Features without a name left out: {unnamed:,}.")
    if names.has_duplicates:
        notes += counted("Repeated feature names averaged", names[wanted & names.duplicated()].unique())
    if names.has_duplicates or not wanted.all():
        expression = _merged(expression, wanted)
    values = expression.to_numpy()
    # These stay, or a gene missing in one patient would be absent alone and filled in within a group.
    notes += counted("Features with no values", expression.columns[_all_missing(values.T)])
    empty = _all_missing(values)
    notes += counted("Samples with no values left out", expression.index[empty])
    return expression.loc[~empty] if empty.any() else expression


def read_expression_noted(
    path: Path | str,
    samples: Collection[str] | None = None,
    features: Collection[str] | None = None,
    layer: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """`read_expression`, and sentences that count what was left out or merged."""
    path, notes = Path(path), list[str]()
    known = [() if names is None else names for names in (samples, features)]
    with reading(path):
        kind = "folder" if path.is_dir() else file_format(path)
        if kind == "text" and is_series_matrix(path):
            expression = read_series_matrix(path).expression
        elif kind == "text" and is_family(path):
            expression = read_family(path).expression
        else:
            matrix = _matrix(path, kind, known[0], layer, notes)
            _check_header(path, matrix)
            lead = kind == "folder" or next(filter(None, _evidence_for_rows(matrix, *known)), 0)
            expression = _oriented(path, matrix, lead > 0)
            notes += counted("Annotation columns left out", matrix.annotation)
    expression = expression if expression.empty else _tidied(expression, notes)
    if expression.empty:
        raise InputError(
            f"{path} holds no expression values. For RNA-seq from GEO, use the supplementary file."
        )
    return expression, notes


def read_expression(
    path: Path | str,
    samples: Collection[str] | None = None,
    features: Collection[str] | None = None,
    layer: str | None = None,
) -> pd.DataFrame:
    """Samples × features from a table, a GEO, AnnData or R file, or a folder with a file for each sample.

    Known `samples` or `features` settle which way round the file lies; docs/input-files.md has the rule.
    `layer` names one of a file's several matrices or measures.

    Examples
    --------
    >>> X.T.to_csv("expression.csv")
    >>> read_expression("expression.csv").shape
    (200, 100)
    """
    return read_expression_noted(path, samples, features, layer)[0]


def match_samples(
    expression: pd.DataFrame, ids: Iterable[str], aliases: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The same rows, under the names in `ids` where they match one."""
    labels = labels_of(ids, expression.index, aliases)
    renamed = {labels[name]: name for name in (*labels, *reversed(barcodes.parsed(labels)))}
    matched = expression.copy(deep=False)
    matched.index = pd.Index([renamed.get(label, label) for label in matched.index], name=matched.index.name)
    return matched
