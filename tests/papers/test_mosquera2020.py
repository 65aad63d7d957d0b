from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sigproof.config import load_config
from sigproof.data.cohort import Cohort
from sigproof.data.files import write_table
from sigproof.papers.item import Inputs
from sigproof.papers.ledger import read_published
from sigproof.papers.mosquera2020 import (
    cluster_figures,
    crps_figure,
    external_cluster,
    external_forests,
    fig3,
    nested,
    table3,
    training_claims,
    training_forests,
)
from sigproof.papers.mosquera2020.external_cohort import closest_arrays
from sigproof.papers.mosquera2020.forests import crps_by_time, fit_models
from sigproof.papers.mosquera2020.patients import characteristics
from sigproof.papers.mosquera2020.variables import CLINICAL, MODELS, OUTCOME, PRUNED
from sigproof.stats.brier import brier_score, running_crps
from sigproof.stats.mixture import probe_mixtures
from sigproof.study.splits import folds_of, with_folds
from support.geo_tree import build_tree
from support.loopback import Loopback
from support.workflow import PROJECT, read_tsv, snakemake

CLINICAL_MODELS = ["Age, Gender, Stage", "Age, Gender, Stage, COO"]


@pytest.fixture(scope="module")
def published():
    rows = read_published(PROJECT / "resources/published.tsv").query("paper == 'mosquera2020'")
    return rows.set_index("quantity")["published"]


@pytest.fixture(scope="module")
def study():
    small = {"folds": 2, "repeats": 1, "models": {"forest": {"n_estimators": 20}}}
    config = load_config({"papers": {"mosquera2020": {"studies": {"gse10846": small}}}}, PROJECT / "config")
    return config.papers["mosquera2020"].studies["gse10846"]


@pytest.fixture(scope="module")
def patients(shared):
    samples = read_tsv(shared / "data/cohorts/GSE10846/samples.tsv", index_col=0)
    return samples.query("arm == 'R-CHOP'")[OUTCOME + CLINICAL]


@pytest.fixture(scope="module")
def expression(shared):
    return read_tsv(shared / "data/cohorts/GSE10846/expression.tsv.gz", index_col=0).T


def noise_cohort(patients, study):
    noise = pd.DataFrame(
        np.random.default_rng(0).normal(size=(len(patients), 40)), patients.index
    ).add_prefix("p")
    cohort = Cohort(noise, patients[OUTCOME].assign(patient=range(len(patients))), patients[CLINICAL])
    cohort.splits = with_folds(study, cohort).splits
    return cohort


def test_table_1_of_the_real_training_cohort(patients, published):
    column = characteristics(patients)
    assert column["cases"] == 233
    for row, value in column.items():  # the paper rounds its shares to one decimal and prints two
        assert round(value, 1 if "%" in row else 2) == float(published[f"GSE10846: {row}"])


def test_the_four_real_duplicates_are_found(shared, expression):
    folder = shared / "data/cohorts/GSE23501"
    closest = closest_arrays(read_tsv(folder / "expression.tsv.gz", index_col=0).T, expression)
    known = read_tsv(folder / "samples.tsv", index_col=0)["duplicate_of_GSE10846"].dropna()
    assert len(known) == 4
    assert closest.query("duplicate")["closest"].to_dict() == known.to_dict()
    assert max(closest["runner_up"].max(), closest.query("~duplicate")["spearman"].max()) < 0.9


def test_the_clinical_rows_of_table_3_on_the_real_patients(patients, published):
    runs = [list(fit_models(patients, {}, CLINICAL_MODELS, random_state=seed)) for seed in range(1, 11)]
    for model, fits in zip(CLINICAL_MODELS, zip(*runs, strict=True), strict=True):
        values = [fit.forest.oob_c_index_ for fit in fits]
        assert len(fits[0].patients) == 226  # seven have no stage
        # The paper's value comes from one seed of another program.
        assert (
            abs(float(published[f"{model}: training C-index"]) - np.mean(values)) < 4 * np.std(values) < 0.01
        )


def test_a_probes_clusters_are_predicted_as_they_were_fitted(expression):
    probes = expression.iloc[:, :40]
    agree = external_cluster.in_second_cluster(probes, probes) == (probe_mixtures(probes)[1] == 2)
    assert agree.to_numpy().mean() > 0.995  # Mclust's last step can move a patient


def test_the_groups_errors_add_up_to_everyones(patients):
    times = np.unique(patients.query("event == 1")["time"])
    curves = pd.DataFrame(np.exp(-np.outer(patients["age"] / 600, times)), patients.index, times)
    old = (patients["age"] > 70).to_numpy()
    parts = sum(crps_by_time(patients, curves, group) * group.mean() for group in (old, ~old))
    brier = brier_score(patients["time"], patients["event"], curves, times, forest_weights=True)
    assert parts.iloc[-1] == pytest.approx(running_crps(times, brier)[-1])


def test_a_recorded_forest_grows_again_as_it_was(patients, expression):
    variables = patients.iloc[:70].join(expression.iloc[:, :4])
    ((_, forest, used),) = fit_models(
        variables, {"GEP_0.1": expression.columns[:4]}, [PRUNED], n_estimators=20, nodesize=5, random_state=3
    )
    run = {"mtry": forest.mtry_, "nodesize": forest.nodesize_, "nsplit": forest.nsplit_, "seed": 3}
    run |= {"offered": " ".join(used.columns[2:]), "variables": " ".join(forest.selected_features_)}
    again = external_forests.regrown(pd.Series(run), variables, n_estimators=20)
    assert 0 < len(forest.selected_features_) < 8
    np.testing.assert_array_equal(again.predict(used), forest.predict(used))


def test_a_nested_fold_never_reads_its_held_out_outcomes(patients, study):
    cohort = noise_cohort(patients, study)
    fold = next(folds_of(cohort.splits, cohort.samples.index))
    # A probe that is perfect among the held-out patients, and would pass a screen that saw them.
    excess = np.where(cohort.samples["event"], 9 - cohort.samples["time"].clip(upper=5), 0)
    cohort.expression["p0"] += excess * fold.held_out
    scores = nested.one_fold(fold, study, cohort, 1)[0].set_index("model")
    assert scores.loc["GEP_0.1", ["c_index", "variables", "cluster_probes"]].tolist() == [0.5, 0, 0]
    everyone = nested.Selection(cohort.expression, cohort.samples[OUTCOME], {}, 1)
    assert everyone.gep["GEP_0.1"] == ["p0"]


def test_empty_screens_still_give_every_output(patients, study, tmp_path):
    cohort = noise_cohort(patients, study)
    dataset = SimpleNamespace(source="noise", expression=cohort.expression)
    results = SimpleNamespace(study=study, cohort=cohort)
    inputs = Inputs(
        {"seeds": 1}, {"gse10846": results}, dict.fromkeys(("gse10846", "gse23501"), dataset), {}, {}, None, 1
    )

    def store(tables):
        for name, table in tables.items():
            inputs.table_files[name] = Path(tmp_path, f"{name}.tsv")
            write_table(table, inputs.table_files[name])

    store(
        {
            "training_variables": patients.reset_index(),
            "test_patients": patients.assign(stage=np.nan).reset_index(),
            "cluster_probes": pd.DataFrame(columns=["probe", "gene"]),
            "tableS2": pd.DataFrame(columns=["probe", "gene", *MODELS[:3]]),
        }
    )
    figures, claims = {}, {}
    steps = (training_forests, nested, training_claims, external_cluster, external_forests, table3)
    for step in (*steps, cluster_figures, fig3, crps_figure):
        output = step.build(inputs)
        store(output.tables)
        figures |= output.figures
        claims |= {claim.quantity: claim for claim in output.claims}
    assert set(figures) == {"fig1", "fig2a", "fig2b", "fig3", "figS1"}
    assert list(inputs.table("table3")["model"]) == MODELS
    computed = [name for name, claim in claims.items() if "C-index" in name and pd.notna(claim.computed)]
    assert computed == [f"{model}: training C-index" for model in CLINICAL_MODELS]
    assert (
        claims["GEP_0.1, COO: training C-index"].data
        == "the training cohort and its screens yield no GEP_0.1"
    )


@pytest.mark.slow
def test_the_paper_runs_from_download_to_ledger(shared, tmp_path):
    """The mirror's expression is simulated. GSE10846's clinical data are real."""
    small = {"folds": 2, "repeats": 1, "models": {"forest": {"n_estimators": 100}}}
    paper = {"studies": {"gse10846": small}, "items": {"training_forests": {"settings": {"seeds": 2}}}}
    with Loopback(build_tree(tmp_path / "mirror", shared)) as server:
        snakemake(tmp_path, "mosquera2020", config={"mirror": server.url, "papers": {"mosquera2020": paper}})
    results = tmp_path / "results/mosquera2020"

    for figure in ("fig1", "fig2a", "fig2b", "fig3", "figS1"):
        assert all((results / f"{figure}.{suffix}").stat().st_size for suffix in ("pdf", "png"))
        assert "note" not in read_tsv(results / f"{figure}.tsv")
    table = read_tsv(results / "table3.tsv", index_col="model")
    assert list(table.index) == MODELS
    assert table[["training", "nested", "test"]].notna().all(axis=None)
    assert read_tsv(results / "table2.tsv", index_col=0).loc["cases"].sum() == 233 + 64
    assert {"TNFRSF9", "BIRC3", "BCL2L1", "G3BP2"} <= set(
        read_tsv(results / "cluster_probes.tsv")["gene"]
    )  # planted

    claims = read_tsv(tmp_path / "results/claims.tsv").query("paper == 'mosquera2020'").set_index("quantity")
    assert list(claims.query("status == 'not run'").index) == ["GEP_0.1 genes in the NanoString assay"]
    assert not any("geneontology" in path for path in server.requests)
    exact = ["GSE10846: median age", "GSE23501: cases", "duplicate arrays"]
    assert (claims["status"][exact] == "reproduced").all()
    for model in MODELS:
        assert pd.isna(claims["leak_free"][f"{model}: training C-index"]) == (model in CLINICAL_MODELS)
    assert (
        claims["leak_free"][["GSE10846: plain HR", "GSE10846: adjusted HR", "CRPS at 4 years"]].notna().all()
    )
