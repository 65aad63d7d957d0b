"""Timing sigproof beside a peer, and recording the outcome."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from sigproof.data.files import write_table
from sigproof.runtime.startup import ONE_BLAS_THREAD

RESULTS = Path(__file__).parent / "results"
SHARED = Path(os.environ.get("SIGPROOF_SHARED", Path(__file__).parents[2] / "shared"))
ONE_CORE = ONE_BLAS_THREAD | {"RF_CORES": "1"}


@dataclass(frozen=True)
class Timing:
    work: str
    peer: str
    seconds: float
    peer_seconds: float
    target: float  # the ratio to reach
    note: str = ""  # accuracy on both sides, and whether the peer's time is scaled up from a sample


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few runs on one core, which leaves out compiling."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)


def clock_seconds(*arguments: object, repeats: int = 3) -> float:
    """The least time by the clock that Python takes to run with these arguments."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]))
    command, times = [sys.executable, *map(str, arguments)], []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode:
            raise RuntimeError(done.stderr)
    return min(times)


def run_r(script: str, *arguments: object, rscript: str = "RSCRIPT") -> str:
    """What a script in benchmarks/r prints, on one core. The variable `rscript` may name another Rscript."""
    command = [os.environ.get(rscript, "Rscript"), Path(__file__).parent / "r" / script, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | ONE_CORE, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def record(name: str, rows: list[Timing] | pd.DataFrame) -> None:
    """Print the rows and keep them in results/<name>.tsv, from which the docs' tables are written."""
    table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(map(asdict, rows))
    if isinstance(rows, list):
        table.insert(4, "ratio", table["peer_seconds"] / table["seconds"])
    table = table.map(lambda cell: float(f"{cell:.4g}") if isinstance(cell, float) else cell)
    write_table(table, RESULTS / f"{name}.tsv")
    print(table.to_string(index=False))
