"""MAS5 beside R's affy, on a simulated scan the size of HG-U133 Plus 2.0.

RSCRIPT_BIOC names an Rscript with affy and makecdfenv.
"""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import Timing, cpu_seconds, record, run_r
from sigproof.data.affymetrix.cdf import read_cdf
from sigproof.data.affymetrix.cel import read_cel
from sigproof.prepare.mas5 import Mas5, mas5_table
from tests.support.affymetrix import CHIP, cdf_bytes, cel_bytes, simulated_intensities, simulated_pairs

SIDE, PROBE_SETS = 1164, 54_675


def main() -> None:
    with TemporaryDirectory() as folder:
        cdf, cel, output = (Path(folder) / name for name in (f"{CHIP}.cdf", "simulated.CEL.gz", "affy.tsv"))
        cells = simulated_pairs(SIDE, PROBE_SETS)
        cdf.write_bytes(cdf_bytes(SIDE, cells))
        cel.write_bytes(gzip.compress(cel_bytes(SIDE, simulated_intensities(SIDE, cells)), 6))

        method = Mas5(read_cdf(cdf))
        scan = cpu_seconds(lambda: method.signals(cel.name, read_cel(cel.name, cel.read_bytes()).intensities))
        whole = cpu_seconds(lambda: mas5_table([cel], cdf))
        peer_layout, peer_scan = map(float, run_r("mas5.R", cdf, cel, output, rscript="RSCRIPT_BIOC").split())
        theirs = pd.read_csv(output, sep="\t", header=None, index_col=0)[1]
        difference = (mas5_table([cel], cdf).iloc[0] / theirs - 1).abs().max(skipna=False)

    work = f"MAS5 of one gzipped scan, {SIDE} × {SIDE} cells, {PROBE_SETS:,} probe sets (simulated)"
    note = f"largest relative difference {difference:.1e}"
    rows = [
        Timing(work, "affy::mas5", scan, peer_scan, 20, note),
        Timing(f"{work}, with reading the CDF", "affy::mas5", whole, peer_layout + peer_scan, 20, note),
    ]
    record("mas5", rows)


if __name__ == "__main__":
    main()
