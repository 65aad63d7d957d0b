"""GESTURE at the size of Ubels 2018, beside the authors' program: real outcomes and folds, simulated expression.

Set GESTURE_CHECKOUT to a checkout of github.com/jubels/GESTURE outside this project. R needs `fields`.
Run it on an otherwise idle machine, since the rows on two cores and on Snakemake go by the clock.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

from benchmarks.harness import ONE_CORE, SHARED, Timing, record, run_r
from sigproof.data.files import write_table
from sigproof.data.gene_sets import random_gene_sets, read_gmt
from sigproof.datasets.download import Downloads
from sigproof.datasets.ubels import REPOSITORY, folds_file, published_splits

FEATURES, SETS, SPLITS = 20_000, 10_581, 72
SETS_FOR_R, REPEATS_FOR_R = 4, 2
SHUFFLES = 99
ROUNDS = 3  # the quickest counts, which leaves out compiling and a busy host

# The whole study from Python, as a user's script would run it. It prints the time and CPU time of the training.
LIBRARY_CALL = """
import sys, time
from pathlib import Path
from sigproof import Gesture
from sigproof.config import load_config, read_yaml
from sigproof.datasets.download import Downloads
from sigproof.study.cross_validation import cross_validate
from sigproof.study.setup import set_up

study = load_config(read_yaml(Path("study.yaml"))).studies["paper_size"]
cohort = set_up(study, Downloads("unused", offline=True))
clock, cpu = time.perf_counter(), time.process_time()
cross_validate(study, cohort, n_jobs=int(sys.argv[1]))
print(time.perf_counter() - clock, time.process_time() - cpu)
"""
# A permutation test's second batch of shuffles, as a job runs it. It prints the CPU time for each.
PERMUTATIONS = """
import time
from pathlib import Path
from sigproof.config import load_config, read_yaml
from sigproof.datasets.download import Downloads
from sigproof.study.cross_validation import cross_validate
from sigproof.study.jobs import Part
from sigproof.study.permutation import rerun
from sigproof.study.setup import set_up

study = load_config(read_yaml(Path("tested.yaml"))).studies["paper_size"]
cohort = set_up(study, Downloads("unused", offline=True))
predictions = cross_validate(study, cohort)
rerun(study, cohort, predictions, Part(["plain"], 1, 1, False))  # compiles the statistics, and fits nothing
cpu = time.process_time()
draws = rerun(study, cohort, predictions, Part(["plain"], 10, 20, False)).permutations["plain"]
print((time.process_time() - cpu) / len(draws))
"""


def write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(0)
    patients = pd.read_csv(SHARED / "data/ubels/patients.tsv", sep="\t", index_col="sampleID").rename_axis(
        "sample"
    )
    arm = np.where(patients["bortezomib"] == "YES", "bortezomib", "control")
    samples = pd.DataFrame(
        {"time": patients["efs"], "event": patients["efsi"], "arm": arm, "stratum": patients["stratify"]}
    )
    features = pd.Index([f"probe{number}" for number in range(FEATURES)], name="feature")
    expression = pd.DataFrame(rng.normal(size=(FEATURES, len(samples))), features, samples.index)
    go_sizes = [len(genes) for genes in read_gmt(SHARED / "data/annotation/go-human.gmt.gz").members.values()]
    sets = random_gene_sets(features, 0, rng.choice(go_sizes, SETS, replace=False).tolist())
    downloads = Downloads(folder / "downloads", offline=True)
    shutil.copytree(SHARED / "data/ubels", downloads.path(f"{REPOSITORY}/{folds_file('Bortezomib')}").parent)
    splits = published_splits("Bortezomib", downloads)

    expression.to_parquet(folder / "expression.parquet")
    write_table(samples.reset_index(), folder / "samples.tsv")
    write_table(splits, folder / "splits.tsv")
    (folder / "sets.gmt").write_text(
        "".join("\t".join([name, "random", *genes]) + "\n" for name, genes in sets.items())
    )
    files = {
        "expression": "expression.parquet",
        "samples": "samples.tsv",
        "gene_sets": "sets.gmt",
        "splits": "splits.tsv",
    }
    study = {
        "task": "benefit",
        "treatment": "bortezomib",
        "models": ["gesture"],
        "permutations": 0,
        "simulated": True,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump({"studies": {"paper_size": study | files}}))
    # As in a user's study, the folds are drawn: the published ones cannot stay in place under a shuffle.
    tested = study | files | {"splits": None, "folds": 3, "repeats": 1, "permutations": SHUFFLES}
    (folder / "tested.yaml").write_text(yaml.safe_dump({"studies": {"paper_size": tested}}))

    few = pd.Series(dict(list(sets.items())[:SETS_FOR_R]), name="feature").explode().rename_axis("set")
    cuts = splits.query("outer == 'D1' and stage in ['run1', 'run2'] and repeat <= @REPEATS_FOR_R")
    training = cuts["sample"].unique()
    write_table(expression.loc[few.unique(), training].reset_index(), folder / "r/expression.tsv")
    write_table(samples.loc[training].reset_index(), folder / "r/outcomes.tsv")
    write_table(few.reset_index(), folder / "r/sets.tsv")
    write_table(cuts, folder / "r/splits.tsv")


def timed(folder: Path, *arguments: object) -> tuple[float, float, str]:
    """A Python process's seconds by the clock, its peak gigabytes, and what it printed."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | ONE_CORE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as child:
        printed, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20, printed


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        per_fit = float(run_r("gesture.R", os.environ["GESTURE_CHECKOUT"], folder / "r"))
        target = ["results/paper_size/predictions.tsv", "--forceall", "--configfile", "study.yaml"]
        runs = [
            (
                cores,
                timed(folder, "-c", LIBRARY_CALL, cores),
                timed(folder, "-m", "sigproof", "run", *target, "--cores", cores),
            )
            for _ in range(ROUNDS)
            for cores in (1, 2)
        ]
        per_rerun = float(timed(folder, "-c", PERMUTATIONS)[2])
    library = {cores: min(call for used, call, _ in runs if used == cores) for cores in (1, 2)}
    workflow = {cores: min(job[0] for used, _, job in runs if used == cores) for cores in (1, 2)}
    (clock, cpu), (on_two, _) = (map(float, library[cores][2].split()) for cores in (1, 2))
    size = f"910 patients, {SETS:,} sets, {SPLITS} splits"
    sampled = (
        f"their {per_fit:.2f} s per set and split, timed on {SETS_FOR_R * REPEATS_FOR_R * 2} and scaled up"
    )
    peak = max(run[1] for run in library.values())
    rows = [
        Timing(
            f"GESTURE, {size}",
            "the authors' R program",
            cpu,
            per_fit * SETS * SPLITS,
            50_000,
            f"{sampled}; ours includes preparation, the ensemble and prediction",
        ),
        Timing(
            f"GESTURE per rerun of a test with {SHUFFLES} shuffles",
            "the authors' R program",
            per_rerun,
            per_fit * SETS * SPLITS,
            200_000,
            f"the mean of one batch of 10 of the {SHUFFLES} shuffles, on all sets and drawn folds, with preparation, "
            f"the ensemble and statistics; {sampled}",
        ),
        Timing(
            "GESTURE on two cores",
            "one core",
            on_two,
            clock,
            1.8,
            f"best of {ROUNDS} by the clock; peak memory {peak:.2f} GB",
        ),
    ]
    for cores, seconds in workflow.items():
        slower = seconds / library[cores][0]
        note = f"best of {ROUNDS} by the clock, files to predictions; {slower:.2f}× the library's time"
        rows.append(
            Timing(
                f"GESTURE through Snakemake on {cores} core(s)",
                "the library call",
                seconds,
                library[cores][0],
                1 / 1.3,
                note,
            )
        )
    record("gesture", rows)


if __name__ == "__main__":
    main()
