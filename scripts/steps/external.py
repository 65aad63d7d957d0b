"""Read a study's external cohort, and check it against the training cohort."""

from study_job import study_job

from sigproof.study.setup import set_up_external

with study_job(globals(), "metrics") as job:
    snakemake, study, folder = job
    set_up_external(study, job.cohort(), snakemake.threads).save(snakemake.output.cohort)
