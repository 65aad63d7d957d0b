"""Build one item of a paper: its figures, tables and claims."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from job import running

from sigproof.data.archive import write_archive
from sigproof.data.files import write_table
from sigproof.data.study import study_from
from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset
from sigproof.errors import InputError, some
from sigproof.papers.item import Inputs
from sigproof.study.results import StudyResults

with running(globals()) as snakemake:
    params, folder = snakemake.params, Path(snakemake.output.claims).parents[1]
    inputs = Inputs(
        settings=params.item["settings"],
        studies={
            name: StudyResults(study_from(study), folder / name) for name, study in params.studies.items()
        },
        datasets={
            Path(about).parent.name: StoredDataset(Path(about).parent) for about in snakemake.input.datasets
        },
        table_files={Path(path).stem: Path(path) for path in snakemake.input.tables},
        missing=params.missing,
        downloads=Downloads(**snakemake.config["downloads"]),
        n_jobs=snakemake.threads,
    )
    output = import_module(params.module).build(inputs)
    for kind, built in (("tables", output.tables), ("figures", output.figures)):
        if absent := [name for name in params.item[kind] if name not in built]:
            raise InputError(
                f"The config lists the {kind} {some(absent)}, which {params.module} does not build."
            )
    for name in params.item["tables"]:
        write_table(output.tables[name], folder / f"{name}.tsv")
    for name in params.item["figures"]:
        output.figures[name].save(folder / name)
    claims = [asdict(claim) | {"seeds": list(claim.seeds)} for claim in output.claims]
    write_archive({"claims": claims, "missing": params.missing}, snakemake.output.claims)
