"""Build one item of a paper: its figures, tables and claims."""

from pathlib import Path

from job import running

from sigproof.data.study import study_from
from sigproof.datasets.download import Downloads
from sigproof.paper_spec import Item
from sigproof.papers.running import run_item

with running(globals()) as snakemake:
    params = snakemake.params
    run_item(
        Path(snakemake.output.claims),
        params.module,
        Item.model_validate(params.item),
        {name: study_from(study) for name, study in params.studies.items()},
        {"datasets": snakemake.input.datasets, "tables": snakemake.input.tables},
        params.missing,
        Downloads(**snakemake.config["downloads"]),
        snakemake.threads,
    )
