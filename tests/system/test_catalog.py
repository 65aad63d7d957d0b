"""What the Snakemake catalog and other workflows expect of this one."""

import os
import sys

import pandas as pd
import pytest

from support.system import RUN, call, need_programs, run, tables, write_study
from support.workflow import PROJECT, read_tsv

pytestmark = pytest.mark.slow

PARENT = """
configfile: "study.yaml"

rule first:
    input: "results/tiny/splits.tsv"
    output: "copy.tsv"
    shell: "cp {{input}} {{output}}"

module sigproof:
    snakefile: {snakefile!r}
    config: config

use rule * from sigproof as sigproof_*

onerror:
    sigproof.onerror()
"""


def test_lint_passes(tmp_path):
    assert "good condition" in run(tmp_path, "--lint")


def test_snakemake_report_holds_the_page_and_figures(unbroken, tmp_path):
    run(unbroken, "--report", tmp_path / "all.html", *RUN)
    page = (tmp_path / "all.html").read_text()
    assert "report.html" in page
    assert "roc.png" in page


def test_works_as_a_module(unbroken, tmp_path):
    (tmp_path / "Snakefile").write_text(PARENT.format(snakefile=str(PROJECT / "workflow/Snakefile")))
    snakemake = [sys.executable, "-m", "snakemake", "--cores", "1"]
    write_study(tmp_path, columns={"response": "absent"})
    assert "'absent'" in call(snakemake, tmp_path, succeeds=False).splitlines()[-1]

    write_study(tmp_path)
    call(snakemake, tmp_path)
    assert (tmp_path / "copy.tsv").read_text() == tables(unbroken)["splits.tsv"]
    assert "sigproof_study_report" in call([*snakemake, "--dry-run", "sigproof_all"], tmp_path)


def test_conda_environments_serve_jobs_and_people(unbroken, tmp_path):
    need_programs("conda")
    # pip reads this "0" as --no-compile. Compiling every dependency's modules would double the test's time.
    environment = os.environ | {"PIP_NO_COMPILE": "0", "NUMBA_DEBUG_CACHE": "1"}
    target = "results/tiny/predictions.tsv"
    output = run(write_study(tmp_path), target, "--sdm", "conda", *RUN, env=environment)
    assert ".py312." in output  # kernels compiled for the environment's Python
    pd.testing.assert_frame_equal(read_tsv(tmp_path / target), read_tsv(unbroken / target))

    # The two files ask for the same packages, so adding one to the other spares a second install.
    (prefix,) = (python.parents[1] for python in tmp_path.glob(".snakemake/conda/*/bin/python"))
    update = ["conda", "env", "update", "--prefix", prefix, "--file", PROJECT / "envs/environment.yaml"]
    call(update, tmp_path, env=environment)
    assert "Nothing to be done" in call(
        [prefix / "bin/sigproof", "run", target, "--rerun-triggers", "mtime", *RUN], tmp_path
    )
