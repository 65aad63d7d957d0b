"""Turn a dataset's downloads into an expression table and a samples table."""

from functools import partial
from pathlib import Path

from job import running

from sigproof.datasets.build import build_dataset
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import Dataset
from sigproof.datasets.stored import store_dataset
from sigproof.prepare.mas5 import mas5_table

with running(globals()) as snakemake:
    spec = Dataset.model_validate(snakemake.params.dataset)
    downloads = Downloads(**snakemake.config["downloads"])
    built = build_dataset(spec, downloads, partial(mas5_table, n_jobs=snakemake.threads))
    folder = Path(snakemake.output.about).parent
    store_dataset(folder, built.expression, built.samples, built.source, built.splits, built.platform)
