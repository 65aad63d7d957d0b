"""Reading a series matrix of GSE2658's size, against pandas, and GEOquery if RSCRIPT_BIOC names its Rscript."""

import gzip
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Timing, cpu_seconds, record, run_r
from sigproof.data.series_matrix import read_series_matrix

FEATURES, SAMPLES = 54_675, 559
_PEAK_GROWTH = """
import sys
from pathlib import Path
from sigproof.data.series_matrix import read_series_matrix
peak = lambda: int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
size = read_series_matrix(sys.argv[1]).expression.to_numpy().nbytes
print((peak() - before) / size)
"""


def write_matrix(path: Path) -> None:
    """Simulated linear values with one decimal, as MAS5 gives them."""
    rng = np.random.default_rng(0)
    values = np.exp2(rng.normal(8, 2, FEATURES) + rng.normal(0, 1, (SAMPLES, FEATURES))).round(1)
    ids = [f"GSM{50_000 + number}" for number in range(SAMPLES)]
    rows = {
        **{
            f"!Series_{field}": ["Simulated"]
            for field in ("title", "geo_accession", "summary", "contact_name")
        },
        "": [],
        "!Sample_title": ids,
        "!Sample_geo_accession": ids,
        "!Sample_characteristics_ch1": ["tissue: marrow"] * SAMPLES,
        "!Sample_platform_id": ["GPL570"] * SAMPLES,
        "!Sample_data_row_count": [str(FEATURES)] * SAMPLES,
        "!series_matrix_table_begin": [],
        '"ID_REF"': ids,
    }
    table = pa.table([[f"{number}_at" for number in range(FEATURES)], *values], ["ID_REF", *ids])
    with gzip.open(path, "wb", compresslevel=6) as file:
        for name, cells in rows.items():
            file.write(("\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n").encode())
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter="\t"))
        file.write(b"!series_matrix_table_end\n")


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "GSE1_series_matrix.txt.gz")
        write_matrix(path)
        with_pandas = partial(pd.read_csv, path, sep="\t", comment="!", index_col=0)
        np.testing.assert_allclose(read_series_matrix(path).expression.T, with_pandas(), rtol=1e-14)
        seconds = cpu_seconds(partial(read_series_matrix, path))
        peers = {"pandas.read_csv": cpu_seconds(with_pandas)}
        if "RSCRIPT_BIOC" in os.environ:
            peers["GEOquery"] = float(run_r("series_matrix.R", path, rscript="RSCRIPT_BIOC"))
        memory = float(subprocess.check_output([sys.executable, "-c", _PEAK_GROWTH, path]))
    work = f"Read a gzipped series matrix, {FEATURES:,} × {SAMPLES}"
    note = f"simulated values, equal to pandas'; peak memory {memory:.1f}× the matrix"
    record("series_matrix", [Timing(work, peer, seconds, time, 1, note) for peer, time in peers.items()])


if __name__ == "__main__":
    main()
