"""Everything that happens, and can go wrong, before training: reading, checking and splitting a study's data."""

from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.cohort_files import read_cohort
from sigproof.data.source import DAYS_IN, Source
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.errors import InputError, some
from sigproof.prepare.pipeline import MIN_CALIBRATION_SAMPLES
from sigproof.stats.duplicates import duplicate_pairs
from sigproof.study.gene_sets import add_gene_sets
from sigproof.study.repeated_patients import without_training_patients
from sigproof.study.splits import draw_splits, folds_of, read_splits
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of

_FEWEST_PER_BATCH = 2  # in every training set, for ComBat to estimate a variance


def _read(study: Study, source: Source, n_jobs: int) -> Cohort:
    if "mas5" not in (study.normalize or ()):
        return read_cohort(study, source)
    from sigproof.prepare.mas5 import mas5_table

    if source.cdf is None or source.expression is None:
        raise InputError("The step mas5 needs `cdf`, the chip's layout file, and CEL files as `expression`.")
    return read_cohort(study, source, mas5_table(Path(source.expression), source.cdf, n_jobs))


def _join_duplicates(cohort: Cohort) -> None:
    patients = cohort.samples["patient"]
    for one, other in cohort.duplicates:
        patients = patients.mask(patients == patients[other], patients[one])
    cohort.samples["patient"] = pd.factorize(patients)[0]


def _check_batches(cohort: Cohort, study: Study) -> None:
    if "batch" not in cohort.samples or not (study.normalize is None or "combat" in str(study.normalize)):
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


def set_up(study: Study, downloads: Downloads, n_jobs: int = 1) -> Cohort:
    """The study's cohort, with its gene sets and folds."""
    cohort = _read(study, study, n_jobs)
    if study.procedure.shuffle_arms:
        rng = np.random.default_rng(study.seed)
        by_stratum = cohort.samples["arm"].groupby(cohort.cells("stratum"))
        cohort.samples["arm"] = by_stratum.transform(lambda arms: rng.permutation(arms.to_numpy()))
    if study.uses_gene_sets:
        add_gene_sets(cohort, study, downloads)
    cohort.duplicates = duplicate_pairs(cohort.expression)
    if study.splits:
        cohort.splits = read_splits(study.splits, cohort)
        _check_folds_compare(cohort, study)
    else:
        _join_duplicates(cohort)
        cohort.splits = draw_splits(cohort, study, study.seed)
    _check_batches(cohort, study)
    return cohort


def set_up_external(study: Study, training: Cohort, n_jobs: int = 1) -> Cohort:
    """The study's external cohort, less any training patients, with its times in the study's unit."""
    source = study.external_source()
    if source.time_unit and not study.time_unit:
        raise InputError(
            "The external cohort has a `time_unit` and the study has none. Set both, or neither."
        )
    cohort = _read(study, source, n_jobs)
    if "time" in cohort.samples and source.time_unit and study.time_unit:
        cohort.samples["time"] *= DAYS_IN[source.time_unit] / DAYS_IN[study.time_unit]
    theirs, ours = cohort.expression.columns, training.expression.columns
    if theirs.intersection(ours).empty:
        raise InputError(
            f"{source.expression}: its features ({some(theirs, 3)}) are not among those of the training cohort "
            f"({some(ours, 3)}). Convert them to the same kind of id."
        )
    cohort = without_training_patients(cohort, training)
    if cohort.samples.empty:
        raise InputError(
            f"{source.samples}: every sample duplicates a training sample. Give `external` new patients."
        )
    if (smallest := np.bincount(cohort.cells("batch")).min()) < MIN_CALIBRATION_SAMPLES:
        raise InputError(
            f"{source.samples}: an external cohort, and each of its batches, needs {MIN_CALIBRATION_SAMPLES} new "
            f"samples, and one has {smallest}. Merge small batches, or score a few patients with `sigproof predict`."
        )
    return cohort
