"""Repeat the cross-validation under other seeds."""

from job import running

from sigproof.data.archive import write_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.study.permutation import under_other_seeds

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    write_archive(under_other_seeds(study, cohort, snakemake.threads), snakemake.output[0])
