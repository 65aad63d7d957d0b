"""Everything that happens, and can go wrong, before training: reading, checking and splitting a study's data."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.cohort_files import read_cohort
from sigproof.data.source import DAYS_IN, Source
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.errors import InputError, some
from sigproof.models.plan import gene_sets_of
from sigproof.prepare.pipeline import MIN_CALIBRATION_SAMPLES
from sigproof.stats.duplicates import duplicate_pairs
from sigproof.study.features import find_reference_genes, keep_shared, meet, restrict_to
from sigproof.study.gene_sets import add_gene_sets
from sigproof.study.gene_tables import GeneNames
from sigproof.study.patients import keep_together, one_row_each
from sigproof.study.repeated_patients import without_patients_of
from sigproof.study.several_cohorts import joined
from sigproof.study.splits import folds_of, read_splits, with_folds
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of, with_endpoint_of

Reader = Callable[[Study, Source], Cohort]
_FEWEST_PER_BATCH = 2  # in every training set, for ComBat to estimate a variance


def _read(study: Study, source: Source, n_jobs: int) -> Cohort:
    if "mas5" not in (study.normalize or ()):
        return read_cohort(study, source)
    from sigproof.prepare.mas5 import mas5_table

    if source.cdf is None or source.expression is None:
        raise InputError("The step mas5 needs `cdf`, the chip's layout file, and CEL files as `expression`.")
    return read_cohort(study, source, mas5_table(Path(source.expression), source.cdf, n_jobs))


def _check_batches(cohort: Cohort, study: Study) -> None:
    if (
        "batch" not in cohort.samples
        or study.cohorts
        or not study.trains
        or not (study.normalize is None or "combat" in str(study.normalize))
    ):
        return
    for fold in folds_of(cohort.splits, cohort.samples.index):
        trained = pd.Series(~fold.held_out).groupby(cohort.samples["batch"].to_numpy()).sum()
        if len(small := trained.index[trained < _FEWEST_PER_BATCH]):
            raise InputError(
                f"{study.samples}: without fold {fold.name}, the batches {some(small)} have too few samples to be "
                "corrected. Merge small batches, remove their samples, or set `columns: {batch: null}`."
            )


def _check_folds_compare(cohort: Cohort, study: Study) -> None:
    """C-index and AUC are taken within folds, which rules out leave-one-out."""
    task, patients = task_of(study, cohort), Patients.of(cohort)
    ordering = task.endpoint.concordance(patients, np.zeros(len(patients)))
    folds = (np.flatnonzero(fold.held_out) for fold in folds_of(cohort.splits, cohort.samples.index))
    if (
        task.compares_within_folds
        and not study.procedure.as_published
        and np.isnan(list(map(ordering, folds))).all()
    ):
        raise InputError(
            f"{study.splits}: no fold holds out two patients whose outcomes can be compared, and scores from "
            "different folds are not comparable. Use larger folds."
        )


def _patients(study: Study, source: Source, read: Reader) -> Cohort:
    """One cohort's patients, with their times in the study's unit."""
    if source.time_unit and not study.time_unit:
        raise InputError("A cohort has a `time_unit` and the study has none. Set the study's too.")
    cohort = read(study, source)
    if source.time_unit and study.time_unit and "time" in cohort.samples:
        cohort.samples["time"] *= DAYS_IN[source.time_unit] / DAYS_IN[study.time_unit]
    cohort.duplicates = duplicate_pairs(cohort.expression)
    given = study.splits if source is study else None
    if given:
        cohort.splits = read_splits(given, cohort)
    if not study.procedure.as_published:
        cohort = one_row_each(cohort, source.samples, join_duplicates=not given)
    if given:
        cohort.splits = cohort.splits[cohort.splits["sample"].isin(cohort.samples.index)]
    else:
        keep_together(cohort)
    return cohort


def _new_patients(cohort: Cohort, source: Source, earlier: Iterable[Cohort]) -> Cohort:
    for other in earlier:
        cohort = without_patients_of(other, cohort)
        if cohort.samples.empty:
            raise InputError(
                f"{source.samples}: every sample duplicates a training sample, or one of an earlier cohort."
            )
    if (smallest := np.bincount(cohort.cells("batch")).min()) < MIN_CALIBRATION_SAMPLES:
        raise InputError(
            f"{source.samples}: another cohort, and each of its batches, needs {MIN_CALIBRATION_SAMPLES} new "
            f"patients, and one has {smallest}. Merge small batches, or score a few patients with `sigproof predict`."
        )
    return cohort


def _all_cohorts(study: Study, read: Reader, downloads: Downloads) -> tuple[list[Cohort], GeneNames]:
    """The training cohorts, then the external ones, with the features that they share and no patient twice."""
    sources = [*study.training_sources().values(), *study.external_sources().values()]
    # Where a benefit study leaves its endpoint open, the first table decides.
    first = {key: getattr(sources[0], key) for key in ("expression", "samples", "columns", "layer")}
    cohorts = [_patients(study.model_copy(update=first) if study.cohorts else study, sources[0], read)]
    study = with_endpoint_of(study, cohorts[0])
    cohorts += [_patients(study, source, read) for source in sources[1:]]
    shared = meet(study, sources, cohorts, downloads)
    for position in range(0 if study.cohorts else 1, len(cohorts)):
        cohorts[position] = _new_patients(cohorts[position], sources[position], cohorts[:position])
    names = GeneNames(study, cohorts, downloads)
    find_reference_genes(study, cohorts, names)
    if study.known:
        from sigproof.study.known_scores import add_known

        add_known(study, sources, cohorts, names)
    keep_shared(study, cohorts, shared)
    return cohorts, names


def set_up(study: Study, downloads: Downloads, n_jobs: int = 1, read: Reader | None = None) -> Cohort:
    """The study's cohort, with its gene sets, folds and external cohorts. A simulation brings its own `read`."""
    cohorts, names = _all_cohorts(study, read or partial(_read, n_jobs=n_jobs), downloads)
    cohort = joined(study, dict(zip(study.cohorts, cohorts, strict=False))) if study.cohorts else cohorts[0]
    cohort.external = dict(zip(study.external, cohorts[len(study.training_sources()) :], strict=True))
    if study.procedure.shuffle_arms:
        rng = np.random.default_rng(study.seed)
        by_stratum = cohort.samples["arm"].groupby(cohort.cells("stratum"))
        cohort.samples["arm"] = by_stratum.transform(lambda arms: rng.permutation(arms.to_numpy()))
    if study.genes:
        restrict_to(study.genes, cohort, names)
    if gene_sets_of(study) != "none" and study.trains:
        add_gene_sets(cohort, study.model_copy(update={"gene_sets": gene_sets_of(study)}), names, downloads)
    if (symbols := names.of_features) is not None:
        features, cohort.genes = (
            cohort.expression.columns,
            symbols[symbols.index.isin(cohort.expression.columns)],
        )
        found = cohort.genes.index.nunique()
        cohort.notes.append(
            f"Features with a gene in the public tables: {found:,} ({found / len(features):.0%})."
        )
    if study.splits:
        _check_folds_compare(cohort, study)
    else:
        cohort = with_folds(study, cohort)
    _check_batches(cohort, study)
    return cohort
