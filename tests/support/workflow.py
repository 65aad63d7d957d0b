"""Running the workflow as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

PROJECT = Path(__file__).parents[2]


def snakemake(folder, *arguments, config=None, cores=1, succeeds=True, project=PROJECT):
    """Run in `folder` and return all that was printed. Targets go first among the arguments."""
    command = [sys.executable, "-m", "snakemake", *map(str, arguments), "--cores", str(cores)]
    command += ["--snakefile", project / "workflow/Snakefile", "--directory", folder]
    if config is not None:
        (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        command += ["--configfile", folder / "study.yaml"]
    environment = os.environ | {"PYTHONPATH": str(project / "scripts")}
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def copy_of_project(folder):
    """One whose code a test may edit."""
    for part in ("workflow", "config", "scripts", "envs"):
        shutil.copytree(PROJECT / part, folder / part)
    (folder / "resources").mkdir()
    shutil.copy(PROJECT / "resources/published.tsv", folder / "resources")
    return folder


def read_tsv(path, **options):
    return pd.read_csv(path, sep="\t", **options)
