"""Fit every model on everyone, and freeze it."""

from pathlib import Path

from job import running

from sigproof.data.archive import read_archive
from sigproof.data.cohort import Cohort
from sigproof.data.study import study_from
from sigproof.signature.file import save_signature
from sigproof.study.training import fit_on_everyone

with running(globals()) as snakemake:
    study, cohort = study_from(snakemake.params.study), Cohort.load(snakemake.input.cohort)
    chunks = [read_archive(path)[0] for path in snakemake.input.chunks]
    signatures = fit_on_everyone(study, cohort, snakemake.threads, chunks)
    for path in snakemake.output:
        save_signature(signatures[Path(path).stem], path)
