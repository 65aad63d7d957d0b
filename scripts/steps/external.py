"""Read a study's external cohort, and check it against the training cohort."""

from job import running

from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.study.setup import set_up_external

with running(globals()) as snakemake:
    study, training = study_from(snakemake.params.study), Cohort.load(snakemake.input.training)
    set_up_external(study, training, snakemake.threads).save(snakemake.output.cohort)
