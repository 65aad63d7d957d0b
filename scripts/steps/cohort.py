"""Read, check and split a study's data."""

from pathlib import Path

from study_job import study_job

from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset
from sigproof.study.files import write_splits
from sigproof.study.setup import set_up

with study_job(globals(), "splits") as job:
    snakemake, study, folder = job
    if about := snakemake.input.get("about"):
        study = StoredDataset(Path(about).parent).fitted(study)
    cohort = set_up(study, Downloads(**snakemake.config["downloads"]), snakemake.threads)
    write_splits(folder, cohort)
    cohort.save(snakemake.output.cohort)
