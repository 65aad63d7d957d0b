"""A user's study through Snakemake."""

import os
import re
import shutil

import pytest

from sigproof import load_signature, run_study
from support.geo_tree import build_tree
from support.loopback import Loopback
from support.studies import simulated_tables, write_study
from support.workflow import copy_of_project, read_tsv, snakemake

pytestmark = pytest.mark.slow


def planned(folder, config, **options):
    """The rules that a run would start, with their numbers of jobs."""
    printed = snakemake(folder, "--dry-run", "--workflow-profile", "none", config=config, **options)
    table = printed.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", table) if rule != "all"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, project = tmp_path_factory.mktemp("run"), copy_of_project(tmp_path_factory.mktemp("project"))
    study = write_study(folder / "data", "benefit", permutations=19, folds=2)
    study |= {"expression": "data/expression.tsv"}  # relative to --directory
    return folder, project, study, snakemake(folder, config={"studies": {"trial": study}}, project=project)


def test_a_study_gives_its_documented_files_and_no_paper_runs(finished):
    folder, _, _, printed = finished
    results = folder / "results/trial"
    assert [path.name for path in (folder / "results").iterdir()] == ["trial"]
    assert list(read_tsv(results / "predictions.tsv")) == [
        "model",
        "repeat",
        "fold",
        "sample",
        "score",
        "class",
    ]
    metrics = read_tsv(results / "metrics.tsv")
    assert list(metrics) == ["model", "group", "metric", "estimate", "lower", "upper", "p", "n", "cohort"]
    assert {"all", "benefit", "no benefit"} <= set(metrics["group"])
    assert load_signature(results / "signatures/gesture.zip").provenance["samples"] == 150
    assert "Simulated data." in (results / "report.html").read_text()
    assert "expected time for 22 reruns" in printed


def test_cores_and_chunks_leave_no_trace(finished, tmp_path):
    folder, _, study, _ = finished
    shutil.copytree(folder / "data", tmp_path / "data")
    snakemake(
        tmp_path,
        "results/trial/metrics.tsv",
        config={"studies": {"trial": study}, "gene_set_chunks": 2},
        cores=4,
    )
    assert all(
        (tmp_path / f"logs/trial/{job}.log").exists()
        for job in ("chunk-1-2-of-2", "fold-2", "permute-plain-1")
    )
    tables = [*(tmp_path / "results").rglob("*.tsv"), tmp_path / "results/trial/signatures/gesture.zip"]
    assert len(tables) > 8
    for path in tables:
        assert path.read_bytes() == (folder / path.relative_to(tmp_path)).read_bytes(), path.name


def test_run_study_gives_the_same_files(finished, tmp_path):
    folder, _, study, _ = finished
    run_study(**study | {"expression": folder / study["expression"]}, n_jobs=2).save(tmp_path / "trial")
    theirs = [path for path in (folder / "results/trial").rglob("*.*") if "work" not in path.parts[-3:]]
    assert len(theirs) > 30
    for path in theirs:
        assert path.read_bytes() == (tmp_path / path.relative_to(folder / "results")).read_bytes(), path.name


def test_other_data_under_the_same_name_destroy_nothing_and_a_failed_run_leaves_no_report(tmp_path):
    def run(seed, succeeds=True, **keys):
        study = write_study(tmp_path, "response", simulated_tables(seed), folds=2, repeats=1, **keys)
        snakemake(tmp_path, config={"studies": {"study": study}}, succeeds=succeeds)

    results = tmp_path / "results/study"
    run(0)
    first = (results / "signatures/dlda.zip").read_bytes()
    (results / "figures/mine.png").write_text("the user's")
    run(1, succeeds=False, positive="nobody")
    assert not any((results / name).exists() for name in ("report.html", "verdict.json", "metrics.tsv"))
    run(1)
    assert [path.read_bytes() for path in results.glob("earlier/signatures/*")] == [first]
    assert (results / "figures/mine.png").read_text() == "the user's"


def test_only_what_a_change_touches_is_run_again(finished):
    folder, project, study, _ = finished

    def after(edited=None, **keys):
        path = project / "scripts/sigproof" / (edited or "commands/cli.py")
        original = path.read_text()
        path.write_text(original + "# an edit\n")
        try:
            return planned(folder, {"studies": {"trial": study | keys}}, project=project)
        finally:
            path.write_text(original)

    assert after("models/lasso_cox/path.py") == {}
    assert after("models/registry.py").keys() == {"study_report"}
    assert after(caveat="Reworded.").keys() == {"signatures_trial", "metrics", "study_report"}
    assert after("figures/curves.py") == {"study_report": 1}
    assert after(permutations=59) == {"permute": 1, "metrics": 1, "study_report": 1}
    assert after("models/gesture/one_set.py")["predictions"] == 1
    assert after(models={"gesture": {"repeats": 3}})["predictions"] == 1


def test_a_file_replaced_by_an_older_one_is_read_again(tmp_path):
    config, target = {"studies": {"trial": write_study(tmp_path, "response")}}, "results/trial/splits.tsv"
    snakemake(tmp_path, target, config=config)
    read_tsv(tmp_path / "samples.tsv").head(100).to_csv(tmp_path / "samples.tsv", sep="\t", index=False)
    os.utime(tmp_path / "samples.tsv", (1e9, 1e9))
    snakemake(tmp_path, target, config=config)
    assert read_tsv(tmp_path / target)["sample"].nunique() == 100


def test_only_the_scans_of_a_folder_of_cel_files_start_a_rerun(shared, tmp_path):
    ids, affy = [f"copy{number}" for number in range(8)], shared / "data/affy"
    for number, name in enumerate(ids):
        shutil.copy(affy / f"Test3-{number % 2 + 1}.v4.CEL", tmp_path / f"{name}.CEL")
    rows = [(name, number % 2, number // 4) for number, name in enumerate(ids)]
    (tmp_path / "samples.csv").write_text(
        "sample,response\n" + "".join(f"{name},{y}\n" for name, y, _ in rows)
    )
    splits = "".join(f"{fold},validation,1,{name},D\n" for name, _, fold in rows)
    (tmp_path / "splits.csv").write_text("outer,stage,repeat,sample,fold\n" + splits)
    study = {"task": "response", "expression": ".", "samples": "samples.csv", "splits": "splits.csv"}
    study |= {"cdf": str(affy / "Test3.xda.CDF"), "normalize": ["mas5"]}

    def reads_again():
        return "Nothing to be done" not in snakemake(
            tmp_path, "results/scans/splits.tsv", config={"studies": {"scans": study}}
        )

    assert reads_again()
    assert not reads_again()
    os.utime(tmp_path / "copy0.CEL", (1e9, 1e9))
    assert reads_again()


def test_an_external_cohort_on_another_scale(tmp_path):
    expression, samples, sets = simulated_tables(seed=1)
    files = write_study(tmp_path / "second", "response", (2**expression, samples, sets))
    study = write_study(
        tmp_path, "response", folds=2, external={key: files[key] for key in ("expression", "samples")}
    )
    snakemake(tmp_path, "results/trial/metrics.tsv", config={"studies": {"trial": study}})
    external = read_tsv(tmp_path / "results/trial/metrics.tsv").query(
        "group == 'external' and metric == 'auc'"
    )
    assert external["lower"].item() > 0.7
    (calibrated := tmp_path / "results/trial/signatures/dlda-external.zip").unlink()
    snakemake(tmp_path, config={"studies": {"trial": study}})
    assert load_signature(calibrated).provenance["calibration"]


def test_a_geo_series_with_gene_ontology_sets(shared, tmp_path):
    keys = {"time": "Follow up years", "event": "Follow up status", "arm": "Chemotherapy"}
    study = {
        "task": "benefit",
        "geo": "GSE10846",
        "columns": {role: f"Clinical info: {key}" for role, key in keys.items()},
        "treatment": "R-CHOP-Like Regimen",
        "gene_sets": "go",
    }
    with Loopback(build_tree(tmp_path / "mirror", shared)) as server:
        snakemake(
            tmp_path,
            "results/lymphoma/splits.tsv",
            config={"studies": {"lymphoma": study}, "mirror": server.url},
        )
    assert len(read_tsv(tmp_path / "results/lymphoma/splits.tsv")) == 414
    assert read_tsv(tmp_path / "resources/records/GSE10846.tsv")["sha256"].str.len().tolist() == [64]
