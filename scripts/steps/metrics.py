"""Work out a study's metrics, p-values, checks and external results."""

import re
from collections import defaultdict
from pathlib import Path

from job import running

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.cohort import Cohort
from sigproof.data.files import write_table
from sigproof.data.study import study_from
from sigproof.signature.file import load_signature, save_signature
from sigproof.study.evaluation import evaluate
from sigproof.study.external import score_external
from sigproof.study.metrics import COLUMNS
from sigproof.study.permutation import Draws

with running(globals()) as snakemake:
    inputs, study = snakemake.input, study_from(snakemake.params.study)
    cohort = Cohort.load(inputs.cohort)
    signatures = {Path(path).stem: load_signature(path) for path in inputs.signatures}
    draws: dict[str, Draws] = defaultdict(dict)
    for path in map(Path, inputs.get("permutations", ())):
        draws[path.stem.partition("-")[0]] |= read_archive(path)
    seeds = read_archive(inputs.seeds) if study.permutations else None
    external = None
    if study.external:
        external = score_external(study, cohort, Cohort.load(inputs.external), signatures)
    evaluation = evaluate(study, cohort, read_archive(inputs.tables), signatures, draws, seeds, external)

    for stale in (folder := Path(inputs.signatures[0]).parent).glob("*-external*.zip"):
        if re.fullmatch(rf"({'|'.join(signatures)})-external(-\d+)?", stale.stem):
            stale.unlink()
    for name, signature in (external.calibrated if external else {}).items():
        save_signature(signature, folder / f"{name}.zip")
    for name, table in evaluation["tables"].items():
        write_table(table, Path(snakemake.output.tables) / f"{name}.tsv")
    write_table(evaluation["metrics"][COLUMNS], snakemake.output.metrics)
    write_archive(evaluation, snakemake.output.evaluation)
