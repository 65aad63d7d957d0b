"""Search one share of the gene sets, for one fold or for everyone."""

from study_job import store, study_job

from sigproof.study.cross_validation import fit_chunk, folds_of_job

with study_job(globals(), "metrics") as job:
    snakemake, study, folder = job
    cohort, wildcards = job.cohort(), snakemake.wildcards
    folds = [None] if wildcards.job == "all" else folds_of_job(cohort, int(wildcards.job), study.fold_count)
    share = (int(wildcards.chunk) - 1, int(wildcards.chunks))
    store([fit_chunk(fold, study, cohort, *share, snakemake.threads) for fold in folds], snakemake.output[0])
