"""Finding a GEO series' files, and reading values that are deposited beside an empty matrix."""

import logging
import re
from pathlib import Path

import pandas as pd

from sigproof.data.characteristics import FIELDS
from sigproof.data.expression import read_expression
from sigproof.data.series_matrix import SeriesMatrix, read_series_matrix
from sigproof.data.soft import series_platforms
from sigproof.datasets.download import Downloads, NotFound, geo_record_url, geo_url
from sigproof.datasets.matching import samples_by_name
from sigproof.errors import InputError, some

_TABLE_FILE = re.compile(r"\.(csv|tsv|txt|tab|xlsx?)(\.gz)?$", re.IGNORECASE)
_COUNTS_BY_PREFERENCE = ("raw.*count|count.*raw", "^(?!.*(norm|tpm|pkm|cpm)).*count", "")

logger = logging.getLogger(__name__)


def _matrix_file(series: str, platform: str | None, downloads: Downloads) -> Path:
    stems = [series, f"{series}-{platform}"] if platform else [series]
    try:
        return downloads.fetch_first(
            *(geo_url(series, "matrix", f"{stem}_series_matrix.txt.gz") for stem in stems)
        )
    except NotFound as absent:
        try:
            platforms = series_platforms(downloads.fetch(geo_record_url(series, "brief")))
        except InputError:
            raise absent from None
        if len(platforms) < 2 or platform in platforms:
            raise
        raise InputError(
            f"{series} has samples on several platforms: {some(platforms, 20)}. Set `platform` to one of these."
        ) from None


def read_series(
    series: str, platform: str | None, downloads: Downloads, preview: bool = False
) -> SeriesMatrix:
    matrix = read_series_matrix(_matrix_file(series, platform, downloads), preview)
    if platform and matrix.platform != platform:
        raise InputError(
            f"{series} is on {matrix.platform}, not {platform}. Correct `platform`, or leave it out."
        )
    return matrix


def supplement_file(series: str, matrix: SeriesMatrix, part: str | None, downloads: Downloads) -> Path:
    """The series' table whose name holds `part`, or else the one that is named like raw counts."""
    links = {link.rpartition("/")[2]: link for link in matrix.series_files}
    for pattern in [re.escape(part)] if part else _COUNTS_BY_PREFERENCE:
        names = [
            name for name in links if _TABLE_FILE.search(name) and re.search(pattern, name, re.IGNORECASE)
        ]
        if len(names) == 1:
            return downloads.fetch(links[names[0]])
        if names:
            break
    raise InputError(
        f"The matrix of {series} has no values, and it is not clear which supplementary table has them "
        f"(found: {some(links, 20) or 'none'}). Set `supplement` to part of its name, or prepare a table of "
        "features × samples and give it under `expression`."
    )


def by_sample_id(values: pd.DataFrame, samples: pd.DataFrame, path: Path) -> pd.DataFrame:
    """`values` under GSM ids, matched through the ids, titles or descriptions."""
    sample_of = samples_by_name(values.index, samples[list(FIELDS)])
    lacking = samples.index.difference(list(sample_of.values()))
    if 2 * len(sample_of) <= min(len(values), len(samples)):
        raise InputError(
            f"The columns of {path} ({some(values.index)}) do not match the samples' ids, descriptions or titles "
            f"({some(samples['title'])}). Rename them to GSM ids in a copy, and give it under `expression`."
        )
    if len(lacking):
        logger.warning("%s has no column for %s, so these samples are left out.", path.name, some(lacking))
    return values.loc[list(sample_of)].rename(index=sample_of).rename_axis("sample")


def read_counts(path: Path, samples: pd.DataFrame) -> pd.DataFrame:
    return by_sample_id(read_expression(path), samples, path)


def read_gse55145(path: Path, samples: pd.DataFrame) -> pd.DataFrame:
    """Four lines precede the header. Rows take the name of their U133 Plus 2.0 probe set, which has genes."""
    table = pd.read_csv(path, sep="\t", skiprows=4, index_col=0, low_memory=False)
    numbers = table.columns.str.extract(r"(ifm67_\d+)", expand=False)
    if "u133pl2_id" not in table or numbers.isna().all():
        raise InputError(
            f"{path} needs the columns u133pl2_id and ifm67_…; it has {some(table.columns, 20)}."
        )
    probes = table["u133pl2_id"].astype(str).str.extract(r"(\d+(?:_[a-z])?_at)", expand=False)
    features = probes.where(probes.notna() & ~probes.duplicated(), table.index.astype(str))
    values = table.loc[:, numbers.notna()].astype(float).T.set_axis(numbers.dropna())
    return by_sample_id(values.set_axis(pd.Index(features, name="feature"), axis=1), samples, path)


def cel_files(matrix: SeriesMatrix, downloads: Downloads) -> dict[str, Path]:
    """Each sample's CEL file, or nothing unless every sample has one."""
    links = {
        sample: [link for link in files if re.search(r"\.cel(\.gz)?$", link, re.IGNORECASE)]
        for sample, files in matrix.sample_files.items()
    }
    return (
        {sample: downloads.fetch(found[0]) for sample, found in links.items()} if all(links.values()) else {}
    )
