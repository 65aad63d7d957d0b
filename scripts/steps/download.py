"""Fetch the files of a dataset or of an annotation, and record them."""

from job import running

from sigproof.data.annotation import prefetch
from sigproof.data.datasets.build import download_dataset
from sigproof.data.datasets.spec import Dataset
from sigproof.data.download import Downloads
from sigproof.data.files import write_table

with running(globals()) as snakemake:
    downloads = Downloads(**snakemake.config["downloads"])
    if snakemake.params.get("dataset"):
        download_dataset(Dataset.model_validate(snakemake.params.dataset), downloads)
    else:
        prefetch(downloads, snakemake.params.platform)
    write_table(downloads.record(), snakemake.output.record)
