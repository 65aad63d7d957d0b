"""R's .rds and .RData files. They are parsed and never evaluated, and only their tables are converted."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, parse_data
from scipy.sparse import csc_array

from sigproof.data.matrix import Matrix, check_size, choose_layer, dense, frame_matrix
from sigproof.data.tables import open_unpacked
from sigproof.errors import InputError, some

MAX_BYTES = 3 * 2**30  # unpacked; parsing takes four times as much memory
_DEEPEST_LIST = 2
_VECTORS = ("STR", "REAL", "INT", "LGL")
_SECONDS_IN = {"Date": 86_400, "POSIXct": 1}


class _Object:
    """A parsed object. Its attributes include the slots of an S4 class."""

    def __init__(self, parsed: RObject) -> None:
        parsed = parsed.referenced_object or parsed
        self.type, self.value = parsed.info.type.name, parsed.value
        self.attributes = _pairs(parsed.attributes)

    def __getitem__(self, attribute: str) -> "_Object":
        return _Object(self.attributes[attribute])

    def texts(self, attribute: str) -> list[str]:
        return _texts(self[attribute]) if attribute in self.attributes else []

    def members(self) -> dict[str, "_Object"]:
        """Of a list, an environment, or Bioconductor's wrapper of one."""
        if self.type == "S4":
            inner = [name for name in ("listData", "data", ".xData") if name in self.attributes]
            members = self[inner[0]].members() if inner else {}
            return members[".->data"].members() if ".->data" in members else members
        if self.type == "VEC":
            names = self.texts("names") or [""] * len(self.value)
            return {
                name or str(n): _Object(item)
                for n, (name, item) in enumerate(zip(names, self.value, strict=True), 1)
            }
        chains = [self.value.frame, *(self.value.hash_table.value or ())] if self.type == "ENV" else []
        return {name: _Object(item) for chain in chains for name, item in _pairs(chain).items()}

    @property
    def is_frame(self) -> bool:
        return "data.frame" in self.texts("class") or "nrows" in self.attributes

    @property
    def shape(self) -> list[int]:
        """Empty for what is no table."""
        if self.is_frame:
            columns = list(self.members().values())
            return [
                max((len(column.value) for column in columns if column.type in _VECTORS), default=0),
                len(columns),
            ]
        if self.texts("class") == ["dgCMatrix"]:
            return self["Dim"].value.tolist()
        is_matrix = self.type in ("REAL", "INT") and "dim" in self.attributes and len(self["dim"].value) == 2
        return self["dim"].value.tolist() if is_matrix else []


def _text(char: RObject) -> str:
    return str(convert_char(char, default_encoding="utf-8") or "").strip()


def _texts(vector: _Object) -> list[str]:
    return list(map(_text, vector.value)) if vector.type == "STR" else []


def _pairs(chain: RObject | None) -> dict[str, RObject]:
    pairs = {}
    while chain is not None and chain.info.type.name == "LIST" and chain.tag:
        pairs[_text(_Object(chain.tag).value)], chain = chain.value
    return pairs


def _numbers(vector: _Object) -> np.ndarray:
    return np.ma.filled(vector.value.astype(np.float64, copy=False), np.nan)


def _column(vector: _Object) -> Any:
    if vector.type == "STR":
        return _texts(vector)
    numbers = pd.Series(_numbers(vector))
    if vector.type == "LGL" or "levels" in vector.attributes:
        labels = (
            {0: "FALSE", 1: "TRUE"} if vector.type == "LGL" else dict(enumerate(vector.texts("levels"), 1))
        )
        return numbers.map(labels).astype(object)
    for kind in _SECONDS_IN.keys() & set(vector.texts("class")):
        # Rounded, as midnight in the clinic is another hour in UTC.
        return pd.to_datetime(numbers * _SECONDS_IN[kind], unit="s", errors="coerce").dt.round("D").dt.date
    return numbers.astype(int) if vector.type == "INT" and numbers.notna().all() else numbers


def _frame(table: _Object) -> pd.DataFrame:
    """Its plain columns. R's own numbering of the rows is no index."""
    stored = table["listData"] if table.type == "S4" else table
    columns = zip(stored.texts("names"), map(_Object, stored.value), strict=False)
    plain = [(name, column) for name, column in columns if column.type in _VECTORS and not column.shape]
    rows = table.texts("row.names") or table.texts("rownames")
    if not rows and "row.names" in table.attributes and not np.ma.is_masked(table["row.names"].value):
        rows = table["row.names"].value.tolist()
    frame = pd.DataFrame(dict(enumerate(_column(column) for _, column in plain)), range(len(rows)) or None)
    return frame.set_axis([name for name, _ in plain], axis=1).set_axis(rows or frame.index)


class _Table(NamedTuple):
    values: _Object
    samples: _Object | None = None  # of an ExpressionSet or SummarizedExperiment
    features: list[str] | None = None
    usual: bool = True  # of an object's several assays


def _tables(name: str, found: _Object, depth: int = 0) -> Iterator[tuple[str, _Table]]:
    prefix = f"{name}$" * bool(name)
    if "assayData" in found.attributes:
        for assay, values in found["assayData"].members().items():
            yield prefix + assay, _Table(values, found["phenoData"]["data"], None, assay == "exprs")
    elif {"assays", "colData"} <= found.attributes.keys():
        ranges = found["rowRanges"] if "rowRanges" in found.attributes else found
        named = next(
            (ranges[slot] for slot in ("partitioning", "ranges") if slot in ranges.attributes), found
        )
        for position, (assay, values) in enumerate(found["assays"].members().items()):
            yield prefix + assay, _Table(values, found["colData"], named.texts("NAMES"), position == 0)
    elif found.shape:
        yield name or "values", _Table(found)
    elif found.type == "VEC" and depth < _DEEPEST_LIST:
        for member, inner in found.members().items():
            yield from _tables(prefix + member, inner, depth + 1)


@contextmanager
def _opened(path: Path) -> Iterator[dict[str, _Table]]:
    way_out = "In R, save the matrix, data frame, ExpressionSet or SummarizedExperiment alone, with saveRDS."
    with open_unpacked(path) as file:
        file.seek(MAX_BYTES)
        if file.read(1):
            raise InputError(
                f"{path} is too large: over {MAX_BYTES // 2**30} GB unpacked. Save one assay alone."
            )
    with open_unpacked(path) as file, warnings.catch_warnings(action="ignore"):
        try:
            top = parse_data(file.read()).object
            objects = {name: _Object(item) for name, item in (_pairs(top) or {"": top}).items()}
            tables = {
                key: table for pair in objects.items() for key, table in _tables(*pair) if table.values.shape
            }
            if not tables:
                kinds = [kind for found in objects.values() for kind in found.texts("class")[:1]]
                raise InputError(
                    f"{path} holds {some(kinds) or 'R objects'}, and no table that is read. {way_out}"
                )
            yield tables
        except (InputError, MemoryError):
            raise
        except Exception as error:  # rdata has no error of its own
            raise InputError(
                f"{path} is damaged, or holds what only R can read ({error!r}). {way_out}"
            ) from None


def _chosen(path: Path, tables: dict[str, _Table], layer: str | None, notes: list[str]) -> str:
    """Unasked: the one matrix or experiment, or the one named counts. A smaller data frame describes the samples."""
    sizes = {name: prod(table.values.shape) for name, table in tables.items() if table.usual}
    frames = sorted(
        (n for n in sizes if tables[n].values.is_frame and not tables[n].samples), key=sizes.__getitem__
    )
    likely = [name for name in sizes if name not in frames]
    likely += [name for name in frames[1:] or frames if all(sizes[name] > sizes[other] for other in likely)]
    if layer is None and not any(tables[name].samples for name in likely):
        likely = [name for name in likely if name.rpartition("$")[2] == "counts"] or likely
    elif layer and layer not in tables:
        likely = [name for name in sizes if name.startswith(f"{layer}$")]
        likely = likely or [name for name in tables if name.endswith(f"${layer}")]
    return choose_layer(
        path, likely[0] if len(likely) == 1 and layer not in tables else layer, list(tables), notes
    )


def read_values(path: Path, layer: str | None, notes: list[str]) -> Matrix:
    with _opened(path) as tables:
        values, samples, features, _ = tables[_chosen(path, tables, layer, notes)]
        shape = values.shape
        check_size(path, *(shape[::-1] if samples else sorted(shape)))
        if values.is_frame and not samples:
            return frame_matrix(path, _frame(values))
        if values.is_frame:
            frame = _frame(values)
            numbers, rows, columns = (
                frame.to_numpy(np.float64),
                values.texts("row.names"),
                list(frame.columns),
            )
        else:
            if values.type == "S4":
                numbers = dense(csc_array(tuple(values[slot].value for slot in "xip"), shape))
            else:
                numbers = _numbers(values).reshape(shape, order="F")
            names = [values[key].value for key in ("dimnames", "Dimnames") if key in values.attributes]
            rows, columns = [_texts(_Object(side)) for side in names[0]] if names else ([], [])
        if samples:
            rows, columns = features or rows, samples.texts("rownames") or columns
        if [len(rows), len(columns)] != shape:
            raise InputError(
                f"{path} has no names for its rows or columns. Set `dimnames` in R, and save it again."
            )
    return Matrix(numbers, rows, list(range(1, len(rows) + 1)), columns, "feature" if samples else "", [])


def read_samples(path: Path, layer: str | None) -> pd.DataFrame:
    """The chosen experiment's samples, or else the data frame beside the values, or else the values' own."""
    with _opened(path) as tables:
        frames = [name for name, table in tables.items() if table.values.is_frame and not table.samples]
        if len(frames) != 1 or any(table.samples for table in tables.values()):
            chosen = _chosen(path, tables, layer, []) if frames or len(tables) > 1 else next(iter(tables))
            if samples := tables[chosen].samples:
                return _frame(samples).rename(index=str).rename_axis("sample")
            frames = [name for name in frames if name != chosen]
            frames = [name for name in frames if name.rpartition("$")[2] == "samples"] or frames
        if len(frames) != 1:
            raise InputError(
                f"{path} holds {'the data frames ' + some(frames) if frames else 'no data frame'} to describe its "
                "samples. Give `samples` a file of its own."
            )
        return _frame(tables[frames[0]].values)
