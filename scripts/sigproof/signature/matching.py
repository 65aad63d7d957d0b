"""Bringing a new file's features under a signature's names."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sigproof.data.feature_map import genes_of, read_feature_map
from sigproof.data.gene_ids import FeatureMap, as_features, matched, without_empty_copies
from sigproof.prepare.block import are_numbers, numbers_of
from sigproof.prepare.kinds import UNLOGGED, are_probes, kind_of


def adds_up(expression: pd.DataFrame, kind: str | None = None) -> bool:
    """Whether a gene is the sum of its features, as with transcripts' counts or TPM. Logs and probes are averaged."""
    numbers = are_numbers(expression)
    kind = kind or kind_of(
        numbers_of(expression if numbers.all() else expression.loc[:, numbers]), expression.columns
    )
    return kind in UNLOGGED and not are_probes(expression.columns)


def best_map(columns: pd.Index, features: pd.Index, maps: Sequence[FeatureMap]) -> FeatureMap | None:
    """The one that knows most of the columns, if it knows more than are `features` already."""
    if not maps:
        return None
    known = [len(matched(columns, ids)) for ids in (features, *(each.genes.index for each in maps))]
    return [None, *maps][known.index(max(known))]


def under_names(
    expression: pd.DataFrame,
    features: pd.Index,
    maps: Sequence[FeatureMap],
    symbols: pd.Series | None,
    kind: str | None,
) -> pd.DataFrame:
    """Without a `kind` of values, the table is judged by itself."""
    if expression.columns.equals(features):
        return expression
    summed = adds_up(expression, kind)
    if known := best_map(expression.columns, features, maps):
        expression = FeatureMap(known.genes, known.summed if kind else summed).applied(expression)
    return as_features(expression, features, summed, symbols)


def mapped(expression: pd.DataFrame, feature_map: Path, kind: str | None = None) -> pd.DataFrame:
    """With the features that a user's table knows turned into genes."""
    genes = genes_of(expression.columns, read_feature_map(feature_map, expression.columns))
    if not len(genes):
        return expression
    summed = adds_up(expression, kind)
    return FeatureMap(without_empty_copies(genes, summed), summed).applied(expression)
