"""Whole studies through each interface, by the clock on two otherwise idle cores, first with nothing compiled."""

import os
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import pandas as pd
import yaml

from benchmarks.harness import SHARED, clock_seconds, record
from sigproof.config import project_folder
from sigproof.data.simulate import simulate_trial
from sigproof.datasets.bundled import survset_cohort

RUN = ("--cores", 2, "--configfile", "study.yaml")
EXAMPLE = "The example: four studies with permutations, and nothing compiled before"
IN_PYTHON = """
import yaml, sigproof
sigproof.run_study(**yaml.safe_load(open("study.yaml"))["studies"]["timed"], n_jobs=2).save("in_python")
"""


def _written(expression: pd.DataFrame, samples: pd.DataFrame) -> dict[str, str]:
    expression.T.rename_axis("gene").to_csv("expression.tsv", sep="\t", float_format="%.3f")
    samples.to_csv("samples.tsv", sep="\t")
    return {"expression": "expression.tsv", "samples": "samples.tsv"}


def _shared(cohort: str) -> dict[str, str]:
    folder = SHARED.absolute() / "data/cohorts" / cohort
    return {"expression": str(folder / "expression.tsv.gz"), "samples": str(folder / "samples.tsv")}


def studies() -> Iterator[tuple[str, dict[str, Any]]]:
    yield "Response: GSE91061, 49 × 22,187 raw counts", {"task": "response", **_shared("GSE91061")}
    yield "Survival: SurvSet's DBCD, 295 × 4,919", {"task": "survival", **_written(*survset_cohort("DBCD"))}
    expression, samples, _ = simulate_trial(seed=7, patients=1000, genes=20_000)
    end = samples["time"][samples["event"] == 1].quantile(0.2)
    samples = samples.assign(event=samples["event"] * (samples["time"] <= end), time=samples["time"].round())
    large = _written(expression.round(1), samples) | {"treatment": "treated", "gene_sets": "random"}
    size = f"simulated, 1,000 × 20,000, tied, {1 - samples['event'].mean():.0%} censored"
    yield f"Benefit: {size}", {"task": "benefit", **large}
    yield (
        f"Survival: {size}",
        {"task": "survival", "expression": large["expression"], "samples": large["samples"]},
    )


def _afresh(*arguments: object) -> float:
    for made in ("results", "resources"):
        shutil.rmtree(made, ignore_errors=True)
    return clock_seconds(*arguments, repeats=1)


def _timings(study: dict[str, Any], cache: Path) -> dict[str, float]:
    Path("study.yaml").write_text(yaml.safe_dump({"studies": {"timed": study | {"permutations": 0}}}))
    first = _afresh("-m", "sigproof", "run", *RUN)
    compiled = {path: path.stat().st_mtime_ns for path in cache.rglob("*.nbc")}
    row = {
        "first `sigproof run`": first,
        "`sigproof run`": _afresh("-m", "sigproof", "run", *RUN),
        "`snakemake`": _afresh("-m", "snakemake", "-s", project_folder() / "workflow/Snakefile", *RUN),
        "`run_study`": clock_seconds("-c", IN_PYTHON, repeats=1),
        "`check`": clock_seconds("-m", "sigproof", "check", "study.yaml", repeats=1),
    }
    signature = min(Path("results/timed/signatures").glob("*.zip"))
    row["`predict`"] = clock_seconds("-m", "sigproof", "predict", signature, study["expression"], repeats=1)
    return row | {
        "compiled again": sum(compiled.get(path) != path.stat().st_mtime_ns for path in cache.rglob("*.nbc"))
    }


@contextmanager
def _new_install() -> Iterator[Path]:
    """An empty working folder, and in it the kernels' and fonts' caches. Python keeps its bytecode, as by default."""
    with TemporaryDirectory() as folder, chdir(folder):
        cache = Path(folder, "cache")
        with patch.dict(
            os.environ, NUMBA_CACHE_DIR=str(cache), MPLCONFIGDIR=str(cache), PYTHONDONTWRITEBYTECODE=""
        ):
            yield cache


def main() -> None:
    with _new_install() as cache:
        rows = [{"study": name, **_timings(study, cache)} for name, study in studies()]
    with _new_install():
        first, warm = (_afresh("-m", "sigproof", "run", "example", "--cores", 2) for _ in range(2))
    rows.append({"study": EXAMPLE, "first `sigproof run`": first, "`sigproof run`": warm})
    record("interfaces", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
