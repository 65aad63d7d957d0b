import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sigproof.errors import InputError
from sigproof.papers.borisov2021.differential import deseq2_test, moderated_t_test

LABELS = np.arange(12) < 5


def logs(seed, genes=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(8 + rng.normal(size=(len(LABELS), genes)) * rng.lognormal(0, 0.5, genes))


def test_the_moderated_test_has_limmas_variances():
    from inmoose.limma import squeezeVar

    values = logs(0)
    difference = values[LABELS].mean() - values[~LABELS].mean()
    shrunk = squeezeVar(((4 * values[LABELS].var() + 6 * values[~LABELS].var()) / 10).to_numpy(), 10)
    t = difference / np.sqrt(shrunk["var_post"] * (1 / 5 + 1 / 7))
    table = moderated_t_test(values, LABELS)
    np.testing.assert_allclose(table["log2_fold_change"], difference)
    np.testing.assert_allclose(table["p"], 2 * stats.t.sf(abs(t), 10 + shrunk["df_prior"]), rtol=1e-6)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_swapping_the_classes_changes_only_the_sign(seed, genes):
    one, other = (moderated_t_test(logs(seed, genes), labels) for labels in (LABELS, ~LABELS))
    np.testing.assert_allclose(one, other * [-1, 1, 1])
    assert one["q"].between(one["p"] * (1 - 1e-12), 1).all()


def test_constant_and_incomplete_genes_are_not_tested():
    values = logs(1).assign(flat=3.0, gappy=[np.nan, *range(11)])
    table = moderated_t_test(values, LABELS)
    assert list(table.index[table["p"].isna()]) == ["flat", "gappy"]
    np.testing.assert_allclose(table.dropna(), moderated_t_test(logs(1), LABELS))


@pytest.mark.filterwarnings("ignore")
def test_deseq2_finds_a_planted_gene_despite_unequal_depths():
    means = np.outer(np.where(LABELS, 3, 1), np.geomspace(50, 2000, 40))
    means[LABELS, 20] *= 8
    counts = pd.DataFrame(np.random.default_rng(0).negative_binomial(20, 20 / (20 + means))).rename(
        columns=str
    )
    table = deseq2_test(counts.assign(silent=0), LABELS)
    assert table["q"].idxmin() == "20"
    assert table["log2_fold_change"]["20"] == pytest.approx(3, abs=0.5)
    assert abs(table["log2_fold_change"].median()) < 0.1
    assert table.loc["silent"].isna().all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("genes", [3, 150])
def test_fitting_all_genes_at_once_gives_pydeseq2s_own_results(genes, monkeypatch):
    """With nearly silent genes, genes with no dispersion, and one outlier, whose gene is fitted again alone."""
    from pydeseq2.default_inference import DefaultInference

    rng, labels = np.random.default_rng(0), np.arange(20) < 9
    means = np.outer(rng.uniform(0.5, 2, 20), np.geomspace(2000, 0.5 if genes > 3 else 50, genes))
    sizes = np.resize([10, 2, 5, 1e6], genes)
    counts = pd.DataFrame(rng.negative_binomial(sizes, sizes / (sizes + means))).rename(columns=str)
    counts.iloc[0, 0] *= 100
    ours = deseq2_test(counts, labels)
    monkeypatch.setattr("sigproof.papers.borisov2021.all_genes.AllGenes", DefaultInference)
    np.testing.assert_allclose(ours, deseq2_test(counts, labels), rtol=1e-3, atol=1e-5)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="raw counts"):
        deseq2_test(logs(0), LABELS)
    with pytest.raises(InputError, match="two patients in each class"):
        moderated_t_test(logs(0), np.arange(12) == 0)
