"""What the text of a cell means: missing, a number, or a name spelled another way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from sigproof.errors import some

MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "<na>", "[not available]"})
_KNOWN = (
    "available applicable reported evaluated evaluable assessed assessable determined done known recorded"
)
_NOT_KNOWN = {
    "unknown",
    "unk",
    "missing",
    "pending",
    "indeterminate",
    "discrepancy",
    "no data",
    "no information",
}
_NOT_KNOWN |= {
    denial + word for denial in ("not ", "not_", "non-", "non", "un", "in") for word in _KNOWN.split()
}
# These can be real labels (a receptor status of "-", an arm of "none"), but never a number or an event.
NO_VALUE = MISSING | {"-", "--", "–", "—", ".", "?", "??", "???", "none", "n.a.", "n.a", "n.d.", "n/d"}
NO_VALUE |= {form.format(words) for words in _NOT_KNOWN for form in ("{}", "[{}]", "({})")}
AMBIGUOUS = "could be a fraction or thousands. Save the file with decimal points and no thousands separators."
TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)

NUMBER = re.compile("[-+−]?[.,]?\\d[\\d.,' \u00a0\u202f’]*([eE][-+]?\\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_ONES = str.maketrans("23456789", "11111111")
_GROUP_MARKS = {".": ",' \u00a0\u202f’", ",": ".' \u00a0\u202f’"}


def folded(name: object) -> str:
    """A form in which names that differ only in case or stray spaces are equal."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def all_folded(names: Iterable[object]) -> list[str]:
    texts = list(map(str, names))
    plain = (joined := "".join(texts)).isascii() and joined.split() == [joined]
    return list(map(str.lower, texts) if plain else map(folded, texts))


def matching(pattern: re.Pattern[str], cells: Collection[str]) -> NDArray[np.bool_]:
    """`pattern.fullmatch` of many cells at once."""
    ignore_case = bool(pattern.flags & re.IGNORECASE)
    text = pa.array(cells, pa.string())
    found = compute.match_substring_regex(text, f"^(?:{pattern.pattern})$", ignore_case=ignore_case)
    return found.to_numpy(zero_copy_only=False)


def counted(what: str, names: Collection[object]) -> list[str]:
    """A sentence for the report that counts the names and shows the first few; none if there are none."""
    return [f"{what}: {len(names):,} ({some(names, 3)})."] if len(names) else []


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark of these cells, or None where `1,234` could be either a fraction or thousands."""
    # Most cells are alike but for their digits, so each shape is judged once.
    shapes = Counter("\0".join(cells).translate(_ONES).split("\0"))
    numbers = [cell for cell in shapes if is_number(cell)]
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    votes = {".": 0, ",": 0}
    for cell in marked:
        if not _COULD_BE_THOUSANDS.fullmatch(cell):
            last = cell[max(cell.rfind("."), cell.rfind(","))]
            votes[last if cell.count(last) == 1 else ".,".replace(last, "")] += shapes[cell]
    if any(votes.values()):
        return "," if votes[","] > votes["."] else "."
    commas = any("," in cell for cell in marked)
    # Fractions are seldom whole, so whole numbers beside "1.234" suggest thousands. A workbook's cells are typed.
    whole = {cell: shapes[cell] for cell in numbers if cell.isdigit() and cell != "0"}
    thousands = any(len(cell) == 3 for cell in whole) or sum(whole.values()) > 2
    if marked and ((thousands and (separator or commas)) or (commas and separator != ";")):
        return None
    return "," if commas else "."


def parse_numbers(cells: "pd.Series[str]", mark: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The cells as numbers, NaN where missing, and which cells are neither."""
    text = cells.astype("string[pyarrow]").fillna("").str.strip().str.replace("−", "-")
    group = f"[{_GROUP_MARKS[mark]}]"
    grouped = text.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?")
    plain = text.mask(grouped, text.str.replace(group, "", regex=True))
    valid = plain.str.fullmatch(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?")
    values = (
        plain.where(valid)
        .str.replace(",", ".")
        .astype("float64[pyarrow]")
        .to_numpy(np.float64, na_value=np.nan)
    )
    return values, ~np.isfinite(values) & ~text.str.lower().isin(NO_VALUE).to_numpy(bool)


def ambiguous_number(cells: Iterable[str]) -> str:
    """The end of a message for cells whose `decimal_mark` is None."""
    cell = next(cell for cell in cells if _COULD_BE_THOUSANDS.fullmatch(cell))
    return f"{cell!r} {AMBIGUOUS}"
