"""Time to a verdict: default studies of simulated cohorts with a signal, from files to report on two cores.

`--huge [TASK ...]` takes 10,000 patients × 60,000 genes, with 99 permutations. Run `make test` first, to compile.
"""

import argparse
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import psutil
import yaml

from benchmarks.big_cohort import write_cohort
from benchmarks.harness import RESULTS, record

BENEFIT = {"task": "benefit", "treatment": "treated", "randomised": True, "gene_sets": "sets.gmt"}
COVARIATES = {"covariates": ["age", "stage"]}
# The keys, and the target in seconds at the usual size.
STUDIES: dict[str, tuple[dict[str, Any], int]] = {
    "survival": ({"task": "survival"}, 60),
    "survival with covariates": ({"task": "survival"} | COVARIATES, 120),
    "response": ({"task": "response"}, 60),
    "response with covariates": ({"task": "response"} | COVARIATES, 120),
    "benefit in survival": (BENEFIT, 180),
    "benefit in response": (BENEFIT | {"endpoint": "response"}, 180),
}
HUGE_TARGET = 1800


def _memory(process: psutil.Popen) -> int:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):  # it has just ended
            total += each.memory_info().rss
    return total


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(folder: Path, keys: dict[str, Any]) -> dict[str, Any]:
    """The memory is that of all jobs together."""
    (folder / "study.yaml").write_text(yaml.safe_dump({"studies": {"timed": keys}}))
    command = [sys.executable, "-m", "sigproof", "run", "--forceall", "--cores=2", "--configfile=study.yaml"]
    start, cpu, peak = time.perf_counter(), _cpu_seconds(), 0
    with psutil.Popen(command, cwd=folder) as process:
        while process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(0.2)
    if process.returncode:
        raise RuntimeError(f"The study failed: {keys}")
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": _cpu_seconds() - cpu,
        "peak_gigabytes": peak / 1e9,
        "answer": yaml.safe_load((folder / "results/timed/verdict.json").read_text())["answer"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", nargs="*", choices=STUDIES)
    huge = parser.parse_args().huge
    patients, genes, suffix = (500, 20_000, "tsv") if huge is None else (10_000, 60_000, "parquet")
    path, size = RESULTS / "verdict.tsv", f"{patients:,} × {genes:,}"
    with TemporaryDirectory() as folder:
        files = write_cohort(Path(folder), patients, genes, suffix=suffix) | {"simulated": True}
        for name in STUDIES if huge is None else huge or ("survival", "response", "benefit in survival"):
            keys, target = (
                STUDIES[name] if huge is None else (STUDIES[name][0] | {"permutations": 99}, HUGE_TARGET)
            )
            row = {"study": name, "size": size, "target_seconds": target} | measure(
                Path(folder), files | keys
            )
            table = pd.concat([pd.read_table(path) if path.exists() else None, pd.DataFrame([row])])
            table = table.drop_duplicates(["study", "size"], keep="last")
            record("verdict", table.sort_values("size", ascending=False, kind="stable"))


if __name__ == "__main__":
    main()
