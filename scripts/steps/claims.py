"""Write the claims ledger and its page."""

from pathlib import Path

from job import running

from sigproof.config import Config
from sigproof.papers.overview import write_overview

with running(globals()) as snakemake:
    config = Config.model_validate(snakemake.params.config)
    print(write_overview(config, Path(snakemake.input.published), Path("results"), snakemake.params.papers))
