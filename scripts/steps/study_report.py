"""Draw a study's figures and write its page."""

from pathlib import Path

from job import running

from sigproof.data.archive import read_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.report.page import write_report

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    tables, evaluation = read_archive(snakemake.input.tables), read_archive(snakemake.input.evaluation)
    write_report(
        snakemake.wildcards.study, study, cohort, tables, evaluation, Path(snakemake.output.page).parent
    )
