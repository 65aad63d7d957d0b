"""Write the cohorts that need no download."""

from pathlib import Path

from job import running

from sigproof.datasets.bundled import store_bundled

with running(globals()) as snakemake:
    store_bundled(Path(snakemake.output.sets).parents[1])
