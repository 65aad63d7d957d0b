"""Fit every model without one fold, and predict that fold."""

import time

from job import running

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.models.registry import MODELS, models_of
from sigproof.study.cross_validation import folds_of_job, validate_fold
from sigproof.study.fold_tables import join_tables

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    chunks = [read_archive(path) for path in snakemake.input.chunks]
    for name in models_of(study):
        MODELS[name].load()  # imports are no part of what a permutation will cost
    started = time.process_time()
    tables = [
        validate_fold(fold, study, cohort, snakemake.threads, [chunk[position] for chunk in chunks])
        for position, fold in enumerate(folds_of_job(cohort, int(snakemake.wildcards.job), study.fold_count))
    ]
    write_archive(
        {"tables": join_tables(tables), "seconds": time.process_time() - started}, snakemake.output[0]
    )
