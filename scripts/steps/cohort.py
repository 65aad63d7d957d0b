"""Read, check and split a study's data."""

from pathlib import Path

from job import running

from sigproof.data.files import write_table
from sigproof.data.study import study_from
from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset
from sigproof.study.setup import set_up

with running(globals()) as snakemake:
    study = study_from(snakemake.params.study)
    if about := snakemake.input.get("about"):
        study = StoredDataset(Path(about).parent).fitted(study)
    cohort = set_up(study, Downloads(**snakemake.config["downloads"]), snakemake.threads)
    write_table(cohort.splits, snakemake.output.splits)
    cohort.save(snakemake.output.cohort)
