"""Finding a GEO series' files, and reading values that are deposited beside an empty matrix."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sigproof.data.aliases import samples_by_name
from sigproof.data.characteristics import FIELDS
from sigproof.data.expression import read_expression
from sigproof.data.sample_files import read_sample_file
from sigproof.data.series_matrix import SeriesMatrix, read_series_matrix
from sigproof.data.soft import series_platforms
from sigproof.datasets.download import DownloadError, Downloads, NotFound, geo_record_url, geo_url
from sigproof.datasets.mismatch import BLANK, Mismatch
from sigproof.errors import InputError, some

NCBI = "ncbi"  # as a `supplement`: the counts that NCBI itself makes for human RNA-seq
_TABLE_FILE = re.compile(r"\.(csv|tsv|txt|tab|counts?|xlsx?|sf|results)(\.gz)?$", re.IGNORECASE)
_COUNTS_BY_PREFERENCE = (
    "raw.*count|count.*raw",
    "^(?!.*(norm|tpm|pkm|cpm)).*count",
    r"genes\.(results|sf)|ReadsPerGene",  # beside the same sample's transcripts
)


class Supplement(NamedTuple):
    route: str
    files: Path | dict[str, Path]  # one table, or a file by sample


def _several_platforms(series: str, downloads: Downloads) -> list[str]:
    try:
        platforms = series_platforms(downloads.fetch_first(geo_record_url(series, "brief"), patient=False))
    except InputError:
        return []
    return platforms if len(platforms) > 1 else []


def _matrix_file(series: str, platform: str | None, downloads: Downloads) -> Path:
    stems = [series, f"{series}-{platform}"] if platform else [series]
    urls = [geo_url(series, "matrix", f"{stem}_series_matrix.txt.gz") for stem in stems]
    try:
        return downloads.fetch_first(*urls, patient=False)
    except DownloadError:  # before waiting for the server, see whether the file can exist at all
        platforms = _several_platforms(series, downloads)
    if platforms and platform not in platforms:
        raise Mismatch(
            f"{series} has samples on several platforms: {some(platforms, 20)}. Set `platform` to one of these.",
            {"platform": " OR ".join(platforms)},
        )
    return downloads.fetch_first(*urls)


def read_series(
    series: str, platform: str | None, downloads: Downloads, preview: bool = False
) -> SeriesMatrix:
    matrix = read_series_matrix(_matrix_file(series, platform, downloads), preview)
    if platform and matrix.platform != platform:
        raise Mismatch(
            f"{series} is on {matrix.platform}, not {platform}. Correct `platform`, or leave it out.",
            {"platform": matrix.platform},
        )
    return matrix


def _tables_like(pattern: str, links: list[str]) -> list[str]:
    names = {link: link.rpartition("/")[2] for link in links}
    return [
        link for link, name in names.items() if _TABLE_FILE.search(name) and re.search(pattern, name, re.I)
    ]


def _ncbi_counts(series: str, downloads: Downloads, patient: bool) -> Supplement:
    query = f"type=rnaseq_counts&acc={series}&format=file&file={series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    path = downloads.fetch_first(f"https://www.ncbi.nlm.nih.gov/geo/download/?{query}", patient=patient)
    return Supplement("counts made by NCBI, not by the authors", path)


def supplement(series: str, matrix: SeriesMatrix, part: str | None, downloads: Downloads) -> Supplement:
    """The files whose name holds `part`, or else those named most like raw counts, or else NCBI's own counts."""
    if part and part.casefold() == NCBI:
        return _ncbi_counts(series, downloads, True)
    for pattern in [re.escape(part)] if part else (*_COUNTS_BY_PREFERENCE, ""):
        whole = _tables_like(pattern, matrix.series_files)
        own = {sample: _tables_like(pattern, links) for sample, links in matrix.sample_files.items()}
        single = {sample: links[0] for sample, links in own.items() if len(links) == 1}
        if 2 * len(single) > len(own) and not (whole and pattern):
            files = {sample: downloads.fetch(link) for sample, link in single.items()}
            return Supplement("supplementary files, one for each sample", files)
        if len(whole) == 1:
            return Supplement("supplementary table", downloads.fetch(whole[0]))
        if whole:
            break
    links = [*matrix.series_files, *next(iter(matrix.sample_files.values()), [])]
    if not part and not _tables_like("", links):
        try:
            return _ncbi_counts(series, downloads, False)
        except NotFound:
            pass
    names = [link.rpartition("/")[2] for link in links]
    raise Mismatch(
        f"The matrix of {series} has no values, and it is not clear which supplementary table has them "
        f"(found: {some(names, 20) or 'none'}). Set `supplement` to part of its name, or to {NCBI} for NCBI's own "
        "counts, or prepare a table of features × samples and give it under `expression`.",
        {"supplement": BLANK},
    )


def by_sample_id(values: pd.DataFrame, samples: pd.DataFrame, path: Path) -> pd.DataFrame:
    """`values` under GSM ids, matched through the ids, titles or descriptions."""
    sample_of = samples_by_name(values.index, samples.filter(FIELDS))
    if 2 * len(sample_of) <= min(len(values), len(samples)):
        raise Mismatch(
            f"The columns of {path} ({some(values.index)}) do not match the samples' ids, descriptions or titles. "
            "Rename them to GSM ids in a copy, and give it under `expression`. For human RNA-seq, NCBI's own counts "
            "may serve instead.",
            {"supplement": NCBI},
            samples,
        )
    return values.loc[list(sample_of)].rename(index=sample_of).rename_axis("sample")


def _one_samples_values(path: Path) -> pd.Series:
    try:
        matrix = read_sample_file(path)
    except InputError as error:
        raise Mismatch(str(error), {"supplement": NCBI}) from None
    values = pd.Series(matrix.values[:, 0], matrix.rows).dropna()
    return values[~values.index.str.match("N_[a-z]|__")].groupby(level=0, sort=False).sum()


def read_supplement(files: Path | Mapping[str, Path], samples: pd.DataFrame) -> pd.DataFrame:
    if isinstance(files, Path):
        return by_sample_id(read_expression(files), samples, files)
    table = pd.DataFrame({sample: _one_samples_values(path) for sample, path in files.items()}, dtype=float)
    return table.T.rename_axis(index="sample", columns="feature")


def cel_files(matrix: SeriesMatrix, downloads: Downloads) -> dict[str, Path]:
    """Each sample's CEL file, or nothing unless every sample has one."""
    links = {
        sample: [link for link in files if re.search(r"\.cel(\.gz)?$", link, re.IGNORECASE)]
        for sample, files in matrix.sample_files.items()
    }
    return (
        {sample: downloads.fetch(found[0]) for sample, found in links.items()} if all(links.values()) else {}
    )
