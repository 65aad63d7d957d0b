"""The features that a study can use: those on which its cohorts meet, and among them those that `genes` lists."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from sigproof.data.cells import counted
from sigproof.data.cohort import Cohort
from sigproof.data.feature_map import genes_of, one_line_each, read_feature_map
from sigproof.data.gene_ids import FeatureMap, are_codes, as_features, matched, merged, without_empty_copies
from sigproof.data.gene_lists import read_gene_list
from sigproof.data.source import Source
from sigproof.data.study import NCBI, Study
from sigproof.datasets.download import Downloads
from sigproof.errors import InputError, some
from sigproof.signature.matching import adds_up
from sigproof.study.gene_tables import GeneNames, are_coded, asks_for_tables, fetched_symbols

_LEAST_MEASURED = 0.5  # of a cohort's samples
_FEWEST_SHARED, _LEAST_SHARE = 100, 0.2  # either will do
_SAME_IDS = 0.9
CURE = f"Use the same kind of id, or give a `feature_map`; `feature_map: {NCBI}` also matches old aliases"


def measured(cohort: Cohort) -> pd.Index:
    return cohort.expression.columns[cohort.expression.notna().mean() >= _LEAST_MEASURED]


def _to_genes(cohort: Cohort, genes: pd.Series, origin: str) -> None:
    """A probe or an id without a gene is left out. Any other feature keeps its name."""
    features, count = measured(cohort), cohort.expression.shape[1]
    found = genes.reindex(features)
    genes = found.fillna(features.to_series().mask(are_codes(features))).dropna()
    summed = adds_up(cohort.expression)
    own = FeatureMap(kept := without_empty_copies(genes, summed), summed)
    cohort.change_expression(partial(merged, genes=kept, summed=summed))
    for earlier in cohort.feature_maps:  # as from transcripts to Ensembl's genes
        own = FeatureMap(earlier.genes.map(kept).dropna(), earlier.summed)
    cohort.feature_maps = [own]
    cohort.notes += [
        f"Features matched to genes by {origin}: {found.count():,} ({found.count() / count:.0%}).",
        *counted("Features without a gene left out", features.difference(genes.index, sort=False)),
        *counted(
            f"Genes with several features, which were {'summed' if own.summed else 'averaged'}",
            kept[kept.duplicated()].unique(),
        ),
    ]


def _apply_given_maps(study: Study, sources: Sequence[Source], cohorts: Sequence[Cohort]) -> None:
    """A cohort without a map takes another's, if that knows most of its ids."""
    features = [cohort.expression.columns for cohort in cohorts]
    given = [*zip(sources, features, strict=True), (study, features[0].append(features[1:]))]
    maps = [
        (path.name, read_feature_map(path, ids))
        if (path := source.feature_map) and str(path) != NCBI
        else None
        for source, ids in given[: len(given) - (not study.cohorts)]
    ]
    for cohort, ids, own in zip(cohorts, features, maps, strict=False):
        for name, table in [own] if own else filter(None, maps):
            if len(genes := genes_of(ids, table)) > (0 if own else len(ids) / 2):
                _to_genes(cohort, genes, name)
                break


def _too_few(shared: int, one: pd.Index, other: pd.Index) -> bool:
    return shared < max(1, min(_FEWEST_SHARED, _LEAST_SHARE * min(len(one), len(other))))


def _needs_tables(sources: Sequence[Source], cohorts: Sequence[Cohort]) -> str:
    """Why, if a cohort's ids are of another kind than the first one's."""
    first = cohorts[0].expression.columns
    for source, cohort in zip(sources[1:], cohorts[1:], strict=True):
        theirs = cohort.expression.columns
        shared, platforms = len(matched(first, theirs)), {sources[0].platform, source.platform}
        # Some arrays number their probes from 1, and those meet Entrez ids and each other by chance.
        numbered = len(platforms) > 1 and all(
            ids.str.fullmatch(r"\d{1,6}").mean() > 0.5 for ids in (first, theirs)
        )
        if (numbered and shared < _SAME_IDS * max(len(first), len(theirs))) or (
            _too_few(shared, first, theirs) and (any(platforms) or are_coded(first) or are_coded(theirs))
        ):
            return (
                f"{source.expression} has features such as {some(theirs, 3)}, and {sources[0].expression} has "
                f"{some(first, 3)}."
            )
    return ""


def meet(
    study: Study, sources: Sequence[Source], cohorts: Sequence[Cohort], downloads: Downloads
) -> pd.Index:
    """Gives every cohort's features the first one's names, and returns those that all share. No outcome is read."""
    _apply_given_maps(study, sources, cohorts)
    if problem := f"`feature_map` is {NCBI}." * asks_for_tables(study) or _needs_tables(sources, cohorts):
        for source, cohort in zip(sources, cohorts, strict=True):
            platform = None if cohort.feature_maps else source.platform or study.platform
            symbols = fetched_symbols(cohort.expression.columns, downloads, platform, problem)
            _to_genes(cohort, one_line_each(symbols), "the public tables")
    features = cohorts[0].expression.columns
    shared = measured(cohorts[0]) if study.cohorts else features
    for source, cohort in zip(sources[1:], cohorts[1:], strict=True):
        cohort.change_expression(partial(as_features, features=features, summed=adds_up(cohort.expression)))
        shared = shared.intersection(theirs := measured(cohort), sort=False)
        if _too_few(len(shared), features, theirs) and (study.trains or shared.empty):
            raise InputError(
                f"{source.expression}: only {len(shared):,} of its features ({some(theirs, 3)}) are among those of "
                f"{sources[0].expression} ({some(features, 3)}) and any cohorts listed between. "
                f"{CURE}. Or leave it out."
            )
    return shared


def keep_shared(study: Study, cohorts: Sequence[Cohort], shared: pd.Index) -> None:
    for cohort in cohorts if len(cohorts) > 1 else ():
        if study.trains:  # a known signature has read all of each cohort's own
            cohort.shared_share = len(shared) / cohort.expression.shape[1]
            cohort.notes.append(
                f"Features that all cohorts share, and that are used: {len(shared):,} ({cohort.shared_share:.0%})."
            )
        if not cohort.expression.columns.equals(shared):
            cohort.change_expression(lambda table: table[shared])


def find_reference_genes(study: Study, cohorts: Sequence[Cohort], names: GeneNames) -> None:
    """One that a cohort lacks keeps its name, for the preparation to refuse."""
    if listed := study.reference_genes:
        symbols = names.symbols_for(listed, "`reference_genes`")
        for cohort in cohorts:
            found = matched(listed, cohort.expression.columns, symbols)
            cohort.reference_genes = list(
                dict.fromkeys(each for name in listed for each in found.get(name, [name]))
            )


def restrict_to(genes: Path | list[str], cohort: Cohort, names: GeneNames) -> None:
    listed = (
        read_gene_list(genes, weighted=False).weights.index if isinstance(genes, Path) else pd.Index(genes)
    )
    features = cohort.expression.columns
    found = matched(listed, features, names.symbols_for(listed, "`genes`"))
    chosen = features.isin([feature for each in found.values() for feature in each])
    cohort.candidates = features[chosen & ~features.isin(cohort.reference_genes)]
    if cohort.candidates.empty:
        raise InputError(
            f"`genes` lists {some(listed, 3)}, and the features are {some(features, 3)}. {CURE}."
        )
    cohort.notes += counted(
        "Listed `genes` that the cohort lacks", listed.difference(list(found), sort=False)
    )
    cohort.notes.append(f"Features that the models may use: {len(cohort.candidates):,}.")
