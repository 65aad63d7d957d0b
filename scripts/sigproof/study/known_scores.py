"""Reading a study's known signatures, and scoring each cohort with them. Nothing here reads an outcome."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cells import counted
from sigproof.data.cohort import Cohort
from sigproof.data.gene_ids import matched
from sigproof.data.gene_lists import GeneList, gene_list, read_gene_list
from sigproof.data.gene_sets import read_gmt
from sigproof.data.known import Known
from sigproof.data.source import Source
from sigproof.data.study import Study
from sigproof.errors import InputError, some
from sigproof.models.registry import MODELS
from sigproof.prepare.names import check_steps
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.file import load_signature
from sigproof.signature.formula import formula_of
from sigproof.signature.other_cohort import by_batch
from sigproof.signature.scoring import Signature, raw_scores
from sigproof.stats.scaling import standardized
from sigproof.study.features import CURE, measured
from sigproof.study.gene_tables import GeneNames

MOST_KNOWN = 1_000
LEAST_COVERAGE = 0.5  # of the weights
_LONGEST_NAME = 150


class _Entry(NamedTuple):
    """What one key of `known` gives."""

    origin: str
    lists: dict[str, GeneList]  # by name
    symbols: pd.Series | None
    frozen: Signature | None = None

    @property
    def genes(self) -> list[str]:
        return list(dict.fromkeys(gene for each in self.lists.values() for gene in each.weights.index))


def safe_name(name: str) -> str:
    """Fit for a file's name, a figure and a spreadsheet."""
    safe = re.sub(r"[^\w .,()+-]|\.(?=\.)", "_", " ".join(name.split()))
    return re.sub(r"^[\W_]+", "", safe)[:_LONGEST_NAME].rstrip(". ") or "known"


def _entry(study: Study, name: str, names: GeneNames) -> _Entry:
    given, frozen = study.known[name], None
    origin = str(given) if isinstance(given, Path) else f"The known signature {name!r}"
    if not isinstance(given, Path):
        lists = {name: gene_list(given, origin)}
    elif ".gmt" in map(str.lower, given.suffixes):
        sets = read_gmt(given).members
        _check_count(len(sets), origin)
        lists = {title: gene_list(genes, origin) for title, genes in sets.items()}
    elif given.suffix.lower() == ".zip":
        frozen = load_signature(given)
        if frozen.covariates or not frozen.features:
            raise InputError(
                f"{given} reads covariates or no gene. A known signature must rest on expression alone."
            )
        formula = formula_of(frozen)
        weights = (
            pd.Series(1.0, frozen.features) if formula is None else formula.set_index("feature")["weight"]
        )
        lists = {name: GeneList(weights, frozen.task == study.task, frozen.symbols)}
    else:
        lists = {name: read_gene_list(given)}
    entry = _Entry(origin, lists, None, frozen)
    return entry._replace(
        symbols=names.symbols_for(entry.genes, origin, next(iter(lists.values())).other_ids)
    )


def _check_count(count: int, origin: str) -> None:
    if count > MOST_KNOWN:
        raise InputError(
            f"{origin} has {count:,} signatures, and at most {MOST_KNOWN:,} are tested. Keep fewer."
        )


def _entries(study: Study, names: GeneNames) -> Iterator[_Entry]:
    taken = set(MODELS)
    for key in study.known:
        entry, lists = _entry(study, key, names), {}
        for title, genes in entry.lists.items():
            if (name := safe_name(title)).casefold() in taken:
                raise InputError(
                    f"{entry.origin}: a model or another signature is already called {name!r}. Rename it."
                )
            taken.add(name.casefold())
            lists[name] = genes
        _check_count(len(taken) - len(MODELS), "`known`")
        yield entry._replace(lists=lists)


def _logs(study: Study, cohort: Cohort) -> pd.DataFrame:
    """As `normalize` says, less its filters: a signature's gene counts however little it varies."""
    steps = study.normalize and [
        {name: settings} for name, settings in check_steps(study.normalize) if name != "filter"
    ]
    features = measured(cohort).union(
        cohort.expression.columns.intersection(cohort.reference_genes), sort=False
    )
    preparation = Preparation(steps, cohort.reference_genes, steps is not None, features)
    return preparation.fit_transform(cohort.expression, cohort.samples.get("batch"))


def _by_frozen(frozen: Signature, symbols: pd.Series | None, cohort: Cohort, name: str) -> pd.Series:
    frozen = replace(frozen, symbols=symbols, study_covariates={})
    seen = frozen.trained_on(cohort.profiles).fillna(False)
    if seen.any():
        raise InputError(f"it was trained on {some(seen.index[seen], 3)}. Leave them out with `subset`.")
    parts = by_batch(frozen, cohort, [])
    if any(part.file for part in parts):
        cohort.notes.append(
            f"{name} was calibrated to this cohort without its outcomes, as by `sigproof calibrate`."
        )
    return pd.concat(
        pd.Series(raw_scores(part.signature.estimator, part.values), part.values.index) for part in parts
    )


def _scored(study: Study, source: Source, cohort: Cohort, entries: Sequence[_Entry]) -> Known:
    table = _logs(study, cohort)
    means, values = table.mean(), table.to_numpy()
    scores, coverage, weights = {}, {}, {}
    for entry in entries:
        found = matched(entry.genes, table.columns, entry.symbols)
        for name, genes in entry.lists.items():
            listed = genes.weights
            present = listed.index.isin(list(filter(found.__contains__, listed.index)))
            share = listed.abs()[present].sum() / listed.abs().sum()
            coverage[name] = (genes.declared, len(listed), present.sum(), share)
            if len(entry.lists) == 1:
                cohort.notes += counted(f"Genes of {name} that the cohort lacks", listed.index[~present])
            if entry.frozen:
                try:
                    scores[name] = _by_frozen(entry.frozen, entry.symbols, cohort, name)[
                        table.index
                    ].to_numpy()
                except InputError as error:
                    raise InputError(f"{entry.origin} cannot score {source.expression}: {error}") from error
                if not hasattr(entry.frozen.estimator, "formula"):
                    continue
            elif share < LEAST_COVERAGE and len(entry.lists) == 1:
                raise InputError(
                    f"{entry.origin}: {source.expression} lacks {some(listed.index[~present])}, which carry "
                    f"{1 - share:.0%} of its weight; its features are {some(table.columns, 3)}. {CURE}."
                )
            elif share < LEAST_COVERAGE:
                continue
            each = [
                (feature, weight / len(found[gene]))
                for gene, weight in listed[present].items()
                for feature in found[gene]
            ]
            weights[name] = own = pd.Series(
                [weight for _, weight in each], [feature for feature, _ in each], float
            )
            # Not a matrix product, which may round equal patients differently.
            scores.setdefault(
                name, (values[:, table.columns.get_indexer(own.index)] * own.to_numpy()).sum(axis=1)
            )
    used = pd.Index([feature for own in weights.values() for feature in own.index]).unique()
    if gaps := cohort.expression[used].isna().to_numpy().sum():
        cohort.notes.append(
            f"Missing values of the known signatures' genes filled with their means: {gaps:,}."
        )
    standard = standardized(np.column_stack([*scores.values(), np.empty((len(table), 0))]))[0].T
    return Known(
        pd.DataFrame(standard, table.index, list(scores)),
        pd.DataFrame(coverage.values(), list(coverage), ["declared", "listed", "found", "share"]),
        {name: own.groupby(level=0, sort=False).sum() for name, own in weights.items()},
        pd.DataFrame(
            np.array((values - means.to_numpy()).T, np.float32, order="C"), table.columns, table.index
        ),
        means,
    )


def add_known(study: Study, sources: Sequence[Source], cohorts: Sequence[Cohort], names: GeneNames) -> None:
    """Each cohort is scored on its own genes. A set from a GMT file that one of them cannot score is left out."""
    entries = list(_entries(study, names))
    parts = [_scored(study, source, cohort, entries) for source, cohort in zip(sources, cohorts, strict=True)]
    every = parts[0].coverage.index
    scored = [name for name in every if all(name in part.scores for part in parts)]
    if not scored:
        raise InputError(
            f"{entries[0].origin}: no signature has half of its genes in every cohort. They list "
            f"{some(entries[0].genes, 3)}, and the features are {some(cohorts[0].expression.columns, 3)}. {CURE}."
        )
    for position, (cohort, part) in enumerate(zip(cohorts, parts, strict=True)):
        part.scores, cohort.known = part.scores[scored], [part]
        part.logs = part.logs if position < len(study.training_sources()) else part.logs[:0]
        found, listed = part.coverage[["found", "listed"]].sum()
        cohort.notes += [
            f"Known signatures: {len(every):,}. "
            f"Their genes that were found: {found:,} of {listed:,} ({found / listed:.0%}).",
            *counted(
                "Known signatures left out, as under half of their genes were found",
                every.difference(scored, sort=False),
            ),
        ]
