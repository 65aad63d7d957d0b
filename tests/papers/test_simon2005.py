import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from sigproof.config import load_config
from sigproof.datasets.bundled import survset_cohort
from sigproof.papers.simon2005.null_errors import LEVELS, contenders, errors_by_level, simulate
from sigproof.papers.simon2005.vant_veer import correlation_scores, error_table
from sigproof.papers.simon2005.within_ipi import ALL, ipi_levels
from sigproof.stats.class_summary import summarise_classes, top_by_t
from support.geo_tree import build_tree
from support.loopback import Loopback
from support.workflow import PROJECT, read_tsv, snakemake

PAPER = load_config({}, PROJECT / "config").papers["simon2005"]
LABELS = np.arange(10) % 2 == 0


def t_of(values, labels):
    return ttest_ind(values[labels], values[~labels]).statistic


def top(values, labels, count=4):
    return np.argsort(-abs(t_of(values, labels)))[:count]


def compound_covariate_call(values, labels, query):
    weights = t_of(values, labels)
    return query @ weights > ((values[labels] @ weights).mean() + (values[~labels] @ weights).mean()) / 2


@pytest.mark.parametrize("seed", range(3))
def test_the_three_levels_and_the_correlation_match_plain_loops(seed):
    values = np.random.default_rng(seed).normal(size=(10, 12))
    errors, correlations, chosen = np.zeros(3, int), [], top(values, LABELS)
    for left_out, (query, truth) in enumerate(zip(values, LABELS, strict=True)):
        rest, labels = np.delete(values, left_out, axis=0), np.delete(LABELS, left_out)
        own = top(rest, labels)
        fits = ((values, LABELS, chosen), (rest, labels, chosen), (rest, labels, own))
        errors += [compound_covariate_call(X[:, genes], y, query[genes]) != truth for X, y, genes in fits]
        correlations.append(np.corrcoef(query[own], rest[~labels][:, own].mean(axis=0))[0, 1])
    np.testing.assert_array_equal(errors_by_level(values, LABELS, "compound_covariate", 4), errors)
    np.testing.assert_allclose(-correlation_scores(values, LABELS, 4), correlations)


@given(
    st.integers(0, 999), st.integers(4, 21), st.integers(1, 400), st.integers(1, 12), st.sampled_from([1, 50])
)
def test_no_gene_that_a_fold_would_choose_is_passed_over(seed, profiles, genes, n_genes, degrees_of_freedom):
    values = np.random.default_rng(seed).standard_t(degrees_of_freedom, (profiles, genes))
    labels = np.arange(profiles) % 2 == 0
    by_fold = top_by_t(summarise_classes(values, labels, ~np.eye(profiles, dtype=bool)), n_genes)
    assert contenders(values, labels, summarise_classes(values, labels), n_genes)[by_fold.any(axis=0)].all()


def test_only_complete_cross_validation_sees_that_noise_is_noise():
    design = PAPER.items["null_errors"].settings | {"data_sets": 60}
    errors = simulate(design, 1)
    assert list(errors[LEVELS[:2]].median()) == [0, 0]
    assert 8 <= errors[LEVELS[2]].mean() <= 13
    pd.testing.assert_frame_equal(simulate(design | {"data_sets": 6}, 1, n_jobs=2), errors[:6])


def test_partial_cross_validation_flatters_every_classifier_on_the_breast_cancers():
    expression, samples = survset_cohort("vdv")
    relapsed = ((samples["time"] <= 5) & (samples["event"] == 1)).to_numpy()
    table = error_table(expression.to_numpy(float), relapsed, **PAPER.items["vant_veer"].settings)
    assert (table[["relapses_missed", "disease_free"]] == [3, 44]).all(axis=None)
    errors = table.pivot(index="classifier", columns="cross_validation", values="errors")
    assert (errors["partial"] < errors["complete"]).all()


@given(st.lists(st.booleans(), min_size=5, max_size=5))
def test_the_ipi_counts_factors_beyond_their_limits(adverse):
    limits = {"age": 60, "stage": 2, "ecog": 1, "ldh_ratio": 1, "extranodal_sites": 1}
    patient = pd.DataFrame([limits]) + adverse
    expected = ["IPI 0-1", "IPI 0-1", "IPI 2-3", "IPI 2-3", "IPI 4-5", "IPI 4-5"][sum(adverse)]
    assert ipi_levels(patient).item() == expected
    assert ipi_levels(patient.assign(ecog=np.nan)).item() == "IPI unknown"


@pytest.mark.slow
def test_the_paper_runs_from_download_to_ledger(shared, tmp_path):
    """GSE10846's expression is simulated in the mirror. Its clinical data, and van 't Veer's data, are real."""
    settings = {
        "null_errors": {"data_sets": 20},
        "null_spread": {"other_seeds": 2},
        "within_ipi": {"permutations": 9},
    }
    paper = {
        "studies": {"chop": {"folds": 2}},
        "items": {name: {"settings": own} for name, own in settings.items()},
    }
    with Loopback(build_tree(tmp_path / "mirror", shared)) as server:
        snakemake(tmp_path, "simon2005", config={"mirror": server.url, "papers": {"simon2005": paper}})
    results = tmp_path / "results/simon2005"

    assert all(
        (results / f"fig{number}.{suffix}").stat().st_size for number in "12" for suffix in ("pdf", "png")
    )
    np.testing.assert_allclose(read_tsv(results / "fig1.tsv")[LEVELS].sum(), 1)
    tests = read_tsv(results / "ipi_test.tsv", index_col="level")
    real = read_tsv(shared / "data/cohorts/GSE10846/samples.tsv").query("arm == 'CHOP'")
    assert tests["patients"][ALL] == len(
        real.dropna(subset=["stage", "ecog", "ldh_ratio", "extranodal_sites"])
    )
    assert tests["hr"][ALL] > 1  # planted
    assert tests["p"].dropna().to_dict() == {ALL: 0.1}

    claims = read_tsv(tmp_path / "results/claims.tsv").query("paper == 'simon2005'").set_index("quantity")
    assert list(claims["status"] == "not run") == list(claims.index.str.startswith("Paik"))
    assert claims.query("item == 'Fig 1'")["data"].str.startswith("simulated").all()
    assert claims["status"]["van 't Veer: disease-free patients"] == "reproduced"
    assert claims["leak_free"][claims.index.str.contains("partial")].notna().sum() == 3
