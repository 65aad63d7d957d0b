"""SOFT family files and platform tables. GEOparse reads their headers."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.data.characteristics import Entries, sample_table
from sigproof.data.series_matrix import SeriesMatrix, file_links, open_geo
from sigproof.errors import InputError, some


@dataclass
class _Record:
    """A series, platform or sample."""

    accession: str = ""
    header: list[bytes] = field(default_factory=list)
    table: bytes = b""

    def fields(self) -> Entries:
        from GEOparse.GEOparse import parse_metadata

        return parse_metadata(line.decode("utf-8", "replace") for line in self.header)

    def columns(self, wanted: Callable[[str], object], dtype: Any) -> pd.DataFrame:
        """By the table's first column. GEOparse would read the id 001 as a number, and NA as missing."""
        names = BytesIO(self.table).readline().decode("utf-8", "replace").rstrip("\r\n").split("\t")
        if names == [""]:
            return pd.DataFrame()
        chosen = [position for position, name in enumerate(names) if position and wanted(name.strip())]
        table = pd.read_csv(
            BytesIO(self.table),
            sep="\t",
            index_col=False,
            usecols=[0, *chosen],
            converters={0: str},
            dtype=dict.fromkeys(chosen, dtype),
            quoting=csv.QUOTE_NONE,
            encoding_errors="replace",
        )
        table.columns = table.columns.str.strip()
        return table.set_axis(pd.Index(table.pop(table.columns[0]), name="feature"))


def _table(handle: BufferedIOBase, end: bytes, path: Path | str) -> bytes:
    """GEOparse would accept a table that never ends, and let a stray quote swallow the rows after it."""
    lines: list[bytes] = []
    for line in handle:
        if line.startswith(end):
            return b"".join(lines).replace(b'"', b"").lstrip(b"\r\n")
        lines.append(line)
    raise InputError(f"{path} ends before the line {end.decode()}, so it is cut short. Download it again.")


def _records(path: Path | str) -> Iterator[_Record]:
    """One at a time, as a family file can be gigabytes of text."""
    record = _Record()
    with open_geo(path) as handle:
        for line in handle:
            if line.startswith(b"^"):
                yield record
                record = _Record(line.partition(b"=")[2].strip().decode("utf-8", "replace"))
            elif line.startswith(b"!") and b"=" not in line and line.rstrip().endswith(b"_table_begin"):
                record.table = _table(handle, line.rstrip().removesuffix(b"begin") + b"end", path)
            else:
                record.header.append(line)
    yield record


def read_platform(path: Path | str, wanted: Callable[[str], object] = bool) -> pd.DataFrame:
    """The wanted columns of a platform record or .annot file as text, by probe. Empty for a sequencer."""
    return next((record for record in _records(path) if record.table), _Record()).columns(wanted, "string")


def series_platforms(path: Path | str) -> list[str]:
    """The platforms that a series record names."""
    series = [record.fields() for record in _records(path) if record.accession.startswith("GSE")]
    return [platform for fields in series for platform in fields.get("platform_id", [])]


def is_family(path: Path | str) -> bool:
    with open_geo(path) as handle:
        return handle.read(20).startswith((b"^DATABASE", b"^SERIES"))


def _sample_values(record: _Record, path: Path | str) -> pd.Series | None:
    try:
        return record.columns("VALUE".__eq__, float).get("VALUE")
    except ValueError as error:
        raise InputError(
            f"{path}: a value of {record.accession} is not a number ({error}). Empty it."
        ) from None


def read_family(path: Path | str, platform: str | None = None) -> SeriesMatrix:
    """The samples of one platform from a `_family.soft` file, as its series matrix would give them."""
    series: Entries = {}
    fields: dict[str, Entries] = {}
    values: dict[str, pd.Series] = {}
    for record in _records(path):
        if record.accession.startswith("GSE"):
            series = series or record.fields()
        elif record.accession.startswith("GSM"):
            fields[record.accession] = record.fields()
            if (column := _sample_values(record, path)) is not None:
                last = next(reversed(values.values()), column).index  # samples share one list of probes
                values[record.accession] = column.set_axis(last) if last.equals(column.index) else column
    platform_of = {name: entry["platform_id"][0] for name, entry in fields.items() if "platform_id" in entry}
    if not platform_of or set(series.get("sample_id", ())) - set(platform_of):
        raise InputError(f"{path} lacks samples, so it is cut short or is not a GEO family file.")
    platforms = sorted(set(platform_of.values()))
    if platform not in platforms and (platform or len(platforms) > 1):
        raise InputError(f"{path} has samples on {some(platforms, 20)}. Set `platform` to one of these.")
    platform = platform or platforms[0]

    samples = {name: fields[name] for name, used in platform_of.items() if used == platform}
    values = {name: column for name, column in values.items() if name in samples}
    expression = pd.DataFrame(values, dtype=float).T.reindex(pd.Index(samples, name="sample"))
    files = {name: file_links(entry) for name, entry in samples.items()}
    return SeriesMatrix(expression, sample_table(samples), platform, file_links(series), files)
