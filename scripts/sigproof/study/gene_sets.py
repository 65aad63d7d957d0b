"""Giving a cohort the gene sets that its study asks for."""

from typing import TYPE_CHECKING

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.gene_sets import FEWEST_FEATURES, GeneSets, in_features, random_gene_sets, read_gmt
from sigproof.data.study import Study
from sigproof.errors import InputError, some

if TYPE_CHECKING:
    from sigproof.datasets.download import Downloads

_NEEDS_ANNOTATION = r"\d+|ENS[A-Z]*G\d+(\.\d+)?|.+_at"


def _own_names(features: pd.Index) -> pd.Series:
    """Each feature under its own id, without an Ensembl version, and under each part of "A /// B"."""
    ids = features.to_series()
    parts = (
        ids.str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", r"\1", regex=True).str.split("///").explode().str.strip()
    )
    return pd.concat([ids, parts[parts != parts.index]])


def _match(sets: GeneSets, cohort: Cohort, study: Study, downloads: "Downloads") -> dict[str, list[str]]:
    """By the ids as written where that works, since annotation needs a download."""
    features, listed = (
        cohort.expression.columns,
        pd.Index({g for genes in sets.members.values() for g in genes}),
    )
    coded = [ids.str.fullmatch(_NEEDS_ANNOTATION).mean() > 0.5 for ids in (features, listed)]
    if study.gene_sets != "go":
        direct = in_features(sets.members, _own_names(features))
        if direct or not (any(coded) or study.platform):
            return direct

    from sigproof.datasets.annotation import symbols_of

    cohort.genes = symbols_of(features, downloads, study.platform)
    members = sets.members
    if study.gene_sets != "go":
        current = symbols_of(sorted(listed), downloads, study.platform).groupby(level=0).agg(list).to_dict()
        members = {
            name: [s for gene in genes for s in current.get(gene, ())] for name, genes in members.items()
        }
    return in_features(members, cohort.genes)


def add_gene_sets(cohort: Cohort, study: Study, downloads: "Downloads") -> None:
    features = cohort.expression.columns
    if study.gene_sets == "random":
        cohort.gene_sets = random_gene_sets(features, study.seed)
        cohort.notes.append(f"Gene sets: {len(cohort.gene_sets):,}, drawn at random.")
        return
    if study.gene_sets == "go":
        from sigproof.datasets.annotation import gene_ontology

        terms, source = gene_ontology(downloads), "the Gene Ontology"
        sets = GeneSets(terms["genes"].to_dict(), terms["name"].to_dict())
    else:
        sets, source = read_gmt(str(study.gene_sets)), str(study.gene_sets)
    cohort.gene_sets = _match(sets, cohort, study, downloads)
    if not cohort.gene_sets:
        raise InputError(
            f"No gene set of {source} is usable: none has {FEWEST_FEATURES} or more of the features. The sets "
            f"list ids such as {some(next(iter(sets.members.values())), 3)}, and {study.expression} has "
            f"{some(features, 3)}. Use the same kind of id, or set `platform` or `gene_sets: random`."
        )
    cohort.set_descriptions = {name: sets.descriptions[name] for name in cohort.gene_sets}
    cohort.notes.append(
        f"Gene sets with {FEWEST_FEATURES} or more features: {len(cohort.gene_sets):,} of {len(sets.members):,}."
    )
    if study.procedure.shuffle_gene_sets:
        cohort.gene_sets = random_gene_sets(features, study.seed, [len(s) for s in cohort.gene_sets.values()])
        cohort.set_descriptions = {}
