"""Fit every model without one fold, and predict that fold."""

from study_job import store, stored, study_job

from sigproof.study.cross_validation import folds_of_job, timed_folds

with study_job(globals(), "predictions") as job:
    snakemake, study, folder = job
    cohort, chunks = job.cohort(), list(map(stored, snakemake.input.chunks))
    folds = folds_of_job(cohort, int(snakemake.wildcards.job), study.fold_count)
    store(timed_folds(folds, study, cohort, snakemake.threads, chunks), snakemake.output[0])
