"""Rerun the whole pipeline on a block of shuffled cohorts."""

from job import running

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.study.metrics import statistics_of
from sigproof.study.permutation import permute

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    scheme, numbers = snakemake.wildcards.scheme, range(*snakemake.params.numbers)
    observed = statistics_of(study, cohort, read_archive(snakemake.input.observed), scheme)
    earlier = {
        number: draw for path in snakemake.input.earlier for number, draw in read_archive(path).items()
    }
    write_archive(
        permute(study, cohort, scheme, observed, numbers, earlier, snakemake.threads), snakemake.output[0]
    )
