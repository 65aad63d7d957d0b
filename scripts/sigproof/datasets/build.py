"""Downloading a dataset, and building its expression and sample tables."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.aliases import samples_by_name
from sigproof.data.characteristics import FIELDS
from sigproof.data.names import named
from sigproof.data.tables import read_table
from sigproof.datasets import emc92, gse24080, gse55145, ubels
from sigproof.datasets.annotation import DEFAULT_PLATFORM, prefetch_symbols, symbols_of
from sigproof.datasets.columns import having, named_columns
from sigproof.datasets.counts import check_counts, expected_among
from sigproof.datasets.download import Downloads
from sigproof.datasets.later import later_profiles, require_no_unknown_repeat
from sigproof.datasets.mismatch import BLANK, Mismatch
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
    cautions: list[str] = field(default_factory=list)  # where it is not what the paper had
    lacks: dict[str, Mismatch] = field(default_factory=dict)  # by optional column


@contextmanager
def mending(dataset: str) -> Iterator[None]:
    """Ends a mismatch's message on the config lines for this dataset."""
    try:
        yield
    except Mismatch as mismatch:
        raise InputError(mismatch.explained(dataset)) from None


def _require_available(spec: Dataset) -> None:
    if reason := spec.unavailable():
        raise InputError(f"This dataset {reason}")


def download_dataset(spec: Dataset, downloads: Downloads) -> None:
    """Fetch all that `build_dataset` needs, so that it then works offline."""
    _require_available(spec)
    platform: str | None = DEFAULT_PLATFORM  # which the user's probes are taken to be from
    if not spec.supplied:
        platform = download_values(spec, downloads)
        for name in spec.tables:
            _TABLES[name][0](downloads)
    if spec.folds:
        ubels.published_splits(spec.folds, downloads)
    if spec.genes:
        prefetch_symbols(downloads, spec.platform or platform)
        if spec.reader == "gse55145" and not spec.supplied:  # its rows decide which annotation it needs
            _symbols(public_source(spec, downloads, None), downloads)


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
    ids = next(iter(named("sample", table.columns)), table.columns[0])
    labels = table.set_index(ids)
    sample_of = samples_by_name(labels.index, keys.filter(FIELDS))
    unmatched = [name for name in labels.index if name not in sample_of]
    if wrong := unmatched or list(labels.index[labels.index.duplicated()]):
        raise InputError(
            f"{path}: {some(wrong)} in the column {ids!r} does not name exactly one sample, once. Use ids such as "
            f"{some(keys.index, 2)}, or the samples' titles."
        )
    replaced = keys.columns.str.casefold().isin(labels.columns.str.casefold())
    return keys.loc[:, ~replaced].join(labels.rename(index=sample_of))


def _containing(keys: pd.DataFrame, patterns: list[str]) -> pd.Series:
    """The samples whose record has the first pattern that some have and others lack."""
    records = keys.astype("string").fillna("").agg(" ".join, axis=1)
    found = [records.map(re.compile(pattern, re.IGNORECASE).search).notna() for pattern in patterns]
    return max(found, key=lambda marked: (marked.any() and not marked.all(), marked.any()))


def _chosen(samples: pd.DataFrame, keys: pd.DataFrame, spec: Dataset) -> pd.DataFrame:
    kept = samples.reindex(columns=spec.required).notna().all(axis=1)
    if not spec.supplied:
        for column, values in spec.keep.items():
            kept &= having(samples, column, values) if values else True
        if spec.containing:
            kept &= _containing(keys, spec.containing)
    chosen = samples[kept].rename_axis("sample")
    whole = [name for name, cells in chosen.select_dtypes("float").items() if (cells % 1 == 0).all()]
    return chosen.astype(dict.fromkeys(whole, int))


def _symbols(source: Source, downloads: Downloads) -> tuple[str, pd.Series]:
    """What named the features' genes, if that had to be found out, and the symbols by feature."""
    assert source.expression is not None
    if source.row_names is not None:
        return gse55145.row_symbols(source.row_names, str(source.platform), downloads)
    return "", symbols_of(source.expression.columns, downloads, source.platform)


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


def read_source(spec: Dataset, downloads: Downloads, summarise_cel: SummariseCel | None = None) -> Source:
    _require_available(spec)
    if spec.expression and spec.samples:
        return supplied_source(spec, spec.expression, spec.samples)
    return _with_tables(spec, downloads, summarise_cel)


def choose_samples(spec: Dataset, source: Source, downloads: Downloads) -> Built:
    """The dataset without its values: named columns, the samples that stay, and their folds."""
    keys, expression, notes, cautions = source.keys, source.expression, [source.route], []
    if spec.supplied:
        rules = {name: rule for name, rule in spec.supplied_columns.items() if name != "sample"}
        expect = spec.supplied_expect
    else:
        rules, expect = spec.columns, spec.expect
        notes.append(spec.note)
    if spec.labels:
        keys = _with_labels(keys, spec.labels)
        notes.append(f"labels from {spec.labels.name}")

    made = named_columns(keys, rules, source.route)
    samples = made.table.drop(columns="sample", errors="ignore")  # the index
    if needed := [name for name in (*spec.required, *spec.keep) if name in made.lacks]:
        raise made.lacks[needed[0]]
    if spec.later:
        samples["later"] = later_profiles(keys, spec.later)
        if unordered := samples["later"].isna().sum():
            cautions.append(
                f"{unordered} profiles of patients measured twice are left out, as none is marked as the later"
            )
    if spec.min_reads and expression is not None:
        samples["reads"] = expression.sum(axis=1)
        samples["passes_qc"] = (samples["reads"] >= spec.min_reads).astype(int)
    samples = _chosen(samples, keys, spec)
    if expression is not None and len(unmeasured := samples.index.difference(expression.index)):
        samples = samples.drop(unmeasured)
        cautions.append(f"no values for {len(unmeasured)} samples ({some(unmeasured, 2)})")
    if samples.index.empty:
        raise Mismatch(
            f"{source.route}: no sample is left. Check `keep`, `containing` and `required`.",
            {"containing" if spec.containing else "keep": BLANK},
            keys,
        )
    if expect:
        if spec.later and expect.samples:
            extra = len(expected_among(samples, expect)) - expect.samples
            require_no_unknown_repeat(samples["later"], extra, spec.later, keys, source.route)
        cautions += check_counts(samples, keys, expect, source.route, made.lacks)

    splits = None
    if spec.folds:
        splits = _splits_of(samples.index, ubels.published_splits(spec.folds, downloads), source.route)
        samples["outer_fold"] = splits[splits["stage"] == "validation"].set_index("sample")["outer"]
    route = "; ".join(filter(None, [*notes, *made.notes]))
    return Built(None, samples, route, splits, source.platform, cautions + made.cautions, made.lacks)


def build_dataset(spec: Dataset, downloads: Downloads, summarise_cel: SummariseCel | None = None) -> Built:
    """`summarise_cel(cel_files, cdf)` gives linear values, one row for each file in order."""
    source = read_source(spec, downloads, summarise_cel)
    built = choose_samples(spec, source, downloads)
    if source.expression is None:
        return built
    expression = source.expression.loc[built.samples.index]
    if expression.columns.empty:
        raise InputError(f"{source.route}: the parts have no feature in common. Pool series of one platform.")
    if not spec.genes:
        return replace(built, expression=expression.rename(columns=str))
    reading, symbols = _symbols(source, downloads)
    mapped, rows = symbols.index.nunique(), expression.shape[1]
    share = f"{mapped:,} of {rows:,} rows ({mapped / rows:.0%}) have a gene"
    return replace(
        built,
        expression=_by_gene(expression, symbols),
        source=f"{built.source}; {share}, by {reading}" if reading else built.source,
        platform=None,
        cautions=built.cautions + [f"only {share}"] * (mapped < gse55145.ENOUGH_SHARE * rows),
    )
