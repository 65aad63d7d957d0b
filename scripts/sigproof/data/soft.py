"""SOFT family files and platform tables. GEOparse reads their headers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import dropwhile
from pathlib import Path

import pandas as pd

from sigproof.data.characteristics import Entries, sample_table
from sigproof.data.series_matrix import SeriesMatrix, file_links, geo_lines, open_geo, table_lines
from sigproof.data.tables import Table
from sigproof.data.text_matrix import read_values
from sigproof.errors import InputError, some


@dataclass
class _Record:
    """A series, platform or sample."""

    accession: str = ""
    header: list[str] = field(default_factory=list)
    table: list[str] = field(default_factory=list)
    table_line: int = 0

    def fields(self) -> Entries:
        from GEOparse.GEOparse import parse_metadata

        return parse_metadata(self.header)

    def columns(self) -> list[str]:
        return [name.strip() for name in self.table[0].split("\t")] if self.table else []


def _records(path: Path | str) -> Iterator[_Record]:
    """One at a time, as a family file can be gigabytes of text.

    GEOparse would accept a table that never ends, let a stray quote swallow rows, and read the id 001 as a number.
    """
    record, lines, number = _Record(), geo_lines(path), 0
    for line in lines:
        number += 1
        if line.startswith("^"):
            yield record
            record = _Record(line.partition("=")[2].strip())
        elif line.startswith("!") and "=" not in line and line.rstrip().endswith("_table_begin"):
            end = line.rstrip().removesuffix("begin") + "end"
            rows = [row.replace('"', "") for row in table_lines(lines, end, path)]
            record.table = list(dropwhile(str.isspace, rows))
            number += len(rows) + 1
            record.table_line = number - len(record.table)
        else:
            record.header.append(line)
    yield record


def read_platform(path: Path | str, wanted: Callable[[str], object] = bool) -> pd.DataFrame:
    """The wanted columns of a platform record or .annot file as text, by probe. Empty for a sequencer."""
    record = next((record for record in _records(path) if record.table), None)
    if record is None:
        return pd.DataFrame()
    chosen = [position for position, name in enumerate(record.columns()) if position and wanted(name)]
    table = pd.read_csv(
        BytesIO("".join(record.table).encode()),
        sep="\t",
        index_col=False,
        usecols=[0, *chosen],
        converters={0: str},
        dtype=dict.fromkeys(chosen, "string"),
    )
    table.columns = table.columns.str.strip()
    return table.set_axis(pd.Index(table.pop(table.columns[0]), name="feature"))


def series_platforms(path: Path | str) -> list[str]:
    """The platforms that a series record names."""
    series = [record.fields() for record in _records(path) if record.accession.startswith("GSE")]
    return [platform for fields in series for platform in fields.get("platform_id", [])]


def is_family(path: Path | str) -> bool:
    with open_geo(path) as handle:
        return handle.read(20).startswith((b"^DATABASE", b"^SERIES"))


def _sample_values(record: _Record, path: Path | str) -> pd.Series | None:
    if "VALUE" not in (names := record.columns())[1:]:
        return None
    table = Table(Path(path), "\t", record.table_line, names)
    matrix = read_values(table, 0, [names.index("VALUE", 1)], lambda: iter(record.table[1:]))
    return pd.Series(matrix.values[:, 0], pd.Index(matrix.rows, object, name="feature"))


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
