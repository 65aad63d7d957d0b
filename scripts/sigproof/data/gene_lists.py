"""Reading a list of genes, which may have signs or weights."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from sigproof.data.cells import NO_VALUE, TOTAL, ambiguous_number, decimal_mark, is_number, parse_numbers
from sigproof.data.tables import Row, cleaned, file_format, open_text, open_unpacked, reading, split_rows
from sigproof.errors import InputError, some

_GENES = re.compile(
    r"(gene|hgnc|hugo|official|external|entrez|ensembl|affy)*"
    r"(genes?|symbols?|names?|ids?|features?|probes?(set)?(id)?|entrez|ensembl)"
)
_WEIGHTS = re.compile(
    r"(cox|lasso|regression)?(weights?|coeff?(icient)?s?|betas?|β)+|signs?|directions?|regulation"
)
_UNTITLED = re.compile(r"x|V1|0")  # what R and pandas write above a column without a name
_REGULATED = ("", "regulated", "-regulated", " regulated")
_SIGNS = dict.fromkeys(["+", "pos", "positive", *(f"up{end}" for end in _REGULATED)], 1.0) | dict.fromkeys(
    ["-", "−", "–", "dn", "neg", "negative", *(f"down{end}" for end in _REGULATED)], -1.0
)
_SIDES = re.compile(r"(?i)(high|low|good|poor|bad|risk|protective|(un)?favou?rable|adverse)\b.*")
_SIGNED = re.compile(r"([-+−–]) ?(\w.*)")
_NO_GENE = {*NO_VALUE, "---", "(constant)", "(intercept)", "intercept"}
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
                lines = list(file)
            if re.match(r">|#.*msigdb", "".join(lines[1:2])):  # MSigDB puts the set's name above that
                lines[:2] = "\n\n"
            lines = ["\n" if line.startswith("#") else line for line in lines]
            body = [line for line in lines if line.strip()][-20:]
            marks = [mark for mark in "\t;," if 2 * sum(mark in line for line in body) > len(body)]
            spaced = sum(
                len(cells) == 2 and (_is_weight(cells[1]) or cells[0][0] == cells[0][-1] == '"')
                for cells in map(str.split, body)
            )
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


def _holds_names(cells: pd.Series) -> bool:
    return not cells.map(_is_weight).any()


def _heading(cell: str) -> float | None:
    """The sign that a line such as `Up-regulated genes:` gives to the genes below it."""
    return _SIGNS.get(cell.lower().rstrip(":").removesuffix(" genes")) if len(cell) > 1 else None


def _is_title(cell: str) -> bool:
    return " " in cell.replace(" /// ", "") and not _heading(cell) and not _SIGNED.fullmatch(cell)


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
        if len(rows) > 1 and _UNTITLED.fullmatch("".join(rows[0][1])):
            rows = rows[1:]
        while len(rows) > 1 and _is_title(rows[0][1][0]) and " " not in rows[-1][1][0]:
            rows = rows[1:]
    if not rows:
        raise InputError(f"{path} lists no genes. Give one on each line.")
    width = max(len(cells) for _, cells in rows)
    table = pd.DataFrame(
        [cells + [""] * (width - len(cells)) for _, cells in rows], [line for line, _ in rows]
    )
    if (
        header and table.shape[1] == len(header) + 1 and (table.iloc[:, -1] != "").mean() > 0.5
    ):  # R's row names
        header = ["", *header]
    table = table.loc[:, table.any()]
    numbered = table.iloc[:, 0].tolist() in ([str(n + start) for n in range(len(table))] for start in (0, 1))
    return (
        table.iloc[:, int(numbered and min(table.shape) > 1 and _holds_names(table.iloc[:, 1])) :],
        header,
        separator,
    )


def _weights(path: Path, cells: pd.Series, separator: str) -> pd.Series:
    if (mark := decimal_mark(cells, separator)) is None:
        if any("," in cell for cell in cells):
            raise InputError(f"{path}: {ambiguous_number(cells)}")
        mark = "."  # a weight has no thousands
    cells = cells.replace(".", "0")  # as glmnet prints it
    weights = cells.str.lower().map(_SIGNS).fillna(pd.Series(parse_numbers(cells, mark)[0], cells.index))
    if (wrong := ~np.isfinite(weights)).any():
        line = wrong.idxmax()
        raise InputError(f"{path}, line {line}: {cells[line]!r} is no weight. Give a number, `up` or `down`.")
    return weights


def _columns(
    path: Path, table: pd.DataFrame, header: list[str], separator: str
) -> tuple[list[int], int | None]:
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
        if genes[0] in weights:
            refuse("it has weights and no genes")
        genes.sort(key=lambda at: table[at].map(_is_title).mean() > 0.5)  # full names match nothing
        telling = [at for at in table if at in numeric or table[at].str.fullmatch(_SIDES).all()]
        if not weights and (
            unknown := [at for at in telling if at not in genes and "".join(header[at:][:1])]
        ):
            refuse(f"the values under {header[unknown[0]]!r} may or may not be weights")
        signs = [at for at in weights if table[at].str.lower().isin({*_SIGNS, "1", "+1", "-1"}).all()]
        if len(sizes := [at for at in weights if at not in signs] or signs) > 1:
            refuse(f"{header[sizes[0]]!r} and {header[sizes[1]]!r} could both be the weights")
        if signs and sizes != signs:
            negative = [(_weights(path, table[at], separator) < 0).any() for at in (sizes[0], signs[0])]
            if negative == [False, True]:
                refuse(
                    f"{header[sizes[0]]!r} has no signs, and {header[signs[0]]!r} may or may not give them"
                )
        return genes, next(iter(sizes), None)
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
        (first, *others), weights = _columns(path, table, header, separator)
    else:
        first, others, weights = (
            next((at for at in _titles(header, _GENES) if at in table), table.columns[0]),
            [],
            None,
        )
    ids = table[[first, *others[:1]]]
    ids = ids.mask(ids.map(str.lower).isin(_NO_GENE) | ids.map(TOTAL.fullmatch).notna())
    # A probe without a symbol still counts, or the coverage would look better than it is.
    names = ids[first].where(ids[first].notna(), ids.iloc[:, -1]).dropna()
    if weights is not None:
        found = _checked(_weights(path, table[weights][names.index], separator).set_axis(names), True, path)
    elif (signs := names.map(_heading).astype(float)).notna().any():
        found = _checked(signs.ffill().fillna(1).set_axis(names)[signs.isna().to_numpy()], True, path)
    else:
        found = gene_list(list(names), path)
    return found._replace(other_ids=ids.iloc[:, 1][names.index].set_axis(names).dropna() if others else None)
