"""The panel as a lab uses it."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from sigproof import load_signature, run_study
from support.studies import simulated_tables

TASKS = {
    "survival": {"task": "survival"},
    "response": {"task": "response", "repeats": 1},
    "benefit": {"task": "benefit", "treatment": "treated"},
}


def counts(seed, patients=150):
    """Simulated reads at differing depths."""
    logs, samples, _ = simulated_tables(seed, patients, genes=160, control_hazard=8)
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        rng.poisson(2**logs * rng.uniform(0.5, 2, (patients, 1))), logs.index, logs.columns
    ), samples


@pytest.mark.parametrize("keys", [*TASKS.values(), TASKS["survival"] | {"columns": {"batch": "site"}}])
def test_the_formula_scores_one_patient_from_its_own_genes_at_any_depth(tmp_path, keys):
    result = run_study(*counts(0, 240), **keys, permutations=0, folds=2)
    result.save(tmp_path)
    formula = pd.read_csv(tmp_path / "signatures/panel.tsv", sep="\t", index_col="feature")
    signature, (new, samples) = load_signature(tmp_path / "signatures/panel.zip"), counts(1, 30)
    own = new[formula.index]
    assert 2 <= len(formula) <= 20
    assert set(formula["transform"]) == {"log2(max(value, 1))"}

    constants = formula.iloc[0][["constant"] * 30 if "columns" not in keys else "constant_" + samples["site"]]
    by_hand = np.log2(own.clip(lower=1)) @ formula["weight"] + constants.to_numpy(float)
    found = signature.predict(own, samples)
    assert found["raw_score"].to_numpy() == pytest.approx(by_hand.to_numpy(), abs=1e-6)
    assert (
        (found["class"] == formula["above_cutoff"].iloc[0]) == (by_hand > formula["cutoff"].iloc[0])
    ).all()
    assert 0 < (by_hand > formula["cutoff"].iloc[0]).mean() < 1
    assert signature.predict(own[:1] * 7, samples)["raw_score"].item() == pytest.approx(by_hand.iloc[0])
    assert 20 in set(result.tables["panel_sizes"]["genes"])


@pytest.mark.parametrize("keys", TASKS.values())
def test_default_signatures_hold_no_patient(tmp_path, keys):
    expression, samples = counts(0, 137)
    run_study(expression, samples, **keys, covariates=["age", "sex"], permutations=0, folds=2).save(tmp_path)
    for path in tmp_path.glob("signatures/*.zip"):
        with zipfile.ZipFile(path) as archive:
            assert "simulated1" not in archive.read("content.json").decode()
            assert json.loads(archive.read("signature.json"))["patient_values"] == ""
            arrays = [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]
        by_patient = [array for array in arrays if 137 in array.shape and array.dtype.kind == "f"]
        assert all(array.ndim == 1 and (np.diff(array) >= 0).all() for array in by_patient), path.name
        times = samples["time"][samples["event"] == 1]
        assert all(np.isin(times, array).mean() < 0.1 for array in arrays if array.dtype.kind == "f"), (
            path.name
        )


def test_genes_restricts_every_model_and_reference_genes_can_balance_a_panel(tmp_path):
    expression, samples = counts(0)
    listed = [f"gene{number}" for number in range(1, 9)]  # all rise together in the responders
    (tmp_path / "genes.txt").write_text("\n".join(["gene", *map(str.upper, listed)]))
    keys = {"genes": tmp_path / "genes.txt", "reference_genes": ["gene150", "gene151", "gene152", "gene153"]}
    result = run_study(
        expression, samples, **TASKS["response"], **keys, models=["profile", "panel", "dlda"], permutations=0
    )
    assert {*result.signatures["profile"].features, *result.signatures["dlda"].features} == set(listed)
    assert set(result.signatures["panel"].features) - set(listed) <= set(keys["reference_genes"])
    assert result.metrics.query("metric == 'auc'")["estimate"].min() > 0.75


def test_predict_gives_probabilities_alone_and_with_the_covariates():
    (expression, samples), (new, theirs) = counts(0), counts(1, 20)
    keys = {"covariates": ["age", "sex"], "permutations": 0, "folds": 2, "models": "profile"}
    response = run_study(expression, samples, **TASKS["response"], **keys).signatures["profile"]
    assert list(response.predict(new))[3:-2] == ["response_probability"]
    assert response.predict(new, theirs)["response_probability_with_covariates"].between(0, 1).all()
    survival = run_study(expression, samples, task="survival", **keys).signatures["profile"]
    table = survival.predict(new, theirs.assign(age=theirs["age"].where(np.arange(20) > 0)), times=[12])
    assert table["survival_at_12_with_covariates"].isna().tolist() == [True] + [False] * 19
    assert table["survival_at_12"].to_numpy() == pytest.approx(
        survival.predict_survival(new, [12])[12].to_numpy()
    )
