"""Expression files as samples × features, with a count of whatever was left out or merged."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.cells import TOTAL, counted, folded, is_number
from sigproof.data.matrix import (
    FEATURE_HEADER,
    SAMPLE_HEADER,
    Matrix,
    check_size,
    names_labels,
    read_matrix,
    read_parquet_matrix,
)
from sigproof.data.series_matrix import is_series_matrix, read_series_matrix
from sigproof.data.soft import is_family, read_family
from sigproof.data.tables import file_format, reading
from sigproof.errors import InputError, some

_SUMMARY = re.compile(
    rf"N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_\w+|{TOTAL.pattern}"
    r"|_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    re.IGNORECASE,
)
# An outcome left among the features would predict itself.
_CLINICAL = re.compile(
    r"((os|pfs|rfs|dfs|efs|survival|vital)[ ._]?)?(time|event|status|months|days)|os|pfs|survival|dead|death"
    r"|respon(se|der)|outcome|class|label|arm|treatment|batch|stratum|age|sex|stage|grade",
    re.IGNORECASE,
)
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


def _samples_are_rows(matrix: Matrix, samples: Collection[str], features: Collection[str]) -> bool:
    """The first kind of evidence that favours either side decides."""

    def known(labels: list[str], names: Collection[str]) -> float:
        wanted = set(map(folded, names))
        # The share of the labels breaks ties, as numbered samples also occur among Entrez ids.
        found = len(wanted.intersection(map(folded, labels))) if wanted else 0
        return found * found / len(labels)

    def share(labels: list[str], pattern: re.Pattern[str]) -> float:
        return sum(pattern.fullmatch(label) is not None for label in labels) / len(labels)

    rows, columns, corner = matrix.rows, matrix.columns, matrix.corner
    evidence = (
        known(rows, samples) - known(columns, samples),
        known(columns, features) - known(rows, features),
        share(columns, _FEATURE_ID) - share(rows, _FEATURE_ID),
        share(rows, _SAMPLE_ID) - share(columns, _SAMPLE_ID),
        bool(SAMPLE_HEADER.search(corner)) - bool(FEATURE_HEADER.search(corner)),
        len(columns) > max(len(rows), _WIDEST_USUAL_COHORT),
    )
    return next((lead > 0 for lead in evidence if lead), False)


def _check_header(path: Path, matrix: Matrix) -> None:
    if not matrix.rows or not matrix.columns:
        raise InputError(f"{path} holds no expression values. It needs a header, row names and numbers.")
    corner = matrix.corner
    if all(map(is_number, matrix.columns)) and not names_labels(corner):
        fractions = not all(map(str.isdigit, matrix.columns))
        if fractions or _SUMMARY.fullmatch(corner) or _FEATURE_ID.fullmatch(corner):
            raise InputError(f"{path} starts with values ({corner!r}). Add a header that names the columns.")


def _merge_repeats(expression: pd.DataFrame) -> pd.DataFrame:
    """The mean within each sample, so that no patient's values depend on another's."""
    names = expression.columns
    repeated, first = names.duplicated(keep=False), ~names.duplicated()
    means = expression.loc[:, repeated].T.groupby(level=0).mean().T
    values = expression.to_numpy()[:, first]
    values[:, names[first].get_indexer(means.columns)] = means.to_numpy()
    return pd.DataFrame(values, expression.index, names[first], copy=False)


def _oriented(path: Path, matrix: Matrix, samples_are_rows: bool) -> pd.DataFrame:
    """Samples × features, refusing labels that cannot be trusted."""
    ids, names = (matrix.rows, matrix.columns) if samples_are_rows else (matrix.columns, matrix.rows)
    check_size(path, len(ids), len(names))

    def place(position: int, in_rows: bool) -> str:
        return f"line {matrix.lines[position]}" if in_rows else f"value column {position + 1}"

    values = matrix.values if samples_are_rows else matrix.values.T
    seen: dict[str, int] = {}
    for position, sample in enumerate(ids):
        if not sample and not np.isnan(values[position]).all():
            raise InputError(f"{path}, {place(position, samples_are_rows)}: the sample has no id. Name it.")
        if sample and (earlier := seen.setdefault(folded(sample), position)) != position:
            raise InputError(
                f"{path}: the sample {sample!r} is in {place(earlier, samples_are_rows)} and "
                f"{place(position, samples_are_rows)}. Remove one, or give each its own id."
            )
    if dates := [position for position, name in enumerate(names) if _DATE.fullmatch(name)]:
        raise InputError(
            f"{path}, {place(dates[0], not samples_are_rows)}: a spreadsheet has turned gene names into dates "
            f"({some(names[position] for position in dates)}), as it does to MARCH1 and SEPT2. "
            "Restore the names, or export the file again with that column as text."
        )
    return pd.DataFrame(values, pd.Index(ids, name="sample"), pd.Index(names, name="feature"), copy=False)


def _tidied(expression: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    names = expression.columns
    summary, clinical = (
        np.array([bool(kind.fullmatch(name)) for name in names]) for kind in (_SUMMARY, _CLINICAL)
    )
    notes += counted("Summary rows left out", names[summary])
    notes += counted("Clinical variables among the features left out", names[clinical])
    if (unnamed := names == "").any():
        notes.append(f"Features without a name left out: {unnamed.sum():,}.")
    if (unwanted := summary | clinical | unnamed).any():
        expression = expression.loc[:, ~unwanted]
    if expression.columns.has_duplicates:
        notes += counted(
            "Repeated feature names averaged", expression.columns[expression.columns.duplicated()].unique()
        )
        expression = _merge_repeats(expression)
    missing = np.isnan(expression.to_numpy())
    # These stay, or a gene missing in one patient would be absent alone and filled in within a group.
    notes += counted("Features with no values", expression.columns[missing.all(axis=0)])
    empty = missing.all(axis=1)
    notes += counted("Samples with no values left out", expression.index[empty])
    return expression.loc[~empty] if empty.any() else expression


def read_expression_noted(
    path: Path | str, samples: Collection[str] | None = None, features: Collection[str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """`read_expression`, and sentences that count what was left out or merged."""
    path, notes = Path(path), []
    with reading(path):
        kind = file_format(path)
        if kind == "text" and is_series_matrix(path):
            expression = read_series_matrix(path).expression
        elif kind == "text" and is_family(path):
            expression = read_family(path).expression
        else:
            matrix = read_parquet_matrix(path) if kind == "parquet" else read_matrix(path)
            _check_header(path, matrix)
            known = [() if names is None else names for names in (samples, features)]
            expression = _oriented(path, matrix, _samples_are_rows(matrix, *known))
            notes += counted("Annotation columns left out", matrix.annotation)
    expression = expression if expression.empty else _tidied(expression, notes)
    if expression.empty:
        raise InputError(
            f"{path} holds no expression values. For RNA-seq from GEO, use the supplementary file."
        )
    return expression, notes


def read_expression(
    path: Path | str, samples: Collection[str] | None = None, features: Collection[str] | None = None
) -> pd.DataFrame:
    """Samples × features from a text, gzip, Excel, Parquet or GEO series matrix file.

    Known `samples` or `features` settle which way round the file lies; docs/input-files.md has the rule.
    """
    return read_expression_noted(path, samples, features)[0]


def match_samples(expression: pd.DataFrame, ids: Iterable[str]) -> pd.DataFrame:
    """The same rows, respelled as in `ids` where they differ only in case, spaces or R's `make.names`."""
    ids = list(ids)

    def as_r_name(sample: str) -> str:
        return re.sub(r"^x(?=\d)", "", re.sub(r"[^\w.]", ".", folded(sample)))

    labels = list(expression.index)
    for key in (folded, as_r_name):
        taken, given = set(labels), set(ids)
        free = pd.Series({sample: key(sample) for sample in ids if sample not in taken}, dtype=object)
        loose = pd.Series({label: key(label) for label in labels if label not in given}, dtype=object)
        spelling = {form: sample for sample, form in free.drop_duplicates(keep=False).items()}
        renamed = loose.drop_duplicates(keep=False).map(spelling).dropna().to_dict()
        labels = [renamed.get(label, label) for label in labels]
    matched = expression.copy(deep=False)
    matched.index = pd.Index(labels, name=expression.index.name)
    return matched
