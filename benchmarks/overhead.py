"""The fixed costs that a user waits for, by the clock on an otherwise idle machine."""

import resource
from contextlib import chdir
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import clock_seconds, cpu_seconds, record
from benchmarks.whole_study import run_study
from sigproof.config import DATASETS, load_config, project_folder
from sigproof.datasets.bundled import store_bundled
from sigproof.runtime.startup import collect_garbage_rarely

ROUNDS = 2


def _cpu_seconds_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _example() -> tuple[float, float]:
    """Its CPU seconds, and its seconds by the clock."""
    with TemporaryDirectory() as folder, chdir(folder):
        before = _cpu_seconds_of_children()
        clock = clock_seconds("-m", "sigproof", "run", "example", "--cores", 2, repeats=1)
        return _cpu_seconds_of_children() - before, clock


def main() -> None:
    studies = load_config({}, project_folder() / "config").example

    def in_this_process(**changes: int) -> None:
        store_bundled(DATASETS)
        for name, study in studies.items():
            run_study(name, study.model_copy(update=changes))

    collect_garbage_rarely()  # as the jobs do
    with TemporaryDirectory() as folder, chdir(folder):
        in_this_process(permutations=1)  # compiles, and keeps all start-up out of the yardstick
        # In turns, and the least of each, since the share is a small difference of two noisy times.
        rounds = [(cpu_seconds(in_this_process, repeats=1), *_example()) for _ in range(ROUNDS)]
        dry_run = clock_seconds("-m", "sigproof", "run", "--dry-run", "--cores", 2)
    direct, through_snakemake, example = map(min, zip(*rounds, strict=True))
    print("CPU seconds alone and through Snakemake, and seconds by the clock:", rounds)
    share = 100 * (1 - direct / through_snakemake)
    rows = [
        ("`sigproof --help`", clock_seconds("-m", "sigproof", "--help"), "s", 0.3),
        ("A dry run of all five papers", dry_run, "s", 5),
        ("The example on two cores", example, "s", 300),
        ("Its CPU time beyond the same work in one process that is already warm", share, "%", 20),
    ]
    record("overhead", pd.DataFrame(rows, columns=["what", "measured", "unit", "target_below"]))


if __name__ == "__main__":
    main()
