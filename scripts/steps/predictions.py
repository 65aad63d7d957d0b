"""Join the folds' results, and say how long the permutations will take."""

import sys
from pathlib import Path

from job import running

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.files import write_table
from sigproof.study.fold_tables import PREDICTION_COLUMNS, join_tables
from sigproof.study.permutation_jobs import forecast

with running(globals()) as snakemake:
    folds = [read_archive(path) for path in snakemake.input]
    tables = join_tables([fold["tables"] for fold in folds])
    write_archive(tables, snakemake.output.tables)
    write_table(tables["predictions"][PREDICTION_COLUMNS], snakemake.output.predictions)
    # The quickest fold stands for all, since the first may have compiled kernels.
    seconds = [fold["seconds"] for fold in folds if fold["tables"]]
    study, timing = snakemake.wildcards.study, Path(snakemake.output.timing)
    timing.write_text(str(min(seconds) * len(seconds)))
    if reruns := snakemake.config["reruns"][study]:
        print(forecast(study, reruns, timing, snakemake.config["cores"]), file=sys.stderr)
