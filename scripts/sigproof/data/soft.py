"""SOFT family files and platform tables, read through GEOparse."""

import warnings
from pathlib import Path

import pandas as pd

from sigproof.data.characteristics import Entries, sample_table
from sigproof.data.series_matrix import SeriesMatrix, file_links, open_geo
from sigproof.errors import InputError, some

_GUARD = "_"  # in front of each id, it stops GEOparse from reading 001 as a number


def _guarded_lines(path: Path | str) -> list[str]:
    """The file's lines, with the tables' ids guarded. GEOparse would accept a table that never ends."""
    lines, end = [], ""
    with open_geo(path) as handle:
        for raw in handle:
            line = raw.decode("utf-8", "replace").rstrip("\r\n")
            if not line:
                continue
            if line == end:
                end = ""
            elif end:
                line = _GUARD + line.replace('"', "")  # a stray quote would swallow the rows after it
            elif line.startswith("!") and line.endswith("_table_begin"):
                end = line.removesuffix("begin") + "end"
            lines.append(line)
    if end:
        raise InputError(f"{path} ends before the line {end}, so it is cut short. Download it again.")
    return lines


def _table(lines: list[str]) -> pd.DataFrame:
    """The table among one record's lines, by its first column."""
    from GEOparse.GEOparse import parse_table_data

    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table: pd.DataFrame = parse_table_data([line for line in lines if line.startswith(_GUARD)])
    if table.columns.empty:
        return table
    ids = table.pop(table.columns[0]).str.removeprefix(_GUARD)
    return table.set_axis(pd.Index(ids, name="feature"))


def read_platform(path: Path | str) -> pd.DataFrame:
    """A platform record or .annot file as text, by probe. Empty for a sequencer, which has no table."""
    table = _table(_guarded_lines(path))
    return table.apply(lambda column: column.astype("string").str.replace(r"^(\d+)\.0$", r"\1", regex=True))


def _records(path: Path | str) -> dict[str, list[str]]:
    """The lines of each series, platform and sample, by accession."""
    records: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in _guarded_lines(path):
        if line.startswith("^"):
            lines = records[line.partition("=")[2].strip()] = []
        lines.append(line)
    return records


def series_platforms(path: Path | str) -> list[str]:
    """The platforms that a series record names."""
    from GEOparse.GEOparse import parse_metadata

    series = [lines for name, lines in _records(path).items() if name.startswith("GSE")]
    return [platform for lines in series for platform in parse_metadata(lines).get("platform_id", [])]


def is_family(path: Path | str) -> bool:
    with open_geo(path) as handle:
        return handle.read(20).startswith((b"^DATABASE", b"^SERIES"))


def read_family(path: Path | str, platform: str | None = None) -> SeriesMatrix:
    """The samples of one platform from a `_family.soft` file, as its series matrix would give them."""
    from GEOparse.GEOparse import parse_metadata

    records = _records(path)
    fields = {name: parse_metadata(lines) for name, lines in records.items()}
    platform_of = {name: entry["platform_id"][0] for name, entry in fields.items() if name.startswith("GSM")}
    series: Entries = next((entry for name, entry in fields.items() if name.startswith("GSE")), {})
    if not platform_of or set(series.get("sample_id", ())) - set(platform_of):
        raise InputError(f"{path} lacks samples, so it is cut short or is not a GEO family file.")
    platforms = sorted(set(platform_of.values()))
    if platform not in platforms and (platform or len(platforms) > 1):
        raise InputError(f"{path} has samples on {some(platforms, 20)}. Set `platform` to one of these.")
    platform = platform or platforms[0]

    samples = {name: fields[name] for name, used in platform_of.items() if used == platform}
    values = {name: table["VALUE"] for name in samples if "VALUE" in (table := _table(records[name]))}
    expression = pd.DataFrame(values, dtype=float).T.reindex(pd.Index(samples, name="sample"))
    files = {name: file_links(entry) for name, entry in samples.items()}
    return SeriesMatrix(expression, sample_table(samples), platform, file_links(series), files)
