"""The mirror's expression is simulated, so only numbers that rest on the authors' table are checked as results."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sigproof.config import load_config
from sigproof.data.cohort import Cohort
from sigproof.datasets import ubels
from sigproof.datasets.download import geo_url, relative_path
from sigproof.papers.item import Inputs
from sigproof.papers.ledger import read_published
from sigproof.papers.ubels2018 import agreement, curves, fig2d, genes, markers, robustness, validation
from sigproof.papers.ubels2018.hazards import benefit_signal, class_hazards, hazard_claims
from sigproof.runtime.fingerprint import module_of, source_of, with_imports
from sigproof.study.cross_validation import cross_validate
from sigproof.study.results import StudyResults
from sigproof.study.splits import with_folds
from support.geo_tree import build_tree, user_files
from support.loopback import Loopback
from support.workflow import PROJECT, read_tsv, snakemake

PAPER = load_config({}, PROJECT / "config").papers["ubels2018"]
PUBLISHED = read_published(PROJECT / "resources/published.tsv").query("paper == 'ubels2018'")
NEED_COMMPASS = ["fig3a", "fig3b", "lenalidomide_hazards", "lenalidomide_genes"]
LABEL_HR = "HR in the survival-derived training labels"  # has no finite estimate
# From R's survival::coxph on the authors' table: n, HR and, where recorded, the 95% limits.
COXPH = {
    "all": (910, 0.7419, 0.6096, 0.9029),
    "benefit": (180, 0.4960, 0.3245, 0.7581),
    "no benefit": (730, 0.7840, 0.6271, 0.9801),
    "benefit in D1": (89, 0.5063),
    "benefit in D2": (30, 0.3848),
    "benefit in D3": (61, 0.4588),
    "all in HOVON": (327, 0.8632),
}


def check_against_r(hazards):
    for group, numbers in COXPH.items():
        ours = hazards.loc[group, ["n", "hr", "lower", "upper"][: len(numbers)]].tolist()
        assert ours == pytest.approx(numbers, abs=5e-5), group
    assert hazards.loc["benefit in HOVON", ["n", "hr"]].tolist() == pytest.approx([49, 0.685], abs=5e-4)
    assert hazards.loc["all", "p"] == pytest.approx(0.00288, abs=5e-6)


@pytest.fixture(scope="module")
def patients(shared):
    table = read_tsv(shared / "data/ubels/patients.tsv", index_col="sampleID")
    return table.assign(
        time=table["efs"],
        event=table["efsi"],
        arm=(table["bortezomib"] == "YES").astype(int),
        stratum=table["stratify"].map({0: "TT", 1: "HOVON"}),
        **{"class": table["stlClassification"].map({0: "no benefit", 1: "benefit"})},
    )


def test_the_published_classes_give_the_hazard_ratios_of_r(patients):
    check_against_r(class_hazards(patients, ["outer_fold", "stratum"]))


def test_the_authors_classes_would_count_as_a_signal_but_not_in_one_lucky_run(patients):
    theirs = class_hazards(patients)
    swapped = theirs.rename({"benefit": "no benefit", "no benefit": "benefit"})
    assert benefit_signal({"as published": theirs, "leak-free": theirs}).shown
    assert not benefit_signal({"as published": theirs, "leak-free": theirs, "seed 1": swapped}).shown


def test_an_empty_class_is_a_claim_with_a_reason(patients):
    hazards = class_hazards(patients.assign(**{"class": "no benefit"}))
    claims = {claim.quantity: claim for claim in hazard_claims("x", hazards, "data", {})}
    assert np.isnan(claims["x, benefit: HR"].computed) and "no patients" in claims["x, benefit: HR"].data
    assert claims["x, benefit: n"].computed == 0


def test_emc92_gives_the_scores_of_its_source_package(shared):
    weights = read_tsv(shared / "data/myeloma/signatures/emc92.tsv", index_col=0)["weight"]
    values = np.log2(read_tsv(shared / "data/myeloma/GSE19784/expression_mas5_linear.tsv.gz", index_col=0).T)
    scores = markers.standardised(values[weights.index], pd.Series(1, values.index)) @ weights
    expected = {"GSM493958": -0.71624, "GSM493959": -0.27585, "GSM493960": -0.78728}
    assert scores[list(expected)].to_dict() == pytest.approx(expected, abs=5e-5)


def test_markers_on_total_therapy_use_the_real_subtypes(shared, patients):
    subtypes = read_tsv(shared / "data/myeloma/GSE2658/samples.tsv", index_col=0)["Subgrp7"]
    cohort = patients.join(subtypes.rename("subgroup"), how="inner")
    score = pd.Series(np.random.default_rng(0).standard_normal(len(cohort)), cohort.index)
    table = markers.marker_hazards(cohort, score, score)
    points = table[~table["curve"]].set_index("model")
    assert points.loc["MS, for t(4;14)", "share"] == (cohort["subgroup"] == "MS").mean() > 0
    assert points["hr"].between(0.05, 5).all() and table[table["curve"]]["model"].nunique() == 2


@given(arrays(bool, st.tuples(st.integers(1, 30), st.just(3))))
def test_chance_agreement_keeps_the_number_of_patients_and_of_calls(calls):
    counts = agreement.vote_counts(pd.DataFrame(calls))
    assert counts.sum().tolist() == pytest.approx([len(calls)] * 2)
    assert (np.arange(4) @ counts).tolist() == pytest.approx([calls.sum()] * 2)


def test_genes_are_linked_by_correlation_or_a_small_shared_set():
    values = pd.DataFrame(np.random.default_rng(0).standard_normal((400, 4)), columns=list("abcd"))
    values["b"] -= values["a"]
    sets = {"small": ["c", "d"], "large": ["a", "d", *map(str, range(30))]}
    table = genes.links(values, pd.Series(list("ABCD"), list("abcd")), sets)
    assert table[["gene", "other", "shared_sets"]].to_numpy().tolist() == [["A", "B", 0], ["C", "D", 1]]


def test_every_published_row_names_an_item_or_a_reason():
    assert set(PUBLISHED["step"]) - {""} <= set(PAPER.items)
    assert ((PUBLISHED["step"] == "") == (PUBLISHED["why_not"] != "")).all()
    assert not PUBLISHED.duplicated(["item", "quantity"]).any()


def test_items_that_fit_do_not_import_plotting_code():
    for name, item in PAPER.items.items():
        modules = map(
            module_of, with_imports([source_of(f"sigproof.papers.ubels2018.{item.module or name}")])
        )
        assert item.figures or not [module for module in modules if module.startswith("sigproof.figures")], (
            name
        )


def small_study(patients, folder, **settings):
    """Real outcomes with simulated expression, trained in this process."""
    rng, samples = np.random.default_rng(0), patients[["time", "event", "arm", "stratum"]][::3]
    expression = pd.DataFrame(rng.standard_normal((len(samples), 24)), samples.index).add_prefix("g")
    changes = {"normalize": ["scale"], "models": {"gesture": {"repeats": 2, **settings}}}
    results = StudyResults(PAPER.studies["bortezomib"].model_copy(update=changes), folder)
    cohort = Cohort(expression, samples.assign(patient=range(len(samples))), samples[[]])
    cohort.gene_sets = {f"set{first}": list(expression)[first : first + 3] for first in range(20)}
    cohort.splits = with_folds(results.study, cohort).splits
    results.cohort, results.out_of_fold = cohort, cross_validate(results.study, cohort)

    def inputs(**item_settings):
        datasets = {"ubels_bortezomib": SimpleNamespace(source="simulated")}
        tables = {name: folder / f"{name}.tsv" for name in PAPER.items["bortezomib_genes"].tables}
        return Inputs(item_settings, {"bortezomib": results}, datasets, tables, {}, None, 1)

    return results, inputs


def test_robustness_starts_from_the_studys_own_classes(patients, tmp_path):
    results, inputs = small_study(patients, tmp_path, alpha=0.5)
    table = robustness.build(inputs(shifts=[99])).tables["robustness"].query("group == 'benefit'")
    own = class_hazards(results.predictions("gesture")).loc["benefit"]
    assert table.iloc[0][["n", "hr"]].tolist() == pytest.approx([own["n"], own["hr"]])
    assert table["hr"].nunique() == 3


def test_without_a_signature_the_items_still_give_their_outputs(patients, tmp_path):
    _, inputs = small_study(patients, tmp_path, alpha=1e-12)
    claims = {claim.quantity: claim for claim in validation.build(inputs(topic="x")).claims}
    assert "no signature in D1" in claims["x, benefit: HR"].data
    assert claims["x, gene sets chosen in all folds"].computed == 0
    assert agreement.build(inputs()).claims[-1].computed is None
    assert not robustness.build(inputs(shifts=[])).tables["robustness"].query("group == 'benefit'")["n"].any()
    for name, table in genes.build(inputs()).tables.items():
        assert table.empty
        table.to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
    assert fig2d.build(inputs()).figures["fig2d"].table.empty
    title = curves.build(inputs(fig2b={"title": "x"})).figures["fig2b"].figure.axes[0].get_title("left")
    assert "benefit: HR not estimable: no patients" in title


def planned_jobs(folder, target, config, **options):
    printed = snakemake(folder, target, "--dry-run", config=config, **options)
    return {
        rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", printed, re.M) if rule != "total"
    }


def ledger(folder):
    claims = read_tsv(folder / "results/claims.tsv", dtype=str).query("paper == 'ubels2018'")
    return claims.merge(PUBLISHED[["item", "quantity", "step"]], validate="1:1")


def check_outputs(folder, names):
    for item in map(PAPER.items.get, names):
        files = [f"{figure}.{suffix}" for figure in item.figures for suffix in ("pdf", "png", "tsv")]
        for file in (*files, *(f"{table}.tsv" for table in item.tables)):
            assert (folder / "results/ubels2018" / file).stat().st_size, file


def scaled_down(mirror):
    studies = {name: {"folds": 2, "models": {"gesture": {"repeats": 2}}} for name in PAPER.studies}
    classifier = {"n_estimators": 20, "gene_counts": [10], "costs": [1], "tries": 200}
    items = {
        "baselines": {"settings": {"other_percentages": [35], "classifier": classifier}},
        "robustness": {"settings": {"shifts": [1]}},
        "lenalidomide_hazards": {"settings": {"seeds": []}},
    }
    return {"mirror": mirror, "papers": {"ubels2018": {"studies": studies, "items": items}}}


@pytest.mark.slow
def test_one_figure_builds_only_what_it_needs(tmp_path):
    with Loopback(tmp_path) as server:
        jobs = planned_jobs(tmp_path, "results/ubels2018/fig2b.pdf", {"mirror": server.url})
    once = ("download", "annotation", "dataset", "cohort", "predictions", "ubels2018_fig2b")
    assert jobs == dict.fromkeys(once, 1) | {"fold": 3}


def survives_faults_and_names_the_missing_file(server, folder, config):
    matrix = geo_url("GSE19784", "matrix", "GSE19784_series_matrix.txt.gz")
    server.fail(ubels.SURVIVAL, 503, times=1)
    server.fail("FoldsBortezomib", "cut", times=1)
    server.fail("GSE2658_series_matrix", "cut", times=1)
    server.fail("GSE19784", 404)
    printed = snakemake(folder, "ubels2018", config=config, succeeds=False)
    for name in (ubels.SURVIVAL, "FoldsBortezomib", "GSE2658_series_matrix"):
        assert sum(name in path for path in server.requests) == 2, name
    place = f"resources/downloads/{relative_path(matrix)}"
    assert place in printed.rpartition("\nError: ")[2]

    check_outputs(folder, ["authors_classes"])
    check_against_r(read_tsv(folder / "results/ubels2018/authors_hazards.tsv", index_col="group"))
    at_start = read_tsv(folder / "results/ubels2018/fig2b_published.tsv").groupby("group")["at_risk"].max()
    assert at_start.sum() == 910 and at_start["benefit, bortezomib"] + at_start["benefit, control"] == 180
    claims = ledger(folder)
    own = claims["quantity"].str.startswith("authors' ")
    differing = claims[own & ~claims["status"].isin(["reproduced", "by design"])]
    assert list(differing["quantity"]) == ["authors' classes, benefit in TT: p"]  # 0.00146, printed as 0.002
    assert (
        claims[claims["quantity"].str.startswith("authors' classes")]["data"]
        .str.contains("not from our")
        .all()
    )
    waiting = claims[~claims["step"].isin(["", "authors_classes", *NEED_COMMPASS])]
    assert (waiting["status"] == "not run").all() and waiting["data"].str.contains(place, regex=False).all()

    (folder / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(server.folder / relative_path(matrix), folder / place)


def check_computed(claims):
    unsettled = claims[(claims["status"] == "not run") & (claims["quantity"] != LABEL_HR)]
    assert unsettled["data"].str.contains("not estimable|no signature").all(), unsettled


def runs_without_commpass(folder, config):
    snakemake(folder, "ubels2018", config=config)
    check_outputs(folder, set(PAPER.items) - set(NEED_COMMPASS))
    claims, results = ledger(folder), folder / "results/ubels2018"
    absent = claims["step"].isin(NEED_COMMPASS)
    assert (claims[absent]["status"] == "not run").all()
    assert claims[absent]["data"].str.contains("research.themmrf.org").all()
    check_computed(claims[~absent & (claims["step"] != "")])
    headline = claims.set_index("quantity").loc["bortezomib, benefit: HR"]
    assert float(headline["computed"]) < 0.74 and float(headline["leak_free"]) < 0.74  # the planted benefit

    hazards = read_tsv(results / "bortezomib_hazards.tsv").set_index(["group", "run"])
    assert hazards.loc["all", "n"].tolist() == [880] * 5 and hazards.loc["benefit", "hr"].nunique() == 5
    assert hazards.loc[("all in HOVON", "as published"), "hr"] == pytest.approx(0.8632, abs=5e-5)
    assert read_tsv(results / "robustness.tsv")["hr"][0] == hazards.loc[("benefit", "as published"), "hr"]
    published = read_tsv(folder / "resources/datasets/ubels_outcomes/samples.tsv", index_col=0)["outer_fold"]
    folds = read_tsv(results / "bortezomib/predictions.tsv", index_col="sample")["fold"]
    assert (folds == published[folds.index]).all()


def adds_commpass(folder, config):
    trained = folder / "results/ubels2018/bortezomib/predictions.tsv"
    before = trained.stat().st_mtime_ns
    snakemake(folder, "ubels2018", config=config)
    assert trained.stat().st_mtime_ns == before
    check_outputs(folder, NEED_COMMPASS)
    claims = ledger(folder)
    check_computed(claims[claims["step"] != ""])
    assert claims.set_index("quantity").loc["lenalidomide, all: n", "computed"] == "662"


def retrains_only_after_a_change_to_the_model(folder, config, copy):
    for part in ("config", "envs", "scripts", "workflow"):
        shutil.copytree(PROJECT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "resources").mkdir()
    shutil.copy2(PROJECT / "resources/published.tsv", copy / "resources")

    def jobs_after_editing(module):
        with (copy / "scripts/sigproof" / module).open("a") as source:
            source.write("# edited\n")
        return planned_jobs(folder, "ubels2018", config, project=copy)

    drawing = {f"ubels2018_{name}" for name, item in PAPER.items.items() if item.figures}
    assert set(jobs_after_editing("figures/style.py")) == drawing | {"ubels2018"}
    assert {"fold", "ubels2018_bortezomib_hazards"} <= set(jobs_after_editing("models/gesture/ensemble.py"))
    config["papers"]["ubels2018"]["studies"]["bortezomib"]["models"]["gesture"]["neighbours"] = 5
    assert planned_jobs(folder, "ubels2018", config)["fold"] == 2


@pytest.mark.slow
def test_the_paper_runs_from_download_to_ledger(shared, tmp_path):
    """In stages on one folder, so that no job runs twice."""
    tree, folder = build_tree(tmp_path / "mirror", shared, probes=1), tmp_path / "run"
    folder.mkdir()
    with Loopback(tree) as server:
        config = scaled_down(server.url)
        survives_faults_and_names_the_missing_file(server, folder, config)
        runs_without_commpass(folder, config)
        config["datasets"] = {"commpass": user_files(tree)["commpass"]}
        adds_commpass(folder, config)
        retrains_only_after_a_change_to_the_model(folder, config, tmp_path / "project")
