"""Turn a dataset's downloads into an expression table and a samples table."""

import logging
from functools import partial
from pathlib import Path

from job import running

from sigproof.datasets.build import build_dataset, mending
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import Dataset
from sigproof.datasets.stored import store_dataset
from sigproof.prepare.mas5 import mas5_table

with running(globals()) as snakemake:
    spec = Dataset.model_validate(snakemake.params.dataset)
    downloads = Downloads(**snakemake.config["downloads"])
    name = snakemake.wildcards.dataset
    with mending(name):
        built = build_dataset(spec, downloads, partial(mas5_table, n_jobs=snakemake.threads))
    lacks = {column: mismatch.explained(name) for column, mismatch in built.lacks.items()}
    for caution in (*built.cautions, *lacks.values()):
        logging.warning("%s", caution)
    store_dataset(
        Path(snakemake.output.about).parent,
        built.expression,
        built.samples,
        built.source,
        built.splits,
        built.platform,
        cautions=built.cautions,
        lacks=lacks,
        stand_in=spec.stand_in,
    )
