"""Fit every model on everyone, and freeze it."""

from study_job import stored, study_job

from sigproof.study.files import write_signatures
from sigproof.study.training import fit_on_everyone

with study_job(globals(), "metrics") as job:
    snakemake, study, folder = job
    chunks = [stored(path)[0] for path in snakemake.input.chunks]
    write_signatures(folder, fit_on_everyone(study, job.cohort(), snakemake.threads, chunks))
