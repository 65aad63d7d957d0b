"""The docs' links, keys, tables, commands and snippets."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import sigproof
from benchmarks.__main__ import with_current_tables
from sigproof.config import Config, load_config
from sigproof.data.study import PaperStudy
from sigproof.models.registry import MODELS
from support.studies import simulated_tables, write_study
from support.system import SIGPROOF, call
from support.workflow import PROJECT, copy_of_project, snakemake

READMES = (PROJECT / "config/README.md", PROJECT / "results/README.md")
PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md"), *READMES])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_somewhere_and_tables_and_settings_are_current(page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    assert with_current_tables(text) == text, "run `python -m benchmarks --tables-only`"
    for settings in map(yaml.safe_load, blocks(page, "yaml")):
        if isinstance(settings, dict) and settings.keys() & Config.model_fields.keys():
            load_config(settings, PROJECT / "config")


def test_every_key_and_model_is_documented():
    words = set(re.findall(r"`(\w+)", (PROJECT / "config/README.md").read_text()))
    assert {*Config.model_fields, *PaperStudy.model_fields, *MODELS} <= words


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^::: sigproof\.(\w+)", (PROJECT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(sigproof.__all__)


@pytest.mark.slow
def test_the_manual_runs_from_two_tables_to_new_patients(tmp_path):
    expression, samples, sets = simulated_tables(treated_hazard=4)
    write_study(tmp_path, "survival", (expression, samples.drop(columns="arm"), sets))
    simulated_tables(seed=1, patients=20)[0].T.to_csv(tmp_path / "new.tsv", sep="\t")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed = run(
        "sh", "-ec", "".join(blocks("docs/your-cohort.md", "sh") + blocks("docs/signatures.md", "sh"))
    )
    assert "sample\tscore\tclass" in printed
    assert "Expression predicts survival." in (tmp_path / "results/study/report.html").read_text()
    samples.to_csv(tmp_path / "samples.tsv", sep="\t")
    assert "raw_score" in run(sys.executable, "-c", "".join(blocks("docs/python.md", "python")))


@pytest.mark.slow
def test_one_file_and_one_entry_add_a_model(tmp_path):
    project, (source, entry) = copy_of_project(tmp_path / "project"), blocks("docs/architecture.md", "python")
    (project / "scripts/sigproof/models/mean_level.py").write_text(source)
    with (project / "scripts/sigproof/models/registry.py").open("a") as registry:
        registry.write(entry)
    study = write_study(tmp_path, "survival", models=["mean_level"], folds=2)
    snakemake(tmp_path, config={"studies": {"mine": study}}, project=project)
    assert "the mean of all features" in (tmp_path / "results/mine/report.html").read_text()
    command = ["predict", "results/mine/signatures/mean_level.zip", "expression.tsv", "--times", "12"]
    environment = os.environ | {"PYTHONPATH": str(project / "scripts")}
    assert "survival_at_12" in call([*SIGPROOF, *command], tmp_path, env=environment)
