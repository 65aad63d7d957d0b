"""A dataset's expression values and its samples' raw keys, before any column is named."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.expression import read_expression
from sigproof.data.tables import read_table
from sigproof.datasets import arrayexpress, geo, gse55145, ubels
from sigproof.datasets.columns import named_columns
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import Dataset
from sigproof.errors import InputError, some

SummariseCel = Callable[[list[Path], Path], pd.DataFrame]  # CEL files and a CDF → samples × probe sets
LARGEST_LOG2 = 64


@dataclass(frozen=True)
class Source:
    expression: pd.DataFrame | None  # may lack some of the samples
    keys: pd.DataFrame
    route: str
    platform: str | None = None
    row_names: pd.DataFrame | None = None  # by feature: columns of which one may name its gene


def _cdf(spec: Dataset, downloads: Downloads) -> Path:
    return spec.cdf_file or downloads.fetch(spec.cdf)


def _extra_cel_files(downloads: Downloads) -> dict[str, Path]:
    patients = ubels.survival_table(downloads).index
    return arrayexpress.etabm1138_cel_files(patients[~patients.str.startswith("GSM")], downloads)


def _mas5(files: Mapping[str, Path], cdf: Path, summarise: SummariseCel | None) -> pd.DataFrame:
    if summarise is None:
        raise TypeError("A dataset that starts from CEL files needs `summarise_cel`.")
    return summarise(list(files.values()), cdf).set_axis(pd.Index(files, name="sample"))


def download_values(spec: Dataset, downloads: Downloads) -> str | None:
    """Fetch what `public_source` reads, and return the platform whose probes the features are."""
    platform = spec.platform
    if spec.reader == "emtab4032":
        arrayexpress.emtab4032_files(downloads, spec.expression)
    for series in spec.geo:
        matrix = geo.read_series(series, spec.platform, downloads, preview=True)
        platform = spec.platform if matrix.expression.columns.empty else matrix.platform
        if spec.mas5_from_cel and geo.cel_files(matrix, downloads):
            _cdf(spec, downloads)
        elif matrix.expression.columns.empty and not spec.expression:
            geo.supplement(series, matrix, spec.supplement, downloads)
    if spec.etabm1138:
        _extra_cel_files(downloads)
        _cdf(spec, downloads)
    return platform


def _series(series: str, spec: Dataset, downloads: Downloads, summarise: SummariseCel | None) -> Source:
    matrix = geo.read_series(series, spec.platform, downloads, preview=bool(spec.expression))
    samples, has_values = matrix.samples, not matrix.expression.columns.empty
    if spec.expression:
        route = f"{series} with the values of {spec.expression.name}"
        platform = matrix.platform if has_values else spec.platform
        return Source(geo.read_supplement(spec.expression, samples), samples, route, platform)
    if spec.mas5_from_cel and (files := geo.cel_files(matrix, downloads)):
        expression = _mas5(files, _cdf(spec, downloads), summarise)
        return Source(expression, samples, f"{series} MAS5 from CEL files", matrix.platform)
    if has_values:
        return Source(matrix.expression, samples, f"{series} matrix", matrix.platform)
    route, found = geo.supplement(series, matrix, spec.supplement, downloads)
    if spec.reader == "gse55145" and isinstance(found, Path):
        values, names = gse55145.read_table(found)
        return Source(
            geo.by_sample_id(values, samples, found), samples, f"{series} {route}", matrix.platform, names
        )
    return Source(geo.read_supplement(found, samples), samples, f"{series} {route}", spec.platform)


def _on_log2_scale(values: pd.DataFrame) -> pd.DataFrame:
    numbers = values.to_numpy()
    if np.nanmax(numbers) <= LARGEST_LOG2:
        return values
    floored = np.maximum(numbers, numbers.min(where=numbers > 0, initial=np.inf))
    return pd.DataFrame(np.log2(floored, out=floored), values.index, values.columns, copy=False)


def _pooled(parts: Mapping[str, Source]) -> Source:
    """The features that all parts share, on the log2 scale. The key `series` says where a sample is from."""
    keys = pd.concat(part.keys.assign(series=name) for name, part in parts.items())
    expression = pd.concat((_on_log2_scale(part.expression) for part in parts.values()), join="inner")
    if keys.index.has_duplicates:
        raise InputError(f"{some(parts)} cannot be pooled, since they share samples.")
    route = " + ".join(part.route for part in parts.values())
    return Source(expression, keys, route, next(iter(parts.values())).platform)


def public_source(spec: Dataset, downloads: Downloads, summarise: SummariseCel | None) -> Source:
    if spec.reader == "emtab4032":
        route = f"with the values of {spec.expression.name}" if spec.expression else "processed files"
        return Source(
            *arrayexpress.emtab4032(downloads, spec.expression), f"E-MTAB-4032 {route}", spec.platform
        )
    parts = {series: _series(series, spec, downloads, summarise) for series in spec.geo}
    if spec.mas5_from_cel and not any("CEL" in part.route for part in parts.values()):
        raise InputError(
            f"GEO has no CEL file for some samples of {some(spec.geo)}. Set `mas5_from_cel: false`."
        )
    if spec.etabm1138:
        extra = _mas5(_extra_cel_files(downloads), _cdf(spec, downloads), summarise)
        parts["E-TABM-1138"] = Source(
            extra, pd.DataFrame(index=extra.index), "E-TABM-1138 MAS5 from CEL files"
        )
    return _pooled(parts) if len(parts) > 1 else parts[spec.geo[0]]


def supplied_source(spec: Dataset, expression_file: Path, samples_file: Path) -> Source:
    """The user's tables. The sample table may hold other cohorts too, as the DREAM challenge's does."""
    table = read_table(samples_file)
    rule = spec.supplied_columns.get("sample")
    named = named_columns(table, {"sample": rule}, str(samples_file)).table if rule else table
    ids = named.iloc[:, 0] if len(named.columns) else table.iloc[:, 0]
    expression = read_expression(expression_file, samples=list(ids.dropna()))
    keys = table.set_axis(pd.Index(ids, name="sample"))[ids.isin(expression.index).to_numpy()]
    if keys.empty:
        raise InputError(
            f"No sample of {samples_file} ({some(ids, 3)}) is in {expression_file} ({some(expression.index, 3)})."
        )
    if keys.index.has_duplicates:
        raise InputError(f"{samples_file} has several rows for {some(keys.index[keys.index.duplicated()])}.")
    return Source(expression, keys, f"user's files ({expression_file.name}, {samples_file.name})")
