import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from sigproof.papers.borisov2021.overlap import pairwise_overlaps, random_overlap_test
from sigproof.papers.borisov2021.overlap_figures import upset_plot

GENES = [f"g{number}" for number in range(200)]


def test_random_overlaps_follow_the_hypergeometric_law():
    lists = {"a": GENES[:40], "b": GENES[28:68]}
    table, total_p = random_overlap_test(lists, dict.fromkeys(lists, GENES), 2000, 0)
    (pair,) = table.itertuples()
    assert (pair.shared, pair.jaccard) == (12, 12 / 68)
    assert pair.expected == pytest.approx(8, abs=0.2)
    assert pair.p == total_p == pytest.approx(hypergeom.sf(11, 200, 40, 40), abs=0.02)


def test_each_list_is_drawn_from_the_genes_measured_for_it():
    lists, measured = {"a": GENES[:50], "b": GENES[150:]}, {"a": GENES[:100], "b": GENES[100:]}
    table, total_p = random_overlap_test(lists, measured, 50, 0)
    assert (table["upper"].item(), total_p) == (0, 1)


def test_empty_lists_have_no_jaccard_index():
    assert np.isnan(pairwise_overlaps({"a": [], "b": []})["jaccard"].item())


@settings(max_examples=8)
@given(st.lists(st.sets(st.sampled_from(GENES[:12]), min_size=1), min_size=1, max_size=4))
def test_the_upset_table_puts_each_gene_in_its_one_combination(sets):
    lists = dict(zip("abcd", sets, strict=False))
    table = upset_plot(lists).table
    assert table["count"].sum() == len(set().union(*sets))
    for row in table.itertuples():
        for gene in row.genes.split():
            assert row.lists.split(" & ") == [name for name in lists if gene in lists[name]]
