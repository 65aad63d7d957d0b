import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from sigproof.papers.enrichment import enrichment
from sigproof.papers.network import network_plot
from sigproof.papers.sun2019.coexpression import coexpression_graph, communities

GENES = [f"g{number}" for number in range(30)]
some_genes = st.sets(st.sampled_from(GENES))


@given(some_genes, some_genes)
def test_enrichment_is_fishers_exact_test(chosen, members):
    table = enrichment(chosen, GENES, {"all": GENES, "set": members}).set_index("set")
    assert ("set" in table.index) == bool(chosen & members)
    if chosen & members:
        counts = [
            [len(chosen & members), len(chosen - members)],
            [len(members - chosen), len(GENES) - len(chosen | members)],
        ]
        p = fisher_exact(counts, alternative="greater").pvalue
        assert table.loc["set", ["p", "q"]].tolist() == pytest.approx([p, min(2 * p, 1)])


def test_only_measured_and_annotated_genes_count():
    sets = {"a": [*GENES[:5], "unmeasured"], "b": GENES[5:20], "absent": ["unmeasured"]}
    table = enrichment([*GENES[:2], GENES[25], "unmeasured"], GENES, sets)
    assert table[["set", "size", "count", "fold_enrichment", "genes"]].values.tolist() == [
        ["a", 5, 2, 4, "g0 g1"]
    ]
    assert table["q"][0] == pytest.approx(2 * 5 / 20 * 4 / 19)
    assert enrichment(GENES, GENES, {}).empty


def test_planted_modules_become_clusters_and_are_drawn_alike_each_time():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(200, 3)).repeat(5, axis=1) * rng.choice([-2, 2], 15) + rng.normal(
        size=(200, 15)
    )
    graph = coexpression_graph(pd.DataFrame(values, columns=GENES[:15]).assign(constant=1.0))
    clusters = communities(graph)
    assert {frozenset(found.index) for _, found in clusters.groupby(clusters)} == {
        frozenset(GENES[start : start + 5]) for start in (0, 5, 10)
    }
    first, second = (network_plot(graph, groups=clusters.astype(str).to_dict()).table for _ in range(2))
    assert first.equals(second)
    assert first.set_index("node").loc["constant", ["group", "neighbours"]].tolist() == ["other", ""]


@pytest.mark.parametrize("genes", [0, 1])
def test_a_network_without_edges_is_still_a_figure(genes, tmp_path):
    graph = coexpression_graph(pd.DataFrame(np.eye(4)[:, :genes], columns=GENES[:genes]))
    assert communities(graph).empty
    network_plot(graph).save(tmp_path / "network")
    assert len(pd.read_csv(tmp_path / "network.tsv", sep="\t")) == genes
