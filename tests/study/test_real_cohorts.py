"""Studies on real cohorts, and on real CEL files."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.trials import ispy2
from sigproof import run_study
from sigproof.commands.cli import main
from sigproof.signature.file import save_signature
from sigproof.study.training import fit_on_everyone
from support.studies import from_keys, metric


def files(folder):
    return {"expression": folder / "expression.tsv.gz", "samples": folder / "samples.tsv"}


def run(**keys):
    return run_study(**{"permutations": 0} | keys)


def test_bortezomib_with_the_published_folds_and_go_sets(shared):
    folder = shared / "data/cohorts/bortezomib"
    given = {"splits": folder / "splits.tsv.gz", "gene_sets": str(folder / "sets.gmt")}
    result = run(task="benefit", treatment="bortezomib", models=["gesture"], **files(folder), **given)
    overall = metric(result, "hr")[["estimate", "lower", "upper", "n"]].tolist()
    assert overall == pytest.approx([0.7234, 0.5888, 0.8887, 835], abs=1e-4)  # from R
    assert "ComBat" in result.signatures["gesture"].provenance["preparation"]
    assert 0 < metric(result, "hr", "benefit", "gesture")["n"] < 835


def test_adjusting_for_stage_removes_the_apparent_harm_of_chemotherapy(shared):
    keys = {"task": "benefit", "treatment": "chemotherapy", "gene_sets": "random", "models": ["interaction"]}
    keys |= files(shared / "data/cohorts/GSE26901")
    crude, adjusted = (metric(run(**keys, covariates=names), "hr")["estimate"] for names in ([], ["stage"]))
    assert adjusted < 1.1 < 1.4 < crude


@pytest.mark.parametrize(
    ("training", "external", "columns", "patients"),
    [
        ("cohorts/GSE51088", "cohorts/GSE8842", {}, 83),
        ("myeloma/GSE2658", "myeloma/GSE19784", {"time": "efs", "event": "efsi"}, 282),
    ],
)
def test_a_model_trained_on_one_cohort_orders_another(shared, training, external, columns, patients):
    cohorts = files(shared / "data" / training) | {"external": files(shared / "data" / external)}
    row = metric(
        run(task="survival", models=["guanrank_gp"], columns=columns, **cohorts), "c_index", "external"
    )
    assert row["n"] == patients
    assert row["p"] < 0.05


def test_raw_counts_go_through_deseq2(shared):
    result = run(task="response", repeats=1, models=["dlda"], **files(shared / "data/cohorts/GSE91061"))
    assert "DESeq2" in result.signatures["dlda"].provenance["preparation"]
    assert "no response: 2" in " ".join(result.cohort.notes)
    assert result.metrics.query("metric == 'auc'")["upper"].between(0.5, 1).all()


def test_a_signature_from_cel_files_scores_cel_files(shared, tmp_path, capsys):
    """The two real scans, repeated under made-up labels."""
    affy, ids = shared / "data/affy", [f"copy{number}" for number in range(16)]
    (tmp_path / "cel").mkdir()
    for number, name in enumerate(ids):
        shutil.copy(affy / f"Test3-{number % 2 + 1}.v4.CEL", tmp_path / f"cel/{name}.CEL")
    pd.DataFrame({"sample": ids, "response": np.arange(16) % 2}).to_csv(tmp_path / "samples.csv", index=False)
    folds = pd.DataFrame(
        {"outer": np.arange(16) // 8, "stage": "validation", "repeat": 1, "sample": ids, "fold": "D"}
    )
    folds.to_csv(tmp_path / "splits.csv", index=False)
    keys = {"expression": tmp_path / "cel", "cdf": affy / "Test3.xda.CDF", "normalize": ["mas5", "log2"]}
    keys |= {"samples": tmp_path / "samples.csv", "splits": tmp_path / "splits.csv", "models": ["ridge"]}
    save_signature(fit_on_everyone(*from_keys({"task": "response"} | keys))["ridge"], tmp_path / "ridge.zip")

    assert (
        main(["predict", str(tmp_path / "ridge.zip"), str(tmp_path / "cel"), "--cdf", str(keys["cdf"])]) == 0
    )
    classes = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t", index_col="sample")["class"]
    assert classes[ids].tolist() == ["non-responder", "responder"] * 8


@pytest.mark.slow
def test_the_markers_of_ispy2_predict_who_benefits_from_veliparib_and_carboplatin(shared):
    result = run_study(task="benefit", **ispy2("VC"))
    assert result.verdict.headline == "Expression predicts who benefits from the treatment."
    assert metric(result, "or")["n"] == 71 + 179
    weights = result.signatures["panel"].estimator.formula().set_index("feature")["weight"]
    assert weights["PARPi7_score"] > 0  # as in Wolf et al. 2017
