"""The one rule by which cohorts, gene sets, gene lists and signatures meet on genes.

Names match if data/names.py says so, or else if they share a gene: `ENSG00000141510.12` is also `ENSG00000141510`,
`TP53|7157` is `TP53` and `7157`, and `A /// B` is either. A table of `symbols` gives an id further names.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cells import matching
from sigproof.data.names import respelled

SEVERAL_GENES = " /// "

_ACCESSION = r"(?:ENS[A-Z]*[GT]\d+|[NX][MR]_\d+)"
_GENE_ID = rf"(?:\d+|{_ACCESSION}(?:\.\d+)?)"
_CODE = re.compile(rf"\d+(\.0)?|{_ACCESSION}(\.\d+)?(_PAR_Y)?|.+_[as]t|AFFX-.+|ILMN_\d+|A_\d+_P\d+")
# An id with its version, GENCODE's whole FASTA header, or an Entrez id that was saved as a float
_VERSIONED = re.compile(rf"({_ACCESSION})\.\d+(?:_PAR_Y|(?:\|.*){{2}})?|(\d+)\.0")
_PAIR = re.compile(
    rf"([^|]+)\|({_GENE_ID})|({_GENE_ID})\|([^|]+)|(\S+) \(({_GENE_ID})\)|(ENS[A-Z]*G[\d.]+)[_:](?!PAR_Y)(.+)"
)


def are_codes(ids: Collection[object]) -> NDArray[np.bool_]:
    """Which are probes, or Entrez, Ensembl or RefSeq ids: only a table can say what genes those are."""
    return matching(_CODE, list(map(str, ids)))


def _keys(name: object) -> Iterator[tuple[str, bool]]:
    """What it goes by, and whether it stands for several genes."""
    genes = str(name).split("///")
    for gene in map(str.strip, genes):
        for part in filter(None, pair.groups()) if (pair := _PAIR.fullmatch(gene)) else [gene]:
            if part not in ("", "?"):
                bare = versioned[1] or versioned[2] if (versioned := _VERSIONED.fullmatch(part)) else part
                yield bare.casefold().replace("-", "."), len(genes) > 1


def matched(
    names: Iterable[str], features: Iterable[str], symbols: pd.Series | None = None, every: bool = False
) -> dict[str, list[str]]:
    """The features of each name that has any.

    Its own id comes first, then features of that gene alone, then those of several genes. `every` takes them all.
    """
    names, places = list(dict.fromkeys(names)), {feature: place for place, feature in enumerate(features)}
    found = {name: [own] for name, own in zip(names, respelled(names, places), strict=True) if own in places}
    if not (loose := [name for name in names if every or name not in found]) or not places:
        return found
    others = defaultdict(list)
    for name, symbol in () if symbols is None else symbols.items():
        others[name].append(symbol)

    def keys(name: str) -> Iterator[tuple[str, bool]]:
        yield from _keys(name)
        yield from _keys("///".join(dict.fromkeys(others[name]))) if name in others else ()

    holders = defaultdict(list)
    for feature in places:
        for key, shared in keys(feature):
            holders[key].append((feature, shared))
    for name in loose:
        hits = [(feature, vague or shared) for key, vague in keys(name) for feature, shared in holders[key]]
        chosen = {feature for feature, shared in hits if every or not shared} or dict(hits)
        if chosen := {*chosen, *found.get(name, ())}:
            found[name] = sorted(chosen, key=places.__getitem__)
    return {name: found[name] for name in names if name in found}


def without_empty_copies(genes: pd.Series, summed: bool) -> pd.Series:
    """GENCODE's second copy of a gene, on Y, gets no reads, and would halve a mean. `genes` are by feature.

    It is left out when a map is made, so that a saved map keeps giving the values that were trained on.
    """
    if summed:
        return genes
    alike = genes.index.astype(str).str.endswith("_PAR_Y") == genes.astype(str).str.endswith("_PAR_Y")
    return genes[alike | ~genes.isin(genes[alike])]


def merged(expression: pd.DataFrame, genes: pd.Series, summed: bool) -> pd.DataFrame:
    """A column for each of `genes`, which are by feature. A patient who lacks one of its features lacks the gene."""
    codes, names = pd.factorize(genes)
    counts, order = np.bincount(codes), codes.argsort(kind="stable")
    values = expression.reindex(columns=genes.index[order]).to_numpy(np.float64)
    if len(names) < len(genes):
        values = np.add.reduceat(values, counts.cumsum() - counts, axis=1) / (1 if summed else counts)
    return pd.DataFrame(values, expression.index, names.rename(expression.columns.name), copy=False)


def _with_genes(expression: pd.DataFrame, genes: pd.Series, summed: bool) -> pd.DataFrame:
    others = ~expression.columns.isin(genes.index) & ~expression.columns.isin(genes)
    return pd.concat([merged(expression, genes, summed), expression.loc[:, others]], axis=1)


def as_features(
    expression: pd.DataFrame, features: pd.Index, summed: bool, symbols: pd.Series | None = None
) -> pd.DataFrame:
    """The table with its columns under the names of `features`, where they match. Other columns stay."""
    renamed = expression.copy(deep=False)
    renamed.columns = pd.Index(respelled(expression.columns, features), name=expression.columns.name)
    free = renamed.columns.difference(features, sort=False)
    found = matched(features.difference(renamed.columns, sort=False), free, symbols) if len(free) else {}
    if not found:
        return renamed
    pairs = pd.Series(found).explode()
    genes = pd.Series(pairs.index, pairs.to_numpy())
    kept = without_empty_copies(genes, summed)
    if len(empty := genes.index.difference(kept.index)):
        renamed = renamed.drop(columns=empty)
    return _with_genes(renamed, kept, summed)


@dataclass(eq=False)
class FeatureMap:
    """How a cohort's features became genes."""

    genes: pd.Series  # by feature
    summed: bool  # as counts are, and not averaged

    def applied(self, expression: pd.DataFrame) -> pd.DataFrame:
        """Columns that it does not know stay."""
        return _with_genes(as_features(expression, self.genes.index, self.summed), self.genes, self.summed)
