"""Rerun the whole pipeline on shuffled cohorts and under other seeds: all of that, or one part."""

from study_job import store, stored, study_job

from sigproof.study.jobs import Part
from sigproof.study.permutation import Reruns, rerun

with study_job(globals(), "metrics") as job:
    snakemake, study, folder = job
    earlier, part = Reruns.joined(map(stored, snakemake.input.earlier)), Part(*snakemake.params.part)
    store(
        rerun(study, job.cohort(), stored(snakemake.input.predictions), part, earlier, snakemake.threads),
        snakemake.output[0],
    )
