"""Reading a list of genes, which may have signs or weights."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from sigproof.data.cells import NO_VALUE, ambiguous_number, decimal_mark, is_number, parse_numbers
from sigproof.data.tables import Row, cleaned, file_format, open_text, open_unpacked, reading, split_rows
from sigproof.errors import InputError, some

_GENES = re.compile(
    r"(gene|hgnc|hugo|official|external|entrez|ensembl|affy)*"
    r"(genes?|symbols?|names?|ids?|features?|probes?(set)?(id)?|entrez|ensembl)"
)
_WEIGHTS = re.compile(r"(cox|lasso|regression)?(weights?|coef\w*|betas?|β|signs?|directions?|regulation)")
_SIGNS = dict.fromkeys(["+", "up", "pos", "positive"], 1.0) | dict.fromkeys(
    ["-", "−", "–", "down", "dn", "neg", "negative"], -1.0
)
_SIGNED = re.compile(r"([-+−–]) ?(\w.*)")
_LARGEST_WHOLE_WEIGHT = 20  # a column of larger whole numbers may be Entrez ids


class GeneList(NamedTuple):
    weights: pd.Series  # by gene
    declared: bool  # whether they say which way the score runs
    other_ids: pd.Series | None = None  # by gene, from a second column of ids


def _rows(path: Path) -> tuple[list[Row], str]:
    """Those that hold anything, and the separator. A list may be too short or too narrow to count as a table."""
    with reading(path):
        if (kind := file_format(path)) == "text":
            with open_text(path) as file:
                lines = ["\n" if line.startswith("#") else line for line in file]
            body = [line for line in lines if line.strip()][-20:]
            marks = [mark for mark in "\t;," if 2 * sum(mark in line for line in body) > len(body)]
            spaced = sum(_is_weight(line.split()[-1]) and len(line.split()) == 2 for line in body)
            separator = marks[0] if marks else " " if 2 * spaced > len(body) or len(body) == 1 else "\t"
            return list(split_rows(path, lines, separator)), separator
        try:
            with open_unpacked(path) as packed:
                sheet = pd.read_excel(
                    io.BytesIO(packed.read()), header=None, dtype=str, na_filter=False, engine="calamine"
                )
        except (CalamineError, ValueError):
            raise InputError(f"{path} ({kind}) is no list of genes. Give a text or Excel file.") from None
    rows = [(line, list(map(cleaned, cells))) for line, cells in enumerate(sheet.to_numpy(), 1)]
    return [row for row in rows if any(row[1])], ""


def _is_weight(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _SIGNS


def _titles(cells: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if pattern.fullmatch(re.sub(r"[\W_]", "", cell.lower()))]


def _table(path: Path) -> tuple[pd.DataFrame, list[str], str]:
    """The cells by line, any header, and the separator."""
    rows, separator = _rows(path)
    for position, (_, cells) in enumerate(rows[:5]):
        if _titles(cells, _GENES) or (_titles(cells, _WEIGHTS) and not any(map(_is_weight, cells))):
            header, rows = cells, [row for row in rows[position + 1 :] if row[1] != cells]
            break
    else:
        header = []
        while len(rows) > 1 and " " in rows[0][1][0].replace(" /// ", "") and " " not in rows[-1][1][0]:
            rows = rows[1:]  # a title
    if not rows:
        raise InputError(f"{path} lists no genes. Give one on each line.")
    table = pd.DataFrame([cells for _, cells in rows], [line for line, _ in rows]).fillna("")
    if header and table.shape[1] == len(header) + 1 and table.iloc[:, -1].any():  # R's row names
        header = ["", *header]
    return table.loc[:, table.any()], header, separator


def _weights(path: Path, cells: pd.Series, separator: str) -> pd.Series:
    if (mark := decimal_mark(cells, separator)) is None:
        if any("," in cell for cell in cells):
            raise InputError(f"{path}: {ambiguous_number(cells)}")
        mark = "."  # a weight has no thousands
    weights = cells.str.lower().map(_SIGNS).fillna(pd.Series(parse_numbers(cells, mark)[0], cells.index))
    if (wrong := ~np.isfinite(weights)).any():
        line = wrong.idxmax()
        raise InputError(f"{path}, line {line}: {cells[line]!r} is no weight. Give a number, `up` or `down`.")
    return weights


def _columns(path: Path, table: pd.DataFrame, header: list[str]) -> tuple[list[int], int | None]:
    """Those of the genes, and any of the weights."""

    def refuse(problem: str) -> NoReturn:
        raise InputError(
            f"{path}: {problem}. Give one gene on each line, under the header `gene`, and call a column of "
            "weights `weight`. For hazard or odds ratios, the weights are their logs."
        )

    numeric = [at for at in table if table[at].map(_is_weight).mean() > 0.5]
    if header:
        weights = [at for at in _titles(header, _WEIGHTS) if at in table]
        genes = [at for at in _titles(header, _GENES) if at in table] or [table.columns[0]]
        if not weights and (
            unknown := [at for at in numeric if at not in genes and "".join(header[at:][:1])]
        ):
            refuse(f"the numbers under {header[unknown[0]]!r} may or may not be weights")
        # Weights say more than the directions beside them.
        return genes, max(weights, key=lambda at: table[at].nunique(), default=None)
    first, *others = table.columns
    if not others:
        return [first], None
    if len(others) > 1 or others[0] not in numeric:
        refuse("it has several columns and no header")
    cells = table[others[0]]
    if cells.str.isdigit().all() and cells.map(int).max() > _LARGEST_WHOLE_WEIGHT:
        refuse(f"the numbers {some(cells, 3)} may be ids or weights")
    return [first], others[0]


def gene_list(given: Sequence[str] | Mapping[str, float], origin: object) -> GeneList:
    """From names, which may start with + or -, or from name → weight."""
    if isinstance(given, Mapping):
        return _checked(pd.Series(given, dtype=float), True, origin)
    signs = [_SIGNED.fullmatch(name) for name in given]
    pairs = [
        (sign[2], _SIGNS[sign[1]]) if sign else (name, 1.0) for name, sign in zip(given, signs, strict=True)
    ]
    pairs = list(dict.fromkeys(pairs))
    return _checked(
        pd.Series([sign for _, sign in pairs], [name for name, _ in pairs], float), any(signs), origin
    )


def _checked(weights: pd.Series, declared: bool, origin: object) -> GeneList:
    weights = weights.groupby(level=0, sort=False).sum(min_count=1)
    if not (weights.any() and np.isfinite(weights).all()):
        raise InputError(f"{origin} needs at least one gene, and finite weights that are not all 0.")
    return GeneList(weights[weights != 0], declared)


def read_gene_list(path: Path, weighted: bool = True) -> GeneList:
    """docs/several-cohorts.md shows the forms. Unless `weighted`, only the genes are read."""
    table, header, separator = _table(path)
    if len(table) == 1 and not header and not (table.shape[1] == 2 and _is_weight(table.iloc[0, 1])):
        table = table.T
    if weighted:
        (first, *others), weights = _columns(path, table, header)
    else:
        first, others, weights = (
            next((at for at in _titles(header, _GENES) if at in table), table.columns[0]),
            [],
            None,
        )
    table = table[~table[first].str.lower().isin({*NO_VALUE, "(constant)", "(intercept)", "intercept"})]
    if weights is None:
        found = gene_list(list(table[first]), path)
    else:
        found = _checked(_weights(path, table[weights], separator).set_axis(table[first]), True, path)
    return found._replace(other_ids=table[others[0]].set_axis(table[first]) if others else None)
