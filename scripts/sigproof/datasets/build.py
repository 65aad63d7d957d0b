"""Downloading a dataset, and building its expression and sample tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.characteristics import FIELDS
from sigproof.data.tables import read_table
from sigproof.datasets import emc92, gse24080, ubels
from sigproof.datasets.annotation import prefetch_symbols, symbols_of
from sigproof.datasets.columns import check_counts, having, named_columns, overview
from sigproof.datasets.download import Downloads
from sigproof.datasets.matching import samples_by_name
from sigproof.datasets.sources import (
    Source,
    SummariseCel,
    download_values,
    public_source,
    supplied_source,
)
from sigproof.datasets.spec import Dataset
from sigproof.errors import InputError, some

# Each table is joined on the key that its index is named after. Samples that it lacks are left out.
_TABLES: dict[str, tuple[Callable[[Downloads], pd.DataFrame], str]] = {
    "ubels": (ubels.survival_table, "Ubels' outcome table"),
    "emc92_arrays": (emc92.training_table, "EMC-92's training patients"),
    "gse24080_sheet": (gse24080.clinical_table, "clinical spreadsheet"),
}


@dataclass(frozen=True)
class Built:
    expression: pd.DataFrame | None  # samples × features, in the order of `samples`
    samples: pd.DataFrame
    source: str  # the route taken, for the ledger
    splits: pd.DataFrame | None = None
    platform: str | None = None  # for `symbols_of`; None once the features are genes


def _require_available(spec: Dataset) -> None:
    if reason := spec.unavailable():
        raise InputError(f"This dataset {reason}")


def download_dataset(spec: Dataset, downloads: Downloads) -> None:
    """Fetch all that `build_dataset` needs, so that it then works offline."""
    _require_available(spec)
    platform = None
    if not spec.supplied:
        platform = download_values(spec, downloads)
        for name in spec.tables:
            _TABLES[name][0](downloads)
    if spec.folds:
        ubels.published_splits(spec.folds, downloads)
    if spec.genes:
        prefetch_symbols(downloads, platform)


def _with_tables(spec: Dataset, downloads: Downloads, summarise: SummariseCel | None) -> Source:
    source = public_source(spec, downloads, summarise) if spec.geo or spec.reader else None
    tables = [_TABLES[name][0](downloads) for name in spec.tables]
    keys = source.keys if source else tables.pop(0)
    for table in tables:
        keys = keys.join(table, on=table.index.name, how="inner", lsuffix=" (GEO)")
    routes = [_TABLES[name][1] for name in spec.tables]
    if source is None:
        return Source(None, keys, ", ".join(routes))
    return replace(source, keys=keys, route=", ".join([source.route, *routes]))


def _with_labels(keys: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The columns of the user's table join the source's keys, and replace those of the same name."""
    table = read_table(path)
    labels = table.set_index(table.columns[0])
    sample_of = samples_by_name(labels.index, keys.filter(FIELDS))
    unmatched = [name for name in labels.index if name not in sample_of]
    if wrong := unmatched or list(labels.index[labels.index.duplicated()]):
        raise InputError(
            f"{path}: {some(wrong)} in the first column does not name exactly one sample, once. Use ids such as "
            f"{some(keys.index, 2)}, or the samples' titles."
        )
    replaced = keys.columns.str.casefold().isin(labels.columns.str.casefold())
    return keys.loc[:, ~replaced].join(labels.rename(index=sample_of))


def _chosen(samples: pd.DataFrame, keys: pd.DataFrame, spec: Dataset) -> pd.DataFrame:
    kept = samples.reindex(columns=spec.required).notna().all(axis=1)
    if not spec.supplied:
        for column, values in spec.keep.items():
            kept &= having(samples, column, values) if values else True
        if spec.containing:
            text = keys.astype(str).agg(" ".join, axis=1)
            kept &= text.str.contains(spec.containing, case=False)
    chosen = samples[kept].rename_axis("sample")
    whole = [name for name, cells in chosen.select_dtypes("float").items() if (cells % 1 == 0).all()]
    return chosen.astype(dict.fromkeys(whole, int))


def _by_gene(expression: pd.DataFrame, symbols: pd.Series) -> pd.DataFrame:
    """A gene's value is the mean of its features in that sample, or for whole-number counts their sum."""
    features = expression.T.loc[symbols.index].groupby(symbols.to_numpy())
    counts = np.array_equal(expression, expression.round())
    return (features.sum() if counts else features.mean()).T.rename_axis(columns="feature")


def _splits_of(samples: pd.Index, splits: pd.DataFrame, where: str) -> pd.DataFrame:
    if len(unplaced := samples.difference(splits["sample"])):
        raise InputError(
            f"{where}: the published folds do not have {some(unplaced)}. They name patients such as "
            f"{some(splits['sample'], 2)}; use those names, and leave other patients out of the sample table."
        )
    return splits[splits["sample"].isin(samples)].reset_index(drop=True)


def build_dataset(spec: Dataset, downloads: Downloads, summarise_cel: SummariseCel | None = None) -> Built:
    """`summarise_cel(cel_files, cdf)` gives linear values, one row for each file in order."""
    _require_available(spec)
    if spec.expression and spec.samples:
        source = supplied_source(spec, spec.expression, spec.samples)
        rules = {name: rule for name, rule in spec.supplied_columns.items() if name != "sample"}
        expect, route = spec.supplied_expect, source.route
    else:
        source = _with_tables(spec, downloads, summarise_cel)
        rules, expect, route = spec.columns, spec.expect, "; ".join(filter(None, [source.route, spec.note]))
    keys, expression = source.keys, source.expression
    if spec.labels:
        keys, route = _with_labels(keys, spec.labels), f"{route}; labels from {spec.labels.name}"

    samples = named_columns(keys, rules, source.route).drop(columns="sample", errors="ignore")  # the index
    if spec.min_reads and expression is not None:
        samples["reads"] = expression.sum(axis=1)
        samples["passes_qc"] = (samples["reads"] >= spec.min_reads).astype(int)
    samples = _chosen(samples, keys, spec)
    if samples.index.empty:
        raise InputError(
            f"{source.route}: no sample is left. Check `keep`, `containing` and `required`. {overview(keys)}"
        )
    if expect:
        check_counts(samples, keys, expect, source.route)

    splits = None
    if spec.folds:
        splits = _splits_of(samples.index, ubels.published_splits(spec.folds, downloads), source.route)
        samples["outer_fold"] = splits[splits["stage"] == "validation"].set_index("sample")["outer"]
    if expression is not None:
        expression = expression.loc[samples.index]
        if spec.genes:
            expression = _by_gene(expression, symbols_of(expression.columns, downloads, source.platform))
    return Built(expression, samples, route, splits, None if spec.genes else source.platform)
