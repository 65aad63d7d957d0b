"""The fixed costs that a user waits for, by the clock on an otherwise idle machine."""

import resource
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.harness import cpu_seconds, record
from sigproof.cli import project_folder
from sigproof.config import load_config
from sigproof.data.download import Downloads
from sigproof.data.study import Study
from sigproof.figures.report import write_report
from sigproof.validate.cross_validation import cross_validate
from sigproof.validate.evaluation import evaluate
from sigproof.validate.metrics import statistics_of
from sigproof.validate.permutation import permute, under_other_seeds
from sigproof.validate.setup import set_up
from sigproof.validate.training import fit_on_everyone


def seconds(*arguments: object, repeats: int = 3) -> float:
    command, times = [sys.executable, "-m", "sigproof", *map(str, arguments)], []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def in_this_process(name: str, study: Study) -> None:
    cohort = set_up(study, Downloads("unused", offline=True))
    tables, numbers = cross_validate(study, cohort), range(1, study.permutations + 1)
    draws = {
        "plain": permute(study, cohort, "plain", statistics_of(study, cohort, tables, "plain"), numbers, {})
    }
    evaluation = evaluate(
        study, cohort, tables, fit_on_everyone(study, cohort), draws, under_other_seeds(study, cohort)
    )
    write_report(name, study, cohort, tables, evaluation, Path("in_process", name))


def main() -> None:
    """Run `make example` first, so that the kernels are compiled."""
    studies = load_config({}, project_folder() / "config").example
    with TemporaryDirectory() as folder, chdir(folder):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        example = seconds("run", "example", "--cores", 2, repeats=1)
        through_snakemake = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        direct = cpu_seconds(lambda: [in_this_process(*study) for study in studies.items()], repeats=1)
        study = studies["example_lymphoma_survival"]
        Path("study.yaml").write_text(
            yaml.safe_dump({"studies": {"lymphoma": study.model_dump(mode="json")}})
        )
        signature = "results/example_lymphoma_survival/signatures/guanrank_gp.zip"
        rows = [
            ("`sigproof --help`", seconds("--help"), "s", 0.3),
            ("A dry run of all five papers", seconds("run", "--dry-run", "--cores", 2), "s", 5),
            ("`sigproof check`, 414 × 3,833", seconds("check", "study.yaml"), "s", None),
            (
                "`sigproof predict`, 414 × 3,833",
                seconds("predict", signature, study.expression, "--same-batch"),
                "s",
                None,
            ),
            ("The example on two cores", example, "s", 300),
            (
                "Its CPU time beyond the same work in one process",
                100 * (1 - direct / through_snakemake),
                "%",
                20,
            ),
        ]
    record("overhead", pd.DataFrame(rows, columns=["what", "measured", "unit", "target_below"]))


if __name__ == "__main__":
    main()
