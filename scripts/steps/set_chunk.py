"""Search one share of the gene sets, for one fold or for everyone."""

from job import running

from sigproof.data.archive import write_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.study.cross_validation import fit_chunk, folds_of_job

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    job, chunk = snakemake.wildcards.job, int(snakemake.wildcards.chunk) - 1
    folds = [None] if job == "all" else folds_of_job(cohort, int(job), study.fold_count)
    fits = [
        fit_chunk(fold, study, cohort, chunk, int(snakemake.wildcards.chunks), snakemake.threads)
        for fold in folds
    ]
    write_archive(fits, snakemake.output[0])
