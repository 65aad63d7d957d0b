"""Reading simulated expression tables in their usual forms, and a platform table, beside the usual readers."""

import gzip
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import GEOparse
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Timing, cpu_seconds, record
from sigproof.data.expression import read_expression
from sigproof.data.soft import read_platform

FEATURES, SAMPLES = 20_000, 500
_FIRST_READ = """
import sys, time, pandas
from sigproof.data.expression import read_expression
start = time.process_time()
pandas.read_csv(sys.argv[1], index_col=0) if sys.argv[2] == "pandas" else read_expression(sys.argv[1])
print(time.process_time() - start)
"""
_PEAK_MEMORY = """
import sys
from sigproof.data.expression import read_expression
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak()
size = read_expression(sys.argv[1]).to_numpy().nbytes
print(1024 * (peak() - before) / size)
"""


def as_text(values: np.ndarray, separator: str, quoting: str = "none") -> bytes:
    """Features in rows. Arrow writes far quicker than pandas."""
    columns = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(values.T)]
    names = ["id", *(f"P{number}" for number in range(len(columns)))]
    table = pa.table([[f"G{number}" for number in range(len(values))], *columns], names)
    stream = pa.BufferOutputStream()
    csv.write_csv(table, stream, csv.WriteOptions(delimiter=separator, quoting_style=quoting))
    return stream.getvalue().to_pybytes()


def table(path: Path, form: str, content: bytes, **options: str) -> Timing:
    path.write_bytes(content)
    ours, theirs = partial(read_expression, path), partial(pd.read_csv, path, index_col=0, **options)
    values, expected = ours(), theirs()
    np.testing.assert_allclose(
        values if values.index.equals(expected.index) else values.T, expected, rtol=0, atol=1e-12
    )
    work = f"Read {form}, {values.shape[1]:,} features × {len(values):,}"
    note = "simulated values, equal to pandas'"
    return Timing(work, "pandas.read_csv", cpu_seconds(ours), cpu_seconds(theirs, repeats=3), 1, note)


def first_read(path: Path, values: np.ndarray) -> Timing:
    path.write_bytes(as_text(values, ","))
    ours, theirs = (
        min(
            float(subprocess.check_output([sys.executable, "-c", _FIRST_READ, path, reader]))
            for _ in range(2)
        )
        for reader in ("sigproof", "pandas")
    )
    work = f"Read CSV in a new process, {len(values):,} features × {values.shape[1]:,}"
    return Timing(work, "pandas.read_csv", ours, theirs, 1, "simulated")


def workbook(path: Path, values: np.ndarray) -> Timing:
    pd.DataFrame(values).add_prefix("P").add_prefix("G", axis=0).to_excel(path)
    ours, theirs = (cpu_seconds(partial(read, path), repeats=2) for read in (read_expression, pd.read_excel))
    work = f"Read an Excel workbook, {len(values):,} features × {values.shape[1]:,}"
    return Timing(work, "pandas.read_excel", ours, theirs, 1, "simulated; the peer has its default engine")


def sample_files(folder: Path, tool: str, samples: int = 1_000, genes: int = 60_000) -> Timing:
    """Ten different files, each linked under a hundred names to spare the disk."""
    rng, is_salmon = np.random.default_rng(0), tool == "salmon"
    names = [f"ENSG{number:011}.1" for number in range(genes - 1)] + ["last" if is_salmon else "__no_feature"]
    files = [folder / (f"P{n:03}/quant.sf" if is_salmon else f"P{n:03}.txt") for n in range(samples)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        if number >= 10:
            file.hardlink_to(files[number % 10])
            continue
        reads = np.exp(rng.normal(2, 3, genes)).round(3)
        salmon = {
            "Length": 2000,
            "EffectiveLength": 1812.345,
            "TPM": (reads / 17).round(6),
            "NumReads": reads,
        }
        one = pd.DataFrame(salmon if is_salmon else {"count": reads.astype(int)}, names)
        one.to_csv(file, sep="\t", index_label="Name", header=is_salmon)

    read, options = {}, {"usecols": ["Name", "NumReads"]} if is_salmon else {"header": None}

    def loop() -> None:
        columns = [pd.read_csv(file, sep="\t", index_col=0, **options) for file in files]
        read["theirs"] = pd.concat(columns, axis=1).T

    ours = cpu_seconds(lambda: read.update(ours=read_expression(folder)), repeats=1)
    theirs = cpu_seconds(loop, repeats=1)
    np.testing.assert_allclose(
        read["ours"].iloc[::7], read["theirs"][read["ours"].columns].iloc[::7], rtol=1e-12
    )
    memory = float(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, folder]))
    note = f"simulated values, equal to pandas'; peak memory {memory:.1f} times the matrix"
    return Timing(
        f"Read {samples:,} {tool} files of {genes:,} features", "a pandas loop", ours, theirs, 1, note
    )


def platform(path: Path, probes: int = 54_675) -> Timing:
    """Like GEO's annotation, most of it is descriptions that nothing needs."""
    notes = ["a description of the gene /// " * 3] * 12
    header = ["ID", "Gene symbol", "Gene ID", *(f"Note {number}" for number in range(len(notes)))]
    rows = [header, *([f"{number}_at", f"G{number}", str(number), *notes] for number in range(probes))]
    start = ["^PLATFORM = GPL1", *(f"#{name} = " for name in header), "!platform_table_begin"]
    path.write_text("\n".join([*start, *map("\t".join, rows), "!platform_table_end\n"]))
    GEOparse.logger.set_verbosity("ERROR")
    return Timing(
        f"Read the genes of a platform's {probes:,} probes",
        "GEOparse",
        cpu_seconds(partial(read_platform, path, re.compile("Gene").match)),
        cpu_seconds(partial(GEOparse.get_GEO, filepath=str(path), geotype="GPL"), repeats=2),
        1,
        "simulated; GEOparse reads every column",
    )


def main() -> None:
    rng = np.random.default_rng(0)
    logs = rng.normal(8, 2, (FEATURES, SAMPLES))
    counts = rng.poisson(np.exp(rng.normal(2, 3, (FEATURES, 1))), logs.shape)
    gaps = as_text(np.where(rng.random(logs.shape) < 0.05, np.nan, logs.round(4)), ";", "all_valid")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        rows = [
            table(path, "CSV with 4 decimals", as_text(logs.round(4), ",")),
            table(path, "TSV with 17 digits", as_text(logs, "\t"), sep="\t"),
            table(path, "gzipped counts", gzip.compress(as_text(counts, ","), 4), compression="gzip"),
            table(path, "quoted decimal commas with gaps", gaps.replace(b".", b","), sep=";", decimal=","),
            table(path, "CSV with 4 decimals", as_text(logs[:, :200].round(4).reshape(-1, 20), ",")),
            table(path, "CSV with samples in rows", as_text(logs.round(4).T, ",")),
            first_read(path, logs[:, :200].round(4)),
            workbook(path.with_suffix(".xlsx"), logs[:5000, :60].round(4)),
            *(sample_files(Path(folder, tool), tool) for tool in ("salmon", "HTSeq")),
            platform(path),
        ]
    record("readers", rows)


if __name__ == "__main__":
    main()
