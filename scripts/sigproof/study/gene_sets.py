"""Giving a cohort the gene sets that its study asks for."""

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.gene_sets import FEWEST_FEATURES, GeneSets, in_features, random_gene_sets, read_gmt
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.errors import InputError, some
from sigproof.study.gene_tables import GeneNames


def add_gene_sets(cohort: Cohort, study: Study, names: GeneNames, downloads: Downloads) -> None:
    features = cohort.expression.columns
    if study.gene_sets == "random":
        cohort.gene_sets = random_gene_sets(features, study.seed)
        cohort.notes.append(f"Gene sets: {len(cohort.gene_sets):,}, drawn at random.")
        return
    if study.gene_sets == "go":
        from sigproof.datasets.annotation import gene_ontology

        terms, source = gene_ontology(downloads), "the Gene Ontology"
        sets = GeneSets(terms["genes"].to_dict(), terms["name"].to_dict())
        symbols: pd.Series | None = names.fetched_for_features(
            f"The Gene Ontology lists symbols, and the features are {some(features, 3)}."
        )
    else:
        sets, source = read_gmt(str(study.gene_sets)), str(study.gene_sets)
        symbols = names.symbols_for(
            sorted({gene for genes in sets.members.values() for gene in genes}), source
        )
    cohort.gene_sets = in_features(sets.members, features, symbols)
    if not cohort.gene_sets:
        raise InputError(
            f"No gene set of {source} is usable: none has {FEWEST_FEATURES} or more of the features. The sets "
            f"list ids such as {some(next(iter(sets.members.values())), 3)}, and the features are "
            f"{some(features, 3)}. Use the same kind of id, or set `feature_map`, `platform` or `gene_sets: random`."
        )
    cohort.set_descriptions = {name: sets.descriptions[name] for name in cohort.gene_sets}
    cohort.notes.append(
        f"Gene sets with {FEWEST_FEATURES} or more features: {len(cohort.gene_sets):,} of {len(sets.members):,}."
    )
    if study.procedure.shuffle_gene_sets:
        cohort.gene_sets = random_gene_sets(features, study.seed, [len(s) for s in cohort.gene_sets.values()])
        cohort.set_descriptions = {}
