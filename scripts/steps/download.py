"""Fetch the files of a dataset or of an annotation, and record them."""

from job import running

from sigproof.data.files import write_table
from sigproof.datasets.annotation import prefetch, prefetch_symbols
from sigproof.datasets.build import download_dataset, mending
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import Dataset

with running(globals()) as snakemake:
    downloads = Downloads(**snakemake.config["downloads"])
    if snakemake.params.get("dataset"):
        with mending(snakemake.wildcards.dataset):
            download_dataset(Dataset.model_validate(snakemake.params.dataset), downloads)
    elif snakemake.params.get("symbols_only"):
        prefetch_symbols(downloads, snakemake.params.platform)
    else:
        prefetch(downloads, snakemake.params.platform)
    write_table(downloads.record(), snakemake.output.record)
