import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sigproof.config import load_config
from sigproof.data.cohort import Cohort
from sigproof.datasets.arrayexpress import file_url
from sigproof.datasets.stored import CONSTANT
from sigproof.papers.sun2019 import gene_function, stack_share, within_cohort
from sigproof.papers.sun2019.across_cohorts import transferred_scores
from sigproof.papers.sun2019.comparison import cohort_counts
from sigproof.papers.sun2019.importance import combined
from sigproof.papers.sun2019.names import COHORTS
from sigproof.papers.sun2019.patients import characteristics
from sigproof.papers.sun2019.within_cohort import findings
from sigproof.stats.concordance import c_index
from sigproof.study.cross_validation import cross_validate
from sigproof.study.splits import with_folds
from support.geo_files import place
from support.geo_tree import build_tree, user_files
from support.loopback import Loopback
from support.workflow import PROJECT, read_tsv, snakemake

PRIVATE = (b"PATID", b"hospital-id", b"BIRTH", b"1900-01-01")  # the mirror's spreadsheet holds these


@pytest.fixture(scope="module")
def study():
    return load_config({}, PROJECT / "config").papers["sun2019"].studies["gse24080"]


def test_table_1_leaves_out_what_a_cohort_does_not_record():
    samples = pd.DataFrame({"time": [10, 20, 90, 40], "event": [1, 1, 0, 0], "iss": [1, 1, 3, None]})
    assert characteristics(samples).dropna().to_dict() == {
        "patients": 4,
        "progression (%)": 50,
        "median days to progression": 15,
        "ISS I (%)": 50,
        "ISS II (%)": 0,
        "ISS III (%)": 25,
    }


def test_importance_is_weighted_by_patients():
    importance = {"A": pd.Series({"x": 0.2, "y": 0.8}), "B": pd.Series({"x": 0.6, "z": 0.4})}
    table = combined(importance, {"A": 100, "B": 300})
    assert list(table.index) == ["x", "z", "y"]
    assert table["importance"].tolist() == pytest.approx([0.5, 0.3, 0.2])


def test_models_are_ranked_only_where_all_have_a_value():
    means = pd.Series({"guanrank_gp": 0.6, "gp": 0.58, "lasso_cox": 0.5, "forest": 0.62, "stack": 0.7})
    assert list(findings(means).values()) == [2, "RF", pytest.approx(0.1)]
    assert list(findings(means.mask(means == 0.5)).values())[:2] == [None, None]
    both = pd.concat({"A": means, "B": means.replace(0.62, 0.55)}, names=["cohort", "model"])
    assert list(cohort_counts(both.reset_index(name="iauc"), "iauc").values()) == [1, 1, 2]


def test_a_model_transfers_to_another_scale_without_its_outcomes(study):
    rng = np.random.default_rng(0)
    levels, loadings = rng.uniform(4, 12, 80), rng.choice([-0.5, 0.5], 80)

    def cohort(genes, covariates):
        risk = rng.normal(size=100)
        values = pd.DataFrame(levels + np.outer(risk, loadings) + rng.normal(size=(100, 80))).add_prefix("g")
        samples = pd.DataFrame({"time": rng.exponential(np.exp(-1.5 * risk)), "event": 1})
        return Cohort(
            values.iloc[:, genes], samples, pd.DataFrame({name: rng.normal(size=100) for name in covariates})
        )

    training, test = cohort(slice(70), ["age", "iss"]), cohort(slice(10, 80), ["iss"])
    transferred = transferred_scores(study, training, test)
    for _, scores in transferred.items():
        assert c_index(test.samples["time"], test.samples["event"], scores) > 0.7
    some_as_linear = Cohort(np.exp2(test.expression[:20]), test.samples[[]][:20], test.covariates[:20])
    pd.testing.assert_series_equal(
        transferred_scores(study, training, some_as_linear)["alone"], transferred["alone"][:20]
    )


@pytest.mark.parametrize("covariates", [["iss"], []])
def test_noise_shows_no_signal_and_only_the_stack_needs_covariates(study, covariates):
    rng = np.random.default_rng(0)
    stage = pd.DataFrame({"iss": rng.integers(1, 4, 120)})
    samples = pd.DataFrame(
        {"time": 2000 * rng.exponential(np.exp(-stage["iss"])), "event": 1, "patient": range(120)}
    )
    cohort = Cohort(
        pd.DataFrame(rng.normal(7, 1, (120, 30))).add_prefix("g"),
        samples,
        stage.assign(**{CONSTANT: 0})[covariates or [CONSTANT]],
    )
    study = study.model_copy(
        update={"folds": 2, "repeats": 1, "models": study.models | {"forest": {"n_estimators": 5}}}
    )
    cohort.splits = with_folds(study, cohort).splits
    results = SimpleNamespace(study=study, cohort=cohort, out_of_fold=cross_validate(study, cohort))
    inputs = SimpleNamespace(
        studies={"emtab4032": results}, settings={"months": [8, 12]}, n_jobs=1, source=str
    )
    output = within_cohort.build(inputs)
    assert not output.signals["EMTAB4032"].shown
    assert {claim.item for claim in output.claims if pd.isna(claim.computed)} == (
        set() if covariates else {"Fig 3"}
    )
    shares = output.tables["shares_emtab4032"]
    (best,) = stack_share.build(SimpleNamespace(all_rows=lambda _: shares)).claims
    assert best.computed >= 50 if covariates else best.computed is None
    if covariates:  # the grid passes through the three models of Fig 3
        means = output.tables["folds_emtab4032"].groupby("model")["c_index"].mean()
        ends = shares.set_index("share")["c_index"][[0, 50, 100]]
        np.testing.assert_allclose(ends, means[["guanrank_gp", "stack", "clinical"]])


def test_expression_still_counts_on_another_real_platform(shared, study):
    def cohort(name):
        samples = read_tsv(shared / "data/cohorts" / name / "samples.tsv", index_col=0)
        values = read_tsv(shared / "data/cohorts" / name / "expression.tsv.gz", index_col=0).T
        return Cohort(values.loc[samples.index], samples[["time", "event"]], samples[[]].assign(iss=1.0))

    test = cohort("GSE8842")
    scores = transferred_scores(study, cohort("GSE51088"), test)
    together, alone = scores["together"], scores["alone"]
    assert together.std() > 5 * alone.std()
    assert c_index(test.samples["time"], test.samples["event"], together) > 0.55


def test_enriched_processes_name_the_networks_clusters(monkeypatch, study):
    rng, genes = np.random.default_rng(0), [f"g{number}" for number in range(200)]
    values = rng.normal(size=(150, 200))
    values[:, :10] += 2 * rng.normal(size=(150, 1))
    terms = {"name": ["cell division", "other", "nucleus"], "ontology": ["BP", "BP", "CC"]}
    terms = pd.DataFrame(terms | {"genes": [genes[:12], genes[12:], genes[:10]]}, ["GO:1", "GO:2", "GO:3"])
    monkeypatch.setattr(gene_function, "gene_ontology", lambda downloads: terms)
    tables = {
        "tableS1": pd.DataFrame({"importance": 1.0}, genes[:10]),
        "importance": pd.DataFrame({"gene": genes}),
    }
    results = SimpleNamespace(
        study=study, cohort=SimpleNamespace(expression=pd.DataFrame(values, columns=genes), samples={})
    )
    inputs = SimpleNamespace(
        studies={"gse24080": results}, table=lambda name, **_: tables[name], downloads=None
    )
    output = gene_function.build(inputs)
    assert output.figures["fig5"].table[["name", "count"]].values.tolist() == [["cell division", 10]]
    assert output.figures["fig6"].table["group"].str.endswith(": cell division").all()


def contents(path):
    yield path.read_bytes()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())


@pytest.mark.slow
def test_the_paper_runs_from_download_to_ledger(shared, tmp_path):
    """The mirror's expression is simulated. GSE24080's clinical data are real."""
    tree = build_tree(tmp_path / "mirror", shared)
    sdrf = place(tree, file_url("E-MTAB-4032", "E-MTAB-4032.sdrf.txt"))
    read_tsv(sdrf, dtype=str).drop(columns="Characteristics[age]").to_csv(sdrf, sep="\t", index=False)
    small = {"folds": 2, "repeats": 1, "models": {"forest": {"n_estimators": 30}}}
    paper = {
        "studies": dict.fromkeys(COHORTS, small),
        "items": {"importance": {"settings": {"genes": 60, "forest": {"n_estimators": 100}}}},
    }
    with Loopback(tree) as server:
        config = {
            "mirror": server.url,
            "datasets": {"mmrf": user_files(tree)["mmrf"]},
            "papers": {"sun2019": paper},
        }
        snakemake(tmp_path, "sun2019", config=config)
    results = tmp_path / "results/sun2019"

    for figure in ("fig2", "fig3", "fig4", "fig5", "fig6", "figS1"):
        assert all((results / f"{figure}.{suffix}").stat().st_size for suffix in ("pdf", "png", "tsv"))
    assert list(read_tsv(results / "table1.tsv")) == ["characteristic", *COHORTS.values()]
    assert read_tsv(results / "fig2.tsv").groupby(["cohort", "model"]).size().tolist() == [2] * 16
    assert len(read_tsv(results / "fig4.tsv").dropna()) == 12
    assert {"MYBL2", "ANP32E"} <= set(read_tsv(results / "tableS1.tsv")["gene"])  # planted

    claims = read_tsv(tmp_path / "results/claims.tsv").query("paper == 'sun2019'")
    published = read_tsv(PROJECT / "resources/published.tsv").query("paper == 'sun2019'")
    waiting = claims[(claims["status"] == "not run").to_numpy() & published["step"].notna().to_numpy()]
    assert len(waiting) == 7
    assert waiting["quantity"].str.match("HOVON65|EMTAB4032: (mean|SD of) age").all()
    assert (
        claims["data"][claims["quantity"].str.startswith("EMTAB4032, ")].str.contains("model on iss;").all()
    )
    assert waiting["data"].str.endswith("not recorded there").all()
    assert claims.query("item in ('Fig 2', 'Fig 3', 'Fig 4')")["leak_free"].notna().all()

    real = claims[(claims["item"] == "Table 1") & claims["quantity"].str.startswith("GSE24080")]
    differing = real[real["status"] == "differs"].set_index("quantity")["computed"].astype(float)
    assert len(real) == 11
    assert differing.pop("GSE24080UAMS: SD of age") * np.sqrt(558 / 559) == pytest.approx(9.45, abs=0.005)
    assert (differing * 5.59).round().to_dict() == {
        "GSE24080UAMS: ISS I (%)": 295,
        "GSE24080UAMS: ISS II (%)": 144,
    }

    written = [
        path
        for folder in ("results", "logs", "resources/datasets")
        for path in (tmp_path / folder).rglob("*.*")
    ]
    assert results / "gse24080/work/cohort.pickle" in written
    assert not [path for path in written for part in contents(path) if any(word in part for word in PRIVATE)]
    columns = read_tsv(tmp_path / "resources/datasets/gse24080/samples.tsv").columns
    assert set(columns) == {"sample", "time", "event", "os_time", "os_event", "age", "sex", "iss"}
