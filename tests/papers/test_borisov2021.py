import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sigproof.config import load_config
from sigproof.data.cohort import Cohort
from sigproof.data.files import write_table
from sigproof.data.series_matrix import read_series_matrix
from sigproof.datasets.stored import StoredDataset, store_dataset
from sigproof.papers.borisov2021 import (
    classifiers,
    degs_arrays,
    marker_figure,
    markers,
    performance,
    rates,
    shared_genes,
    transfer,
)
from sigproof.papers.borisov2021.cohorts import LEARNERS, WholeCohort
from sigproof.papers.borisov2021.patients import target_levels
from sigproof.papers.borisov2021.responders import check_readings
from sigproof.papers.item import Inputs
from sigproof.papers.ledger import read_published
from sigproof.study.cross_validation import cross_validate
from sigproof.study.results import StudyResults
from sigproof.study.splits import with_folds
from support.geo_cohorts import matrix_path
from support.geo_tree import build_tree
from support.loopback import Loopback
from support.workflow import PROJECT, read_tsv, snakemake

PAPER = load_config({}, PROJECT / "config").papers["borisov2021"]
ONE_CELL = dict.fromkeys(LEARNERS, 1)


def results_of(values, response, name="full"):
    """A study's results for values in memory, with ridge alone in two outer folds."""
    models = {"ridge": {"min_markers": 0}, "flowps_ridge": {"min_markers": 0, "max_cells": 4}}
    changes = {"normalize": [], "folds": 2, "repeats": 1, "models": models, "dataset": "given"}
    results = StudyResults(PAPER.studies[name].model_copy(update=changes), Path())
    values = pd.DataFrame(values).rename(index=(name + "{}").format, columns="g{}".format)
    samples = pd.DataFrame({"response": response, "patient": range(len(values))}, values.index)
    results.cohort = Cohort(values, samples.rename_axis("sample"), samples[[]])
    results.cohort.splits = with_folds(results.study, results.cohort).splits
    return results


def run(step, folder, studies, tables=(), **settings):
    store_dataset(folder / "given", None, pd.DataFrame(), "test data")
    files = {name: folder / f"{name}.tsv" for name in tables}
    output = step.build(
        Inputs(settings, studies, {"given": StoredDataset(folder / "given")}, files, {}, None, 1)
    )
    for name, table in output.tables.items():
        write_table(table, folder / f"{name}.tsv")
    return output


def test_only_progression_fits_the_papers_responders(shared):
    patients = read_tsv(shared / "data/ubels/patients.tsv").rename(columns={"efs": "time", "efsi": "event"})
    treated = patients[patients["bortezomib"] == "YES"]
    in_geo = treated[treated["sampleID"].str.startswith("GSM")]
    groups = PAPER.items["responders"].settings["groups"]
    for trial, cohort, verdict in (
        ("TotalTherapy3", "GSE2658", "exact"),
        ("Hovon65", "GSE19784", "possible"),
    ):
        table = check_readings(in_geo[in_geo["study"] == trial], *groups[cohort]["published"])
        assert table.query("verdict != 'impossible'")[["reading", "verdict"]].to_numpy().tolist() == [
            ["progressed or died", verdict]
        ]


def test_on_noise_the_ledger_sets_chance_beside_a_high_published_auc(tmp_path):
    results = results_of(np.random.default_rng(0).normal(size=(53, 5000)), np.arange(53) % 2)
    results.out_of_fold = cross_validate(results.study, results.cohort)
    output = run(classifiers, tmp_path, {"full": results}, seeds=3, max_cells={"rf": 1, "mlp": 1})
    claims = {claim.quantity.removeprefix("full cohort: "): claim for claim in output.claims}
    ridge, forest = claims["ROC AUC of RR with FloWPS"], claims["ROC AUC of RF with FloWPS"]
    assert ridge.computed > 0.9
    assert ridge.leak_free == pytest.approx(0.5, abs=0.2)
    assert ridge.data == "test data; leak-free: 1 × 2 outer folds, a grid of at most 4 cells"
    assert "evenly spaced cells" in forest.data
    assert len(set(forest.seeds)) == 3
    assert not output.signals["full cohort"].shown
    wanted = read_published(PROJECT / "resources/published.tsv").query(
        "paper == 'borisov2021' and step == 'fit_full'"
    )
    assert set(wanted["quantity"]) == {claim.quantity for claim in output.claims}


def test_cohorts_without_markers_or_differential_genes_still_give_every_output(tmp_path):
    # The genes differ in one patient each, and every one of them drops out of some leave-one-out list.
    values = np.tile(np.eye(12), 5)
    studies = {name: results_of(values, np.arange(12) % 2, name) for name in ("full", "gse9782")}
    full = {"full": studies["full"]}
    assert WholeCohort(studies["full"]).markers.empty
    studies["full"].out_of_fold = cross_validate(studies["full"].study, studies["full"].cohort)
    run(classifiers, tmp_path, full, seeds=1, max_cells=ONE_CELL)
    table5 = run(performance, tmp_path, {}, ["performance_full"]).tables["table5"]
    assert (table5.query("metric == 'auc' and protocol == 'as published'")["RR"] == 0.5).all()
    assert len(run(rates, tmp_path, {}, ["performance_full"], figure="fig5").figures["fig5"].table)
    assert (
        "no core marker" in run(marker_figure, tmp_path, full, figure="fig3").figures["fig3"].table["note"][0]
    )
    assert list(run(markers, tmp_path, studies).tables["table3"]["core_markers"]) == [0, 0]
    assert {claim.computed for claim in run(transfer, tmp_path, studies, learners=["ridge"]).claims} == {None}
    run(degs_arrays, tmp_path, studies)
    output = run(shared_genes, tmp_path, {}, ["degs_arrays"], draws=10, seed=1)
    assert "note" in output.figures["fig7a"].table
    assert list(output.tables["table6"]["genes"]) == ["none"]


def test_markers_can_transfer_where_a_model_does_not():
    rng, response = np.random.default_rng(0), np.arange(40) % 2
    signal = 3 * np.outer(response, np.arange(200) < 5)
    signs = {"full": 1, "gse9782": 1, "gse68871": -1}
    cohorts = {
        name: WholeCohort(results_of(rng.normal(size=signal.shape) + sign * signal, response, name))
        for name, sign in signs.items()
    }
    table = transfer.transfer_table(cohorts | {"vcd": cohorts["full"]}, ["ridge"])
    table = table[table["source"] == "full cohort"].set_index("target")
    assert list(table.index) == ["GSE9782", "GSE68871"]  # the VCD cohort has the same patients
    assert (table["refitted_auc"] > 0.9).all()
    assert table["transferred_auc"].round().to_dict() == {"GSE9782": 1, "GSE68871": 0}


def test_table_7_takes_a_sample_only_if_one_fits():
    titles = pd.Series(["MM_111", "MM_111_b (relapse)", "MM115 a", "MM115 b", "MM1110"], list("ABCDE"))
    counts = pd.DataFrame(np.outer([1, 4, 1, 1, 0.25], [400, 800, 40]), titles.index, ["PSMB1", "PSMB5", "X"])
    profiles = PAPER.items["patients"].settings["profiles"]
    table = target_levels(counts, titles, profiles | {"MM115": profiles["MM115"] | {"relapse": "D"}})
    assert list(table.query("gene == 'PSMB1'")["sample"].fillna("")) == ["A", "B", "", "D"]
    np.testing.assert_allclose(table["normalised_count"].dropna(), [400, 800] * 3)


def claims_with_steps(folder):
    claims = read_tsv(folder / "results/claims.tsv").fillna({"note": ""}).query("paper == 'borisov2021'")
    return claims.join(read_published(PROJECT / "resources/published.tsv")["step"])


def titles_trained_on(folder):
    titles = read_tsv(folder / "resources/datasets/gse159426/samples.tsv", index_col=0)["title"]
    return titles[read_tsv(folder / "results/borisov2021/full/predictions.tsv")["sample"]]


def two_surprises_cost_only_their_own_claims(server, folder, config):
    """GSE159426 has no response, and GSE55145 is gone. Afterwards, both are mended."""
    path = matrix_path(server.folder, "GSE159426")
    matrix = read_series_matrix(path).samples
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
    path.write_bytes(gzip.compress(b"".join(line for line in lines if b"treatment response" not in line)))
    server.fail("GSE55145", 404)
    printed = snakemake(folder, "borisov2021", config=config, succeeds=False)
    assert "gse159426: {labels: labels.tsv}" in printed.partition("\nError: ")[2]

    claims = claims_with_steps(folder).query("step != ''").set_index("quantity")
    waiting = claims.query("status == 'not run'")
    own = waiting["step"].isin(["fit_full", "fit_vcd", "fit_gse55145", "degs_rna_seq", "response_clusters"])
    assert (own.sum(), len(waiting)) == (95, 129)  # the others compare with these cohorts, or count responses
    assert (
        waiting["data"]
        .str.contains("the column 'response' cannot be made|GSE55145_series|GEO does not")
        .all()
    )
    assert (
        claims["status"]["MM115 relapse: PSMB5"] == claims["status"]["mean age of the controls"] == "differs"
    )
    assert claims["computed"]["pairs of cohorts"] == "15"
    assert claims["note"]["pairs of cohorts"] == "computed without degs_rna_seq, gse55145"

    server.mend()
    matrix[["title", "treatment response"]].to_csv(folder / "labels.tsv", sep="\t", index=False)
    config["datasets"] = {"gse159426": {"labels": "labels.tsv"}}


@pytest.mark.slow
def test_the_paper_runs_from_download_to_ledger(shared, tmp_path):
    """The mirror's expression is simulated. The outcomes of GSE9782, GSE68871 and GSE2658 are real."""
    small = {"folds": 2, "repeats": 1, "models": {f"flowps_{name}": {"max_cells": 1} for name in LEARNERS}}
    items = {
        f"fit_{name}": {"settings": {"seeds": 1, "max_cells": {"rf": 1, "mlp": 1}}} for name in PAPER.studies
    }
    items["transfer"] = {"settings": {"learners": ["ridge"]}}
    paper = {"studies": dict.fromkeys(PAPER.studies, small), "items": items}
    with Loopback(build_tree(tmp_path / "mirror", shared)) as server:
        config = {"mirror": server.url, "papers": {"borisov2021": paper}}
        two_surprises_cost_only_their_own_claims(server, tmp_path, config)
        snakemake(tmp_path, "borisov2021", config=config)
    results = tmp_path / "results/borisov2021"

    for item in PAPER.items.values():
        assert all(len(read_tsv(results / f"{table}.tsv")) for table in item.tables)
        for figure in item.figures:
            assert all((results / f"{figure}.{suffix}").stat().st_size for suffix in ("pdf", "png"))
            assert "note" not in read_tsv(results / f"{figure}.tsv")
    assert [len(read_tsv(results / f"{figure}.tsv")) for figure in ("fig1", "fig2a", "fig2c")] == [71, 65, 53]
    assert read_tsv(results / "table6.tsv")["genes"].str.contains("FGFR3 (+)", regex=False).any()  # planted

    claims = claims_with_steps(tmp_path)
    assert claims.query("status == 'not run' and step != ''").empty
    assert not claims["note"].str.contains("computed without").any()
    counts = claims[(claims["item"] == "Table 3") & ~claims["quantity"].str.endswith("core markers")]
    assert counts["status"].value_counts().to_dict() == {"by design": 21, "reproduced": 6}
    assert not any("relapse" in title for title in titles_trained_on(tmp_path))
    assert counts["data"][counts["quantity"].str.startswith("GSE2658")].str.contains("progression").all()
    table5 = claims.query("item == 'Table 5'")
    assert table5["leak_free"].notna().sum() == 180
    assert table5["data"].str.contains("outer folds").all()
