"""Running one item of a paper, and storing its figures, tables and claims."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.files import write_table
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset
from sigproof.errors import InputError, some
from sigproof.paper_spec import Item
from sigproof.papers.item import Inputs
from sigproof.study.results import StudyResults


def _cautions(inputs: Inputs, earlier: Sequence[Path]) -> dict[str, list[str]]:
    """What every claim of the item must carry, including what the items behind it carry."""
    datasets = inputs.datasets.items()
    cautions = [f"{name}: {caution}" for name, dataset in datasets for caution in dataset.cautions]
    found = {
        "cautions": cautions,
        "without": list(inputs.missing),
        "stand_ins": [dataset.stand_in for _, dataset in datasets if dataset.stand_in],
    }
    stored = list(map(read_archive, earlier))
    return {
        kind: list(dict.fromkeys([*own, *(text for other in stored for text in other[kind])]))
        for kind, own in found.items()
    }


def run_item(
    claims_file: Path,
    module: str,
    item: Item,
    studies: Mapping[str, Study],
    files: Mapping[str, Sequence[str]],
    missing: dict[str, str],
    downloads: Downloads,
    n_jobs: int,
) -> None:
    """`files` has the `datasets` and `tables` that the item reads. `missing` says why it lacks other needs."""
    folder = claims_file.parents[1]
    inputs = Inputs(
        settings=item.settings,
        studies={name: StudyResults(study, folder / name) for name, study in studies.items()},
        datasets={Path(about).parent.name: StoredDataset(Path(about).parent) for about in files["datasets"]},
        table_files={Path(path).stem: Path(path) for path in files["tables"]},
        missing=missing,
        downloads=downloads,
        n_jobs=n_jobs,
    )
    output = import_module(module).build(inputs)
    for kind, built in (("tables", output.tables), ("figures", output.figures)):
        if absent := [name for name in getattr(item, kind) if name not in built]:
            raise InputError(f"The config lists the {kind} {some(absent)}, which {module} does not build.")
    carried = _cautions(
        inputs, [claims_file.with_stem(other) for other in item.items if other not in missing]
    )
    for name in item.tables:
        write_table(output.tables[name], folder / f"{name}.tsv")
    label = "; ".join(carried["stand_ins"])
    for name in item.figures:
        plot = output.figures[name]
        title = plot.figure.get_suptitle()
        plot.save(folder / name, label and f"Stand-in data, which reproduce nothing: {label}. {title}")
    stored = {
        "claims": [asdict(claim) | {"seeds": list(claim.seeds)} for claim in output.claims],
        "signals": {name: list(signal) for name, signal in output.signals.items()},
        "missing": missing,
        "why_not": output.why_not,
    }
    write_archive(stored | carried, claims_file)
